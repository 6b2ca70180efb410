// The forward kernel: O = softmax(Q x K^T) x V.
//
// Stage i holds block i of K and block i - 1 of V. So the softmax of one block overlaps the second
// product of the block before, and a job takes one stage more than it has blocks. With
// `single_tiles`, the same tiles come in the same order, but each in a stage of its own.
#pragma once

#include <wavemma/attention/operands.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Functor, class = void>
inline constexpr bool limits_keys = false;
template <class Functor>
inline constexpr bool
    limits_keys<Functor, decltype(void(std::declval<const Functor&>().keys(0, 0, 0, 0)))> = true;

/// Applies all that is not a positive scale to a block of scores, and returns the scale to go.
template <class Scores>
WAVEMMA_DEVICE float cap_scores(Scores& scores, score_scale by) {
  if (WAVEMMA_LIKELY(by.is_plain())) return by.inner;
  scores *= by.inner;
  if (by.cap == 0) return 1;
  scores = wavemma::map_elements(
      [](float score) WAVEMMA_LAMBDA { return wavemma::fast_tanh(score); }, scores);
  return by.cap;
}

/// `OnlyScales` says that the scale `is_plain`.
template <class Config, class Functor, bool OnlyScales>
struct forward_arguments {
  using element = typename Config::element;
  typename Config::template tensor<const element> q, k;
  typename Config::template tensor<const element, typename Config::second_tile> v;
  typename Config::template tensor<element> o;
  typename Config::reader read;
  attention_problem problem;
  block_order order;
  Functor functor;

  WAVEMMA_DEVICE void plan(attention_job& j) const {
    // Under a causal mask the last block has the most work, so the first is made the short one.
    constexpr int unit = greater(lowest_bit(Config::rows | Config::cols), 64);
    const int spare = round_up(j.queries.count, Config::rows) - j.queries.count;
    const int shift = problem.causal ? spare / unit * unit : 0;
    const int end = lesser(j.row + Config::rows - shift, j.queries.count);
    j.row = greater(j.row - shift, 0);
    j.end_row = end;
    key_range seen{j.row + j.behind, lesser(end + j.ahead, j.keys.count)};
    if constexpr (limits_keys<Functor>) {
      const key_range allowed = functor.keys(j.batch, j.head, j.row, end);
      seen = {greater(seen.first, allowed.first), lesser(seen.end, allowed.end)};
    }
    j.cover(seen.first, seen.end, Config::cols);
    j.first_step = -Config::leading_steps;
    j.steps = Config::leading_steps + j.blocks + (Config::single_tiles ? j.blocks : 1);
  }

  template <class Push>
  WAVEMMA_DEVICE void push_step(Push push, const attention_job& j, int step) const {
    const auto block_of = [&](const auto& tensor, int block) WAVEMMA_LAMBDA {
      return read(tensor, problem, j.batch, problem.group.divide(j.head), j.keys,
                  (j.first_block + block) * Config::cols);
    };
    if constexpr (!Config::single_tiles) {
      // The first stage's V and the last one's K are not used, so they repeat what is in the cache.
      push(block_of(k, lesser(step, j.blocks - 1)), block_of(v, greater(step - 1, 0)));
    } else if (step < 0) {
      push(read(q, problem, j.batch, j.head, j.queries,
                j.row + ((step + Config::leading_steps) * Config::cols)));
    } else if ((step == 0 || step % 2 == 1) && step < (2 * j.blocks) - 1) {
      push(block_of(k, (step + 1) / 2));
    } else {
      push(block_of(v, (step - 1) / 2));
    }
  }

  /// Turns the scores from (query, key) on into weights. Returns what `online_softmax` does.
  template <class Scores>
  WAVEMMA_DEVICE bool weigh(Scores& scores, online_softmax<Scores>& softmax, const attention_job& j,
                            int query, int key) const {
    float scale = OnlyScales ? problem.capped.inner : detail::cap_scores(scores, problem.capped);
    if constexpr (is_mask<Functor>) {
      if (j.keys.count > 0) {
        wavemma::for_each_element(scores, [&](float& score, int row, int col) WAVEMMA_LAMBDA {
          score = j.keeps(functor, j.head, query + row, key + col) ? score : lowest<float>();
        });
      }
    } else if constexpr (!is_same<Functor, plain_scores>) {
      wavemma::for_each_element(scores, [&](float& score, int row, int col) WAVEMMA_LAMBDA {
        if (query + row < j.queries.count && key + col < j.keys.count) {
          score = functor(score * scale, score_place{j.batch, j.head, query + row, key + col});
        }
      });
      scale = 1;
    }
    j.template hide<false>(scores, query, key, lowest<float>());
    return softmax.update(scores, scale);
  }

  template <class Stages>
  WAVEMMA_DEVICE void run(const attention_job& j, Stages& stages,
                          typename Config::writer& writer) const {
    using weights_type = typename Config::sums::part_a;
    constexpr int values = Config::single_tiles ? 0 : 1;
    typename Config::scores scores;
    typename Config::sums sums;
    online_softmax<typename Config::scores::part> softmax;
    const int query = j.row + scores.row();
    const kept_rows<Config, 1> queries(stages, scores.row(), [&](auto /*only*/) WAVEMMA_LAMBDA {
      return q.from(problem, j.batch, j.head, j.queries, j.row);
    });
    int key = j.first_block * Config::cols;

    stages.wait();
    stages.in_turn([&]() WAVEMMA_LAMBDA { scores.template restart<0>(queries[0], stages); });
    stages.release();
    auto& block = scores.wait();
    weigh(block, softmax, j, query, key);
    bool shrinks = false;
    weights_type weights;
    // This opens a step. At the end of one, ptxas would move its wait up among the exponentials.
    const auto take_weights = [&]() WAVEMMA_LAMBDA {
      stages.release();
      auto& so_far = sums.wait();
      if (!WAVEMMA_LIKELY(!shrinks)) so_far *= softmax.shrink();
      weights = wavemma::fast_cast<weights_type>(block);
    };
    WAVEMMA_NO_UNROLL
    for (int left = j.blocks - 1; left > 0; --left) {
      key += Config::cols;
      take_weights();
      stages.wait();
      stages.in_turn([&]() WAVEMMA_LAMBDA {
        scores.template restart<0>(queries[0], stages);
        if constexpr (Config::single_tiles) {
          stages.template release<1>();
          stages.wait();
        }
        sums.template start<values>(weights, stages);
      });
      stages.template release<1>();
      shrinks = weigh(scores.template wait<1>(), softmax, j, query, key);
    }
    take_weights();
    stages.wait();
    stages.in_turn([&]() WAVEMMA_LAMBDA { sums.template start<values>(weights, stages); });
    stages.release();

    const int stored = query < j.end_row ? query : j.queries.count;
    o.store(Config::writer_after(stages, writer), softmax.normalized(sums.wait()), problem, j,
            j.queries, stored);
    if (problem.log_sum_exp != nullptr) {
      wavemma::store_vector_sync(problem.log_sum_exp + problem.first_of(j, j.head) + query,
                                 softmax.log_sum_exp(), j.end_row - query);
    }
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
