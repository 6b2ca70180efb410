// A ring of shared tiles, filled ahead of the work on them.
//
//     for (int i = 0; i < pipe.depth; ++i) push step i, if there is one
//     for (int i = 0; i < steps; ++i) {
//       pipe.wait();
//       push step i + pipe.depth, if there is one
//       work on pipe.tile<0>(), pipe.tile<1>()...
//     }
#pragma once

#include <wavemma/tile/engine/threads.hpp>

namespace wavemma {

/// `Stages` sets of tiles for a workgroup of `Threads` threads, all of which call each function
/// together. Each of the `Fills` is a `shared_tile`, `filled_from` one, or a `tile_source` for one.
template <int Threads, int Stages, class... Fills>
class pipeline {
  using filler = detail::thread_filler<Threads, Stages, Fills...>;

 public:
  /// The shared memory that it needs. Its size is the same on all of a vendor's targets.
  using storage = typename filler::storage;

  /// How many pushes may be outstanding. It depends on the target.
  static constexpr int depth = filler::depth;
  /// Whether TMA fills it, which only a `tile_stream` can arrange.
  static constexpr bool uses_tma = false;
  /// Whether its waves take turns, which only a `tile_stream` can arrange.
  static constexpr bool is_staggered = false;

  /// Starts empty. `memory` is shared memory, and needs no initialisation.
  WAVEMMA_DEVICE explicit pipeline(storage& memory) : current_(memory) {}

  /// Starts to copy into the next stage, with zeros past the matrices' edges. Takes for each tile a
  /// `matrix_view` of global memory, whose top left is copied, or a `tile_source`'s `from`.
  WAVEMMA_DEVICE void push(const detail::position_of<Fills>&... from,
                           detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::push", site);
    detail::check::team(Threads);
    detail::check::require(outstanding_ < depth, "would overwrite a stage that is in use",
                           "Keep at most pipeline::depth pushes ahead of wait().");
    if (depth > 1 && outstanding_ > 0) filler_.deliver(current_.memory());
    filler_.start(current_.memory(), from...);
    ++outstanding_;
  }

  /// Releases the current stage, and makes the oldest push the next. It is a workgroup barrier too.
  /// Wait for every push.
  WAVEMMA_DEVICE void wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::wait", site);
    detail::check::require(outstanding_ > 0, "has no push to wait for",
                           "Call push() once for each wait().");
    release(site);
    if constexpr (Stages == 1) synchronize(site);
    if (depth == 1 || outstanding_ == 1) filler_.deliver(current_.memory());
    filler_.land(outstanding_--);
    synchronize(site);
    current_.take_next();
  }

  /// Tile `Index` of the current stage, until its release.
  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(
      detail::call_site site = detail::call_site::here()) const {
    const detail::check::call call("pipeline::tile", site);
    return current_.template tile<Index>();
  }

  /// Says that this wave starts nothing more on the current stage. `Running` counts its products
  /// that may still be reading it.
  template <int Running = 0>
  WAVEMMA_DEVICE void release(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::release", site);
    detail::wait_for_products<Threads, Running>();
    current_.hold(false);
  }

  /// A barrier for the `Threads` threads.
  WAVEMMA_DEVICE void synchronize(detail::call_site site = detail::call_site::here()) const {
    detail::team_barrier<Threads>(site);
  }

 private:
  detail::current_stage<storage> current_;
  filler filler_;
  int outstanding_ = 0;
};

}  // namespace wavemma
