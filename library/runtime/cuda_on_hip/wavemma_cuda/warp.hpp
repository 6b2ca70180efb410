// CUDA's shuffles and votes, with 32-bit masks.
#pragma once

#include <wavemma_cuda/lanes.hpp>

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

// `source` is the lane to read, from this lane's id (`self`) and its place (`rank`) in its group.
// A width or distance taken from a warpSize of 64 would lose half the wave, so it stops the kernel.
#define WAVEMMA_SHUFFLE(name, Operand, is_distance, source)                                \
  template <class T>                                                                       \
  WAVEMMA_DEVICE T wavemma_##name(unsigned mask, T value, Operand operand, int width = 32, \
                                  WAVEMMA_SITE) {                                          \
    namespace warp = wavemma::detail::warp;                                                \
    const auto size = static_cast<unsigned>(width);                                        \
    const auto given = static_cast<unsigned>(operand);                                     \
    if (size > warp::size || (is_distance && warp::is_half_wave && given == 32)) {         \
      warp::leave_warp("__" #name, site);                                                  \
    }                                                                                      \
    const unsigned self = warp::lane();                                                    \
    const unsigned rank = self & (size - 1);                                               \
    const unsigned step = given % warp::size;                                              \
    return warp::read("__" #name, mask, value, source, site);                              \
  }
WAVEMMA_SHUFFLE(shfl_sync, int, false, self - rank + (step & (size - 1)))
WAVEMMA_SHUFFLE(shfl_up_sync, unsigned, true, step <= rank ? self - step : self)
WAVEMMA_SHUFFLE(shfl_down_sync, unsigned, true, rank + step < size ? self + step : self)
WAVEMMA_SHUFFLE(shfl_xor_sync, int, true, (self ^ step) < self - rank + size ? self ^ step : self)
#undef WAVEMMA_SHUFFLE

WAVEMMA_DEVICE unsigned wavemma_ballot_sync(unsigned mask, int predicate, WAVEMMA_SITE) {
  return wavemma::detail::warp::ballot("__ballot_sync", mask, predicate != 0, site);
}
WAVEMMA_DEVICE int wavemma_any_sync(unsigned mask, int predicate, WAVEMMA_SITE) {
  return wavemma::detail::warp::ballot("__any_sync", mask, predicate != 0, site) != 0 ? 1 : 0;
}
WAVEMMA_DEVICE int wavemma_all_sync(unsigned mask, int predicate, WAVEMMA_SITE) {
  return wavemma::detail::warp::ballot("__all_sync", mask, predicate == 0, site) == 0 ? 1 : 0;
}
WAVEMMA_DEVICE unsigned wavemma_activemask(WAVEMMA_SITE) {
  return wavemma::detail::warp::active(site);
}
WAVEMMA_DEVICE void wavemma_syncwarp(unsigned mask = ~0U, WAVEMMA_SITE) {
  wavemma::detail::warp::synchronize(mask, site);
}
#undef WAVEMMA_SITE

// Macros, since HIP's functions of these names take any mask type and then refuse 32-bit ones.
// A program that has mapped one already keeps its own.
#ifndef __shfl_sync
#define __shfl_sync wavemma_shfl_sync
#endif
#ifndef __shfl_up_sync
#define __shfl_up_sync wavemma_shfl_up_sync
#endif
#ifndef __shfl_down_sync
#define __shfl_down_sync wavemma_shfl_down_sync
#endif
#ifndef __shfl_xor_sync
#define __shfl_xor_sync wavemma_shfl_xor_sync
#endif
#ifndef __ballot_sync
#define __ballot_sync wavemma_ballot_sync
#endif
#ifndef __any_sync
#define __any_sync wavemma_any_sync
#endif
#ifndef __all_sync
#define __all_sync wavemma_all_sync
#endif
#ifndef __activemask
#define __activemask wavemma_activemask
#endif
#ifndef __syncwarp
#define __syncwarp wavemma_syncwarp
#endif
