// HIP's keywords. Most mean nothing where host and device are one.
#pragma once

// Every model has the API of AMD's HIP, whichever GPU it models.
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

// wavemma-cxx asks for marks where a source tests __CUDA_ARCH__, and removes them again.
#if defined(WAVEMMA_MODEL_MARKS_SIDES)
#define __global__ __wavemma_device__
#define __device__ __wavemma_device__
#define __host__ __wavemma_host__
#else
#define __global__ WAVEMMA_MODEL_SPACE(device)
#define __device__ WAVEMMA_MODEL_SPACE(device)
#define __host__
#endif
#define __constant__ WAVEMMA_MODEL_SPACE(constant)
#define __managed__ WAVEMMA_MODEL_SPACE(managed)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// Empty, because libstdc++ writes __attribute__((__noinline__)).
#define __noinline__

// wavemma-cxx lists variables by the first, and moves the others into the kernel's body. An editor
// or a linter does not.
#if defined(WAVEMMA_MODEL_REWRITTEN)
#define WAVEMMA_MODEL_SPACE(space) __wavemma_##space##__
#define __launch_bounds__(...) __wavemma_launch_bounds__(__VA_ARGS__)
#define __cluster_dims__(...) __wavemma_cluster_dims__(__VA_ARGS__)
#else
#define WAVEMMA_MODEL_SPACE(space)
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#endif

// wavemma-cxx turns these declarations into thread_local ones.
#define __shared__ __wavemma_shared__
