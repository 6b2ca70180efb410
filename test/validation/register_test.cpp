// Operations in registers: casts, visits, arithmetic and reductions.
#include "support/level.hpp"
#include "validation/probe.hpp"

namespace test {
namespace {

using wavemma::bfloat16_t;
using wavemma::float16_t;

template <class From, class To>
struct cast {
  __device__ static void run(const probe_arguments& in) {
    dump(wavemma::fragment_cast<To>(filled_from<From>(in.first)), in.slots);
  }
  static void check() { check_cast(info_of<From>, info_of<To>, false, launch<cast>); }
};

template <class From>
struct transposition {
  __device__ static void run(const probe_arguments& in) {
    dump(transpose(filled_from<From>(in.first)), in.slots);
  }
  static void check() {
    check_cast(info_of<From>, info_of<wavemma::transposed_t<From>>, true, launch<transposition>);
  }
};

template <class Fragment>
struct visits {
  __device__ static void run(const probe_arguments& in) {
    auto frag = filled_from<Fragment>(in.first);
    for_each_element(frag, [&](auto& value, int row, int col) {
      value = wavemma::convert<wavemma::detail::plain<decltype(value)>>(
          wavemma::convert<float>(value) + static_cast<float>((row + (2 * col)) % 5));
      atomicAdd(&in.counts[(row * Fragment::num_cols) + col], 1);
    });
    for_each_element(static_cast<const Fragment&>(frag), [&](auto /*value*/, int row, int col) {
      atomicAdd(&in.counts[(row * Fragment::num_cols) + col], 10);
    });
    dump(frag, in.slots);
  }
  static void check() { check_visits(info_of<Fragment>, launch<visits>); }
};

/// `Other` has the same size, but may have another layout.
template <class Fragment, class Other = Fragment>
struct arithmetic {
  __device__ static void run(const probe_arguments& in) {
    auto x = filled_from<Fragment>(in.first);
    const auto y = filled_from<Other>(in.second);
    dump((3 * x) - (x * y) + 1.0F, in.slots);
    const auto larger = [](auto a, auto b, float more) {
      return fmaxf(wavemma::convert<float>(a), wavemma::convert<float>(b) + more);
    };
    dump(map_elements(larger, x, y, 2.0F), in.slots + (2 * slots_each));
    dump(col_max(y) - x + row_max(y), in.slots + (3 * slots_each));
    x += y;
    x /= 4;
    dump(-x, in.slots + slots_each);
  }
  static void check() { check_arithmetic(info_of<Fragment>, launch<arithmetic>); }
};

template <class Fragment>
struct reductions {
  __device__ static void run(const probe_arguments& in) {
    const auto x = filled_from<Fragment>(in.first);
    const auto smaller = [](auto a, auto b) { return a < b ? a : b; };
    dump(row_sum(x), in.slots);
    dump(col_sum(x), in.slots + slots_each);
    dump(row_max(x), in.slots + (2 * slots_each));
    dump(col_max(x), in.slots + (3 * slots_each));
    dump(reduce_rows(x, smaller), in.slots + (4 * slots_each));
    dump(reduce_cols(x, smaller), in.slots + (5 * slots_each));
    dump(wavemma::broadcast<Fragment>(row_max(x)), in.slots + (6 * slots_each));
  }
  static void check() { check_reductions(info_of<Fragment>, launch<reductions>); }
};

/// Every cast between the three uses of a Rows x Cols matrix, with this as the third extent.
template <int Rows, int Cols, int Other, class From, class To>
void cast_between_uses() {
  cast<sum_of<Rows, Cols, From>, a_of<Rows, Other, Cols, To>>::check();
  cast<sum_of<Rows, Cols, From>, b_of<Other, Cols, Rows, To>>::check();
  cast<a_of<Rows, Other, Cols, To>, sum_of<Rows, Cols, From>>::check();
  cast<a_of<Rows, Other, Cols, To>, b_of<Other, Cols, Rows, From>>::check();
  if constexpr (test_level != level::smoke) {
    cast<b_of<Other, Cols, Rows, To>, sum_of<Rows, Cols, From>>::check();
    cast<b_of<Other, Cols, Rows, From>, a_of<Rows, Other, Cols, To>>::check();
  }
}

template <class Fragment>
void every_operation() {
  transposition<Fragment>::check();
  visits<Fragment>::check();
  reductions<Fragment>::check();
}

template <int Rows, int Cols>
void every_use_and_size_of_type() {
  cast_between_uses<Rows, Cols, 16, double, wavemma::float8_t>();
  cast_between_uses<Rows, Cols, 32, float, bfloat16_t>();
  every_operation<sum_of<Rows, Cols, float>>();
  every_operation<a_of<Rows, 32, Cols, int8_t>>();
  every_operation<b_of<8, Cols, Rows, float16_t>>();
  every_operation<b_of<16, Cols, Rows, double>>();
}

template <level Level>
void beyond_smoke() {
  if constexpr (Level != level::smoke) {
    cast_between_uses<48, 24, 32, int32_t, int8_t>();
    cast<sum_of<32, 32, double>, sum_of<32, 32, float>>::check();
    cast<a_of<16, 16, 64, float16_t, wavemma::wide_k>,
         a_of<16, 16, 64, wavemma::float8_t, wavemma::chained_k>>::check();
    cast<sum_of<16, 64, float>, a_of<16, 16, 64, wavemma::float6_t>>::check();
    every_operation<sum_of<32, 64, float>>();
    every_operation<b_of<16, 24, 40, double>>();
    arithmetic<a_of<16, 16, 32, bfloat16_t>>::check();
  }
  if constexpr (Level == level::extended) {
    every_use_and_size_of_type<16, 16>();
    every_use_and_size_of_type<3, 5>();
    every_use_and_size_of_type<8, 32>();
    every_use_and_size_of_type<32, 8>();
    every_use_and_size_of_type<48, 80>();
    every_use_and_size_of_type<64, 64>();
  }
}

TEST(registers, casts_between_uses) { cast_between_uses<32, 32, 16, float, float16_t>(); }

TEST(registers, casts_of_padded_and_packed_fragments) {
  cast<sum_of<5, 11, float>, a_of<5, 32, 11, bfloat16_t>>::check();
  cast<b_of<16, 16, 64, wavemma::int4_t>, b_of<16, 16, 64, float16_t>>::check();
  cast<wavemma::per_row<sum_of<32, 32, float>>,
       wavemma::per_row<sum_of<32, 16, float>, float16_t>>::check();
}

TEST(registers, accumulator) { every_operation<sum_of<21, 11, float>>(); }
TEST(registers, operand) { every_operation<a_of<16, 16, 32, float16_t>>(); }
TEST(registers, packed_operand) { visits<b_of<16, 8, 40, wavemma::int4_t>>::check(); }
TEST(registers, arithmetic) {
  arithmetic<sum_of<16, 24, float>, a_of<16, 16, 24, float16_t>>::check();
}

TEST(registers, more_shapes_and_types) {
  if (test_level == level::smoke) GTEST_SKIP() << "above the smoke level";
  beyond_smoke<test_level>();
}

}  // namespace
}  // namespace test
