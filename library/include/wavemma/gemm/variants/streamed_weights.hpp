// The config for few rows and 4-bit weights on sm_90. Such a call takes a few microseconds, so it
// starts while the kernel ahead ends, and a workgroup has one job that is quick to find.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>
#include <wavemma/gemm/variants/placed_writer.hpp>
#include <wavemma/gemm/variants/sliced_sums.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Neighbouring workgroups share a tile. They are a cluster where the code has those, and otherwise
/// they `join`.
template <class Shape>
class sliced_schedule {
 public:
  explicit sliced_schedule(const dense_settings& s)
      : shares_(s.splits),
        down_(ceil_div(s.m, Shape::m)),
        workgroups_(down_.value() * ceil_div(s.n, Shape::n) * s.splits),
        steps_(ceil_div(s.k, Shape::k) / s.splits),
        longer_(ceil_div(s.k, Shape::k) % s.splits) {}

  [[nodiscard]] int workgroups() const { return workgroups_; }

  [[nodiscard]] WAVEMMA_DEVICE job own_job() const {
    job only;
    const int own = static_cast<int>(workgroup_index());
    const int tile = shares_.divide(own);
    const int across = down_.divide(tile);
    only.row = (tile - (across * down_.value())) * Shape::m;
    only.col = across * Shape::n;
    only.slot = tile * shares_.value();
    only.share = own - only.slot;
    only.shares = has_tma ? 1 : shares_.value();
    only.first_step = (only.share * steps_) + lesser(only.share, longer_);
    only.steps = steps_ + (only.share < longer_ ? 1 : 0);
    return only;
  }

 private:
  divisor shares_;
  divisor down_;
  int workgroups_;
  int steps_;
  int longer_;
};

template <class Unpacking, class Variant>
struct streamed_weights : Unpacking {
  using base = Unpacking;
  using source_a = typename base::source_a;

  struct source_b : base::source_b {
    /// What TMA brings of the side tile, which has rows to spare.
    int side_bytes = 0;
  };

  struct jobs : scheduled<sliced_schedule<base>> {
    /// See `prefetch_start`.
    int early_steps;
    /// Whether it ends so soon that the next kernel should start at once.
    bool is_short;
  };

  using tile_sums = sliced_sums<base, typename base::product::transposed_type>;
  struct stream : base::stream {
    struct storage : base::stream::storage {
      typename tile_sums::storage sums;
    };
  };

  static jobs jobs_for(const Variant& all, const gemm_jobs& dense, const dense_settings& settings) {
    const sliced_schedule<base> schedule(settings);
    // Memory can bring about this much between two kernels. More would hold up the first's reads.
    const int early = ceil_div(3'500'000 / schedule.workgroups(), base::k * base::n / 2);
    const bool is_short = size_t{4} * all.main.view.rows * all.main.view.ld <= 3'000'000;
    return {{schedule, dense.shares, dense.size}, early, is_short};
  }

  static source_b second_of(const Variant& all, bool shared) {
    source_b b{base::second_of(all, shared)};
    source_access::keep_rows(b.main, base::main_tile::num_rows);
    b.side_bytes = source_access::keep_rows(b.side, all.weights.groups_in(base::k));
    return b;
  }

  template <class Epilogue>
  WAVEMMA_DEVICE static void run(const source_a& a, const source_b& b, const jobs& all,
                                 const Epilogue& epilogue) {
    auto& memory = wavemma::dynamic_shared<typename stream::storage>();
    const job own = all.schedule.own_job();
    const auto push_step = [&](auto push, const job& j, int step) WAVEMMA_LAMBDA {
      const auto shortened = [&](const auto& rows, const auto& main, auto side) WAVEMMA_LAMBDA {
        side.bytes = b.side_bytes;
        push(rows, main, side);
      };
      base::push_step(shortened, a, b, j, step);
    };
    const auto work = [&](auto& stages) WAVEMMA_LAMBDA {
      if (all.is_short) let_later_kernels_start();
      typename base::product sums;
      tile_sums tile(memory.sums, sums.slice(), sums.col());
      const int col = own.col + tile.col();
      const placed_writer<typename tile_sums::total_type, typename sunk_by<Epilogue>::type> writer(
          epilogue.d, own.row, col);
      sums.add_job(stages, b, own);
      auto total = tile.add_up(stages, sums.transposed());
      if (col < all.size.cols && wavemma::join(total, own, all.shares))
        epilogue.store(writer, total, own.row, col, 0);
    };
    if constexpr (stream::uses_tma) {
      base::prefetch(a, b);
      detail::prefetch_start<base::threads>(single_job(own), push_step, all.early_steps);
    }
    tile_sums::set_up(memory.sums);
    stream::template run<pace::together, base::per_unit>(
        memory, overlapping_feed<plain<decltype(push_step)>>(single_job(own), push_step), work);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
