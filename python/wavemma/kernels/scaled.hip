// Scaled 8-bit floats. Macros: TYPE, RESULT, BIAS, and TILES if the scales vary along K.
//
// Scales are [lines, blocks along K]. The numbers are how many lines of A, and of B, share one.
#include "epilogue.hpp"

#include <wavemma/gemm_variants.hpp>

hipError_t binding::launch(const call& with) {
  using T = wm::TYPE;
  const auto scales = [&](int side) {
    const auto given = with.input<float>(2 + side);
#if defined(TILES)
    return wm::tile_scales{given.data, with.number<int>(side), given.stride(2), given.stride(3)};
#else
    return wm::line_scales{given.data, given.stride(2)};
#endif
  };
  const auto d = with.result<wm::RESULT>(0);
  return wm::scaled_gemm(
      with.input<T>(0).matrix(), scales(0), with.input<T>(1).matrix<wm::col_major>(), scales(1),
      d.matrix(), with.options(), epilogue<wm::BIAS>{with.input<wm::BIAS>(4).data, d.size(3)});
}
