// Which thread of the program a real lane stands for. The real block is twice as long in x.
#pragma once

#include <wavemma/target/back_end.hpp>

namespace wavemma::detail::mirror {

inline constexpr bool active = lane_count == 64;
inline constexpr unsigned copies = active ? 2 : 1;
inline constexpr unsigned most_real_threads = 1024;

#if defined(WAVEMMA_AMD_DEVICE) && !defined(__GFX8__) && !defined(__GFX9__)
static_assert(!active, "--warp32: this GPU has 32-lane waves. Build without -mwavefrontsize64.");
#endif

WAVEMMA_DEVICE dim3 block() {
  return {__builtin_amdgcn_workgroup_size_x() / copies, __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}

/// The index in the block at which the caller's warp starts.
WAVEMMA_DEVICE unsigned first_thread() {
  return static_cast<unsigned>(thread_index()) / lane_count * 32;
}

/// Threads in the caller's warp: 32, but for the last of a block that is not a multiple of that.
WAVEMMA_DEVICE unsigned warp_threads() {
  const dim3 size = block();
  return lesser((size.x * size.y * size.z) - first_thread(), 32U);
}

/// Whether the lane is the first of the two that stand for its thread.
WAVEMMA_DEVICE bool is_original() {
  return !active || static_cast<unsigned>(lane_index()) < warp_threads();
}

WAVEMMA_DEVICE unsigned lane() { return lane_index() - (is_original() ? 0 : warp_threads()); }

WAVEMMA_DEVICE dim3 thread() {
  const dim3 real(__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
                  __builtin_amdgcn_workitem_id_z());
  if (!active) return real;
  const dim3 size = block();
  if (size.x % 32 == 0) return {(real.x / 64 * 32) + (real.x % 32), real.y, real.z};
  const unsigned index = first_thread() + lane();
  return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

/// The first argument of __launch_bounds__, in real threads. The others are only hints.
template <class... Hints>
WAVEMMA_CONSTEXPR unsigned real_bound(unsigned threads, Hints... /*hints*/) {
  return lesser(threads * copies, most_real_threads);
}

}  // namespace wavemma::detail::mirror
