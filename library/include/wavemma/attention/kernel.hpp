// The kernel of the forward and the backward passes: a stream, and the jobs that run on it.
#pragma once

#include <wavemma/attention/jobs.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Hands out jobs, a grid's width apart. `plan(job)` chooses each one's blocks and steps.
template <class Config, class Plan>
class attention_schedule {
 public:
  using job_type = attention_job;

  WAVEMMA_DEVICE attention_schedule(const attention_problem& problem, const block_order& order,
                                    Plan plan)
      : problem_(&problem), order_(&order), plan_(plan) {}

  WAVEMMA_DEVICE bool next(attention_job& j) {
    while (round_ + own_ < static_cast<uint32_t>(order_->places)) {
      j = problem_->job_at(*order_, static_cast<int>(round_ + own_), second_, Config::rows,
                           Config::keeps_keys);
      second_ = Config::mapped && order_->folded && !second_;
      if (!second_) {
        // The places shift from round to round, or one workgroup would get all the short jobs.
        round_ += gridDim.x;
        own_ += gridDim.x * 3 / 8;
        own_ -= own_ >= gridDim.x ? gridDim.x : 0;
      }
      if (j.row < (Config::keeps_keys ? j.keys : j.queries).count) {
        WAVEMMA_INLINED plan_(j);
        return true;
      }
      if constexpr (!Config::mapped) break;
    }
    return false;
  }

 private:
  const attention_problem* problem_;
  const block_order* order_;
  Plan plan_;
  uint32_t round_ = 0;
  uint32_t own_ = blockIdx.x;
  bool second_ = false;
};

/// `with.run` for each job, on the stages that `with.push_step` fills.
template <class Config, class Arguments>
WAVEMMA_DEVICE void run_jobs(const Arguments& with) {
  auto& memory = wavemma::dynamic_shared<typename Config::memory>();
  const auto run_all = [&](auto schedule) WAVEMMA_LAMBDA {
    const auto push_step = [&](auto push, const attention_job& j, int step)
                               WAVEMMA_LAMBDA { with.push_step(push, j, step); };
    const auto work = [&](auto& stages) WAVEMMA_LAMBDA {
      typename Config::writer writer(memory);
      for (attention_job j; schedule.next(j);) {
        with.run(j, stages, writer);
        // Or ptxas thinks that lanes may go on apart, and keeps nothing in uniform registers.
        if constexpr (Config::mapped) wave_barrier(call_site::here());
      }
    };
    Config::stream::template run<Config::wave_pace>(memory, wavemma::feed_of(schedule, push_step),
                                                    work);
  };
  const auto plan = [&](attention_job& j) WAVEMMA_LAMBDA { with.plan(j); };
  attention_schedule<Config, plain<decltype(plan)>> schedule(with.problem, with.order, plan);
  if constexpr (Config::mapped) {
    run_all(schedule);
  } else if (attention_job only; schedule.next(only)) {
    run_all(single_job<attention_job>(only));
  }
}

template <class Config, class Arguments>
__global__ void __launch_bounds__(Config::stream::block_threads,
                                  Config::shape.has(attention_trait::two_a_unit) ? 2 : 1)
    attention_kernel([[maybe_unused]] const WAVEMMA_IN_PLACE Arguments with) {
  if constexpr (Config::compiled_here) {
    detail::run_jobs<Config>(with);
  } else {
    trap();
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
