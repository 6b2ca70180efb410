// Atomics, volatile accesses and fences: how waves order each other without a barrier.
#pragma once

#include <wavemma_model/race_detector.hpp>

#include <map>

namespace wavemma::detail::model {

/// What has been released through each address. Whoever reads the address acquires it.
class flags {
 public:
  /// Before an atomic or volatile access. Without `releases` it hands on only what was fenced.
  static void before(const access& made, bool releases) {
    workgroup& group = this_workgroup();
    if (made.kind != use::volatile_write) polls::poll(made);
    if (!group.checks()) return;
    group.acquire_now();
    race_detector::check(made, group.memory());
    if (is_read(made.kind)) return;
    const own_accesses own;
    const int wave = group.running_wave().id;
    const history* const fenced = group.order().fenced(wave);
    if (fenced == nullptr && !releases) return;
    const std::lock_guard lock(mutex_);
    history& flag = released()[made.address];
    flag.join(releases ? group.order().so_far(wave) : *fenced);
    in_use_ = true;
  }

  /// After one that has read.
  static void after(const void* address) {
    if (!in_use_) return;
    const own_accesses own;
    const std::lock_guard lock(mutex_);
    const auto found = released().find(address);
    if (found != released().end()) this_workgroup().order().acquire(this_wave().id, found->second);
  }

  WAVEMMA_UNWATCHED static void fence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (workgroup::current == nullptr) return;
    this_workgroup().acquire_now();
    this_workgroup().order().fence(this_wave().id);
    // As in lockstep, the other lanes reach their fences before this one sets a flag.
    yield();
  }

  static void end_launch() {
    if (in_use_.exchange(false)) released().clear();
  }

 private:
  static std::map<const void*, history>& released() {
    static auto* const all = new std::map<const void*, history>;
    return *all;
  }

  static inline std::mutex mutex_;
  static inline std::atomic<bool> in_use_{false};
};

/// Whether the thread runs a kernel's own code, and not the host's or the model's.
[[gnu::always_inline]] inline bool in_kernel_code() {
  return workgroup::current != nullptr && workgroup::current->in_lane() && !own_accesses::active &&
         !workgroup::current->running_lane().in_transfer;
}

}  // namespace wavemma::detail::model
