// CUDA's half types have HIP's names. Only the switches differ.
#pragma once

#if defined(__HIP_NO_HALF_CONVERSIONS__) && !defined(__CUDA_NO_HALF_CONVERSIONS__)
#define __CUDA_NO_HALF_CONVERSIONS__
#endif
#if defined(__HIP_NO_HALF_OPERATORS__) && !defined(__CUDA_NO_HALF_OPERATORS__)
#define __CUDA_NO_HALF_OPERATORS__
#endif
#if defined(HIP_NO_HALF) && !defined(CUDA_NO_HALF)
#define CUDA_NO_HALF
#endif

#include <cuda_fp16.h>
#include <hip/hip_runtime.h>
