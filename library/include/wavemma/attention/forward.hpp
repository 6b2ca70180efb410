// The forward kernel: O = softmax(Q x K^T) x V.
//
// Stage i holds block i of K and block i - 1 of V. So the softmax of one block overlaps the second
// product of the block before, and a job takes one stage more than it has blocks.
#pragma once

#include <wavemma/attention/operands.hpp>

#include <utility>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Stands for a functor where there is none.
struct plain_scores {};

template <class Functor, class = void>
inline constexpr bool limits_keys = false;
template <class Functor>
inline constexpr bool
    limits_keys<Functor, decltype(void(std::declval<const Functor&>().keys(0, 0, 0, 0)))> = true;

/// Hands out blocks of queries, a grid's width apart.
template <class Config, class Functor>
class forward_schedule {
 public:
  using job_type = attention_job;

  WAVEMMA_DEVICE forward_schedule(const attention_problem& problem, const Functor& functor)
      : problem_(&problem), functor_(&functor) {}

  WAVEMMA_DEVICE bool next(attention_job& j) {
    if (index_ >= problem_->jobs(Config::rows, false)) return false;
    j = problem_->job_at(static_cast<int>(index_), Config::rows, false);
    index_ += gridDim.x;
    const int end = lesser(j.row + Config::rows, j.queries.count);
    key_range seen{j.row + j.behind, lesser(end + j.ahead, j.keys.count)};
    if constexpr (limits_keys<Functor>) {
      if (j.row >= end) return false;
      const key_range allowed = functor_->keys(j.batch, j.head, j.row, end);
      seen = {greater(seen.first, allowed.first), lesser(seen.end, allowed.end)};
    }
    j.cover(seen.first, seen.end, Config::cols);
    ++j.steps;
    return j.row < end;
  }

 private:
  const attention_problem* problem_;
  const Functor* functor_;
  uint32_t index_ = blockIdx.x;
};

/// Applies all that is not a positive scale to a block of scores, and returns the scale to go.
template <class Scores>
WAVEMMA_DEVICE float cap_scores(Scores& scores, score_scale by) {
  if (WAVEMMA_LIKELY(by.inner > 0 && by.cap == 0)) return by.inner;
  scores *= by.inner;
  if (by.cap == 0) return 1;
  scores = wavemma::map_elements(
      [](float score) WAVEMMA_LAMBDA { return wavemma::fast_tanh(score); }, scores);
  return by.cap;
}

template <class Config, class Functor>
struct forward_arguments {
  typename Config::first_source k;
  typename Config::second_source v;
  attention_tensor<const typename Config::element> q;
  attention_tensor<typename Config::element> o;
  attention_problem problem;
  Functor functor;

  /// Turns the scores from (query, key) on into weights. Returns what `online_softmax` does.
  template <class Scores>
  WAVEMMA_DEVICE bool weigh(Scores& scores, online_softmax<Scores>& softmax, const attention_job& j,
                            int query, int key) const {
    float scale = detail::cap_scores(scores, problem.capped);
    if constexpr (!is_same<Functor, plain_scores>) {
      wavemma::for_each_element(scores, [&](float& score, int row, int col) WAVEMMA_LAMBDA {
        if (query + row < j.queries.count && key + col < j.keys.count) {
          score = functor(score * scale, score_place{j.batch, j.head, query + row, key + col});
        }
      });
      scale = 1;
    }
    if (!WAVEMMA_LIKELY(j.sees_all(query, Scores::num_rows, key, Scores::num_cols))) {
      wavemma::for_each_element(scores, [&](float& score, int row, int col) WAVEMMA_LAMBDA {
        score = j.hides(query + row, key + col) ? lowest<float>() : score;
      });
    }
    return softmax.update(scores, scale);
  }

  template <class Stages>
  WAVEMMA_DEVICE void run(const attention_job& j, Stages& stages) const {
    using weights_type = typename Config::sums::part_a;
    typename Config::scores scores;
    typename Config::sums sums;
    online_softmax<typename Config::scores::part> softmax;
    const int query = j.row + scores.row();
    const kept_rows<Config> queries(problem.view_of(q, j.batch, j.head, j.queries, j.row),
                                    scores.row(), stages);
    int key = j.first_step * Config::cols;

    stages.wait();
    scores.add(queries.get(), stages.template tile<0>().transposed());
    stages.release();
    weigh(scores.wait(), softmax, j, query, key);
    auto weights = wavemma::fast_cast<weights_type>(scores.wait());
    WAVEMMA_NO_UNROLL
    for (int left = j.steps - 2; left > 0; --left) {
      key += Config::cols;
      stages.wait();
      scores.clear();
      scores.start(queries.get(), stages.template tile<0>().transposed());
      sums.start(weights, stages.template tile<1>());
      stages.template release<2>();
      auto& block = scores.template wait<1>();
      const bool shrinks = weigh(block, softmax, j, query, key);
      auto& total = sums.wait();
      stages.release();
      if (!WAVEMMA_LIKELY(!shrinks)) total *= softmax.shrink();
      weights = wavemma::fast_cast<weights_type>(block);
    }
    stages.wait();
    sums.add(weights, stages.template tile<1>());
    stages.release();

    wavemma::store_matrix_sync(problem.view_of(o, j.batch, j.head, j.queries, query),
                               softmax.normalized(sums.wait()));
    if (problem.log_sum_exp != nullptr) {
      wavemma::store_vector_sync(problem.log_sum_exp + problem.first_of(j, j.head) + query,
                                 softmax.log_sum_exp(), j.queries.count - query);
    }
  }

  template <class Schedule>
  WAVEMMA_DEVICE void run_all(Schedule schedule) const {
    const auto push_step = [this](auto push, const attention_job& j, int step) WAVEMMA_LAMBDA {
      // The first stage's V and the last one's K are not used, so they repeat what is in the cache.
      const int head = problem.group.divide(j.head);
      const int of_k = lesser(step, j.first_step + j.steps - 2) * Config::cols;
      const int of_v = greater(step - 1, j.first_step) * Config::cols;
      push(k.from(problem, j.batch, head, j.keys, of_k),
           v.from(problem, j.batch, head, j.keys, of_v));
    };
    Config::stream::template run<Config::wave_pace>(
        wavemma::dynamic_shared<typename Config::memory>(), wavemma::feed_of(schedule, push_step),
        [&](auto& stages) WAVEMMA_LAMBDA {
          for (attention_job j; schedule.next(j);) run(j, stages);
        });
  }
};

template <class Config, class Functor>
__global__ void __launch_bounds__(Config::stream::block_threads, 1) attention_kernel(
    [[maybe_unused]] const WAVEMMA_IN_PLACE forward_arguments<Config, Functor> with) {
  if constexpr (!Config::compiled_here) {
    trap();
  } else {
    forward_schedule<Config, Functor> schedule(with.problem, with.functor);
    if constexpr (Config::mapped) {
      with.run_all(schedule);
    } else if (attention_job only; schedule.next(only)) {
      with.run_all(single_job<attention_job>(only));
    }
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
