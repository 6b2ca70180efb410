// The kernel under test for one product. Layouts come at run time, so that one kernel serves all.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include <type_traits>

#include "support/level.hpp"
#include "validation/probe.hpp"
#include "validation/product_checks.hpp"

namespace test {

template <class Fragment>
__device__ Fragment load_inline(const matrix_argument& from) {
  Fragment frag;
  load_matrix_sync(frag, static_cast<const stored_in<Fragment>*>(from.data), from.ldm,
                   from.col_major ? wavemma::mem_col_major : wavemma::mem_row_major);
  // Padding must never reach the result, whatever is in it.
  if constexpr (Fragment::num_elements == Fragment::num_storage_elements) {
    using bits = wavemma::detail::unsigned_of<sizeof(frag.x[0])>;
    for (int i = 0; i < Fragment::num_elements; ++i) {
      if (!coord_of(frag, i).is_padding) continue;
      frag.x[i] =
          wavemma::detail::bit_cast<typename Fragment::element_type>(static_cast<bits>(~bits{0}));
    }
  }
  return frag;
}

template <class Fragment>
__device__ void store_inline(const matrix_argument& to, const Fragment& frag) {
  store_matrix_sync(static_cast<stored_in<Fragment>*>(to.data), frag, to.ldm,
                    to.col_major ? wavemma::mem_col_major : wavemma::mem_row_major);
}

/// Loads and stores are most of a kernel's code, so the extended level's many kernels share them.
template <auto Function, class... Arguments>
__device__ __attribute__((noinline)) auto call_apart(Arguments... arguments) {
  return Function(arguments...);
}

template <class Fragment>
__device__ Fragment loaded(const matrix_argument& from) {
  if constexpr (test_level == level::extended) {
    return call_apart<load_inline<Fragment>>(from);
  } else {
    return load_inline<Fragment>(from);
  }
}

template <class Fragment>
__device__ void store(const matrix_argument& to, const Fragment& frag) {
  if constexpr (test_level == level::extended) {
    call_apart<store_inline<Fragment>>(to, frag);
  } else {
    store_inline(to, frag);
  }
}

template <int M, int N, int K, class A, class B, class C, class D,
          product_kind Kind = product_kind::plain, int Row = -1, class PolicyA = wavemma::default_k,
          class PolicyB = PolicyA>
struct product {
  static constexpr product_spec spec{M,
                                     N,
                                     K,
                                     wavemma::detail::format_of<A>,
                                     wavemma::detail::format_of<B>,
                                     wavemma::detail::format_of<C>,
                                     wavemma::detail::format_of<D>,
                                     Kind,
                                     Row};
  // Other targets in the same binary need no code for a row that they lack.
  static constexpr bool is_here =
      Row < 0 || wavemma::detail::this_target().is(
                     wavemma::detail::instruction_table<>::rows[Row < 0 ? 0 : Row].targets);

  __device__ static void run(const product_arguments& in) {
    using wavemma::fragment;
    using a_type = fragment<wavemma::matrix_a, M, N, K, A, void, PolicyA>;
    using b_type = fragment<wavemma::matrix_b, M, N, K, B, void, PolicyB>;
    using c_type = fragment<wavemma::accumulator, M, N, K, C>;
    using d_type = fragment<wavemma::accumulator, M, N, K, D>;
    const auto a = loaded<a_type>(in.a);
    const auto b = loaded<b_type>(in.b);
    auto c = loaded<c_type>(in.c);
    [[maybe_unused]] d_type other;
    d_type* d = &other;
    if constexpr (std::is_same_v<C, D>) d = &c;

    using plan = wavemma::detail::multiplication<d_type, a_type, b_type, c_type>;
    *in.row = plan::way::row;
    if constexpr (Kind == product_kind::plain) {
      mma_sync(*d, a, b, c);
    } else if constexpr (Kind == product_kind::saturating) {
      mma_sync(*d, a, b, c, wavemma::on_overflow::saturate);
    } else if constexpr (Kind == product_kind::scaled) {
      mma_sync(*d, a, loaded<wavemma::block_scales<a_type>>(in.scales_a), b,
               loaded<wavemma::block_scales<b_type>>(in.scales_b), c);
    } else {
      bmma_sync(
          *d, a, b, c,
          Kind == product_kind::bit_xor ? wavemma::bit_op::bit_xor : wavemma::bit_op::bit_and);
    }
    store(in.d, *d);
  }
};

template <class Product>
__global__ void __launch_bounds__(64) product_kernel([[maybe_unused]] product_arguments in) {
  if constexpr (Product::is_here) Product::run(in);
}

template <class Product>
void add_product(const char* note = "") {
  register_product(Product::spec, note, [](const product_arguments& in, int lanes) {
    product_kernel<Product><<<1, lanes>>>(in);
  });
}

/// Products to test, built at compile time as the `value` of a class.
struct spec_list {
  int count = 0;
  product_spec items[2048] = {};

  constexpr void add(const product_spec& spec) { items[count++] = spec; }
};

template <class List, int I>
void add_listed() {
  using wavemma::detail::type_of;
  constexpr product_spec s = List::value.items[I];
  add_product<product<s.m, s.n, s.k, type_of<s.a>, type_of<s.b>, type_of<s.c>, type_of<s.d>, s.kind,
                      s.row>>();
}

template <class List, int... I>
bool add_all(wavemma::detail::sequence<I...> /*indices*/) {
  for (const auto add : {add_listed<List, I>...}) add();
  return true;
}

template <class List>
bool add_all() {
  if constexpr (List::value.count == 0) {
    return true;
  } else {
    return add_all<List>(wavemma::detail::make_sequence<List::value.count>{});
  }
}

}  // namespace test
