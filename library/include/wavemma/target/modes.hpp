// What a source for an AMD GPU, or for its model, assumes of a wave. wavemma-cxx and CMake define
// these macros. Without them, the first header that needs one chooses it.
//
//   WAVEMMA_WARP32          1: a wave has 32 lanes, as a CUDA warp does. 0: it has the GPU's.
//   WAVEMMA_ELEMENTWISE     Defined: `x` is used only element by element, so any layout will do.
//   WAVEMMA_NVIDIA_LAYOUTS  Defined: the source includes <mma.h>, or has PTX's matrix instructions.
#pragma once

#if !defined(WAVEMMA_WARP32)
#define WAVEMMA_WARP32 0
#define WAVEMMA_WARP32_BY_DEFAULT
#endif

namespace wavemma::detail {

inline constexpr bool assumes_32_lanes = WAVEMMA_WARP32 != 0;

#if defined(WAVEMMA_ELEMENTWISE) && !defined(WAVEMMA_NVIDIA_LAYOUTS)
inline constexpr bool promises_elementwise = true;
#else
inline constexpr bool promises_elementwise = false;
#endif

}  // namespace wavemma::detail
