// The vendor's BLAS. The build links one of the blas_*.cpp files.
#pragma once

#include "host/device.hpp"

namespace wavemma::bench {

/// Empty without a BLAS.
std::string blas_name();

/// See device::blas_gemm. May run the GEMM once, to learn whether the library has it.
launcher make_blas_gemm(const gemm_call& call);

/// Alpha or beta as a BLAS takes it: by address, in the accumulator's type.
inline std::vector<std::byte> scalar(element input, double value) {
  std::vector<std::byte> bytes(sizeof(double));
  info(accumulator_of(input)).encode(value, bytes.data());
  return bytes;
}

}  // namespace wavemma::bench
