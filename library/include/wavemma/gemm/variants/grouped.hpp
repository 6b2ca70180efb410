// The GEMM over plain operands with any of three additions: a B for each group of rows, an A whose
// rows are gathered, and scales for blocks along K.
#pragma once

#include <wavemma/gemm/variants/halved_scales.hpp>
#include <wavemma/gemm/variants/ordered_scales.hpp>
#include <wavemma/gemm/variants/pieced_scales.hpp>
#include <wavemma/gemm/variants/staged_scales.hpp>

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
    // Groups start anywhere, and so do their tiles.
    static constexpr padding below = Discards && !has_groups ? padding::any_rows : padding::zeros;
    static constexpr padding beside = Discards ? padding::any_cols : padding::zeros;
    using tiles = tile_stream<Base::threads, Base::stages,
                              conditional<gathers, listed_into<tile_a>,
                                          typename Base::template fill<tile_a, row_major, below>>,
                              typename Base::template fill<tile_b, LayoutB, beside>>;
    static constexpr bool has_aside =
        has_scales && Base::persistent && (in == format::e4m3 || in == format::e5m2);
    static constexpr bool stages_scales = has_aside && tiles::uses_tma;
    using aside = step_scales<Base::m, Base::n>;
    using stream = conditional<has_aside, stream_with_aside<Base::threads, tiles, aside>, tiles>;
    using source_a =
        conditional<gathers, Rows, typename Base::template source<tile_a, row_major, below>>;
    /// Ordered scales go by the entries of A's table, as if its rows were in place.
    static constexpr bool by_entries = (always_prepared >> Shape & 1U) != 0;
    struct source_b {
      typename Base::template source<tile_b, LayoutB, beside> matrices;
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
      if constexpr (Base::persistent && !gathers) a.prefetch();
      if constexpr (Base::persistent) b.matrices.prefetch();
    }

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      const auto push_with = [&](const auto&... words) WAVEMMA_LAMBDA {
        if constexpr (gathers) {
          push(listed_rows<const T>{a.from(j.row, 0), step * Base::k, step == j.first_step},
               detail::known_aligned(b.matrices.from(step * Base::k, j.col, j.batch)), words...);
        } else {
          push(detail::known_aligned(a.from(j.row, step * Base::k, 0)),
               detail::known_aligned(b.matrices.from(step * Base::k, j.col, j.batch)), words...);
        }
      };
      if constexpr (stages_scales) {
        push_with(typename aside::template place<Scales>{&b.scales, &j, step});
      } else {
        push_with();
      }
    }

    using plain_product = typename Dense::plain_product;
    using with_scales = conditional<
        Base::persistent || by_cols || (gathers && !by_entries), scaled_product<plain_product>,
        conditional<Base::wave_pace != pace::staggered, late_scaled_product<plain_product>,
                    conditional<Base::pushes == 2, halved_scaled_product<plain_product, tile_a>,
                                pieced_scaled_product<plain_product, tile_a>>>>;
    using base_product = conditional<has_scales, with_scales, plain_product>;
    struct stepping_product : base_product {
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
    using product = conditional<stages_scales, staged_scaled_product<Base::threads, tile_a, tile_b>,
                                stepping_product>;

    template <class Product>
    WAVEMMA_DEVICE static Product begin([[maybe_unused]] const source_b& b,
                                        [[maybe_unused]] const job& j) {
      Product fresh;
      if constexpr (has_scales && !stages_scales) fresh.find_scales(b.scales, j);
      return fresh;
    }
  };
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
