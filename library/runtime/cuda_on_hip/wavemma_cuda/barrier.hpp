// cuda::barrier, as a counter that threads poll. Copies that are bound to one finish at once.
#pragma once

#include <cuda_runtime.h>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
#include <wavemma_cuda/copies.hpp>
// clang-format on

namespace wavemma::detail {

struct no_completion {};

/// The size and alignment are CUDA's, since programs place barriers in memory that they lay out.
template <class Completion>
struct alignas(8) barrier_state {
  /// The phase's parity, above the count of arrivals to come.
  mutable unsigned pending;
  unsigned expected;
  unsigned long long unused;
  Completion completion;
  bool also_unused;
};
template <>
struct alignas(8) barrier_state<no_completion> {
  mutable unsigned pending;
  unsigned expected;
};

/// True, though the compiler cannot tell. tools/cxx/dialect.py says why.
WAVEMMA_HOST_DEVICE bool opaque_true() {
  int value = 1;  // NOLINT(misc-const-correctness): the assembly changes it.
#if defined(WAVEMMA_AMD_DEVICE)
  asm volatile("" : "+s"(value));
#endif
  return value != 0;
}

/// An AMD wave runs one branch at a time, so lanes that arrive and wait in one never let those in
/// another arrive. A GPU cannot tell that from a long wait, but the model can.
WAVEMMA_DEVICE void note_wait([[maybe_unused]] const void* barrier, [[maybe_unused]] bool parity,
                              [[maybe_unused]] call_site site) {
#if defined(WAVEMMA_MODEL)
  const model::own_accesses own;
  model::this_lane().waits_at = {barrier, parity, site};
  if (!cuda_device::is_amd || barrier == nullptr || !model::settings().checks) return;
  const model::wave& wave = model::this_wave();
  for (model::lane_mask rest = wave.alive; rest != 0; rest &= rest - 1) {
    const model::barrier_wait& other = wave.lanes[model::first_of(rest)]->waits_at;
    if (other.barrier != barrier || other.parity != parity || model::same_place(other.site, site))
      continue;
    model::fail({site,
                 model::text("lane %d of this wave waits for the same barrier at %s:%d",
                             model::first_of(rest), other.site.file, other.site.line),
                 "An AMD GPU would hang. Move arrive_and_wait out of the branches."});
  }
#endif
}

}  // namespace wavemma::detail

namespace cuda {

enum thread_scope {
  thread_scope_system,
  thread_scope_device,
  thread_scope_block,
  thread_scope_thread
};

template <thread_scope Scope, class Completion = wavemma::detail::no_completion>
class barrier {
 public:
  /// The parity of a phase.
  using arrival_token = unsigned long long;

  barrier() = default;
  WAVEMMA_HOST_DEVICE explicit barrier(ptrdiff_t expected, Completion completion = {})
      : state_(start(static_cast<unsigned>(expected), completion)) {}

  friend WAVEMMA_HOST_DEVICE void init(barrier* self, ptrdiff_t expected,
                                       Completion completion = {}) {
    self->state_.pending = self->state_.expected = static_cast<unsigned>(expected);
    if constexpr (!std::is_empty_v<Completion>) {
      __builtin_memcpy(static_cast<void*>(&self->state_.completion), &completion,
                       sizeof completion);
    }
  }

  WAVEMMA_DEVICE arrival_token arrive(ptrdiff_t count = 1) {
    fence();
    const unsigned before = atomicSub(&state_.pending, static_cast<unsigned>(count));
    if (before % phase_bit == count) {
      fence();
      if constexpr (completes) state_.completion();
      fence();
      atomicAdd(&state_.pending, phase_bit + atomicAdd(&state_.expected, 0U));
    }
    rejoin();
    return before / phase_bit;
  }

  /// Whether the latest phase of this parity is over.
  WAVEMMA_DEVICE bool try_wait_parity(bool parity) const {
    const bool over = (atomicAdd(&state_.pending, 0U) >= phase_bit) != parity;
    if (over) fence();
    return over;
  }
  WAVEMMA_DEVICE void wait_parity(bool parity) const {
    while (!try_wait_parity(parity)) __nanosleep(0);
    rejoin();
  }
  WAVEMMA_DEVICE void wait(arrival_token token) const { wait_parity(token != 0); }
  WAVEMMA_DEVICE void arrive_and_wait(
      wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
    const arrival_token token = arrive();
    wavemma::detail::note_wait(this, token != 0, site);
    wait(token);
    wavemma::detail::note_wait(nullptr, false, site);
  }
  WAVEMMA_DEVICE void arrive_and_drop() {
    atomicSub(&state_.expected, 1U);
    arrive();
  }

 private:
  using state = wavemma::detail::barrier_state<Completion>;
  static constexpr unsigned phase_bit = 1U << 31;
  static constexpr bool completes = !std::is_same_v<Completion, wavemma::detail::no_completion>;

  WAVEMMA_HOST_DEVICE static state start(unsigned count, [[maybe_unused]] Completion completion) {
    if constexpr (completes) {
      return {count, count, 0, completion, false};
    } else {
      return {count, count};
    }
  }

  /// Without this, clang may let the other lanes go on to their next wait while the last to arrive
  /// has not yet ended the phase. In lockstep it then never does.
  WAVEMMA_DEVICE static void rejoin() {
#if defined(__HIP__)
    __builtin_amdgcn_wave_barrier();
#endif
  }

  WAVEMMA_DEVICE static void fence() {
    if constexpr (Scope == thread_scope_system) __threadfence_system();
    if constexpr (Scope == thread_scope_device) __threadfence();
    if constexpr (Scope > thread_scope_device) __threadfence_block();
  }

  state state_;
};

template <class Group, class Size, thread_scope Scope, class Completion>
WAVEMMA_DEVICE void memcpy_async(const Group& group, void* to, const void* from, Size size,
                                 barrier<Scope, Completion>& /*barrier*/) {
  wavemma::detail::copies::start<false>(group, to, from, size, {});
}
template <class Size, thread_scope Scope, class Completion>
WAVEMMA_DEVICE void memcpy_async(void* to, const void* from, Size size,
                                 barrier<Scope, Completion>& bound) {
  cuda::memcpy_async(wavemma::detail::copies::alone{}, to, from, size, bound);
}

}  // namespace cuda

#include <wavemma/support/restore_macros.hpp>
