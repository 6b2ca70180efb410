// Gives a program 32-lane warps on any AMD GPU; see wavemma/target/mirror.hpp. On a GPU with 32
// lanes every function here does what HIP's does.
#pragma once

#if defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#error "wavemma: with WAVEMMA_WARP32=1, include <cuda_runtime.h> before HIP's headers."
#endif

// A build may include this before a source's first line, when its language is not yet known.
#if !defined(WAVEMMA_CUDA_VECTORS) && defined(WAVEMMA_NVCUDA_TARGET)
#define WAVEMMA_CUDA_VECTORS 1
#elif !defined(WAVEMMA_CUDA_VECTORS)
#define WAVEMMA_BEFORE_HIP
#endif

// HIP's variables get other names, so that ours can have these. Macros that stayed would also
// rename the members of hipDeviceProp_t and its kin.
// clang-format off
#include <wavemma_cuda/vectors.hpp>
#include <hip/hip_runtime_api.h>
#define warpSize wavemma_real_warpSize
#define threadIdx wavemma_real_threadIdx
#define blockDim wavemma_real_blockDim
#include <wavemma_cuda/hip_headers.hpp>

// These use or overload HIP's own functions, so they must come before those are renamed.
#include <wavemma_compat/hide_macros.hpp>
#include <hip/hip_ext.h>
#include <hip/hip_fp16.h>
#include <wavemma_cuda/lanes.hpp>
#include <wavemma_compat/restore_macros.hpp>
#undef warpSize
#undef threadIdx
#undef blockDim

inline constexpr int warpSize = 32;

#include <wavemma/support/hide_macros.hpp>
#include <wavemma_cuda/mirror_device.hpp>
#include <wavemma_cuda/mirror_host.hpp>
#include <wavemma/support/restore_macros.hpp>
// clang-format on

// These would see the real lanes, or launch too few.
#define HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_H
#undef hipLaunchCooperativeKernel  // A macro with per-thread default streams.
#pragma GCC poison atomicAddNoRet __match_any __match_all
#pragma GCC poison hipGraphAddKernelNode hipLaunchByPtr hipLaunchKernelEx hipLaunchKernelExC
#pragma GCC poison hipExtLaunchMultiKernelMultiDevice hipLaunchCooperativeKernel
