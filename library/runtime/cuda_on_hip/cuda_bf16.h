#pragma once

#include <cuda_fp16.h>
#include <hip/hip_bf16.h>

using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using __nv_bfloat16_raw = __hip_bfloat16_raw;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

WAVEMMA_ATOMIC_ADD(__nv_bfloat16, __hadd)
WAVEMMA_ATOMIC_ADD(__nv_bfloat162, __hadd2)

template <class = void>
WAVEMMA_HOST_DEVICE __nv_bfloat16 __float2bfloat16_rn(float a) {
  return __float2bfloat16(a);
}
template <class = void>
WAVEMMA_HOST_DEVICE __nv_bfloat16 __int2bfloat16_rn(int a) {
  return __ushort_as_bfloat16(wavemma::detail::bit_cast<unsigned short>(wavemma::bfloat16_t(a)));
}
template <class = void>
WAVEMMA_HOST_DEVICE int __bfloat162int_rn(__nv_bfloat16 a) {
  return wavemma::convert<int>(__bfloat162float(a));
}
template <class = void>
WAVEMMA_HOST_DEVICE int __bfloat162int_rz(__nv_bfloat16 a) {
  return wavemma::convert<int>(truncf(__bfloat162float(a)));
}
template <class = void>
WAVEMMA_HOST_DEVICE __nv_bfloat162 make_bfloat162(__nv_bfloat16 x, __nv_bfloat16 y) {
  return {x, y};
}
template <class = void>
WAVEMMA_HOST_DEVICE __nv_bfloat162 __floats2bfloat162_rn(float x, float y) {
  return {__float2bfloat16(x), __float2bfloat16(y)};
}
template <class = void>
WAVEMMA_HOST_DEVICE __nv_bfloat162 __float2bfloat162_rn(float a) {
  return __floats2bfloat162_rn(a, a);
}
