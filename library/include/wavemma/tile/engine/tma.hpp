// A copy that one thread asks of TMA, and whose bytes an mbarrier counts.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

/// Starts this workgroup's share of the boxes.
template <class Tile, class Layout, int Sharers>
WAVEMMA_DEVICE void start_tma_copy(Tile& to, const source_position<Tile, Layout, Sharers>& place,
                                   phase_barrier& full) {
  using boxes = tile_boxes<Tile, Layout, Sharers>;
  require_usable_source(place.from->mapped);
  const auto start = [&](int i, bool to_all) WAVEMMA_LAMBDA {
    detail::copy_box(tile_access::data(to) + (i * boxes::rows * boxes::cols), place.from->map,
                     boxes::start(place.at, i), place.from->layer(place.batch), full, to_all);
  };
  if (Sharers > 1 && place.shared && cluster_size() > 1) {
    WAVEMMA_NO_UNROLL
    for (int i = cluster_rank(); i < boxes::count; i += cluster_size()) start(i, true);
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < boxes::count; ++i) start(i, false);
  }
}

}  // namespace wavemma::detail
