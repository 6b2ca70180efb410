// Defines launch_gemm. The build instantiates it for each type in a file of its own.
#pragma once

#include <wavemma/gemm.hpp>

#include "launch_gemm.hpp"

namespace wavemma::bench {

template <class Order, class T>
matrix_view<T, Order> view(T* data, int rows, int cols, int ld) {
  return {data, rows, cols, static_cast<uint32_t>(ld)};
}

template <class In, class OrderA, class OrderB>
hipError_t launch(const gemm_call& call) {
  using out = accumulator_t<In>;
  const auto [m, n, k] = call.size;
  gemm_options options;
  options.workspace = call.workspace;
  options.workspace_bytes = call.workspace_bytes;
  options.shape = call.tiles.shape;
  options.band = call.tiles.band;
  return gemm(
      static_cast<out>(call.alpha), view<OrderA>(static_cast<const In*>(call.a), m, k, call.lda()),
      view<OrderB>(static_cast<const In*>(call.b), k, n, call.ldb()), static_cast<out>(call.beta),
      view<row_major>(static_cast<const out*>(call.c), m, n, n),
      view<row_major>(static_cast<out*>(call.d), m, n, n), options);
}

template <class In, class OrderA>
hipError_t launch(const gemm_call& call) {
  return call.b_order == order::rows ? launch<In, OrderA, row_major>(call)
                                     : launch<In, OrderA, col_major>(call);
}

template <element Type>
hipError_t launch_gemm(const gemm_call& call) {
  return call.a_order == order::rows ? launch<type_of<Type>, row_major>(call)
                                     : launch<type_of<Type>, col_major>(call);
}

}  // namespace wavemma::bench
