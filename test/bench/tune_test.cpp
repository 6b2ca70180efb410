#include <algorithm>
#include <cstdlib>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

class tuning : public bench_test {
 protected:
  /// Makes a device that takes only shapes 1 and 3, in the time that `cost` gives.
  int tune(std::vector<const char*> arguments, std::function<double(const gemm_call&)> cost) {
    gpu.ours = [this, cost = std::move(cost)](const gemm_call& call) {
      if (call.tiles.shape % 2 == 0 || call.tiles.shape > 3) throw refused_call("not this shape");
      plain_gemm(call);
      gpu.our_ms = cost(call);
    };
    arguments.insert(arguments.end(),
                     {"--tune", "--warmup=0", "--iterations=1", "--timing=events"});
    return bench(arguments);
  }

  [[nodiscard]] std::string rows() const {
    return out.substr(std::min(out.find("    {"), out.size()));
  }
};

double best_at(const gemm_call& call, tiling best) {
  return 1 + std::abs(call.tiles.shape - best.shape) + std::abs(call.tiles.band - best.band) +
         std::abs(call.tiles.splits - best.splits);
}

double shape_3_wins(const gemm_call& call) { return best_at(call, {3, 0, 0}); }

TEST_F(tuning, each_product_gets_its_best_shape_band_and_splits) {
  const auto cost = [](const gemm_call& call) {
    if (call.type == element::i8) return best_at(call, {1, 2, 0});
    return best_at(call, {3, 16, call.size.k});
  };
  EXPECT_EQ(tune({"--size=5x6x3,5x6x8", "--type=f16,i8", "--batch=2"}, cost), all_passed) << err;
  EXPECT_EQ(rows(),
            "    {\"Fake GPU\", 1, 5, 6, 3, 2, 1, 2, 0},\n"
            "    {\"Fake GPU\", 1, 5, 6, 8, 2, 1, 2, 0},\n"
            "    {\"Fake GPU\", 2, 5, 6, 3, 2, 3, 16, 3},\n"
            "    {\"Fake GPU\", 2, 5, 6, 8, 2, 3, 16, 8},\n");
  EXPECT_TRUE(has(out, "with the best tilings"));
}

TEST_F(tuning, a_row_has_the_product_as_the_library_runs_it_and_has_it_once) {
  tune({"--size=5x6x3", "--layout=rcc", "--type=f16,bf16"}, shape_3_wins);
  EXPECT_EQ(rows(), "    {\"Fake GPU\", 2, 6, 5, 3, 1, 3, 0, 0},\n");
}

TEST_F(tuning, a_gain_within_the_noise_gets_no_row) {
  tune({"--size=2x2x2"}, [](const gemm_call& call) { return call.tiles.shape < 0 ? 100 : 99; });
  EXPECT_TRUE(has(out, "nothing beat"));
  tune({"--size=2x2x2"}, [](const gemm_call& call) { return call.tiles.shape < 0 ? 100 : 95; });
  EXPECT_NE(rows(), "");
  tune({"--size=2x2x2"}, [launches = 0](const gemm_call& call) mutable {
    return call.tiles.shape < 0 ? 100 + 4 * (++launches % 2) : 95;
  });
  EXPECT_TRUE(has(out, "nothing beat"));
}

TEST_F(tuning, a_wrong_tiling_is_named_and_nothing_is_offered) {
  // The best tiling is validated after its timing too.
  for (int right_launches : {0, 1}) {
    const auto cost = [&](const gemm_call& call) {
      if (call.tiles.shape == 1 && call.tiles.splits == 8 && call.tiles.band == 2 &&
          right_launches-- <= 0)
        write(element::f32, call.d_data, 0, 99);
      return best_at(call, {1, 2, 8});
    };
    EXPECT_EQ(tune({"--size=2x2x2", "--json=out.json"}, cost), wrong_result);
    EXPECT_TRUE(has(err, "FAIL: shape 1, band 2, splits 8: D(0, 0)"));
    EXPECT_EQ(rows(), "");
    const auto records = nlohmann::json::parse(contents("out.json")).at("results");
    EXPECT_EQ(records.size(), 1U + 2 + 2 * 5 + 2 * 4);
    for (const auto& record : records) {
      EXPECT_EQ(record.at("median_ms").is_null(), record.at("status") == "FAIL");
    }
  }
}

TEST_F(tuning, the_name_stays_a_string) {
  gpu.properties.name = "A\"}, \\ ?\n1\xc2\xae";
  tune({"--size=2x2x2"}, shape_3_wins);
  EXPECT_TRUE(has(rows(), R"({"A\"}, \\ \?\0121\302\256", 2,)"));
}

TEST_F(tuning, the_model_offers_nothing) {
  gpu.properties.model = true;
  EXPECT_EQ(tune({"--size=2x2x2"}, shape_3_wins), all_passed);
  EXPECT_TRUE(has(out, "These times are this CPU's"));
  EXPECT_EQ(rows(), "");
}

TEST_F(tuning, a_clock_that_is_too_coarse_offers_nothing) {
  tune({"--size=2x2x2"}, [](const gemm_call& /*call*/) { return 0; });
  EXPECT_TRUE(has(out, "too quick to time"));
  EXPECT_EQ(rows(), "");
}

TEST_F(tuning, only_refusals_are_passed_over) {
  const auto cost = [](const gemm_call& call) {
    if (call.tiles.shape == 3) throw std::runtime_error("fault");
    return 1;
  };
  EXPECT_EQ(tune({"--size=2x2x2"}, cost), not_run);
  EXPECT_TRUE(has(err, "wavemma-bench: fault"));
}

}  // namespace
}  // namespace wavemma::bench
