// Attention in double, and random calls to compare with it. Nothing here depends on the device.
#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace test {

using numbers = std::vector<double>;

/// A tensor [batch][heads][rows][size] with gaps, in an array that starts with a gap too.
struct tensor_layout {
  std::size_t first = 0;
  std::size_t batch_stride = 0;
  std::size_t head_stride = 0;
  std::size_t row_stride = 0;
  std::size_t length = 0;

  [[nodiscard]] std::size_t at(int batch, int head, int row) const {
    return first + (batch * batch_stride) + (head * head_stride) + (row * row_stride);
  }
};

struct attention_case {
  int batch = 1;
  int heads = 1;
  int key_heads = 1;
  int queries = 0;
  int keys = 0;
  int size = 0;
  /// Empty unless the sequences are packed.
  std::vector<int> query_starts;
  std::vector<int> key_starts;
  bool causal = false;
  bool from_end = false;
  int window = 0;
  float scale = 0;
  float soft_cap = 0;
  /// Of the elements of Q.
  double spread = 1;
  /// Of Q, O and their gradients; and of K, V and theirs.
  tensor_layout by_query;
  tensor_layout by_key;
  std::function<double(double score, int batch, int head, int query, int key)> functor;

  [[nodiscard]] int sequences() const { return query_starts.empty() ? batch : 1; }
  [[nodiscard]] std::string describe() const;
};

/// `number` chooses the features, so that a few neighbouring numbers cover them all.
attention_case random_case(int number, int largest_size, std::mt19937& random);
tensor_layout random_layout(int batch, int heads, int rows, int size, bool aligned,
                            std::mt19937& random);

/// Normal values in the tensor, and NaN in its gaps.
numbers random_tensor(const tensor_layout& layout, int batch, int heads, int rows, int size,
                      double spread, std::mt19937& random);

/// A result, with NaN where nothing is written, and the sum of its terms' magnitudes.
struct bounded {
  numbers value;
  numbers magnitude;
};

struct attention_results {
  bounded o, q_grad, k_grad, v_grad;
  numbers log_sum_exp;
};

attention_results attend(const attention_case& call, const numbers& q, const numbers& k,
                         const numbers& v, const numbers& o_grad);

/// Each element may be off by `unit` times its magnitude.
void expect_within(const char* name, const numbers& found, const bounded& wanted, double unit);
void expect_log_sums(const std::vector<float>& found, const numbers& wanted);

}  // namespace test
