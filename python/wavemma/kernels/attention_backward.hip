// Attention's backward pass. MASK is defined if there is a mask, which is of booleans.
#include "attention.hpp"

hipError_t binding::launch(const call& with) {
  auto options = attention_options_of(with);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the backward pass only reads it.
  options.log_sum_exp = const_cast<float*>(with.input<float>(8).data);
  const auto differentiate = [&](const auto&... mask) {
    return wm::attention_backward<HEAD_SIZE>(
        attention_sizes_of(with), heads_of(with.input<element>(0)),
        heads_of(with.input<element>(1)), heads_of(with.input<element>(2)),
        heads_of(with.input<element>(6)), heads_of(with.input<element>(7)),
        heads_of(with.result<element>(0)), heads_of(with.result<element>(1)),
        heads_of(with.result<element>(2)), options, mask...);
  };
#if defined(MASK)
  return differentiate(apply_mask<bool>{with.input<bool>(5)});
#else
  return differentiate();
#endif
}
