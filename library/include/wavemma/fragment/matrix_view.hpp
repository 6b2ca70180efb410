// A matrix in memory with its size, so that whatever reads or writes it stops at its edges.
#pragma once

#include <wavemma/fragment/load_store.hpp>

namespace wavemma {
namespace detail {

// Not in the class: after a failed assertion there, clang reports each use of a member too.
template <class Layout>
WAVEMMA_CONSTEXPR auto checked_order() {
  static_assert(is_order<Layout>, "matrix_view: the layout must be row_major or col_major.");
  return conditional<is_order<Layout>, Layout, row_major>{};
}

/// A count of rows or columns, from an integer of any type.
struct extent {
  int value;

  template <class Integer>
  WAVEMMA_CONSTEXPR extent(Integer count) : value(static_cast<int>(count)) {
    if constexpr (sizeof(Integer) > sizeof(int)) {
      if (static_cast<wide_int>(count) != value) trap_in_work();
    }
  }
};

WAVEMMA_HOST_DEVICE void leave_view() {
#if defined(WAVEMMA_MODEL)
  if (model::workgroup::current != nullptr) {
    const check::call call("matrix_view::from", call_site::here());
    check::require(false, "was given a negative index that lies before the matrix",
                   "Clamp the index to 0, or make the view of the larger matrix.");
  }
#endif
  trap_in_work();
}

}  // namespace detail

/// `rows` x `cols` elements at `data`, in `Layout`, with `ld` elements from one row to the next
/// (column, if `col_major`). It owns nothing, and may pass from host to device.
template <class T, class Layout = row_major>
struct matrix_view {
  /// `Layout`.
  using layout_type = decltype(detail::checked_order<Layout>());
  /// `Layout` as a value.
  static constexpr layout_t order =
      detail::is_same<Layout, row_major> ? mem_row_major : mem_col_major;

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): any values make a view.
  T* data = nullptr;  ///< The first element.
  int rows = 0;       ///< Rows that exist; the view is empty unless both counts are positive.
  int cols = 0;       ///< Columns that exist.
  size_t ld = 0;      ///< The leading dimension, in elements.
  // NOLINTEND(*-non-private-member-variables-in-classes)

  /// An empty view.
  matrix_view() = default;
  /// A matrix with no gaps between its rows (columns, if `col_major`).
  WAVEMMA_CONSTEXPR matrix_view(T* first, detail::extent row_count, detail::extent col_count)
      : matrix_view(first, row_count, col_count,
                    order == mem_row_major ? col_count.value : row_count.value) {}
  /// Any matrix. The numbers may be of any integer type; a count that is over 2^31 - 1 traps.
  template <class Integer>
  WAVEMMA_CONSTEXPR matrix_view(T* first, detail::extent row_count, detail::extent col_count,
                                Integer leading)
      : data(first),
        rows(row_count.value),
        cols(col_count.value),
        ld(static_cast<size_t>(leading)) {}
  /// A view that can write also serves for reading.
  template <class U, detail::enable_if<detail::is_same<const U, T> && !detail::is_const<U>> = 0>
  WAVEMMA_CONSTEXPR matrix_view(const matrix_view<U, Layout>& other)
      : data(other.data),
        rows(other.rows),
        cols(other.cols),
        ld(other.ld),
        origin_(other.origin_) {}

  /// The part from (row, col) on. Past the edge it is empty. A negative step goes back from a part,
  /// and traps if it would leave the matrix that the first view was made of.
  [[nodiscard]] WAVEMMA_CONSTEXPR matrix_view from(detail::extent first_row,
                                                   detail::extent first_col) const {
    const int row = first_row.value;
    const int col = first_col.value;
    if ((row | col) < 0 && ((origin_.row + row) | (origin_.col + col)) < 0) detail::leave_view();
    const detail::wide_int line = order == mem_row_major ? row : col;
    const detail::wide_int along = order == mem_row_major ? col : row;
    matrix_view part{data + (line * static_cast<detail::wide_int>(ld)) + along, rows - row,
                     cols - col, ld};
    part.origin_ = origin_ + detail::coord{row, col};
    return part;
  }

  /// The same memory as the transposed matrix.
  [[nodiscard]] WAVEMMA_CONSTEXPR auto transposed() const {
    using other = detail::conditional<order == mem_row_major, col_major, row_major>;
    matrix_view<T, other> flipped{data, cols, rows, ld};
    flipped.origin_ = detail::transposed(origin_);
    return flipped;
  }

  /// A view also serves as the `bounds` of a reduction.
  WAVEMMA_CONSTEXPR operator bounds() const { return {rows, cols}; }

 private:
  template <class, class>
  friend struct matrix_view;

  detail::coord origin_;
};

namespace detail {

template <class Fragment>
WAVEMMA_CONSTEXPR bool check_view() {
  constexpr bool whole_bytes = !traits_of<Fragment>::packed;
  static_assert(whole_bytes,
                "matrix_view: a view cannot step through packed elements. Pass a pointer to the "
                "bytes, ldm and bounds.");
  return whole_bytes;
}

namespace exposed {
template <class T, class Layout>
struct added_view {
  matrix_view<T, Layout> view;
};
}  // namespace exposed

}  // namespace detail

/// Makes a store add each element to the view, atomically.
template <class T, class Layout>
WAVEMMA_CONSTEXPR detail::added_view<T, Layout> adding_to(const matrix_view<T, Layout>& view) {
  return {view};
}

/// Loads the top left of a view, with zeros past its edges. Every lane of the wave calls this.
template <class Fragment, class T, class Layout, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(
    Fragment& frag, const matrix_view<T, Layout>& view,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_view<Fragment>()) {
    detail::checked_load(frag, detail::as_pointer(view.data), view.ld,
                         detail::checked_order<Layout>(), bounds{view.rows, view.cols}, site);
  }
}

/// The same, with the number `fill` past its edges.
template <class Fragment, class T, class Layout, class Value, detail::if_fragment<Fragment> = 0,
          detail::if_number<Value> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, const matrix_view<T, Layout>& view, Value fill,
                                     detail::call_site site = detail::call_site::here()) {
  load_matrix_sync(frag, view, site);
  detail::fill_outside(frag, view, fill);
}

/// Stores to the top left of a view, up to its edges. Every lane of the wave calls this.
template <class T, class Layout, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(
    const matrix_view<T, Layout>& view, const Fragment& frag,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_view<Fragment>()) {
    detail::checked_store(detail::as_pointer(view.data), frag, view.ld,
                          detail::checked_order<Layout>(), bounds{view.rows, view.cols}, site);
  }
}

/// Adds to the top left of a view, up to its edges. Every lane of the wave calls this.
template <class T, class Layout, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(
    const detail::added_view<T, Layout>& to, const Fragment& frag,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_view<Fragment>()) {
    detail::checked_store(wavemma::adding_to(to.view.data), frag, to.view.ld,
                          detail::checked_order<Layout>(), bounds(to.view), site);
  }
}

}  // namespace wavemma
