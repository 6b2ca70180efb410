// The threads' copy of a global matrix into a shared tile, with zeros past its edges.
//
// Where the hardware can, the data goes straight to the tile: `send`. Otherwise it waits in
// registers between `fetch` and `deliver`, which also lets the copy transpose it.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

template <int Threads, class Fill>
class copier {
 public:
  using tile = typename fill_of<Fill>::tile;
  using argument = typename fill_of<Fill>::argument;

 private:
  static_assert(Threads > 0 && Threads % 64 == 0,
                "tile copy: the workgroup's size must be a multiple of 64 threads.");
  static_assert(!mirrors_lanes || Threads < 0,
                "tile copy: --warp32 does not support this. Build the kernel without it.");
  using element = typename tile::element_type;
  using geometry = tile_access::geometry<tile>;
  using global = strided_memory<const element, 1>;
  static constexpr bool from_cols = is_same<typename fill_of<Fill>::source_layout, col_major>;
  static constexpr bool transposes = from_cols != by_cols<tile>;
  // As the source has them.
  static constexpr int height = from_cols ? tile::num_cols : tile::num_rows;
  static constexpr int width = from_cols ? tile::num_rows : tile::num_cols;
  using order = dealt_layout<height, width, format_of<element>, Threads, transposes>;
  using plan = widest_access<order, element>;
  static constexpr int run = plan::width;

 public:
  static constexpr bool can_go_direct =
      this_target().copies_async() && !transposes && height * width % (lane_count * run) == 0;

  /// Starts the loads of this thread's share. A run that crosses the edge is left for `mend`.
  WAVEMMA_DEVICE void fetch(const argument& from) {
    source_ = begin_reading(from);
    const coord lane = plan::lanes::at(thread_index());
    const reach whole{{source_.size.row, source_.size.col & -run},
                      !needs_alignment || source_.memory.aligned(run * sizeof(element))};
    if constexpr (global::can_be_based) {
      const auto based = source_.memory.based();
      unrolled<plan::offsets::size>([&](int j) WAVEMMA_LAMBDA {
        const coord at = lane + plan::offsets::at(j);
        const bool inside = at.row < whole.size.row && at.col < whole.size.col;
        if (inside) check::touch(based.at(at, {}), run * sizeof(element), j, check::access::read);
        place_run<plan, element>(
            held_, j, based.template read_if<array<unsigned_of<sizeof(element)>, run>>(inside, at));
      });
    } else {
      read_runs<plan, needs_alignment ? edge::any : edge::whole_runs>(held_, source_.memory,
                                                                      thread_index(), whole);
    }
    check::end();
  }

  /// Waits for the loads, and writes the share to the tile.
  WAVEMMA_DEVICE void deliver(tile& to) const {
    const auto memory = tile_access::memory(to);
    check::begin(memory.describe({}), check::access::write);
    write_matrix<transposed_if<order, transposes>, geometry::height, geometry::width,
                 check::access::write>(held_, memory, thread_index(), unbounded{});
    check::end();
  }

  /// Whether runs cross the edge. If so, after `deliver` and a barrier, `mend` finishes the copy.
  [[nodiscard]] WAVEMMA_DEVICE bool is_ragged() const {
    return (source_.size.col & (run - 1)) != 0;
  }

  /// All threads share the ragged ends, in a loop that adds little to the caller's.
  WAVEMMA_DEVICE void mend(tile& to) const {
    const auto memory = tile_access::memory(to);
    const auto thread = static_cast<uint32_t>(thread_index());
    const uint32_t end = (source_.size.col & -run) + (thread % run);
    const int rows = static_cast<int>(end) < source_.size.col ? source_.size.row : 0;
    const auto col = static_cast<int>(end % width);  // Which only tells the compiler its range.
    WAVEMMA_NO_UNROLL
    for (auto row = static_cast<int>(thread / run); row < rows; row += Threads / run) {
      using bits = unsigned_of<sizeof(element)>;
      write_run(memory.at(transposes ? coord{col, row} : coord{row, col}, {}),
                read_run<bits>(source_.memory.at({row, col}, {})));
    }
  }

  /// Starts copies that need no registers. AMD's write a wave's runs side by side, so threads take
  /// the tile's runs in the order of its bytes, and it is the source that is swizzled. Runs that
  /// are misaligned or cross the edge are written at once.
  WAVEMMA_DEVICE static void send(tile& to, const argument& given) {
    check::begin(tile_access::memory(to).describe({}), check::access::write);
    const source from = begin_reading(given);
    auto* const bytes = reinterpret_cast<char*>(tile_access::data(to));
    const uint32_t own = 16U * thread_index();
    const uint32_t wave = 16U * lane_count * wave_index();
    const auto start = [&](int j, const element* data) WAVEMMA_LAMBDA {
      char* const first = bytes + (16 * Threads * j);
      check::touch(data, 16, j, check::access::read);
      check::touch(first + own, 16, j, check::access::write);
      start_copy(first + own, first + wave, data);
    };
    constexpr uint32_t size = height * width * sizeof(element);
    constexpr bool regular =
        is_power_of_two(Threads) && is_power_of_two(height) && size % (16 * Threads) == 0;
    const bool aligned = from.memory.aligned(16);
    if (regular && aligned && from.size == coord{height, width}) {
      const coord lane = geometry::coord_at(own);
      unrolled<size / (16 * Threads)>([&](int j) WAVEMMA_LAMBDA {
        const coord offset = geometry::coord_at(16 * Threads * j);
        // Within 128 bytes both have been swizzled, so there they combine as swizzles do.
        constexpr coord inner{(128 / geometry::pitch) - 1, (geometry::pitch / sizeof(element)) - 1};
        start(j, from.memory.at(
                     {lane.row ^ (offset.row & inner.row), lane.col ^ (offset.col & inner.col)},
                     {offset.row & ~inner.row, offset.col & ~inner.col}));
      });
    } else {
      WAVEMMA_NO_UNROLL
      for (int j = 0; (16 * Threads * j) + own < size; ++j) {
        const uint32_t offset = (16 * Threads * j) + own;
        const coord at = geometry::coord_at(offset);
        const int inside = reach{from.size}.inside(at);
        if (aligned && inside >= run) {
          start(j, from.memory.at(at, {}));
        } else {
          check::touch(bytes + offset, 16, j, check::access::write);
          write_run(bytes + offset, read_part<run>(from.memory.at(at, {}), inside, j));
        }
      }
    }
    check::end();
  }

 private:
  struct source {
    global memory;
    coord size;
  };

  WAVEMMA_DEVICE static source begin_reading(const argument& given) {
    const auto view = fill_of<Fill>::view(given);
    const coord size{view.rows, view.cols};
    const source from{{view.data, view.ld},
                      within<height, width>(from_cols ? transposed(size) : size)};
    check::team(Threads);
    check::begin(from.memory.describe(from.size), check::access::read);
    return from;
  }

  source source_;
  array<element, coordinates<order>::element::size> held_;
};

}  // namespace wavemma::detail
