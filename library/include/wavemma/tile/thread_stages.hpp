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
// With two stages and direct copies, stage 0 would be free only from barrier 2 to barrier 4, which
// leaves a copy no time to arrive. So each turn gets another barrier in its middle, and the upper
// half copies a step further ahead, as soon as it has read:
//
//     lower     | read 0 | copy 1 | multiply 0      | read 1 | copy 2 | multiply 1
//     upper                       | read 0 | copy 2 | multiply 0      | read 1 | copy 3
//
// If the products come before the release, copies come after it. The upper half's registers must
// then be delivered a step sooner than the lower's.
#pragma once

#include <wavemma/tile/engine/threads.hpp>
#include <wavemma/tile/last_writer.hpp>

namespace wavemma::detail {

template <int Threads, class Filler, class Feed, pace Pace>
class thread_stages {
  static constexpr bool staggered = Pace != pace::together;
  static constexpr bool copies_last = Pace == pace::alternating;
  using storage = typename Filler::storage;
  static constexpr int depth = Filler::depth;
  static constexpr bool halves_turns = staggered && depth == 1 && Filler::all_direct;
  /// Barriers by which the upper half is behind.
  static constexpr int lag = !staggered ? 0 : (halves_turns ? 2 : 1);
  /// At `release`, so that the wave's reads of the stage are on their way meanwhile.
  static constexpr bool refills_late = staggered && (depth > 1 || halves_turns);

 public:
  static constexpr bool uses_tma = false;
  static constexpr bool is_staggered = staggered;

  WAVEMMA_DEVICE thread_stages(storage& memory, Feed& feed, call_site site)
      : current_(memory), feed_(&feed), half_(wave_index() / greater(Threads / lane_count / 2, 1)) {
    const check::call call("tile_stream's push", site);
    check::team(Threads);
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (i > 0) filler_.deliver(memory);
      top_up();
    }
  }

  /// Comes once, before the first `wait`. Staggered waves wait here for their first stage.
  WAVEMMA_DEVICE void line_up([[maybe_unused]] call_site site = call_site::here()) {
    if constexpr (staggered) {
      const check::call call("tile_stream's push", site);
      complete_oldest(site);
      if (half_ != 0 && outstanding_ > 0) {
        barrier(site);
        if constexpr (halves_turns || (copies_last && !Filler::any_direct)) refill();
        if constexpr (halves_turns) {
          barrier(site);
          complete_oldest(site);
        }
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
        filler_.template land<depth - 1>(outstanding_);
        barrier(site);
        refill();
      } else if constexpr (halves_turns) {
        barrier(site);
        refill();
        barrier(site);
      } else {
        if constexpr (refills_late) refill();
        complete_oldest(site);
        barrier(site);
      }
      owed_ = lag;
    }
    current_.hold(false);
  }

  /// The barriers of `wait` and `release` have made the turns.
  template <class Products>
  WAVEMMA_DEVICE void in_turn(Products products) const {
    set_urgent<true>();
    WAVEMMA_INLINED products();
    set_urgent<false>();
  }

  /// For the middle of the products that follow a release.
  WAVEMMA_DEVICE void half_turn(call_site site) {
    if (owed_ == 2) pay(site);
  }

  /// Lets the other half multiply. The sooner after the last product, the less the pipes idle.
  WAVEMMA_DEVICE void end_turn(call_site site) {
    half_turn(site);
    if (owed_ == 0) return;
    if constexpr (halves_turns) complete_oldest(site);
    pay(site);
  }

  WAVEMMA_DEVICE void synchronize(call_site site = call_site::here()) {
    end_turn(site);
    for (int i = 0; i <= lag; ++i) team_barrier<Threads>(site);
  }

  WAVEMMA_DEVICE auto finish(call_site site = call_site::here()) {
    const check::call call("tile_stream's finish", site);
    check::require(outstanding_ == 0, "comes before the last step",
                   "First call wait() once for each step that the feed pushes.");
    constexpr int share = sizeof(storage) / greater(Threads / lane_count, 1) / 256 * 256;
    constexpr int bytes = this_target().stores_through_shared() ? share : 0;
    release(site);
    end_turn(site);
    // Staggered waves have read the last stage by the time that any has multiplied.
    if constexpr (bytes != 0 && Pace != pace::staggered) barrier(site);
    if constexpr (bytes != 0) check::hold(&current_.memory(), sizeof(storage), true);
    return last_writer<bytes>(reinterpret_cast<char*>(&current_.memory()) + (wave_index() * bytes));
  }

 private:
  WAVEMMA_DEVICE static void barrier(call_site site) { shared_barrier(site); }

  /// The upper half skips those of its last turn, so that the halves end level.
  WAVEMMA_DEVICE void pay(call_site site) {
    if (WAVEMMA_LIKELY(outstanding_ >= half_)) barrier(site);
    --owed_;
  }

  /// Ends this thread's part in the next stage.
  WAVEMMA_DEVICE void complete_oldest([[maybe_unused]] call_site site) {
    if constexpr (storage::count == 1) barrier(site);
    if (depth == 1 && (!staggered || outstanding_ > 0)) filler_.deliver(current_.memory());
    filler_.land(outstanding_);
  }

  WAVEMMA_DEVICE void refill() {
    // After the last push this rewrites a stage that nobody reads, which is cheaper than a branch.
    if (depth > 1 && (!is_model || filler_.holds_any())) filler_.deliver(current_.memory());
    top_up();
  }

  WAVEMMA_DEVICE void top_up() {
    WAVEMMA_INLINED (*feed_)([this](const auto&... from) WAVEMMA_LAMBDA {
      filler_.start(current_.memory(), from...);
      ++outstanding_;
    });
  }

  current_stage<storage> current_;
  Filler filler_;
  Feed* feed_;
  int outstanding_ = 0;
  /// 1 in the upper half. As a `bool`, clang would compare it in vector registers.
  int half_;
  /// Barriers that the products after a release have yet to pass.
  int owed_ = 0;
};

}  // namespace wavemma::detail
