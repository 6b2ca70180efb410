#include "host/measure.hpp"

#include <cmath>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

constexpr std::array all_types{"f16", "bf16", "f32", "xf32",     "f64",     "i8",
                               "u8",  "fp8",  "bf8", "fp8_fnuz", "bf8_fnuz"};
static_assert(all_types.size() == input_count);

class measuring : public bench_test {
 protected:
  /// Every type must fail, with no speed, once `spoil` has changed a right result.
  void expect_failure(const char* size, const std::function<void(const gemm_call&)>& spoil) {
    gpu.ours = [&](const gemm_call& call) {
      plain_gemm(call);
      spoil(call);
    };
    for (const char* type : all_types) {
      SCOPED_TRACE(type);
      const auto record = records(wrong_result, {"--size", size, "--type", type})[0];
      EXPECT_EQ(record.at("status"), "FAIL");
      for (const char* field : {"median_ms", "tflops", "ratio"})
        EXPECT_EQ(record.at(field), nullptr);
      EXPECT_EQ(out.find_first_not_of(" -\n", out.find("FAIL") + 4), std::string::npos) << out;
      EXPECT_TRUE(has(err, "FAIL: D("));
    }
  }
};

void add(const gemm_call& call, size_t at, double change) {
  write(call.output, call.d_data, at, read(call.output, call.d_data, at) + change);
}

TEST_F(measuring, right_results_pass_in_every_type_and_layout) {
  for (const char* type : all_types) {
    const auto rows = records(
        all_passed, {"--size=5x7x11", "--layout=all", "--alpha=-3", "--beta=2", "--type", type});
    ASSERT_EQ(rows.size(), 8U);
    for (const auto& record : rows) {
      EXPECT_EQ(record.at("checked_elements"), 35);
      EXPECT_EQ(record.at("blas_status"), "PASS");
      EXPECT_DOUBLE_EQ(record.at("tflops"), 2 * 5 * 7 * 11 / 2e-3 / 1e12);
      EXPECT_DOUBLE_EQ(record.at("ratio"), 1.5);
    }
  }
}

TEST_F(measuring, batches_leading_dimensions_and_output_types_reach_the_gemm) {
  gpu.ours = [](const gemm_call& call) {
    EXPECT_EQ(call.a().ld + call.b().ld, 12U + 13U);
    EXPECT_EQ(call.d().ld, 9U);
    EXPECT_EQ(call.output, call.type);
    plain_gemm(call);
  };
  const auto rows =
      records(all_passed, {"--size=5x7x11", "--layout=all", "--batch=3", "--lda=12", "--ldb=13",
                           "--ldc=9", "--beta=2", "--type=f16,bf16", "--output-type=same"});
  ASSERT_EQ(rows.size(), 16U);
  for (const auto& record : rows) {
    EXPECT_EQ(record.at("checked_elements"), 3 * 35);
    EXPECT_EQ(record.at("blas_status"), "PASS");
    EXPECT_DOUBLE_EQ(record.at("tflops"), 3 * 2 * 5 * 7 * 11 / 2e-3 / 1e12);
  }
}

TEST_F(measuring, results_may_overflow_or_underflow_d) {
  for (const char* alpha : {"--alpha=1e5", "--alpha=1e-6"}) {
    records(all_passed, {"--size=9x9x11", "--output-type=f16", alpha});
  }
  records(all_passed, {"--size=9x9x4096", "--type=i8", "--alpha=20000"});
  gpu.ours = [](const gemm_call& call) {
    plain_gemm(call);
    add(call, 0, INFINITY);
  };
  records(wrong_result, {"--size=9x9x11", "--output-type=f16"});
}

TEST_F(measuring, a_write_between_the_rows_fails) {
  gpu.ours = [](const gemm_call& call) {
    plain_gemm(call);
    write(call.output, call.d_data, 5, 0);
  };
  const auto record = records(wrong_result, {"--size=2x2x2", "--ldd=3"})[0];
  EXPECT_TRUE(has(record.at("failure"), "D(1, 2) is past the edge"));
}

TEST_F(measuring, a_wrong_element_fails) {
  expect_failure("5x7x11",
                 [](const gemm_call& call) { add(call, 17, is_integer(call.type) ? 1 : 0.01); });
}

TEST_F(measuring, a_nan_fails) {
  expect_failure("5x7x11", [](const gemm_call& call) { add(call, 17, NAN); });
}

TEST_F(measuring, an_unwritten_element_fails_though_an_earlier_run_wrote_it) {
  gpu.ours = [&](gemm_call call) {
    if (gpu.launched.size() > 1) --call.size.m;
    plain_gemm(call);
  };
  for (const char* type : all_types) {
    gpu.launched.clear();
    const auto record = records(wrong_result, {"--size=5x1x11", "--type", type})[0];
    EXPECT_TRUE(has(record.at("failure"), "D(4, 0)"));
    EXPECT_EQ(record.at("tflops"), nullptr);
  }
}

TEST_F(measuring, one_dropped_product_of_4096_fails) {
  expect_failure("2x2x4096", [](const gemm_call& call) {
    // Of average size, which is a quarter.
    size_t k = 0;
    while (!is_integer(call.type) && std::abs(std::abs(product(call, 1, 1, k)) - 0.25) > 0.01) ++k;
    add(call, 3, -product(call, 1, 1, k));
  });
}

TEST_F(measuring, reading_c_when_beta_is_zero_fails) {
  gpu.ours = [](const gemm_call& call) {
    plain_gemm(call);
    add(call, 0, call.beta * read(element::f32, call.c_data, 0));
  };
  EXPECT_EQ(records(wrong_result, {"--size=2x2x2"})[0].at("status"), "FAIL");
}

TEST_F(measuring, a_failed_row_does_not_stop_the_next) {
  gpu.ours = [](const gemm_call& call) {
    if (call.size.m != 2) plain_gemm(call);
  };
  EXPECT_EQ(records(wrong_result, {"--size=2x2x2,3x3x3"})[1].at("status"), "PASS");
}

TEST_F(measuring, a_wrong_or_missing_blas_gives_no_ratio) {
  gpu.blas = [](const gemm_call& /*call*/) {};
  auto record = records(all_passed, {"--size=2x2x2"})[0];
  EXPECT_EQ(record.at("blas_status"), "FAIL");
  EXPECT_EQ(record.at("ratio"), nullptr);
  EXPECT_TRUE(has(err, "fakeBLAS is wrong"));

  gpu.blas = [](const gemm_call& /*call*/) { throw refused_call("not this one"); };
  EXPECT_EQ(records(all_passed, {"--size=2x2x2"})[0].at("blas_status"), nullptr);

  gpu.blas = nullptr;
  record = records(all_passed, {"--size=2x2x2"})[0];
  EXPECT_EQ(record.at("blas_status"), nullptr);
  EXPECT_EQ(record.at("ratio"), nullptr);
  EXPECT_EQ(record.at("median_ms"), 2);
}

TEST_F(measuring, the_two_gemms_take_turns_between_validations) {
  EXPECT_EQ(bench({"--size=2x2x2", "--warmup=1", "--iterations=3", "--timing=events"}), all_passed);
  EXPECT_EQ(gpu.launched, std::string("wb") + "wbbwwbbw" + "w");
}

TEST_F(measuring, warm_up_is_not_timed) {
  gpu.cold_launches = 8;  // Two to validate, and three rounds.
  EXPECT_EQ(bench({"--size=2x2x2", "--warmup=3", "--iterations=1", "--timing=events"}), all_passed);
  EXPECT_TRUE(has(out, " 2.000 "));
}

TEST_F(measuring, a_type_that_was_not_built_stops_the_run_before_any_work) {
  gpu.left_out = element::i8;
  expect_refusal({"--size=2x2x2", "--type=f16,int8"},
                 "add i8-i32-rc to CMake's WAVEMMA_BENCH_TYPES");
}

TEST(median, ignores_outliers) {
  EXPECT_EQ(median({900, 1, 2}), 2);
  EXPECT_EQ(median({900, 1, 2, 3}), 2.5);
}

}  // namespace
}  // namespace wavemma::bench
