#include "blas.hpp"

namespace wavemma::bench {

std::string blas_name() { return {}; }

launcher make_blas_gemm(const gemm_call& /*call*/) { return {}; }

}  // namespace wavemma::bench
