// A global matrix, prepared on the host for copies into one type of tile. On sm_90a that is what
// lets the copy engine do them; elsewhere it is only a view.
#pragma once

#include <wavemma/fragment/matrix_view.hpp>
#include <wavemma/tile/shared_tile.hpp>

/// Put this before a kernel parameter that is, or holds, a `tile_source`, and make it const.
#if defined(WAVEMMA_CUDA)
#define WAVEMMA_IN_PLACE __grid_constant__
#else
#define WAVEMMA_IN_PLACE
#endif

/// Put this before a kernel's name to run each `n` neighbours along x as a cluster, on a target
/// that has clusters. The grid's x must be a multiple of `n`.
#if defined(WAVEMMA_NVIDIA_DEVICE) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define WAVEMMA_CLUSTER(n) __cluster_dims__(n, 1, 1)
#else
#define WAVEMMA_CLUSTER(n)
#endif

namespace wavemma {
namespace detail {

// By vendor, so that the host and every device pass agree on sizes.
inline constexpr bool vendor_has_bulk_units = this_target().is_nvidia();

struct nothing {};

template <class Source>
struct source_position {
  const Source* source;
  coord at;
  int batch;
};

}  // namespace detail

/// One matrix in `Layout`, or a batch of them, to be copied into `Tile`s by a `tile_stream`.
///
/// `Sharers` is a promise that this many workgroups, a `WAVEMMA_CLUSTER`, always push the same
/// places of it. Each then fetches only its share, for all.
template <class Tile, class Layout = typename Tile::layout_type, int Sharers = 1>
class tile_source {
  using element = typename Tile::element_type;
  using geometry = detail::tile_access::geometry<Tile>;
  static constexpr int panels = geometry::width * sizeof(element) / geometry::pitch;
  static constexpr int cuts =
      detail::greater(detail::ceil_div(geometry::height, 256), panels % Sharers == 0 ? 1 : Sharers);
  static constexpr detail::coord box{geometry::height / cuts, geometry::pitch / sizeof(element)};
  static constexpr int box_rows = box.row;
  static constexpr int box_cols = box.col;

 public:
  /// A `matrix_view` in `Layout` of the tile's elements, const.
  using view_type = matrix_view<const element, Layout>;
  /// What `from` gives. It points to the source, which must outlive it.
  using position = detail::source_position<tile_source>;

  /// Whether a source can be used. On NVIDIA the matrix must not be empty, and its address, `ld`
  /// and the distance between matrices must be multiples of 16 bytes; on AMD anything goes.
  WAVEMMA_HOST_DEVICE static bool accepts(const view_type& view, size_t batch_stride = 0) {
    const size_t bits =
        reinterpret_cast<size_t>(view.data) | ((view.ld | batch_stride) * sizeof(element));
    return !detail::needs_alignment || (bits % 16 == 0 && view.rows > 0 && view.cols > 0);
  }

#if !defined(__HIPCC_RTC__) && !defined(__CUDACC_RTC__)
  /// For host code. The matrices of a batch are `batch_stride` elements apart.
  explicit tile_source(const view_type& view, int batches = 1, size_t batch_stride = 0)
      : view_(view), batch_stride_(batch_stride), valid_(accepts(view, batch_stride)) {
    if constexpr (detail::vendor_has_bulk_units && in_boxes) {
      const detail::coord size{view.rows, view.cols};
      mapped_ = valid_ && encode_tensor_map(map_, {view.data,
                                                   sizeof(element),
                                                   detail::by_cols<Tile> ? transposed(size) : size,
                                                   batch_stride == 0 ? 1 : batches,
                                                   view.ld * sizeof(element),
                                                   batch_stride * sizeof(element),
                                                   {box_rows, box_cols}});
    }
  }
#endif

  /// A hint, for the start of a kernel, that shortens its first copy.
  WAVEMMA_DEVICE void prefetch() const {
    if constexpr (detail::has_bulk_units && in_boxes) {
      if (mapped_ && detail::thread_index() == 0) detail::prefetch(map_);
    }
  }

  /// What a push takes: the tile at (row, col), neither negative, of matrix `batch`.
  [[nodiscard]] WAVEMMA_DEVICE position from(int row, int col, int batch = 0) const {
    return {this, {row, col}, batch};
  }

 private:
  template <class>
  friend struct detail::fill_of;

  static constexpr bool in_boxes =
      detail::is_same<Layout, typename Tile::layout_type> && geometry::height % (8 * cuts) == 0;

  [[nodiscard]] WAVEMMA_DEVICE view_type view_at(detail::coord at, int batch) const {
    view_type part = view_.from(at.row, at.col);
    part.data += static_cast<size_t>(batch) * batch_stride_;
    return part;
  }

  /// One thread starts its workgroup's share of the boxes.
  WAVEMMA_DEVICE void fetch(Tile& to, detail::coord at, int batch,
                            detail::phase_barrier& barrier) const {
    const int sharers = Sharers == 1 ? 1 : detail::cluster_size();
    const detail::coord first = detail::by_cols<Tile> ? transposed(at) : at;
    const int matrix = batch_stride_ == 0 ? 0 : batch;
    for (int i = sharers == 1 ? 0 : detail::cluster_rank(); i < panels * cuts; i += sharers) {
      copy_box(detail::tile_access::data(to) + (i * box_rows * box_cols), map_,
               first + detail::coord{i % cuts * box_rows, i / cuts * box_cols}, matrix, barrier,
               sharers > 1);
    }
  }

  detail::conditional<detail::vendor_has_bulk_units && in_boxes, detail::tensor_map,
                      detail::nothing>
      map_{};
  view_type view_;
  size_t batch_stride_;
  bool valid_;
  bool mapped_ = false;
};

/// In a `pipeline` or `tile_copy`: a tile that is copied from a `matrix_view` of another layout.
template <class Tile, class SourceLayout>
struct filled_from {};

namespace detail {

/// What a pipeline is told to fill: its `tile`, and the `argument` that says from where.
template <class Tile>
struct fill_of : fill_of<filled_from<Tile, typename Tile::layout_type>> {};

template <class Tile, class SourceLayout>
struct fill_of<filled_from<Tile, SourceLayout>> {
  using tile = Tile;
  using source_layout = SourceLayout;
  using argument = matrix_view<const typename Tile::element_type, SourceLayout>;
  static constexpr bool in_boxes = false;
  static constexpr int sharers = 1;

  WAVEMMA_DEVICE static argument view(const argument& given) { return given; }
};

template <class Tile, class Layout, int Sharers>
struct fill_of<tile_source<Tile, Layout, Sharers>> {
  using source = tile_source<Tile, Layout, Sharers>;
  using tile = Tile;
  using source_layout = Layout;
  using argument = typename source::position;
  static constexpr bool in_boxes = source::in_boxes;
  static constexpr int sharers = Sharers;
  static constexpr int bytes =
      Tile::num_rows * Tile::num_cols * sizeof(typename Tile::element_type);

  WAVEMMA_DEVICE static auto view(const argument& given) {
    verify(given.source->valid_);
    return given.source->view_at(given.at, given.batch);
  }

  WAVEMMA_DEVICE static void fetch(Tile& to, const argument& given, phase_barrier& barrier) {
    verify(given.source->valid_ && given.source->mapped_);
    given.source->fetch(to, given.at, given.batch, barrier);
  }

 private:
  WAVEMMA_DEVICE static void verify([[maybe_unused]] bool usable) {
    check::require(
        usable, "has a tile_source whose matrix is empty or not aligned to 16 bytes",
        "Ask tile_source::accepts first; otherwise pad the matrix, or push a matrix_view.");
#if defined(WAVEMMA_NVIDIA_DEVICE)
    if (!usable) __trap();
#endif
  }
};

}  // namespace detail
}  // namespace wavemma
