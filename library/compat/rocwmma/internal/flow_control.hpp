// Barriers and scheduling hints. A hint does nothing on a back end that lacks it.
#pragma once

#include <rocwmma/internal/types.hpp>
#include <wavemma/fragment/wave.hpp>

namespace rocwmma {

struct Barrier {
  WAVEMMA_DEVICE static void exec(
      wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
    wavemma::synchronize_workgroup(site);
  }
};

template <int32_t Mask = 0>
struct SchedBarrier {
  WAVEMMA_DEVICE static void exec() {
#if defined(WAVEMMA_AMD_DEVICE)
    __builtin_amdgcn_sched_barrier(Mask);
#endif
  }
};

template <int32_t Priority = 0>
struct SetPrio {
  WAVEMMA_DEVICE static void exec() {
#if defined(WAVEMMA_AMD_DEVICE)
    __builtin_amdgcn_s_setprio(Priority);
#endif
  }
};

/// Waits for all loads, since a count would assume how many instructions each takes. The greatest
/// count, 63, asks for no wait.
template <int32_t VectorMemory, int32_t SharedMemory>
struct Waitcnt {
  WAVEMMA_DEVICE static void exec() {
    // A fence alone does not wait for loads in inline assembly.
#if ROCWMMA_ARCH_GFX12 && defined(WAVEMMA_AMD_DEVICE)
    if constexpr (VectorMemory < 63) asm volatile("s_wait_loadcnt 0" ::: "memory");
    asm volatile("s_wait_dscnt 0\ns_wait_kmcnt 0" ::: "memory");
#elif defined(WAVEMMA_AMD_DEVICE)
    if constexpr (VectorMemory < 63) asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
    asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
#endif
    __threadfence_block();
  }
};

}  // namespace rocwmma
