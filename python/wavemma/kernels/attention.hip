// Attention's forward pass. MASK is the type of the mask's elements, if there is one.
#include "attention.hpp"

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
