#include <algorithm>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

using timing_test = bench_test;

TEST_F(timing_test, short_kernels_are_timed_by_graph_and_long_ones_by_events) {
  EXPECT_EQ(records(all_passed, {"--size=2x2x2"})[0].at("timing"), "events");

  gpu.our_ms = 0.125;
  gpu.blas_ms = 0.25;
  gpu.launched.clear();
  const auto record = records(all_passed, {"--size=2x2x2"})[0];
  EXPECT_EQ(record.at("timing"), "graph");
  EXPECT_EQ(record.at("median_ms"), 0.125);
  EXPECT_EQ(record.at("ratio"), 2);
  EXPECT_TRUE(has(gpu.launched, "bwwwwwwwwbbbbbbbbw"));

  gpu.properties.model = true;
  EXPECT_EQ(records(all_passed, {"--size=2x2x2"})[0].at("timing"), "events");
}

TEST_F(timing_test, the_result_of_the_graph_is_validated) {
  gpu.ours = [&](const gemm_call& call) {
    if (!gpu.in_graph) plain_gemm(call);
  };
  EXPECT_EQ(records(wrong_result, {"--size=2x2x2", "--timing=graph"})[0].at("tflops"), nullptr);
}

TEST_F(timing_test, a_default_call_gives_neither_library_a_workspace) {
  bool given = true;
  gpu.ours = gpu.blas = [&](const gemm_call& call) {
    EXPECT_EQ(call.given_workspace, given);
    plain_gemm(call);
  };
  records(all_passed, {"--size=2x2x2"});
  given = false;
  const auto record = records(all_passed, {"--size=2x2x2", "--timing=Wait"})[0];
  EXPECT_EQ(record.at("median_ms"), 2 + 1);
  EXPECT_EQ(record.at("blas_median_ms"), 3 + 1);
}

TEST_F(timing_test, cold_weights_come_back_only_after_three_times_the_cache) {
  constexpr size_t weight_bytes = 16 * 16 * 2;
  gpu.properties.cache_bytes = 2 * weight_bytes;
  for (const char* method : {"--timing=events", "--timing=graph", "--timing=wait"}) {
    for (const std::string layout : {"rcr", "rcc"}) {
      std::vector<const void*> weights;
      gpu.ours = gpu.blas = [&](const gemm_call& call) {
        weights.push_back(layout == "rcr" ? call.b_data : call.a_data);
        plain_gemm(call);
      };
      EXPECT_EQ(bench({"--size=1x16x16", "--cold", "--warmup=0", "--iterations=9", method,
                       "--layout", layout.c_str()}),
                all_passed);
      ASSERT_GE(weights.size(), 20U);
      // Launches that validate come first and last.
      for (size_t i = 5; i + 7 < weights.size(); ++i) {
        EXPECT_EQ(std::count(&weights[i], &weights[i + 6], weights[i]), 1) << method << ' ' << i;
      }
    }
  }
}

TEST_F(timing_test, weights_that_are_too_small_to_chill_are_marked) {
  gpu.properties.cache_bytes = 100'000;
  EXPECT_EQ(records(all_passed, {"--size=2x2x2", "--cold"})[0].at("cold"), true);
  gpu.properties.cache_bytes = 50'000'000;
  EXPECT_EQ(records(all_passed, {"--size=2x2x2", "--cold"})[0].at("cold"), false);
  EXPECT_TRUE(has(out, "but for 1 too small"));
}

}  // namespace
}  // namespace wavemma::bench
