#include "host/reference.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

TEST(random_data, depends_on_the_seed_and_not_on_the_threads) {
  const problem p{element::f16, {64, 64, 64}, 1, 1};
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const operands alone = random_operands(p, 7);
  omp_set_num_threads(3);
  EXPECT_EQ(random_operands(p, 7).a.values, alone.a.values);
  omp_set_num_threads(threads);
  EXPECT_NE(random_operands(p, 8).a.values, alone.a.values);
  EXPECT_NE(alone.b_transposed.values, alone.a.values);
}

TEST(random_data, fills_its_range_without_f16_subnormals) {
  const auto values = [](element type) {
    return random_operands({type, {512, 1, 512}, 1, 0}, 1).a.values;
  };
  for (const auto& [type, low, high] :
       {std::tuple{element::f16, -1, 1}, {element::i8, -128, 127}, {element::u8, 0, 255}}) {
    const std::vector<double> drawn = values(type);
    EXPECT_EQ(*std::min_element(drawn.begin(), drawn.end()), low);
    EXPECT_EQ(*std::max_element(drawn.begin(), drawn.end()), high);
  }
  for (const double x : values(element::f16)) ASSERT_TRUE(x == 0 || std::abs(x) >= 0x1p-14) << x;
}

TEST(pack, follows_the_order) {
  const host_matrix matrix{element::u8, 2, 3, {1, 2, 3, 4, 5, 6}};
  EXPECT_EQ(pack(matrix, order::rows)[1], std::byte{2});
  EXPECT_EQ(pack(matrix, order::cols)[1], std::byte{4});
}

// One step of a tensor core, which truncates every term and their sum to `bits` bits.
double truncating_sum(const std::vector<double>& terms, int bits) {
  const auto truncate = [&](double x, double largest) {
    if (largest == 0) return 0.0;
    const double unit = std::ldexp(1.0, std::ilogb(largest) + 1 - bits);
    return std::trunc(x / unit) * unit;
  };
  double largest = 0;
  for (const double x : terms) largest = std::max(largest, std::abs(x));
  double sum = 0;
  for (const double x : terms) sum += truncate(x, largest);
  return truncate(sum, sum);
}

// Validates a GEMM that truncates after every `step` products, and starts anew after every `run`.
verdict check_truncated(element type, int k, int bits, int step, int run) {
  const problem p{type, {k > 128 ? 24 : 128, 64, k}, 1, 0};
  const operands in = random_operands(p, 1);
  host_matrix d{element::f32, in.a.rows, 64, std::vector<double>(in.a.rows * 64)};
  for (size_t i = 0; i < d.values.size(); ++i) {
    std::vector<double> terms;
    for (int j = 1; j <= k; ++j) {
      terms.push_back(in.a.row(i / 64)[j - 1] * in.b_transposed.row(i % 64)[j - 1]);
      if (j % step == 0 || j == k) terms.assign(1, truncating_sum(terms, bits));
      if (j % run == 0 || j == k) d.values[i] += std::exchange(terms[0], 0);
    }
  }
  return reference(p, in).check(pack(d, order::rows), order::rows);
}

TEST(error_bound, allows_for_tensor_cores_that_truncate) {
  for (const int k : {1, 2, 8, 32, 128, 512, 4096}) {
    EXPECT_EQ(check_truncated(element::f16, k, 24, 4, k).failure, "") << k;
    EXPECT_EQ(check_truncated(element::fp8, k, 14, 32, 128).failure, "") << k;
  }
}

TEST(error_bound, refuses_sums_in_half_precision) {
  for (const int k : {8, 128, 4096})
    EXPECT_FALSE(check_truncated(element::f16, k, 11, 16, k).passed());
}

TEST(error_bound, refuses_f64_that_was_rounded_to_f32) {
  const problem p{element::f64, {1, 1, 4096}, 1, 0};
  const operands in = random_operands(p, 1);
  const double sum = std::inner_product(in.a.values.begin(), in.a.values.end(),
                                        in.b_transposed.values.begin(), 0.0);
  const auto passes = [&](double d) {
    return reference(p, in)
        .check(pack({element::f64, 1, 1, {d}}, order::rows), order::rows)
        .passed();
  };
  EXPECT_TRUE(passes(sum));
  EXPECT_FALSE(passes(static_cast<float>(sum)));
}

TEST(integer_reference, saturates_after_c_is_added) {
  const operands in{
      {element::u8, 1, 1, {255}}, {element::u8, 1, 1, {2}}, {element::i32, 1, 1, {3}}};
  for (const auto& [alpha, beta, d] : {std::tuple{0x1p30, 1.0, 0x1p31 - 1},
                                       {-0x1p30, 0.0, -0x1p31},
                                       {0x1p23, -0x1p30, 126 * 0x1p23}}) {
    const reference expected({element::u8, {1, 1, 1}, alpha, beta}, in);
    EXPECT_EQ(expected.check(pack({element::i32, 1, 1, {d}}, order::rows), order::rows).failure,
              "");
  }
}

// Too large to be compared in full. With K = 1 the right answer is cheap.
class sampled : public testing::TestWithParam<std::tuple<element, order>> {
 public:
  static constexpr size_t m = 2051, n = 2055;

  void SetUp() override {
    for (size_t i = 0; i < m * n; ++i)
      d.values[i] = in.a.values[i / n] * in.b_transposed.values[i % n];
  }

  verdict check() const {
    const order storage = std::get<order>(GetParam());
    return expected.check(pack(d, storage), storage);
  }

  problem p{std::get<element>(GetParam()), {m, n, 1}, 1, 0};
  operands in = random_operands(p, 1);
  reference expected{p, in};
  host_matrix d{accumulator_of(p.type), m, n, std::vector<double>(m * n)};
};

TEST_P(sampled, passes_the_right_answer) {
  const verdict result = check();
  EXPECT_EQ(result.failure, "");
  EXPECT_LT(result.checked, m * n / 10);
}

TEST_P(sampled, covers_the_first_and_last_rows_and_columns) {
  for (const size_t at : {size_t{777}, (m - 1) * n + 777, 777 * n, 777 * n + n - 1}) {
    const double right = std::exchange(d.values[at], d.values[at] + 2);
    EXPECT_FALSE(check().passed()) << at;
    d.values[at] = right;
  }
}

TEST_P(sampled, finds_one_wrong_tile) {
  for (size_t i = 0; i < 1024; ++i) d.values[(640 + i / 32) * n + 960 + i % 32] += 2;
  EXPECT_FALSE(check().passed());
}

TEST_P(sampled, finds_poison_anywhere) {
  d.values[1001 * n + 1203] = is_integer(p.type) ? -1 : NAN;
  EXPECT_TRUE(has(check().failure, "D(1001, 1203)"));
}

INSTANTIATE_TEST_SUITE_P(large, sampled,
                         testing::Values(std::tuple{element::f32, order::rows},
                                         std::tuple{element::i8, order::cols}));

}  // namespace
}  // namespace wavemma::bench
