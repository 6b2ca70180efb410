// Loads and stores: edges, conversions, atomics, vectors, shared memory and huge matrices.
#include <hip/hip_fp8.h>

#include <array>

#include "support/level.hpp"
#include "validation/probe.hpp"

namespace test {
namespace {

using wavemma::bfloat16_t;
using wavemma::float16_t;
using wavemma::detail::format_of;

__device__ wavemma::layout_t order_of(const matrix_argument& m) {
  return m.col_major ? wavemma::mem_col_major : wavemma::mem_row_major;
}

template <class Fragment, class Loaded = typename Fragment::element_type, class Stored = Loaded,
          int Threads = 0>
struct edges {
  __device__ static void run(const probe_arguments& in) {
    Fragment frag;
    const wavemma::bounds limit{in.rows, in.cols};
    load_matrix_sync(frag, static_cast<const bytes_if_packed<Loaded>*>(in.from.data), in.from.ldm,
                     order_of(in.from), limit);
    dump(frag, in.slots);
    store_matrix_sync(static_cast<bytes_if_packed<Stored>*>(in.to.data), frag, in.to.ldm,
                      order_of(in.to), limit);
  }
  static void check() {
    check_edges(info_of<Fragment>, format_of<Loaded>, format_of<Stored>, launch<edges, Threads>);
  }
};

template <class Fragment, class Stored>
struct atomic_store {
  __device__ static void run(const probe_arguments& in) {
    store_matrix_sync(wavemma::adding_to(static_cast<Stored*>(in.to.data)),
                      filled_from<Fragment>(in.first), in.to.ldm, order_of(in.to),
                      wavemma::bounds{in.rows, in.cols});
  }
  static void check() {
    check_atomic_store(info_of<Fragment>, format_of<Stored>, 256 / device().target.wave_size(),
                       launch<atomic_store, 256>);
  }
};

template <class Vector>
struct vector_memory {
  __device__ static void run(const probe_arguments& in) {
    Vector vector;
    load_vector_sync(vector, static_cast<const float16_t*>(in.from.data), in.rows);
    dump(vector, in.slots);
    store_vector_sync(wavemma::adding_to(static_cast<float*>(in.to.data)), vector, in.rows);
  }
  static void check() { check_vector_memory(info_of<Vector>, launch<vector_memory>); }
};

/// Through plain shared memory, where the dealing loads apply if `Skew` leaves it aligned.
template <class From, class To, wavemma::layout_t Order, int Skew = 0>
struct through_shared {
  __device__ static void run(const probe_arguments& in) {
    constexpr int ldm = 64 + 16 + Skew;
    __shared__ __attribute__((aligned(16))) typename To::element_type memory[(64 * ldm) + Skew];
    store_matrix_sync(memory + Skew, filled_from<From>(in.first), ldm, Order);
    wavemma::synchronize_wave();
    To frag;
    load_matrix_sync(frag, memory + Skew, ldm, Order);
    dump(frag, in.slots);
  }
  static void check() { check_cast(info_of<From>, info_of<To>, false, launch<through_shared>); }
};

template <class Fragment>
void through_shared_both_ways() {
  using source = sum_of<Fragment::num_rows, Fragment::num_cols, float>;
  through_shared<source, Fragment, wavemma::mem_row_major>::check();
  through_shared<source, Fragment, wavemma::mem_col_major>::check();
}

template <level Level>
void beyond_smoke() {
  if constexpr (Level != level::smoke) {
    edges<a_of<32, 32, 16, bfloat16_t>>::check();
    edges<b_of<16, 48, 24, float16_t>, __hip_fp8_e4m3, double>::check();
    edges<a_of<16, 16, 32, wavemma::float8_fnuz_t>, __hip_fp8_e4m3_fnuz, __hip_fp8_e5m2>::check();
    edges<a_of<16, 16, 64, wavemma::float6_t>>::check();
    edges<b_of<8, 8, 128, wavemma::uint1_t>>::check();
    atomic_store<sum_of<8, 8, double>, double>::check();
    atomic_store<sum_of<16, 16, int32_t>, int32_t>::check();
    through_shared_both_ways<a_of<64, 64, 32, bfloat16_t>>();
    through_shared_both_ways<b_of<16, 8, 16, float16_t>>();
    through_shared_both_ways<b_of<16, 8, 8, float16_t>>();
    through_shared_both_ways<a_of<16, 16, 8, wavemma::xfloat32_t>>();
  }
}

TEST(memory, edges_with_conversion) {
  edges<sum_of<32, 32, float>, float, float16_t>::check();
  edges<b_of<16, 16, 32, float16_t>, int8_t, float16_t>::check();
}
TEST(memory, edges_of_a_padded_fragment) { edges<a_of<5, 11, 7, float16_t>>::check(); }
TEST(memory, edges_of_a_packed_fragment) { edges<a_of<16, 16, 64, wavemma::int4_t>>::check(); }

TEST(memory, edges_of_a_cooperative_fragment) {
  edges<a_of<64, 64, 48, float16_t, wavemma::cooperative<128>>, float16_t, float16_t, 128>::check();
}

TEST(memory, atomic_stores_count_each_element_once) {
  atomic_store<sum_of<16, 16, float>, float>::check();
  atomic_store<a_of<16, 16, 16, float16_t>, float16_t>::check();
}

TEST(memory, vectors) {
  vector_memory<wavemma::per_row<sum_of<32, 16, float>>>::check();
  vector_memory<wavemma::per_col<sum_of<16, 24, float>>>::check();
}

TEST(memory, shared_memory) {
  through_shared_both_ways<b_of<16, 16, 32, float16_t>>();
  through_shared_both_ways<a_of<16, 16, 64, int8_t>>();
  through_shared<sum_of<32, 16, float>, b_of<16, 16, 32, float16_t>, wavemma::mem_row_major,
                 1>::check();
}

TEST(memory, more_shapes_and_types) {
  if (test_level == level::smoke) GTEST_SKIP() << "above the smoke level";
  beyond_smoke<test_level>();
}

TEST(memory, bounds_take_any_integers) {
  constexpr wavemma::bounds wrapped{3U - 5U, std::size_t{3} - 5};
  constexpr wavemma::bounds huge{std::int64_t{1} << 40, -(std::int64_t{1} << 40)};
  EXPECT_EQ(wrapped.rows, -2);
  EXPECT_EQ(wrapped.cols, -2);
  EXPECT_GT(huge.rows, 1 << 30);
  EXPECT_LT(huge.cols, 0);
}

__global__ void increment_far_tile(wavemma::matrix_view<int8_t> whole, int row, int col) {
  a_of<16, 16, 16, int8_t> frag;
  load_matrix_sync(frag, whole.from(row, col));
  store_matrix_sync(whole.from(row, col), frag + 1);
}

// The fragment starts past 2^30 elements, ends past 2^32, and itself spans more than 2^31 bytes.
TEST(memory, far_into_a_huge_matrix) {
  constexpr int rows = 23;
  constexpr int cols = 200'000'000;
  constexpr std::size_t bytes = std::size_t{rows} * cols;
  if (device().free_bytes < bytes + (bytes / 4)) GTEST_SKIP() << "needs 6 GB";
  const auto memory = allocate(bytes);
  const auto line = [&](int row) {
    return memory.get() + (std::size_t{cols} * (rows - 16 + row)) + cols - 16;
  };
  std::array<unsigned char, 16> values{};
  for (int row = 0; row < 16; ++row) {
    values.fill(static_cast<unsigned char>(row));
    copy(line(row), values.data(), values.size());
  }
  const wavemma::matrix_view<int8_t> whole{reinterpret_cast<int8_t*>(memory.get()), rows, cols,
                                           cols};
  increment_far_tile<<<1, device().target.wave_size()>>>(whole, rows - 16, cols - 16);
  finish_kernel();
  for (int row = 0; row < 16; ++row) {
    copy(values.data(), line(row), values.size());
    for (const int value : values) ASSERT_EQ(value, row + 1);
  }
}

}  // namespace
}  // namespace test
