// The GEMM over plain operands with any of three additions: a B for each group of rows, an A whose
// rows are gathered, and scales for blocks along K.
#pragma once

#include <wavemma/gemm/variants/halved_scales.hpp>
#include <wavemma/gemm/variants/ordered_scales.hpp>
#include <wavemma/gemm/variants/pieced_scales.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

struct no_groups {};

/// `Rows` is a `matrix_view` or a `gathered_view` of const T.
template <class T, class Rows, class LayoutB, class Groups, class Scales>
struct grouped_variant {
  static constexpr bool gathers = is_same<Rows, gathered_view<const T>>;
  static constexpr bool has_groups = is_same<Groups, row_groups>;
  static constexpr bool has_scales = !is_same<Scales, no_scaling>;
  static constexpr uint32_t traits = has_scales ? shape_trait::for_scales : 0;
  // Scales for each column of B are rare, and take many registers.
  static constexpr bool by_cols = is_same<Scales, scale_tiles<Rows, true>>;
  static constexpr shape_set shapes = !has_scales
                                          ? gemm_shape_list<1, 2, 3, 4, 5, 6, 9, 19, 41>::bits
                                      : by_cols ? shape_set{1} << 36U
                                                : shapes_with(traits);
  static constexpr shape_set with_order = shapes & shapes_with(shape_trait::wants_order);
  static constexpr shape_set always_prepared = gathers ? with_order : 0;
  static constexpr format in = format_of<T>;
  static constexpr bool strided_b = sizeof(T) == 2 && is_same<LayoutB, row_major>;
  static constexpr bool pairs = !has_groups && !gathers;
  static constexpr bool orders_scales =
      with_order != 0 && (possible_targets & ~family::nvidia) != 0;

  Rows a;
  matrix_batch<const T, LayoutB> b;
  Groups groups;
  Scales scales;
  int rows;
  int experts;

  [[nodiscard]] size_t bytes_to_prepare([[maybe_unused]] const gemm_shape& shape) const {
    if constexpr (orders_scales) {
      const ordered_scales<Rows> copy{scales, rows};
      if (shape.has(shape_trait::wants_order) && (gathers || copy.pay(shape))) return copy.bytes();
    }
    return 0;
  }
  hipError_t prepare([[maybe_unused]] char* memory, [[maybe_unused]] hipStream_t stream) {
    if constexpr (orders_scales)
      return ordered_scales<Rows>{scales, rows}.make(scales.of_a, memory, stream);
    return hipSuccess;
  }

  template <int Shape, bool Discards, class Base = variant_config<Shape, T, traits, strided_b>,
            class Dense = gemm_config<Shape, T, row_major, LayoutB>>
  struct config : Base {
    using tile_a = typename Dense::tile_a;
    using tile_b = typename Dense::tile_b;
    using stream =
        tile_stream<Base::threads, Base::stages,
                    conditional<gathers, listed_into<tile_a>, typename Base::template fill<tile_a>>,
                    typename Base::template fill<tile_b, LayoutB>>;
    using source_a = conditional<gathers, Rows, typename Base::template source<tile_a>>;
    /// Ordered scales go by the entries of A's table, as if its rows were in place.
    static constexpr bool by_entries = (always_prepared >> Shape & 1U) != 0;
    struct source_b {
      typename Base::template source<tile_b, LayoutB> matrices;
      conditional<by_entries, scale_tiles<matrix_view<const T>, false>, Scales> scales;
    };
    using jobs = scheduled<conditional<has_groups, grouped_schedule, dense_schedule>>;

    static source_a first_of(const grouped_variant& all, [[maybe_unused]] bool shared) {
      if constexpr (gathers) {
        return all.a;
      } else {
        return detail::source_of<source_a>(matrix_batch<const T>{all.a}, 1, shared);
      }
    }
    static source_b second_of(const grouped_variant& all, bool shared) {
      const auto matrices =
          detail::source_of<decltype(source_b::matrices)>(all.b, all.experts, shared);
      const Scales& s = all.scales;
      if constexpr (by_entries) {
        return {matrices, {{nullptr, all.rows, 0}, s.cols, s.last_block, s.of_a, s.of_b}};
      } else {
        return {matrices, s};
      }
    }
    static jobs jobs_for([[maybe_unused]] const grouped_variant& all, const gemm_jobs& dense,
                         [[maybe_unused]] dense_settings settings) {
      if constexpr (has_groups) {
        settings.m = all.rows;
        return {grouped_schedule(settings, all.groups), {}, {all.rows, settings.n}};
      } else {
        return dense;
      }
    }

    WAVEMMA_DEVICE static void prefetch(const source_a& a, const source_b& b) {
      if constexpr (Base::persistent && !gathers) {
        a.prefetch();
        b.matrices.prefetch();
      }
    }

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      if constexpr (gathers) {
        push(listed_rows<const T>{a.from(j.row, 0), step * Base::k, step == j.first_step},
             detail::known_aligned(b.matrices.from(step * Base::k, j.col, j.batch)));
      } else {
        push(detail::known_aligned(a.from(j.row, step * Base::k, 0)),
             detail::known_aligned(b.matrices.from(step * Base::k, j.col, j.batch)));
      }
    }

    using plain_product = typename Dense::plain_product;
    using with_scales = conditional<
        Base::persistent || by_cols || (gathers && !by_entries), scaled_product<plain_product>,
        conditional<Base::wave_pace != pace::staggered, late_scaled_product<plain_product>,
                    conditional<Base::pushes == 2, halved_scaled_product<plain_product, tile_a>,
                                pieced_scaled_product<plain_product, tile_a>>>>;
    using base_product = conditional<has_scales, with_scales, plain_product>;
    struct product : base_product {
      template <class Stages>
      WAVEMMA_DEVICE void add(Stages& stages, const source_a& /*a*/,
                              [[maybe_unused]] const source_b& b, [[maybe_unused]] const job& j,
                              [[maybe_unused]] int step) {
        if constexpr (has_scales) {
          base_product::add(stages, b.scales, j, step);
        } else {
          base_product::add(stages);
        }
      }
    };

    template <class Product>
    WAVEMMA_DEVICE static Product begin([[maybe_unused]] const source_b& b,
                                        [[maybe_unused]] const job& j) {
      Product fresh;
      if constexpr (has_scales) fresh.find_scales(b.scales, j);
      return fresh;
    }
  };
};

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
  return a.alike(checks.input("A", matrix_view<const T>(a.matrix())).view);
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

/// Both scales are `no_scaling`, `line_scales` or `tile_scales`.
template <class Groups, class Rows, class Scales, class B, class LayoutB, class Result,
          class Transform>
hipError_t multiply_groups([[maybe_unused]] const Groups& groups, const Rows& given_a,
                           [[maybe_unused]] const Scales& of_a,
                           const matrix_view<B, LayoutB>& given_b,
                           [[maybe_unused]] const Scales& of_b, const Result& given_d,
                           const Transform& transform, const call_options& options) {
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
  const auto launch = [&](auto in_loop, auto at_end) {
    const grouped_variant<T, rows_type, LayoutB, Groups, decltype(in_loop)> variant{
        a, b, groups, in_loop, rows, own.count};
    const store_group<decltype(detail::result_of(d)), decltype(at_end), Transform> epilogue{
        detail::result_of(d), rows, own.ends, at_end, transform};
    return detail::launch_variant(variant, epilogue, work, {variant.shapes, 0, has_groups ? 1 : 0},
                                  options, checks);
  };
  if constexpr (is_same<Scales, tile_scales>) {
    checks.require(!has_groups || of_a.lines == 1, "a_scales",
                   "must have blocks of one row, as groups start anywhere.");
    if (of_b.lines == 1) {
      return launch(scale_tiles<rows_type, true>{a, cols, (length - 1) / 128, of_a, of_b},
                    as_summed{});
    }
    return launch(scale_tiles<rows_type, false>{a, cols, (length - 1) / 128, of_a, of_b},
                  as_summed{});
  } else if constexpr (is_same<Scales, line_scales>) {
    return launch(no_scaling{}, scale_lines<rows_type>{a, cols, of_a, of_b});
  } else {
    return launch(no_scaling{}, as_summed{});
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
