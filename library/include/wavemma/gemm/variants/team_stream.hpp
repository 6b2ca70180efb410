// A stream for one short job, which TMA fills while the kernel ahead is still ending. Its waves
// form teams that take the stages in turn, so that a scheduler has two waves at different points.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// One team's stages: every `Teams`-th of the ring.
template <class Memory, int Teams>
class team_stages {
  // Otherwise a team could take another's phase of a barrier for its own.
  static_assert(Memory::count % Teams == 0);

 public:
  static constexpr bool uses_tma = true;

  WAVEMMA_DEVICE team_stages(Memory& memory, uint32_t team) : memory_(&memory), stage_(team) {}

  WAVEMMA_DEVICE void wait(call_site site = call_site::here()) const {
    const check::call call("tile_stream's wait", site);
    check::hold(&tiles(), sizeof(tiles()), true);
    wait_for_phase(memory_->full[stage_], lap_);
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile() const {
    return detail::get<Index>(tiles());
  }

  WAVEMMA_DEVICE void release(call_site site = call_site::here()) {
    const check::call call("tile_stream's release", site);
    // An arrival can overtake the wave's loads, and then so can the next copy.
    fence_proxy_async();
    wave_barrier(site);
    if (is_elected()) arrive_expecting(memory_->empty[stage_], 0);
    check::hold(&tiles(), sizeof(tiles()), false);
    const bool wraps = stage_ + Teams >= Memory::count;
    stage_ += wraps ? Teams - Memory::count : Teams;
    lap_ ^= wraps ? 1 : 0;
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE auto& tiles() const { return memory_->stages[stage_]; }

  Memory* memory_;
  uint32_t stage_;
  uint32_t lap_ = 0;
};

/// The fills are the rows of A, and then the two tiles of the weights. Without TMA it is a
/// `tile_stream`, of one team.
template <int Threads, int Teams, int Stages, class... Fills>
class team_stream {
  static constexpr int waves = Threads / lane_count;

 public:
  static constexpr bool uses_tma = has_tma;
  static constexpr int block_threads = Threads + (uses_tma ? lane_count : 0);
  using storage = tma_memory<Stages, Fills...>;

  template <class... Arguments>
  static int block_size(void (*kernel)(Arguments...)) {
    return detail::launch_bound_of(kernel, block_threads);
  }

  /// `push_step` reads no memory. `work` starts after a barrier for the whole cluster, and must
  /// `wait_for_earlier_kernels` itself.
  ///
  /// The next kernel may start after the last push, or with `soon` after the first. It then finds
  /// one place on each CU; any later, its workgroups would crowd on those that end first.
  template <class PushStep, class Work>
  WAVEMMA_DEVICE static void run(storage& memory, const job& j, const PushStep& push_step,
                                 [[maybe_unused]] bool soon, Work work,
                                 call_site site = call_site::here()) {
    if constexpr (uses_tma) {
      const int wave = uniform_wave_index(site);
      if (wave == waves && is_elected()) {
        detail::unrolled<Stages>([&](int i) WAVEMMA_LAMBDA {
          set_up(memory.full[i], 1);
          set_up(memory.empty[i], waves / Teams);
        });
        fence_proxy_async();
        push_step([](const auto&... from) WAVEMMA_LAMBDA { (prefetch(*from.map), ...); }, j, 0);
      }
      if (cluster_size() > 1) {
        cluster_barrier();
      } else {
        workgroup_barrier(site);
      }
      if (wave < waves) {
        team_stages<storage, Teams> stages(memory, Teams == 1 ? 0 : wave / (waves / Teams));
        work(stages);
      } else if (is_elected()) {
        push_all(memory, j, push_step, soon, site);
      }
    } else {
      static_assert(Teams == 1);
      tile_stream<Threads, Stages, Fills...>::run(
          memory, wavemma::feed_of(single_job(j), push_step), work, site);
    }
  }

 private:
  /// `push_all` has made the test that would here be a miss in the constant cache.
  template <class Tile, class Position>
  WAVEMMA_DEVICE static void copy(Tile& to, Position from, mbarrier& full) {
    from.sharers = 1;
    detail::start_tma_copy(to, from, full);
  }

  template <class PushStep>
  WAVEMMA_DEVICE static void push_all(storage& memory, const job& j, const PushStep& push_step,
                                      bool soon, call_site site) {
    const check::call call("tile_stream's push", site);
    push_step([](const auto&... from)
                  WAVEMMA_LAMBDA { require_usable_source(((from.sharers == 1) && ...)); },
              j, 0);
    ring_position<Stages> newest;
    const auto push = [&](const auto& rows, const auto& main, const auto& side) WAVEMMA_LAMBDA {
      newest.advance();
      wait_for_phase(memory.empty[newest.stage], newest.lap ^ 1U);
      mbarrier& full = memory.full[newest.stage];
      auto& tiles = memory.stages[newest.stage];
      arrive_expecting(full, rows.bytes + main.bytes + side.bytes);
      wait_for_earlier_kernels();
      // The weights have further to come.
      copy(detail::get<1>(tiles), main, full);
      copy(detail::get<2>(tiles), side, full);
      copy(detail::get<0>(tiles), rows, full);
      if (soon) let_later_kernels_start();
    };
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < j.steps; ++i) push_step(push, j, j.first_step + i);
    let_later_kernels_start();
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
