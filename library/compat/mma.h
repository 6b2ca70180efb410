// nvcuda::wmma. With nvcc, this takes the place of NVIDIA's header. See docs/porting-cuda.md.
#pragma once

// The CUDA name map defines macros, which restore_macros.hpp must not undo.
#include <cuda_runtime.h>

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <wavemma_compat/nvcuda.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on
