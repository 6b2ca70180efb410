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

/// What the pass over queries leaves for the others: for each head, a row of the log-sum-exps in
/// base 2, and a row of D. Each sequence is padded with zeros, so that reads need no bounds.
struct query_numbers {
  static constexpr int padding = 128;
  float* data = nullptr;
  int heads;
  size_t pitch;

  explicit query_numbers(const attention_sizes& sizes)
      : heads(sizes.heads * (sizes.query_starts != nullptr ? 1 : sizes.batch)),
        pitch(round_up(sizes.queries, padding) +
              (sizes.query_starts != nullptr ? size_t{padding} * sizes.batch : 0)) {}

  [[nodiscard]] size_t bytes() const { return 2 * sizeof(float) * heads * pitch; }

  /// The head's number in all sequences, and the place of a query in its rows.
  [[nodiscard]] WAVEMMA_DEVICE static coord place_of(const attention_problem& problem,
                                                     const attention_job& j, int head, int query) {
    if (!problem.is_packed()) return {(j.batch * problem.sizes.heads) + head, query};
    return {head, (((j.queries.first / padding) + j.batch) * padding) + query};
  }

  [[nodiscard]] WAVEMMA_DEVICE float* at(coord place, int row) const {
    return data + ((((2 * size_t{1} * place.row) + row) * pitch) + place.col);
  }
};

template <class T>
struct gradient_tensors {
  attention_tensor<const T> q, k, v, o, o_grad;
  attention_tensor<T> q_grad, k_grad, v_grad;
};

template <class Config, class Mask>
struct backward_arguments {
  static constexpr bool keeps_keys = Config::keeps_keys;
  /// Whether it makes the gradient of the first tensor that it keeps, and that of V.
  static constexpr bool makes_first = Config::made != pass::value_grads;
  static constexpr bool makes_values =
      Config::made == pass::value_grads || Config::made == pass::both_grads;
  static constexpr bool stages_numbers = Config::stages_numbers;
  static_assert(query_numbers::padding % Config::cols == 0 && Config::rows % Config::cols == 0);
  using element = typename Config::element;
  using block_type = typename Config::scores::part;
  using per_query = conditional<keeps_keys, per_col<block_type>, per_row<block_type>>;

  /// Q and dO, and K and V, in the order of their use.
  typename Config::template tensor<const element> kept[2], streamed[2];
  typename Config::template tensor<element> grads[2];
  typename Config::template tensor<const element> o;
  typename Config::reader read;
  query_numbers numbers;
  conditional<stages_numbers, typename Config::number_source, nothing> number_source;
  attention_problem problem;
  block_order order;
  Mask mask;

  backward_arguments(const gradient_tensors<element>& all, const query_numbers& scratch,
                     const attention_problem& whole, const block_order& blocks, const Mask& kept_by)
      : kept{{keeps_keys ? all.k : all.q, whole.sizes, keeps_keys},
             {keeps_keys ? all.v : all.o_grad, whole.sizes, keeps_keys}},
        streamed{{keeps_keys ? all.q : all.k, whole.sizes, !keeps_keys},
                 {keeps_keys ? all.o_grad : all.v, whole.sizes, !keeps_keys}},
        grads{{keeps_keys ? all.k_grad : all.q_grad, whole.sizes, keeps_keys},
              {all.v_grad, whole.sizes, true}},
        o(all.o, whole.sizes, false),
        read(keeps_keys ? all.k : all.q, whole.sizes),
        numbers(scratch),
        number_source(source_of(scratch)),
        problem(whole),
        order(blocks),
        mask(kept_by) {}

  static auto source_of([[maybe_unused]] const query_numbers& all) {
    const matrix_view<const float> first(all.data, 2, static_cast<int>(all.pitch));
    if constexpr (stages_numbers && Config::mapped) {
      return typename Config::number_source(first, all.heads, 2 * all.pitch);
    } else if constexpr (stages_numbers) {
      return typename Config::number_source{first, 2 * all.pitch};
    } else {
      return nothing{};
    }
  }

  WAVEMMA_DEVICE static row_span kept_span(const attention_job& j) {
    return keeps_keys ? j.keys : j.queries;
  }
  WAVEMMA_DEVICE static row_span streamed_span(const attention_job& j) {
    return keeps_keys ? j.queries : j.keys;
  }

  WAVEMMA_DEVICE void plan(attention_job& j) const {
    const int end = lesser(j.row + Config::rows, kept_span(j).count);
    j.cover(j.row + (keeps_keys ? -j.ahead : j.behind),
            lesser(end + (keeps_keys ? -j.behind : j.ahead), streamed_span(j).count), Config::cols);
    if constexpr (keeps_keys) {
      // A block past the end has no numbers.
      j.blocks *= j.first_block * Config::cols < j.queries.count ? problem.group.value() : 0;
    }
    j.first_step = -Config::leading_steps * (keeps_keys ? 1 : 2);
    j.steps = j.blocks - j.first_step;
  }

  /// Where a step's block starts. Keys meet the queries of each head of their group in turn.
  struct step_place {
    int head;
    int col;
  };
  [[nodiscard]] WAVEMMA_DEVICE step_place place_of(const attention_job& j, int step) const {
    const divisor group = problem.group;
    if constexpr (!keeps_keys) return {group.divide(j.head), (j.first_block + step) * Config::cols};
    const int block = group.divide(step);
    return {((j.head - block) * group.value()) + step, (j.first_block + block) * Config::cols};
  }

  template <class Push>
  WAVEMMA_DEVICE void push_step(Push push, const attention_job& j, int step) const {
    const step_place at = place_of(j, Config::mapped ? greater(step, 0) : step);
    const auto block_of = [&](int i) WAVEMMA_LAMBDA {
      if (Config::mapped && step < 0) {
        // O and dO come first, for the numbers.
        const bool is_early = !keeps_keys && step < -Config::leading_steps;
        const int block = step + (Config::leading_steps * (is_early ? 2 : 1));
        return read(is_early && i == 0 ? o : kept[i], problem, j.batch, j.head, kept_span(j),
                    j.row + (block * Config::cols));
      }
      return read(streamed[i], problem, j.batch, at.head, streamed_span(j), at.col);
    };
    if constexpr (stages_numbers) {
      const coord own = query_numbers::place_of(problem, j, at.head, at.col);
      push(block_of(0), block_of(1),
           number_source.from(
               0, Config::mapped && step < 0 ? static_cast<int>(numbers.pitch) : own.col, own.row));
    } else {
      push(block_of(0), block_of(1));
    }
  }

  /// Finds the numbers of this wave's queries, and leaves them for the other passes.
  template <class Stages>
  WAVEMMA_DEVICE void find_numbers(per_query& log_sums, per_query& row_sums, const attention_job& j,
                                   int query, [[maybe_unused]] Stages& stages) const {
    const int left = j.queries.count - query;
    wavemma::load_vector_sync(log_sums, problem.log_sum_exp + problem.first_of(j, j.head) + query,
                              left);
    const auto add_up = [&](const auto& first, const auto& second) WAVEMMA_LAMBDA {
      typename Config::sums::part products;
      wavemma::load_matrix_sync(products, first);
      if constexpr (Config::mapped) {
        typename Config::sums::part others;
        wavemma::load_matrix_sync(others, second);
        products *= others;
      } else {
        wavemma::combine_matrix_sync(products, second,
                                     [](float x, float y) WAVEMMA_LAMBDA { return x * y; });
      }
      row_sums = wavemma::fragment_cast<per_query>(wavemma::row_sum(products));
    };
    if constexpr (Config::mapped) {
      detail::take_own_rows<Config>(stages, query - j.row, [&](int own) WAVEMMA_LAMBDA {
        add_up(stages.template tile<0>().block(own / block_type::num_rows, 0),
               stages.template tile<1>().block(own / block_type::num_rows, 0));
      });
    } else {
      add_up(o.from(problem, j.batch, j.head, j.queries, query),
             kept[1].from(problem, j.batch, j.head, j.queries, query));
    }
    log_sums *= float{log2_e};
    const coord own = query_numbers::place_of(problem, j, j.head, query);
    const int room = round_up(j.queries.count, query_numbers::padding) - query;
    wavemma::store_vector_sync(numbers.at(own, 0), log_sums, room);
    wavemma::store_vector_sync(numbers.at(own, 1), row_sums, room);
  }

  /// Turns S into P, for a step's block. Under a soft cap it first calls
  /// `on_cap(the cap's derivative)`.
  template <class OnCap>
  WAVEMMA_DEVICE void weigh(block_type& scores, const per_query& log_sums, const attention_job& j,
                            int row, step_place at, [[maybe_unused]] OnCap on_cap) const {
    const int col = at.col;
    float factor = problem.scale * log2_e;
    if (!WAVEMMA_LIKELY(problem.capped.cap == 0)) {
      scores = wavemma::map_elements([by = problem.capped.inner](float score)
                                         WAVEMMA_LAMBDA { return wavemma::fast_tanh(score * by); },
                                     scores);
      if constexpr (makes_first) WAVEMMA_INLINED on_cap(1.0F - (scores * scores));
      factor = problem.capped.cap * log2_e;
    }
    const auto weight = [=](float score, float offset) WAVEMMA_LAMBDA {
      return wavemma::fast_exp2((score * factor) - offset);
    };
    scores = wavemma::map_elements(weight, scores, log_sums);
    j.template hide<keeps_keys>(scores, row, col, 0);
    if constexpr (is_mask<Mask>) {
      if (j.keys.count == 0) return;
      wavemma::for_each_element(scores, [&](float& own, int down, int across) WAVEMMA_LAMBDA {
        const bool kept_here = keeps_keys ? j.keeps(mask, at.head, col + across, row + down)
                                          : j.keeps(mask, j.head, row + down, col + across);
        own = kept_here ? own : 0;
      });
    }
  }

  using weights_type = typename Config::sums::part_a;
  /// P and dS.
  struct operands {
    weights_type weights;
    weights_type changes;
  };

  /// Finishes a step's first products, S and dO x V^T, and makes the operands of its last ones.
  template <class Stages>
  WAVEMMA_DEVICE operands operands_of(typename Config::scores& scores,
                                      typename Config::scores& slopes, per_query& log_sums,
                                      per_query& row_sums, const attention_job& j, int row,
                                      step_place at, [[maybe_unused]] Stages& stages) const {
    const auto sums_of_rows = [&]() WAVEMMA_LAMBDA -> const per_query& {
      if constexpr (stages_numbers)
        wavemma::load_matrix_sync(row_sums, stages.template tile<2>().block(1, 0));
      return row_sums;
    };
    // The exponentials overlap the second product, if that runs on. If not, D's registers are
    // best freed first.
    constexpr bool runs_on = Config::scores::is_async;
    if constexpr (makes_first && !runs_on) slopes.wait() -= sums_of_rows();
    if constexpr (stages_numbers)
      wavemma::load_matrix_sync(log_sums, stages.template tile<2>().block(0, 0));
    block_type& block = scores.template wait<makes_first ? 1 : 0>();
    weigh(block, log_sums, j, row, at, [&](const block_type& slope) WAVEMMA_LAMBDA {
      block_type& own = slopes.wait();
      if constexpr (runs_on) own -= sums_of_rows();
      own *= slope;
      if constexpr (runs_on) own += row_sums;
    });
    if constexpr (makes_first && !runs_on) slopes.wait() *= block;
    operands result;
    result.weights = wavemma::fast_cast<weights_type>(block);
    if constexpr (makes_first && runs_on) block *= slopes.wait() - sums_of_rows();
    result.changes = wavemma::fast_cast<weights_type>(runs_on ? block : slopes.wait());
    return result;
  }

  template <class Stages>
  WAVEMMA_DEVICE void run(const attention_job& j, Stages& stages,
                          typename Config::writer& writer) const {
    typename Config::scores scores;
    typename Config::scores slopes;
    const int row = j.row + scores.row();
    per_query log_sums;
    per_query row_sums;
    if constexpr (!keeps_keys) find_numbers(log_sums, row_sums, j, row, stages);
    const kept_rows<Config, makes_first ? 2 : 1> own(
        stages, scores.row(), [&](auto i) WAVEMMA_LAMBDA {
          return kept[i.value].from(problem, j.batch, j.head, kept_span(j), j.row);
        });

    typename Config::sums first_grads;
    typename Config::sums value_grads;
    WAVEMMA_NO_UNROLL
    for (int step = 0; step < j.blocks; ++step) {
      const step_place at = place_of(j, step);
      if constexpr (keeps_keys && !stages_numbers) {
        const coord place = query_numbers::place_of(problem, j, at.head, at.col);
        wavemma::load_vector_sync(log_sums, numbers.at(place, 0));
        if constexpr (makes_first) wavemma::load_vector_sync(row_sums, numbers.at(place, 1));
      }
      stages.wait();
      stages.in_turn([&]() WAVEMMA_LAMBDA {
        scores.template restart<0>(own[0], stages);
        if constexpr (makes_first) slopes.template restart<1>(own[1], stages);
      });
      const operands made = operands_of(scores, slopes, log_sums, row_sums, j, row, at, stages);
      stages.in_turn([&]() WAVEMMA_LAMBDA {
        if constexpr (makes_values) value_grads.template start<1>(made.weights, stages);
        if constexpr (makes_first) first_grads.template start<0>(made.changes, stages);
      });
      stages.release();
    }

    auto&& last = Config::writer_after(stages, writer);
    if constexpr (makes_first)
      grads[0].store(last, first_grads.wait() * problem.scale, problem, j, kept_span(j), row);
    if constexpr (makes_values) grads[1].store(last, value_grads.wait(), problem, j, j.keys, row);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
