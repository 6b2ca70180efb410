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

template <class Tile, class T>
WAVEMMA_DEVICE void start_tma_copy(Tile& /*to*/, const listed_rows<T>& /*rows*/,
                                   mbarrier& /*full*/) {}

/// Has so many `rows` of a row-major tile's width brought into L2, by the first `Threads` threads.
/// They are quicker to ask than TMA.
template <int Threads, class Tile, int Sharers>
WAVEMMA_DEVICE void prefetch_rows(const source_position<Tile, row_major, Sharers>& place,
                                  int rows = Tile::num_rows) {
  constexpr int line = 128 / sizeof(typename Tile::element_type);
  constexpr int across = Tile::num_cols / line;
  static_assert(Threads % across == 0);
  const auto& view = place.from->matrices.view;
  const int thread = thread_index();
  const coord at = place.at + coord{thread / across, thread % across * line};
  if (thread >= Threads || at.col >= view.cols) return;
  const int end = lesser(place.at.row + rows, view.rows);
  WAVEMMA_NO_UNROLL
  for (int row = at.row; row < end; row += Threads / across)
    detail::prefetch_line(view.data + (row * view.ld) + at.col);
}

}  // namespace wavemma::detail
