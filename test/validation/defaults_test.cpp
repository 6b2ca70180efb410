// Calls whose plain meaning is easy to lose: mixed types, ragged edges, views and far strides.
#include <cmath>

#include "validation/probe.hpp"

namespace test {
namespace {

using wavemma::bounds;
using wavemma::float16_t;
using wavemma::matrix_view;
using wavemma::per_col;

using integers = sum_of<16, 16, int32_t>;
using halves = sum_of<16, 16, float16_t>;
using floats = sum_of<16, 16, float>;

template <class Expression, class Fragment>
constexpr bool gives = std::is_same_v<Expression, Fragment>;
static_assert(gives<decltype(halves{} * 0.5F), halves> && gives<decltype(floats{} * 0.5), floats>);
static_assert(gives<decltype(halves{} + sum_of<16, 16, wavemma::bfloat16_t>{}), floats>);
static_assert(gives<decltype(2 * integers{}), integers> && gives<decltype(-halves{}), halves>);
static_assert(gives<decltype(sum_of<16, 16, int8_t>{} * 100), integers>);

template <class Case>
__global__ void __launch_bounds__(64) case_kernel(matrix_view<const float> in, float* out) {
  Case::run(in, out);
}

/// The `count` numbers that a case writes, given a 16 x 16 matrix whose (r, c) is -1 - 16 r - c.
template <class Case>
std::vector<float> results(size_t count) {
  std::vector<float> values(256);
  for (size_t i = 0; i < values.size(); ++i) values[i] = -1 - static_cast<float>(i);
  const device_vector<float> in(values);
  const device_vector<float> out(std::vector<float>(count, 77));
  case_kernel<Case><<<1, device().target.wave_size()>>>({in.data(), 16, 16}, out.data());
  finish_kernel();
  return out.read();
}

template <class Fragment>
__device__ void put_corner(float*& out, const Fragment& frag) {
  for_each_element(frag, [=](auto value, int row, int col) {
    if (row == 0 && col == 0) *out = wavemma::convert<float>(value);
  });
  ++out;
}

struct mixed_types {
  __device__ static void run(matrix_view<const float> in, float* out) {
    integers three;
    halves one;
    floats large;
    per_col<integers, float> eighth;
    fill_fragment(three, 3);
    fill_fragment(one, 1);
    fill_fragment(large, 100000);
    fill_fragment(eighth, 0.125F);
    put_corner(out, three * 0.5F);
    put_corner(out, eighth * three);
    put_corner(out, one + large);
    put_corner(out, map_elements([](int x) { return 0.125F * static_cast<float>(x); }, three));
    put_corner(out, map_elements([](float x, float y) { return x + y; }, one, large));
    put_corner(out, one *= eighth);
    combine_matrix_sync(three, in, [](int x, auto y) { return x * static_cast<int>(y / 2 * 2); });
    put_corner(out, three);
  }
};

TEST(defaults, mixed_types_are_promoted) {
  const std::vector<float> wanted{1.5, 0.375, 100001, 0.375, 100001, 0.125, -3};
  EXPECT_EQ(results<mixed_types>(wanted.size()), wanted);
}

struct gathered_rows {
  __device__ static void run(matrix_view<const float> in, float* out) {
    __shared__ int picks[32];
    if (threadIdx.x < 32) picks[threadIdx.x] = 32 - static_cast<int>(threadIdx.x);
    wavemma::synchronize_workgroup();
    sum_of<32, 16, float> rows;
    load_matrix_sync(rows, wavemma::gathered_view(in, &picks[0], 19).from(0, 2));
    store_matrix_sync(adding_to(matrix_view(out, 4, 1)), wavemma::slice_of<floats, 1, 0>(rows));
  }
};

// The slice has rows 16, 15 and 14, of which the first does not exist, and then the table ends.
TEST(defaults, rows_are_gathered_sliced_and_added) {
  const std::vector<float> wanted{77, 77 - 243, 77 - 227, 77, 77};
  EXPECT_EQ(results<gathered_rows>(wanted.size()), wanted);
}

struct wide_integers {
  __device__ static void run(matrix_view<const float> in, float* out) {
    sum_of<16, 16, uint64_t> high;
    sum_of<16, 16, int64_t> lowest;
    integers some;
    fill_fragment(high, uint64_t{1} << 63U);
    fill_fragment(lowest, INT64_MIN);
    fill_fragment(some, 1 << 30);
    put_corner(out, high + 0);
    put_corner(out, high + high);
    put_corner(out, high / 4);
    put_corner(out, lowest / -1);
    put_corner(out, lowest - 1);
    put_corner(out, some * (int64_t{1} << 34));
    put_corner(out, some * SIZE_MAX);
    put_corner(out, (some - int64_t{1} * (3 << 29)) / 2);
    put_corner(out, some *= -(int64_t{1} << 34));
    per_col<floats> line;
    load_vector_sync(line, in.data, size_t{1} << 32U);
    store_vector_sync(out, line, 1);
  }
};

TEST(defaults, integers_of_64_bits_are_exact_and_saturate) {
  const std::vector<float> wanted{0x1p63, 0x1p64, 0x1p61,  0x1p63,  -0x1p63,
                                  0x1p63, 0x1p63, -0x1p28, -0x1p31, -1};
  EXPECT_EQ(results<wide_integers>(wanted.size()), wanted);
}

struct ragged_edges {
  __device__ static void run(matrix_view<const float> in, float* out) {
    const matrix_view<const float> corner = in.from(13, 6);  // 3 x 10, from -215 down.
    floats x;
    load_matrix_sync(x, corner);
    store_vector_sync(out, row_max(x, corner), 4);
    store_vector_sync(out + 4, col_max(x, corner), 1);
    store_vector_sync(out + 5, row_sum(x + 1, bounds{1, 3}), 2);
    store_vector_sync(out + 7, row_max(x, bounds{3, 0}), 1);
    load_matrix_sync(x, corner, -1000);
    store_vector_sync(out + 8, row_max(x), 4);
    per_col<floats> line;
    load_vector_sync(line, in.data, 1, 9);
    store_vector_sync(out + 12, line, 2);
  }
};

TEST(defaults, loads_choose_their_fill_and_reductions_take_bounds) {
  const std::vector<float> wanted{-215,      -231, -247, -INFINITY, -215,  -645, 0,
                                  -INFINITY, -215, -231, -247,      -1000, -1,   9};
  EXPECT_EQ(results<ragged_edges>(wanted.size()), wanted);
}

struct stepping_back {
  __device__ static void run(matrix_view<const float> in, float* out) {
    floats x;
    load_matrix_sync(x, in.from(4, 4).from(-1, -2));
    put_corner(out, x);
    load_matrix_sync(x, in.from(4, 1).transposed().from(-1, -4));
    put_corner(out, x);
  }
};

TEST(defaults, a_view_is_dense_by_default_and_can_step_back) {
  EXPECT_EQ(results<stepping_back>(2), (std::vector<float>{-51, -1}));
}

struct one_far_row {
  __device__ static void run(matrix_view<const float> in, float* out) {
    floats x;
    load_matrix_sync(x, matrix_view<const float>{in.data, 1, 16, size_t{1} << 40});
    put_corner(out, x);
  }
};

TEST(defaults, a_stride_keeps_its_64_bits) {
  const matrix_view<const char> view{"", 3, 1, (size_t{1} << 32) + 1};
  EXPECT_EQ(view.ld, (size_t{1} << 32) + 1);
  EXPECT_EQ(results<one_far_row>(1).front(), -1);
}

/// Lane exchanges, like products, must not follow their result into one lane's branch.
struct exchanges_for_one_lane {
  __device__ static void run(matrix_view<const float> in, float* out) {
    floats x;
    load_matrix_sync(x, in.data, 16, wavemma::mem_row_major);
    const auto sums = row_sum(x * 3);
    if (wavemma::lane_id() == 0) *out = sums.x[0];
  }
};

TEST(defaults, one_lane_can_use_a_reduction) {
  EXPECT_EQ(results<exchanges_for_one_lane>(1).front(), -408);
}

}  // namespace
}  // namespace test
