// Stores a kernel's results after its stream has ended, through the memory of the stages.
//
// On CDNA each lane holds a piece of another row, so a plain store touches 64 cache lines where 8
// would do. A wave therefore passes its fragment through shared memory, and stores it row by row.
#pragma once

#include <wavemma/tile/tile_writer.hpp>

namespace wavemma {
namespace detail {

/// The size of the pieces in which a fragment passes through `room` elements, or zeros if it
/// cannot. A piece has whole instructions of the access plan, and rows that are as long as may be.
template <class Plan>
WAVEMMA_CONSTEXPR coord piece_for(coord whole, int room) {
  coord piece{1, Plan::width};
  for (int lane = 0; lane < lane_count; ++lane) {
    while (piece.row <= Plan::plan.lanes(lane).row) piece.row *= 2;
    while (piece.col <= Plan::plan.lanes(lane).col) piece.col *= 2;
  }
  if (whole.row % piece.row != 0 || whole.col % piece.col != 0 || piece.row * piece.col > room)
    return {};
  while (whole.col % (2 * piece.col) == 0 && 2 * piece.row * piece.col <= room) piece.col *= 2;
  return piece;
}

template <int Rows, int Cols, int Run>
struct in_runs_of {
  static constexpr layout value = coalesced_layout(Rows, Cols, lane_count, Run, false);
};

/// A wave copies `Rows` x `Cols` of a row-major tile, from a multiple of that size on. Each lane
/// takes runs of `Bytes`.
template <int Rows, int Cols, int Bytes, class T, class Tile>
WAVEMMA_DEVICE void copy_from_tile(const matrix_view<T>& to, const Tile& tile, coord origin) {
  using order = in_runs_of<Rows, Cols, Bytes / sizeof(T)>;
  const int lane = lane_index();
  array<T, Rows * Cols / lane_count> values;
  const auto staged = tile_access::memory(tile, origin);
  check::begin(staged.describe({}), check::access::read);
  detail::read_matrix<order, Rows, Cols>(values, staged, lane, unbounded{});
  check::end();

  const strided_memory<T, 1> memory{to.data, to.ld};
  const coord size = detail::within<Rows, Cols>(coord{to.rows, to.cols});
  check::begin(memory.describe(size), check::access::write);
  detail::write_matrix<order, Rows, Cols, check::access::write>(values, memory, lane, size);
  check::end();
}

}  // namespace detail

/// What a stream's `finish` gives. Each wave may use `WaveBytes` of shared memory.
template <int WaveBytes>
class last_writer {
 public:
  /// As in `tile_writer`.
  static constexpr bool uses_tma = false;

  /// `memory` is the calling wave's.
  WAVEMMA_DEVICE explicit last_writer(void* memory) : memory_(memory) {}

  /// Stores an accumulator to the top left of a view, up to its edges. Every lane of the wave calls
  /// this together.
  template <class T, class Fragment>
  WAVEMMA_DEVICE void store(const matrix_view<T>& to, const Fragment& frag,
                            detail::call_site site = detail::call_site::here()) const {
    using traits = detail::traits_of<Fragment>;
    using plan = detail::widest_access<typename traits::order, T>;
    constexpr detail::coord piece =
        detail::piece_for<plan>({traits::height, traits::width}, WaveBytes / sizeof(T));
    if constexpr (piece.col * sizeof(T) < 64 || piece.row < 16 || traits::padded) {
      wavemma::store_matrix_sync(to, frag, site);
    } else {
      const detail::check::call call("last_writer::store", site);
      detail::check::used(frag.x, traits::bytes, 0, "a fragment");
      auto& tile = *static_cast<shared_tile<T, piece.row, piece.col>*>(memory_);
      constexpr int across = traits::width / piece.col;
      detail::unrolled<traits::height / piece.row * across>([&](int i) WAVEMMA_LAMBDA {
        const detail::coord at{i / across * piece.row, i % across * piece.col};
        put<plan>(tile, detail::values_of(frag), at);
        detail::wave_barrier(site);
        detail::copy_from_tile<piece.row, piece.col, 16>(to.from(at.row, at.col), tile, {});
        detail::wave_barrier(site);
      });
    }
  }

  /// The same at (row, col), neither negative, of matrix `batch`.
  template <class T, class Fragment>
  WAVEMMA_DEVICE void store(const tile_sink<T>& to, const Fragment& frag, int row, int col,
                            int batch = 0,
                            detail::call_site site = detail::call_site::here()) const {
    store(to.sink_.matrices.from(row, col, batch), frag, site);
  }

 private:
  /// Writes the piece of a fragment that starts at `at`.
  template <class Plan, class Tile, class Values>
  WAVEMMA_DEVICE static void put(Tile& tile, const Values& values, detail::coord at) {
    const auto memory = detail::tile_access::memory(tile);
    const detail::coord lane = Plan::lanes::at(detail::lane_index());
    detail::check::begin(memory.describe({}), detail::check::access::write);
    detail::unrolled<Plan::offsets::size>([&](int j) WAVEMMA_LAMBDA {
      const detail::coord offset{Plan::offsets::row(j) - at.row, Plan::offsets::col(j) - at.col};
      if ((offset.row | offset.col) < 0 || offset.row >= Tile::num_rows ||
          offset.col >= Tile::num_cols)
        return;
      const auto run = detail::take_run<Plan, typename Tile::element_type>(values, j);
      detail::check::touch(memory.at(lane, offset), sizeof(run), j, detail::check::access::write);
      detail::write_aligned(memory.at(lane, offset), run);
    });
    detail::check::end();
  }

  void* memory_;
};

}  // namespace wavemma
