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
  static constexpr bool lists = is_same<Fill, listed_into<tile>>;
  static constexpr bool in_runs = is_same<Fill, filled_in_runs<tile>>;
  static constexpr bool transposes = from_cols != by_cols<tile>;
  static constexpr int height = from_cols ? tile::num_cols : tile::num_rows;
  static constexpr int width = from_cols ? tile::num_rows : tile::num_cols;
  static constexpr int bytes = height * width * sizeof(element);
};

/// Copies the run at `at`, of which the first `inside` elements exist, at any alignment. The tile
/// has zeros there.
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
  } else if constexpr (!needs_alignment) {
    // Only a row's last run comes here, so it matters more to leave the caller its registers.
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < inside; ++i)
      detail::write_run(tile.at(at, {}) + i, detail::read_run<bits>(from + i));
  } else {
    run part{};
    WAVEMMA_UNROLL
    for (int i = 0; i < Run; ++i) {
      if (i < inside) part[i] = detail::read_run<bits>(from + i);
    }
    detail::write_aligned(tile.at(at, {}), part);
  }
}

/// Moves in runs of `Run` elements, which must be aligned to their size if `Aligned`.
///
/// A wave issues no product while it works this out. So nearly all of it depends only on `ld` and
/// on one of the view's sizes, which the compiler takes out of the caller's loop.
template <class Shape, int Run, bool Aligned>
class window {
  using element = typename Shape::element;
  static constexpr uint32_t size = sizeof(element);
  /// No offset within a tile reaches this, and their sum does not wrap.
  static constexpr uint32_t outside = 1U << 31U;

 public:
  window() = default;

  template <class View>
  WAVEMMA_DEVICE explicit window(const View& view)
      : memory_{view.data, view.ld}, size_(detail::size_in_memory(view)) {
    constexpr uint32_t unit = Aligned ? Run * size : 1;
    const int widest = pitch() % unit == 0 ? lesser<uint32_t>(pitch() / size, Shape::width) : 0;
    const auto skew = static_cast<int>(reinterpret_cast<size_t>(view.data) % unit);
    reached_ = Shape::in_runs ? size_.col : lesser(size_.col, widest - (skew << 16));
  }

  [[nodiscard]] WAVEMMA_DEVICE const void* base() const { return memory_.data; }

  /// Offsets from here on are past the last row.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t limit() const {
    // Not by a clamp, which AMD has only in vector registers.
    const uint32_t bytes = lesser(size_.row, Shape::height) * pitch();
    return size_.row > 0 ? bytes : 0;
  }

  /// The offset of the run at `lane` + `step`. It is past the limit if the run is left out.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t offset(coord lane, coord step, int instruction) const {
    const uint32_t own = (lane.row * pitch()) + (lane.col * size);
    const uint32_t result = (lane.col + step.col + Run <= reached_ ? own : outside) +
                            ((step.row * pitch()) + (step.col * size));
    if (is_model && result < limit()) {
      check::touch(address(lane + step), Run * size, instruction, check::access::read);
    }
    return result;
  }

  WAVEMMA_DEVICE void begin_reading() const {
    check::begin(memory_.describe(within<Shape::height, Shape::width>(inside())),
                 check::access::read);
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
    if (Shape::in_runs || WAVEMMA_LIKELY(reached_ == Shape::width)) return true;
    keep_branch();
    return reached_ == size_.col && reached_ % Run == 0;
  }

  /// Copies what they left out of this thread's `count` runs, of which number j is at `place(j)`.
  template <class Place>
  WAVEMMA_DEVICE void finish(typename Shape::tile& to, int count, Place place) const {
    WAVEMMA_NO_UNROLL
    for (int j = 0; j < count; ++j) {
      const coord at = place(j);
      const int left = reach{inside()}.inside(at);
      if (left > 0 && at.col + Run > reached_)
        detail::copy_run<Shape, Run>(to, at, address(at), left);
    }
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE coord inside() const {
    return {lesser(size_.row, Shape::height), lesser(size_.col, Shape::width)};
  }

  /// Bytes between rows, or 0 if offsets cannot span the tile.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t pitch() const {
    const bool fits = memory_.ldm < outside / size / (Shape::height + 1);
    return fits ? static_cast<uint32_t>(memory_.ldm) * size : 0;
  }

  [[nodiscard]] WAVEMMA_DEVICE const element* address(coord at) const {
    return memory_.data + (static_cast<size_t>(at.row) * memory_.ldm) + at.col;
  }

  strided_memory<const element, 1> memory_{};
  coord size_;
  /// The columns that offsets reach: those that exist, are aligned, and do not lie in the next row.
  /// It may be negative.
  int reached_ = Shape::width;
};

}  // namespace wavemma::detail
