// Decode from a paged cache, which is seen as [pages, heads, tokens, head size].
#include "attention.hpp"

hipError_t binding::launch(const call& with) {
  const auto q = with.input<element>(0);
  const auto k = with.input<element>(1);
  const auto table = with.input<int>(3);
  const wm::paged_sizes sizes{q.size(0),     q.size(1),  k.size(1),
                              q.size(3),     k.size(0),  k.size(2),
                              table.size(3), table.data, with.input<int>(4).data};
  return wm::paged_attention<HEAD_SIZE>(
      sizes, heads_of(with.input<element>(0)), heads_of(with.input<element>(1)),
      heads_of(with.input<element>(2)), heads_of(with.result<element>(0)),
      attention_options_of(with));
}
