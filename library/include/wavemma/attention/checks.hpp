// Which calls attention refuses, and in what words.
#pragma once

#include <wavemma/attention/decode.hpp>
#include <wavemma/host/overlap.hpp>

#include <cmath>

namespace wavemma::detail {

template <class T>
constexpr bool check_attention_type() {
  constexpr bool known = format_of<T> == format::f16 || format_of<T> == format::bf16;
  static_assert(
      known && !is_const<T>,
      "attention: the results must be tensors of float16_t or bfloat16_t, and not const.");
  return known && !is_const<T>;
}

template <class Functor, class = void>
inline constexpr bool changes_scores = false;
template <class Functor>
inline constexpr bool
    changes_scores<Functor, decltype(void(std::declval<const Functor&>()(1.0F, score_place{})))> =
        !is_same<plain<decltype(std::declval<const Functor&>()(1.0F, score_place{}))>, bool>;

template <class Functor>
constexpr bool check_score_functor() {
  constexpr bool known =
      is_same<Functor, plain_scores> || is_mask<Functor> || changes_scores<Functor>;
  static_assert(known,
                "attention: the functor must take a score and a score_place and return the new "
                "score, or take only a score_place and return bool.");
  return known;
}

class attention_verdict : public verdict {
 public:
  /// Only tiles for a head of `compiled_size` have been compiled, unless that is 0.
  template <class Sizes>
  attention_verdict(const Sizes& sizes, const attention_options& options, int compiled_size)
      : verdict(options), head_size_(sizes.head_size) {
    require(sizes.head_size > 0 && sizes.head_size <= 256 && sizes.head_size % 8 == 0, "head_size",
            "must be a multiple of 8, from 8 to 256.");
    require(compiled_size == 0 || padded_head(compiled_size) == padded_head(sizes.head_size),
            "head_size", "needs other tiles than the call's template argument has compiled.");
    count("batch", sizes.batch);
    require(sizes.key_heads > 0 && sizes.heads > 0 && sizes.heads % sizes.key_heads == 0, "heads",
            "must be a multiple of key_heads, and both must be positive.");
    require(1.0 * sizes.batch * sizes.heads <= 0x1p22, "batch", "times heads is over 2^22.");
    require(options.window >= 0, "window", "is negative.");
    require(!std::isinf(options.scale), "scale", "is infinite.");
    require(options.soft_cap >= 0 && options.soft_cap <= 0x1p126F, "soft_cap",
            "must be from 0 to 2^126.");
    require(options.splits >= 0 && options.splits <= most_decode_splits, "splits",
            "must be from 0 to 256.");
  }

  void count(const char* name, double value) {
    require(value >= 0 && value <= longest_sequence, name, "must be from 0 to 2^28.");
  }

  /// Checks one tensor, and clears the strides that are never taken, which may be anything.
  template <class T>
  attention_tensor<T> tensor(const char* name, attention_tensor<T> given, int batch, int heads,
                             int rows) {
    if (batch <= 1) given.batch_stride = 0;
    if (heads == 1) given.head_stride = head_size_;
    if (rows <= 1) given.row_stride = head_size_;
    if (!passed() || batch == 0 || rows == 0) return given;
    require_array(name, given.data);
    const double span = (1.0 * given.batch_stride * batch) + (1.0 * given.head_stride * heads) +
                        (1.0 * given.row_stride * rows);
    require(span * sizeof(T) < 0x1p40, name, "has a stride that is negative, or spans 1 TiB.");
    require(given.row_stride < 1U << 23U && (rows > 1 || given.head_stride < 1U << 26U), name,
            "has rows that are 16 MiB apart, or more.");
    if (!passed()) return given;

    using view = matrix_view<const T>;
    footprint own = detail::footprint_of(
        matrix_batch<const T>{view(given.data, rows, head_size_, given.row_stride),
                              given.head_stride},
        heads);
    own.groups = batch;
    own.group_step = static_cast<wide_int>(given.batch_stride) * wide_int{sizeof(T)};
    record(name, own, !is_const<T>);
    return given;
  }

  /// `log_sum_exp`, which has `rows` numbers for each of `lines`.
  void log_sums(const float* data, int lines, int rows, bool is_result) {
    if (!passed() || data == nullptr || lines == 0 || rows == 0) return;
    require_array("log_sum_exp", data);
    record("log_sum_exp", detail::footprint_of(matrix_batch<const float>{{data, lines, rows}}, 1),
           is_result);
  }

 private:
  void record(const char* name, const footprint& own, bool is_result) {
    if (is_result) {
      require(!overlaps_itself(own), name, "has rows that overlap each other. Check its strides.");
      for (size_t i = 0; i < count_; ++i) {
        require(!overlap(seen_.at(i), own), name,
                "overlaps another tensor. Give it memory of its own.");
      }
    }
    seen_.at(count_++) = own;
  }

  int head_size_;
  /// Inputs come first.
  std::array<footprint, 9> seen_{};
  size_t count_ = 0;
};

/// The checks that forward and backward share.
class problem_verdict : public attention_verdict {
 public:
  problem_verdict(const attention_sizes& sizes, const attention_options& options, int compiled_size)
      : attention_verdict(sizes, options, compiled_size), sizes_(sizes) {
    count("queries", sizes.queries);
    count("keys", sizes.keys);
    if (sizes.query_starts != nullptr || sizes.key_starts != nullptr) {
      require_array("query_starts", sizes.query_starts);
      require_array("key_starts", sizes.key_starts);
    }
    // AMD's grid ends at 2^32 threads.
    require(1.0 * sequences() * sizes.heads *
                    (greater(sizes.queries, sizes.keys) +
                     (256.0 * sizes.batch / greater(sequences(), 1))) <
                0x1p30,
            "The call", "has over 2^30 rows in all of its heads. Split the batch.");
  }

  template <class T>
  attention_tensor<T> of_queries(const char* name, const attention_tensor<T>& given) {
    return tensor(name, given, sequences(), sizes_.heads, sizes_.queries);
  }
  template <class T>
  attention_tensor<T> of_keys(const char* name, const attention_tensor<T>& given) {
    return tensor(name, given, sequences(), sizes_.key_heads, sizes_.keys);
  }

  void of_log_sums(const float* data, bool is_result) {
    if (passed()) log_sums(data, sequences() * sizes_.heads, sizes_.queries, is_result);
  }

  /// Packed ones count as one.
  [[nodiscard]] int sequences() const {
    return sizes_.query_starts != nullptr ? lesser(sizes_.batch, 1) : sizes_.batch;
  }

 private:
  attention_sizes sizes_;
};

}  // namespace wavemma::detail
