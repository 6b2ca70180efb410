#pragma once

#include <hip/hip_bf16.h>
#include <wavemma/numeric/types.hpp>

#include <cuda_fp8.h>

using __hip_fp8_storage_t = __nv_fp8_storage_t;
using __hip_fp8_e4m3 = __nv_fp8_e4m3;
using __hip_fp8_e5m2 = __nv_fp8_e5m2;

// CUDA lacks these formats.
using __hip_fp8_e4m3_fnuz = wavemma::float8_fnuz_t;
using __hip_fp8_e5m2_fnuz = wavemma::bfloat8_fnuz_t;
