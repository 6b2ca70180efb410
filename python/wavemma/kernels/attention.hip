// Attention's forward pass. MASK is the type of the mask's elements, if there is one.
#include "attention.hpp"

#include <cmath>
#include <type_traits>

namespace binding {

/// A mask that is [batch, heads, queries, keys]: true keeps a score, and a number is added to it.
template <class T>
struct apply_mask {
  tensor<const T> mask;

  __device__ float operator()(float score, wm::score_place at) const {
    const auto& stride = mask.shape.stride;
    const T entry = mask.data[(at.batch * stride[0]) + (at.head * stride[1]) +
                              (at.query * stride[2]) + (at.key * stride[3])];
    if constexpr (std::is_same_v<T, bool>) {
      return entry ? score : -INFINITY;
    } else {
      // Masks often hide with the lowest finite number, which would overflow in base 2.
      constexpr float lowest = -0x1p126F;
      const float sum = score + wm::convert<float>(entry);
      return sum < lowest && sum != -INFINITY ? lowest : sum;
    }
  }
};

}  // namespace binding

hipError_t binding::launch(const call& with) {
  auto options = attention_options_of(with);
  options.log_sum_exp = with.result<float>(1).data;
  const auto attend = [&](const auto&... functor) {
    return wm::attention<HEAD_SIZE>(attention_sizes_of(with), heads_of(with.input<element>(0)),
                                    heads_of(with.input<element>(1)),
                                    heads_of(with.input<element>(2)),
                                    heads_of(with.result<element>(0)), options, functor...);
  };
#if defined(MASK)
  using namespace wavemma;
  return attend(apply_mask<MASK>{with.input<MASK>(5)});
#else
  return attend();
#endif
}
