// D = alpha * A * B + beta * C, called from the host.
#pragma once

#include <hip/hip_runtime.h>

#include <wavemma/gemm/tuning.hpp>
#include <wavemma/wavemma.hpp>

namespace wavemma {
namespace detail {

template <class T, class LayoutA, class LayoutB>
struct gemm_types {
  static constexpr gemm_shape shape = gemm_shape_for(this_target(), sizeof(T));
  static constexpr int m = shape.m;
  static constexpr int n = shape.n;
  static constexpr int k = shape.k_bytes / sizeof(T);
  using tile_a = shared_tile<T, m, k, LayoutA>;
  using tile_b = shared_tile<T, k, n, LayoutB>;
  using pipe = pipeline<gemm_threads, shape.stages, tile_a, tile_b>;
};

template <class T, class LayoutA, class LayoutB, class Sum>
__global__ void __launch_bounds__(gemm_threads)
    gemm_kernel(Sum alpha, matrix_view<const T, LayoutA> a, matrix_view<const T, LayoutB> b,
                Sum beta, matrix_view<const Sum> c, matrix_view<Sum> d) {
  using types = gemm_types<T, LayoutA, LayoutB>;
  extern __shared__ __attribute__((aligned(1024))) unsigned char gemm_memory[];
  typename types::pipe pipe(*reinterpret_cast<typename types::pipe::storage*>(gemm_memory));
  const int tiles_down = ceil_div(d.rows, types::m);
  const int row = blockIdx.x % tiles_down * types::m;
  const int col = blockIdx.x / tiles_down * types::n;
  const int steps = ceil_div(a.cols, types::k);
  const auto push = [&](int i) WAVEMMA_LAMBDA {
    if (i < steps) pipe.push(a.from(row, i * types::k), b.from(i * types::k, col));
  };
  group_product<gemm_threads, typename types::tile_a, typename types::tile_b> product;
  for (int i = 0; i < pipe.depth; ++i) push(i);
  for (int i = 0; i < steps; ++i) {
    pipe.wait();
    push(i + pipe.depth);
    product.add(pipe.template tile<0>(), pipe.template tile<1>());
  }
  auto sums = product.wait() * alpha;
  if (beta != 0) {
    decltype(sums) old;
    load_matrix_sync(old, c.from(row + product.row(), col + product.col()));
    sums += old * beta;
  }
  store_matrix_sync(d.from(row + product.row(), col + product.col()), sums);
}

}  // namespace detail

template <class T, class LayoutA, class LayoutB>
hipError_t gemm(accumulator_t<T> alpha, matrix_view<const T, LayoutA> a,
                matrix_view<const T, LayoutB> b, accumulator_t<T> beta,
                matrix_view<const accumulator_t<T>> c, matrix_view<accumulator_t<T>> d,
                hipStream_t stream = nullptr) {
  using types = detail::gemm_types<T, LayoutA, LayoutB>;
  const auto kernel = detail::gemm_kernel<T, LayoutA, LayoutB, accumulator_t<T>>;
  constexpr int bytes = sizeof(typename types::pipe::storage);
  const hipError_t error = hipFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                                               hipFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (error != hipSuccess) return error;
  const int tiles = detail::ceil_div(d.rows, types::m) * detail::ceil_div(d.cols, types::n);
  kernel<<<tiles, detail::gemm_threads, bytes, stream>>>(alpha, a, b, beta, c, d);
  return hipGetLastError();
}

}  // namespace wavemma
