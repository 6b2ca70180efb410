// Counters in global memory that the workgroups of one GPU share, and the fences that go with them.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

/// Replaces the counter if it is `expected`, and gives what it was.
WAVEMMA_DEVICE wide_uint swap_counter(wide_uint* counter, wide_uint expected, wide_uint desired) {
#if defined(WAVEMMA_CUDA)
  return atomicCAS(counter, expected, desired);
#elif defined(__HIP__)
  __scoped_atomic_compare_exchange_n(counter, &expected, desired, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return expected;
#else
  __atomic_compare_exchange_n(counter, &expected, desired, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
  return expected;
#endif
}

/// Adds one, and gives what it was.
WAVEMMA_DEVICE wide_uint step_counter(wide_uint* counter) {
#if defined(WAVEMMA_CUDA)
  return atomicAdd(counter, wide_uint{1});
#elif defined(__HIP__)
  return __scoped_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL);
#endif
}

/// `Releases` this thread's writes before it steps a counter, or else acquires others' after it.
template <bool Releases>
WAVEMMA_DEVICE void counter_fence() {
#if defined(WAVEMMA_CUDA)
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#elif defined(__HIP__)
  if constexpr (Releases) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  } else {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  }
#endif
}

}  // namespace wavemma::detail
