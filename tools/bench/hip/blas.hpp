// The vendor's BLAS. The build links one of the blas_*.cpp files.
#pragma once

#include <hip/hip_runtime.h>

#include "host/device.hpp"

namespace wavemma::bench {

/// Empty without a BLAS.
std::string blas_name();

/// See device::blas_gemm.
using blas_library = std::function<launcher(const gemm_call&)>;

/// A BLAS that works on `stream`. With a null `workspace` it finds its own.
blas_library open_blas(hipStream_t stream, void* workspace, size_t workspace_bytes);

/// Alpha or beta as a BLAS takes it: by address, in the accumulator's type.
inline std::vector<std::byte> scalar(element input, double value) {
  std::vector<std::byte> bytes(sizeof(double));
  info(accumulator_of(input)).encode(value, bytes.data());
  return bytes;
}

}  // namespace wavemma::bench
