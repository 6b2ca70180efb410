// Attention's backward pass.
#include "attention.hpp"

hipError_t binding::launch(const call& with) {
  auto options = attention_options_of(with);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the backward pass only reads it.
  options.log_sum_exp = const_cast<float*>(with.input<float>(7).data);
  return wm::attention_backward<HEAD_SIZE>(
      attention_sizes_of(with), heads_of(with.input<element>(0)), heads_of(with.input<element>(1)),
      heads_of(with.input<element>(2)), heads_of(with.input<element>(5)),
      heads_of(with.input<element>(6)), heads_of(with.result<element>(0)),
      heads_of(with.result<element>(1)), heads_of(with.result<element>(2)), options);
}
