#include "attention/reference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>

namespace test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

int between(int low, int high, std::mt19937& random) {
  return low + static_cast<int>(random() % (high - low + 1));
}

std::vector<int> random_starts(int batch, int rows, std::mt19937& random) {
  std::vector<int> starts{0, rows};
  for (int i = 1; i < batch; ++i) starts.push_back(between(0, rows, random));
  std::sort(starts.begin(), starts.end());
  return starts;
}

double dot(const numbers& a, std::size_t i, const numbers& b, std::size_t j, int size) {
  return std::inner_product(&a[i], &a[i] + size, &b[j], 0.0);
}

/// Adds `factor` times a row, and to the magnitude `bound` times the row's.
void add_row(bounded& to, std::size_t i, const numbers& from, std::size_t j, int size,
             double factor, double bound) {
  for (int n = 0; n < size; ++n) {
    to.value[i + n] += factor * from[j + n];
    to.magnitude[i + n] += bound * std::abs(from[j + n]);
  }
}

bounded zeros_like(const numbers& tensor) {
  numbers zeros = tensor;
  for (double& x : zeros) x *= 0;
  return {zeros, zeros};
}

struct sequence {
  int number, batch, first_query, queries, first_key, keys;
};

/// Returns the row's log-sum-exp.
double attend_row(const attention_case& call, const sequence& s, int head, int query,
                  const numbers& q, const numbers& k, const numbers& v, const numbers& o_grad,
                  attention_results& results) {
  const std::size_t row = call.by_query.at(s.batch, head, s.first_query + query);
  const auto row_of = [&](int key) {
    return call.by_key.at(s.batch, head / (call.heads / call.key_heads), s.first_key + key);
  };
  const int own = query + (call.from_end ? s.keys - s.queries : 0);
  numbers weights(s.keys);
  numbers slopes(s.keys, call.scale);
  double largest = -infinity;
  for (int key = 0; key < s.keys; ++key) {
    double score = call.scale * dot(q, row, k, row_of(key), call.size);
    if (call.soft_cap != 0) {
      score = call.soft_cap * std::tanh(score / call.soft_cap);
      slopes[key] *= 1 - std::pow(score / call.soft_cap, 2);
    }
    if (call.functor) score = call.functor(score, s.number, head, query, key);
    const bool hidden = ((call.causal || call.window != 0) && key > own) ||
                        (call.window != 0 && key <= own - call.window);
    weights[key] = hidden ? -infinity : score;
    largest = std::max(largest, weights[key]);
  }
  if (largest == -infinity) return largest;

  for (double& weight : weights) weight = std::exp(weight - largest);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (int key = 0; key < s.keys; ++key) {
    weights[key] /= total;
    add_row(results.o, row, v, row_of(key), call.size, weights[key], weights[key]);
  }
  const double row_sum = dot(results.o.value, row, o_grad, row, call.size);
  // The kernel finds that sum from O as it was rounded.
  double row_bound = 0;
  for (int n = 0; n < call.size; ++n)
    row_bound += std::pow(results.o.magnitude[row + n] * o_grad[row + n], 2);
  for (int key = 0; key < s.keys; ++key) {
    const double factor = weights[key] * slopes[key];
    const double slope = factor * (dot(o_grad, row, v, row_of(key), call.size) - row_sum);
    const double bound =
        std::abs(slope) + (2 * weights[key] * std::abs(call.scale) * std::sqrt(row_bound));
    add_row(results.q_grad, row, k, row_of(key), call.size, slope, bound);
    add_row(results.k_grad, row_of(key), q, row, call.size, slope, bound);
    add_row(results.v_grad, row_of(key), o_grad, row, call.size, weights[key], weights[key]);
  }
  return largest + std::log(total);
}

}  // namespace

std::string attention_case::describe() const {
  std::ostringstream text;
  text << batch << (query_starts.empty() ? " x " : " packed x ") << heads << '/' << key_heads
       << " x " << queries << '/' << keys << " x " << size << ", causal " << causal
       << ", from the end " << from_end << ", window " << window << ", scale " << scale << ", cap "
       << soft_cap << ", spread " << spread << ", rows " << by_query.row_stride << " and "
       << by_key.row_stride << " apart";
  return text.str();
}

tensor_layout random_layout(int batch, int heads, int rows, int size, bool aligned,
                            std::mt19937& random) {
  const auto gap = [&] {
    return static_cast<std::size_t>(between(0, 2, random)) * (aligned ? 8 : 3);
  };
  tensor_layout layout;
  layout.first = 8 + gap();
  if (random() % 2 == 0) {
    layout.row_stride = size + gap();
    layout.head_stride = (rows * layout.row_stride) + gap();
    layout.batch_stride = (heads * layout.head_stride) + gap();
  } else {
    layout.head_stride = size + gap();
    layout.row_stride = (heads * layout.head_stride) + gap();
    layout.batch_stride = (rows * layout.row_stride) + gap();
  }
  layout.length = layout.first + (batch * layout.batch_stride) + 8;
  return layout;
}

attention_case random_case(int number, int largest_size, std::mt19937& random) {
  attention_case call;
  call.batch = between(1, 2, random);
  call.key_heads = between(1, 2, random);
  call.heads = call.key_heads * (number % 3 == 1 ? 3 : 1);
  const int longest = call.heads * call.batch > 2 ? 70 : 300;
  call.queries = between(1, longest, random);
  call.keys = number % 11 == 10 ? 0 : between(1, 2 * longest, random);
  call.size = number % 2 == 0 ? largest_size
                              : 8 * between(largest_size == 64 ? 1 : (largest_size / 16) + 1,
                                            largest_size / 8, random);
  if (number % 4 == 3) {
    call.batch = 4;
    call.query_starts = random_starts(call.batch, call.queries, random);
    call.key_starts = random_starts(call.batch, call.keys, random);
  }
  call.causal = number % 3 != 0;
  call.from_end = random() % 2 == 0;
  call.window = number % 5 == 2 ? between(1, longest / 2, random) : 0;
  call.scale = (number % 7 == 5 ? -1.0F : 1.0F) / std::sqrt(static_cast<float>(call.size));
  call.soft_cap = number % 5 == 1 ? 3 : 0;
  call.spread = number % 4 == 0 ? 12 : 1;
  const bool aligned = number % 6 != 4;
  call.by_query =
      random_layout(call.sequences(), call.heads, call.queries, call.size, aligned, random);
  call.by_key =
      random_layout(call.sequences(), call.key_heads, call.keys, call.size, aligned, random);
  return call;
}

numbers random_tensor(const tensor_layout& layout, int batch, int heads, int rows, int size,
                      double spread, std::mt19937& random) {
  numbers values(layout.length, nan);
  std::normal_distribution<double> normal(0, spread);
  for (int line = 0; line < batch * heads * rows; ++line) {
    std::generate_n(
        &values[layout.at(line / rows / heads, line / rows % heads, line % rows)], size, [&] {
          const double value = normal(random);
          return std::abs(value) < 0x1p-14 ? 0 : value;  // gfx90a takes a subnormal f16 for 0.
        });
  }
  return values;
}

attention_results attend(const attention_case& call, const numbers& q, const numbers& k,
                         const numbers& v, const numbers& o_grad) {
  attention_results results{zeros_like(q), zeros_like(q), zeros_like(k), zeros_like(k),
                            numbers(std::size_t{1} * call.sequences() * call.heads * call.queries)};
  for (int b = 0; b < call.batch; ++b) {
    const auto& starts = call.query_starts;
    const sequence s = starts.empty() ? sequence{b, b, 0, call.queries, 0, call.keys}
                                      : sequence{b,
                                                 0,
                                                 starts[b],
                                                 starts[b + 1] - starts[b],
                                                 call.key_starts[b],
                                                 call.key_starts[b + 1] - call.key_starts[b]};
    for (int line = 0; line < call.heads * s.queries; ++line) {
      const int head = line / s.queries;
      const int query = line % s.queries;
      results
          .log_sum_exp[(((s.batch * call.heads) + head) * call.queries) + s.first_query + query] =
          attend_row(call, s, head, query, q, k, v, o_grad, results);
    }
  }
  return results;
}

void expect_within(const char* name, const numbers& found, const bounded& wanted, double unit) {
  // What f16 loses of weights and results that are subnormal.
  constexpr double least = 0x1p-16;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::isnan(wanted.value[i])) {
      ASSERT_TRUE(std::isnan(found[i])) << name << " was written in a gap, at " << i;
    } else {
      const double magnitude = wanted.magnitude[i];
      ASSERT_NEAR(found[i], wanted.value[i], magnitude == 0 ? 0 : (unit * magnitude) + least)
          << name << " at " << i;
    }
  }
}

void expect_log_sums(const std::vector<float>& found, const numbers& wanted) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::isinf(wanted[i])) {
      ASSERT_EQ(found[i], wanted[i]) << "log_sum_exp at " << i;
    } else {
      ASSERT_NEAR(found[i], wanted[i], 2e-5 * (1 + std::abs(wanted[i]))) << "log_sum_exp at " << i;
    }
  }
}

}  // namespace test
