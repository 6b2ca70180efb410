// nvcuda::wmma. With nvcc, this takes the place of NVIDIA's header. See docs/porting-cuda.md.
#pragma once

#include <wavemma/support/attributes.hpp>

// The CUDA name map defines macros, which restore_macros.hpp must not undo.
#if !defined(WAVEMMA_RTC)
#include <cuda_runtime.h>
#elif !defined(WAVEMMA_WARP32)
#if defined(WAVEMMA_AMD_DEVICE) && !__has_builtin(__builtin_amdgcn_ballot_w32)
#error \
    "wavemma: this GPU has 64 lanes, and a kernel that is compiled at run time cannot be given 32. If it takes any wave size, pass -DWAVEMMA_WARP32=0."
#else
#define WAVEMMA_WARP32 1
#endif
#endif

#if !defined(WAVEMMA_CUDA) && !defined(WAVEMMA_NVIDIA_LAYOUTS)
#if defined(WAVEMMA_WARP32_BY_DEFAULT) || \
    (WAVEMMA_WARP32 && !defined(WAVEMMA_ELEMENTWISE) && defined(WAVEMMA_LAYOUTS_CHOSEN))
#error \
    "wavemma: include <mma.h> before any HIP, rocWMMA or wavemma header, or build with wavemma-cxx. If the program takes any wave size and any order of x, define WAVEMMA_WARP32=0 instead."
#elif WAVEMMA_WARP32 && !defined(WAVEMMA_ELEMENTWISE)
#define WAVEMMA_NVIDIA_LAYOUTS
#endif
#endif

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#if defined(WAVEMMA_RTC)
#include <wavemma_compat/rtc_types.hpp>
#else
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#endif
#include <wavemma_compat/nvcuda.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on
