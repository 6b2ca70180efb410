// Attention and the GEMM's variants, on the fake device.
#include <algorithm>
#include <set>

#include "harness.hpp"
#include "host/suite.hpp"
#include "plain_operators.hpp"

namespace wavemma::bench {
namespace {

using flags = std::vector<const char*>;
using change = std::function<void(operator_call&)>;

class operators : public bench_test {
 protected:
  operators() {
    gpu.other_operator = plain_operator;
    gpu.properties.free_bytes = size_t{1} << 28;
  }

  nlohmann::json passing(const flags& given) {
    gpu.other_operator = plain_operator;
    const auto rows = records(all_passed, given);
    for (const auto& record : rows) {
      // The bound is neither met by luck, nor far above real errors.
      const double share = record.at("error_over_bound");
      EXPECT_TRUE(record.at("type") == "i8" || share > 0.05)
          << share << ' ' << record.at("operator");
    }
    return rows;
  }

  /// The operator gets a call that differs from the one asked for.
  void expect_failure(const flags& given, const char* place, const change& mistake) {
    gpu.other_operator = [&](operator_call call) {
      mistake(call);
      plain_operator(call);
    };
    expect_failed_row(given, place);
  }

  void expect_failed_row(const flags& given, const char* place) {
    const auto record = records(wrong_result, given)[0];
    EXPECT_TRUE(has(record.at("failure").dump(), place));
    EXPECT_EQ(record.at("tflops"), nullptr);
    EXPECT_EQ(record.at("gb_per_s"), nullptr);
  }
};

TEST_F(operators, right_products_pass_in_every_form) {
  for (const char* weights : {"int4", "INT8", "e4m3", "fp4"}) {
    for (const char* group : {"96", "128", "288"}) {
      passing({"--operator=quantized", "--size=5x7x288", "--type=f16,bf16", "--weights", weights,
               "--group", group});
    }
  }
  passing({"--operator=scaled", "--size=3x131x272", "--type=fp8,bf8_fnuz"});
  passing({"--operator=grouped", "--size=9x7x24", "--experts=12"});
  EXPECT_EQ(passing({"--operator=sparse", "--size=5x7x160", "--type=bf16,i8,fp8"}).size(), 3U);
}

TEST_F(operators, right_attention_passes_with_every_mask) {
  for (flags given : {flags{}, flags{"--causal"}, flags{"--window=9", "--keys=50"},
                      flags{"--soft-cap=1.5", "--key-heads=2"}, flags{"--keys=3"}}) {
    given.insert(given.end(), {"--operator=attention,Attention-Backward,paged_attention",
                               "--size=2x4x37x24", "--type=f16,bf16"});
    EXPECT_EQ(passing(given).size(), 6U);
  }
}

TEST_F(operators, a_wrong_scale_zero_or_index_fails) {
  const auto spoiling = [](slot which, size_t word, uint32_t bits) {
    return [=](const operator_call& call) {
      call.data<uint32_t>(which)[word] ^= bits;
      plain_operator(call);
      call.data<uint32_t>(which)[word] ^= bits;
    };
  };
  for (const uint32_t bit : {1U << 4, 1U << 16}) {
    gpu.other_operator = spoiling(slot::b_side, 33, bit);
    expect_failed_row({"--operator=quantized", "--size=4x3x4096"}, ", 1) is");
  }
  for (const slot which : {slot::a_scales, slot::b_side}) {
    gpu.other_operator = spoiling(which, 5, 1U << 22);
    expect_failed_row({"--operator=scaled", "--size=4x3x4096"}, "D(");
  }
  expect_failure({"--operator=sparse", "--size=4x3x4096"}, ", 0) is",
                 [](operator_call& call) { *call.data<uint32_t>(slot::b_side) = 0x44444444; });
}

TEST_F(operators, one_row_given_to_the_wrong_expert_fails_though_rows_are_sampled) {
  const flags given{"--operator=grouped", "--size=4200x1000x8", "--experts=3"};
  gpu.other_operator = [](const operator_call& call) {
    plain_operator(call);
    // The whole columns would find it too, so only a stretch between them is wrong.
    const size_t row = call.expert_ends[0];
    for (size_t col = 32; col < 48; ++col) set_element(call, slot::d, row * 1000 + col, 9);
  };
  expect_failed_row(given, " is 9,");
  expect_failure({"--operator=grouped", "--size=40x9x8"}, "D(", [](operator_call& call) {
    call.data<int>(slot::ends)[6] = call.expert_ends[6] - 1;
  });
}

TEST_F(operators, a_wrong_mask_cap_or_head_fails) {
  const std::vector<std::pair<const char*, change>> mistakes{
      {"--causal", [](operator_call& call) { call.attention.causal = false; }},
      {"--window=30", [](operator_call& call) { ++call.attention.window; }},
      {"--soft-cap=8", [](operator_call& call) { call.attention.soft_cap = 0; }},
      {"--key-heads=2", [](operator_call& call) {
         call.arrays.at(static_cast<size_t>(slot::v)) = call.data<std::byte>(slot::k);
       }}};
  for (const auto& mistake : mistakes) {
    SCOPED_TRACE(mistake.first);
    expect_failure({"--operator=attention", "--size=1x4x40x16", mistake.first}, ") of sequence 0",
                   mistake.second);
    expect_failure({"--operator=attention_backward", "--size=1x4x40x16", mistake.first}, "dQ(",
                   [&](operator_call& call) {
                     if (call.op == operation::attention_backward) mistake.second(call);
                   });
  }
}

TEST_F(operators, one_key_dropped_of_4096_fails_and_so_do_pages_in_order) {
  const flags given{"--operator=paged_attention", "--size=1x8x4096x128", "--key-heads=1"};
  passing(given);
  expect_failure(given, "of sequence 0",
                 [](operator_call& call) { *call.data<int>(slot::lengths) = 4095; });
  expect_failure({"--operator=paged_attention", "--size=2x1x64x8"}, "O(", [](operator_call& call) {
    for (int i = 0; i < 8; ++i) call.data<int>(slot::table)[i] = i;
  });
}

TEST_F(operators, every_result_of_attention_is_checked) {
  for (const auto& result : {std::pair{slot::o, "O(2, 3) of sequence 0, head 0"},
                             {slot::log_sum_exp, "log_sum_exp(9) of sequence 0, head 1"},
                             {slot::q_grad, "dQ(2, 3)"},
                             {slot::k_grad, "dK(2, 3)"},
                             {slot::v_grad, "dV(2, 3)"}}) {
    for (const double error : {0.03, double{NAN}}) {
      gpu.other_operator = [&](const operator_call& call) {
        plain_operator(call);
        set_element(call, result.first, 19, element_of(call, result.first, 19) + error);
      };
      expect_failed_row({"--operator=attention_backward", "--size=1x2x10x8"}, result.second);
    }
  }
}

TEST_F(operators, long_attention_is_sampled_but_a_wrong_block_of_rows_fails) {
  const flags given{"--operator=attention", "--size=1x1x8192x32", "--window=4"};
  EXPECT_LT(passing(given)[0].at("checked_elements"), 8192 * 32);
  gpu.other_operator = [](const operator_call& call) {
    plain_operator(call);
    for (size_t row = 4000; row < 4004; ++row) set_element(call, slot::o, row * 32, 2);
  };
  expect_failed_row(given, "O(400");
}

TEST_F(operators, speeds_count_only_what_the_result_needs) {
  const auto expect_counts = [&](const flags& given, double operations, double bytes) {
    const auto record = passing(given)[0];
    EXPECT_DOUBLE_EQ(record.at("tflops"), operations / 2e-3 / 1e12) << given[0];
    EXPECT_DOUBLE_EQ(record.at("gb_per_s"), bytes / 2e-3 / 1e9) << given[0];
  };
  constexpr int tensor = 2 * 10 * 8 * 2;
  expect_counts({"--operator=attention", "--size=1x2x10x8"}, 4 * 2 * 100 * 8, 4 * tensor + 80);
  expect_counts({"--operator=attention_backward", "--size=1x2x10x8", "--causal"}, 10 * 2 * 55 * 8,
                8 * tensor + 80);
  expect_counts({"--operator=attention", "--size=1x2x10x8", "--window=3"}, 4 * 2 * 27 * 8,
                4 * tensor + 80);
  // Q and O; five keys and values of one head; the log-sum-exp, one page's number and a length.
  expect_counts({"--operator=paged_attention", "--size=1x2x10x8", "--window=5", "--key-heads=1"},
                4 * 2 * 5 * 8, 64 + 160 + 8 + 4 + 4);
  // A, the weights' two parts, and D.
  expect_counts({"--operator=quantized", "--size=2x4x128"}, 2 * 2 * 4 * 128, 512 + 256 + 16 + 16);
  expect_counts({"--operator=sparse", "--size=2x4x128"}, 2 * 2 * 4 * 128, 512 + 512 + 64 + 16);
  expect_counts({"--operator=grouped", "--size=1x9x8", "--experts=5"}, 2 * 9 * 8,
                16 + 144 + 20 + 18);
  expect_counts({"--size=2x3x4", "--lda=9"}, 2 * 2 * 3 * 4, 16 + 24 + 24);
}

TEST_F(operators, compressed_weights_race_dense_bf16_and_each_has_its_own_cold_copies) {
  gpu.properties.cache_bytes = 8192;
  for (const char* method : {"--timing=events", "--timing=graph"}) {
    std::set<const void*> packed;
    std::set<const void*> dense;
    gpu.other_operator = [&](const operator_call& call) {
      packed.insert(call.data<void>(slot::b));
      plain_operator(call);
    };
    gpu.blas = [&](const gemm_call& call) {
      EXPECT_EQ(to_string(call), "bf16 2x16x256 rcr");
      dense.insert(call.b_data);
      plain_gemm(call);
    };
    ASSERT_EQ(bench({"--operator=quantized", "--type=f16", "--size=2x16x256", "--cold", method,
                     "--warmup=0", "--iterations=10", "--json=out.json"}),
              all_passed);
    EXPECT_EQ(nlohmann::json::parse(contents("out.json")).at("results")[0].at("ratio"), 1.5);
    EXPECT_TRUE(has(out, "fakeBLAS multiplies dense bf16"));
    EXPECT_EQ(packed.size(), 10U);  // Of 2560 bytes, for three times the cache.
    EXPECT_EQ(dense.size(), 3U);
  }
  gpu.blas = plain_gemm;
  const auto rows = passing({"--operator=sparse,grouped", "--size=4x9x32"});
  EXPECT_EQ(rows[0].at("blas_status"), "PASS");
  EXPECT_EQ(rows[1].at("blas_status"), nullptr);
}

// wavemma-plot's tests read this fixture, so the two programs agree. Never regenerate it.
TEST_F(operators, their_files_have_version_3_and_keep_its_fields) {
  for (const char* name : {"attention", "quantized"}) {
    passing(name[0] == 'a' ? flags{"--operator=attention", "--size=1x2x10x8", "--causal"}
                           : flags{"--operator=quantized", "--size=2x3x128"});
    const std::string fixture = std::string(FIXTURES) + "/version_3_" + name + ".json";
    const auto kept = nlohmann::json::parse(contents(fixture)).flatten();
    const auto written = nlohmann::json::parse(contents("out.json")).flatten();
    EXPECT_EQ(written.at("/format_version"), 3);
    for (const auto& field : kept.items()) {
      // This depends on the last bits of the host's exponential.
      if (field.key() == "/results/0/error_over_bound") continue;
      EXPECT_EQ(written.at(field.key()), field.value()) << field.key();
    }
  }
}

TEST_F(operators, each_has_a_family_that_the_gemms_suite_leaves_out) {
  EXPECT_EQ(bench({"--suite=operators", "--list"}), all_passed);
  for (size_t i = 1; i < operation_names.size(); ++i) {
    EXPECT_TRUE(has(out, '\n' + std::string(operation_names[i]) + ' '));
  }
  EXPECT_EQ(bench({"--suite", "--list"}), all_passed);
  EXPECT_FALSE(has(out, "operator"));

  for (const problem& p : operator_suite(operation::grouped, 1)) {
    const std::vector<int>& ends = p.expert_ends;
    int most = ends[0];
    for (size_t i = 1; i < ends.size(); ++i) most = std::max(most, ends[i] - ends[i - 1]);
    EXPECT_TRUE(std::is_sorted(ends.begin(), ends.end()));
    EXPECT_EQ(ends.back(), p.size.m);
    EXPECT_GT(most * ends.size(), 1.5 * p.size.m);
  }
}

TEST_F(operators, bad_input_gets_one_line_that_names_it) {
  const char* const attention = "--operator=attention";
  const char* const quantized = "--operator=quantized";
  expect_refusal({"--operator=conv"}, "unknown operator; choose from gemm, quantized");
  expect_refusal({attention, "--size=8x8x8"}, "batch x heads x length x head size");
  expect_refusal({attention, "--size=1x0x8x8"}, "whole numbers from 1");
  expect_refusal({attention, "--size=1x1x8x12"}, "multiple of 8");
  expect_refusal({attention, "--key-heads=3"}, "must divide the 16 heads");
  expect_refusal({attention, "--keys=9", "--causal"}, "as many keys as queries");
  expect_refusal({attention, "--soft-cap=-1"}, "--soft-cap '-1'");
  expect_refusal({attention, "--window=0"}, "--window '0'");
  expect_refusal({attention, "--type=f32"}, "for attention, choose from bf16, f16");
  expect_refusal({attention, "--size=268435456x268435456x268435456x256"}, "device memory");
  expect_refusal({"--operator=paged_attention", "--size=268435456x1x99x8"}, "pages");
  expect_refusal({quantized, "--size=8x8x48"}, "multiple of 32");
  expect_refusal({quantized, "--group=48"}, "--group '48'");
  expect_refusal({quantized, "--weights=int3"}, "--weights 'int3'");
  expect_refusal({"--operator=grouped", "--experts=0"}, "--experts '0'");
  expect_refusal({"--causal"}, "--causal is only for");
  expect_refusal({attention, "--layout=rrr"}, "--layout is only for the operator gemm");
  expect_refusal({attention, "--page-tokens=8"}, "--page-tokens is only for");
  expect_refusal({"--suite=cubes,sparse", "--tune"}, "--tune is only for");
  expect_refusal({"--suite=attention", "--causal"}, "excludes");
  gpu.left_out = element::bf16;
  expect_refusal({"--suite=paged_attention,quantized"},
                 "add paged_attention-bf16-128;quantized-bf16-int4 to");
}

}  // namespace
}  // namespace wavemma::bench
