// How these headers declare a function of CUDA's that HIP may have too.
#pragma once

#include <wavemma/support/attributes.hpp>

#if defined(__HIP__)
// HIP's function of the same name may mean something else. The attribute makes ours the better
// overload, whichever of them this release of HIP has.
#define WAVEMMA_SUPPLY __attribute__((enable_if(true, ""))) WAVEMMA_HOST_DEVICE
#else
// A template costs little until it is called, and gives way to a program's own function.
#define WAVEMMA_SUPPLY    \
  template <class = void> \
  inline
#endif

// Keeps a product and a sum from being fused. It goes first in a function.
#if defined(__clang__)
#define WAVEMMA_NO_FUSING _Pragma("clang fp contract(off)")
#else
#define WAVEMMA_NO_FUSING
#endif
