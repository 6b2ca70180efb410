// A stream's stages where TMA fills them. One extra thread pushes, and the working waves wait only
// for a stage's bytes, never for each other.
#pragma once

#include <wavemma/target/kernel.hpp>
#include <wavemma/tile/engine/tma.hpp>
#include <wavemma/tile/job.hpp>
#include <wavemma/tile/last_writer.hpp>
#include <wavemma/tile/ring.hpp>

namespace wavemma::detail {

template <int Stages, class... Fills>
struct tma_memory : stage_memory<Stages, Fills...> {
  mbarrier full[tma_memory::count];
  /// Every wave of every workgroup that shares the stage arrives here when it is done with it.
  mbarrier empty[tma_memory::count];
  /// One for each four waves, at which the four before them arrive.
  mbarrier turn[7];
};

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
    wait_for_phase(current_.memory().full[current_.position().stage], current_.position().lap);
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
    if (current_.is_held() && first_empty_ != 0) {
      owed_ = first_empty_ + (current_.position().stage * uint32_t{sizeof(mbarrier)});
    }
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

/// The pushing thread's whole work.
template <int Stages, class... Fills, class Feed, int... Index>
WAVEMMA_DEVICE void push_all(tma_memory<Stages, Fills...>& memory, Feed& feed, bool clustered,
                             call_site site, sequence<Index...> /*tiles*/) {
  const check::call call("tile_stream's push", site);
  ring_position<Stages> newest;
  const auto take_next = [&]() WAVEMMA_LAMBDA {
    newest.advance();
    wait_for_phase(memory.empty[newest.stage], newest.lap ^ 1U);
  };
  const auto push = [&](const position_of<Fills>&... from) WAVEMMA_LAMBDA {
    take_next();
    mbarrier& full = memory.full[newest.stage];
    arrive_expecting(full, (0 + ... + from.bytes));
    (detail::start_tma_copy(detail::get<Index>(memory.stages[newest.stage]), from, full), ...);
  };
  if constexpr (is_job_feed<Feed>) {
    // So the first job is found while the kernel ahead still runs.
    feed.drain(push, []() WAVEMMA_LAMBDA { wait_for_earlier_kernels(); });
  } else {
    wait_for_earlier_kernels();
    while (feed(push)) {
    }
  }
  // The workgroup must outlast the others' arrivals at its barriers.
  WAVEMMA_NO_UNROLL
  for (int i = 0; clustered && i < Stages; ++i) take_next();
}

/// The registers of a lane, once the pushing waves have given theirs to the working ones.
template <int Threads, int PerUnit>
struct register_trade {
  static constexpr int groups = Threads / 128;
  /// Four waves trade together. A lone group has all that it can use beside one more wave.
  static constexpr int extra_threads = groups == 1 ? 32 : 128;
  static constexpr int at_launch = 512 / PerUnit / (groups + 1) / 8 * 8;
  static constexpr int working = ((at_launch * (groups + 1)) - 32) / groups / 8 * 8;
  static constexpr int pushing = (at_launch * (groups + 1)) - (working * groups);
  static constexpr bool pays = groups > 1 && working > at_launch;
};

template <int Threads, int PerUnit, pace Pace, int Stages, class... Fills, class Feed, class Work>
WAVEMMA_DEVICE void run_with_tma(tma_memory<Stages, Fills...>& memory, Feed& feed, Work& work,
                                 call_site site) {
  using trade = register_trade<Threads, PerUnit>;
  constexpr bool may_cluster = (may_be_shared<Fills> || ...);
  constexpr int turns = Pace == pace::alternating ? trade::groups : 1;
  const int readers = may_cluster ? cluster_size() : 1;
  {
    const check::call call("tile_stream::run", site);
    check::team(Threads + trade::extra_threads);
  }
  const int wave = uniform_wave_index(site);
  if (wave == 0 && is_elected()) {
    WAVEMMA_UNROLL
    for (int i = 0; i < Stages; ++i) {
      set_up(memory.full[i], 1);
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
    if (wave == Threads / lane_count && is_elected()) {
      detail::push_all(memory, feed, readers > 1, site, make_sequence<sizeof...(Fills)>{});
    }
  } else {
    if constexpr (trade::pays) claim_registers<trade::working>();
    tma_stages<Threads, tma_memory<Stages, Fills...>, turns> stages(
        memory, may_cluster ? 0 : cluster_rank(), readers, wave / 4);
    wait_for_earlier_kernels();
    work(stages);
    stages.release(site);
  }
}

}  // namespace wavemma::detail
