// A stream's stages where TMA fills them. One extra thread pushes, and the working waves wait only
// for a stage's bytes, never for each other.
#pragma once

#include <wavemma/tile/last_writer.hpp>
#include <wavemma/tile/tma_pushing.hpp>

namespace wavemma::detail {

/// `Turns` counts the groups of four waves if they take turns, and is otherwise 1.
template <int Threads, class Memory, int Turns>
class tma_stages {
 public:
  static constexpr bool uses_tma = true;
  static constexpr bool is_staggered = false;

  /// `readers` workgroups from `first_reader` on hear when a stage is given up.
  WAVEMMA_DEVICE tma_stages(Memory& memory, int first_reader, int readers, int group)
      : current_(detail::at_kept_address(memory)),
        first_empty_(
            lane_index() < readers ? address_in(memory.empty[0], first_reader + lane_index()) : 0),
        group_(group),
        turn_lap_(group == 0 ? 1 : 0) {}

  WAVEMMA_DEVICE void wait(call_site site = call_site::here()) {
    const check::call call("tile_stream's wait", site);
    if (current_.is_held()) release(site);
    current_.take_next();
    wait_for(current_.position());
  }

  /// Waits for the next stage, and gives its aside.
  WAVEMMA_DEVICE const auto& wait_ahead(call_site site) const {
    const check::call call("tile_stream's wait", site);
    auto next = current_.position();
    next.advance();
    wait_for(next);
    return current_.memory().aside[next.stage];
  }

  /// Then takes it, and calls `first` before it releases the stage before. Only products may have
  /// read that one's tiles, and they must have finished when `first` returns.
  template <class First>
  WAVEMMA_DEVICE void move_on(First first, call_site site) {
    const bool owes = current_.is_held() && first_empty_ != 0;
    const barrier_address before = own_empty();
    current_.hold(false);
    current_.take_next();
    WAVEMMA_INLINED first();
    const check::call call("tile_stream's release", site);
    wave_barrier(site);
    if (owes) arrive(before);
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(call_site site = call_site::here()) const {
    read_by_threads_ = true;
    return tile_for_wgmma<Index>(site);
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile_for_wgmma(call_site site) const {
    const check::call call("tile_stream's tile", site);
    return current_.template tile<Index>();
  }

  template <int Running = 0>
  WAVEMMA_DEVICE void release(call_site site = call_site::here()) {
    const check::call call("tile_stream's release", site);
    if (Running > 0 && !current_.is_held()) return;
    // An arrival can overtake the wave's loads, and then so can the next copy.
    if (read_by_threads_) fence_proxy_async();
    read_by_threads_ = false;
    wait_for_products<Threads, Running>();
    wave_barrier(site);
    pay();
    if (current_.is_held() && first_empty_ != 0) owed_ = own_empty();
    current_.hold(false);
    if constexpr (Running == 0) pay();
  }

  template <class Products>
  WAVEMMA_DEVICE void in_turn(Products products, call_site site = call_site::here()) {
    if constexpr (Turns > 1) {
      const check::call call("tile_stream's in_turn", site);
      wait_for_phase(current_.memory().turn[group_], turn_lap_);
      turn_lap_ ^= 1U;
    }
    WAVEMMA_INLINED products();
    if constexpr (Turns > 1) {
      const check::call call("tile_stream's in_turn", site);
      wave_barrier(site);
      mbarrier& next = current_.memory().turn[group_ + 1 == Turns ? 0 : group_ + 1];
      if (is_elected()) arrive_expecting(next, 0);
    }
  }

  WAVEMMA_DEVICE void synchronize(call_site site = call_site::here()) const {
    team_barrier<Threads>(site);
  }

  WAVEMMA_DEVICE last_writer<0> finish(call_site site = call_site::here()) {
    release(site);
    return last_writer<0>(nullptr);
  }

 private:
  WAVEMMA_DEVICE void wait_for(ring_position<Memory::count> at) const {
    wait_for_phase(current_.memory().full[at.stage], at.lap);
    // Threads wrote those rows, and wgmma reads them.
    if constexpr (Memory::has_listed) fence_proxy_async();
  }

  [[nodiscard]] WAVEMMA_DEVICE barrier_address own_empty() const {
    return first_empty_ + (current_.position().stage * uint32_t{sizeof(mbarrier)});
  }

  WAVEMMA_DEVICE void pay() {
    if (owed_ != 0) arrive(owed_);
    owed_ = 0;
  }

  current_stage<Memory> current_;
  barrier_address first_empty_;
  int group_;
  uint32_t turn_lap_;
  /// Where this lane arrives once the products that were running have finished, or 0.
  barrier_address owed_ = 0;
  mutable bool read_by_threads_ = false;
};

/// The registers of a lane, once the pushing waves have given theirs to the working ones. They
/// keep at least `LeastKept`.
template <int Threads, int PerUnit, int LeastKept = 32>
struct register_trade {
  static constexpr int groups = Threads / 128;
  /// Four waves trade together. A lone group has all that it can use beside one more wave.
  static constexpr int extra_threads = groups == 1 ? 32 : 128;
  static constexpr int at_launch = 512 / PerUnit / (groups + 1) / 8 * 8;
  static constexpr int working = ((at_launch * (groups + 1)) - LeastKept) / groups / 8 * 8;
  static constexpr int pushing = (at_launch * (groups + 1)) - (working * groups);
  static constexpr bool pays = groups > 1 && working > at_launch;
};

template <int Threads, int PerUnit, pace Pace, class Memory, class Feed, class Work>
WAVEMMA_DEVICE void run_with_tma(Memory& memory, Feed& feed, Work& work, call_site site) {
  using trade = register_trade<Threads, PerUnit, Memory::has_listed ? 56 : 32>;
  constexpr bool may_cluster = Memory::may_cluster;
  constexpr int turns = Pace == pace::alternating ? trade::groups : 1;
  const int readers = may_cluster ? cluster_size() : 1;
  {
    const check::call call("tile_stream::run", site);
    check::team(Threads + trade::extra_threads);
  }
  const int wave = uniform_wave_index(site);
  if (wave == 0 && is_elected()) {
    WAVEMMA_UNROLL
    for (int i = 0; i < Memory::count; ++i) {
      set_up(memory.full[i], 1 + Memory::copying_lanes);
      set_up(memory.empty[i], Threads / lane_count * readers);
    }
    for (int i = 0; turns > 1 && i < turns; ++i) set_up(memory.turn[i], 4);
    fence_proxy_async();
  }
  if (readers > 1) {
    cluster_barrier();
  } else {
    workgroup_barrier(site);
  }
  if (wave >= Threads / lane_count) {
    if constexpr (trade::pays) limit_registers<trade::pushing>();
    static_assert(Memory::copying_lanes < trade::extra_threads);
    detail::push_all<Memory>(memory, feed, wave - (Threads / lane_count), readers > 1, site,
                             typename Memory::tiles{});
  } else {
    if constexpr (trade::pays) claim_registers<trade::working>();
    tma_stages<Threads, Memory, turns> stages(memory, may_cluster ? 0 : cluster_rank(), readers,
                                              wave / 4);
    wait_for_earlier_kernels();
    work(stages);
    stages.release(site);
  }
}

}  // namespace wavemma::detail
