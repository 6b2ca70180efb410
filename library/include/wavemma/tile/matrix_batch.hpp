// Matrices of one size, a fixed distance apart.
#pragma once

#include <wavemma/fragment/matrix_view.hpp>

namespace wavemma {

/// The first matrix of a batch, and the way to the others. It may pass from host to device.
template <class T, class Layout = row_major>
struct matrix_batch {
  matrix_view<T, Layout> view;  ///< The first matrix.
  size_t stride = 0;            ///< Elements from one matrix to the next.

  /// The part of matrix `batch` from (row, col) on. None of the three is negative.
  [[nodiscard]] WAVEMMA_CONSTEXPR matrix_view<T, Layout> from(detail::extent first_row,
                                                              detail::extent first_col,
                                                              int batch) const {
    const int row = first_row.value;
    const int col = first_col.value;
    constexpr bool by_cols = detail::is_same<Layout, col_major>;
    const size_t line = static_cast<uint32_t>(by_cols ? col : row);
    const size_t along = static_cast<uint32_t>(by_cols ? row : col);
    return {view.data + (static_cast<uint32_t>(batch) * stride) + (line * view.ld) + along,
            view.rows - row, view.cols - col, view.ld};
  }

  /// The same memory as the transposed matrices.
  [[nodiscard]] WAVEMMA_CONSTEXPR auto transposed() const {
    using flipped = typename decltype(view.transposed())::layout_type;
    return matrix_batch<T, flipped>{view.transposed(), stride};
  }
};

namespace detail {

/// Rows and columns as memory has them: the second are adjacent.
template <class T, class Layout>
WAVEMMA_CONSTEXPR coord size_in_memory(const matrix_view<T, Layout>& view) {
  return is_same<Layout, col_major> ? coord{view.cols, view.rows} : coord{view.rows, view.cols};
}

/// A batch whose matrix i ends where row i of `view` starts, for i up to `view.rows`. Copies and
/// stores can then stop at a row that only the device knows. Rows that lie before `view` must not
/// be used, and TMA must not load a box that is wholly outside.
template <class T>
WAVEMMA_HOST_DEVICE matrix_batch<T> ending_at_each_row(matrix_view<T> view) {
  view.data =
      detail::bit_cast<T*>(detail::bit_cast<size_t>(view.data) - (sizeof(T) * view.rows * view.ld));
  return {view, view.ld};
}

}  // namespace detail
}  // namespace wavemma
