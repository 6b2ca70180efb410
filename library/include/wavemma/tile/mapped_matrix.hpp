// A batch of matrices in global memory, with the map that TMA needs to reach it.
#pragma once

#include <wavemma/fragment/matrix_view.hpp>

namespace wavemma::detail {

// By vendor, so that the host and every device pass agree on sizes.
inline constexpr bool vendor_has_bulk_units = this_target().is_nvidia();

template <class T, class Layout>
struct matrix_batch {
  static constexpr bool by_cols = is_same<Layout, col_major>;
  matrix_view<T, Layout> view;
  /// Elements from one matrix to the next.
  size_t stride = 0;

  /// Neither coordinate is negative.
  [[nodiscard]] WAVEMMA_CONSTEXPR matrix_view<T, Layout> from(int row, int col, int batch) const {
    const size_t line = static_cast<uint32_t>(by_cols ? col : row);
    const size_t along = static_cast<uint32_t>(by_cols ? row : col);
    return {view.data + (static_cast<uint32_t>(batch) * stride) + (line * view.ld) + along,
            view.rows - row, view.cols - col, view.ld};
  }

  /// Rows and columns as memory has them: the second are adjacent.
  [[nodiscard]] WAVEMMA_CONSTEXPR coord size() const {
    return by_cols ? coord{view.cols, view.rows} : coord{view.rows, view.cols};
  }

  /// Whether it is not empty, and every row starts at a multiple of 16 bytes.
  [[nodiscard]] WAVEMMA_HOST_DEVICE bool suits_tma() const {
    const size_t bits = reinterpret_cast<size_t>(view.data) | ((view.ld | stride) * sizeof(T));
    return bits % 16 == 0 && view.rows > 0 && view.cols > 0;
  }
};

/// Its map, if it `HasMap`, is for boxes of one size.
template <class T, class Layout, bool HasMap>
struct mapped_matrix {
  conditional<HasMap, tensor_map, nothing> map{};
  matrix_batch<T, Layout> matrices;
  bool mapped = false;

#if !defined(WAVEMMA_RTC)
  void encode([[maybe_unused]] int batches, [[maybe_unused]] coord box) {
    if constexpr (HasMap) {
      mapped = matrices.suits_tma() &&
               detail::encode_tensor_map(
                   map, {matrices.view.data, sizeof(T), matrices.size(),
                         matrices.stride == 0 ? 1 : batches, matrices.view.ld * sizeof(T),
                         matrices.stride * sizeof(T), box});
    }
  }
#endif

  /// The map's last coordinate.
  [[nodiscard]] WAVEMMA_DEVICE int layer(int batch) const {
    return matrices.stride == 0 ? 0 : batch;
  }

  WAVEMMA_DEVICE void prefetch_map() const {
    if constexpr (has_bulk_units && HasMap) {
      if (mapped && thread_index() == 0) detail::prefetch(map);
    }
  }
};

}  // namespace wavemma::detail
