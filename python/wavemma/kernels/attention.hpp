// What attention's three sources share. Macros: TYPE and HEAD_SIZE.
//
// The numbers of a call are its scale, soft cap, window, whether it is causal, and whether the
// diagonal joins the last query and the last key.
#pragma once

#include "call.hpp"

#include <wavemma/attention.hpp>

#include <cmath>

namespace binding {

using element = wm::TYPE;

/// An operand that is [batch, heads, rows, head size].
template <class T>
wm::attention_tensor<T> heads_of(const tensor<T>& given) {
  return {given.data, given.stride(0), given.stride(1), given.stride(2)};
}

/// A mask that is [batch, heads, queries, keys].
template <class T>
__device__ T entry_of(const tensor<const T>& mask, wm::score_place at) {
  const auto& stride = mask.shape.stride;
  return mask.data[(at.batch * stride[0]) + (at.head * stride[1]) + (at.query * stride[2]) +
                   (at.key * stride[3])];
}

/// Its numbers are added to the scores.
template <class T>
struct apply_mask {
  tensor<const T> mask;

  __device__ float operator()(float score, wm::score_place at) const {
    // Masks often hide with the lowest finite number, which would overflow in base 2.
    constexpr float lowest = -0x1p126F;
    const float sum = score + wm::convert<float>(entry_of(mask, at));
    return sum < lowest && sum != -INFINITY ? lowest : sum;
  }
};

/// True keeps a score.
template <>
struct apply_mask<bool> {
  tensor<const bool> mask;

  __device__ bool operator()(wm::score_place at) const { return entry_of(mask, at); }
};

inline wm::attention_options attention_options_of(const call& with) {
  auto options = with.options<wm::attention_options>();
  options.scale = with.number<float>(0);
  options.soft_cap = with.number<float>(1);
  options.window = with.number<int>(2);
  options.causal = with.number<bool>(3);
  if (with.number<bool>(4)) options.corner = wm::mask_corner::bottom_right;
  return options;
}

/// The first operands are Q, K, V, and the starts of packed queries and keys.
inline wm::attention_sizes attention_sizes_of(const call& with) {
  const auto q = with.input<element>(0);
  const auto k = with.input<element>(1);
  const auto query_starts = with.input<int>(3);
  const int batch = query_starts.data != nullptr ? query_starts.size(3) - 1 : q.size(0);
  return {batch,     q.size(1), k.size(1),         q.size(2),
          k.size(2), q.size(3), query_starts.data, with.input<int>(4).data};
}

}  // namespace binding
