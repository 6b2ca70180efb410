// The producer's side of a stream that TMA fills: its barriers, and the work of the extra waves.
#pragma once

#include <wavemma/target/kernel.hpp>
#include <wavemma/tile/engine/listed_copy.hpp>
#include <wavemma/tile/engine/tma.hpp>
#include <wavemma/tile/job.hpp>
#include <wavemma/tile/ring.hpp>

namespace wavemma::detail {

/// Those of the three waves after the pushing one, which copy what TMA cannot.
inline constexpr int spare_lanes = 3 * lane_count;

template <int Stages, class... Fills>
struct tma_memory : stage_memory<Stages, Fills...> {
  mbarrier full[tma_memory::count];
  /// Every wave of every workgroup that shares the stage arrives here when it is done with it.
  mbarrier empty[tma_memory::count];
  /// One for each four waves, at which the four before them arrive.
  mbarrier turn[7];

  using tiles = make_sequence<sizeof...(Fills)>;
  static constexpr bool may_cluster = (may_be_shared<Fills> || ...);
  static constexpr bool has_listed = (is_listed<Fills> || ...);
  static constexpr int copying_lanes = has_listed ? spare_lanes : 0;
  using aside_copy = nothing;
};

/// Adds some words to each stage. Each spare lane has an `Aside::copy`, which it starts with the
/// place that a push has as one more argument.
template <class Memory, class Aside>
struct with_aside : Memory {
  static constexpr int copying_lanes = spare_lanes;
  using aside_copy = typename Aside::template copy<spare_lanes>;
  Aside aside[Memory::count];
};

template <class Copy, class Memory, class Place>
WAVEMMA_DEVICE void start_aside(Copy& words, int own, Memory& memory, uint32_t stage,
                                const Place& from) {
  words.start(own, memory.aside[stage], from, memory.full[stage]);
}

/// Gives `start` each push's stage, once that is free, and its arguments.
template <class Memory, class Feed, class Start>
WAVEMMA_DEVICE void for_each_push(Memory& memory, Feed& feed, bool stays, call_site site,
                                  Start start) {
  const check::call call("tile_stream's push", site);
  ring_position<Memory::count> newest;
  const auto take_next = [&]() WAVEMMA_LAMBDA {
    newest.advance();
    wait_for_phase(memory.empty[newest.stage], newest.lap ^ 1U);
  };
  const auto push = [&](const auto&... from) WAVEMMA_LAMBDA {
    take_next();
    start(newest.stage, from...);
  };
  if constexpr (is_job_feed<Feed>) {
    // So the first job is found while the kernel ahead still runs.
    feed.drain(push, []() WAVEMMA_LAMBDA { wait_for_earlier_kernels(); });
  } else {
    wait_for_earlier_kernels();
    while (feed(push)) {
    }
  }
  // A workgroup must outlast the others' arrivals at its barriers, and a lane its own copies.
  WAVEMMA_NO_UNROLL
  for (int i = 0; stays && i < Memory::count; ++i) take_next();
}

/// The whole work of the waves past the working ones. `wave` counts from the first of them.
template <class Memory, int Stages, class... Fills, class Feed, int... Index>
WAVEMMA_DEVICE void push_all(tma_memory<Stages, Fills...>& memory, Feed& feed, int wave,
                             bool clustered, call_site site, sequence<Index...> /*tiles*/) {
  if constexpr (Memory::copying_lanes != 0) {
    tuple<listed_copy<Fills, spare_lanes>...> rows;
    [[maybe_unused]] typename Memory::aside_copy words;
    const int own = ((wave - 1) * lane_count) + lane_index();
    const auto copy = [&](uint32_t stage, const position_of<Fills>&... from,
                          const auto&... aside) WAVEMMA_LAMBDA {
      mbarrier& full = memory.full[stage];
      (detail::get<Index>(rows).start(own, detail::get<Index>(memory.stages[stage]), from, full),
       ...);
      (detail::start_aside(words, own, static_cast<Memory&>(memory), stage, aside), ...);
      arrive_after_runs(full);
    };
    if (wave > 0) detail::for_each_push(memory, feed, true, site, copy);
  }
  const auto start = [&](uint32_t stage, const position_of<Fills>&... from,
                         const auto&... aside) WAVEMMA_LAMBDA {
    static_assert(sizeof...(aside) == (is_same<typename Memory::aside_copy, nothing> ? 0 : 1));
    mbarrier& full = memory.full[stage];
    arrive_expecting(full, (0 + ... + from.bytes));
    (detail::start_tma_copy(detail::get<Index>(memory.stages[stage]), from, full), ...);
  };
  if (wave == 0 && is_elected()) detail::for_each_push(memory, feed, clustered, site, start);
}

}  // namespace wavemma::detail
