// Scaled and grouped products.
#include "gemm/variant_data.hpp"

#include <algorithm>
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

/// With `Experts` over 1, the first has a few rows and the last has the rest.
template <class T, int Experts = 1>
void expect_large_tiles_right(int rows, int cols, int blocks,
                              a_scales form = a_scales::rows_fastest) {
  const int m = rows - between(0, 14);
  const int n = cols - between(0, 22);
  const int k = (128 * blocks) - (16 * between(1, 7));
  const int lines = form == a_scales::for_128_rows ? 128 : 1;
  const std::size_t down = (m + lines - 1) / lines;
  const std::size_t stride = form == a_scales::rows_fastest ? 1 : blocks;
  const std::size_t k_stride = form == a_scales::rows_fastest ? down : 1;
  const int across = (n + 127) / 128;
  const auto a = whole_numbers<float>(m * k, -3, 3);
  const auto b = whole_numbers<float>(Experts * n * k, -3, 3);
  const auto of_a = powers_of_two<float>(static_cast<int>(down) * blocks);
  const auto of_b = powers_of_two<float>(Experts * across * blocks);
  const device_vector<T> left(generated<T>(m * k, [&](int i) { return a[i]; }));
  const device_vector<T> right(generated<T>(Experts * n * k, [&](int i) { return b[i]; }));
  const device_vector<float> left_scales(of_a);
  const device_vector<float> right_scales(of_b);
  const result d(m, n);
  const int few = between(1, 99);
  const auto multiply = [&](auto... operands) {
    if constexpr (Experts == 1) {
      return scaled_gemm(operands...);
    } else {
      const device_vector<int> ends(
          generated<int>(Experts, [&](int i) { return i < Experts - 1 ? few : m; }));
      const hipError_t status =
          scaled_grouped_gemm({Experts, ends.data(), std::size_t{1} * n * k}, operands...);
      finish_kernel();
      return status;
    }
  };
  const std::size_t per_column = blocks;
  ASSERT_EQ(
      multiply(matrix_view(left.data(), m, k),
               tile_scales{left_scales.data(), lines, stride, k_stride},
               matrix_view<T, col_major>(right.data(), k, n),
               tile_scales{right_scales.data(), 128, per_column, 1, per_column * across}, d.view()),
      hipSuccess)
      << last_refusal();
  d.expect_sums(k, [&](int row, int col, int i) {
    const int expert = row < few ? 0 : Experts - 1;
    return a[(row * k) + i] * b[(((expert * n) + col) * k) + i] *
           of_a[(row / lines * stride) + (i / 128 * k_stride)] *
           of_b[(((expert * across) + (col / 128)) * blocks) + (i / 128)];
  });
}

// On the four CUs of a model, these are one round of the largest tiles. From 16 blocks on, CDNA
// transposes scales whose K runs fastest.
TEST(scaled, large_tiles) {
  constexpr bool fnuz = detail::is_model && detail::this_target().is(detail::family::gfx942);
  using own = std::conditional_t<fnuz, float8_fnuz_t, float8_t>;
  expect_large_tiles_right<own>(fnuz ? 512 : 384, fnuz ? 256 : 512, 17, a_scales::k_fastest);
}

template <class A>
void expect_mx_right() {
  for (int call = 0; call < random_calls; ++call) {
    const int m = extent(call, 200);
    const int n = extent(call, 200);
    const int k = 32 * between(1, 20);
    const auto a = whole_numbers<A>(m * k, -3, 3);
    const auto b = whole_numbers<float4_t>(n * k, -4, 4);
    const auto of_a = powers_of_two<scale8_t>(m * k / 32);
    const auto of_b = powers_of_two<scale8_t>(n * k / 32);
    const device_vector<A> left(a);
    const device_vector<uint8_t> right(generated<uint8_t>(n * k / 2, [&](int i) {
      return detail::bit_cast<uint8_t>(b[2 * i]) | detail::bit_cast<uint8_t>(b[(2 * i) + 1]) << 4;
    }));
    const device_vector<scale8_t> left_scales(of_a);
    const device_vector<scale8_t> right_scales(of_b);
    const result d(m, n);
    ASSERT_EQ(scaled_gemm(mx_matrix<A>{left.data(), left_scales.data(), m, k},
                          mx_matrix<float4_t>{right.data(), right_scales.data(), n, k}, d.view()),
              hipSuccess)
        << last_refusal();
    d.expect_sums(k, [&](int row, int col, int i) {
      return number(a[(row * k) + i]) * number(of_a[((row * k) + i) / 32]) *
             number(b[(col * k) + i]) * number(of_b[((col * k) + i) / 32]);
    });
  }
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
    expect_large_tiles_right<std::conditional_t<Wanted, float8_t, void>, 2>(384, 512, 16,
                                                                            a_scales::k_fastest);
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
TEST(scaled, mx_formats) { expect_mx_right<float8_t>(); }

}  // namespace
}  // namespace test
