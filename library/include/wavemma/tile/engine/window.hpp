// The part of a global matrix that threads copy into one tile, as memory has it: columns are
// adjacent.
//
// Threads first move whole runs with no branch, and get zeros for any other. Only where that is not
// the whole copy does each thread `finish` its own runs, in a loop that adds little to the
// caller's.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

template <int Threads, class Fill>
struct copy_shape {
  static_assert(Threads > 0 && Threads % 64 == 0,
                "tile copy: the workgroup's size must be a multiple of 64 threads.");
  static_assert(!splits_twins || Threads < 0,
                "tile copy: --elementwise does not support this. Build the kernel without it.");
  using tile = tile_of<Fill>;
  using element = typename tile::element_type;
  static constexpr bool from_cols = view_of<Fill>::order == mem_col_major;
  static constexpr bool gathers = is_same<Fill, gathered_into<tile>>;
  static constexpr bool transposes = from_cols != by_cols<tile>;
  static constexpr int height = from_cols ? tile::num_cols : tile::num_rows;
  static constexpr int width = from_cols ? tile::num_rows : tile::num_cols;
  static constexpr int bytes = height * width * sizeof(element);
};

/// Copies the run at `at`, of which the first `inside` elements exist, at any alignment.
template <class Shape, int Run>
WAVEMMA_DEVICE void copy_run(typename Shape::tile& to, coord at,
                             const typename Shape::element* from, int inside) {
  using bits = unsigned_of<sizeof(*from)>;
  using run = array<bits, Run>;
  const auto tile = tile_access::memory(to);
  if constexpr (Shape::transposes) {
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < lesser(inside, Run); ++i) {
      detail::write_run(tile.at({at.col + i, at.row}, {}), detail::read_run<bits>(from + i));
    }
  } else if (!needs_alignment && inside >= Run) {
    detail::write_aligned(tile.at(at, {}), detail::read_run<run>(from));
  } else {
    run part{};
    WAVEMMA_UNROLL
    for (int i = 0; i < Run; ++i) {
      if (i < inside) part[i] = detail::read_run<bits>(from + i);
    }
    detail::write_aligned(tile.at(at, {}), part);
  }
}

/// Negative unless a view has all of a tile's columns, in rows that are aligned and do not overlap.
/// As a number, that takes few scalar instructions to tell of several views.
template <class Shape, class View>
WAVEMMA_DEVICE int full_width_margin(const View& view) {
  constexpr size_t size = sizeof(typename Shape::element);
  const bool suits = view.ld >= Shape::width && view.ld < no_offset / 2 / size / Shape::height &&
                     view.ld * size % 16 == 0;
  const int skew = static_cast<int>(reinterpret_cast<size_t>(view.data) % 16);
  const int cols = detail::size_in_memory(view).col;
  return cols | (cols - Shape::width) | -skew | (suits ? 0 : -1);
}

/// Moves in runs of `Run` elements, which must be aligned to their size if `Aligned`. `Full` says
/// that the view has no negative `full_width_margin`.
template <class Shape, int Run, bool Aligned, bool Full = false>
class window {
  using element = typename Shape::element;
  static constexpr uint32_t size = sizeof(element);

 public:
  window() = default;

  template <class View>
  WAVEMMA_DEVICE explicit window(const View& view)
      : memory_{view.data, view.ld},
        // With no lower limit, since AMD can clamp only in vector registers.
        size_{lesser(detail::size_in_memory(view).row, Shape::height),
              Full ? Shape::width : lesser(detail::size_in_memory(view).col, Shape::width)},
        regular_(Full || (view.ld < no_offset / 2 / size / Shape::height &&
                          static_cast<int>(view.ld) >= size_.col &&
                          (!Aligned || memory_.aligned(Run * size)))) {}

  [[nodiscard]] WAVEMMA_DEVICE const void* base() const { return memory_.data; }

  /// Offsets from here on are past the last row.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t limit() const {
    const uint32_t bytes = size_.row * (regular_ ? pitch() : 0);
    return size_.row > 0 ? bytes : 0;
  }

  /// The offset of the run at `lane` + `step`, or `no_offset` if it crosses the last column.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t offset(coord lane, coord step, int instruction) const {
    const coord at = lane + step;
    const uint32_t inside =
        ((lane.row * pitch()) + (lane.col * size)) + ((step.row * pitch()) + (step.col * size));
    const uint32_t result = Full || lane.col + step.col + Run <= size_.col ? inside : no_offset;
    if (is_model && result < limit()) {
      check::touch(address(at), Run * size, instruction, check::access::read);
    }
    return result;
  }

  WAVEMMA_DEVICE void begin_reading() const {
    check::begin(memory_.describe(within<Shape::height, Shape::width>(size_)), check::access::read);
  }

  /// Reads a thread's runs, of which number j is at `lane` + `Steps::at(j)`.
  template <class Steps, class Runs>
  WAVEMMA_DEVICE void read(Runs& runs, coord lane) const {
    begin_reading();
    detail::unrolled<Steps::size>([&](int j) WAVEMMA_LAMBDA {
      runs[j] = detail::read_below<plain<decltype(runs[0])>>(base(), offset(lane, Steps::at(j), j),
                                                             limit());
    });
    check::end();
  }

  /// Whether the offsets above reach all of it.
  [[nodiscard]] WAVEMMA_DEVICE bool is_whole() const {
    return regular_ && (size_.col & (Run - 1)) == 0;
  }

  /// Copies what they left out of this thread's `count` runs, of which number j is at `place(j)`.
  template <class Place>
  WAVEMMA_DEVICE void finish(typename Shape::tile& to, int count, Place place) const {
    WAVEMMA_NO_UNROLL
    for (int j = 0; j < count; ++j) {
      const coord at = place(j);
      const int inside = reach{size_}.inside(at);
      if (inside > 0 && (!regular_ || inside < Run))
        detail::copy_run<Shape, Run>(to, at, address(at), inside);
    }
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE uint32_t pitch() const {
    return static_cast<uint32_t>(memory_.ldm) * size;
  }

  [[nodiscard]] WAVEMMA_DEVICE const element* address(coord at) const {
    return memory_.data + (static_cast<size_t>(at.row) * memory_.ldm) + at.col;
  }

  strided_memory<const element, 1> memory_{};
  coord size_;
  /// Whether offsets rise with the rows, have 32 bits, and are aligned enough.
  bool regular_ = true;
};

}  // namespace wavemma::detail
