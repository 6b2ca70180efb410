// Calls wavemma::gemm. The build makes a file for each pair of types and pair of layouts.
#pragma once

#include <type_traits>
#include <wavemma/gemm.hpp>

#include "kernel_table.hpp"

namespace wavemma::bench {

template <order Order, class T>
auto view(T* data, int rows, int cols, const matrix_layout& layout) {
  using layout_type = std::conditional_t<Order == order::rows, row_major, col_major>;
  return matrix_view<T, layout_type>{data, rows, cols, layout.ld};
}

template <class In, class Out, order OrderA, order OrderB>
hipError_t launch(const gemm_call& call, const call_options& resources) {
  const auto [m, n, k] = call.size;
  const matrix_layout a = call.a();
  const matrix_layout b = call.b();
  const matrix_layout d = call.d();
  gemm_options options;
  static_cast<call_options&>(options) = resources;
  if (call.batch > 1) options.batch = {call.batch, a.stride(), b.stride(), d.stride(), d.stride()};
  options.shape = call.tiles.shape;
  options.band = call.tiles.band;
  options.splits = call.tiles.splits;
  if (call.three_xf32) options.precision = gemm_precision::three_xf32;
  return gemm(call.alpha, view<OrderA>(static_cast<const In*>(call.a_data), m, k, a),
              view<OrderB>(static_cast<const In*>(call.b_data), k, n, b), call.beta,
              view<order::rows>(static_cast<const Out*>(call.c_data), m, n, d),
              view<order::rows>(static_cast<Out*>(call.d_data), m, n, d), options);
}

template <element In, element Out, char OrderA, char OrderB>
bool add_kernel(const char* name) noexcept {
  kernel_table<gemm_call>()[name] =
      launch<type_of<In>, type_of<Out>, static_cast<order>(OrderA), static_cast<order>(OrderB)>;
  return true;
}

}  // namespace wavemma::bench
