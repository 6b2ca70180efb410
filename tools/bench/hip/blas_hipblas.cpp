// hipBLAS is column-major, so it gets the transposed problem: D^T = B^T * A^T.
#define HIPBLAS_V2  // Gives hipBLAS 2 the hipblasGemmEx of later versions.
#include <hipblas/hipblas.h>

#include <optional>
#include <stdexcept>

#include "blas.hpp"

namespace wavemma::bench {
namespace {

void check(hipblasStatus_t status) {
  if (status != HIPBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("hipBLAS: ") + hipblasStatusToString(status));
  }
}

struct blas_types {
  hipDataType in, out;
  hipblasComputeType_t compute;
};

std::optional<blas_types> types_of(element type) {
  switch (type) {
    case element::f16: return {{HIP_R_16F, HIP_R_32F, HIPBLAS_COMPUTE_32F}};
    case element::bf16: return {{HIP_R_16BF, HIP_R_32F, HIPBLAS_COMPUTE_32F}};
    case element::f32: return {{HIP_R_32F, HIP_R_32F, HIPBLAS_COMPUTE_32F}};
    case element::f64: return {{HIP_R_64F, HIP_R_64F, HIPBLAS_COMPUTE_64F}};
    case element::i8: return {{HIP_R_8I, HIP_R_32I, HIPBLAS_COMPUTE_32I}};
    default: return std::nullopt;
  }
}

hipblasOperation_t operation(order storage) {
  return storage == order::rows ? HIPBLAS_OP_N : HIPBLAS_OP_T;
}

}  // namespace

std::string blas_name() { return "hipBLAS"; }

launcher make_blas_gemm(const gemm_call& call) {
  const auto types = types_of(call.type);
  if (!types) return {};

  hipblasHandle_t created = nullptr;
  check(hipblasCreate(&created));
  const auto attempt = [call, types, handle = std::shared_ptr<void>(created, hipblasDestroy),
                        alpha = scalar(call.type, call.alpha),
                        beta = scalar(call.type, call.beta)] {
    return hipblasGemmEx(handle.get(), operation(call.b_order), operation(call.a_order),
                         call.size.n, call.size.m, call.size.k, alpha.data(), call.b, types->in,
                         call.ldb(), call.a, types->in, call.lda(), beta.data(), call.d, types->out,
                         call.size.n, types->compute, HIPBLAS_GEMM_DEFAULT);
  };
  const hipblasStatus_t status = attempt();
  if (status == HIPBLAS_STATUS_NOT_SUPPORTED || status == HIPBLAS_STATUS_ARCH_MISMATCH) return {};
  check(status);
  return [attempt] { check(attempt()); };
}

}  // namespace wavemma::bench
