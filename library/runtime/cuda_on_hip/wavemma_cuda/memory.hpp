// Loads and stores with cache hints, and atomics with a scope.
#pragma once

#include <wavemma/support/utility.hpp>

/// Programs poll with this, so each call reads memory, past the nearest cache.
template <class T>
WAVEMMA_DEVICE T __ldcv(const T* address) {
  constexpr size_t step = alignof(T) < 8 ? alignof(T) : 8;
  using word = wavemma::detail::unsigned_of<step>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  word words[sizeof(T) / step];
  const auto* from = reinterpret_cast<const volatile word*>(address);
  for (word& each : words) each = *from++;
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &words, sizeof words);
  return value;
}
template <class T>
WAVEMMA_DEVICE T __ldcg(const T* address) {
  return __ldcv(address);
}

#define WAVEMMA_LOAD(name)                  \
  template <class T>                        \
  WAVEMMA_DEVICE T name(const T* address) { \
    return *address;                        \
  }
WAVEMMA_LOAD(__ldca)
WAVEMMA_LOAD(__ldcs)
WAVEMMA_LOAD(__ldlu)
#if defined(__HIP__)
WAVEMMA_LOAD(__ldg)  // HIP has it for some types only.
#endif
#undef WAVEMMA_LOAD

#define WAVEMMA_STORE(name)                                                                \
  template <class T>                                                                       \
  WAVEMMA_DEVICE void name(T* address, typename wavemma::detail::type_is<T>::type value) { \
    *address = value;                                                                      \
  }
WAVEMMA_STORE(__stwb)
WAVEMMA_STORE(__stcg)
WAVEMMA_STORE(__stcs)
WAVEMMA_STORE(__stwt)
#undef WAVEMMA_STORE

// What is atomic for the device is atomic for a block.
#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicExch_block atomicExch
#define atomicCAS_block atomicCAS
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec

/// CUDA promises only a sleep of at most twice that time.
template <class = void>
WAVEMMA_DEVICE void __nanosleep(unsigned /*nanoseconds*/) {
  __builtin_amdgcn_s_sleep(1);
}
