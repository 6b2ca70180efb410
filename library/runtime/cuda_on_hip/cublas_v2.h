// cuBLAS's GEMM calls, so that a program's check of its own results runs where there is no cuBLAS.
// They are templates, so that a program compiles only those that it calls.
#pragma once

// This chooses the fragments' layouts, as it would if it came first in the program.
#include <mma.h>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
#include <wavemma_cuda/blas_gemm.hpp>
// clang-format on

// Programs test for these guards before they use cuBLAS.
#define CUBLAS_API_H_
#define CUBLAS_V2_H_

inline size_t cublasGetCudartVersion() { return CUDART_VERSION; }

#define WAVEMMA_SHAPE \
  cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k

template <class A, class Compute>
cublasStatus_t cublasGemmStridedBatchedEx(WAVEMMA_SHAPE, const void* alpha, const A* a,
                                          cudaDataType a_type, int lda, long long a_stride,
                                          const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c,
                                          cudaDataType c_type, int ldc, long long c_stride,
                                          int count, Compute compute,
                                          cublasGemmAlgo_t /*algorithm*/) {
  namespace blas = wavemma::detail::blas;
  return blas::run<A>(handle, a_op, b_op,
                      {m,
                       n,
                       k,
                       count,
                       {a, a_type, lda, a_stride},
                       {b, b_type, ldb, b_stride},
                       {c, c_type, ldc, c_stride}},
                      alpha, beta, blas::scale_type(compute));
}

template <class A, class Compute>
cublasStatus_t cublasGemmBatchedEx(WAVEMMA_SHAPE, const void* alpha, A* const* a,
                                   cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                                   int ldb, const void* beta, const void* c, cudaDataType c_type,
                                   int ldc, int count, Compute compute,
                                   cublasGemmAlgo_t /*algorithm*/) {
  namespace blas = wavemma::detail::blas;
  return blas::run<std::remove_const_t<A>>(handle, a_op, b_op,
                                           {m,
                                            n,
                                            k,
                                            count,
                                            {a, a_type, lda, 0, true},
                                            {b, b_type, ldb, 0, true},
                                            {c, c_type, ldc, 0, true}},
                                           alpha, beta, blas::scale_type(compute));
}

template <class A, class Compute>
cublasStatus_t cublasGemmEx(WAVEMMA_SHAPE, const void* alpha, const A* a, cudaDataType a_type,
                            int lda, const void* b, cudaDataType b_type, int ldb, const void* beta,
                            void* c, cudaDataType c_type, int ldc, Compute compute,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute, algorithm);
}

template <class A>
cublasStatus_t cublasSgemmEx(WAVEMMA_SHAPE, const float* alpha, const A* a, cudaDataType a_type,
                             int lda, const void* b, cudaDataType b_type, int ldb,
                             const float* beta, void* c, cudaDataType c_type, int ldc) {
  return cublasGemmEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                      c_type, ldc, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
}

// `Late` keeps the bodies from being compiled before a call.
#define WAVEMMA_GEMMS(letter, T, type)                                                             \
  template <class Late = T>                                                                        \
  cublasStatus_t cublas##letter##gemmStridedBatched(                                               \
      WAVEMMA_SHAPE, const T* alpha, const T* a, int lda, long long a_stride, const T* b, int ldb, \
      long long b_stride, const T* beta, T* c, int ldc, long long c_stride, int count) {           \
    return cublasGemmStridedBatchedEx<Late>(handle, a_op, b_op, m, n, k, alpha, a, type, lda,      \
                                            a_stride, b, type, ldb, b_stride, beta, c, type, ldc,  \
                                            c_stride, count, type, CUBLAS_GEMM_DEFAULT);           \
  }                                                                                                \
  template <class Late = T>                                                                        \
  cublasStatus_t cublas##letter##gemmBatched(WAVEMMA_SHAPE, const T* alpha, const T* const* a,     \
                                             int lda, const T* const* b, int ldb, const T* beta,   \
                                             T* const* c, int ldc, int count) {                    \
    return cublasGemmBatchedEx<const Late>(handle, a_op, b_op, m, n, k, alpha, a, type, lda, b,    \
                                           type, ldb, beta, c, type, ldc, count, type,             \
                                           CUBLAS_GEMM_DEFAULT);                                   \
  }                                                                                                \
  template <class Late = T>                                                                        \
  cublasStatus_t cublas##letter##gemm(WAVEMMA_SHAPE, const T* alpha, const T* a, int lda,          \
                                      const T* b, int ldb, const T* beta, T* c, int ldc) {         \
    return cublasGemmEx<Late>(handle, a_op, b_op, m, n, k, alpha, a, type, lda, b, type, ldb,      \
                              beta, c, type, ldc, type, CUBLAS_GEMM_DEFAULT);                      \
  }
WAVEMMA_GEMMS(H, __half, CUDA_R_16F)
WAVEMMA_GEMMS(S, float, CUDA_R_32F)
WAVEMMA_GEMMS(D, double, CUDA_R_64F)
#undef WAVEMMA_GEMMS
#undef WAVEMMA_SHAPE

#define cublasCreate_v2 cublasCreate
#define cublasDestroy_v2 cublasDestroy
#define cublasSetStream_v2 cublasSetStream
#define cublasSgemm_v2 cublasSgemm
#define cublasDgemm_v2 cublasDgemm

#include <wavemma/support/restore_macros.hpp>
