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

  T* data;      ///< The first element.
  int rows;     ///< Rows that exist; the view is empty unless both counts are positive.
  int cols;     ///< Columns that exist.
  uint32_t ld;  ///< The leading dimension, in elements.

  /// The part from (row, col) on. Past the edge it is empty.
  [[nodiscard]] WAVEMMA_CONSTEXPR matrix_view from(int row, int col) const {
    const size_t major = static_cast<uint32_t>(order == mem_row_major ? row : col);
    const size_t minor = static_cast<uint32_t>(order == mem_row_major ? col : row);
    return {data + (major * ld) + minor, rows - row, cols - col, ld};
  }

  /// A view that can write also serves for reading.
  template <class U, detail::enable_if<detail::is_same<U, const T> && !detail::is_const<T>> = 0>
  WAVEMMA_CONSTEXPR operator matrix_view<U, Layout>() const {
    return {data, rows, cols, ld};
  }

  /// The same memory as the transposed matrix.
  [[nodiscard]] WAVEMMA_CONSTEXPR auto transposed() const {
    using other = detail::conditional<order == mem_row_major, col_major, row_major>;
    return matrix_view<T, other>{data, cols, rows, ld};
  }
};

/// Loads the top left of a view, with zeros past its edges. Every lane of the wave calls this.
template <class Fragment, class T, class Layout, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, const matrix_view<T, Layout>& view,
                                     detail::call_site site = detail::call_site::here()) {
  detail::checked_load(frag, detail::as_pointer(view.data), view.ld,
                       detail::checked_order<Layout>(), bounds{view.rows, view.cols}, site);
}

/// Replaces each element x of `frag` by `combine(x, y)`, where y is what a load would give. Unlike
/// a load into a second fragment, it needs few registers. Every lane of the wave calls this.
template <class Fragment, class T, class Layout, class Combine, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void combine_matrix_sync(Fragment& frag, const matrix_view<T, Layout>& view,
                                        Combine combine,
                                        detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  using oriented = detail::oriented<traits, detail::is_same<Layout, col_major>>;
  const detail::check::call call("combine_matrix_sync", site);
  const int thread = detail::thread_in<traits>();
  if (traits::shared && thread < 0) return;
  const detail::strided_memory<const T, 1> memory{view.data, view.ld};
  const detail::coord size = oriented::limit(bounds{view.rows, view.cols});
  auto values = detail::values_of(frag);
  using into = detail::combining<decltype(values), Combine>;
  const into freely{values, combine, false};
  const into at_once{values, combine, true};
  detail::check::begin(memory.describe(size), detail::check::access::read);
  using order = typename oriented::order;
  using plan = detail::widest_access<order, T>;
  const bool aligned = !detail::needs_alignment || memory.aligned(plan::width * sizeof(T));
  const bool interior =
      !traits::padded && aligned && size == detail::coord{oriented::height, oriented::width};
  if (interior) detail::read_interior<order>(freely, memory, thread);
  if (detail::opaque(!interior))
    detail::read_runs<plan, detail::edge::any>(at_once, memory, thread, {size, aligned});
  detail::check::end();
  detail::set_values(frag, values);
}

/// Stores to the top left of a view, up to its edges. Every lane of the wave calls this.
template <class T, class Layout, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(const matrix_view<T, Layout>& view, const Fragment& frag,
                                      detail::call_site site = detail::call_site::here()) {
  detail::checked_store(detail::as_pointer(view.data), frag, view.ld,
                        detail::checked_order<Layout>(), bounds{view.rows, view.cols}, site);
}

}  // namespace wavemma
