// Loops that poll memory: they must let other lanes run, and be reported if they cannot end.
#pragma once

#include <wavemma_model/bounds.hpp>

#include <ctime>

namespace wavemma::detail::model {

inline constexpr int most_workers = 256;

/// Lanes are not preempted, so one that may be polling lets the others run now and then.
class polls {
 public:
  /// Some lane has done something other than poll.
  [[gnu::always_inline]] static void note_progress() {
    ++lane_scheduler::activity;
    if (!__atomic_load_n(&stirred_, __ATOMIC_RELAXED))
      __atomic_store_n(&stirred_, true, __ATOMIC_RELAXED);
  }

  /// Two runs of a workgroup then take the same turns.
  static void begin_run() { calls_ = 0; }

  static void pause_sometimes() {
    if (++calls_ % 16 == 0 && workgroup::current != nullptr) yield();
  }

  static void poll(const access& made) {
    ++lane_scheduler::activity;
    pause_sometimes();
    if (++polls_ % 1024 != 0) return;
    sched_yield();  // What it waits for may be on a thread that has no core.
    check_progress(made);
  }

  /// `start_more` starts workgroups beside those that run, and gives the number that then do.
  static void begin_launch(int workers, int (*start_more)()) {
    workers_ = first_workers_ = workers;
    start_more_ = start_more;
  }
  [[gnu::always_inline]] static int workers() {
    return __atomic_load_n(&workers_, __ATOMIC_RELAXED);
  }

 private:
  /// The thread's own time, so that neither a debugger nor a busy machine counts.
  static long milliseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (time.tv_sec * 1000) + (time.tv_nsec / 1000000);
  }

  static void check_progress(const access& made) {
    const own_accesses own;
    if (__atomic_exchange_n(&stirred_, false, __ATOMIC_RELAXED)) ++steps_;
    const std::uint64_t now = steps_ + workgroup::started;
    if (std::exchange(seen_, now) != now) idle_since_ = milliseconds();
    const long idle = milliseconds() - idle_since_;
    if (idle < 2) return;
    // On a GPU, the workgroup that it waits for would be running already.
    if (const int running = start_more_(); running > workers()) {
      __atomic_store_n(&workers_, running, __ATOMIC_RELAXED);
      note_progress();
      return;
    }
    if (idle * workers() < settings().wait_ms * first_workers_ || !this_workgroup().checks())
      return;
    const auto [name, site] = places::describe(made.where);
    fail({site,
          text("%s has polled memory for %ld ms in which no lane did anything else", name,
               settings().wait_ms),
          "Nobody is left to end this wait. If it is for a workgroup that has not started, launch "
          "fewer: the model holds 256 at once, with 16384 threads in all."});
  }

  static inline int workers_ = 0;
  static inline int first_workers_ = 0;
  static inline int (*start_more_)() = nullptr;
  static inline bool stirred_ = false;
  static inline std::atomic<std::uint64_t> steps_{0};
  static inline thread_local unsigned calls_ = 0;
  static inline thread_local unsigned polls_ = 0;
  static inline thread_local std::uint64_t seen_ = 0;
  static inline thread_local long idle_since_ = 0;
};

}  // namespace wavemma::detail::model
