// Runs attention on the device for the cases of reference.hpp.
#pragma once

#include <wavemma/attention.hpp>

#include "attention/reference.hpp"
#include "support/device.hpp"
#include "support/level.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace test {

/// A tensor on the device. The host's values are rounded to match.
template <class T>
class device_tensor {
 public:
  device_tensor(numbers& values, const tensor_layout& layout)
      : memory_(rounded(values)), layout_(layout) {}
  /// One for a result, all NaN.
  explicit device_tensor(const tensor_layout& layout)
      : memory_(std::vector<T>(layout.length, wavemma::convert<T>(std::nan("")))),
        layout_(layout) {}

  [[nodiscard]] wavemma::attention_tensor<T> get() const {
    return {memory_.data() + layout_.first, layout_.batch_stride, layout_.head_stride,
            layout_.row_stride};
  }

  [[nodiscard]] numbers read() const {
    numbers values;
    for (const T& element : memory_.read()) values.push_back(wavemma::convert<double>(element));
    return values;
  }

 private:
  static std::vector<T> rounded(numbers& values) {
    std::vector<T> elements;
    for (double& value : values) {
      elements.push_back(wavemma::convert<T>(value));
      value = wavemma::convert<double>(elements.back());
    }
    return elements;
  }

  device_vector<T> memory_;
  tensor_layout layout_;
};

/// A result and its weights are each rounded once.
template <class T>
inline constexpr double unit_of = std::is_same_v<T, wavemma::float16_t> ? 0x1.1p-10 : 0x1.1p-7;

inline wavemma::attention_options options_of(const attention_case& call) {
  wavemma::attention_options options;
  options.scale = call.scale;
  options.causal = call.causal;
  options.window = call.window;
  options.corner =
      call.from_end ? wavemma::mask_corner::bottom_right : wavemma::mask_corner::top_left;
  options.soft_cap = call.soft_cap;
  return options;
}

/// With a functor that is no mask, only the forward pass.
template <class T, int Size, class... Functor>
void expect_right(const attention_case& call, std::mt19937& random, const Functor&... functor) {
  SCOPED_TRACE(call.describe());
  const auto of_queries = [&](double spread) {
    return random_tensor(call.by_query, call.sequences(), call.heads, call.queries, call.size,
                         spread, random);
  };
  const auto of_keys = [&] {
    return random_tensor(call.by_key, call.sequences(), call.key_heads, call.keys, call.size, 1,
                         random);
  };
  numbers q = of_queries(call.spread);
  numbers k = of_keys();
  numbers v = of_keys();
  numbers slopes = of_queries(1);
  const device_tensor<T> queries(q, call.by_query);
  const device_tensor<T> keys(k, call.by_key);
  const device_tensor<T> values(v, call.by_key);
  const device_tensor<T> o_grad(slopes, call.by_query);
  const device_tensor<T> o(call.by_query);
  const attention_results wanted = attend(call, q, k, v, slopes);

  wavemma::attention_sizes sizes{call.batch,   call.heads, call.key_heads,
                                 call.queries, call.keys,  call.size};
  const device_vector<int> query_starts(call.query_starts);
  const device_vector<int> key_starts(call.key_starts);
  if (!call.query_starts.empty()) {
    sizes.query_starts = query_starts.data();
    sizes.key_starts = key_starts.data();
  }
  const device_vector<float> log_sums{std::vector<float>(wanted.log_sum_exp.size())};
  wavemma::attention_options options = options_of(call);
  options.log_sum_exp = log_sums.data();
  ASSERT_EQ(wavemma::attention<Size>(sizes, queries.get(), keys.get(), values.get(), o.get(),
                                     options, functor...),
            hipSuccess)
      << wavemma::last_refusal();
  finish_kernel();
  expect_within("O", o.read(), wanted.o, unit_of<T>);
  expect_log_sums(log_sums.read(), wanted.log_sum_exp);

  if constexpr ((wavemma::detail::is_mask<Functor> && ...)) {
    const device_tensor<T> q_grad(call.by_query);
    const device_tensor<T> k_grad(call.by_key);
    const device_tensor<T> v_grad(call.by_key);
    const bool refused = device().target.flushes_subnormals(wavemma::detail::format::f16) &&
                         std::is_same_v<T, wavemma::float16_t>;
    ASSERT_EQ(wavemma::attention_backward<Size>(sizes, queries.get(), keys.get(), values.get(),
                                                o.get(), o_grad.get(), q_grad.get(), k_grad.get(),
                                                v_grad.get(), options, functor...),
              refused ? hipErrorInvalidValue : hipSuccess)
        << wavemma::last_refusal();
    if (refused) return;
    finish_kernel();
    expect_within("q_grad", q_grad.read(), wanted.q_grad, unit_of<T>);
    expect_within("k_grad", k_grad.read(), wanted.k_grad, unit_of<T>);
    expect_within("v_grad", v_grad.read(), wanted.v_grad, unit_of<T>);
  }
}

/// A cache is one set of packed sequences, whose pages are then shuffled.
template <class T, int Size>
void expect_decode_right(int number, std::mt19937& random) {
  attention_case call = random_case(number, Size, random);
  call.batch = 3;
  call.heads = call.key_heads * (number % 3 == 2 ? 19 : 4);
  call.causal = call.from_end = true;
  const int tokens = number % 2 == 0 ? 16 : 24;
  constexpr int width = 7;
  const std::vector<int> lengths{static_cast<int>(random() % (width * tokens)),
                                 number % 4 == 1 ? 0 : width * tokens,
                                 1 + static_cast<int>(random() % 40)};
  call.query_starts = {0, 1, 2, 3};
  call.key_starts = {0, lengths[0], lengths[0] + lengths[1], lengths[0] + lengths[1] + lengths[2]};
  call.queries = 3;
  call.keys = call.key_starts.back();
  call.by_query = random_layout(1, call.heads, call.queries, call.size, number % 6 != 4, random);
  call.by_key = random_layout(1, call.key_heads, call.keys, call.size, true, random);
  SCOPED_TRACE(call.describe());

  std::vector<int> table(call.batch * width);
  std::iota(table.begin(), table.end(), 0);
  std::shuffle(table.begin(), table.end(), random);
  const int pages = static_cast<int>(table.size());
  const tensor_layout paged =
      random_layout(pages, call.key_heads, tokens, call.size, number % 6 != 4, random);
  const auto in_pages = [&](numbers& values) {
    const device_tensor<T> rounds(values, call.by_key);
    numbers cache(paged.length, std::nan(""));
    for (int b = 0; b < call.batch; ++b) {
      for (int line = 0; line < lengths[b] * call.key_heads; ++line) {
        const int key = line / call.key_heads;
        const int head = line % call.key_heads;
        std::copy_n(&values[call.by_key.at(0, head, call.key_starts[b] + key)], call.size,
                    &cache[paged.at(table[(b * width) + (key / tokens)], head, key % tokens)]);
      }
    }
    return device_tensor<T>(cache, paged);
  };
  numbers q =
      random_tensor(call.by_query, 1, call.heads, call.queries, call.size, call.spread, random);
  numbers k = random_tensor(call.by_key, 1, call.key_heads, call.keys, call.size, 1, random);
  numbers v = random_tensor(call.by_key, 1, call.key_heads, call.keys, call.size, 1, random);
  const device_tensor<T> keys = in_pages(k);
  const device_tensor<T> values = in_pages(v);
  table.back() = 1 << 30;  // Past the length, so never looked at.
  tensor_layout by_sequence = call.by_query;
  by_sequence.batch_stride = by_sequence.row_stride;
  const device_tensor<T> queries(q, by_sequence);
  const device_tensor<T> o(by_sequence);
  const attention_results wanted = attend(call, q, k, v, q);

  const device_vector<int> on_device(table);
  const device_vector<int> counts(lengths);
  const device_vector<float> log_sums{std::vector<float>(wanted.log_sum_exp.size())};
  wavemma::attention_options options = options_of(call);
  options.splits = number % 4;
  options.log_sum_exp = log_sums.data();
  const wavemma::paged_sizes sizes{call.batch, call.heads, call.key_heads,   call.size,    pages,
                                   tokens,     width,      on_device.data(), counts.data()};
  ASSERT_EQ(wavemma::paged_attention<Size>(sizes, queries.get(), keys.get(), values.get(), o.get(),
                                           options),
            hipSuccess)
      << wavemma::last_refusal();
  finish_kernel();
  expect_within("O", o.read(), wanted.o, unit_of<T>);
  numbers by_batch;
  for (int i = 0; i < call.batch * call.heads; ++i)
    by_batch.push_back(wanted.log_sum_exp[(i % call.heads * call.batch) + (i / call.heads)]);
  expect_log_sums(log_sums.read(), by_batch);
}

template <class T, int Size>
void expect_random_calls_right() {
  std::mt19937 random(Size);
  constexpr int count = test_level == level::smoke ? 4 : (test_level == level::regression ? 6 : 22);
  for (int number = 0; number < count && !testing::Test::HasFailure(); ++number) {
    expect_right<T, Size>(random_case(number, Size, random), random);
    expect_decode_right<T, Size>(number, random);
  }
}

}  // namespace test
