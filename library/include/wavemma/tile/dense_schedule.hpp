// The jobs of a batch of dense products: whole tiles first, and then the rest cut along K.
#pragma once

#include <wavemma/support/divisor.hpp>
#include <wavemma/target/kernel.hpp>
#include <wavemma/tile/job.hpp>

namespace wavemma {

/// Which tiles are cut along K, so that several workgroups share each.
enum class cut : uint8_t {
  /// Every tile, into `splits` shares.
  every_tile,
  /// Those of a last round that would leave workgroups idle, into `splits` shares.
  last_round,
  /// Those too, wherever that gives every workgroup the same number of steps: stream-K.
  evenly
};

/// The sizes of a batch of products, of its tiles, and of the GPU.
struct dense_settings {
  int m = 0;        ///< Rows of each result.
  int n = 0;        ///< Columns.
  int k = 0;        ///< The length of each sum.
  int batches = 1;  ///< Products.
  int tile_m = 1;   ///< Rows of a tile.
  int tile_n = 1;   ///< Columns.
  int tile_k = 1;   ///< The length of a step.

  int resident = 1;           ///< Workgroups that the GPU runs at once, a round.
  bool persistent = true;     ///< Whether only those are launched, or else one for each job.
  cut how = cut::every_tile;  ///< Which tiles are shared. `evenly` needs `persistent`.
  int splits = 1;             ///< Shares of such a tile.
  int band = 8;               ///< Rows of tiles that go together, so that operands stay cached.
  int cluster_down = 1;       ///< 2 if neighbouring workgroups take tiles one above the other.
  int cluster_across = 1;     ///< 2 if they take them side by side. At most one of these is 2.
  int chiplets = 1;           ///< Dies with a cache each, to which workgroups go in turn.
};

/// Made on the host and passed to the kernel, whose grid is `workgroups()` along x. There may be
/// at most 2^30 jobs. A cluster's last member may get a tile that lies past the edge.
class dense_schedule {
 public:
  /// For host code.
  WAVEMMA_CONSTEXPR explicit dense_schedule(const dense_settings& s)
      : tile_(detail::coord{s.tile_m, s.tile_n}),
        paired_{s.cluster_down - 1, s.cluster_across - 1},
        chiplets_(s.chiplets),
        steps_(detail::ceil_div(s.k, s.tile_k)),
        step_divisor_(steps_),
        splits_(s.how == cut::evenly ? 1 : detail::clamp(s.splits, 1, detail::greater(steps_, 1))),
        share_steps_(steps_ / splits_) {
    using detail::ceil_div;
    const int down = ceil_div(s.m, s.tile_m * s.cluster_down);
    const int across = ceil_div(s.n, s.tile_n * s.cluster_across);
    const int band = detail::clamp(ceil_div(s.band, s.cluster_down), 1, detail::greater(down, 1));
    per_matrix_ = detail::divisor(down * across);
    per_band_ = detail::divisor(band * across);
    band_ = detail::divisor(band);
    last_band_ = detail::divisor(down % band);
    last_top_ = down / band * band;

    const int tiles = down * across * s.batches;
    const int round = detail::greater(s.resident >> pairing(), 1);
    // A position among the steps that are cut evenly must fit in an int.
    const bool even = s.how == cut::evenly && s.persistent && steps_ > 0 &&
                      steps_ < (1 << 30) / round && tiles % round != 0;
    const int shared = even || splits_ > 1 ? (s.how == cut::every_tile ? tiles : tiles % round) : 0;
    whole_ = tiles - shared;
    shared_ = detail::divisor(shared);
    if (even) {
      dealt_ = whole_;
      even_steps_ = shared * steps_;
      span_ = detail::divisor(ceil_div(even_steps_, round));
      units_ = whole_ > 0 ? round : ceil_div(even_steps_, span_.value());
      slots_ = units_ + shared;
    } else {
      slots_ = shared * splits_;
      dealt_ = whole_ + slots_;
      // The fewest that finish in as many rounds: idle units leave their power to the rest.
      const int rounds = s.persistent ? detail::greater(ceil_div(dealt_, round), 1) : 1;
      units_ = s.persistent && whole_ > 0 && shared > 0 ? round : ceil_div(dealt_, rounds);
    }
  }

  /// The size of the grid.
  [[nodiscard]] WAVEMMA_CONSTEXPR int workgroups() const { return units_ << pairing(); }
  /// The slots of `join_memory` that its jobs use.
  [[nodiscard]] WAVEMMA_CONSTEXPR int slots() const { return slots_ << pairing(); }

  /// Whether some tiles are cut `evenly`, so that their shares end at different times.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool cuts_evenly() const { return even_steps_ > 0; }

  /// Gives the calling workgroup's next job, or returns false if it has no more.
  WAVEMMA_DEVICE bool next(job& result) {
    return next(result, static_cast<int>(detail::workgroup_index()));
  }

  /// The same for any workgroup, on the host too.
  WAVEMMA_CONSTEXPR bool next(job& result, int workgroup) {
    const int unit = by_chiplet(workgroup >> pairing());
    const int member = workgroup & pairing();
    int tile = unit + taken_;
    result.first_step = 0;
    result.steps = steps_;
    result.share = 0;
    result.shares = 1;
    result.slot = 0;
    result.late = false;
    if (tile < dealt_) {
      taken_ += units_;
      if (tile >= whole_) tile = take_share(result, tile - whole_);
    } else {
      const int at = (unit * span_.value()) + steps_taken_;
      const int left = detail::lesser(span_.value() - steps_taken_, even_steps_ - at);
      if (left <= 0) return false;
      tile = take_span(result, unit, at, left);
    }
    result.slot += member * slots_;
    locate(result, tile, member);
    return true;
  }

 private:
  [[nodiscard]] WAVEMMA_CONSTEXPR int pairing() const { return paired_.row | paired_.col; }

  /// Workgroup i runs on chiplet i % chiplets; this gives each chiplet a run of neighbours.
  [[nodiscard]] WAVEMMA_CONSTEXPR int by_chiplet(int unit) const {
    const int count = chiplets_.value();
    const int each = chiplets_.divide(whole_ > 0 ? detail::lesser(whole_, units_) : units_);
    if (count == 1 || unit >= each * count) return unit;
    const int turn = chiplets_.divide(unit);
    return ((unit - (turn * count)) * each) + turn;
  }

  WAVEMMA_CONSTEXPR int take_share(job& result, int index) const {
    const int share = shared_.divide(index);
    const int tile = index - (share * shared_.value());
    const int longer = steps_ - (share_steps_ * splits_);
    result.first_step = (share * share_steps_) + detail::lesser(share, longer);
    result.steps = share_steps_ + (share < longer ? 1 : 0);
    result.share = share;
    result.shares = splits_;
    result.slot = tile * splits_;
    return whole_ + tile;
  }

  WAVEMMA_CONSTEXPR int take_span(job& result, int unit, int at, int left) {
    const int tile = step_divisor_.divide(at);
    const int first_unit = span_.divide(tile * steps_);
    result.first_step = at - (tile * steps_);
    result.steps = detail::lesser(left, steps_ - result.first_step);
    result.share = unit - first_unit;
    result.shares = span_.divide(((tile + 1) * steps_) - 1) - first_unit + 1;
    result.slot = first_unit + tile;
    result.late = steps_taken_ > 0 && result.shares == 2;
    steps_taken_ += result.steps;
    return whole_ + tile;
  }

  /// Tiles go down a band of rows, then across it.
  WAVEMMA_CONSTEXPR void locate(job& result, int tile, int member) const {
    result.batch = per_matrix_.divide(tile);
    tile -= result.batch * per_matrix_.value();
    const int band = per_band_.divide(tile);
    tile -= band * per_band_.value();
    const int top = band * band_.value();
    const bool last = top == last_top_;
    const int col = last ? last_band_.divide(tile) : band_.divide(tile);
    const int row = top + tile - (col * (last ? last_band_.value() : band_.value()));
    result.row = ((row << paired_.row) + (member & paired_.row)) * tile_.row;
    result.col = ((col << paired_.col) + (member & paired_.col)) * tile_.col;
  }

  // Tiles and units are a cluster's, where there are clusters.
  detail::coord tile_;
  detail::coord paired_;
  detail::divisor chiplets_;
  int steps_;
  detail::divisor step_divisor_;
  detail::divisor per_matrix_;
  detail::divisor per_band_;
  detail::divisor band_;
  detail::divisor last_band_;
  int last_top_ = 0;
  int units_ = 0;
  int slots_ = 0;
  /// Whole tiles and then shares are dealt out in turn.
  int whole_ = 0;
  int dealt_ = 0;
  detail::divisor shared_;
  int splits_;
  int share_steps_;
  /// Each unit then takes a span of the steps that are left.
  int even_steps_ = 0;
  detail::divisor span_;

  int taken_ = 0;
  int steps_taken_ = 0;
};

}  // namespace wavemma
