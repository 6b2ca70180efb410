// With WAVEMMA_CUDA_VECTORS=1, stands in for the HIP header that defines float4 and its kin.
#pragma once

#if defined(__HIP__) && defined(WAVEMMA_CUDA_VECTORS) && WAVEMMA_CUDA_VECTORS

#if defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H)
#error "wavemma: with WAVEMMA_CUDA_VECTORS=1, include <cuda_runtime.h> before HIP's headers."
#endif
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H

#include <hip/hip_common.h>

#include "../../common/vectors.hpp"

// The rest is what HIP's other headers expect of that one.
#include <hip/amd_detail/host_defines.h>

#include <array>
#include <iosfwd>

#define __HOST_DEVICE__ __host__ __device__

template <class T, unsigned N>
using HIP_vector_base = HIP_vector_type<T, N>;

template <class T, unsigned N>
WAVEMMA_HOST_DEVICE auto get_native_vector(const HIP_vector_type<T, N>& vector) {
  return vector.native();
}

#endif
