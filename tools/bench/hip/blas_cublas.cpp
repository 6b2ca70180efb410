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
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

bool supported(cublasStatus_t status) {
  // cuBLAS also calls some combinations that it lacks invalid.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
      status == CUBLAS_STATUS_INVALID_VALUE) {
    return false;
  }
  check(status);
  return true;
}

template <class T, class Create, class... Args>
std::shared_ptr<T> make(Create create, cublasStatus_t (*destroy)(T*), Args... args) {
  T* object = nullptr;
  check(create(&object, args...));
  return {object, destroy};
}

struct blas_types {
  cudaDataType in, out;
  cublasComputeType_t compute;
};

std::optional<blas_types> types_of(element type) {
  switch (type) {
    case element::f16: return {{CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
    case element::bf16: return {{CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
    case element::f32: return {{CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
    case element::xf32: return {{CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32}};
    case element::f64: return {{CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F}};
    case element::i8: return {{CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I}};
    case element::fp8: return {{CUDA_R_8F_E4M3, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
    default: return std::nullopt;
  }
}

cublasOperation_t operation(order storage) {
  return storage == order::rows ? CUBLAS_OP_N : CUBLAS_OP_T;
}

launcher gemm_ex(const gemm_call& call, blas_types types) {
  const auto attempt = [call, types, handle = make(cublasCreate, cublasDestroy),
                        alpha = scalar(call.type, call.alpha),
                        beta = scalar(call.type, call.beta)] {
    return cublasGemmEx(handle.get(), operation(call.b_order), operation(call.a_order), call.size.n,
                        call.size.m, call.size.k, alpha.data(), call.b, types.in, call.ldb(),
                        call.a, types.in, call.lda(), beta.data(), call.d, types.out, call.size.n,
                        types.compute, CUBLAS_GEMM_DEFAULT);
  };
  if (!supported(attempt())) return {};
  return [attempt] { check(attempt()); };
}

// Only cuBLASLt has fp8.
launcher lt_matmul(const gemm_call& call, blas_types types) {
  const auto handle = make(cublasLtCreate, cublasLtDestroy);
  const auto product =
      make(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, types.compute, types.out);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, cublasOperation_t value) {
    check(cublasLtMatmulDescSetAttribute(product.get(), attribute, &value, sizeof(value)));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation(call.b_order));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation(call.a_order));

  const auto matrix = [](cudaDataType type, int ld, int lines) {
    return make(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type, ld, lines, ld);
  };
  const auto a =
      matrix(types.in, call.lda(), call.a_order == order::rows ? call.size.m : call.size.k);
  const auto b =
      matrix(types.in, call.ldb(), call.b_order == order::rows ? call.size.k : call.size.n);
  const auto d = matrix(types.out, call.size.n, call.size.m);

  const size_t workspace_bytes = size_t{32} << 20;  // What NVIDIA recommends for Hopper.
  const auto preference = make(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_bytes, sizeof(workspace_bytes)));
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), b.get(), a.get(), d.get(),
                                     d.get(), preference.get(), 1, &best, &found);
  if (!supported(status) || found == 0) return {};

  void* memory = nullptr;
  if (cudaMalloc(&memory, workspace_bytes) != cudaSuccess) check(CUBLAS_STATUS_ALLOC_FAILED);
  return [=, workspace = std::shared_ptr<void>(memory, cudaFree),
          alpha = scalar(call.type, call.alpha), beta = scalar(call.type, call.beta)] {
    check(cublasLtMatmul(handle.get(), product.get(), alpha.data(), call.b, b.get(), call.a,
                         a.get(), beta.data(), call.d, d.get(), call.d, d.get(), &best.algo,
                         workspace.get(), workspace_bytes, nullptr));
  };
}

}  // namespace

std::string blas_name() { return "cuBLAS"; }

launcher make_blas_gemm(const gemm_call& call) {
  const auto types = types_of(call.type);
  if (!types) return {};
  return call.type == element::fp8 ? lt_matmul(call, *types) : gemm_ex(call, *types);
}

}  // namespace wavemma::bench
