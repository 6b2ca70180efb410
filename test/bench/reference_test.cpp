#include "host/reference.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

problem problem_of(element type, element output, gemm_size size, int batch, order d_order) {
  problem p;
  p.type = type;
  p.output = output;
  p.size = size;
  p.batch = batch;
  p.layout.d = d_order;
  return p;
}

/// A problem with its data and room for D, all on the host.
struct trial_run {
  trial_run(element type, element output, gemm_size size, int batch = 1,
            order d_order = order::rows)
      : p(problem_of(type, output, size, batch, d_order)), in(p, 1) {
    in.cover(p);
    d.resize(p.d().elements() * info(output).bytes, poison);
  }

  /// Sets each element of D to what `add_up` makes of its products.
  void multiply(const std::function<double(const std::vector<double>&)>& add_up) {
    std::vector<double> terms(p.size.k);
    const std::array layouts{p.a(), p.b(), p.d()};
    for (int matrix = 0; matrix < p.batch; ++matrix) {
      for (int i = 0; i < p.size.m * p.size.n; ++i) {
        const int row = i / p.size.n;
        const int col = i % p.size.n;
        for (int k = 0; k < p.size.k; ++k) {
          terms[k] = in[slot::a][layouts[0].offset(matrix, row, k)] *
                     in[slot::b][layouts[1].offset(matrix, k, col)];
        }
        write(p.output, d.data(), layouts[2].offset(matrix, row, col), add_up(terms));
      }
    }
  }

  verdict check(rounding allowed = rounding::once) const {
    return reference(p, in).check(d.data(), allowed);
  }

  problem p;
  operands in;
  std::vector<std::byte> d;
};

double exact_sum(const std::vector<double>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

std::vector<double> drawn(element type, uint64_t seed, size_t count) {
  pattern values(type, seed, [type](uint64_t bits) { return random_value(type, bits); });
  values.cover(count / 2);
  values.cover(count);
  std::vector<double> result(count);
  values.gather(0, 1, count, result.data());
  return result;
}

TEST(random_data, depends_on_the_seed_and_not_on_the_threads) {
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const std::vector<double> alone = drawn(element::f16, 7, 4096);
  omp_set_num_threads(3);
  EXPECT_EQ(drawn(element::f16, 7, 4096), alone);
  omp_set_num_threads(threads);
  EXPECT_NE(drawn(element::f16, 8, 4096), alone);
}

TEST(random_data, fills_its_range_without_f16_subnormals) {
  for (const auto& [type, low, high] :
       {std::tuple{element::f16, -1, 1}, {element::i8, -128, 127}, {element::u8, 0, 255}}) {
    const std::vector<double> values = drawn(type, 1, 1 << 18);
    EXPECT_EQ(*std::min_element(values.begin(), values.end()), low);
    EXPECT_EQ(*std::max_element(values.begin(), values.end()), high);
    for (const double x : values) ASSERT_TRUE(x == 0 || std::abs(x) >= 0x1p-14) << x;
  }
}

TEST_F(bench_test, operands_longer_than_their_pattern_match_the_reference) {
  gpu.properties.free_bytes = size_t{1} << 24;
  gpu.blas = nullptr;
  records(all_passed, {"--size=3x1x400000", "--type=i8", "--layout=crr", "--timing=events"});
}

TEST(matrix_layout, follows_the_order) {
  EXPECT_EQ(matrix_layout::of(order::rows, 2, 3, 0, 1).offset(0, 1, 2), 5U);
  EXPECT_EQ(matrix_layout::of(order::rows, 2, 3, 10, 2).offset(1, 1, 2), 32U);
  EXPECT_EQ(matrix_layout::of(order::cols, 2, 3, 10, 2).offset(1, 1, 2), 51U);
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
  trial_run t(type, element::f32, {k > 128 ? 8 : 128, 64, k});
  t.multiply([&](const std::vector<double>& products) {
    double sum = 0;
    std::vector<double> terms;
    for (int j = 1; j <= k; ++j) {
      terms.push_back(products[j - 1]);
      if (j % step == 0 || j == k) terms.assign(1, truncating_sum(terms, bits));
      if (j % run == 0 || j == k) sum += std::exchange(terms[0], 0);
    }
    return sum;
  });
  return t.check();
}

// RDNA3 adds two products a step, in whole units, and makes each whose sign is not the sum's one
// unit larger. The hardware's unit, from the factors' exponents, may be half of this one.
double rdna3_sum(const std::vector<double>& products) {
  const auto exponent = [](double x) { return x == 0 ? -200 : std::ilogb(x); };
  double sum = 0;
  for (size_t i = 0; i < products.size(); i += 2) {
    const std::array pair{products[i], i + 1 < products.size() ? products[i + 1] : 0.0};
    const double unit = std::ldexp(
        1.0, std::max({exponent(pair[0]) - 24, exponent(pair[1]) - 24, exponent(sum) - 26}));
    double units = std::trunc(sum / unit);
    for (const double x : pair) {
      units +=
          std::trunc(x / unit) + (std::signbit(x) != std::signbit(sum) ? std::copysign(1, x) : 0);
    }
    sum = static_cast<float>(units * unit);
  }
  return sum;
}

TEST(error_bound, allows_for_the_sums_of_rdna3) {
  ASSERT_EQ(rdna3_sum({1, 0, -1, 1}), 1 - 0x1p-24);  // As a Radeon gives.
  for (const element type : {element::f16, element::bf16}) {
    for (const int k : {1, 2, 3, 16, 128, 4096, 65536}) {
      trial_run t(type, element::f32, {std::clamp(8192 / k, 1, 64), 16, k});
      t.multiply(rdna3_sum);
      const verdict result = t.check();
      EXPECT_EQ(result.failure, "") << k;
      EXPECT_LT(result.worst_error, 0.5) << k;
    }
  }
}

TEST(error_bound, lets_only_a_blas_round_its_partial_sums) {
  for (const element type : {element::f16, element::bf16}) {
    trial_run t(type, type, {32, 32, 512});
    t.multiply(exact_sum);
    EXPECT_EQ(t.check().failure, "");
    t.multiply([&](const std::vector<double>& terms) {
      double sum = 0;
      for (size_t i = 0; i < terms.size(); ++i) {
        sum += terms[i];
        if (i % 8 == 7) sum = round_to(type, sum);
      }
      return sum;
    });
    EXPECT_FALSE(t.check().passed());
    EXPECT_EQ(t.check(rounding::partial_sums).failure, "");
  }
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

TEST(error_bound, takes_three_xf32_products_but_not_two) {
  const auto cut = [](double x) {
    const double unit = x == 0 ? 1 : std::ldexp(1.0, std::ilogb(x) - 10);
    return std::trunc(x / unit) * unit;
  };
  constexpr int side = 32;
  for (const int k : {1, 8, 512}) {
    for (const int products : {2, 3}) {
      trial_run t(element::f32, element::f32, {side, side, k});
      t.p.three_xf32 = true;
      for (int i = 0; i < side * side; ++i) {
        double sum = 0;
        for (int j = 0; j < k; ++j) {
          const double a = t.in[slot::a][t.p.a().offset(0, i / side, j)];
          const double b = t.in[slot::b][t.p.b().offset(0, j, i % side)];
          sum += cut(a) * (cut(b) + cut(b - cut(b)));
          if (products == 3) sum += cut(a - cut(a)) * cut(b);
        }
        write(element::f32, t.d.data(), i, sum);
      }
      EXPECT_EQ(t.check().passed(), products == 3) << k;
    }
  }
}

TEST(error_bound, refuses_f64_that_was_rounded_to_f32) {
  trial_run t(element::f64, element::f64, {1, 1, 4096});
  t.multiply(exact_sum);
  EXPECT_TRUE(t.check().passed());
  t.multiply([](const auto& terms) { return static_cast<float>(exact_sum(terms)); });
  EXPECT_FALSE(t.check().passed());
}

TEST(integer_reference, wraps_the_sum_and_saturates_the_result) {
  trial_run t(element::u8, element::i32, {1, 1, 200000});
  t.multiply([](const auto& terms) { return exact_sum(terms) - 0x1p32; });
  EXPECT_EQ(t.check().failure, "");
  t.p.alpha = -1000;
  t.multiply([](const auto& /*terms*/) { return 0x1p31 - 1; });
  EXPECT_EQ(t.check().failure, "");
}

// Too large to be compared in full. With K = 1 the right answer is cheap.
class sampled : public testing::TestWithParam<std::tuple<element, element, order>> {
 public:
  static constexpr int m = 835, n = 839, batch = 6;

  void SetUp() override {
    static std::map<ParamType, std::vector<std::byte>> known;
    const auto [found, fresh] = known.try_emplace(GetParam());
    if (fresh) {
      t.multiply(exact_sum);
      found->second = t.d;
    }
    t.d = found->second;
  }

  void add(int matrix, int row, int col, double change) {
    const size_t at = t.p.d().offset(matrix, row, col);
    write(t.p.output, t.d.data(), at, read(t.p.output, t.d.data(), at) + change);
  }

  trial_run t{
      std::get<0>(GetParam()), std::get<1>(GetParam()), {m, n, 1}, batch, std::get<2>(GetParam())};
};

TEST_P(sampled, passes_the_right_answer) {
  const verdict result = t.check();
  EXPECT_EQ(result.failure, "");
  EXPECT_LT(result.checked, m * n * batch / 10);
}

TEST_P(sampled, covers_the_first_and_last_rows_and_columns) {
  const std::vector<std::byte> right = t.d;
  for (const auto& [matrix, row, col] :
       {std::tuple{0, 0, 777}, {0, m - 1, 777}, {batch - 1, 777, 0}, {batch - 1, 777, n - 1}}) {
    t.d = right;
    add(matrix, row, col, 2);
    EXPECT_FALSE(t.check().passed()) << row << ", " << col;
  }
}

TEST_P(sampled, finds_one_wrong_tile_in_any_matrix) {
  const std::vector<std::byte> right = t.d;
  for (int matrix = 0; matrix < batch; ++matrix) {
    t.d = right;
    for (int i = 0; i < 256; ++i) add(matrix, 640 + i / 16, 336 + i % 16, 2);
    EXPECT_TRUE(has(t.check().failure, "of matrix " + std::to_string(matrix)));
  }
}

TEST_P(sampled, finds_poison_anywhere) {
  const size_t bytes = info(t.p.output).bytes;
  std::fill_n(&t.d[t.p.d().offset(3, 501, 603) * bytes], bytes, poison);
  EXPECT_TRUE(has(t.check().failure, "D(501, 603) of matrix 3"));
}

INSTANTIATE_TEST_SUITE_P(large, sampled,
                         testing::Values(std::tuple{element::bf16, element::bf16, order::rows},
                                         std::tuple{element::i8, element::i32, order::cols}));

}  // namespace
}  // namespace wavemma::bench
