// A copy that one thread asks of TMA, and whose bytes an mbarrier counts.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

/// Starts this workgroup's share of the boxes. One thread starts all of a kernel's copies, and its
/// pace bounds that of small tiles, so the usual cases have one test and no loop.
template <class Tile, class Layout, int Sharers>
WAVEMMA_DEVICE void start_tma_copy(Tile& to, const source_position<Tile, Layout, Sharers>& place,
                                   mbarrier& full) {
  using whole = tile_boxes<Tile, Layout, 1>;
  using shared = tile_boxes<Tile, Layout, Sharers>;
  const auto start = [&](auto boxes, uint32_t i, bool to_all) WAVEMMA_LAMBDA {
    detail::copy_box(tile_access::data(to) + (i * boxes.rows * boxes.cols), *place.map,
                     boxes.start(place.at, i), place.from->layer(place.batch), full, to_all);
  };
  if (place.sharers == 1) {
    WAVEMMA_UNROLL
    for (int i = 0; i < whole::count; ++i) start(whole{}, i, false);
  } else if (Sharers > 1 && place.sharers == cluster_size()) {
    WAVEMMA_UNROLL
    for (int i = 0; i < shared::count; i += Sharers) {
      start(shared{}, i + (static_cast<uint32_t>(cluster_rank()) % Sharers), true);
    }
  } else {
    require_usable_source(Sharers > 1 && place.sharers != 0);
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < shared::count; ++i) start(shared{}, i, false);
  }
}

/// Has a row-major tile brought into L2, by `Threads` threads. They are quicker to ask than TMA.
template <int Threads, class Tile, int Sharers>
WAVEMMA_DEVICE void prefetch_tile(const source_position<Tile, row_major, Sharers>& place) {
  constexpr int line = 128 / sizeof(typename Tile::element_type);
  constexpr int across = Tile::num_cols / line;
  const auto& view = place.from->matrices.view;
  detail::unrolled<ceil_div(Tile::num_rows * across, Threads)>([&](int round) WAVEMMA_LAMBDA {
    const int i = (round * Threads) + thread_index();
    const coord at = place.at + coord{i / across, i % across * line};
    if (i < Tile::num_rows * across && at.row < view.rows && at.col < view.cols)
      detail::prefetch_line(view.data + (at.row * view.ld) + at.col);
  });
}

}  // namespace wavemma::detail
