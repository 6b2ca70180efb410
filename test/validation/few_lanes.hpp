// Products whose result only some lanes use, in kernels with nothing else in them. clang may then
// move the instruction into those lanes' branch. Only AMD machine code can show that.
#pragma once

#include "validation/product_kernel.hpp"

namespace test {

/// With `OneLane`, lane 0 writes one sum. Otherwise the store skips the lanes that hold padding.
template <class Product, int M, int N, int K, class A, class B, class C, bool OneLane>
__global__ void __launch_bounds__(64) few_lanes_kernel([[maybe_unused]] product_arguments in) {
  if constexpr (Product::is_here) {
    using a_type = wavemma::fragment<wavemma::matrix_a, M, N, K, A, wavemma::row_major>;
    using b_type = wavemma::fragment<wavemma::matrix_b, M, N, K, B, wavemma::col_major>;
    constexpr int ldm = 128;  // That of an image, as a constant.
    static_assert(K <= ldm && N <= ldm);
    a_type a;
    b_type b;
    wavemma::fragment<wavemma::accumulator, M, N, K, C, wavemma::row_major> sums;
    fill_fragment(sums, 0);
    load_matrix_sync(a, static_cast<const stored_in<a_type>*>(in.a.data), ldm);
    load_matrix_sync(b, static_cast<const stored_in<b_type>*>(in.b.data), ldm);
    if constexpr (Product::spec.kind == product_kind::scaled) {
      wavemma::block_scales<a_type> scales_a;
      wavemma::block_scales<b_type> scales_b;
      fill_fragment(scales_a, 2);
      fill_fragment(scales_b, 0.5);
      mma_sync(sums, a, scales_a, b, scales_b, sums);
    } else {
      mma_sync(sums, a, b, sums);
    }
    if constexpr (!OneLane) {
      store_matrix_sync(static_cast<C*>(in.d.data), sums, ldm);
    } else if (wavemma::lane_id() == 0) {
      *static_cast<C*>(in.d.data) = sums.x[0];
    }
  }
}

template <class List, int Index, bool OneLane>
void add_few_lanes_of() {
  using wavemma::detail::type_of;
  static constexpr product_spec row = List::value.items[Index];
  using whole = product<row.m, row.n, row.k, type_of<row.a>, type_of<row.b>, type_of<row.c>,
                        type_of<row.c>, row.kind, row.row>;
  product_spec spec = row;
  spec.m = row.m - (OneLane ? 0 : 8);
  register_few_lanes(spec, OneLane, [](const product_arguments& in, int lanes) {
    few_lanes_kernel<whole, row.m - (OneLane ? 0 : 8), row.n, row.k, type_of<row.a>, type_of<row.b>,
                     type_of<row.c>, OneLane><<<1, lanes>>>(in);
  });
}

template <class List, int... Index>
void add_few_lanes(wavemma::detail::sequence<Index...> /*rows*/) {
  (add_few_lanes_of<List, Index, false>(), ...);
  (add_few_lanes_of<List, Index, true>(), ...);
}

template <class List>
bool add_few_lanes() {
#if defined(__HIP__)
  add_few_lanes<List>(wavemma::detail::make_sequence<List::value.count>{});
#endif
  return true;
}

}  // namespace test
