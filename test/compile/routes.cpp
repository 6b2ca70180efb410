// A kernel for each of the target's rows of the instruction table, and for each way to emulate.
// Lanes read their own registers: loads and stores are compiled elsewhere.
#include <wavemma/wavemma.hpp>

using namespace wavemma;

template <int M, int N, int K, class A, class B, class Sum>
struct product {
  fragment<matrix_a, M, N, K, A> a;
  fragment<matrix_b, M, N, K, B> b;
  fragment<accumulator, M, N, K, Sum> sums;
};

template <int Row, class Product>
__global__ void __launch_bounds__(64) plain(Product* all) {
  Product& own = all[lane_id()];
  mma_sync(own.sums, own.a, own.b, own.sums);
}

template <class Product>
__global__ void __launch_bounds__(64)
    scaled(Product* all, const block_scales<decltype(Product::a)>* for_a,
           const block_scales<decltype(Product::b)>* for_b) {
  Product& own = all[lane_id()];
  mma_sync(own.sums, own.a, for_a[lane_id()], own.b, for_b[lane_id()], own.sums);
}

template <class... Kernels>
void keep(Kernels... kernels) {
  extern const void* volatile kept;
  ((kept = reinterpret_cast<const void*>(kernels)), ...);
}

template <detail::formats Set>
using first_of = detail::type_of<static_cast<detail::format>(
    detail::log2_of(detail::lowest_bit(static_cast<int>(Set))))>;

template <int Row>
void keep_row() {
  constexpr detail::instruction row = detail::instruction_row<Row>::info;
  if constexpr (detail::this_target().is(row.targets) && row.waves == 1) {
    constexpr bool swapped = detail::swaps_operands(detail::this_target(), row.m, row.n);
    using a = first_of<swapped ? row.b : row.a>;
    using b = first_of<swapped ? row.a : row.b>;
    keep(plain<Row, product<row.m, row.n, row.k, a, b, detail::type_of<row.c>>>);
  }
}

template <int... Row>
void keep_rows(detail::sequence<Row...> /*rows*/) {
  (keep_row<Row>(), ...);
}

// A short K keeps vector code small, and pads an instruction's.
template <class A, class B = A, class Sum = accumulator_t<A>>
void keep_emulated() {
  if constexpr (!is_native<A, B, Sum>) keep(plain<-1, product<16, 16, 4, A, B, Sum>>);
}

void keep_all() {
  keep_rows(detail::make_sequence<detail::instruction_count>{});
  keep_emulated<double>();
  keep_emulated<float>();
  keep_emulated<xfloat32_t>();
  keep_emulated<bfloat16_t, bfloat16_t, bfloat16_t>();
  keep_emulated<float8_t, bfloat8_t>();
  keep_emulated<float8_fnuz_t, bfloat8_fnuz_t>();
  keep_emulated<float6_t, float4_t>();
  keep_emulated<uint8_t>();
  keep_emulated<int4_t, uint4_t>();
  keep_emulated<uint1_t>();
  keep(scaled<product<16, 16, 32, float8_t, float4_t, float>>);
}
