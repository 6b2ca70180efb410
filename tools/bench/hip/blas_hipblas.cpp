// hipBLAS is column-major, so it gets the transposed problem: D^T = B^T * A^T.
#define HIPBLAS_V2  // Gives hipBLAS 2 the hipblasGemmEx of later versions.
#include <hipblas/hipblas.h>

#include <optional>
#include <stdexcept>

#include "blas.hpp"

namespace wavemma::bench {
namespace {

void check(hipblasStatus_t status) {
  if (status == HIPBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string("hipBLAS: ") + hipblasStatusToString(status);
  if (status == HIPBLAS_STATUS_NOT_SUPPORTED || status == HIPBLAS_STATUS_ARCH_MISMATCH) {
    throw refused_call(message);
  }
  throw std::runtime_error(message);
}

std::optional<hipDataType> data_type(element type) {
  switch (type) {
    case element::f16: return HIP_R_16F;
    case element::bf16: return HIP_R_16BF;
    case element::f32: return HIP_R_32F;
    case element::f64: return HIP_R_64F;
    case element::i8: return HIP_R_8I;
    case element::i32: return HIP_R_32I;
    default: return std::nullopt;
  }
}

hipblasComputeType_t compute_type(element type) {
  switch (type) {
    case element::f64: return HIPBLAS_COMPUTE_64F;
    case element::i8: return HIPBLAS_COMPUTE_32I;
    default: return HIPBLAS_COMPUTE_32F;
  }
}

hipblasOperation_t operation(order storage) {
  return storage == order::rows ? HIPBLAS_OP_N : HIPBLAS_OP_T;
}

int ld(const matrix_layout& layout) { return static_cast<int>(layout.ld); }
hipblasStride stride(const matrix_layout& layout) {
  return static_cast<hipblasStride>(layout.stride());
}

launcher gemm_ex(const std::shared_ptr<void>& handle, const gemm_call& call, hipDataType in,
                 hipDataType out) {
  return [=, alpha = scalar(call.type, call.alpha), beta = scalar(call.type, call.beta)] {
    const auto [m, n, k] = call.size;
    const matrix_layout a = call.a();
    const matrix_layout b = call.b();
    const matrix_layout d = call.d();
    if (call.batch == 1) {
      check(hipblasGemmEx(handle.get(), operation(b.storage), operation(a.storage), n, m, k,
                          alpha.data(), call.b_data, in, ld(b), call.a_data, in, ld(a), beta.data(),
                          call.d_data, out, ld(d), compute_type(call.type), HIPBLAS_GEMM_DEFAULT));
    } else {
      check(hipblasGemmStridedBatchedEx(handle.get(), operation(b.storage), operation(a.storage), n,
                                        m, k, alpha.data(), call.b_data, in, ld(b), stride(b),
                                        call.a_data, in, ld(a), stride(a), beta.data(), call.d_data,
                                        out, ld(d), stride(d), call.batch, compute_type(call.type),
                                        HIPBLAS_GEMM_DEFAULT));
    }
  };
}

}  // namespace

std::string blas_name() { return "hipBLAS"; }

// hipBLAS 2 cannot be given a workspace. Its handle keeps one from call to call.
blas_library open_blas(hipStream_t stream, void* /*workspace*/, size_t /*workspace_bytes*/) {
  hipblasHandle_t created = nullptr;
  check(hipblasCreate(&created));
  const std::shared_ptr<void> handle(created, hipblasDestroy);
  check(hipblasSetStream(created, stream));
  return [handle](const gemm_call& call) {
    const auto in = data_type(call.type);
    const auto out = data_type(call.output);
    return in && out ? gemm_ex(handle, call, *in, *out) : launcher{};
  };
}

}  // namespace wavemma::bench
