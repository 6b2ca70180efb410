// One copy from a global matrix into a shared tile, in two halves with work between them.
#pragma once

#include <wavemma/tile/copier.hpp>

namespace wavemma {

/// An asynchronous copy into one shared tile, by a workgroup of `Threads` threads, all of which
/// call each function together. `Fill` is a `shared_tile`, or `filled_from` one.
template <int Threads, class Fill>
class tile_copy {
  using copier = detail::copier<Threads, Fill>;

 public:
  /// Starts to copy the top left of a `matrix_view` of global memory, with zeros past its edges.
  /// No wave may still be using the tile: synchronize first if one might be.
  WAVEMMA_DEVICE void start(typename copier::tile& to, const typename copier::argument& view,
                            detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("tile_copy::start", site);
    to_ = &to;
    if constexpr (copier::can_go_direct) {
      copier::send(to, view);
      detail::commit_copies();
    } else {
      copier_.fetch(view);
      detail::check::expect_copy(&to, true);
    }
  }

  /// Finishes the copy. It is a workgroup barrier too, so any wave may then read the tile.
  WAVEMMA_DEVICE void wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("tile_copy::wait", site);
    detail::check::require(to_ != nullptr, "has no copy to wait for", "Call start() first.");
    if constexpr (copier::can_go_direct) {
      detail::wait_for_copies<0>();
    } else {
      detail::check::expect_copy(to_, false);
      copier_.deliver(*to_);
      if (copier_.is_ragged()) {
        detail::workgroup_barrier(site);
        copier_.mend(*to_);
      }
    }
    to_ = nullptr;
    detail::workgroup_barrier(site);
  }

 private:
  copier copier_;
  typename copier::tile* to_ = nullptr;
};

}  // namespace wavemma
