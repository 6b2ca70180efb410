// A call of the `grouped_variant`: the checks of its arguments, and its epilogue.
#pragma once

#include <wavemma/gemm/variants/grouped.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Stores up to the end of the tile's group. `Result` is a `gathered_view`, or a `tile_sink` whose
/// matrices end at each row.
template <class Result, class Scale, class Transform>
struct store_group {
  Result d;
  int rows;
  /// Those of the groups, if there are any.
  const int* ends;
  Scale scale;
  Transform transform;

  /// Makes the sums ready to store, and gives the end of their group.
  template <class Part>
  WAVEMMA_DEVICE int finish(Part& sums, int row, int col, int batch) const {
    const int end = ends == nullptr ? rows : clamp(read_constant(ends + batch), 0, rows);
    detail::check_functor<Transform, returns_a_value<Transform, Part>,
                          takes_copy<Transform, Part, int, int, int>>();
    if (row < end) {
      scale(sums, row, col, batch);
      // The tile's other rows are those of later groups, times the wrong B.
      if constexpr (!discards_edges<then_stored<Transform, void>>) {
        detail::unrolled<Part::num_elements>([&](int i) WAVEMMA_LAMBDA {
          if (wavemma::coord_of(sums, i).row >= end - row) sums.x[i] = 0;
        });
      }
      WAVEMMA_INLINED transform(sums, row, col, batch);
    }
    return end;
  }

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& sums, int row, int col, int batch) const {
    const int end = finish(sums, row, col, batch);
    if (row < end) wavemma::store_matrix_sync(d.up_to(end).from(row, col), sums);
  }

  template <class Writer, class Part>
  WAVEMMA_DEVICE void store(Writer& writer, Part& sums, int row, int col, int batch) const {
    const int end = finish(sums, row, col, batch);
    if (row < end) writer.store(d, sums, rows - end + row, col, end);
  }
};

template <class D>
tile_sink<D> result_of(const matrix_view<D>& d) {
  const matrix_batch<D> all = detail::ending_at_each_row(d);
  return tile_sink<D>(all.view, d.rows + 1, all.stride);
}
template <class D>
gathered_view<D> result_of(const gathered_view<D>& d) {
  return d;
}

WAVEMMA_END_MODE

template <class D, class Scale, class Transform>
struct sunk_by<store_group<tile_sink<D>, Scale, Transform>> : type_is<D> {};

template <class Result, class Scale, class Transform>
inline constexpr bool discards_edges<store_group<Result, Scale, Transform>,
                                     decltype(void(Transform::is_elementwise))> =
    Transform::is_elementwise;

WAVEMMA_BEGIN_MODE

template <class T>
matrix_view<const T> checked_rows(const matrix_view<T>& a, int& rows, int& cols,
                                  variant_verdict& checks) {
  rows = a.rows;
  cols = a.cols;
  return checks.input("A", matrix_view<const T>(a)).view;
}

template <class T>
gathered_view<const T> checked_rows(const gathered_view<T>& a, int& rows, int& cols,
                                    variant_verdict& checks) {
  rows = a.rows();
  cols = a.cols();
  if (rows != 0) checks.require_array("A's table", a.table());
  checks.require(rows == 0 || a.page_rows() == 1, "A", "must be gathered by rows, not by pages.");
  const auto all = checks.input("A", matrix_view<const T>(a.matrix())).view;
  checks.require(all.ld * sizeof(T) >> 32U == 0, "A", "has rows that are 4 GiB apart, or more.");
  return a.alike(all);
}

template <class T>
matrix_view<T> matrix_of(const matrix_view<T>& a) {
  return a;
}
template <class T>
matrix_view<T> matrix_of(const gathered_view<T>& a) {
  return a.matrix();
}

template <class D>
matrix_view<D> checked_rows(const matrix_view<D>& d, coord size, variant_verdict& checks) {
  return checks.result(d, size.row, size.col);
}

template <class D>
gathered_view<D> checked_rows(const gathered_view<D>& d, coord size, variant_verdict& checks) {
  checks.require(d.rows() == size.row, "D", "must have A's rows and B's columns.");
  if (size.row != 0) checks.require_array("D's table", d.table());
  checks.require(size.row == 0 || d.page_rows() == 1, "D",
                 "must be scattered by rows, not by pages.");
  checks.result(d.matrix(), d.matrix().rows, size.col);
  return d;
}

/// Both scales are `no_scaling`, `line_scales` or `tile_scales`. Tests narrow the `demands`.
template <class Groups, class Rows, class Scales, class B, class LayoutB, class Result,
          class Transform>
hipError_t multiply_groups([[maybe_unused]] const Groups& groups, const Rows& given_a,
                           [[maybe_unused]] const Scales& of_a,
                           const matrix_view<B, LayoutB>& given_b,
                           [[maybe_unused]] const Scales& of_b, const Result& given_d,
                           const Transform& transform, const call_options& options,
                           gemm_demands demands = {~shape_set{0}}) {
  using T = plain<B>;
  constexpr bool has_groups = is_same<Groups, row_groups>;
  static_assert(is_float(format_of<T>) &&
                    (sizeof(T) == 1 ? !is_packed(format_of<T>) && is_same<LayoutB, col_major>
                                    : sizeof(T) == 2 && is_same<Scales, no_scaling>),
                "grouped_gemm, scaled_gemm: A and B are 16-bit floats with no scales, or 8-bit "
                "floats with a col_major B.");
  variant_verdict checks(options);
  row_groups own{1};
  if constexpr (has_groups) {
    own = groups;
    checks.require(own.count > 0 && own.count <= 1 << 16, "groups.count",
                   "must be from 1 to 65536.");
    if (!checks.require_array("groups.ends", own.ends)) return hipErrorInvalidValue;
  }
  int rows = 0;
  int length = 0;
  const auto a = detail::checked_rows(given_a, rows, length, checks);
  const auto b = checks.input("B", matrix_view<const T, LayoutB>(given_b), own.count, own.b_stride);
  const int cols = given_b.cols;
  checks.length(length, given_b.rows, 1);
  checks.require(rows >= 0 && ((rows / 64.0) + own.count) * (cols + 64.0) / 64 < 0x1p23,
                 "The result", "has more tiles than one launch can take.");
  const auto d = detail::checked_rows(given_d, {rows, cols}, checks);
  if constexpr (!is_same<Scales, no_scaling>) {
    if (rows != 0) detail::check_scales("a_scales", of_a, checks);
    if (cols != 0) detail::check_scales("b_scales", of_b, checks);
  }
  if (!checks.passed()) return hipErrorInvalidValue;

  using rows_type = plain<decltype(a)>;
  const gemm_work work{ceil_div(rows, own.count),
                       cols,
                       length,
                       own.count,
                       format_of<T>,
                       2,
                       false,
                       sizeof(T) == 2 && is_same<LayoutB, row_major>};
  if (has_groups) demands.splits = 1;
  const auto launch = [&](auto in_loop, auto at_end) {
    const grouped_variant<T, rows_type, LayoutB, Groups, decltype(in_loop)> variant{
        a, b, groups, in_loop, rows, own.count};
    const store_group<decltype(detail::result_of(d)), decltype(at_end), Transform> epilogue{
        detail::result_of(d), rows, own.ends, at_end, transform};
    return detail::launch_variant(variant, epilogue, work, demands, options, checks);
  };
  if constexpr (is_same<Scales, tile_scales>) {
    checks.require(!has_groups || of_a.lines == 1, "a_scales",
                   "must have blocks of one row, as groups start anywhere.");
    // Rows that do not exist read the first row's scales, and so need a stand-in if there is none.
    const tile_scales of_rows = detail::matrix_of(a).rows == 0 ? tile_scales{of_b.data} : of_a;
    if (of_b.lines == 1) {
      return launch(scale_tiles<rows_type, true>{a, cols, (length - 1) / 128, of_rows, of_b},
                    as_summed{});
    }
    return launch(scale_tiles<rows_type, false>{a, cols, (length - 1) / 128, of_rows, of_b},
                  as_summed{});
  } else if constexpr (is_same<Scales, line_scales>) {
    return launch(no_scaling{}, scale_lines<rows_type>{a, cols, of_a, of_b});
  } else {
    return launch(no_scaling{}, as_summed{});
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
