// One product for all of cuBLAS's GEMM calls. Their types and layouts are known only at run time,
// and each would be a kernel to compile. So the operands are copied into one layout, wavemma::gemm
// is compiled for one type, and a last kernel scales the sums. For operands of any other type, that
// kernel also computes them.
#pragma once

#include <wavemma/gemm.hpp>
#include <wavemma_cuda/blas_types.hpp>

namespace wavemma::detail::blas {

/// Calls `visit` with a null pointer to the type.
template <class Visit>
WAVEMMA_HOST_DEVICE auto with_type(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_16F: return visit(static_cast<float16_t*>(nullptr));
    case CUDA_R_16BF: return visit(static_cast<bfloat16_t*>(nullptr));
    case CUDA_R_64F: return visit(static_cast<double*>(nullptr));
    case CUDA_R_8I: return visit(static_cast<int8_t*>(nullptr));
    case CUDA_R_32I: return visit(static_cast<int32_t*>(nullptr));
    default: return visit(static_cast<float*>(nullptr));
  }
}

template <class T>
constexpr cudaDataType type_code() {
  switch (format_of<T>) {
    case format::bf16: return CUDA_R_16BF;
    case format::f32: return CUDA_R_32F;
    case format::f64: return CUDA_R_64F;
    case format::i8: return CUDA_R_8I;
    case format::i32: return CUDA_R_32I;
    default: return CUDA_R_16F;
  }
}

/// A batch of matrices: a stride apart, or at the pointers of a list in device memory.
struct matrices {
  const void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  wide_int ld = 0;
  wide_int stride = 0;
  bool listed = false;
  bool transposed = false;

  template <class T>
  WAVEMMA_HOST_DEVICE T* at(T* /*type*/, wide_int batch, wide_int row, wide_int col) const {
    const void* const first = listed ? static_cast<const void* const*>(data)[batch] : data;
    return static_cast<T*>(const_cast<void*>(first)) + (batch * stride) +
           (transposed ? (row * ld) + col : row + (col * ld));
  }
  WAVEMMA_HOST_DEVICE double read(wide_int batch, wide_int row, wide_int col) const {
    return with_type(
        type, [&](auto* kind) { return wavemma::convert<double>(*at(kind, batch, row, col)); });
  }
};

/// Alpha or beta.
struct scalar {
  matrices on_device;
  double on_host = 0;

  WAVEMMA_DEVICE double value() const {
    return on_device.data != nullptr ? on_device.read(0, 0, 0) : on_host;
  }
};

struct product {
  int m = 0;
  int n = 0;
  int k = 0;
  int count = 1;
  matrices a;
  matrices b;
  matrices c;
};

inline constexpr int block_threads = 256;

/// Calls `visit(index, batch, row, col)` for this thread's elements, in column-major order.
template <class Visit>
WAVEMMA_DEVICE void for_own_elements(int count, int rows, int cols, Visit visit) {
  const wide_int all = wide_int{count} * rows * cols;
  for (wide_int i = (wide_int{blockIdx.x} * block_threads) + threadIdx.x; i < all;
       i += wide_int{gridDim.x} * block_threads) {
    visit(i, i / rows / cols, i % rows, i / rows % cols);
  }
}

template <class T>
__global__ void gather(matrices from, int count, int rows, int cols, T* to) {
  for_own_elements(count, rows, cols, [&](wide_int i, wide_int batch, wide_int row, wide_int col) {
    to[i] = *from.at(to, batch, row, col);
  });
}

template <class Sum>
__global__ void finish(product p, const Sum* sums, scalar alpha, scalar beta) {
  const double times = alpha.value();
  const double plus = beta.value();
  for_own_elements(p.count, p.m, p.n, [&](wide_int i, wide_int batch, wide_int row, wide_int col) {
    double sum = sums != nullptr ? sums[i] : 0;
    for (int k = 0; sums == nullptr && k < p.k; ++k)
      sum += p.a.read(batch, row, k) * p.b.read(batch, k, col);
    const double result =
        (times != 0 ? times * sum : 0) + (plus != 0 ? plus * p.c.read(batch, row, col) : 0);
    with_type(p.c.type, [&](auto* kind) {
      *p.c.at(kind, batch, row, col) = wavemma::convert<plain<decltype(*kind)>>(result);
    });
  });
}

template <class... Parameters>
hipError_t launch(void (*kernel)(Parameters...), size_t elements, hipStream_t stream,
                  typename type_is<Parameters>::type... arguments) {
  const auto blocks =
      static_cast<unsigned>(lesser<size_t>((elements / block_threads / 4) + 1, 1 << 16));
  void* addresses[] = {static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(kernel, blocks, block_threads, &addresses[0], 0, stream);
}

template <class T>
hipError_t multiply(const product& p, const scalar& alpha, const scalar& beta, hipStream_t stream) {
  using sum = accumulator_t<T>;
  const size_t a_size = size_t{1} * p.m * p.k;
  const size_t b_size = size_t{1} * p.k * p.n;
  const size_t c_size = size_t{1} * p.m * p.n;
  // The GEMM's tiles are not available with --elementwise.
#if !defined(WAVEMMA_ELEMENTWISE)
  if (p.k > 0 && p.a.type == type_code<T>()) {
    int device = 0;
    if (const hipError_t error = hipGetDevice(&device); error != hipSuccess) return error;
    const size_t bytes = p.count * ((c_size * sizeof(sum)) + ((a_size + b_size) * sizeof(T)));
    const scratch memory(call_options{stream}, bytes, device);
    if (memory.data() == nullptr) return hipErrorOutOfMemory;
    auto* const sums = reinterpret_cast<sum*>(memory.data());
    auto* const a = reinterpret_cast<T*>(sums + (p.count * c_size));
    T* const b = a + (p.count * a_size);
    matrices a_rows = p.a;
    a_rows.transposed = !a_rows.transposed;
    gemm_options options(stream);
    options.batch = {p.count, a_size, b_size, c_size, c_size};
    options.splits = 1;
    const matrix_view<sum, col_major> d{sums, p.m, p.n};

    hipError_t error =
        blas::launch(gather<T>, p.count * a_size, stream, a_rows, p.count, p.k, p.m, a);
    if (error == hipSuccess)
      error = blas::launch(gather<T>, p.count * b_size, stream, p.b, p.count, p.k, p.n, b);
    if (error == hipSuccess) {
      error = wavemma::gemm<gemm_shape_list<>>(1, matrix_view<const T>{a, p.m, p.k},
                                               matrix_view<const T, col_major>{b, p.k, p.n}, 0, d,
                                               d, options);
    }
    if (error != hipSuccess) return error;
    return blas::launch(finish<sum>, p.count * c_size, stream, p, sums, alpha, beta);
  }
#endif
  return blas::launch(finish<sum>, p.count * c_size, stream, p, nullptr, alpha, beta);
}

/// The type of alpha and beta.
constexpr cudaDataType scale_type(cudaDataType compute) { return compute; }
constexpr cudaDataType scale_type(cublasComputeType_t compute) {
  switch (compute & ~1) {  // The last bit asks to be pedantic.
    case CUBLAS_COMPUTE_16F: return CUDA_R_16F;
    case CUBLAS_COMPUTE_64F: return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I: return CUDA_R_32I;
    default: return CUDA_R_32F;
  }
}

/// Whether cuBLAS has these types of A and B, of C, and of the scalars.
constexpr bool is_supported(cudaDataType in, cudaDataType out, cudaDataType scale) {
  if (in == CUDA_R_8I) return out == scale && (out == CUDA_R_32I || out == CUDA_R_32F);
  if (in == CUDA_R_32F || in == CUDA_R_64F) return out == in && scale == in;
  if (scale == CUDA_R_16F) return in == scale && out == scale;
  return (in == CUDA_R_16F || in == CUDA_R_16BF) && scale == CUDA_R_32F &&
         (out == in || out == scale);
}

/// `Hint` is the type that A's pointer has, for which the fast product is compiled.
template <class Hint>
cublasStatus_t run(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, product p,
                   const void* alpha, const void* beta, cudaDataType scale) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  p.a.transposed = a_op != CUBLAS_OP_N;
  p.b.transposed = b_op != CUBLAS_OP_N;
  if (p.m < 0 || p.n < 0 || p.k < 0 || p.count < 0 || p.c.ld < greater(p.m, 1) ||
      p.a.ld < greater(p.a.transposed ? p.k : p.m, 1) ||
      p.b.ld < greater(p.b.transposed ? p.n : p.k, 1) || alpha == nullptr || beta == nullptr) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (p.a.type != p.b.type || !is_supported(p.a.type, p.c.type, scale))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  if (p.m == 0 || p.n == 0 || p.count == 0) return CUBLAS_STATUS_SUCCESS;

  const bool on_host = handle->pointers == CUBLAS_POINTER_MODE_HOST;
  const auto scalar_at = [&](const void* address) {
    const matrices one{address, scale};
    return on_host ? scalar{{}, one.read(0, 0, 0)} : scalar{one};
  };
  if (on_host && scalar_at(alpha).on_host == 0) p.k = 0;
  if (p.c.data == nullptr || (p.k > 0 && (p.a.data == nullptr || p.b.data == nullptr))) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  constexpr bool known = type_code<Hint>() != CUDA_R_16F && type_code<Hint>() != CUDA_R_32I;
  using fast = type_of<known ? format_of<Hint> : format::f16>;
  const hipError_t error = multiply<fast>(p, scalar_at(alpha), scalar_at(beta), handle->stream);
  if (error == hipErrorOutOfMemory) return CUBLAS_STATUS_ALLOC_FAILED;
  return error == hipSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace wavemma::detail::blas
