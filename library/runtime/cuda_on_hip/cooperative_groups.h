// CUDA's groups of threads, made of threadIdx, __syncthreads and the _sync functions.
#pragma once

#include <cuda_runtime.h>

// HIP has a namespace of this name, whose groups count the GPU's own lanes.
#define cooperative_groups wavemma_cooperative_groups

// clang-format off
#include <wavemma/support/hide_macros.hpp>
#include <wavemma_cuda/groups.hpp>
#include <wavemma_cuda/group_algorithms.hpp>
#include <wavemma/support/restore_macros.hpp>
// clang-format on
