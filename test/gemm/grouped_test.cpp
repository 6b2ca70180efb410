// Scaled and grouped products.
#include "gemm/variant_data.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace test {
namespace {

using namespace wavemma;

/// Five experts, of which one has no rows, and some rows that belong to none.
struct experts {
  static constexpr int count = 5;
  int m = between(1, 400);
  int n = 8 * between(1, 40);
  int k = 16 * between(1, 20);
  std::vector<int> ends = [this] {
    std::vector<int> all = whole_numbers<int>(count, 0, m);
    all[1] = all[0];
    std::sort(all.begin(), all.end());
    return all;
  }();
  device_vector<int> on_device{ends};

  [[nodiscard]] row_groups groups() const {
    return {count, on_device.data(), std::size_t{1} * n * k};
  }
  [[nodiscard]] int of(int row) const {
    return static_cast<int>(std::upper_bound(ends.begin(), ends.end(), row) - ends.begin());
  }
};

TEST(grouped, each_group_has_its_own_b) {
  for (int call = 0; call < random_calls; ++call) {
    const experts e;
    const auto a = whole_numbers<bfloat16_t>(e.m * e.k, -3, 3);
    const auto b = whole_numbers<bfloat16_t>(experts::count * e.k * e.n, -3, 3);
    const device_vector<bfloat16_t> left(a);
    const device_vector<bfloat16_t> right(b);
    const result d(e.m, e.n);
    const auto run = [&](const row_groups& groups) {
      return grouped_gemm(groups, matrix_view(left.data(), e.m, e.k),
                          matrix_view(right.data(), e.k, e.n), d.view());
    };
    ASSERT_EQ(run(e.groups()), hipSuccess) << last_refusal();
    d.expect_sums(
        e.k,
        [&](int row, int col, int i) {
          return number(a[(row * e.k) + i]) * number(b[(((e.of(row) * e.k) + i) * e.n) + col]);
        },
        [&](int row) { return e.of(row) < experts::count; });

    // The model, and an emulator, report any access out of bounds.
    const device_vector<int> wild({-7, e.m / 2, 1 << 30, 1 << 30, 3});
    EXPECT_EQ(run({experts::count, wild.data(), e.groups().b_stride}), hipSuccess);
    finish_kernel();
    expect_refusal(run({experts::count, nullptr}), "ends is null");
  }
}

/// Adds all sums to their group's total.
struct add_to_totals {
  float* totals;

  template <class Sums>
  __device__ void operator()(Sums& sums, int /*row*/, int /*col*/, int group) const {
    for_each_element(sums,
                     [&](float& sum, int /*row*/, int /*col*/) { atomicAdd(totals + group, sum); });
  }
};

TEST(grouped, a_transform_sees_zeros_past_the_end_of_its_group) {
  const device_vector<bfloat16_t> ones(whole_numbers<bfloat16_t>(120 * 8, 1, 1));
  const device_vector<int> ends({10, 31, 100});
  const device_vector<float> totals(std::vector<float>(3));
  const result d(120, 8);
  ASSERT_EQ(
      grouped_gemm({3, ends.data(), 0}, matrix_view(ones.data(), 120, 8),
                   matrix_view(ones.data(), 8, 8), d.view(), {}, add_to_totals{totals.data()}),
      hipSuccess)
      << last_refusal();
  finish_kernel();
  EXPECT_EQ(totals.read(), (std::vector<float>{10 * 64, 21 * 64, 69 * 64}));
}

// The last matrix of tokens claims more rows than 32-bit offsets reach, and so lies after D.
TEST(grouped, gathers_rows_of_any_length_and_distance) {
  for (const int claimed : {0, 0, 1 << 28}) {
    const int m = between(450, 512);
    const int n = between(450, 512);
    const int k = between(65, 200);
    const int ld = (k + 7) / 8 * 8;
    const int tokens = between(1, 99);
    // What lies between the rows must not be multiplied, even by 0.
    const auto a = generated<bfloat16_t>(
        tokens * ld, [&](int i) { return i % ld < k ? static_cast<float>(between(-1, 1)) : NAN; });
    const auto b = whole_numbers<bfloat16_t>(n * ld, -1, 1);
    const auto sources = whole_numbers<int>(m, -1, tokens - 1);
    std::vector<bfloat16_t> both(std::size_t{512} * m);
    both.insert(both.end(), a.begin(), a.end());
    const device_vector<bfloat16_t> memory(both);
    const device_vector<bfloat16_t> right(b);
    const device_vector<int> table(sources);
    const device_vector<int> ends(std::vector<int>{m});
    const matrix_view<const bfloat16_t> left(memory.data() + (std::size_t{512} * m),
                                             std::max(claimed, tokens), k, ld);
    ASSERT_EQ(grouped_gemm({1, ends.data()}, gathered_view(left, table.data(), m),
                           matrix_view<bfloat16_t, col_major>(right.data(), k, n, ld),
                           matrix_view(memory.data(), m, n)),
              hipSuccess)
        << last_refusal();
    finish_kernel();
    const auto found = memory.read();
    for (int i = 0; i < m * n; ++i) {
      double sum = 0;
      for (int at = 0; at < k && sources[i / n] >= 0; ++at)
        sum += number(a[(sources[i / n] * ld) + at]) * number(b[(i % n * ld) + at]);
      ASSERT_NEAR(number(found[i]), sum, 0.01) << "at " << i << " of " << m << " x " << n;
    }
  }
}

TEST(grouped, gathers_scales_and_scatters) {
  for (int call = 0; call < random_calls; ++call) {
    const experts e;
    const int tokens = between(1, 99);
    const int blocks = (e.k + 127) / 128;
    const int lines = call % 3 == 2 ? 1 : 128;
    const int across = (e.n + lines - 1) / lines;
    const auto a = whole_numbers<float8_t>(tokens * e.k, -3, 3);
    const auto b = whole_numbers<float8_t>(experts::count * e.k * e.n, -3, 3);
    const auto of_a = powers_of_two<float>(tokens * blocks);
    const auto of_b = powers_of_two<float>(experts::count * across * blocks);
    const auto sources = whole_numbers<int>(e.m, -1, tokens);
    std::vector<int> places(e.m);
    std::iota(places.rbegin(), places.rend(), 1);  // The first is out of range.
    const device_vector<float8_t> left(a);
    const device_vector<float8_t> right(b);
    const device_vector<float> left_scales(of_a);
    const device_vector<float> right_scales(of_b);
    // The views start at their tables' second entries.
    const auto after_one = [](std::vector<int> table) {
      table.insert(table.begin(), 0);
      return table;
    };
    const device_vector<int> gather(after_one(sources));
    const device_vector<int> scatter(after_one(places));
    const result d(e.m, e.n);
    const auto stride = static_cast<std::size_t>(blocks);
    ASSERT_EQ(
        scaled_grouped_gemm(
            e.groups(),
            gathered_view(matrix_view(left.data(), tokens, e.k), gather.data(), e.m + 1).from(1, 0),
            tile_scales{left_scales.data(), 1, stride, 1},
            matrix_view<float8_t, col_major>(right.data(), e.k, e.n),
            tile_scales{right_scales.data(), lines, stride, 1, stride * across},
            gathered_view(d.view(), scatter.data(), e.m + 1).from(1, 0)),
        hipSuccess)
        << last_refusal();
    d.expect_sums(
        e.k,
        [&](int place, int col, int i) {
          const int token = sources[e.m - place];
          const int expert = e.of(e.m - place);
          if (token < 0 || token == tokens) return 0.0;
          return number(a[(token * e.k) + i]) * of_a[(token * blocks) + (i / 128)] *
                 number(b[(((expert * e.n) + col) * e.k) + i]) *
                 of_b[(((expert * across) + (col / lines)) * blocks) + (i / 128)];
        },
        [&](int place) { return place > 0 && e.of(e.m - place) < experts::count; });

    const tile_scales any{left_scales.data(), 1};
    const gathered_view<float8_t> pages({{left.data(), 2, e.k}, 0}, 1, gather.data(), e.m);
    expect_refusal(scaled_grouped_gemm(e.groups(), pages, any,
                                       matrix_view<float8_t, col_major>(right.data(), e.k, e.n),
                                       any, gathered_view(d.view(), scatter.data(), e.m)),
                   "not by pages");
    const gathered_view far(matrix_view(left.data(), 2, e.k, std::size_t{1} << 32U), gather.data(),
                            e.m);
    expect_refusal(scaled_grouped_gemm(e.groups(), far, any,
                                       matrix_view<float8_t, col_major>(right.data(), e.k, e.n),
                                       any, gathered_view(d.view(), scatter.data(), e.m)),
                   "4 GiB apart");
  }
}

// The model, and an emulator, report a read of a scale.
TEST(grouped, gathers_zeros_from_a_matrix_of_no_rows) {
  const device_vector<float8_t> b(whole_numbers<float8_t>(16 * 256, 1, 3));
  const device_vector<float> scales(std::vector<float>(32, 1));
  const device_vector<int> table(std::vector<int>{2, 0});
  for (const int lines : {1, 128}) {
    const result d(2, 16);
    ASSERT_EQ(scaled_grouped_gemm({1, table.data()},
                                  gathered_view(matrix_view(b.data(), 0, 256), table.data(), 2),
                                  tile_scales{scales.data() + 32, 1, 2, 1},
                                  matrix_view<float8_t, col_major>(b.data(), 256, 16),
                                  tile_scales{scales.data(), lines, 2, 1},
                                  gathered_view(d.view(), table.data(), 2)),
              hipSuccess)
        << last_refusal();
    d.expect_sums(
        0, [](int /*row*/, int /*col*/, int /*i*/) { return 0.0; },
        [](int row) { return row == 0; });
  }
}

template <class T>
void expect_scaled_right() {
  for (int call = 0; call < random_calls; ++call) {
    const int m = extent(call, 200);
    const int n = extent(call, 200);
    const int k = 16 * between(1, 60);
    const int blocks = (k + 127) / 128;
    const auto a = whole_numbers<T>(m * k, -3, 3);
    const auto b = whole_numbers<T>(n * k, -3, 3);
    const auto scales = powers_of_two<float>(512 * blocks);
    const device_vector<T> left(a);
    const device_vector<T> right(b);
    const device_vector<float> all(scales);
    const auto expect_right = [&](auto of_a, auto of_b, auto factor) {
      const result d(m, n);
      ASSERT_EQ(scaled_gemm(matrix_view(left.data(), m, k), of_a,
                            matrix_view<T, col_major>(right.data(), k, n), of_b, d.view()),
                hipSuccess)
          << last_refusal();
      d.expect_sums(k, [&](int row, int col, int i) {
        return number(a[(row * k) + i]) * number(b[(col * k) + i]) * factor(row, col, i / 128);
      });
    };
    const int step = call % 2;
    expect_right(line_scales{all.data(), static_cast<std::size_t>(step)}, line_scales{all.data()},
                 [&](int row, int col, int /*block*/) { return scales[row * step] * scales[col]; });
    const int lines = step == 0 ? 1 : 128;
    expect_right(tile_scales{all.data(), lines, 1, 512},
                 tile_scales{all.data(), 129 - lines, 1, 512}, [&](int row, int col, int block) {
                   return scales[(512 * block) + (row / lines)] *
                          scales[(512 * block) + (col / (129 - lines))];
                 });
  }
}

enum class a_scales : uint8_t { rows_fastest, k_fastest, for_128_rows };

/// A `Routed` product has two experts, of which the first has no rows, and gathers A from its last
/// row up.
template <class T, bool Routed = false>
void expect_large_tiles_right(int rows, int cols, int blocks,
                              a_scales form = a_scales::rows_fastest) {
  const int m = rows - between(0, 14);
  const int n = cols - between(0, 22);
  const int k = (128 * blocks) - (16 * between(1, 7));
  const int lines = form == a_scales::for_128_rows ? 128 : 1;
  const int down = (m + lines - 1) / lines;
  const int across = (n + 127) / 128;
  const std::size_t length = blocks;
  const auto a = whole_numbers<float>(m * k, -3, 3);
  const auto b = whole_numbers<float>(n * k, -3, 3);
  const auto of_a = powers_of_two<float>(down * blocks);
  const auto of_b = powers_of_two<float>(across * blocks);
  const device_vector<T> left(generated<T>(m * k, [&](int i) { return a[i]; }));
  const device_vector<T> right(generated<T>(n * k, [&](int i) { return b[i]; }));
  const device_vector<float> left_scales(of_a);
  const device_vector<float> right_scales(of_b);
  const device_vector<int> ends({0, m});
  const device_vector<int> table(generated<int>(m, [&](int i) { return m - 1 - i; }));
  const result d(m, n);

  tile_scales own{left_scales.data(), lines, length, 1};
  if (form == a_scales::rows_fastest) own = {own.data, lines, 1, static_cast<std::size_t>(down)};
  const matrix_view tokens(left.data(), m, k);
  const matrix_view<T, col_major> weights(right.data(), k, n);
  const tile_scales of_weights{right_scales.data(), 128, length, 1};
  if constexpr (Routed) {
    ASSERT_EQ(scaled_grouped_gemm({2, ends.data(), 0}, gathered_view(tokens, table.data(), m), own,
                                  weights, of_weights, gathered_view(d.view(), table.data(), m)),
              hipSuccess);
  } else {
    ASSERT_EQ(scaled_gemm(tokens, own, weights, of_weights, d.view()), hipSuccess);
  }
  d.expect_sums(k, [&](int row, int col, int i) {
    return a[(row * k) + i] * b[(col * k) + i] *
           of_a[(row / lines * own.stride) + (i / 128 * own.k_stride)] *
           of_b[(col / 128 * blocks) + (i / 128)];
  });
}

// On the four CUs of a model, these are one round of the largest tiles. From 16 blocks on, CDNA
// copies scales whose K runs fastest.
TEST(scaled, large_tiles) {
  constexpr bool fnuz = detail::is_model && detail::this_target().is(detail::family::gfx942);
  using own = std::conditional_t<fnuz, float8_fnuz_t, float8_t>;
  expect_large_tiles_right<own>(fnuz ? 512 : 384, fnuz ? 256 : 512, 17, a_scales::k_fastest);
}

TEST(scaled, large_tiles_of_gathered_rows) {
  expect_large_tiles_right<float8_t, true>(768, 512, 3);
}

/// Two to a byte, if they have four bits.
template <class T>
std::vector<uint8_t> bytes_of(const std::vector<T>& values) {
  const auto bits = [&](int i) { return detail::bit_cast<uint8_t>(values[i]); };
  constexpr bool packed = std::is_same_v<T, float4_t>;
  return generated<uint8_t>(values.size() / (packed ? 2 : 1), [&](int i) {
    return packed ? bits(2 * i) | bits((2 * i) + 1) << 4 : bits(i);
  });
}

/// In a `starved` call, a model has no scratch memory to give.
template <class A, class B>
void expect_mx_right(int m, int n, int k, bool starved = false) {
  const auto a = whole_numbers<A>(m * k, -3, 3);
  const auto b = whole_numbers<B>(n * k, -4, 4);
  const auto of_a = powers_of_two<scale8_t>(m * k / 32);
  const auto of_b = powers_of_two<scale8_t>(n * k / 32);
  const device_vector<uint8_t> left(bytes_of(a));
  const device_vector<uint8_t> right(bytes_of(b));
  const device_vector<scale8_t> left_scales(of_a);
  const device_vector<scale8_t> right_scales(of_b);
  const result d(m, n);
  if (starved) {
    ASSERT_EQ(release_scratch_memory(), hipSuccess);
    setenv("WAVEMMA_MODEL_MEMORY_MIB", "0", 1);
  }
  const hipError_t error =
      scaled_gemm(mx_matrix<A>{left.data(), left_scales.data(), m, k},
                  mx_matrix<B>{right.data(), right_scales.data(), n, k}, d.view());
  if (starved) unsetenv("WAVEMMA_MODEL_MEMORY_MIB");
  ASSERT_EQ(error, hipSuccess) << last_refusal();
  const auto scaled = [](const auto& values, const auto& scales) {
    return generated<float>(values.size(),
                            [&](int i) { return number(values[i]) * number(scales[i / 32]); });
  };
  const auto rows = scaled(a, of_a);
  const auto cols = scaled(b, of_b);
  d.expect_sums(k,
                [&](int row, int col, int i) { return rows[(row * k) + i] * cols[(col * k) + i]; });
}

bool has_mx_instructions() {
  hipDeviceProp_t device{};
  EXPECT_EQ(hipGetDeviceProperties(&device, 0), hipSuccess);
  return is_native_on<float8_t, float8_t, float, true>(device);
}

template <class A, class B>
void expect_mx_right() {
  for (int call = 0; call < random_calls; ++call)
    expect_mx_right<A, B>(extent(call, 200), extent(call, 200), 32 * between(1, 20));
  // On four CUs of gfx950 this is a round of large tiles, whose scales are ordered in two runs.
  if (has_mx_instructions())
    expect_mx_right<A, B>(between(480, 512), between(480, 512), 32 * between(33, 39));
}

template <bool Wanted = test_level == level::extended>
void expect_scaled_forms_right() {
  if constexpr (Wanted) {
    using fnuz = std::conditional_t<Wanted, float8_fnuz_t, void>;
    expect_scaled_right<std::conditional_t<Wanted, float8_t, void>>();
    for (int blocks = 8; blocks < 10; ++blocks) {
      expect_large_tiles_right<fnuz>(512, 256, blocks);
      expect_large_tiles_right<float8_t>(512, 256, blocks);
    }
    for (const a_scales form :
         {a_scales::rows_fastest, a_scales::k_fastest, a_scales::for_128_rows}) {
      expect_large_tiles_right<fnuz>(384, 512, 3, form);
      expect_large_tiles_right<float8_t>(384, 512, 3, form);
    }
    expect_large_tiles_right<fnuz>(512, 256, 16, a_scales::k_fastest);
    using four_bits = std::conditional_t<Wanted, float4_t, void>;
    expect_mx_right<four_bits, four_bits>();
    expect_mx_right<std::conditional_t<Wanted, bfloat8_t, void>, float8_t>();
    if (!detail::is_model && has_mx_instructions())
      expect_mx_right<four_bits, four_bits>(500, 700, 32 * 515);
    expect_large_tiles_right<fnuz, true>(1024, 256, 9, a_scales::k_fastest);
    // Two workgroups share each tile of the last round.
    if (!detail::is_model) {
      expect_large_tiles_right<fnuz>(512, 384, 63);
      expect_large_tiles_right<float8_t>(384, 768, 63, a_scales::k_fastest);
    }
  } else {
    GTEST_SKIP() << "at the extended level";
  }
}
TEST(scaled, by_tensors_lines_and_tiles) { expect_scaled_forms_right(); }
TEST(scaled, mx_formats) { expect_mx_right<float8_t, float4_t>(); }

TEST(scaled, mx_refusals_name_their_causes) {
  const device_vector<float8_t> a(std::vector<float8_t>(32));
  const result d(1, 1);
  const auto call = [&](const void* scales, int k) {
    const auto* const own = reinterpret_cast<const scale8_t*>(a.data());
    return scaled_gemm(mx_matrix<float8_t>{a.data(), own, 1, k},
                       mx_matrix<float4_t>{a.data(), static_cast<const scale8_t*>(scales), 1, k},
                       d.view());
  };
  expect_refusal(call(nullptr, 32), "b.scales is null");
  expect_refusal(call(d.view().data, 32), "overlaps");
  expect_refusal(call(a.data(), (1 << 22) + 32), "2^22");
}

// The first would be split, and on gfx950 the second would have its scales ordered.
TEST(scaled, does_without_scratch_memory) {
  if (!detail::is_model) GTEST_SKIP() << "only a model's memory can be made to run out";
  expect_mx_right<float8_t, float4_t>(5, 7, 8192, true);
  if (has_mx_instructions()) expect_mx_right<float8_t, float4_t>(500, 500, 256, true);
}

}  // namespace
}  // namespace test
