// Runs a program that assumes 32 lanes on a GPU with 64. `--warp32` includes this before all else.
//
// Each 32-thread warp gets a whole wave, whose upper lanes mirror the lower ones: they have the
// same threadIdx and do the same work in lockstep. Fragments use all 64 real lanes, so the matrix
// units run at their full rate. On a GPU with 32 lanes every function here does what HIP's does.
#pragma once

// HIP's warpSize gets another name, so that ours can have this one. A macro that stayed would also
// rename the member of hipDeviceProp_t.
#include <hip/hip_runtime_api.h>
#define warpSize wavemma_hardware_lanes
#include <hip/hip_runtime.h>

// These use or overload HIP's own functions, so they must come before those are renamed.
#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp16.h>
#undef warpSize

inline constexpr int warpSize = 32;

#include <wavemma_warp32/device.hpp>
#include <wavemma_warp32/host.hpp>

// These would see the real lanes, or launch too few.
#pragma GCC poison cooperative_groups atomicAddNoRet __match_any __match_all
#pragma GCC poison __match_any_sync __match_all_sync __reduce_add_sync __reduce_min_sync
#pragma GCC poison __reduce_max_sync __reduce_and_sync __reduce_or_sync __reduce_xor_sync
#pragma GCC poison hipGraphAddKernelNode hipLaunchByPtr hipLaunchKernelEx hipLaunchKernelExC
#pragma GCC poison hipExtLaunchMultiKernelMultiDevice hipLaunchCooperativeKernel
