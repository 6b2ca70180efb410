// One copy from a global matrix into a shared tile, in two halves with work between them.
#pragma once

#include <wavemma/tile/engine/direct.hpp>
#include <wavemma/tile/ring.hpp>

namespace wavemma {

/// An asynchronous copy into one shared tile, by `Threads` threads, all of which call each function
/// together. `Fill` is a `shared_tile`, or `filled_from` one.
template <int Threads, class Fill>
class tile_copy {
  using engine = detail::thread_copy<Threads, Fill, true>;

 public:
  /// Starts to copy the top left of a `matrix_view` of global memory, with zeros past its edges.
  /// No wave may still be using the tile: synchronize first if one might be.
  WAVEMMA_DEVICE void start(detail::tile_of<Fill>& to, const detail::position_of<Fill>& view,
                            detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("tile_copy::start", site);
    detail::check::team(Threads);
    to_ = &to;
    engine_.start(to, detail::view_at(view));
    if constexpr (engine::is_direct) {
      detail::commit_copies();
    } else {
      detail::check::expect_copy(&to, true);
    }
  }

  /// Finishes the copy. It is a barrier for those threads too, so any may then read the tile.
  WAVEMMA_DEVICE void wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("tile_copy::wait", site);
    detail::check::require(to_ != nullptr, "has no copy to wait for", "Call start() first.");
    if constexpr (engine::is_direct) {
      detail::wait_for_copies<0>();
    } else {
      detail::check::expect_copy(to_, false);
      engine_.deliver(*to_);
    }
    to_ = nullptr;
    detail::team_barrier<Threads>(site);
  }

 private:
  engine engine_;
  detail::tile_of<Fill>* to_ = nullptr;
};

}  // namespace wavemma
