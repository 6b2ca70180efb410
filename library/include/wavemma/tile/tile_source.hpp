// Where a tile comes from: a view, or a global matrix that the host has prepared for that type of
// tile. On sm_90a that is what lets TMA do the copy.
#pragma once

#include <wavemma/tile/gathered_view.hpp>
#include <wavemma/tile/mapped_matrix.hpp>
#include <wavemma/tile/shared_tile.hpp>

namespace wavemma {

/// In a `pipeline`, `tile_stream` or `tile_copy`: a tile that is copied from a `matrix_view` in
/// `Layout`, which need not be the tile's.
template <class Tile, class Layout>
struct filled_from {
  using tile_type = Tile;  ///< `Tile`.
  /// A `matrix_view` in `Layout` of the tile's elements, const.
  using view_type = matrix_view<const typename Tile::element_type, Layout>;
  /// What a push takes.
  using position = view_type;
};

/// Likewise a tile that is copied from a `gathered_view`.
template <class Tile>
struct gathered_into {
  using tile_type = Tile;  ///< `Tile`.
  /// A `gathered_view` of the tile's elements, const.
  using view_type = gathered_view<const typename Tile::element_type>;
  /// What a push takes.
  using position = view_type;
};

/// What a tile may hold past its matrix's edges. TMA takes four times as long to fill a row with
/// zeros as to copy one, so a kernel that discards the results of such lines can allow stale values
/// there, NaNs too. It must then go in whole tiles in that direction.
enum class padding : uint8_t {
  zeros,     ///< Zeros.
  any_rows,  ///< Anything in the rows past the last, as suits a product's A.
  any_cols   ///< Anything in the columns past the last, as suits its B.
};

namespace detail {

/// The boxes in which TMA fills a tile: panel by panel, each cut so that `Sharers` can share them.
template <class Tile, class Layout, int Sharers>
struct tile_boxes {
  using addresses = tile_access::addresses<Tile>;
  static constexpr int cols = addresses::pitch / sizeof(typename Tile::element_type);
  static constexpr int panels = addresses::width / cols;
  static constexpr int cuts =
      greater(ceil_div(addresses::height, 256), panels % Sharers == 0 ? 1 : Sharers);
  static constexpr int rows = addresses::height / cuts;
  static constexpr int count = panels * cuts;
  static constexpr bool possible =
      vendor_has_tma && is_same<Layout, typename Tile::layout_type> &&
      addresses::height % ((addresses::pitch > 128 ? 1 : 8) * cuts) == 0;

  /// Where box `i` of the tile at `at` starts, as memory has it.
  WAVEMMA_DEVICE static coord start(coord at, uint32_t i) {
    return (by_cols<Tile> ? transposed(at) : at) +
           coord{static_cast<int>(i % cuts * rows), static_cast<int>(i / cuts * cols)};
  }
};

template <class Tile, class Layout, int Sharers>
struct source_position {
  using boxes = tile_boxes<Tile, Layout, Sharers>;
  using source = mapped_matrix<const typename Tile::element_type, Layout, boxes::possible>;
  const source* from;
  coord at;
  int batch;
  /// Workgroups that push it together, or 0 if TMA cannot take it.
  int sharers;
  const decltype(source::map)* map;
  /// What TMA will bring.
  int bytes;
};

/// The last tile of a matrix, for which TMA has a map with shorter boxes.
struct short_tile {
  tensor_map map{};
  int start = 0x7FFFFFFF;
  int bytes = 0;
};

struct source_access {
  /// For host code: has TMA copy only the first `rows` of a tile, which it need not share. The
  /// caller must put the result in the `bytes` of each position. L2 then fetches single lines,
  /// which suits narrow tiles that stream from memory.
  template <class Source>
  static int keep_rows(Source& source, int rows) {
    using boxes = typename Source::boxes;
    source.source_.encode_into(source.source_.map, 1, {rows, boxes::cols}, 0, 128);
    return Source::tile_bytes / boxes::addresses::height * rows;
  }
};

}  // namespace detail

/// One matrix in `Layout`, or a batch of them, to be copied into `Tile`s by a `tile_stream`.
///
/// `Sharers` is a promise that this many workgroups, a `WAVEMMA_CLUSTER`, always push the same
/// places of it. Each then fetches only its share, for all.
template <class Tile, class Layout = typename Tile::layout_type, int Sharers = 1,
          padding Padding = padding::zeros>
class tile_source : public filled_from<Tile, Layout> {
 public:
  using typename filled_from<Tile, Layout>::view_type;
  /// What `from` gives. It points to the source, which must outlive it.
  using position = detail::source_position<Tile, Layout, Sharers>;

  /// Whether a source can be used. On NVIDIA the matrix must not be empty, and its address, `ld`
  /// and the distance between matrices must be multiples of 16 bytes; on AMD anything goes.
  WAVEMMA_HOST_DEVICE static bool accepts(const view_type& view, size_t batch_stride = 0) {
    return !detail::needs_alignment || detail::suits_tma(view, batch_stride);
  }

#if !defined(WAVEMMA_RTC)
  /// For host code. The matrices of a batch are `batch_stride` elements apart. With `shared` =
  /// false this source takes back the promise of `Sharers`, and each workgroup fetches for itself.
  explicit tile_source(const view_type& view, int batches = 1, size_t batch_stride = 0,
                       bool shared = true)
      : source_{{}, {view, batch_stride}} {
    using whole = detail::tile_boxes<Tile, Layout, 1>;
    source_.encode(batches, {shared ? boxes::rows : whole::rows, boxes::cols});
    if (source_.mapped) sharers_ = shared ? Sharers : 1;
    if constexpr (shortens) {
      const int rows = detail::size_in_memory(view).row;
      const int start = (rows - 1) / whole::rows * whole::rows;
      if (sharers_ == 1 && source_.encode_into(last_.map, batches, {whole::rows, whole::cols},
                                               start + whole::rows - rows)) {
        last_.start = start;
        last_.bytes = tile_bytes / whole::rows * (rows - start);
      }
    }
  }
#endif

  /// A hint, for the start of a kernel, that shortens its first copy.
  WAVEMMA_DEVICE void prefetch() const { source_.prefetch_map(); }

  /// What a push takes: the tile at (row, col), neither negative, of matrix `batch`.
  [[nodiscard]] WAVEMMA_DEVICE position from(int row, int col, int batch = 0) const {
    position place{&source_, {row, col}, batch, sharers_, &source_.map, tile_bytes};
    if constexpr (shortens) {
      int& line = detail::by_cols<Tile> ? place.at.col : place.at.row;
      detail::check::require(line % detail::tile_boxes<Tile, Layout, 1>::rows == 0,
                             "takes a tile that may be padded with anything from between two tiles",
                             "Go in whole tiles, or use padding::zeros.");
      const bool last = line >= last_.start;
      line = detail::lesser(line, last_.start);
      place.map = last ? &last_.map : place.map;
      place.bytes = last ? last_.bytes : place.bytes;
    }
    return place;
  }

 private:
  friend detail::source_access;
  using boxes = typename position::boxes;
  static constexpr int tile_bytes =
      Tile::num_rows * Tile::num_cols * sizeof(typename Tile::element_type);
  static constexpr bool shortens =
      Padding == (detail::by_cols<Tile> ? padding::any_cols : padding::any_rows) &&
      boxes::possible && detail::tile_boxes<Tile, Layout, 1>::cuts == 1;

  typename position::source source_;
  detail::conditional<shortens, detail::short_tile, detail::nothing> last_{};
  int sharers_ = 0;
};

namespace detail {

/// A view that is not empty, and was made of a matrix whose rows are aligned to 16 bytes.
template <class T>
struct listed_rows {
  static constexpr layout_t order = mem_row_major;
  gathered_view<T> view;
  /// The tile's first column, which the view has.
  int col;
  /// False if only `col` differs from the last push's.
  bool are_new;
  /// What TMA will bring.
  static constexpr int bytes = 0;
};

/// A faster `gathered_into`.
template <class Tile>
struct listed_into {
  using tile_type = Tile;
  using view_type = listed_rows<const typename Tile::element_type>;
  using position = view_type;
};

/// A faster `filled_from`, for views whose rows are whole runs of 16 aligned bytes. The tile's rows
/// and one more must span less than 2 GiB.
template <class Tile>
struct filled_in_runs : filled_from<Tile, typename Tile::layout_type> {};

/// A ring's argument as a `filled_from` or a `tile_source`: a bare tile is the first.
template <class Fill>
struct as_fill : type_is<Fill> {};
template <class T, int Rows, int Cols, class Layout, bool Swizzled>
struct as_fill<shared_tile<T, Rows, Cols, Layout, Swizzled>>
    : type_is<filled_from<shared_tile<T, Rows, Cols, Layout, Swizzled>, Layout>> {};

template <class Fill>
using tile_of = typename as_fill<Fill>::type::tile_type;
template <class Fill>
using view_of = typename as_fill<Fill>::type::view_type;
template <class Fill>
using position_of = typename as_fill<Fill>::type::position;

template <class Fill>
inline constexpr bool can_use_tma = false;
template <class Tile, class Layout, int Sharers, padding Padding>
inline constexpr bool can_use_tma<tile_source<Tile, Layout, Sharers, Padding>> =
    tile_boxes<Tile, Layout, Sharers>::possible;

template <class Fill>
inline constexpr bool is_listed = false;
template <class Tile>
inline constexpr bool is_listed<listed_into<Tile>> = true;

template <class Fill>
inline constexpr bool may_be_shared = false;
template <class Tile, class Layout, int Sharers, padding Padding>
inline constexpr bool may_be_shared<tile_source<Tile, Layout, Sharers, Padding>> = Sharers > 1;

WAVEMMA_DEVICE void require_usable_source(bool usable) {
  check::require(
      usable, "has a tile_source whose matrix is empty or not aligned to 16 bytes",
      "Ask tile_source::accepts first; otherwise pad the matrix, or push a matrix_view.");
  if (!is_model && !usable) trap();
}

template <class View>
WAVEMMA_DEVICE View view_at(const View& view) {
  return view;
}

template <class Tile, class Layout, int Sharers>
WAVEMMA_DEVICE auto view_at(const source_position<Tile, Layout, Sharers>& place) {
  // Threads could copy it, but the kernel would then fail only where it gets TMA.
  require_usable_source(!needs_alignment ||
                        detail::suits_tma(place.from->matrices.view, place.from->matrices.stride));
  return place.from->matrices.from(place.at.row, place.at.col, place.batch);
}

}  // namespace detail
}  // namespace wavemma
