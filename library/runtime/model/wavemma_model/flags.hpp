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
    group.deferred().acquire_now();
    if (!shared_memory::holds(made.address) && device_memory::block_near(made.address) == nullptr) {
      replay::of_this_thread().forbid();
    }
    race_detector::check(made, group.memory());
    if (is_read(made.kind)) return;
    const own_accesses own;
    const int wave = group.running_wave().id;
    ordering& order = group.order();
    if (const history* const near = order.fenced(wave, reach::workgroup)) {
      release({made.address, order.group()}, *near);
    }
    if (releases) {
      release({made.address, 0}, order.so_far(wave));
    } else if (const history* const fenced = order.fenced(wave, reach::device)) {
      release({made.address, 0}, *fenced);
    }
  }

  /// After one that has read.
  static void after(const void* address) {
    if (!in_use_) return;
    const own_accesses own;
    const std::lock_guard lock(mutex_);
    ordering& order = this_workgroup().order();
    for (const std::uint32_t group : {0U, order.group()}) {
      const auto found = released().find({address, group});
      if (found != released().end()) order.acquire(this_wave().id, found->second);
    }
  }

  WAVEMMA_UNWATCHED static void fence(reach to = reach::device) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (workgroup::current == nullptr) return;
    this_workgroup().deferred().acquire_now();
    this_workgroup().order().fence(this_wave().id, to);
    // As in lockstep, the other lanes reach their fences before this one sets a flag.
    yield();
  }

  /// Says whether the launch released anything.
  static bool end_launch() {
    if (!in_use_.exchange(false)) return false;
    released().clear();
    return true;
  }

 private:
  /// A flag's address, and the only workgroup that may acquire, or else 0.
  using key = std::pair<const void*, std::uint32_t>;

  static std::map<key, history>& released() {
    static auto* const all = new std::map<key, history>;
    return *all;
  }

  static void release(const key& flag, const history& done) {
    const std::lock_guard lock(mutex_);
    released()[flag].join(done);
    in_use_ = true;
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
