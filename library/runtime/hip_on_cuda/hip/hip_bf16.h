#pragma once

// First, since cuda_bf16.h includes the half types and must see their switches.
#include <hip/hip_fp16.h>

#include <cuda_bf16.h>

using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
using __hip_bfloat16_raw = __nv_bfloat16_raw;
