// CUDA's runtime for the HIP compiler and for the CPU model.
#pragma once

#if defined(__CUDA_NO_HALF_CONVERSIONS__) && !defined(__HIP_NO_HALF_CONVERSIONS__)
#define __HIP_NO_HALF_CONVERSIONS__
#endif
#if defined(__CUDA_NO_HALF_OPERATORS__) && !defined(__HIP_NO_HALF_OPERATORS__)
#define __HIP_NO_HALF_OPERATORS__
#endif

// A source that starts with CUDA's headers has CUDA's warps; see wavemma/target/modes.hpp.
#if !defined(WAVEMMA_WARP32) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#define WAVEMMA_WARP32 1
#endif
#include <wavemma/target/modes.hpp>

// It has CUDA's vectors too; see wavemma_cuda/hip_headers.hpp.
#if defined(__HIP__) && !defined(WAVEMMA_CUDA_VECTORS)
#if !defined(HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H)
#define WAVEMMA_CUDA_VECTORS 1
#elif defined(WAVEMMA_BEFORE_HIP)
#error \
    "wavemma: include CUDA's headers before wavemma's, or build with wavemma-cxx or wavemma_translate_cuda. If float4 and its kin are to be HIP's classes, define WAVEMMA_CUDA_VECTORS=0 instead."
#endif
#endif

#if defined(__HIP__) && WAVEMMA_WARP32
#include <wavemma_cuda/warp32.hpp>
#endif
#include <wavemma_cuda/hip_headers.hpp>

// These use HIP's warp functions, so they must come before those are renamed.
// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <hip/hip_fp16.h>
#if !defined(WAVEMMA_MODEL)
#include <hip/hip_cooperative_groups.h>
#endif
#include <wavemma/numeric/types.hpp>
#include <wavemma_cuda/lanes.hpp>
#include <wavemma_ptx/addresses.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on

#include <wavemma_cuda/names.hpp>
#include <wavemma_cuda/warp.hpp>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
#include <wavemma_cuda/device.hpp>
#include <wavemma_cuda/dialect.hpp>
#include <wavemma_cuda/integers.hpp>
#include <wavemma_cuda/math.hpp>
#include <wavemma_cuda/memory.hpp>
#include <wavemma_cuda/reductions.hpp>
#if defined(WAVEMMA_MEETINGS) && defined(WAVEMMA_AMD_DEVICE)
#include <wavemma_cuda/meetings.hpp>
#endif
#include "../common/rounding.hpp"
#include <wavemma/support/restore_macros.hpp>
// clang-format on

#define CUDA_VERSION 12000
#define CUDART_VERSION CUDA_VERSION
#define CUDART_CB

// Programs test for these guards before they use the runtime.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

// Headers that host compilers read too hang their qualifiers on these. HIP's must not see them
// first.
#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef __NVCC__
#define __NVCC__ 1
#endif
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#endif
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#if defined(WAVEMMA_MODEL) && !defined(WAVEMMA_MODEL_GFX)
#undef __HIPCC__  // The model of an NVIDIA GPU stands for nvcc alone.
#endif

// Keeps the code under `#if __CUDA_ARCH__ >= 700`. HIP's headers must not see it first.
#if (defined(__HIP_DEVICE_COMPILE__) || defined(WAVEMMA_MODEL)) && !defined(__CUDA_ARCH__) && \
    !defined(WAVEMMA_MODEL_HOST_PASS)
#define __CUDA_ARCH__ 800
#endif

// HIP's results are [[nodiscard]] and CUDA's are not.
#if defined(__HIP__)
#pragma clang diagnostic ignored "-Wunused-value"
#endif

// A template gives way to the function of a HIP that has one.
template <class = void>
[[noreturn]] WAVEMMA_DEVICE void __trap() {
  __builtin_trap();
}
