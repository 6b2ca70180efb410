// The backward kernel. With P = softmax(S), and D each row's sum of dO * O,
//
//     dS = P * (dO x V^T - D)      dQ = dS x K      dK = dS^T x Q      dV = P^T x dO
//
// One pass keeps rows of Q and dO, and streams K and V. Another keeps K and V, streams Q and dO,
// and so has every matrix transposed. Each makes P anew, and in return nothing is added atomically,
// and the same call always gives the same bits.
#pragma once

#include <wavemma/attention/operands.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class T>
struct gradient_tensors {
  attention_tensor<const T> q, k, v, o, o_grad;
  attention_tensor<T> q_grad, k_grad, v_grad;
  /// D, like `log_sum_exp`. The pass over queries writes it.
  float* row_sums;
};

template <class Config>
struct backward_arguments {
  static constexpr bool keeps_keys = Config::made != pass::query_grads;
  /// Whether it makes the gradient of the first tensor that it keeps, and that of V.
  static constexpr bool makes_first = Config::made != pass::value_grads;
  static constexpr bool makes_values =
      Config::made == pass::value_grads || Config::made == pass::both_grads;
  using block_type = typename Config::scores::part;
  using per_query = conditional<keeps_keys, per_col<block_type>, per_row<block_type>>;

  typename Config::first_source first;
  typename Config::second_source second;
  gradient_tensors<typename Config::element> tensors;
  attention_problem problem;

  /// Where a step's block starts. Keys meet the queries of each head of their group in turn.
  struct step_place {
    int head;
    int col;
  };
  [[nodiscard]] WAVEMMA_DEVICE step_place place_of(const attention_job& j, int step) const {
    const divisor group = problem.group;
    if constexpr (!keeps_keys) return {group.divide(j.head), step * Config::cols};
    const int block = group.divide(step - j.first_step);
    return {((j.head - block) * group.value()) + step - j.first_step,
            (j.first_step + block) * Config::cols};
  }

  WAVEMMA_DEVICE void load(per_query& to, const float* all, const attention_job& j, int head,
                           int query) const {
    wavemma::load_vector_sync(to, all + problem.first_of(j, head) + query, j.queries.count - query);
  }

  /// D for this wave's queries, which it also leaves for the other passes.
  [[nodiscard]] WAVEMMA_DEVICE per_query find_row_sums(const attention_job& j, int query) const {
    typename Config::sums::part products;
    wavemma::load_matrix_sync(products,
                              problem.view_of(tensors.o, j.batch, j.head, j.queries, query));
    wavemma::combine_matrix_sync(products,
                                 problem.view_of(tensors.o_grad, j.batch, j.head, j.queries, query),
                                 [](float x, float y) WAVEMMA_LAMBDA { return x * y; });
    const auto sums = wavemma::row_sum(products);
    wavemma::store_vector_sync(tensors.row_sums + problem.first_of(j, j.head) + query, sums,
                               j.queries.count - query);
    return wavemma::fragment_cast<per_query>(sums);
  }

  /// Turns S into P, and `slopes` from dO x V^T - D into dS, for the block at (row, col).
  WAVEMMA_DEVICE void weigh(block_type& scores, [[maybe_unused]] block_type& slopes,
                            const per_query& log_sums, const attention_job& j, int row,
                            int col) const {
    float factor = problem.scale * log2_e;
    if (!WAVEMMA_LIKELY(problem.capped.cap == 0)) {
      scores = wavemma::map_elements([by = problem.capped.inner](float score)
                                         WAVEMMA_LAMBDA { return wavemma::fast_tanh(score * by); },
                                     scores);
      if constexpr (makes_first) slopes *= 1.0F - (scores * scores);
      factor = problem.capped.cap * log2_e;
    }
    const auto weight = [=](float score, float offset) WAVEMMA_LAMBDA {
      return wavemma::fast_exp2((score * factor) - offset);
    };
    scores = wavemma::map_elements(weight, scores, log_sums * float{log2_e});
    constexpr int queries = keeps_keys ? block_type::num_cols : block_type::num_rows;
    constexpr int keys = keeps_keys ? block_type::num_rows : block_type::num_cols;
    if (!WAVEMMA_LIKELY(
            j.sees_all(keeps_keys ? col : row, queries, keeps_keys ? row : col, keys))) {
      wavemma::for_each_element(scores, [&](float& own, int down, int across) WAVEMMA_LAMBDA {
        const bool hidden =
            keeps_keys ? j.hides(col + across, row + down) : j.hides(row + down, col + across);
        own = hidden ? 0 : own;
      });
    }
    if constexpr (makes_first) slopes *= scores;
  }

  template <class Stages>
  WAVEMMA_DEVICE void run(const attention_job& j, Stages& stages) const {
    using weights_type = typename Config::sums::part_a;
    typename Config::scores scores;
    typename Config::scores slopes;
    const int row = j.row + scores.row();
    const auto own = [&](const auto& tensor, int from) WAVEMMA_LAMBDA {
      return problem.view_of(tensor, j.batch, j.head, keeps_keys ? j.keys : j.queries, from);
    };
    per_query log_sums;
    per_query row_sums;
    if constexpr (!keeps_keys) {
      load(log_sums, problem.log_sum_exp, j, j.head, row);
      row_sums = find_row_sums(j, row);
    }
    const kept_rows<Config, 0> first_rows(own(keeps_keys ? tensors.k : tensors.q, j.row),
                                          scores.row(), stages);
    // With no rows, nothing is read.
    const kept_rows<Config, 1> second_rows(
        own(keeps_keys ? tensors.v : tensors.o_grad, makes_first ? j.row : longest_sequence),
        scores.row(), stages);

    typename Config::sums first_grads;
    typename Config::sums value_grads;
    WAVEMMA_NO_UNROLL
    for (int step = j.first_step; step < j.first_step + j.steps; ++step) {
      const step_place at = place_of(j, step);
      if constexpr (keeps_keys) {
        load(log_sums, problem.log_sum_exp, j, at.head, at.col);
        if constexpr (makes_first) load(row_sums, tensors.row_sums, j, at.head, at.col);
      }
      stages.wait();
      scores.clear();
      slopes.clear();
      scores.start(first_rows.get(), stages.template tile<0>().transposed());
      if constexpr (makes_first) {
        slopes.start(second_rows.get(), stages.template tile<1>().transposed());
        slopes.wait() -= row_sums;
      }
      weigh(scores.wait(), slopes.wait(), log_sums, j, row, at.col);
      const auto weights = wavemma::fast_cast<weights_type>(scores.wait());
      const auto changes = wavemma::fast_cast<weights_type>(slopes.wait());
      if constexpr (makes_values) value_grads.start(weights, stages.template tile<1>());
      if constexpr (makes_first) first_grads.start(changes, stages.template tile<0>());
      stages.release();
    }

    if constexpr (makes_first) {
      wavemma::store_matrix_sync(own(keeps_keys ? tensors.k_grad : tensors.q_grad, row),
                                 first_grads.wait() * problem.scale);
    }
    if constexpr (makes_values)
      wavemma::store_matrix_sync(own(tensors.v_grad, row), value_grads.wait());
  }

  WAVEMMA_DEVICE void run_job() const {
    attention_job j = problem.job_at(static_cast<int>(blockIdx.x), Config::rows, keeps_keys);
    const row_span streamed_rows = keeps_keys ? j.queries : j.keys;
    const int end = lesser(j.row + Config::rows, (keeps_keys ? j.keys : j.queries).count);
    if (j.row >= end) return;
    j.cover(j.row + (keeps_keys ? -j.ahead : j.behind),
            lesser(end + (keeps_keys ? -j.behind : j.ahead), streamed_rows.count), Config::cols);
    if constexpr (keeps_keys) j.steps *= problem.group.value();

    const auto push_step = [&](auto push, const attention_job& own, int step) WAVEMMA_LAMBDA {
      const step_place at = place_of(own, step);
      push(first.from(problem, own.batch, at.head, streamed_rows, at.col),
           second.from(problem, own.batch, at.head, streamed_rows, at.col));
    };
    Config::stream::run(wavemma::dynamic_shared<typename Config::memory>(),
                        wavemma::feed_of(single_job<attention_job>(j), push_step),
                        [&](auto& stages) WAVEMMA_LAMBDA { run(j, stages); });
  }
};

template <class Config>
__global__ void __launch_bounds__(Config::stream::block_threads, 1) attention_backward_kernel(
    [[maybe_unused]] const WAVEMMA_IN_PLACE backward_arguments<Config> with) {
  if constexpr (Config::compiled_here) {
    with.run_job();
  } else {
    trap();
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
