// Runs a program's 32-thread warps on a GPU with 64 lanes.
//
// MFMA ignores the execution mask, so a warp gets a whole wave, in which two lanes stand for each
// thread. These twins do the same work in lockstep. Thread 4g + t of a warp is on the lanes
//
//   lane bit    5   4   3   2   1     0
//   holds       t1  t0  g2  g1  twin  g0
//
// so that MFMA can leave its sums where NVIDIA's mma.sync does; see amd_mma_sync.hpp.
//
// The host launches a block of x * y * z threads as 2x * y * z. Where that would be too many, it
// launches 1 * x * yz, two warps share each wave, and a matrix call ends the kernel with an error.
#pragma once

#include <wavemma/support/utility.hpp>
#include <wavemma/target/modes.hpp>

#if defined(__HIP__)
namespace wavemma::detail::mirror {

// No macro gives the wave size, but this builtin exists only in wave32.
#if defined(WAVEMMA_AMD_DEVICE) && __has_builtin(__builtin_amdgcn_ballot_w32)
inline constexpr uint32_t real_lanes = 32;
#else
inline constexpr uint32_t real_lanes = 64;
#endif

inline constexpr bool active = assumes_32_lanes && real_lanes == 64;
inline constexpr uint32_t most_real_threads = 1024;
/// Where warps share waves, the size of the block's shared memory modulo this is z - 1.
inline constexpr uint32_t most_layers = 64;

#if defined(WAVEMMA_AMD_DEVICE) && !defined(__GFX8__) && !defined(__GFX9__) && !defined(__SPIRV__)
static_assert(!active,
              "wavemma: a program with 32-lane warps needs this GPU's 32-lane waves. Build without "
              "-mwavefrontsize64, or with --no-warp32 if the program takes any wave size.");
#endif

WAVEMMA_DEVICE uint32_t real_thread() {
  const uint32_t row = (__builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y()) +
                       __builtin_amdgcn_workitem_id_y();
  return (row * __builtin_amdgcn_workgroup_size_x()) + __builtin_amdgcn_workitem_id_x();
}
WAVEMMA_DEVICE uint32_t real_lane() { return real_thread() % real_lanes; }

WAVEMMA_DEVICE bool shares_wave() { return active && __builtin_amdgcn_workgroup_size_x() == 1; }

/// The index of the caller's warp in its block.
WAVEMMA_DEVICE uint32_t warp() { return real_thread() / (shares_wave() ? 32 : real_lanes); }

/// Threads in the caller's warp: 32, but for the last of a block that is not a multiple of that.
WAVEMMA_DEVICE uint32_t warp_threads() {
  const uint32_t real = uint32_t{__builtin_amdgcn_workgroup_size_x()} *
                        __builtin_amdgcn_workgroup_size_y() * __builtin_amdgcn_workgroup_size_z();
  return lesser((active && !shares_wave() ? real / 2 : real) - (32 * warp()), 32U);
}

/// Whether the threads lie as above. If not, they come in order, and then their twins do.
WAVEMMA_DEVICE bool is_spread() {
  return active && !promises_elementwise && !shares_wave() && warp_threads() == 32;
}

/// Whether the lane is the first of those that stand for its thread.
WAVEMMA_DEVICE bool is_original() {
  const bool in_order = !active || shares_wave() || real_lane() < warp_threads();
  return is_spread() ? (real_lane() & 2U) == 0 : in_order;
}

/// The thread's index in its warp.
WAVEMMA_DEVICE uint32_t lane() {
  const uint32_t real = real_lane();
  const uint32_t spread = (real & 1U) << 2U | (real & 12U) << 1U | real >> 4U;
  const uint32_t in_order = real - (is_original() ? 0 : warp_threads());
  return (is_spread() ? spread : in_order) % 32;
}

/// The lane that is the original of this thread of the caller's warp.
WAVEMMA_DEVICE uint32_t real_lane_of(uint32_t thread) {
  const uint32_t spread = (thread >> 2U & 1U) | (thread >> 1U & 12U) | (thread & 3U) << 4U;
  return is_spread() ? spread : thread + (shares_wave() ? real_lane() & 32U : 0);
}

WAVEMMA_DEVICE uint32_t read(uint32_t word, uint32_t thread) {
  return static_cast<uint32_t>(__builtin_amdgcn_ds_bpermute(
      static_cast<int>(4 * real_lane_of(thread)), static_cast<int>(word)));
}

/// Moves each bit of `mask` to the index that has bits `Low` and `High` swapped.
template <uint32_t Low, uint32_t High, class Mask>
WAVEMMA_DEVICE Mask swap_index_bits(Mask mask) {
  constexpr uint32_t distance = (1U << High) - (1U << Low);
  constexpr auto without = [](uint32_t bit) { return ~0ULL / ((1ULL << (1U << bit)) + 1); };
  constexpr auto rising = static_cast<Mask>(~without(Low) & without(High));
  const Mask changes = (mask ^ mask >> distance) & rising;
  return mask ^ changes ^ changes << distance;
}

/// A bit for each thread of the caller's warp.
WAVEMMA_DEVICE uint32_t ballot(bool predicate) {
  const wide_uint real = __builtin_amdgcn_ballot_w64(predicate);
  const wide_uint spread = swap_index_bits<3, 4>(
      swap_index_bits<2, 4>(swap_index_bits<1, 5>(swap_index_bits<0, 4>(real))));
  const wide_uint in_order = real >> (shares_wave() ? real_lane() & 32U : 0);
  return static_cast<uint32_t>(is_spread() ? spread : in_order) & ~0U >> (32 - warp_threads());
}

#if WAVEMMA_WARP32 && !defined(WAVEMMA_RTC)
/// Host memory, which the host names here before it launches a kernel that may be refused. Each
/// source file has its own, as it has its own code object.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
[[maybe_unused]] static __attribute__((device)) int* refusal_flag;
#endif

/// Only the first call on a path costs anything, as the compiler drops the others.
WAVEMMA_DEVICE void require_own_wave() {
#if WAVEMMA_WARP32 && !defined(WAVEMMA_RTC) && defined(WAVEMMA_AMD_DEVICE)
  if (__builtin_expect(shares_wave(), false)) {
    __scoped_atomic_store_n(refusal_flag, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
    __builtin_amdgcn_endpgm();
  }
#endif
}

}  // namespace wavemma::detail::mirror
#endif
