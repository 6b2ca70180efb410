// Scales for blocks along K where TMA fills the stages. Two groups of waves take turns at wgmma,
// which idles for every cycle that one spends on more than its additions. So spare waves put the
// scales beside each stage, and all else happens while a product is under way.
#pragma once

#include <wavemma/gemm/variants/placed_block.hpp>
#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Those of one step of an M x N tile, which has whole blocks of 128 columns or lies within one.
template <int M, int N>
struct alignas(8) step_scales {
  static constexpr int count = M + ceil_div(N, 128);
  /// Each row's, or 0 if it does not exist, and then each block of columns'.
  float values[count];

  /// A push's last argument.
  template <class Scales>
  struct place {
    const Scales* all;
    const job* tile;
    int block;
  };

  /// Lane `own` of so many `Lanes`. It keeps its addresses, as to work them out in each step would
  /// slow the additions of the waves that share its scheduler.
  template <int Lanes>
  class copy {
    static constexpr int passes = ceil_div(count, Lanes);

   public:
    template <class Scales>
    WAVEMMA_DEVICE void start(int own, step_scales& to, const place<Scales>& from, mbarrier& full) {
      if (!WAVEMMA_LIKELY(from.block != from.tile->first_step))
        aim(unhoisted(own), *from.all, *from.tile);
      detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
        const int index = own + (i * Lanes);
        if ((i + 1) * Lanes <= count || index < count)
          detail::copy_run<4>(&to.values[index], next_[i], exists_[i], full);
        next_[i] += steps_[i];
      });
    }

   private:
    template <class Scales>
    WAVEMMA_DEVICE void aim(int own, const Scales& scales, const job& j) {
      const tile_scales& of_a = scales.of_a;
      const tile_scales& of_b = scales.of_b;
      detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
        const int index = own + (i * Lanes);
        const bool is_row = (i + 1) * Lanes <= M || index < M;
        const int source = is_row ? detail::source_row(scales.a, j.row + index) : 0;
        const auto row = static_cast<uint32_t>(source);
        const uint32_t block = lesser((j.col / 128) + index - M, (scales.cols - 1) / 128);
        exists_[i] = source >= 0;
        steps_[i] = is_row ? of_a.k_stride : of_b.k_stride;
        next_[i] = is_row ? of_a.data + ((of_a.lines == 1 ? row : row / 128) * of_a.stride)
                          : of_b.data + (j.batch * of_b.expert_stride) + (block * of_b.stride);
        next_[i] += j.first_step * steps_[i];
      });
    }

    array<const float*, passes> next_{};
    array<size_t, passes> steps_{};
    array<bool, passes> exists_{};
  };
};

/// Multiplies each step in pieces of one block's columns, and adds them to the total with their
/// scales. A step ends by starting the next, which hides the loop's branch too.
template <int Threads, class TileA, class TileB>
class staged_scaled_product : public group_product<Threads, TileA, TileB> {
  using part = typename group_product<Threads, TileA, TileB>::part;
  using unit = wgmma_product<wgmma_split<Threads, TileA, TileB, false>, TileA, TileB>;
  using piece = typename unit::piece;
  static constexpr int pieces = part::num_cols / piece::num_cols;
  static_assert(TileB::num_cols % 128 == 0 || 128 % TileB::num_cols == 0);

 public:
  /// `steps` is positive.
  template <class Stages>
  WAVEMMA_DEVICE void add_job(Stages& stages, int steps, call_site site = call_site::here()) {
    const check::call call("scaled_gemm", site);
    part& sums = this->wait();
    piece even;
    read(stages.wait_ahead(site));
    stages.move_on([&]() WAVEMMA_LAMBDA { start(even, stages, 0, false); }, site);
    if constexpr (pieces == 1) {
      // There are registers for two, so one is added while the next is made.
      piece odd;
      WAVEMMA_NO_UNROLL
      for (; steps > 2; steps -= 2) {
        step<order::overlapping>(sums, even, odd, stages);
        step<order::overlapping>(sums, odd, even, stages);
      }
    }
    WAVEMMA_NO_UNROLL
    for (; steps > 1; --steps) step<order::following>(sums, even, even, stages);
    step<order::last>(sums, even, even, stages);
  }

 private:
  /// When the next step's first piece starts: before this one's last is added, after it, or never.
  enum class order : uint8_t { overlapping, following, last };

  /// Its first piece is under way in `fresh`.
  template <order Order, class Stages>
  WAVEMMA_DEVICE void step(part& sums, piece& fresh, piece& next, Stages& stages,
                           call_site site = call_site::here()) {
    const auto start_next = [&]() WAVEMMA_LAMBDA {
      start(next, stages, 0, Order == order::following);
    };
    array<per_row<piece>, pieces> factors;
    detail::unrolled<pieces>([&](int i) WAVEMMA_LAMBDA { factors[i] = down_ * across_[i]; });
    detail::unrolled<pieces>([&](int i) WAVEMMA_LAMBDA {
      if (i > 0) start(fresh, stages, i, true);
      if (i + 1 == pieces && Order != order::last) read(stages.wait_ahead(site));
      unit::wait_for_piece(fresh);
      if (i + 1 == pieces && Order == order::last) stages.release(site);
      if (Order == order::overlapping) stages.move_on(start_next, site);
      unit::add_piece(sums, fresh * factors[i], i * piece::num_cols);
    });
    if (Order == order::following) stages.move_on(start_next, site);
  }

  template <class Stages>
  WAVEMMA_DEVICE void start(piece& to, const Stages& stages, int i, bool follows,
                            call_site site = call_site::here()) const {
    unit::start_piece(to, stages.template tile_for_wgmma<0>(site),
                      stages.template tile_for_wgmma<1>(site),
                      {this->row(), this->col() + (i * piece::num_cols)}, follows);
  }

  /// A step ahead, as a load queues behind the wave's products.
  WAVEMMA_DEVICE void read(const step_scales<TileA::num_rows, TileB::num_cols>& scales) {
    detail::unrolled<per_row<piece>::num_elements>([&](int i) WAVEMMA_LAMBDA {
      const int below = coordinates<typename traits_of<per_row<piece>>::order>::element::at(i).row;
      down_.x[i] = scales.values[top_ + below];
    });
    detail::unrolled<pieces>([&](int i) WAVEMMA_LAMBDA {
      across_[i] = scales.values[TileA::num_rows + (this->col() / 128) + i];
    });
  }

  per_row<piece> down_{};
  array<float, pieces> across_{};
  /// The lane's first row in the tile.
  uint32_t top_ = worked_out(this->row() + wavemma::coord_of(down_, 0).row);
};

template <int Threads, class TileA, class TileB>
inline constexpr bool has_own_loop<staged_scaled_product<Threads, TileA, TileB>> = true;

WAVEMMA_END_MODE
}  // namespace wavemma::detail
