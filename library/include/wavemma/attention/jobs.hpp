// Which rows a workgroup takes, and which columns they see.
#pragma once

#include <wavemma/attention/options.hpp>
#include <wavemma/wavemma.hpp>

#include <utility>

namespace wavemma::detail {

/// Sums of two of these fit in an int.
inline constexpr int longest_sequence = 1 << 28;
inline constexpr int no_window = -2 * longest_sequence;

/// A sequence's rows among those of its tensor.
struct row_span {
  int first = 0;
  int count = 0;
};

/// One block of rows, from `row` on, of one head of the sequence `batch`. There is none if `row` is
/// past the sequence's end.
struct attention_job : job {
  int head = 0;
  /// In the forward pass, where its rows end.
  int end_row = 0;
  /// The blocks of columns that it meets.
  int first_block = 0;
  int blocks = 0;
  row_span queries;
  row_span keys;
  /// A query sees the keys that are from `behind` to `ahead` after it.
  int behind = 0;
  int ahead = 0;

  /// Whether it hides none of a block's scores. One comparison is enough to tell.
  [[nodiscard]] WAVEMMA_DEVICE bool sees_all(int query, int height, int key, int width) const {
    return ((key - (query + height - 1 + behind)) |
            (lesser(query + ahead, keys.count - 1) - (key + width - 1))) >= 0;
  }

  /// Sets the hidden scores of a block that starts at (top, left) to `value`. Its rows are queries,
  /// or with `ByKeys` keys.
  template <bool ByKeys, class Scores>
  WAVEMMA_DEVICE void hide(Scores& scores, int top, int left, float value) const {
    if (WAVEMMA_LIKELY(ByKeys ? sees_all(left, Scores::num_cols, top, Scores::num_rows)
                              : sees_all(top, Scores::num_rows, left, Scores::num_cols))) {
      return;
    }
    // Counted from the lane's first column, each of its columns is a constant.
    const int start = wavemma::coord_of(scores, 0).col;
    const auto hide_if = [&](auto is_hidden) WAVEMMA_LAMBDA {
      wavemma::for_each_element(scores, [&](float& score, int row, int col) WAVEMMA_LAMBDA {
        score = is_hidden(top + row, col - start, left + start) ? value : score;
      });
    };
    hide_if([&](int row, int col, int origin) WAVEMMA_LAMBDA {
      return ByKeys ? col < (row < keys.count ? row - ahead - origin : longest_sequence)
                    : col > lesser(row + ahead, keys.count - 1) - origin;
    });
    if (behind == no_window) return;
    hide_if([&](int row, int col, int origin) WAVEMMA_LAMBDA {
      return ByKeys ? col > row - behind - origin : col < row + behind - origin;
    });
  }

  /// Whether a user's mask keeps a score. Past the ends it is asked about the last one instead, so
  /// that its loads need no branch. There must be a query and a key.
  template <class Mask>
  [[nodiscard]] WAVEMMA_DEVICE bool keeps(const Mask& mask, int query_head, int query,
                                          int key) const {
    return mask(score_place{batch, query_head, lesser(query, queries.count - 1),
                            lesser(key, keys.count - 1)});
  }

  /// Chooses the blocks of `width` that hold these columns. There is always one.
  WAVEMMA_DEVICE void cover(int first, int end, int width) {
    first_block = clamp(first, 0, longest_sequence) / width;
    blocks = greater(((end + width - 1) / width) - first_block, 1);
  }
};

/// Stands for a functor where there is none.
struct plain_scores {};

/// Whether a functor only says which scores to keep.
template <class Functor, class = void>
inline constexpr bool is_mask = false;
template <class Functor>
inline constexpr bool
    is_mask<Functor, decltype(void(std::declval<const Functor&>()(score_place{})))> =
        is_same<decltype(std::declval<const Functor&>()(score_place{})), bool>;

/// Scores are multiplied by `inner`; and if there is a cap, their tanh by that.
struct score_scale {
  float inner;
  float cap;

  [[nodiscard]] WAVEMMA_CONSTEXPR bool is_plain() const { return inner > 0 && cap == 0; }
};

/// The order of the blocks of rows. Eight heads go side by side, so that each stays in one
/// chiplet's cache. Among their blocks, those that a causal mask leaves the most work come first.
struct block_order {
  int blocks;
  /// Whether each place has two blocks, as far from a head's end as from its start. Under a causal
  /// mask, all places then have the same work.
  bool folded;
  divisor per_head;
  divisor heads;
  /// Heads in all sequences: those in whole eights, and the others.
  int in_eights;
  divisor others;
  int places;

  block_order(int count, int heads_each, int sequences, bool in_twos)
      : blocks(count),
        folded(in_twos),
        per_head(in_twos ? ceil_div(count, 2) : count),
        heads(heads_each),
        in_eights(heads_each * sequences / 8 * 8),
        others(heads_each * sequences % 8),
        places(lesser(count, per_head.value()) * heads_each * sequences) {}

  /// Sets the job's head and sequence. Returns the rank of its block by work, or -1 for none.
  WAVEMMA_DEVICE int locate(attention_job& j, int place, bool second) const {
    const int first_head = per_head.divide(place) / 8 * 8;
    const int rest = place - (first_head * per_head.value());
    const bool is_last = first_head == in_eights;
    const int rank = is_last ? others.divide(rest) : rest / 8;
    const int head = first_head + rest - (rank * (is_last ? others.value() : 8));
    j.batch = heads.divide(head);
    j.head = head - (j.batch * heads.value());
    if (!second) return rank;
    return (2 * rank) + 1 == blocks ? -1 : blocks - 1 - rank;
  }
};

struct attention_problem {
  attention_sizes sizes;
  /// Heads of Q for each of K.
  divisor group;
  bool causal;
  bool from_end;
  int window;
  float scale;
  score_scale capped;
  float* log_sum_exp;

  [[nodiscard]] WAVEMMA_CONSTEXPR bool is_packed() const { return sizes.query_starts != nullptr; }

  /// For blocks of `height` queries, or keys. Packed sequences get one more each, so that their
  /// lengths are not needed.
  [[nodiscard]] block_order order_of(int height, bool of_keys, bool folded) const {
    const int rows = of_keys ? sizes.keys : sizes.queries;
    return {is_packed() ? (rows / height) + sizes.batch : ceil_div(rows, height),
            of_keys ? sizes.key_heads : sizes.heads, is_packed() ? 1 : sizes.batch, folded};
  }

  [[nodiscard]] WAVEMMA_DEVICE attention_job job_at(const block_order& order, int place,
                                                    bool second, int height, bool of_keys) const {
    attention_job j;
    const int rank = order.locate(j, place, second);
    int block = of_keys || rank < 0 ? rank : order.blocks - 1 - rank;
    if (is_packed()) {
      const auto first_block = [&](int batch) WAVEMMA_LAMBDA {
        return (span_of(batch, of_keys).first / height) + batch;
      };
      for (int end = sizes.batch; end - j.batch > 1;) {
        const int middle = (j.batch + end) / 2;
        const bool is_later = first_block(middle) <= block;
        j.batch = is_later ? middle : j.batch;
        end = is_later ? end : middle;
      }
      block -= first_block(j.batch);
    }
    j.row = block < 0 ? longest_sequence : lesser(block, (longest_sequence / height) + 1) * height;
    j.queries = span_of(j.batch, false);
    j.keys = span_of(j.batch, true);
    const int own = from_end ? j.keys.count - j.queries.count : 0;
    j.ahead = causal ? own : 2 * longest_sequence;
    j.behind = window != 0 ? own - window + 1 : no_window;
    return j;
  }

  /// Where the numbers of a head's queries start, in an array like `log_sum_exp`.
  [[nodiscard]] WAVEMMA_DEVICE size_t first_of(const attention_job& j, int head) const {
    const int line = is_packed() ? head : (j.batch * sizes.heads) + head;
    return (static_cast<size_t>(line) * sizes.queries) + j.queries.first;
  }

  template <class T>
  [[nodiscard]] WAVEMMA_DEVICE matrix_view<T> view_of(const attention_tensor<T>& tensor, int batch,
                                                      int head, row_span rows, int row) const {
    // In bytes and of 32 bits, since the row changes at each step and each instruction counts.
    using byte = conditional<is_const<T>, const char, char>;
    const auto pitch = static_cast<uint32_t>(tensor.row_stride * sizeof(T));
    auto* const start = reinterpret_cast<byte*>(tensor.data + (batch * tensor.batch_stride) +
                                                (head * tensor.head_stride));
    return {reinterpret_cast<T*>(start + (size_t{pitch} * static_cast<uint32_t>(rows.first + row))),
            rows.count - row, sizes.head_size, tensor.row_stride};
  }

 private:
  /// Numbers from the device are kept within the tensor.
  [[nodiscard]] WAVEMMA_DEVICE row_span span_of(int batch, bool of_keys) const {
    const int rows = of_keys ? sizes.keys : sizes.queries;
    if (!is_packed()) return {0, rows};
    const int* const starts = of_keys ? sizes.key_starts : sizes.query_starts;
    const int first = clamp(wave_uniform(starts[batch]), 0, rows);
    return {first, clamp(wave_uniform(starts[batch + 1]), first, rows) - first};
  }
};

}  // namespace wavemma::detail
