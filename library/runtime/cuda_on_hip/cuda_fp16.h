// HIP's half types have CUDA's names. This adds the functions that HIP lacks.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_fp16.h>
#include <wavemma/numeric/types.hpp>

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
WAVEMMA_HOST_DEVICE __half __double2half(double a) {
  return wavemma::convert<__half>(a);
}
template <class = void>
WAVEMMA_DEVICE __half2 __hmax2(__half2 a, __half2 b) {
  return {__hmax(__low2half(a), __low2half(b)), __hmax(__high2half(a), __high2half(b))};
}
template <class = void>
WAVEMMA_DEVICE __half2 __hmin2(__half2 a, __half2 b) {
  return {__hmin(__low2half(a), __low2half(b)), __hmin(__high2half(a), __high2half(b))};
}

// HIP's functions of these names round towards zero.
#define __half2int_rn(a) __float2int_rn(__half2float(a))
#define __half2int_rd(a) __float2int_rd(__half2float(a))
#define __half2int_ru(a) __float2int_ru(__half2float(a))
