// Barriers, shuffles and votes. Each takes its caller's place as a last, default argument: lanes
// meet only at the same place, and reports name it.
#pragma once

#include <wavemma_model/lanes.hpp>

#include <cstring>
#include <type_traits>

inline constexpr int warpSize = wavemma::detail::lane_count;

namespace wavemma::detail::model {

inline void require_own_lane(const char* name, call_site site, lane_mask mask) {
  const int own = this_lane().id;
  if (mask == 0 || (mask & only(own)) != 0 || !settings().checks) return;
  fail({site, text("the mask of %s does not name lane %d, which calls it", name, own),
        "Name every lane that takes the branch."});
}

/// An exchange among the lanes that are here, which must include the live lanes of `mask`.
inline const wave& meet(const char* name, call_site site, std::uint64_t value, lane_mask mask) {
  require_own_lane(name, site, mask);
  lane_mask missing = 0;
  // Lanes with other masks may have been ready first, so those that still wait try again.
  for (int attempt = 0; attempt < lane_count; ++attempt) {
    const wave& met = exchange(name, site, value, mask);
    missing = mask & met.alive & ~met.gave;
    if (missing == 0 || !settings().checks) return met;
  }
  fail({site,
        text("the mask of %s names lane %d, which is not at this call", name, first_of(missing)),
        "Move the call out of the branch, or name only the lanes that take it."});
}

inline lane_mask vote(const char* name, call_site site, bool predicate, lane_mask mask) {
  const wave& met = meet(name, site, predicate ? 1 : 0, mask);
  lane_mask ayes = 0;
  for (lane_mask rest = mask == 0 ? met.gave : met.gave & mask; rest != 0; rest &= rest - 1) {
    ayes |= met.values[first_of(rest)] << first_of(rest);
  }
  return ayes;
}

/// The value of lane `source`; zero, as on AMD GPUs, if that lane is not here.
template <class T>
T read_lane(const char* name, call_site site, T value, int source, lane_mask mask) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(std::uint64_t),
                "A shuffle moves one number of at most 8 bytes. Shuffle the members one by one.");
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  const wave& met = meet(name, site, bits, mask);
  if (remarks::are_wanted && mask != 0 && (met.gave & mask & only(source)) == 0) {
    remarks::add(places::of_call(name, site),
                 "reads a lane that takes no part: the value is undefined");
  }
  bits = (met.gave & only(source)) != 0 ? met.values[source] : 0;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

inline void check_width(const char* name, call_site site, int width) {
  if (width > 0 && width <= lane_count && (width & (width - 1)) == 0) return;
  fail({site, text("%s has a width of %d, in a wave of %d lanes", name, width, lane_count),
        "Pass a power of two no larger than warpSize."});
}

/// A mask as HIP takes it. A 32-bit one would silently leave out half of a 64-lane wave.
template <class Mask>
lane_mask wide_mask(Mask mask) {
  static_assert(std::is_integral_v<Mask> && sizeof(Mask) == 8,
                "HIP's masks have 64 bits. For CUDA's 32-bit masks, include <cuda_runtime.h>.");
  return static_cast<lane_mask>(mask);
}

}  // namespace wavemma::detail::model

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

inline unsigned __lane_id() {
  return static_cast<unsigned>(wavemma::detail::model::this_lane().id);
}

inline void __syncthreads(WAVEMMA_SITE) { wavemma::detail::model::barrier("__syncthreads", site); }
inline int __syncthreads_count(int predicate, WAVEMMA_SITE) {
  return wavemma::detail::model::barrier("__syncthreads_count", site, predicate != 0);
}
inline int __syncthreads_and(int predicate, WAVEMMA_SITE) {
  return wavemma::detail::model::barrier("__syncthreads_and", site, predicate == 0) == 0 ? 1 : 0;
}
inline int __syncthreads_or(int predicate, WAVEMMA_SITE) {
  return wavemma::detail::model::barrier("__syncthreads_or", site, predicate != 0) != 0 ? 1 : 0;
}

inline void __syncwarp(unsigned long long mask = ~0ULL, WAVEMMA_SITE) {
  wavemma::detail::model::require_own_lane("__syncwarp", site, mask);
  wavemma::detail::model::exchange("__syncwarp", site, 0, mask);
}

inline unsigned long long __activemask(WAVEMMA_SITE) {
  return wavemma::detail::model::vote("__activemask", site, true, 0);
}

// `result` follows from the `ayes`: the lanes whose predicate was `sought`.
#define WAVEMMA_VOTE(Result, name, sought, result)                                              \
  inline Result name(int predicate, WAVEMMA_SITE) {                                             \
    const auto ayes = wavemma::detail::model::vote(#name, site, (predicate != 0) == sought, 0); \
    return result;                                                                              \
  }                                                                                             \
  template <class Mask>                                                                         \
  Result name##_sync(Mask mask, int predicate, WAVEMMA_SITE) {                                  \
    namespace model = wavemma::detail::model;                                                   \
    const auto ayes =                                                                           \
        model::vote(#name "_sync", site, (predicate != 0) == sought, model::wide_mask(mask));   \
    return result;                                                                              \
  }
WAVEMMA_VOTE(unsigned long long, __ballot, true, ayes)
WAVEMMA_VOTE(int, __any, true, ayes != 0 ? 1 : 0)
WAVEMMA_VOTE(int, __all, false, ayes == 0 ? 1 : 0)
#undef WAVEMMA_VOTE

// `source` is the lane to read, from this lane's id (`self`) and its place (`rank`) in its group.
#define WAVEMMA_SHUFFLE(name, Operand, source)                                                     \
  template <class Mask, class T>                                                                   \
  T name##_sync(Mask mask, T value, Operand operand, int width = warpSize, WAVEMMA_SITE) {         \
    namespace model = wavemma::detail::model;                                                      \
    model::check_width(#name, site, width);                                                        \
    const unsigned self = __lane_id();                                                             \
    const auto size = static_cast<unsigned>(width);                                                \
    const unsigned rank = self % size;                                                             \
    const auto step = static_cast<unsigned>(operand);                                              \
    return model::read_lane(#name, site, value, static_cast<int>(source), model::wide_mask(mask)); \
  }                                                                                                \
  template <class T>                                                                               \
  T name(T value, Operand operand, int width = warpSize, WAVEMMA_SITE) {                           \
    return name##_sync(0ULL, value, operand, width, site);                                         \
  }
WAVEMMA_SHUFFLE(__shfl, int, self - rank + step % size)
WAVEMMA_SHUFFLE(__shfl_up, unsigned, step <= rank ? self - step : self)
WAVEMMA_SHUFFLE(__shfl_down, unsigned, step < size - rank ? self + step : self)
WAVEMMA_SHUFFLE(__shfl_xor, int, (self ^ step) < self - rank + size ? self ^ step : self)
#undef WAVEMMA_SHUFFLE

[[noreturn]] inline void __trap(WAVEMMA_SITE) {
  wavemma::detail::model::fail({site, "the kernel called __trap", "See the condition before it."});
}

#undef WAVEMMA_SITE
