// CUDA's reductions and matches over the lanes of a mask.
#pragma once

#include <wavemma_cuda/lanes.hpp>

namespace wavemma::detail::warp {

/// Calls `visit(lane, its value)` for each lane of the mask that is running.
template <class T, class Visit>
WAVEMMA_DEVICE void gather(const char* name, unsigned mask, T value, call_site site, Visit visit) {
  for (unsigned rest = warp::ballot(name, mask, true, site); rest != 0; rest &= rest - 1) {
    const auto source = static_cast<unsigned>(__builtin_ctz(rest));
    visit(source, warp::read(name, mask, value, source, site));
  }
}

template <class T, class Combine>
WAVEMMA_DEVICE T reduce(const char* name, unsigned mask, T value, call_site site, Combine combine) {
  T total = value;
  if (warp::ballot(name, mask, true, site) == ~0U) {
    for (unsigned step = 1; step < size; step *= 2) {
      total = combine(total, warp::read(name, mask, total, lane() ^ step, site));
    }
  } else {
    warp::gather(name, mask, value, site, [&](unsigned source, T other) {
      if (source != lane()) total = combine(total, other);
    });
  }
  return total;
}

template <class T>
WAVEMMA_DEVICE unsigned match(const char* name, unsigned mask, T value, call_site site) {
  const auto bits = detail::bit_cast<unsigned_of<sizeof(T)>>(value);
  unsigned same = 0;
  warp::gather(name, mask, bits, site,
               [&](unsigned source, auto other) { same |= other == bits ? 1U << source : 0; });
  return same;
}

}  // namespace wavemma::detail::warp

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

#define WAVEMMA_REDUCTION(name, T, result)                                                 \
  template <class = void>                                                                  \
  WAVEMMA_DEVICE T wavemma_##name##_sync(unsigned mask, T value, WAVEMMA_SITE) {           \
    return wavemma::detail::warp::reduce("__" #name "_sync", mask, value, site,            \
                                         [](T a, T b) { return static_cast<T>(result); }); \
  }
WAVEMMA_REDUCTION(reduce_add, int, static_cast<unsigned>(a) + b)
WAVEMMA_REDUCTION(reduce_add, unsigned, a + b)
WAVEMMA_REDUCTION(reduce_min, int, a < b ? a : b)
WAVEMMA_REDUCTION(reduce_min, unsigned, a < b ? a : b)
WAVEMMA_REDUCTION(reduce_max, int, a > b ? a : b)
WAVEMMA_REDUCTION(reduce_max, unsigned, a > b ? a : b)
WAVEMMA_REDUCTION(reduce_and, unsigned, (a & b))
WAVEMMA_REDUCTION(reduce_or, unsigned, a | b)
WAVEMMA_REDUCTION(reduce_xor, unsigned, a ^ b)
#undef WAVEMMA_REDUCTION

template <class T>
WAVEMMA_DEVICE unsigned wavemma_match_any_sync(unsigned mask, T value, WAVEMMA_SITE) {
  return wavemma::detail::warp::match("__match_any_sync", mask, value, site);
}
template <class T>
WAVEMMA_DEVICE unsigned wavemma_match_all_sync(unsigned mask, T value, int* all, WAVEMMA_SITE) {
  namespace warp = wavemma::detail::warp;
  const unsigned same = warp::match("__match_all_sync", mask, value, site);
  *all = same == warp::ballot("__match_all_sync", mask, true, site) ? 1 : 0;
  return *all != 0 ? mask : 0;
}
#undef WAVEMMA_SITE

// Macros, for the reason that the shuffles are.
#define __reduce_add_sync wavemma_reduce_add_sync
#define __reduce_min_sync wavemma_reduce_min_sync
#define __reduce_max_sync wavemma_reduce_max_sync
#define __reduce_and_sync wavemma_reduce_and_sync
#define __reduce_or_sync wavemma_reduce_or_sync
#define __reduce_xor_sync wavemma_reduce_xor_sync
#define __match_any_sync wavemma_match_any_sync
#define __match_all_sync wavemma_match_all_sync
