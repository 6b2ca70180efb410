// Each tile shape for block scales, whichever the planner would choose.
#include "gemm/variant_data.hpp"

namespace test {
namespace {

using namespace wavemma;

/// With `Grouped`, the first third of the rows have another B. A `Gathered` A has rows that do not
/// exist. A's scales are for so many `lines`.
template <bool Grouped, bool Gathered = false>
void expect_shape_right(int shape, int m, int n, int blocks, int lines, int splits) {
  SCOPED_TRACE(testing::Message() << "shape " << shape << ", " << m << " x " << n << ", " << blocks
                                  << " blocks, splits " << splits);
  const int k = (128 * blocks) - 96;
  const std::size_t down = (m + lines - 1) / lines;
  const std::size_t across = (n + 127) / 128;
  const int second = Grouped ? m / 3 : m;
  const auto a = whole_numbers<float>(m * k, -3, 3);
  const auto b = whole_numbers<float>(2 * n * k, -3, 3);
  const auto of_a = powers_of_two<float>(static_cast<int>(down) * blocks);
  const auto of_b = powers_of_two<float>(2 * static_cast<int>(across) * blocks);
  const device_vector<float8_t> left(generated<float8_t>(m * k, [&](int i) { return a[i]; }));
  const device_vector<float8_t> right(generated<float8_t>(2 * n * k, [&](int i) { return b[i]; }));
  const device_vector<float> left_scales(of_a);
  const device_vector<float> right_scales(of_b);
  const device_vector<int> ends({second, m});
  const auto sources =
      Gathered ? whole_numbers<int>(m, -1, m) : generated<int>(m, [](int i) { return i; });
  const device_vector<int> table(sources);
  const result d(m, n);
  const auto rows = [&] {
    const matrix_view all(left.data(), m, k);
    if constexpr (Gathered) {
      return gathered_view(all, table.data(), m);
    } else {
      return all;
    }
  };

  std::conditional_t<Grouped, row_groups, detail::no_groups> groups{};
  if constexpr (Grouped) groups = {2, ends.data(), std::size_t{1} * n * k};
  ASSERT_EQ(detail::multiply_groups(
                groups, rows(), tile_scales{left_scales.data(), lines, 1, down},
                matrix_view<float8_t, col_major>(right.data(), k, n),
                tile_scales{right_scales.data(), 128, 1, across, across * blocks}, d.view(),
                detail::as_summed{}, {}, {detail::shape_set{1} << shape, 0, splits}),
            hipSuccess)
      << last_refusal();
  d.expect_sums(k, [&](int row, int col, int i) {
    const int expert = row < second ? 0 : 1;
    const int own = sources[row];
    if (own < 0 || own == m) return 0.0F;
    return a[(own * k) + i] * b[(((expert * n) + col) * k) + i] *
           of_a[(i / 128 * down) + (own / lines)] *
           of_b[(((expert * blocks) + (i / 128)) * across) + (col / 128)];
  });
}

TEST(scaled_shapes, take_any_number_of_steps_and_of_tiles) {
  const detail::device_facts* facts = nullptr;
  ASSERT_EQ(detail::find_device(facts), hipSuccess);
  const detail::shape_set shapes =
      detail::shapes_on(facts->code, detail::format::e4m3, false, detail::shape_trait::for_scales);
  ASSERT_NE(shapes, 0U);
  for (int i = 0; i < detail::gemm_shape_count; ++i) {
    if ((shapes >> i & 1U) == 0) continue;
    const detail::gemm_shape& shape = detail::gemm_shapes[i];
    // Each way through a loop that takes two steps at a time, and then round the ring.
    for (const int blocks : {1, 2, 3, 4, shape.stages + 3})
      expect_shape_right<false>(i, 11, shape.n - 8, blocks, 1, 1);
    // Six shares, so that on a model's four CUs some workgroups start again in the middle of K.
    expect_shape_right<false>(i, (2 * shape.m) + 3, 24, 3, 128, 2);
    if (test_level == level::extended || shape.has(detail::shape_trait::persistent)) {
      expect_shape_right<true>(i, shape.m + 75, 264, 2, 1, 1);
      expect_shape_right<true, true>(i, shape.m + 75, 136, 3, 1, 1);
    }
  }
}

}  // namespace
}  // namespace test
