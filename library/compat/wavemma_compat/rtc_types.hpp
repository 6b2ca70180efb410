// The vendors' 16-bit floats, for a run-time compiler that lacks them. hipRTC has `__half` and
// `hip_bfloat16` built in. NVRTC has CUDA's only if it is given CUDA's include folder.
#pragma once

#include <wavemma/numeric/types.hpp>

// A class of its own, since the library has declared the name.
#define WAVEMMA_STAND_IN(name, type) \
  struct name : wavemma::type {      \
    using narrow::narrow;            \
  }

#if defined(__HIPCC_RTC__)
using __nv_bfloat16 = wavemma::bfloat16_t;
#else
WAVEMMA_STAND_IN(hip_bfloat16, bfloat16_t);
#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
WAVEMMA_STAND_IN(__nv_bfloat16, bfloat16_t);
WAVEMMA_STAND_IN(__half, float16_t);
using half = __half;
WAVEMMA_DEVICE __half __float2half(float value) { return value; }
WAVEMMA_DEVICE float __half2float(__half value) { return value; }
#endif
#endif

#undef WAVEMMA_STAND_IN
