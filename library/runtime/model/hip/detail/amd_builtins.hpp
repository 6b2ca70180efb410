// The builtins of AMD's compiler that kernels use beside fragments.
#pragma once

#include <hip/detail/atomics.hpp>
#include <hip/detail/collectives.hpp>

#include <cmath>

#if !defined(__clang__)
#define __builtin_assume(condition) static_cast<void>(sizeof(!(condition)))
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) static_cast<void>(*(address) = (value))
#endif

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

// Lanes.

template <class T>
T __builtin_amdgcn_readfirstlane(T value, WAVEMMA_SITE) {
  namespace model = wavemma::detail::model;
  std::uint64_t bits = 0;
  static_assert(sizeof(T) <= sizeof bits);
  std::memcpy(&bits, &value, sizeof(T));
  const model::wave& met = model::exchange("readfirstlane", site, bits);
  std::memcpy(static_cast<void*>(&value), &met.values[model::first_of(met.gave)], sizeof(T));
  return value;
}
template <class T>
T __builtin_amdgcn_readlane(T value, int lane, WAVEMMA_SITE) {
  return wavemma::detail::model::read_lane("readlane", site, value, lane & (warpSize - 1), 0);
}
inline int __builtin_amdgcn_ds_bpermute(int byte, int value, WAVEMMA_SITE) {
  return wavemma::detail::model::read_lane("ds_bpermute", site, value, (byte >> 2) & (warpSize - 1),
                                           0);
}
inline unsigned __builtin_amdgcn_ballot_w32(bool predicate, WAVEMMA_SITE) {
  return static_cast<unsigned>(__ballot(predicate, site));
}
inline std::uint64_t __builtin_amdgcn_ballot_w64(bool predicate, WAVEMMA_SITE) {
  return __ballot(predicate, site);
}
inline unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned base) {
  return base + static_cast<unsigned>(__builtin_popcountll(mask & ((1ULL << __lane_id()) - 1)));
}
inline unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned base) {
  return base +
         static_cast<unsigned>(__builtin_popcountll(mask & (((1ULL << __lane_id()) - 1) >> 32U)));
}
constexpr unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }

// Order.

inline void __builtin_amdgcn_s_barrier(WAVEMMA_SITE) {
  wavemma::detail::model::barrier("s_barrier", site);
}
inline void __builtin_amdgcn_wave_barrier(WAVEMMA_SITE) {
  wavemma::detail::model::exchange("wave_barrier", site, 0, ~0ULL);
}
template <class... AddressSpaces>
void __builtin_amdgcn_fence(int order, const char* scope, AddressSpaces... /*spaces*/) {
  const bool within_wave = std::strncmp(scope, "wavefront", 9) == 0;
  if (order < __ATOMIC_RELEASE || within_wave) return;
  std::strncmp(scope, "workgroup", 9) == 0 ? __threadfence_block() : __threadfence();
}
inline void __builtin_amdgcn_s_sleep(int /*length*/) {
  wavemma::detail::model::polls::pause_sometimes();
}

// These only steer the GPU's schedule, and every plain access of the model has finished at once.
inline void __builtin_amdgcn_s_waitcnt(int /*counts*/) {}
inline void __builtin_amdgcn_s_setprio(int /*priority*/) {}
inline void __builtin_amdgcn_sched_barrier(int /*mask*/) {}
inline void __builtin_amdgcn_sched_group_barrier(int /*mask*/, int /*size*/, int /*id*/) {}
inline void __builtin_amdgcn_iglp_opt(int /*strategy*/) {}

#undef WAVEMMA_SITE

// Arithmetic.

/// A selector of 0 to 7 picks a byte, and 8 to 11 the sign of a half. 12 is 0, and more is 0xFF.
inline unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selectors) {
  const std::uint64_t both = (std::uint64_t{high} << 32U) | low;
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned selector = (selectors >> shift) & 0xFFU;
    std::uint64_t byte = selector == 12 ? 0 : 0xFF;
    if (selector < 12) {
      byte = selector < 8 ? both >> (8 * selector)
                          : 0xFF * ((both >> ((16 * (selector - 8)) + 15)) & 1U);
    }
    result |= static_cast<unsigned>(byte & 0xFFU) << shift;
  }
  return result;
}
inline unsigned __builtin_amdgcn_alignbit(unsigned high, unsigned low, unsigned shift) {
  return static_cast<unsigned>(((std::uint64_t{high} << 32U) | low) >> (shift % 32));
}
inline float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
inline float __builtin_amdgcn_rsqf(float x) { return 1 / std::sqrt(x); }
inline float __builtin_amdgcn_exp2f(float x) { return x < -126 ? 0 : std::exp2(x); }
