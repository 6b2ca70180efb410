// Counters in global memory that the workgroups of one GPU share. A wave calls these together, and
// its first lane does the work. Under nvcc that takes no branch, after which ptxas would doubt that
// the lanes are together, and keep wgmma's operands out of the scalar registers.
#pragma once

#include <wavemma/target/back_end.hpp>

namespace wavemma::detail {

/// The first lane's answer.
WAVEMMA_DEVICE bool first_lane_says(bool answer) {
#if defined(WAVEMMA_CUDA)
  return __any_sync(~0U, answer && lane_index() == 0) != 0;
#else
  return detail::shuffle(answer ? 1 : 0, 0, lane_count - 1) != 0;
#endif
}

/// Replaces the counter if it is `expected`, and gives the first lane what it was.
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes there.
WAVEMMA_DEVICE wide_uint swap_counter(wide_uint* counter, wide_uint expected, wide_uint desired) {
#if defined(WAVEMMA_CUDA)
  asm volatile(
      "{ .reg .pred p; setp.eq.s32 p, %3, 0; @p atom.relaxed.gpu.global.cas.b64 %0, [%1], %0, %2; }"
      : "+l"(expected)
      : "l"(counter), "l"(desired), "r"(lane_index())
      : "memory");
#elif defined(__HIP__)
  if (lane_index() == 0 && acts()) {
    __scoped_atomic_compare_exchange_n(counter, &expected, desired, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }
#else
  if (lane_index() == 0) {
    __atomic_compare_exchange_n(counter, &expected, desired, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
  }
#endif
  return expected;
}

/// After `swap_counter`: acquires the writes of those who have stepped the counter.
WAVEMMA_DEVICE void acquire_after_swap() {
#if defined(WAVEMMA_CUDA)
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#elif defined(__HIP__)
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
#endif
}

/// Adds one, and gives the first lane what it was. It releases earlier writes, and acquires
/// others'.
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes there.
WAVEMMA_DEVICE wide_uint step_counter(wide_uint* counter) {
  wide_uint before = 0;
#if defined(WAVEMMA_CUDA)
  asm volatile(
      "{ .reg .pred p; setp.eq.s32 p, %2, 0; @p atom.acq_rel.gpu.global.add.u64 %0, [%1], 1; }"
      : "+l"(before)
      : "l"(counter), "r"(lane_index())
      : "memory");
#elif defined(__HIP__)
  if (lane_index() == 0 && acts()) {
    before = __scoped_atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE);
  }
#else
  if (lane_index() == 0) before = __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL);
#endif
  return before;
}

}  // namespace wavemma::detail
