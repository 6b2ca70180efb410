// A workgroup's copy from a global matrix into a shared tile, in two halves with work between them.
//
// Where the hardware can, the data goes straight to the tile. Otherwise it waits in registers,
// which also lets the copy transpose it.
#pragma once

#include <wavemma/tile/matrix_view.hpp>
#include <wavemma/tile/shared_tile.hpp>

namespace wavemma {

/// In a `pipeline` or `tile_copy`: a tile that is copied from a matrix of another layout.
template <class Tile, class SourceLayout>
struct filled_from {};

namespace detail {

template <class Tile>
struct fill_of : fill_of<filled_from<Tile, typename Tile::layout_type>> {};
template <class Tile, class SourceLayout>
struct fill_of<filled_from<Tile, SourceLayout>> {
  using tile = Tile;
  using source_layout = SourceLayout;
};

template <int Threads, class Fill>
class copier {
 public:
  using tile = typename fill_of<Fill>::tile;
  using source_layout = typename fill_of<Fill>::source_layout;
  using element = typename tile::element_type;
  using view_type = matrix_view<const element, source_layout>;
  static constexpr bool transposes = !is_same<source_layout, typename tile::layout_type>;
  static constexpr bool can_go_direct = this_target().copies_async() && !transposes;

  /// Starts the loads of this thread's share.
  WAVEMMA_DEVICE void fetch(const view_type& view) {
    const source from = begin_reading(view);
    read_matrix<order, height, width>(held_, from.memory, thread_index(), from.limit);
    check::end();
  }

  /// Waits for them, and writes the share to the tile.
  WAVEMMA_DEVICE void deliver(tile& to) const {
    const auto memory = tile_access::memory(to);
    check::begin(memory.describe({}), check::access::write);
    write_matrix<transposed_if<order, transposes>, transposes ? width : height,
                 transposes ? height : width, check::access::write>(held_, memory, thread_index(),
                                                                    unbounded{});
    check::end();
  }

  /// Starts copies that need no registers. Runs that the hardware cannot take, because they are
  /// misaligned or cross an edge, are written at once.
  WAVEMMA_DEVICE static void send(tile& to, const view_type& view) {
    using plan = access<order, run>;
    const auto memory = tile_access::memory(to);
    check::begin(memory.describe({}), check::access::write);
    const source from = begin_reading(view);
    const int thread = thread_index();
    const auto whole = [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
      check::touch(from.memory.at(lane, offset), 16, j, check::access::read);
      check::touch(memory.at(lane, offset), 16, j, check::access::write);
      start_copy(memory.at(lane, offset), from.memory.at(lane, offset));
    };
    const bool aligned = from.memory.aligned(16);
    if ((thread & coordinates<order>::copies) != 0) {
      // Another thread has this share.
    } else if (aligned && from.limit == coord{height, width}) {
      for_each_run<plan, edge::none>(thread, {}, whole, whole);
    } else {
      // Rare, so kept small.
      const coord lane = plan::lanes::at(thread);
      WAVEMMA_NO_UNROLL
      for (int j = 0; j < plan::offsets::size; ++j) {
        const coord offset = plan::offsets::at(j);
        const int inside = reach{from.limit}.inside(lane + offset);
        if (aligned && inside >= run) {
          whole(j, lane, offset);
        } else {
          check::touch(memory.at(lane, offset), 16, j, check::access::write);
          write_run(memory.at(lane, offset),
                    read_part<run>(from.memory.at(lane, offset), inside, j));
        }
      }
    }
    check::end();
  }

 private:
  static_assert(Threads > 0 && Threads % 64 == 0,
                "tile copy: the workgroup's size must be a multiple of 64 threads.");
  static constexpr bool from_cols = is_same<source_layout, col_major>;
  static constexpr int height = from_cols ? tile::num_cols : tile::num_rows;
  static constexpr int width = from_cols ? tile::num_rows : tile::num_cols;
  static constexpr int run = 16 / sizeof(element);
  using order = dealt_layout<height, width, format_of<element>, Threads, transposes>;

  struct source {
    strided_memory<const element, 1> memory;
    coord limit;
  };

  WAVEMMA_DEVICE static source begin_reading(const view_type& view) {
    const coord size{view.rows, view.cols};
    const source from{{view.data, view.ld},
                      within<height, width>(from_cols ? transposed(size) : size)};
    check::team(Threads);
    check::begin(from.memory.describe(from.limit), check::access::read);
    return from;
  }

  array<element, coordinates<order>::element::size> held_;
};

}  // namespace detail

/// An asynchronous copy into one shared tile, by a workgroup of `Threads` threads, all of which
/// call each function together. `Fill` is a `shared_tile`, or `filled_from` one.
template <int Threads, class Fill>
class tile_copy {
  using copier = detail::copier<Threads, Fill>;

 public:
  /// Starts to copy the top left of `view`, with zeros past its edges. No wave may still be using
  /// the tile: synchronize first if one might be.
  WAVEMMA_DEVICE void start(typename copier::tile& to, const typename copier::view_type& view,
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
    }
    to_ = nullptr;
    detail::workgroup_barrier(site);
  }

 private:
  copier copier_;
  typename copier::tile* to_ = nullptr;
};

}  // namespace wavemma
