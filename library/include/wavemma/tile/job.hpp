// A kernel's pieces of work. A schedule hands them out by `bool next(job&)`, and its copies hand
// out the same ones.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma {

/// Some steps along K for one tile of the result.
struct job {
  int row = 0;         ///< The tile's first row.
  int col = 0;         ///< Its first column.
  int batch = 0;       ///< Which matrix of a batch.
  int first_step = 0;  ///< The first step.
  int steps = 0;       ///< How many, perhaps none.
  int share = 0;       ///< Which of the jobs that share the tile this is, in the order of K.
  int shares = 1;      ///< How many there are.
  int slot = 0;        ///< The first of as many slots of `join_memory`, which are the tile's own.
  bool late = false;   ///< A hint that the other shares will have finished before this one.
};

/// A schedule of one job, which lets the compiler see that the job never changes.
template <class Job = job>
class single_job {
 public:
  /// A schedule may name, as this, a class that adds to `job`.
  using job_type = Job;

  /// Hands out `only`, once.
  WAVEMMA_DEVICE explicit single_job(const Job& only) : only_(only) {}

  /// Gives the job the first time, and then returns false.
  WAVEMMA_DEVICE bool next(Job& result) {
    result = only_;
    const bool fresh = fresh_;
    fresh_ = false;
    return fresh;
  }

 private:
  Job only_;
  bool fresh_ = true;
};

namespace detail {

template <class Schedule, class = void>
struct job_for : type_is<job> {};
template <class Schedule>
struct job_for<Schedule, decltype(void(sizeof(typename Schedule::job_type)))>
    : type_is<typename Schedule::job_type> {};

template <class Schedule, class PushStep>
class job_feed {
  using job_type = typename job_for<Schedule>::type;
  static constexpr bool is_single = is_same<Schedule, single_job<job_type>>;

 public:
  WAVEMMA_DEVICE job_feed(const Schedule& schedule, const PushStep& push_step)
      : schedule_(schedule), push_step_(push_step) {
    if constexpr (is_single) take_job();
  }

  template <class Push>
  WAVEMMA_DEVICE bool operator()(Push push) {
    while (!WAVEMMA_LIKELY(step_ != end_)) {
      if (is_single || !take_job()) return false;
    }
    WAVEMMA_INLINED push_step_(push, job_, step_++);
    return true;
  }

  /// Every step at once, in a loop that is much tighter than one around the call above.
  template <class Push, class BeforeJob>
  WAVEMMA_DEVICE void drain(Push push, BeforeJob before_job) {
    while (step_ != end_ || take_job()) {
      before_job();
      WAVEMMA_NO_UNROLL
      for (; step_ != end_; ++step_) WAVEMMA_INLINED push_step_(push, job_, step_);
    }
  }

 private:
  WAVEMMA_DEVICE bool take_job() {
    if (!schedule_.next(job_)) return false;
    step_ = job_.first_step;
    end_ = step_ + job_.steps;
    return true;
  }

  Schedule schedule_;
  PushStep push_step_;
  job_type job_;
  int step_ = 0;
  int end_ = 0;
};

template <class Feed>
inline constexpr bool is_job_feed = false;
template <class Schedule, class PushStep>
inline constexpr bool is_job_feed<job_feed<Schedule, PushStep>> = true;

}  // namespace detail

/// A stream's feed that calls `push_step(push, job, step)` for each step of each job of a copy of
/// `schedule`. That function calls `push` once.
template <class Schedule, class PushStep>
WAVEMMA_DEVICE detail::job_feed<Schedule, PushStep> feed_of(const Schedule& schedule,
                                                            PushStep push_step) {
  return {schedule, push_step};
}

}  // namespace wavemma
