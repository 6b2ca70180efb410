// Groups of rows, each with its own B. Macros: TYPE and B_LAYOUT.
#include "call.hpp"

#include <wavemma/gemm_variants.hpp>

hipError_t binding::launch(const call& with) {
  using T = wm::TYPE;
  const auto b = with.input<T>(1);
  const wm::row_groups groups{b.size(1), with.input<int>(2).data, b.stride(1)};
  return wm::grouped_gemm(groups, with.input<T>(0).matrix(), b.matrix<wm::B_LAYOUT>(),
                          with.result<T>(0).matrix(), with.options());
}
