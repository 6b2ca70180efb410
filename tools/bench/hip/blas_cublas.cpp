// cuBLAS is column-major, so it gets the transposed problem: D^T = B^T * A^T.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <optional>
#include <stdexcept>

#include "blas.hpp"

namespace wavemma::bench {
namespace {

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string("cuBLAS: ") + cublasGetStatusString(status);
  // cuBLAS also calls some combinations that it lacks invalid.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
      status == CUBLAS_STATUS_INVALID_VALUE) {
    throw refused_call(message);
  }
  throw std::runtime_error(message);
}

template <class T, class Create, class... Args>
std::shared_ptr<T> make(Create create, cublasStatus_t (*destroy)(T*), Args... args) {
  T* object = nullptr;
  check(create(&object, args...));
  return {object, destroy};
}

std::optional<cudaDataType> data_type(element type) {
  switch (type) {
    case element::f16: return CUDA_R_16F;
    case element::bf16: return CUDA_R_16BF;
    case element::f32:
    case element::xf32: return CUDA_R_32F;
    case element::f64: return CUDA_R_64F;
    case element::i8: return CUDA_R_8I;
    case element::i32: return CUDA_R_32I;
    case element::fp8: return CUDA_R_8F_E4M3;
    default: return std::nullopt;
  }
}

cublasComputeType_t compute_type(element type) {
  switch (type) {
    case element::xf32: return CUBLAS_COMPUTE_32F_FAST_TF32;
    case element::f64: return CUBLAS_COMPUTE_64F;
    case element::i8: return CUBLAS_COMPUTE_32I;
    default: return CUBLAS_COMPUTE_32F;
  }
}

cublasOperation_t operation(order storage) {
  return storage == order::rows ? CUBLAS_OP_N : CUBLAS_OP_T;
}

int ld(const matrix_layout& layout) { return static_cast<int>(layout.ld); }
int64_t stride(const matrix_layout& layout) { return static_cast<int64_t>(layout.stride()); }

struct library {
  std::shared_ptr<cublasContext> handle;
  std::shared_ptr<cublasLtContext> lt_handle;
  cudaStream_t stream;
  void* workspace;
  size_t workspace_bytes;
};

launcher gemm_ex(const library& blas, const gemm_call& call, cudaDataType in, cudaDataType out) {
  return [call, in, out, handle = blas.handle, alpha = scalar(call.type, call.alpha),
          beta = scalar(call.type, call.beta)] {
    const auto [m, n, k] = call.size;
    const matrix_layout a = call.a();
    const matrix_layout b = call.b();
    const matrix_layout d = call.d();
    if (call.batch == 1) {
      check(cublasGemmEx(handle.get(), operation(b.storage), operation(a.storage), n, m, k,
                         alpha.data(), call.b_data, in, ld(b), call.a_data, in, ld(a), beta.data(),
                         call.d_data, out, ld(d), compute_type(call.type), CUBLAS_GEMM_DEFAULT));
    } else {
      check(cublasGemmStridedBatchedEx(handle.get(), operation(b.storage), operation(a.storage), n,
                                       m, k, alpha.data(), call.b_data, in, ld(b), stride(b),
                                       call.a_data, in, ld(a), stride(a), beta.data(), call.d_data,
                                       out, ld(d), stride(d), call.batch, compute_type(call.type),
                                       CUBLAS_GEMM_DEFAULT));
    }
  };
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> lt_matrix(cudaDataType type,
                                                        const matrix_layout& layout) {
  auto matrix = make(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type, layout.length,
                     layout.lines, ld(layout));
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check(cublasLtMatrixLayoutSetAttribute(matrix.get(), attribute, &value, sizeof(value)));
  };
  if (layout.batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(layout.batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride(layout));
  }
  return matrix;
}

// Only cuBLASLt has fp8.
launcher lt_matmul(const library& blas, const gemm_call& call, cudaDataType in, cudaDataType out) {
  const auto product = make(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                            compute_type(call.type), CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, cublasOperation_t value) {
    check(cublasLtMatmulDescSetAttribute(product.get(), attribute, &value, sizeof(value)));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation(call.layout.b));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation(call.layout.a));
  const auto a = lt_matrix(in, call.a());
  const auto b = lt_matrix(in, call.b());
  const auto d = lt_matrix(out, call.d());

  const auto preference = make(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &blas.workspace_bytes, sizeof(blas.workspace_bytes)));
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  try {
    check(cublasLtMatmulAlgoGetHeuristic(blas.lt_handle.get(), product.get(), b.get(), a.get(),
                                         d.get(), d.get(), preference.get(), 1, &best, &found));
  } catch (const refused_call&) {
    return {};
  }
  if (found == 0) return {};

  return [=, alpha = scalar(call.type, call.alpha), beta = scalar(call.type, call.beta)] {
    check(cublasLtMatmul(blas.lt_handle.get(), product.get(), alpha.data(), call.b_data, b.get(),
                         call.a_data, a.get(), beta.data(), call.d_data, d.get(), call.d_data,
                         d.get(), &best.algo, blas.workspace, blas.workspace_bytes, blas.stream));
  };
}

}  // namespace

std::string blas_name() { return "cuBLAS"; }

blas_library open_blas(hipStream_t stream, void* workspace, size_t workspace_bytes) {
  const library blas{make(cublasCreate, cublasDestroy), make(cublasLtCreate, cublasLtDestroy),
                     stream, workspace, workspace_bytes};
  // In this order, since setting the stream forgets the workspace.
  check(cublasSetStream(blas.handle.get(), stream));
  if (workspace != nullptr)
    check(cublasSetWorkspace(blas.handle.get(), workspace, workspace_bytes));
  return [blas](const gemm_call& call) {
    const auto in = data_type(call.type);
    const auto out = data_type(call.output);
    if (!in || !out) return launcher{};
    return (call.type == element::fp8 ? lt_matmul : gemm_ex)(blas, call, *in, *out);
  };
}

}  // namespace wavemma::bench
