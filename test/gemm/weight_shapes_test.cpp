// Each tile shape for 4-bit weights, whichever the planner would choose.
#include "gemm/variant_data.hpp"

#include <algorithm>
#include <numeric>

namespace test {
namespace {

using namespace wavemma;

constexpr __host__ __device__ int mark_of(int row, int col) { return ((3 * row) + col) % 11; }

/// It shows that a transform is told where its sums belong.
struct add_marks {
  static constexpr bool is_elementwise = true;

  template <class Sums>
  __device__ void operator()(Sums& sums, int top, int left, int /*batch*/) const {
    for_each_element(sums, [=](float& sum, int row, int col) {
      sum += static_cast<float>(mark_of(top + row, left + col));
    });
  }
};

using weights_format = detail::quantized_format<float16_t, uint4_t, float16_t>;

/// D has a row to spare, and `gap` elements after each.
template <class D>
void expect_shape_right(int shape, int m, int n, int k, int group, int gap,
                        int room = detail::slab_limits{}.room, int splits = 0) {
  SCOPED_TRACE(testing::Message() << "shape " << shape << ", " << m << " x " << n << " x " << k
                                  << ", splits " << splits);
  const quantized_weights<uint4_t, float16_t> weights{nullptr, n, k, group};
  const auto a = whole_numbers<float16_t>(m * k, -1, 1);
  const auto codes = whole_numbers<uint4_t>(n * k, 0, 15);
  const auto scales = powers_of_two<float>(n * weights.groups());
  std::vector<uint32_t> words(weights.layout().words());
  ASSERT_EQ(pack_weights(words.data(), weights, codes.data(), scales.data()), hipSuccess);

  const int ld = n + gap;
  constexpr float untouched = 77;
  const device_vector<float16_t> left(a);
  const device_vector<uint32_t> right(words);
  const device_vector<D> d(generated<D>((m + 1) * ld, [&](int /*i*/) { return untouched; }));
  detail::variant_verdict checks(call_options{});
  ASSERT_EQ(detail::multiply_weights(matrix_view<const float16_t>(left.data(), m, k), right.data(),
                                     weights.layout(), weights_format{detail::divisor(group), k},
                                     matrix_view<D>(d.data(), m, n, ld), add_marks{}, {}, checks,
                                     {detail::shape_set{1} << shape, room, splits}),
            hipSuccess)
      << last_refusal();
  finish_kernel();

  std::vector<float> rows(a.size());
  std::vector<float> columns(codes.size());
  for (int i = 0; i < m * k; ++i) rows[i] = convert<float>(a[i]);
  for (int i = 0; i < n * k; ++i) {
    columns[i] =
        (convert<float>(codes[i]) - 8) * scales[(i / k * weights.groups()) + (i % k / group)];
  }
  const std::vector<D> found = d.read();
  for (int i = 0; i < (m + 1) * ld; ++i) {
    const int row = i / ld;
    const int col = i % ld;
    const float wanted =
        row < m && col < n
            ? std::inner_product(&rows[row * k], &rows[row * k] + k, &columns[col * k],
                                 static_cast<float>(mark_of(row, col)))
            : untouched;
    ASSERT_EQ(number(found[i]), number(convert<D>(wanted))) << "at " << row << ", " << col;
  }
}

template <class D>
void expect_shapes_right() {
  const detail::device_facts* facts = nullptr;
  ASSERT_EQ(detail::find_device(facts), hipSuccess);
  const detail::shape_set shapes =
      detail::shapes_for<detail::weights_variant<float16_t, weights_format>>(facts->code);
  ASSERT_NE(shapes, 0U);
  for (int i = 0; i < detail::gemm_shape_count; ++i) {
    if ((shapes >> i & 1U) == 0) continue;
    const detail::gemm_shape& shape = detail::gemm_shapes[i];
    const int step = shape.k_bytes / 2;
    // Aligned rows with both edges in a tile, and then a long K that workgroups share.
    expect_shape_right<D>(i, shape.m + 3, shape.n + 16, (2 * step) + 32, 128, 16);
    expect_shape_right<D>(i, shape.m - 3, 37, 3 * step, 96, 1);
    expect_shape_right<D>(i, 5, 32, 4096, 256, 0);
    // Each team of waves goes twice round the ring, and one of them has a step more. The smallest
    // groups fill a stage's tile of scales.
    for (const int group : {32, 128}) {
      if (shape.is_sliced())
        expect_shape_right<D>(i, 3, shape.n, (2 * shape.stages * step) + 32, group, 0, 1 << 26, 1);
    }
    // Each size of cluster, and each way in which waves wait for a share. Shares differ in length.
    const int most = shape.is_sliced() ? detail::slicing(shape).members : 4;
    for (int splits = 2; shape.has(detail::shape_trait::persistent) && splits <= most; ++splits) {
      expect_shape_right<D>(i, std::min(shape.m - 1, 33), shape.n + 20, (splits * step) + 128, 128,
                            4, 1 << 26, splits);
    }
    // Three clusters, which then join.
    if (shape.is_sliced()) {
      const int splits = 3 * most;
      expect_shape_right<D>(i, shape.m + 1, shape.n + 20, splits * step, 128, 4, 1 << 26, splits);
    }
    // Weights that are expanded in three slabs.
    if (!shape.has(detail::shape_trait::for_weights))
      expect_shape_right<D>(i, 20, 549, 160, 64, 3, 300 * 160);
  }
}

TEST(weight_shapes, store_16_bits) { expect_shapes_right<float16_t>(); }

template <bool Wanted = test_level == level::extended>
void expect_other_sizes_right() {
  if constexpr (Wanted) {
    expect_shapes_right<std::conditional_t<Wanted, int8_t, void>>();
    expect_shapes_right<std::conditional_t<Wanted, float, void>>();
    expect_shapes_right<std::conditional_t<Wanted, double, void>>();
  } else {
    GTEST_SKIP() << "at the extended level";
  }
}
TEST(weight_shapes, store_other_sizes) { expect_other_sizes_right(); }

}  // namespace
}  // namespace test
