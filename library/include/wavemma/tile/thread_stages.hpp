// A stream's stages where the working threads fill them, one push at each wait.
//
// When they are staggered, the upper half of the waves is one barrier behind the lower, and a step
// has two: at its release, and when its products have been issued. One half then reads and copies
// while the other multiplies:
//
//     barrier   0           1             2             3
//     lower     | read 0    | multiply 0  | read 1      | multiply 1
//     upper     |           | read 0      | multiply 0  | read 1
//
// With two stages and direct copies, a stage is free only from barrier 2 to barrier 4. The lower
// half then copies all of it, after its reads, and waits for that after its products.
//
// If the products come before the release, copies come after it. The upper half's registers must
// then be delivered a step sooner than the lower's.
#pragma once

#include <wavemma/tile/engine/threads.hpp>

namespace wavemma {

/// How a stream's waves keep time.
enum class pace : uint8_t {
  /// All work on the same stage.
  together,
  /// On CDNA, with 512 threads and two stages or more: half the waves multiply, after a release,
  /// while the others read and copy. Elsewhere it means `together`.
  staggered,
  /// The same for waves that multiply before a release, and have other work after it. On gfx950 it
  /// needs three stages.
  alternating
};

namespace detail {

template <int Threads, class Filler, class Feed, pace Pace>
class thread_stages {
  static constexpr bool staggered = Pace != pace::together;
  static constexpr bool copies_last = Pace == pace::alternating;
  using storage = typename Filler::storage;
  static constexpr int depth = Filler::depth;
  static constexpr bool lower_copies = Filler::threads < Threads;
  /// At `release`, so that the wave's reads of the stage are on their way meanwhile.
  static constexpr bool refills_late = staggered && (depth > 1 || lower_copies);

 public:
  static constexpr bool uses_tma = false;
  static constexpr bool is_staggered = staggered;

  WAVEMMA_DEVICE thread_stages(storage& memory, Feed& feed, call_site site)
      : current_(memory), feed_(&feed), upper_(wave_index() >= Threads / lane_count / 2) {
    const check::call call("tile_stream's push", site);
    check::team(Threads);
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (i > 0) filler_.deliver(memory);
      top_up();
    }
    if constexpr (staggered) {
      complete_oldest(site);
      if (upper_ && outstanding_ > 0) {
        barrier(site);
        if constexpr (copies_last && !Filler::any_direct) refill();
      }
      barrier(site);
    }
  }

  WAVEMMA_DEVICE void wait(call_site site = call_site::here()) {
    const check::call call("tile_stream's wait", site);
    check::require(outstanding_ > 0, "has no push to wait for",
                   "Call wait() once for each step that the feed pushes.");
    release(site);
    if constexpr (staggered) {
      end_turn(site);
    } else {
      complete_oldest(site);
      barrier(site);
    }
    current_.take_next();
    --outstanding_;
    if constexpr (!refills_late) refill();
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(call_site site = call_site::here()) const {
    const check::call call("tile_stream's tile", site);
    return current_.template tile<Index>();
  }

  template <int Running = 0>
  WAVEMMA_DEVICE void release(call_site site = call_site::here()) {
    const check::call call("tile_stream's release", site);
    wait_for_products<Threads, Running>();
    if (staggered && current_.is_held()) {
      if constexpr (copies_last) {
        Filler::template land<depth - 1>(outstanding_);
        barrier(site);
        refill();
      } else {
        if constexpr (refills_late) refill();
        if constexpr (!lower_copies) complete_oldest(site);
        barrier(site);
      }
      has_turn_ = true;
    }
    current_.hold(false);
  }

  /// Lets the other half multiply. The sooner after the last product, the less the pipes idle.
  WAVEMMA_DEVICE void end_turn(call_site site) {
    if (lower_copies && has_turn_) complete_oldest(site);
    // The upper half skips its last, so that the halves end level.
    if (staggered && has_turn_ && WAVEMMA_LIKELY(!upper_ || outstanding_ > 0)) barrier(site);
    has_turn_ = false;
  }

  WAVEMMA_DEVICE void synchronize(call_site site = call_site::here()) {
    end_turn(site);
    team_barrier<Threads>(site);
    if constexpr (staggered) team_barrier<Threads>(site);
  }

 private:
  WAVEMMA_DEVICE static void barrier(call_site site) { shared_barrier(site); }

  /// Ends this thread's part in the next stage.
  WAVEMMA_DEVICE void complete_oldest([[maybe_unused]] call_site site) {
    if constexpr (storage::count == 1) barrier(site);
    if (depth == 1 && (!staggered || outstanding_ > 0)) filler_.deliver(current_.memory());
    Filler::land(outstanding_);
  }

  WAVEMMA_DEVICE void refill() {
    // After the last push this rewrites a stage that nobody reads, which is cheaper than a branch.
    if (depth > 1 && (!is_model || filler_.holds_any())) filler_.deliver(current_.memory());
    top_up();
  }

  WAVEMMA_DEVICE void top_up() {
    WAVEMMA_INLINED (*feed_)([this](const auto&... from) WAVEMMA_LAMBDA {
      if (!lower_copies || !upper_) filler_.start(current_.memory(), from...);
      ++outstanding_;
    });
  }

  current_stage<storage> current_;
  Filler filler_;
  Feed* feed_;
  int outstanding_ = 0;
  bool upper_;
  bool has_turn_ = false;
};

}  // namespace detail
}  // namespace wavemma
