// A CUDA warp is 32 lanes: a whole wave, or either half of a 64-lane one. Every warp function is
// made of these primitives, whose masks and lane numbers count within the caller's warp.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/support/call_site.hpp>
#include <wavemma/target/mirror.hpp>

namespace wavemma::detail::warp {

inline constexpr unsigned size = 32;

#if defined(WAVEMMA_MODEL)

/// Whether `warpSize` is 64.
inline constexpr bool is_half_wave = lane_count > size;

inline unsigned lane() { return __lane_id() % size; }

/// The wave's lane at which the caller's warp starts.
inline unsigned base() { return __lane_id() & size; }

inline model::lane_mask in_wave(unsigned mask) { return model::lane_mask{mask} << base(); }

template <class T>
T read(const char* name, unsigned mask, T value, unsigned source, call_site site) {
  return model::read_lane(name, site, value, static_cast<int>(base() + source), in_wave(mask));
}

inline unsigned ballot(const char* name, unsigned mask, bool predicate, call_site site) {
  return static_cast<unsigned>(model::vote(name, site, predicate, in_wave(mask)) >> base());
}

inline unsigned active(call_site site) { return ballot("__activemask", 0, true, site); }

inline void synchronize(unsigned mask, call_site site) { __syncwarp(in_wave(mask), site); }

inline void leave_warp(const char* name, call_site site) {
  model::fail({site, model::text("%s reaches past the 32 lanes of a CUDA warp", name),
               "warpSize is 64 here: write 32, or build with --warp32."});
}

#else

inline constexpr bool is_half_wave = mirror::real_lanes > size && !mirror::active;

WAVEMMA_DEVICE unsigned lane() { return mirror::active ? mirror::lane() : __lane_id() % size; }
WAVEMMA_DEVICE unsigned base() { return is_half_wave ? __lane_id() & size : 0; }

template <class T>
WAVEMMA_DEVICE T read(const char* /*name*/, unsigned /*mask*/, T value, unsigned source,
                      call_site /*site*/) {
  static_assert(sizeof(T) <= 8,
                "A shuffle moves one number of at most 8 bytes. Shuffle the members one by one.");
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  const unsigned from = mirror::active ? mirror::real_lane_of(source) : base() + source;
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(static_cast<int>(4 * from), word);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

WAVEMMA_DEVICE unsigned ballot(const char* /*name*/, unsigned mask, bool predicate,
                               call_site /*site*/) {
  if constexpr (mirror::active) return mirror::ballot(predicate) & mask;
  return static_cast<unsigned>(__builtin_amdgcn_ballot_w64(predicate) >> base()) & mask;
}

WAVEMMA_DEVICE unsigned active(call_site site) { return ballot("", ~0U, true, site); }

// A wave runs in lockstep, so only the order of memory accesses needs keeping.
WAVEMMA_DEVICE void synchronize(unsigned /*mask*/, call_site /*site*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

WAVEMMA_DEVICE void leave_warp(const char* /*name*/, call_site /*site*/) { __builtin_trap(); }

#endif

}  // namespace wavemma::detail::warp
