// Which compiler and pass this is, and how it spells a device function and an unrolled loop.
#pragma once

// nvcc's macros alone prove nothing: the CUDA name map defines them on AMD and on the model too.
#if defined(__HIP__)
#if defined(__HIP_DEVICE_COMPILE__)
#define WAVEMMA_AMD_DEVICE 1
#endif
#elif defined(__CUDACC__) && !defined(WAVEMMA_MODEL)
#define WAVEMMA_CUDA 1
#if defined(__CUDA_ARCH__)
#define WAVEMMA_NVIDIA_DEVICE 1
#endif
#endif

#if defined(WAVEMMA_AMD_DEVICE) && defined(__SPIRV__)
#error \
    "wavemma: amdgcnspirv leaves the GPU open until run time, but fragments depend on it. Name the GPUs, as in --offload-arch=gfx942."
#endif

// If HIP's headers follow, it was not the program that asked for them; see cuda_runtime.h.
#if defined(__HIP__) && !defined(HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H)
#define WAVEMMA_BEFORE_HIP
#endif

// Run-time compilers have the runtime built in, and no standard library.
#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#define WAVEMMA_RTC 1
#endif

#if defined(__HIP__)
#define WAVEMMA_DEVICE __attribute__((device, always_inline)) inline
#define WAVEMMA_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#define WAVEMMA_LAMBDA __attribute__((always_inline))
#elif defined(WAVEMMA_CUDA)
#define WAVEMMA_DEVICE __device__ __forceinline__
#define WAVEMMA_HOST_DEVICE __host__ __device__ __forceinline__
#define WAVEMMA_LAMBDA
#else
#define WAVEMMA_DEVICE inline
#define WAVEMMA_HOST_DEVICE inline
#define WAVEMMA_LAMBDA
#endif

// For a call of a user's function that takes fragments, which would otherwise go through scratch.
#if defined(__HIP__)
#define WAVEMMA_INLINED [[clang::always_inline]]
#else
#define WAVEMMA_INLINED
#endif

// The path that a compiler should lay out with no jump in it.
#define WAVEMMA_LIKELY(condition) (__builtin_expect(static_cast<long>(condition), 1) != 0)

#define WAVEMMA_CONSTEXPR WAVEMMA_HOST_DEVICE constexpr

// An array stays in a GPU's registers only if every index into it is a constant.
#if defined(WAVEMMA_AMD_DEVICE)
#define WAVEMMA_UNROLL _Pragma("unroll")
#define WAVEMMA_NO_UNROLL \
  _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#elif defined(WAVEMMA_NVIDIA_DEVICE)
#define WAVEMMA_UNROLL _Pragma("unroll")
#define WAVEMMA_NO_UNROLL _Pragma("unroll 1")
#else
#define WAVEMMA_UNROLL
#define WAVEMMA_NO_UNROLL
#endif
