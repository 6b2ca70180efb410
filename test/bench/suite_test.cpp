#include "host/suite.hpp"

#include <algorithm>
#include <set>

#include "harness.hpp"
#include "host/summary.hpp"

namespace wavemma::bench {
namespace {

bool belongs(const problem& p) {
  const auto [m, n, k] = p.size;
  const auto [least, most] = std::minmax({m, n, k});
  const std::string layout = to_string(p.layout);
  if (p.family == "batched") return p.batch >= 10 && least >= 32 && most <= 2048;
  if (p.batch != 1) return false;
  if (p.family == "decode") return m >= 1 && m <= 64 && layout == "rcr";
  if (p.family == "middle") return m >= 128 && m <= 1000 && layout == "rcr";
  if (p.family == "prefill") return m >= 2048 && m <= 8192 && layout == "rcr";
  if (p.family == "backward") return layout == "rrr" || layout == "crr";
  if (p.family == "cubes") return least == most && least >= 256 && most <= 5120;
  return p.family == "thin" && least >= 16 && least <= 256 && most <= 262144;
}

words names(const std::vector<problem>& products) {
  words result;
  for (const problem& p : products) result.push_back(to_string(p));
  return result;
}

TEST(suite, has_a_hundred_different_products_each_in_its_family) {
  std::set<std::string> seen;
  for (const std::string_view family : family_names) {
    for (const problem& p : suite_products(family)) {
      EXPECT_TRUE(belongs(p)) << family << ' ' << to_string(p);
      EXPECT_TRUE(seen.insert(to_string(p)).second) << to_string(p);
    }
  }
  EXPECT_GE(seen.size(), 100U);
}

TEST(suite, random_products_stay_in_their_family_and_follow_the_seed) {
  for (const std::string_view family : family_names) {
    for (const problem& p : random_products(family, 500, 1)) {
      EXPECT_TRUE(belongs(p)) << family << ' ' << to_string(p);
      EXPECT_LT(p.a().elements() + p.b().elements() + p.d().elements(), size_t{1} << 30);
    }
    EXPECT_EQ(names(random_products(family, 9, 1)), names(random_products(family, 9, 1)));
    EXPECT_NE(names(random_products(family, 9, 1)), names(random_products(family, 9, 2)));
  }
}

TEST(summary, has_the_geometric_mean_and_the_worst_of_each_family) {
  const auto timed = [](const char* family, int m, double blas_ms, trial kind = trial::planned) {
    row r;
    r.task.family = family;
    r.task.size.m = m;
    r.ours.median_ms = 1;
    r.blas = {{}, blas_ms};
    r.kind = kind;
    return r;
  };
  std::vector rows{timed("thin", 1, 2),
                   timed("thin", 2, 0.125),
                   timed("thin", 2, 8, trial::best),
                   timed("thin", 2, 99, trial::other),
                   timed("cubes", 3, 4),
                   timed("cubes", 4, 99)};
  rows.back().ours = {{"wrong"}, {}};

  const std::vector<summary> families = summarize(rows, false);
  ASSERT_EQ(families.size(), 3U);
  EXPECT_DOUBLE_EQ(families[0].geometric_mean.value_or(0), 0.5);
  EXPECT_EQ(families[0].worst_product, "f16 2x1x1 rcr");
  EXPECT_EQ(families[1].failed, 1);
  EXPECT_EQ(families[2].compared, 3);
  EXPECT_DOUBLE_EQ(families[2].geometric_mean.value_or(0), 1);
  EXPECT_DOUBLE_EQ(families[2].worst_ratio.value_or(0), 0.125);
  EXPECT_DOUBLE_EQ(summarize(rows, true)[0].geometric_mean.value_or(0), 4);
}

TEST_F(bench_test, the_summary_follows_the_rows) {
  gpu.ours = [&](const gemm_call& call) {
    plain_gemm(call);
    gpu.our_ms = call.size.m == 2 ? 3 : 12;
  };
  records(all_passed, {"--size=2x2x2,3x3x3"});
  EXPECT_TRUE(has(out,
                  "\nRatios to fakeBLAS:\n"
                  "family  worst product  products  worst  geometric mean\n"
                  "all     f16 3x3x3 rcr         2  0.250           0.500\n"));
}

}  // namespace
}  // namespace wavemma::bench
