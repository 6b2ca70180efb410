// The config for few rows and 4-bit weights on sm_90. Such a call takes a few microseconds, so it
// gets ready while the kernel ahead ends, and a workgroup has one job that is quick to find.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>
#include <wavemma/gemm/variants/placed_writer.hpp>
#include <wavemma/gemm/variants/sliced_sums.hpp>
#include <wavemma/gemm/variants/team_stream.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Neighbouring workgroups share a tile. Where the code has clusters, they first meet in those, and
/// a job's `shares` count only the clusters.
template <class Shape>
class sliced_schedule {
  static constexpr int most_members = slicing(Shape::shape).members;

 public:
  explicit sliced_schedule(const dense_settings& s)
      : splits_(s.splits),
        members_(lesser(s.splits, most_members)),
        down_(ceil_div(s.m, Shape::m)),
        workgroups_(down_.value() * ceil_div(s.n, Shape::n) * s.splits),
        steps_(ceil_div(s.k, Shape::k) / s.splits),
        longer_(ceil_div(s.k, Shape::k) % s.splits) {}

  [[nodiscard]] int workgroups() const { return workgroups_; }
  [[nodiscard]] WAVEMMA_DEVICE const divisor& members() const { return members_; }

  [[nodiscard]] WAVEMMA_DEVICE job own_job() const {
    job only;
    const int own = static_cast<int>(workgroup_index());
    const int tile = splits_.divide(own);
    const int across = down_.divide(tile);
    const int split = own - (tile * splits_.value());
    only.row = (tile - (across * down_.value())) * Shape::m;
    only.col = across * Shape::n;
    only.first_step = (split * steps_) + lesser(split, longer_);
    only.steps = steps_ + (split < longer_ ? 1 : 0);
    constexpr int together = has_tma ? most_members : 1;
    only.share = split / together;
    only.shares = ceil_div(splits_.value(), together);
    only.slot = tile * only.shares;
    return only;
  }

 private:
  divisor splits_;
  divisor members_;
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
    /// The steps whose weights are brought into the cache while the kernel ahead runs.
    int early_steps;
    /// Whether that is all of them. The next kernel then has the memory to itself.
    bool is_short;
  };

  using tile_sums = sliced_sums<base, typename base::product::transposed_type>;
  using teams = team_stream<base::threads, base::product::teams, base::stages, source_a,
                            decltype(source_b::main), decltype(source_b::side)>;
  struct stream : teams {
    struct storage : teams::storage {
      typename tile_sums::storage sums;
    };
  };

  static jobs jobs_for(const Variant& all, const gemm_jobs& dense, const dense_settings& settings) {
    const sliced_schedule<base> schedule(settings);
    const bool is_short = size_t{4} * all.main.view.rows * all.main.view.ld <= slicing::short_bytes;
    const int early = ceil_div(slicing::early_bytes / schedule.workgroups(), base::k * base::n / 2);
    return {{schedule, dense.shares, dense.size}, is_short ? settings.k : early, is_short};
  }

  static source_b second_of(const Variant& all, bool shared) {
    source_b b{base::second_of(all, shared)};
    source_access::keep_rows(b.main, base::main_tile::num_rows);
    b.side_bytes = source_access::keep_rows(b.side, all.weights.groups_in(base::k));
    return b;
  }

  WAVEMMA_DEVICE static void prefetch_weights(const source_b& b, const job& j, int steps) {
    const int k = j.first_step * base::k;
    const int length = lesser(j.steps, steps) * base::k;
    const int group = b.weights.side_at(k);
    detail::prefetch_rows<base::threads>(b.main.from(k / 8, j.col), length / 8);
    detail::prefetch_rows<base::threads>(b.side.from(group, j.col),
                                         b.weights.side_at(k + length - 1) + 1 - group);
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
      typename base::product sums;
      const tile_sums tile(memory.sums, all.schedule.members(), sums.place(),
                           {all.size.rows - own.row, all.size.cols - own.col});
      const coord at = coord{own.row, own.col} + tile.part();
      const placed_writer<typename tile_sums::total_type, typename sunk_by<Epilogue>::type> writer(
          epilogue.d, at.row, at.col);
      const bool is_joined = worked_out(own.shares) > 1;
      sums.add_job(stages, b, own);
      tile.add_up(stages, sums.transposed(), [&](auto& total) WAVEMMA_LAMBDA {
        if (WAVEMMA_LIKELY(!is_joined) || wavemma::join(total, own, all.shares))
          epilogue.store(writer, total, at.row, at.col, 0);
      });
    };
    if constexpr (stream::uses_tma) {
      tile_sums::set_up(memory.sums);
      prefetch_weights(b, own, all.early_steps);
    }
    stream::run(memory, own, push_step, all.is_short, work);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
