// Attention with the usual head, and what does not depend on the head's size.
#include "attention/harness.hpp"

namespace test {
namespace {

using wavemma::bfloat16_t;

TEST(attention, random_calls) { expect_random_calls_right<bfloat16_t, 128>(); }

/// A slope for each head, and documents of 100 tokens that do not see each other.
struct documents {
  __host__ __device__ float operator()(float score, wavemma::score_place at) const {
    const float bias = 0.01F * static_cast<float>((at.head + at.batch + 1) * (at.key - at.query));
    return at.query / 100 == at.key / 100 ? score + bias : -INFINITY;
  }
  __host__ __device__ static wavemma::key_range keys(int /*batch*/, int /*head*/, int first,
                                                     int end) {
    return {first / 100 * 100, (end + 99) / 100 * 100};
  }
};

struct bias_table {
  int keys;
};
static_assert(wavemma::detail::limits_keys<documents> && !wavemma::detail::limits_keys<bias_table>);

TEST(attention, a_functor_changes_and_hides_scores) {
  std::mt19937 random(1);
  attention_case call = random_case(1, 128, random);
  call.batch = call.key_heads = 1;
  call.heads = 2;
  call.causal = false;
  call.queries = 330;
  call.keys = 290;
  call.by_query = random_layout(1, 2, call.queries, call.size, true, random);
  call.by_key = random_layout(1, 1, call.keys, call.size, true, random);
  call.functor = [](double score, int batch, int head, int query, int key) {
    return documents{}(static_cast<float>(score), {batch, head, query, key});
  };
  expect_right<bfloat16_t, 128>(call, random, documents{});
}

/// Hides a scattered third of the scores, and all those of some queries.
struct scattered {
  __host__ __device__ bool operator()(wavemma::score_place at) const {
    return at.query % 11 != 5 && (at.batch + (2 * at.head) + (at.query * at.key) + at.key) % 3 != 0;
  }
};

TEST(attention, a_mask_holds_in_both_passes) {
  std::mt19937 random(2);
  for (int number = 0; number < 4; ++number) {
    attention_case call = random_case(number, 128, random);
    call.functor = [](double score, int batch, int head, int query, int key) {
      return scattered{}({batch, head, query, key}) ? score : -HUGE_VAL;
    };
    expect_right<bfloat16_t, 128>(call, random, scattered{});
  }
}

/// One head of 128, whose tensors are ones.
struct small_call {
  static constexpr int rows = 20;
  device_vector<bfloat16_t> input{std::vector<bfloat16_t>(rows * 128, 1)};
  device_vector<bfloat16_t> output{std::vector<bfloat16_t>(rows * 128, 7)};
  wavemma::attention_sizes sizes{1, 1, 1, rows, rows, 128};
  wavemma::attention_tensor<bfloat16_t> q = wavemma::by_heads(input.data(), 1, rows, 128);
  wavemma::attention_tensor<bfloat16_t> o = wavemma::by_heads(output.data(), 1, rows, 128);
  wavemma::attention_options options;

  /// Gives the last element of O.
  [[nodiscard]] float run(hipError_t expected) const {
    EXPECT_EQ(wavemma::attention<128>(sizes, q, q, q, o, options), expected);
    finish_kernel();
    return output.read().back();
  }
};

TEST(attention, huge_scores_stay_finite) {
  for (const float scale : {1.2345e12F, -1.2345e12F, 0.0F}) {
    small_call call;
    call.options.scale = scale;
    EXPECT_EQ(call.run(hipSuccess), 1) << scale;
  }
}

TEST(attention, starts_from_the_device_stay_within_the_tensors) {
  const device_vector<int> starts({-5, 1 << 30, 3, 4});
  small_call call;
  call.sizes.batch = 3;
  call.sizes.query_starts = call.sizes.key_starts = starts.data();
  EXPECT_EQ(wavemma::attention<128>(call.sizes, call.q, call.q, call.q, call.o), hipSuccess);
  finish_kernel();
}

TEST(attention, a_refusal_names_its_cause_and_writes_nothing) {
  const auto expect_refused = [](const char* cause, auto change) {
    small_call call;
    change(call);
    EXPECT_EQ(call.run(hipErrorInvalidValue), 7) << cause;
    EXPECT_NE(std::string(wavemma::last_refusal()).find(cause), std::string::npos)
        << wavemma::last_refusal();
  };
  expect_refused("multiple of 8", [](small_call& call) { call.sizes.head_size = 100; });
  expect_refused("template argument", [](small_call& call) { call.sizes.head_size = 64; });
  expect_refused("key_heads", [](small_call& call) { call.sizes.key_heads = 2; });
  expect_refused("keys must be", [](small_call& call) { call.sizes.keys = -1; });
  expect_refused("window", [](small_call& call) { call.options.window = -1; });
  expect_refused("soft_cap", [](small_call& call) { call.options.soft_cap = NAN; });
  expect_refused("soft_cap", [](small_call& call) { call.options.soft_cap = 3e38F; });
  expect_refused("log_sum_exp overlaps", [](small_call& call) {
    call.options.log_sum_exp = reinterpret_cast<float*>(call.o.data);
  });
  expect_refused("Q is null", [](small_call& call) { call.q.data = nullptr; });
  expect_refused("O overlaps", [](small_call& call) { call.q = call.o; });
  expect_refused("overlap each other", [](small_call& call) { call.o.row_stride = 64; });
  expect_refused("key_starts is null",
                 [](small_call& call) { call.sizes.query_starts = &call.sizes.batch; });
}

}  // namespace
}  // namespace test
