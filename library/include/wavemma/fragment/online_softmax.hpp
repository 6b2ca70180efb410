// A softmax over rows that arrive a block of columns at a time.
//
// Each row has an offset a little below its largest score so far, and the sum of its weights,
// 2^(score - offset). When the offset has to grow, all that was made of earlier weights must shrink
// to match.
#pragma once

#include <wavemma/fragment/vector.hpp>
#include <wavemma/fragment/wave.hpp>

namespace wavemma {
namespace detail {

/// A template, so that only code which needs infinities is refused.
template <class>
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
inline constexpr bool has_infinities = false;
#else
inline constexpr bool has_infinities = true;
#endif

}  // namespace detail

/// The factor that turns a power of e into a power of two.
inline constexpr float log2_e = 1.44269504F;

/// The softmax of the rows of `Scores`, an accumulator of `float`. A score of minus infinity has no
/// weight. Every lane of the wave calls each function together.
template <class Scores>
class online_softmax {
  static_assert(detail::has_infinities<Scores>,
                "online_softmax, attention: they need infinities, which -ffast-math takes away. "
                "Add -fno-finite-math-only after that flag.");

 public:
  /// A `float` for each row.
  using per_row_type = per_row<Scores>;

  /// Starts with no scores.
  WAVEMMA_DEVICE online_softmax() {
    wavemma::fill_fragment(offset_, lowest);
    wavemma::fill_fragment(total_, 0);
    wavemma::fill_fragment(shrink_, 1);
  }

  /// Replaces the next block of scores by the weights of `scale` times them, none above 2^14.
  /// `scale` is positive. Returns whether sums of earlier weights must now be multiplied by
  /// `shrink()`.
  WAVEMMA_DEVICE bool update(Scores& scores, float scale,
                             detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("online_softmax::update", site);
    detail::check::used(scores.x, sizeof(scores.x), 0, "a fragment");
    float factor = scale * log2_e;
    // The largest weight is near 2^10, so that small ones are not subnormal in f16, which gfx90a
    // would take for 0.
    const auto raised = [=](float largest, float offset) WAVEMMA_LAMBDA {
      const float scaled = largest * factor;
      return detail::maximum{}(is_huge(scaled) ? scaled : scaled - 10, offset);
    };
    const auto highest = detail::fold_within_lane<order, padded>(
        detail::values_of(scores), Scores::num_cols, detail::maximum{});

    // Any offset gives the same softmax, so it may lag a little, and seldom has to move. Only then
    // do the lanes of a row compare their scores.
    int outgrown = 0;
    WAVEMMA_UNROLL
    for (int i = 0; i < per_row_type::num_elements; ++i) {
      outgrown |= static_cast<int>((highest[i] * factor) - offset_.x[i] > 14) |
                  static_cast<int>(is_huge(offset_.x[i]));
    }
    const bool moves = wavemma::any_lane(outgrown != 0);
    if (!WAVEMMA_LIKELY(!moves)) {
      per_row_type peak;
      detail::set_values(peak, detail::fold_across_lanes<order, padded>(highest, Scores::num_cols,
                                                                        detail::maximum{}));
      peak = wavemma::map_elements(raised, peak, offset_);
      shrink_ = wavemma::map_elements(power{1}, offset_, peak);
      offset_ = peak;
      total_ *= shrink_;
      // A huge score, unless it is rounded as its offset was, can exceed that by any amount.
      // Compilers would fuse a plain product with the subtraction, and so not round it.
      scores = wavemma::map_elements(
          [=](float score) WAVEMMA_LAMBDA { return __builtin_fmaf(score, factor, 0); }, scores);
      factor = 1;
    }
    scores = wavemma::map_elements(power{factor}, scores, offset_);
    const auto own = detail::fold_within_lane<order, padded>(detail::values_of(scores),
                                                             Scores::num_cols, detail::plus{});
    WAVEMMA_UNROLL
    for (int i = 0; i < per_row_type::num_elements; ++i) total_.x[i] += own[i];
    return moves;
  }

  /// After an `update` that returned true.
  [[nodiscard]] WAVEMMA_DEVICE const per_row_type& shrink() const { return shrink_; }

  /// `sums` of weighted values over the total of the weights. A row with no weight gives zeros.
  template <class Sums>
  [[nodiscard]] WAVEMMA_DEVICE Sums normalized(const Sums& sums) const {
    const auto inverse = [](float total) WAVEMMA_LAMBDA { return total == 0 ? 0 : 1 / total; };
    const auto times = [](float sum, float by) WAVEMMA_LAMBDA { return by == 0 ? 0 : sum * by; };
    return wavemma::map_elements(times, sums, wavemma::map_elements(inverse, total()));
  }

  /// The natural logarithm of each row's sum of e^(scale * score).
  [[nodiscard]] WAVEMMA_DEVICE per_row_type log_sum_exp() const {
    const auto join = [](float total, float offset)
                          WAVEMMA_LAMBDA { return (detail::quick_log2(total) + offset) / log2_e; };
    return wavemma::map_elements(join, total(), offset_);
  }

 private:
  using order = typename detail::traits_of<Scores>::order;
  static constexpr bool padded = detail::traits_of<Scores>::padded;

  [[nodiscard]] WAVEMMA_DEVICE per_row_type total() const {
    const detail::check::call call("online_softmax", detail::call_site::here());
    per_row_type whole;
    detail::set_values(whole, detail::fold_across_lanes<order, padded>(
                                  detail::values_of(total_), Scores::num_cols, detail::plus{}));
    return whole;
  }

  // Finite, so that no difference is of two infinities.
  static constexpr float lowest = -0x1p127F;

  WAVEMMA_DEVICE static bool is_huge(float x) { return x > 0x1p20F || x < -0x1p20F; }

  struct power {
    float factor;
    WAVEMMA_DEVICE float operator()(float x, float offset) const {
      return wavemma::fast_exp2((x * factor) - offset);
    }
  };

  per_row_type offset_;
  /// Of the lane's own weights, until `total` adds the lanes up.
  per_row_type total_;
  per_row_type shrink_;
};

}  // namespace wavemma
