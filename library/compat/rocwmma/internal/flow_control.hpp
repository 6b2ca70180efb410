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

/// A fence, whatever the counts: they would assume how many instructions each load takes.
template <int32_t VectorMemory, int32_t SharedMemory>
struct Waitcnt {
  WAVEMMA_DEVICE static void exec() { __threadfence_block(); }
};

}  // namespace rocwmma
