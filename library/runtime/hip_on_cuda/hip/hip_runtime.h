// HIP for nvcc: the device functions that CUDA spells differently.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/detail/launch_macros.hpp>
#include <hip/detail/std_math.hpp>
#include <wavemma/support/utility.hpp>

#include <cassert>
#include <cstdio>

#if defined(__CUDACC__)

#if defined(__CUDA_ARCH__)
#define __HIP_DEVICE_COMPILE__ 1
#endif

namespace wavemma::detail {

/// Enables an overload for HIP's 64-bit masks.
template <class Mask>
using if_wide_mask = enable_if<sizeof(Mask) == 8>;

/// The lanes that a call without a mask involves: as on AMD, those that are running together.
__device__ __forceinline__ unsigned running_lanes() { return __activemask(); }

}  // namespace wavemma::detail

// CUDA still declares the forms without a mask, but they do not assemble for sm_70 or later.
#define __shfl wavemma_shfl
#define __shfl_up wavemma_shfl_up
#define __shfl_down wavemma_shfl_down
#define __shfl_xor wavemma_shfl_xor
#define __ballot wavemma_ballot
#define __any wavemma_any
#define __all wavemma_all

#define WAVEMMA_SHUFFLE(name, Operand)                                                             \
  template <class T>                                                                               \
  __device__ __forceinline__ T wavemma_##name(T value, Operand operand, int width = 32) {          \
    return __##name##_sync(wavemma::detail::running_lanes(), value, operand, width);               \
  }                                                                                                \
  template <class Mask, class T, class Step, wavemma::detail::if_wide_mask<Mask> = 0>              \
  __device__ __forceinline__ T __##name##_sync(Mask mask, T value, Step step, int width = 32) {    \
    return __##name##_sync(static_cast<unsigned>(mask), value, static_cast<Operand>(step), width); \
  }
WAVEMMA_SHUFFLE(shfl, int)
WAVEMMA_SHUFFLE(shfl_up, unsigned)
WAVEMMA_SHUFFLE(shfl_down, unsigned)
WAVEMMA_SHUFFLE(shfl_xor, int)
#undef WAVEMMA_SHUFFLE

#define WAVEMMA_VOTE(Result, name)                                            \
  __device__ __forceinline__ Result wavemma_##name(int predicate) {           \
    return __##name##_sync(wavemma::detail::running_lanes(), predicate);      \
  }                                                                           \
  template <class Mask, class T, wavemma::detail::if_wide_mask<Mask> = 0>     \
  __device__ __forceinline__ Result __##name##_sync(Mask mask, T predicate) { \
    return __##name##_sync(static_cast<unsigned>(mask), predicate ? 1 : 0);   \
  }
WAVEMMA_VOTE(unsigned long long, ballot)
WAVEMMA_VOTE(int, any)
WAVEMMA_VOTE(int, all)
#undef WAVEMMA_VOTE

template <class Mask, wavemma::detail::if_wide_mask<Mask> = 0>
__device__ __forceinline__ void __syncwarp(Mask mask) {
  __syncwarp(static_cast<unsigned>(mask));
}

__device__ __forceinline__ unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

template <class T>
__device__ __forceinline__ T unsafeAtomicAdd(T* address,
                                             typename wavemma::detail::type_is<T>::type value) {
  return atomicAdd(address, value);
}

#endif
