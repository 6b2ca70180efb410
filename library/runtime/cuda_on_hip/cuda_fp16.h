// HIP's half types have CUDA's names. This adds the functions that HIP lacks or means otherwise.
#pragma once

#include <cuda_runtime.h>
#include <wavemma_cuda/halves.hpp>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

namespace wavemma::detail {

/// Atomically replaces a value of 2 or 4 bytes with `change(old)`, and returns the old one.
template <class T, class Change>
WAVEMMA_DEVICE T update_atomically(T* address, Change change) {
#if defined(WAVEMMA_MODEL)
  return model::update("atomicAdd", call_site::here(), model::use::atomic, address, change);
#else
  const auto skipped = reinterpret_cast<size_t>(address) % 4;
  auto* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - skipped);
  for (unsigned seen = *word;;) {
    const unsigned expected = seen;
    const unsigned shifted = expected >> (8 * skipped);
    T old;
    __builtin_memcpy(static_cast<void*>(&old), &shifted, sizeof(T));
    const T changed = change(old);
    unsigned bits = shifted;
    __builtin_memcpy(&bits, &changed, sizeof(T));
    seen = atomicCAS(word, expected, expected ^ ((shifted ^ bits) << (8 * skipped)));
    if (seen == expected) return old;
  }
#endif
}

}  // namespace wavemma::detail

// cuda_bf16.h uses this too.
#define WAVEMMA_ATOMIC_ADD(T, add)                                                              \
  template <class = void>                                                                       \
  WAVEMMA_DEVICE T atomicAdd(T* address, T value) {                                             \
    return wavemma::detail::update_atomically(address, [=](T old) { return add(old, value); }); \
  }
WAVEMMA_ATOMIC_ADD(__half, __hadd)
WAVEMMA_ATOMIC_ADD(__half2, __hadd2)

template <class = void>
WAVEMMA_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected,
                                        unsigned short value) {
  return wavemma::detail::update_atomically(
      address, [=](unsigned short old) { return old == expected ? value : old; });
}

WAVEMMA_HALF_FUNCTIONS(__half, __half2, half)
#if !defined(__HIP_NO_HALF_OPERATORS__)
WAVEMMA_HALF_OPERATORS(__half, __half2)
#endif

using __nv_half = __half;
using __nv_half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;

#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)

#include <wavemma/support/restore_macros.hpp>
