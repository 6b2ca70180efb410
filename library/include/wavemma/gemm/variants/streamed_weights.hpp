// The config for few rows and 4-bit weights on sm_90. Such a call takes a few microseconds, so it
// gets ready while the kernel ahead ends.
#pragma once

#include <wavemma/gemm/variants/clustered_schedule.hpp>
#include <wavemma/gemm/variants/launch.hpp>
#include <wavemma/gemm/variants/placed_writer.hpp>
#include <wavemma/gemm/variants/sliced_sums.hpp>
#include <wavemma/gemm/variants/team_stream.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Unpacking, class Variant>
struct streamed_weights : Unpacking {
  using base = Unpacking;
  using source_a = typename base::source_a;
  using schedule_type = clustered_schedule<base, slicing(base::shape).members>;

  struct source_b : base::source_b {
    /// What TMA brings of the side tile, which has rows to spare.
    int side_bytes = 0;
  };

  struct jobs : scheduled<schedule_type> {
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
    // The next kernel needs room on the CU, which keeps 1 KiB for each workgroup.
    static_assert(2 * (sizeof(typename stream::storage) + 1024) <= 228 * 1024);
    const schedule_type schedule(settings);
    const bool is_short = size_t{4} * all.main.view.rows * all.main.view.ld <= slicing::short_bytes;
    const int early = ceil_div(slicing::early_bytes / schedule.workgroups(), base::k * base::n / 2);
    return {{schedule, dense.shares, dense.size},
            is_short ? ceil_div(settings.k, base::k) : early,
            is_short};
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
