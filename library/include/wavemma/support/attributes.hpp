// How each compiler spells a device function and an unrolled loop.
#pragma once

#if defined(__HIP__)
#define WAVEMMA_DEVICE __attribute__((device, always_inline)) inline
#define WAVEMMA_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#define WAVEMMA_LAMBDA __attribute__((always_inline))
#elif defined(__CUDACC__)
#define WAVEMMA_DEVICE __device__ __forceinline__
#define WAVEMMA_HOST_DEVICE __host__ __device__ __forceinline__
#define WAVEMMA_LAMBDA
#else
#define WAVEMMA_DEVICE inline
#define WAVEMMA_HOST_DEVICE inline
#define WAVEMMA_LAMBDA
#endif

#define WAVEMMA_CONSTEXPR WAVEMMA_HOST_DEVICE constexpr

// An array stays in a GPU's registers only if every index into it is a constant.
#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)
#define WAVEMMA_UNROLL _Pragma("unroll")
#define WAVEMMA_NO_UNROLL _Pragma("unroll 1")
#else
#define WAVEMMA_UNROLL
#define WAVEMMA_NO_UNROLL
#endif
