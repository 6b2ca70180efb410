// The GEMM with compressed weights as B, which each wave unpacks in its registers.
#pragma once

#include <wavemma/gemm/variants/expanded_weights.hpp>
#include <wavemma/gemm/variants/paired_weights.hpp>
#include <wavemma/gemm/variants/slabs.hpp>
#include <wavemma/gemm/variants/streamed_weights.hpp>
#include <wavemma/gemm/variants/transposed_weights.hpp>
#include <wavemma/gemm/variants/turning_writer.hpp>
#include <wavemma/gemm/variants/weight_formats.hpp>
#include <wavemma/gemm/variants/weight_readers.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Shape, class T>
struct unpacking_product : group_product<Shape::threads, shared_tile<T, Shape::m, Shape::k>,
                                         shared_tile<T, Shape::k, Shape::n, col_major>> {
  template <class Stages, class A, class B>
  WAVEMMA_DEVICE void add(Stages& stages, const A& /*a*/, const B& b, const job& /*j*/, int step) {
    using operand_type = typename unpacking_product::part_b;
    // With nothing to unpack, a wave that has its stage goes ahead of those that copy.
    constexpr bool urgent = is_same<decltype(b.weights), sparse_format<T>> && !Stages::is_staggered;
    if constexpr (urgent) set_urgent<true>();
    this->add_with(stages, b.weights.template read<operand_type>(
                               stages.template tile<1>(), stages.template tile<2>(),
                               this->col() / operand_type::num_cols, step * Shape::k));
    if constexpr (urgent) set_urgent<false>();
  }
};

template <class T, class Format>
struct weights_variant {
  static constexpr uint32_t traits = shape_trait::for_weights;
  static constexpr bool is_sparse = is_same<Format, sparse_format<T>>;
  /// AMD's large dense shapes, which take the weights `expanded`.
  static constexpr shape_set always_prepared = is_sparse ? 0 : bit_for_each<1, 2, 3>;
  static constexpr shape_set shapes =
      always_prepared |
      (shapes_with(traits) &
       ~shapes_with(Format::has_nibbles ? shape_trait::not_nibbles : shape_trait::only_nibbles));
  static constexpr format in = format_of<T>;
  static constexpr bool strided_b = false;
  static constexpr bool pairs = true;

  matrix_batch<const T> a;
  matrix_batch<const uint32_t> main;
  matrix_batch<const uint32_t> side;
  Format weights;
  matrix_view<T, col_major> expanded;

  [[nodiscard]] size_t bytes_to_prepare(const gemm_shape& shape) const {
    return shape.has(traits) ? 0 : sizeof(T) * expanded.rows * expanded.cols;
  }
  hipError_t prepare([[maybe_unused]] void* memory, [[maybe_unused]] hipStream_t stream) {
    if constexpr (!is_sparse) {
      expanded.data = static_cast<T*>(memory);
      return expansion<T, Format>{main, side, weights, expanded}.launch(stream);
    }
    return hipSuccess;
  }

  template <int Shape, bool Discards, class Base = variant_config<Shape, T, traits>>
  struct unpacking : Base {
    static constexpr padding past_a = Discards ? padding::any_rows : padding::zeros;
    static constexpr bool few_rows = Format::has_nibbles && Base::m <= 32;
    static constexpr bool starts_early = Base::per_unit > 1;
    static constexpr bool stores_together = Base::persistent && Base::per_unit == 1;
    // The stages of 4-bit weights leave room for a second.
    static constexpr int buffers = Format::has_nibbles && Base::buffers == 1 ? 2 : Base::buffers;
    template <class D>
    using writer = turning_writer<Base::m, Base::n, buffers, D>;
    // Taking turns pays only where unpacking is slow.
    static constexpr pace wave_pace =
        stores_together && !is_sparse ? pace::alternating : Base::wave_pace;
    using tile_a = shared_tile<T, Base::m, Base::k>;
    // On gfx12, a swizzle's addresses would take the registers of a fourth workgroup.
    static constexpr bool plain_rows = this_target().is(family::gfx12_w32) && !few_rows;
    template <int Rows, bool ByRows>
    using words =
        conditional<(Base::persistent && ByRows) || plain_rows, word_tile<uint32_t, Rows, Base::n>,
                    shared_tile<uint32_t, Rows, Base::n>>;
    using main_tile =
        words<Base::k / Format::per_word, Format::per_word * sizeof(T) >= 16 && !few_rows>;
    using side_tile = words<Base::k / 32, (Base::n > 32)>;
    static constexpr bool stages_side = !few_rows || Base::persistent;
    // With no branch after any of their copies, sparse waves that share a CU take more registers.
    static constexpr bool checks_a = is_sparse && Base::per_unit > 1;
    template <class Tile, padding Past = padding::zeros>
    using fill =
        conditional<Base::persistent || (checks_a && is_same<Tile, tile_a>),
                    typename Base::template fill<Tile, row_major, Past>, filled_in_runs<Tile>>;
    template <class... Side>
    using stream_with =
        tile_stream<Base::threads, Base::stages, fill<tile_a, past_a>, fill<main_tile>, Side...>;
    using stream = conditional<stages_side, stream_with<fill<side_tile>>, stream_with<>>;
    using product =
        conditional<few_rows, typename Format::template for_few_rows<Base>,
                    conditional<Base::persistent, transposed_unpacking_product<Base, T, Format>,
                                unpacking_product<Base, T>>>;
    using source_a = typename Base::template source<tile_a, row_major, past_a>;
    struct source_b {
      typename Base::template source<main_tile> main;
      typename Base::template source<side_tile> side;
      Format weights;
    };

    static source_a first_of(const weights_variant& all, bool shared) {
      return detail::source_of<source_a>(all.a, 1, shared);
    }
    static source_b second_of(const weights_variant& all, bool shared) {
      return {detail::source_of<decltype(source_b::main)>(all.main, 1, shared),
              detail::source_of<decltype(source_b::side)>(all.side, 1, shared), all.weights};
    }

    WAVEMMA_DEVICE static void prefetch(const source_a& a, const source_b& b) {
      if constexpr (Base::persistent) {
        a.prefetch();
        b.main.prefetch();
        b.side.prefetch();
      }
    }

    template <class Stages>
    WAVEMMA_DEVICE static void add_job(product& sums, Stages& stages, const source_a& a,
                                       const source_b& b, const job& j) {
      if constexpr (few_rows) {
        sums.add_job(stages, b, j);
      } else if constexpr (Base::persistent) {
        sums.add_job(stages, b.weights, j);
      } else {
        Base::add_job(sums, stages, a, b, j);
      }
    }

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      const int k = step * Base::k;
      const auto push_with = [&](const auto&... side) WAVEMMA_LAMBDA {
        push(detail::known_aligned(a.from(j.row, k, 0)),
             detail::known_aligned(b.main.from(k / Format::per_word, j.col, 0)),
             detail::known_aligned(side)...);
      };
      if constexpr (stages_side) {
        push_with(b.side.from(b.weights.side_at(k), j.col, 0));
      } else {
        push_with();
      }
    }
  };

  template <int Shape, class Unpacking>
  using clustered =
      conditional<gemm_shapes[Shape].is_sliced(), streamed_weights<Unpacking, weights_variant>,
                  paired_weights<Unpacking, weights_variant>>;
  template <int Shape, bool Discards>
  using config = conditional<
      (always_prepared >> Shape & 1U) != 0, expanded_config<Shape, T, Discards>,
      conditional<gemm_shapes[Shape].is_clustered(), clustered<Shape, unpacking<Shape, Discards>>,
                  unpacking<Shape, Discards>>>;
};

/// `words` has the weights as `layout` says. Only tests give `limits`.
template <class T, class Format, class D, class Transform>
hipError_t multiply_weights(const matrix_view<const T>& a, const uint32_t* words,
                            const weight_layout& layout, const Format& weights,
                            const matrix_view<D>& d, const Transform& transform,
                            const call_options& options, variant_verdict& checks,
                            const slab_limits& limits = {}) {
  checks.require(layout.version == weight_layout::latest, "The weights",
                 "are of a format that this version does not know.");
  checks.length(a.cols, layout.k, 32);
  if (!checks.require(layout.n >= 0 && layout.n <= 1 << 22, "N", "must be from 0 to 2^22."))
    return hipErrorInvalidValue;
  const matrix_batch<const T> rows = checks.input("A", a);
  checks.require(rows.view.ld * sizeof(T) <= 1U << 22U, "A", "has rows that are over 4 MiB apart.");
  const auto main = checks.input("B", matrix_view(words, layout.main_words, layout.pitch())).view;
  const auto side =
      checks.input("B", matrix_view(words + layout.side_start(), layout.side_words, layout.pitch()))
          .view;
  const matrix_view<D> result = checks.result(d, a.rows, layout.n);
  if (!checks.passed()) return hipErrorInvalidValue;

  using variant = weights_variant<T, Format>;
  gemm_work work{a.rows, layout.n, a.cols, 1, format_of<T>, sizeof(D)};
  work.b_share = 4.0 / Format::per_word / sizeof(T);
  work.sparse = weights_variant<T, Format>::is_sparse;
  return detail::for_each_slab<variant>(
      work, limits, [&](int first, const gemm_work& slab, shape_set shapes) {
        const variant part{
            rows, {main.from(0, first)}, {side.from(0, first)}, weights, {nullptr, slab.k, slab.n}};
        const then_stored<in_slab<Transform>, D> epilogue{
            {transform, first}, tile_sink<D>(result.from(0, first)), 0};
        return detail::launch_variant(part, epilogue, slab, {shapes, 0, limits.splits}, options,
                                      checks);
      });
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
