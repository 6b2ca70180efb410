#include <wavemma/gemm/tuning.hpp>

#include <algorithm>
#include <cstdlib>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

class tuning : public bench_test {
 protected:
  /// Makes a device of 4 CUs and 8 chiplets that takes shapes 1 and 3, in the time `cost` gives.
  int tune(std::vector<const char*> arguments, std::function<double(const gemm_call&)> cost) {
    gpu.properties.compute_units = 4;
    gpu.properties.chiplets = 8;
    gpu.ours = [this, cost = std::move(cost)](const gemm_call& call) {
      if (call.tiles.shape != 1 && call.tiles.shape != 3) throw refused_call("not this shape");
      plain_gemm(call);
      gpu.our_ms = cost(call);
    };
    arguments.insert(arguments.end(), {"--tune", "--warmup=0", "--iterations=2"});
    return bench(arguments);
  }

  [[nodiscard]] std::string rows() const {
    return out.substr(std::min(out.find("    {"), out.size()));
  }
};

double best_at(const gemm_call& call, int shape, int band) {
  return 1 + std::abs(call.tiles.shape - shape) + std::abs(call.tiles.band - band);
}

double same_time(const gemm_call& /*call*/) { return 1; }

// The order of the fields that the rows below are written in.
constexpr detail::gemm_tuning example{"Fake GPU", 2, 6, 3, 4, 8};
static_assert(example.element_bytes == 2 && example.outputs_per_cu == 6 && example.shape == 3 &&
              example.band == 4 && example.chiplets == 8);

TEST_F(tuning, each_element_size_gets_a_row_where_the_winner_changes) {
  const auto cost = [](const gemm_call& call) {
    if (call.type == element::i8) return best_at(call, 1, 2);
    return call.size.m < 9 ? best_at(call, 3, 4) : best_at(call, 1, 16);
  };
  EXPECT_EQ(tune({"--size=9x9x3,5x5x3,7x7x3", "--type=f16,i8"}, cost), all_passed) << err;
  EXPECT_EQ(rows(),
            "    {\"Fake GPU\", 1, 6, 1, 2, 8},\n"
            "    {\"Fake GPU\", 2, 6, 3, 4, 8},\n"
            "    {\"Fake GPU\", 2, 20, 1, 16, 8},\n");
  EXPECT_EQ(gpu.launched.find('b'), std::string::npos);
}

TEST_F(tuning, problems_that_share_a_row_count_equally_however_long_they_take) {
  const auto cost = [](const gemm_call& call) {
    if (call.type == element::f16) return call.tiles.shape == 1 ? 100.0 : 110.0;
    return call.tiles.shape == 1 ? 2.0 : 1.0;
  };
  tune({"--size=4x4x4", "--type=f16,bf16"}, cost);
  EXPECT_EQ(rows(), "    {\"Fake GPU\", 2, 4, 3, 2, 8},\n");
}

TEST_F(tuning, tilings_take_turns_between_validations) {
  std::string order;
  tune({"--size=2x2x2"}, [&](const gemm_call& call) {
    order += std::to_string(call.tiles.shape);
    return 1;
  });
  EXPECT_EQ(order, std::string("11113333") + "11113333" + "11133331" + "11113333");
}

TEST_F(tuning, a_wrong_tiling_is_named_and_nothing_is_offered) {
  for (int right_launches : {0, 1}) {
    const auto cost = [&](const gemm_call& call) {
      if (call.tiles.shape == 1 && call.tiles.band == 8 && right_launches-- <= 0)
        write(element::f32, call.d, 0, 99);
      return call.tiles.band;
    };
    EXPECT_EQ(tune({"--size=2x2x2", "--json=out.json"}, cost), wrong_result);
    EXPECT_TRUE(has(err, "FAIL: shape 1, band 8: D(0, 0)"));
    EXPECT_EQ(rows(), "");
    const auto records = nlohmann::json::parse(contents("out.json")).at("results");
    ASSERT_EQ(records.size(), 8U);
    for (const auto& record : records) {
      const bool wrong = record.at("shape") == 1 && record.at("band") == 8;
      EXPECT_EQ(record.at("median_ms"), wrong ? nlohmann::json() : record.at("band"));
    }
  }
}

TEST_F(tuning, the_name_stays_a_string) {
  gpu.properties.name = "A\"}, \\ ?\n1\xc2\xae";
  tune({"--size=2x2x2"}, same_time);
  EXPECT_TRUE(has(rows(), R"({"A\"}, \\ \?\0121\302\256", 2,)"));
}

TEST_F(tuning, the_model_offers_nothing) {
  gpu.properties.model = true;
  EXPECT_EQ(tune({"--size=2x2x2"}, same_time), all_passed);
  EXPECT_TRUE(has(out, "These times are this CPU's"));
  EXPECT_EQ(rows(), "");
}

TEST_F(tuning, a_clock_that_is_too_coarse_offers_nothing) {
  tune({"--size=2x2x2"}, [](const gemm_call& /*call*/) { return 0; });
  EXPECT_TRUE(has(out, "too quick to time"));
  EXPECT_EQ(rows(), "");
}

TEST_F(tuning, only_refusals_are_passed_over) {
  EXPECT_EQ(tune({"--size=2x2x2"}, [](auto&) -> double { throw std::runtime_error("fault"); }),
            not_run);
  EXPECT_TRUE(has(err, "wavemma-bench: fault"));
  EXPECT_EQ(tune({"--size=2x2x2"}, [](auto&) -> double { throw refused_call("no"); }), not_run);
  EXPECT_TRUE(has(err, "no tile shape takes f16 2x2x2"));
}

}  // namespace
}  // namespace wavemma::bench
