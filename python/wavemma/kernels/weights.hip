// Compressed weights. Macros: TYPE, and SCALE for 4-bit weights; without it they are 2:4 sparse.
//
// The numbers are the version of the stored form, and the size of a group.
#include "epilogue.hpp"

#include <wavemma/gemm_variants.hpp>

hipError_t binding::launch(const call& with) {
  using T = wm::TYPE;
  const auto x = with.input<T>(0).matrix();
  const auto d = with.result<T>(0).matrix();
  const uint32_t* const words = with.input<uint32_t>(1).data;
  const epilogue<T> add_bias{with.input<T>(2).data, d.cols};
  const int version = with.number<int>(0);
#if defined(SCALE)
  const wm::quantized_weights<wm::uint4_t, wm::SCALE> weights{words, d.cols, x.cols,
                                                              with.number<int>(1), version};
  return wm::quantized_gemm(x, weights, d, with.options(), add_bias);
#else
  const wm::sparse_weights<T> weights{words, d.cols, x.cols, version};
  return wm::sparse_gemm(x, weights, d, with.options(), add_bias);
#endif
}
