// matmul and linear. Macros: TYPE, A_LAYOUT, B_LAYOUT, and ACTIVATION if there is an epilogue.
//
// The matrices are [outer, batch, rows, columns]. A launch takes one index of the first dimension.
#include "epilogue.hpp"

hipError_t binding::launch(const call& with) {
  using T = wm::TYPE;
  const auto a = with.input<T>(0);
  const auto b = with.input<T>(1);
  const auto d = with.result<T>(0);
  auto options = with.options<wm::gemm_options>();
  options.batch = {d.size(1), a.stride(1), b.stride(1), 0, d.stride(1)};

  hipError_t status = hipSuccess;
  size_t most_needed = 0;
  for (int outer = 0; outer < d.size(0) && status == hipSuccess; ++outer) {
    const auto left = a.matrix<wm::A_LAYOUT>(outer);
    const auto right = b.matrix<wm::B_LAYOUT>(outer);
#if defined(ACTIVATION)
    const epilogue<T, activation::ACTIVATION> finish{with.input<T>(2).data, d.size(3)};
    status = wm::gemm(left, right, finish, d.matrix(outer), options);
#else
    status = wm::gemm(1, left, right, 0, d.matrix(outer), d.matrix(outer), options);
#endif
    // The launches may differ in alignment, and so in their need.
    if (size_t* const needed = options.workspace_needed; needed != nullptr) {
      *needed = most_needed = std::max(most_needed, *needed);
    }
  }
  return status;
}
