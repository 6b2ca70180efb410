// cuda::pipeline. A thread's own is CUDA's pipeline primitives; a shared one has two barriers for
// each stage.
#pragma once

#include <wavemma_cuda/barrier.hpp>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

namespace wavemma::detail {

template <cuda::thread_scope Scope>
struct pipeline_stage {
  cuda::barrier<Scope> produced;
  cuda::barrier<Scope> consumed;
};

/// A thread's way round the stages.
struct pipeline_place {
  unsigned stage = 0;
  bool parity = false;

  WAVEMMA_DEVICE void advance(unsigned stages) {
    stage = stage + 1 == stages ? 0 : stage + 1;
    parity = parity != (stage == 0);
  }
};

template <class Group, class State>
WAVEMMA_DEVICE State* start_pipeline(const Group& group, State* state, unsigned producers,
                                     unsigned consumers) {
  if (group.thread_rank() == 0) {
    for (auto& stage : state->stages) {
      init(&stage.produced, producers);
      init(&stage.consumed, consumers);
    }
  }
  group.sync();
  return state;
}

/// An AMD wave runs one branch at a time, so its lanes would wait for each other for ever.
WAVEMMA_DEVICE void require_one_role(bool produces, [[maybe_unused]] call_site site) {
#if defined(WAVEMMA_MODEL)
  const auto has = [&](bool role) { return model::vote("make_pipeline", site, role, 0) != 0; };
  if (cuda_device::is_amd && has(produces) && has(!produces)) {
    model::fail({site, "a wave of this pipeline has both producers and consumers",
                 "Give each role whole waves, or let every thread have both roles."});
  }
#else
  if (__builtin_amdgcn_ballot_w64(produces) != 0 && __builtin_amdgcn_ballot_w64(!produces) != 0)
    __trap();
#endif
}

}  // namespace wavemma::detail

namespace cuda {

enum class pipeline_role { producer, consumer };

template <thread_scope Scope, std::uint8_t Stages>
struct pipeline_shared_state {
  wavemma::detail::pipeline_stage<Scope> stages[Stages];
  unsigned producers;
};

template <thread_scope Scope>
class pipeline {
 public:
  template <std::uint8_t Stages>
  WAVEMMA_DEVICE pipeline(pipeline_shared_state<Scope, Stages>* state)
      : stages_(&state->stages[0]), count_(Stages) {}

  // In the first round, the phase before counts as over.
  WAVEMMA_DEVICE void producer_acquire() {
    stages_[head_.stage].consumed.wait_parity(!head_.parity);
  }
  WAVEMMA_DEVICE void producer_commit() {
    stages_[head_.stage].produced.arrive();
    head_.advance(count_);
  }
  WAVEMMA_DEVICE void consumer_wait() { stages_[tail_.stage].produced.wait_parity(tail_.parity); }
  WAVEMMA_DEVICE void consumer_release() {
    stages_[tail_.stage].consumed.arrive();
    tail_.advance(count_);
  }

 private:
  wavemma::detail::pipeline_stage<Scope>* stages_;
  unsigned count_;
  wavemma::detail::pipeline_place head_;
  wavemma::detail::pipeline_place tail_;
};

template <>
class pipeline<thread_scope_thread> {
 public:
  WAVEMMA_DEVICE void producer_acquire() {}
  WAVEMMA_DEVICE void producer_commit() {
    __pipeline_commit();
    ++pending_;
  }
  WAVEMMA_DEVICE void consumer_wait() { wait_prior(pending_ > 0 ? pending_ - 1 : 0); }
  WAVEMMA_DEVICE void consumer_release() {}

  /// For `pipeline_consumer_wait_prior`.
  WAVEMMA_DEVICE void wait_prior(unsigned left) {
    __pipeline_wait_prior(left);
    pending_ = wavemma::detail::lesser(pending_, left);
  }

 private:
  unsigned pending_ = 0;
};

WAVEMMA_DEVICE pipeline<thread_scope_thread> make_pipeline() { return {}; }

/// Every thread both produces and consumes.
template <class Group, thread_scope Scope, std::uint8_t Stages>
WAVEMMA_DEVICE pipeline<Scope> make_pipeline(const Group& group,
                                             pipeline_shared_state<Scope, Stages>* state) {
  return wavemma::detail::start_pipeline(group, state, group.size(), group.size());
}

template <class Group, thread_scope Scope, std::uint8_t Stages>
WAVEMMA_DEVICE pipeline<Scope> make_pipeline(
    const Group& group, pipeline_shared_state<Scope, Stages>* state, pipeline_role role,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::require_one_role(role == pipeline_role::producer, site);
  if (group.thread_rank() == 0) state->producers = 0;
  group.sync();
  if (role == pipeline_role::producer) atomicAdd(&state->producers, 1U);
  group.sync();
  return wavemma::detail::start_pipeline(group, state, state->producers,
                                         group.size() - state->producers);
}

/// The group's first `producers` threads produce, and the others consume.
template <class Group, thread_scope Scope, std::uint8_t Stages>
WAVEMMA_DEVICE pipeline<Scope> make_pipeline(
    const Group& group, pipeline_shared_state<Scope, Stages>* state, size_t producers,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  const bool produces = group.thread_rank() < producers;
  return cuda::make_pipeline(group, state,
                             produces ? pipeline_role::producer : pipeline_role::consumer, site);
}

template <std::uint8_t Left>
WAVEMMA_DEVICE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& pipe) {
  pipe.wait_prior(Left);
}

/// Makes the barrier's phase wait for the thread's copies so far.
template <thread_scope Scope, class Completion>
WAVEMMA_DEVICE void pipeline_producer_commit(pipeline<thread_scope_thread>& /*pipe*/,
                                             barrier<Scope, Completion>& /*barrier*/) {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

template <class Group, class Size, thread_scope Scope>
WAVEMMA_DEVICE void memcpy_async(
    const Group& group, void* to, const void* from, Size size, pipeline<Scope>& /*pipe*/,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::copies::start<Scope == thread_scope_thread>(group, to, from, size, site);
}
template <class Size, thread_scope Scope>
WAVEMMA_DEVICE void memcpy_async(
    void* to, const void* from, Size size, pipeline<Scope>& pipe,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  cuda::memcpy_async(wavemma::detail::copies::alone{}, to, from, size, pipe, site);
}

}  // namespace cuda

#include <wavemma/support/restore_macros.hpp>
