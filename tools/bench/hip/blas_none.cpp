#include "blas.hpp"

namespace wavemma::bench {

std::string blas_name() { return {}; }

blas_library open_blas(hipStream_t /*stream*/, void* /*workspace*/, size_t /*workspace_bytes*/) {
  return [](const gemm_call& /*call*/) { return launcher{}; };
}

}  // namespace wavemma::bench
