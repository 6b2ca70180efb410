// cuBLAS's constants, and its handle. Matrices are column-major.
#pragma once

#include <cuda_runtime.h>

#include <new>

#define WAVEMMA_STATUSES(X)                             \
  X(SUCCESS, 0, "success")                              \
  X(NOT_INITIALIZED, 1, "the handle is null")           \
  X(ALLOC_FAILED, 3, "out of memory")                   \
  X(INVALID_VALUE, 7, "invalid argument")               \
  X(ARCH_MISMATCH, 8, "the GPU lacks a feature")        \
  X(MAPPING_ERROR, 11, "a copy failed")                 \
  X(EXECUTION_FAILED, 13, "a launch failed")            \
  X(INTERNAL_ERROR, 14, "internal error")               \
  X(NOT_SUPPORTED, 15, "these types are not supported") \
  X(LICENSE_ERROR, 16, "no licence")

enum cublasStatus_t {
#define WAVEMMA_STATUS(name, code, text) CUBLAS_STATUS_##name = (code),
  WAVEMMA_STATUSES(WAVEMMA_STATUS)
#undef WAVEMMA_STATUS
};

inline const char* cublasGetStatusName(cublasStatus_t status) {
#define WAVEMMA_STATUS(name, code, text) \
  if (status == (code)) return "CUBLAS_STATUS_" #name;
  WAVEMMA_STATUSES(WAVEMMA_STATUS)
#undef WAVEMMA_STATUS
  return "unknown status";
}
inline const char* cublasGetStatusString(cublasStatus_t status) {
#define WAVEMMA_STATUS(name, code, text) \
  if (status == (code)) return text;
  WAVEMMA_STATUSES(WAVEMMA_STATUS)
#undef WAVEMMA_STATUS
  return "unknown status";
}
#undef WAVEMMA_STATUSES

enum cudaDataType_t {
  CUDA_R_32F = 0,
  CUDA_R_64F = 1,
  CUDA_R_16F = 2,
  CUDA_R_8I = 3,
  CUDA_R_8U = 8,
  CUDA_R_32I = 10,
  CUDA_R_16BF = 14
};
using cudaDataType = cudaDataType_t;
using cublasDataType_t = cudaDataType_t;

enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
};

enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };

// Modes and algorithms only allow less exact products, so none changes anything here.
enum cublasMath_t : int {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TENSOR_OP_MATH = 1,
  CUBLAS_PEDANTIC_MATH = 2,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
};
enum cublasGemmAlgo_t : int {
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_ALGO0 = 0,
  CUBLAS_GEMM_ALGO23 = 23,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_ALGO0_TENSOR_OP = 100,
  CUBLAS_GEMM_ALGO15_TENSOR_OP = 115
};

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
};
using cublasHandle_t = cublasContext*;

inline cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (handle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *handle = new (std::nothrow) cublasContext;
  return *handle != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}
inline cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

#define WAVEMMA_SETTING(name, Type, member)                                   \
  inline cublasStatus_t cublasSet##name(cublasHandle_t handle, Type value) {  \
    if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;              \
    handle->member = value;                                                   \
    return CUBLAS_STATUS_SUCCESS;                                             \
  }                                                                           \
  inline cublasStatus_t cublasGet##name(cublasHandle_t handle, Type* value) { \
    if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;              \
    if (value == nullptr) return CUBLAS_STATUS_INVALID_VALUE;                 \
    *value = handle->member;                                                  \
    return CUBLAS_STATUS_SUCCESS;                                             \
  }
WAVEMMA_SETTING(Stream, cudaStream_t, stream)
WAVEMMA_SETTING(MathMode, cublasMath_t, math)
WAVEMMA_SETTING(PointerMode, cublasPointerMode_t, pointers)
#undef WAVEMMA_SETTING

#define WAVEMMA_COPIES(verb, direction)                                                            \
  inline cublasStatus_t cublas##verb##Matrix(int rows, int cols, int size, const void* from,       \
                                             int from_ld, void* to, int to_ld) {                   \
    if (rows < 0 || cols < 0 || size <= 0 || from_ld < rows || to_ld < rows) {                     \
      return CUBLAS_STATUS_INVALID_VALUE;                                                          \
    }                                                                                              \
    const auto bytes = static_cast<size_t>(size);                                                  \
    const bool done = rows == 0 || cols == 0 ||                                                    \
                      cudaMemcpy2D(to, to_ld * bytes, from, from_ld * bytes, rows * bytes, cols,   \
                                   direction) == cudaSuccess;                                      \
    return done ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;                             \
  }                                                                                                \
  inline cublasStatus_t cublas##verb##Vector(int count, int size, const void* from, int from_step, \
                                             void* to, int to_step) {                              \
    return from_step == 1 && to_step == 1                                                          \
               ? cublas##verb##Matrix(count, 1, size, from, count, to, count)                      \
               : cublas##verb##Matrix(1, count, size, from, from_step, to, to_step);               \
  }
WAVEMMA_COPIES(Set, cudaMemcpyHostToDevice)
WAVEMMA_COPIES(Get, cudaMemcpyDeviceToHost)
#undef WAVEMMA_COPIES
