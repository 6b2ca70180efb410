// The arrays that a problem has in device memory.
#pragma once

#include <cmath>

#include "problem.hpp"

namespace wavemma::bench {

/// A problem has only some of them.
enum class slot : uint8_t {
  // Random.
  a,
  b,  // Dense weights, or the main words of compressed ones.
  c,
  a_scales,
  b_side,  // B's scales, or the side words of compressed weights.
  q,
  k,
  v,
  o_grad,
  // Indices.
  ends,
  table,
  lengths,
  // Results. The backward pass reads the two that a forward call has left.
  d,
  o,
  log_sum_exp,
  q_grad,
  k_grad,
  v_grad
};

inline constexpr size_t random_slots = static_cast<size_t>(slot::ends);
inline constexpr size_t slot_count = static_cast<size_t>(slot::v_grad) + 1;

struct extent {
  element type;
  /// 0 if there is no such array. A double, as a size that will be refused can pass 2^64.
  double count;

  double bytes() const { return count * static_cast<double>(info(type).bytes); }
};

extent extent_of(const problem& p, slot which);

/// C has its room even if it must not be read.
inline bool is_read(const problem& p, slot which) { return which != slot::c || p.beta != 0; }

/// The least that the operator must read and write.
double bytes_moved(const problem& p);

/// The contents of `ends`, `table` or `lengths`.
std::vector<int> indices_of(const problem& p, slot which);

/// Compressed weights are a row-major matrix of words, with a column for each channel.
inline size_t word_pitch(const problem& p) { return detail::round_up(p.size.n, 4); }
/// Along K, in a scaled product.
inline size_t scale_blocks(const problem& p) { return detail::ceil_div(p.size.k, scaled_block); }

/// Where a key's row starts in K and in V: [batch][heads][keys], or [pages][tokens][heads].
size_t key_offset(const problem& p, size_t sequence, size_t key_head, size_t key);

/// It gives the scores a variance of 1, as the usual scale does for inputs of variance 1.
inline float score_scale(const attention_form& form) {
  return 3 / std::sqrt(static_cast<float>(form.head_size));
}

}  // namespace wavemma::bench
