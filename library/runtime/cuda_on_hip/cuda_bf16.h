#pragma once

#include <cuda_fp16.h>

using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using __nv_bfloat16_raw = __hip_bfloat16_raw;
using __nv_bfloat162_raw = __hip_bfloat162_raw;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

WAVEMMA_ATOMIC_ADD(__nv_bfloat16, __hadd)
WAVEMMA_ATOMIC_ADD(__nv_bfloat162, __hadd2)

WAVEMMA_HALF_FUNCTIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
WAVEMMA_HALF_OPERATORS(__nv_bfloat16, __nv_bfloat162)

WAVEMMA_SUPPLY __nv_bfloat16 __float2bfloat16_rn(float a) { return __float2bfloat16(a); }
WAVEMMA_SUPPLY __nv_bfloat162 make_bfloat162(__nv_bfloat16 x, __nv_bfloat16 y) { return {x, y}; }
WAVEMMA_SUPPLY __nv_bfloat162 __floats2bfloat162_rn(float x, float y) {
  return {__float2bfloat16(x), __float2bfloat16(y)};
}
WAVEMMA_SUPPLY __nv_bfloat162 __float2bfloat162_rn(float a) { return __floats2bfloat162_rn(a, a); }

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)
