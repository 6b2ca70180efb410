// A value for each row or column of a fragment: reductions into one, and back.
//
// A vector is a fragment of one column or one row, held by every lane that holds a part of that row
// or column. So it can be filled, cast and combined like any other, and meets its parent for free.
// Every lane of the wave calls these functions together.
#pragma once

#include <wavemma/fragment/arithmetic.hpp>
#include <wavemma/fragment/load_store.hpp>

namespace wavemma {
namespace detail {

template <class Traits, bool PerRow, class T>
using vector_of = fragment<lines_of<typename veil<typename Traits::whole>::type, PerRow>, Traits::m,
                           Traits::n, Traits::k, T, conditional<PerRow, col_major, row_major>>;

/// A vector's length from an integer of any type, taken as `bounds` takes it.
struct count_of_elements {
  bounds square;

  template <class Integer>
  WAVEMMA_CONSTEXPR count_of_elements(Integer count) : square(count, count) {}
};

/// The type that a fragment's elements are summed and compared in.
template <class Fragment, class T = typename traits_of<Fragment>::value_type>
using reduced_t = conditional<(is_built_in<T> && sizeof(T) >= 4), T, accumulator_t<T>>;

/// Folds a lane's own part of the first `width` columns of each row of `Layout`. They are all
/// unless it is `Cut`.
template <class Layout, bool Cut, class T, int Count, class Op>
WAVEMMA_DEVICE auto fold_within_lane(const array<T, Count>& values, int width, Op op) {
  using place = coordinates<Layout>;
  using line = owners<projected_layout<Layout, true>>;
  constexpr int lines = coordinates<projected_layout<Layout, true>>::element::size;
  const int first_col = place::lane::col(lane_index());

  // A row's element in the lane's first column comes before its others.
  array<T, lines> folded{};
  unrolled<Count>([&](int i) WAVEMMA_LAMBDA {
    const coord at = place::element::at(i);
    T& result = folded[line::element({at.row, 0})];
    // Selects, not branches, which take clang minutes by the thousand.
    const T before = result;
    const T joined = at.col == 0 ? values[i] : wavemma::convert<T>(op(before, values[i]));
    const bool counts = at.col == 0 || !Cut || first_col + at.col < width;
    result = counts ? joined : before;
  });
  return folded;
}

/// Then folds the parts of the lanes.
template <class Layout, bool Cut, class T, int Lines, class Op>
WAVEMMA_DEVICE auto fold_across_lanes(array<T, Lines> folded, int width, Op op) {
  using place = coordinates<Layout>;
  const int lane = lane_index();
  int first_col = place::lane::col(lane);
  unrolled<lane_count == 64 ? 6 : 5>([&](int position) WAVEMMA_LAMBDA {
    const int bit = 1 << position;
    const int step = place::lane::col(bit);
    if (step == 0) return;
    // With padding, the upper lane of a pair may hold nothing; the lower then passes its own on.
    const bool upper = (lane & bit) != 0;
    first_col &= ~step;
    const bool both = !Cut || first_col + step < width;
    unrolled<Lines>([&](int i) WAVEMMA_LAMBDA {
      const T other = exchange(folded[i], bit);
      const T joined = wavemma::convert<T>(op(folded[i], other));
      const T alone = upper ? other : folded[i];
      folded[i] = both ? joined : alone;
    });
  });
  return folded;
}

/// A line with no element within `limit` gives `empty`.
template <bool PerRow, class Fragment, class Op, class Limit>
WAVEMMA_DEVICE auto reduce(const Fragment& frag, Op op, Limit limit, reduced_t<Fragment> empty,
                           const char* name, call_site site) {
  using traits = traits_of<Fragment>;
  using view = oriented<traits, !PerRow>;
  using sum = reduced_t<Fragment>;
  static_assert(
      !traits::shared,
      "reduction: a cooperative fragment is spread over several waves. Use an ordinary one.");
  const check::call call(name, site);
  check::used(frag.x, traits::bytes, 0, "a fragment");
  vector_of<traits, PerRow, sum> result{};
  if constexpr (!traits::shared && check_parameter<Op, sum>() &&
                check_result<sum, decltype(op(empty, empty))>()) {
    constexpr bool bounded = is_same<Limit, bounds>;
    constexpr bool cut = bounded || coordinates<typename view::order>::width > view::width;
    const coord size = view::size(limit);
    const auto own = fold_within_lane<typename view::order, cut>(
        detail::convert_all<sum>(detail::values_of(frag)), size.col, op);
    detail::set_values(result, fold_across_lanes<typename view::order, cut>(own, size.col, op));
    if constexpr (bounded) {
      const int lines = size.col > 0 ? size.row : 0;
      fill_outside(result, {lines, lines}, empty);
    }
  }
  return result;
}

/// Minus infinity, or the least integer.
template <class T>
WAVEMMA_DEVICE T lowest() {
  return wavemma::convert<T>(detail::bit_cast<float>(0xFF800000U));
}

/// Prefers a number to NaN, as fmax does, and like it is one instruction.
struct maximum {
  template <class T>
  WAVEMMA_DEVICE T operator()(T a, T b) const {
#if defined(WAVEMMA_CUDA)
    if constexpr (is_same<T, float>) return fmaxf(a, b);
    if constexpr (is_same<T, double>) return fmax(a, b);
#else
    if constexpr (is_same<T, float>) return __builtin_fmaxf(a, b);
    if constexpr (is_same<T, double>) return __builtin_fmax(a, b);
#endif
    if constexpr (!is_float(format_of<T>)) return greater(a, b);
  }
};

template <class Vector>
WAVEMMA_CONSTEXPR bool check_vector() {
  using traits = traits_of<Vector>;
  constexpr bool is_vector = traits::height == 1 || traits::width == 1;
  static_assert(
      is_vector,
      "load_vector_sync, store_vector_sync: this takes a per_row or per_col vector. For a "
      "matrix use load_matrix_sync or store_matrix_sync.");
  return is_vector;
}

/// A vector lies along the one row or column of a matrix in this order.
template <class Vector>
inline constexpr layout_t vector_order =
    traits_of<Vector>::height == 1 ? mem_row_major : mem_col_major;

}  // namespace detail

/// A value of type T for each row of `Fragment`. T defaults to the type that it is summed in.
template <class Fragment, class T = detail::reduced_t<Fragment>>
using per_row = detail::vector_of<detail::traits_of<Fragment>, true, T>;

/// A value of type T for each column of `Fragment`.
template <class Fragment, class T = detail::reduced_t<Fragment>>
using per_col = detail::vector_of<detail::traits_of<Fragment>, false, T>;

/// Folds each row with `op`, which must be associative and commutative. Padding takes no part.
/// Narrow types are first widened to `float` or `int32_t`.
template <class Fragment, class Op, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> reduce_rows(const Fragment& frag, Op op,
                                             detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, op, detail::unbounded{}, 0, "reduce_rows", site);
}

/// The same within `limit`. A row with nothing in it gives 0.
template <class Fragment, class Op, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> reduce_rows(const Fragment& frag, Op op, bounds limit,
                                             detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, op, limit, 0, "reduce_rows", site);
}

/// Folds each column likewise.
template <class Fragment, class Op, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> reduce_cols(const Fragment& frag, Op op,
                                             detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, op, detail::unbounded{}, 0, "reduce_cols", site);
}

/// The same within `limit`.
template <class Fragment, class Op, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> reduce_cols(const Fragment& frag, Op op, bounds limit,
                                             detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, op, limit, 0, "reduce_cols", site);
}

/// The sum of each row.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> row_sum(const Fragment& frag,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, detail::plus{}, detail::unbounded{}, 0, "row_sum", site);
}

/// The same within `limit`.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> row_sum(const Fragment& frag, bounds limit,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, detail::plus{}, limit, 0, "row_sum", site);
}

/// The sum of each column.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> col_sum(const Fragment& frag,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, detail::plus{}, detail::unbounded{}, 0, "col_sum", site);
}

/// The same within `limit`.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> col_sum(const Fragment& frag, bounds limit,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, detail::plus{}, limit, 0, "col_sum", site);
}

/// The largest element of each row. As with `fmax`, NaN is passed over.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> row_max(const Fragment& frag,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, detail::maximum{}, detail::unbounded{}, 0, "row_max", site);
}

/// The same within `limit`. A row with nothing in it gives minus infinity, or the least integer.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_row<Fragment> row_max(const Fragment& frag, bounds limit,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<true>(frag, detail::maximum{}, limit,
                              detail::lowest<detail::reduced_t<Fragment>>(), "row_max", site);
}

/// The largest element of each column.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> col_max(const Fragment& frag,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, detail::maximum{}, detail::unbounded{}, 0, "col_max", site);
}

/// The same within `limit`.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE per_col<Fragment> col_max(const Fragment& frag, bounds limit,
                                         detail::call_site site = detail::call_site::here()) {
  return detail::reduce<false>(frag, detail::maximum{}, limit,
                               detail::lowest<detail::reduced_t<Fragment>>(), "col_max", site);
}

/// A fragment in which each row, or each column, repeats its value in `vector`.
template <class Fragment, class Vector, detail::if_fragment<Vector> = 0>
WAVEMMA_DEVICE Fragment broadcast(const Vector& vector) {
  return detail::map_to<Fragment>([](auto x) WAVEMMA_LAMBDA { return x; }, vector);
}

/// Loads a vector from adjacent elements, converting as `load_matrix_sync` does. Elements from
/// `count` on read as zero, and their memory is never touched.
template <class Vector, class Pointer, detail::if_fragment<Vector> = 0>
WAVEMMA_DEVICE void load_vector_sync(
    Vector& vector, Pointer data, detail::count_of_elements count = detail::largest_extent,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_vector<Vector>()) {
    const detail::check::call call("load_vector_sync", site);
    load_matrix_sync(vector, data, 0, detail::vector_order<Vector>, count.square);
  }
}

/// The same, with the number `fill` from `count` on.
template <class Vector, class Pointer, class Value, detail::if_fragment<Vector> = 0,
          detail::if_number<Value> = 0>
WAVEMMA_DEVICE void load_vector_sync(Vector& vector, Pointer data, detail::count_of_elements count,
                                     Value fill,
                                     detail::call_site site = detail::call_site::here()) {
  load_vector_sync(vector, data, count, site);
  detail::fill_outside(vector, {count.square.rows, count.square.cols}, fill);
}

/// Stores a vector's first `count` elements, by default all, each from one lane only.
template <class Pointer, class Vector, detail::if_fragment<Vector> = 0>
WAVEMMA_DEVICE void store_vector_sync(
    Pointer data, const Vector& vector, detail::count_of_elements count = detail::largest_extent,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_vector<Vector>()) {
    const detail::check::call call("store_vector_sync", site);
    wavemma::store_matrix_sync(data, vector, 0, detail::vector_order<Vector>, count.square);
  }
}

}  // namespace wavemma
