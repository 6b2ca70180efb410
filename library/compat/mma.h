// nvcuda::wmma. With nvcc, this takes the place of NVIDIA's header. See docs/porting-cuda.md.
#pragma once

#include <wavemma/support/attributes.hpp>

// The CUDA name map defines macros, which restore_macros.hpp must not undo.
#if !defined(WAVEMMA_RTC)
#include <cuda_runtime.h>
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
