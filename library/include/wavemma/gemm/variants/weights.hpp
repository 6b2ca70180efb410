// The GEMM with compressed weights as B. It computes the transpose, so that the weights are the
// operand that can come from registers, and each is unpacked by one wave only.
//
// A row of weights is two rows of words: `main` has its codes or values, and `side` its scales or
// indices. A Format says how many of each a step takes, and unpacks them.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>
#include <wavemma/gemm/variants/weight_formats.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class T, class Code, class Scale>
struct quantized_format {
  static constexpr int per_word = 32 / bits_of(format_of<Code>);
  static constexpr int side_words = 4;
  /// Elements in a group.
  divisor group;

  /// Four groups that start at a multiple of 16 bytes, and have all of a step's 128 elements.
  [[nodiscard]] WAVEMMA_DEVICE int side_at(int k) const { return group.divide(k) / 4 * 4; }

  template <class Operand, class Main, class Side>
  [[nodiscard]] WAVEMMA_DEVICE Operand unpack(const Main& main, const Side& side, int block,
                                              int k) const {
    words_of<Operand, per_word> codes;
    wavemma::load_matrix_sync(codes, main.block(block, 0));
    per_line<Operand, Scale> scales[4];
    per_line<Operand, int32_t> zeros[4];
    detail::unrolled<4>([&](int i) WAVEMMA_LAMBDA {
      per_line<Operand, uint32_t> entries;
      wavemma::load_matrix_sync(entries, side.block(block, group.divide(k + (32 * i)) % 4));
      WAVEMMA_UNROLL
      for (int j = 0; j < entries.num_elements; ++j) {
        scales[i].x[j] = detail::bit_cast<Scale>(static_cast<uint16_t>(entries.x[j]));
        zeros[i].x[j] = static_cast<int32_t>(entries.x[j]) >> 16;
      }
    });
    return wavemma::dequantize<Operand, Code, nibble_order::interleaved>(codes, scales, zeros);
  }
};

template <class T>
struct sparse_format {
  static constexpr int per_word = 8 / sizeof(T);
  static constexpr int side_words = 8 / sizeof(T);

  [[nodiscard]] WAVEMMA_DEVICE static int side_at(int k) { return k / 32; }

  template <class Operand, class Main, class Side>
  [[nodiscard]] WAVEMMA_DEVICE static Operand unpack(const Main& main, const Side& side, int block,
                                                     int /*k*/) {
    words_of<Operand, per_word> values;
    words_of<Operand, 32> indices;
    wavemma::load_matrix_sync(values, main.block(block, 0));
    wavemma::load_matrix_sync(indices, side.block(block, 0));
    return wavemma::expand_sparse<Operand>(values, indices);
  }
};

template <class T, class Format>
struct weights_variant {
  static constexpr uint32_t traits = shape_trait::for_weights;
  static constexpr shape_set shapes = shapes_with(traits);
  static constexpr format in = format_of<T>;
  static constexpr bool strided_b = false;

  matrix_batch<const T> a;
  matrix_batch<const uint32_t> main;
  matrix_batch<const uint32_t> side;
  Format weights;

  template <int Shape, class Base = variant_config<Shape, T, traits>>
  struct config : Base {
    using tile_a = shared_tile<T, Base::m, Base::k>;
    using main_tile = shared_tile<uint32_t, Base::n, Base::k / Format::per_word>;
    using side_tile = shared_tile<uint32_t, Base::n, Format::side_words>;
    using stream = tile_stream<Base::threads, Base::stages, typename Base::template fill<tile_a>,
                               typename Base::template fill<main_tile>,
                               typename Base::template fill<side_tile>>;
    using source_a = typename Base::template source<tile_a>;
    struct source_b {
      typename Base::template source<main_tile> main;
      typename Base::template source<side_tile> side;
      Format weights;
    };

    static source_a first_of(const weights_variant& all) {
      return detail::source_of<source_a>(all.a, 1, false);
    }
    static source_b second_of(const weights_variant& all) {
      return {detail::source_of<decltype(source_b::main)>(all.main, 1, false),
              detail::source_of<decltype(source_b::side)>(all.side, 1, false), all.weights};
    }

    WAVEMMA_DEVICE static void prefetch(const source_a& /*a*/, const source_b& /*b*/) {}

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      const int k = step * Base::k;
      push(a.from(j.row, k, 0), b.main.from(j.col, k / Format::per_word, 0),
           b.side.from(j.col, b.weights.side_at(k), 0));
    }

    class product {
      using transposed_product =
          group_product<Base::threads, shared_tile<T, Base::n, Base::k>,
                        shared_tile<T, Base::k, Base::m, col_major>, split::by_rows>;
      using operand_type = typename transposed_product::part_a;

     public:
      template <class Stages>
      WAVEMMA_DEVICE void add(Stages& stages, const source_a& /*a*/, const source_b& b,
                              const job& /*j*/, int step) {
        const auto unpacked = b.weights.template unpack<operand_type>(
            stages.template tile<1>(), stages.template tile<2>(),
            own_.row() / operand_type::num_rows, step * Base::k);
        own_.add(unpacked, stages.template tile<0>().transposed());
        stages.release();
      }
      WAVEMMA_DEVICE auto& wait() {
        sums_ = wavemma::transpose(own_.wait());
        return sums_;
      }
      [[nodiscard]] WAVEMMA_DEVICE int row() const { return own_.col(); }
      [[nodiscard]] WAVEMMA_DEVICE int col() const { return own_.row(); }

     private:
      transposed_product own_;
      transposed_t<typename transposed_product::part> sums_;
    };
  };
};

/// `words` has the weights as `layout` says.
template <class T, class Format, class D, class Transform>
hipError_t multiply_weights(const matrix_view<const T>& a, const uint32_t* words,
                            const weight_layout& layout, const Format& weights,
                            const matrix_view<D>& d, const Transform& transform,
                            const call_options& options, variant_verdict& checks) {
  checks.require(layout.version == weight_layout::latest, "The weights",
                 "are of a format that this version does not know.");
  checks.length(a.cols, layout.k, 32);
  if (!checks.require(layout.n >= 0, "The weights", "have a negative size."))
    return hipErrorInvalidValue;
  const weights_variant<T, Format> variant{
      checks.input("A", a),
      checks.input(
          "B", matrix_view<const uint32_t>(words, layout.n, layout.main_words, layout.main_words)),
      checks.input("B", matrix_view<const uint32_t>(words + layout.side_start(), layout.n,
                                                    layout.side_words, layout.side_words)),
      weights};
  const then_stored<Transform, D> epilogue{transform,
                                           tile_sink<D>(checks.result(d, a.rows, layout.n)), 0};
  gemm_work work{a.rows, layout.n, a.cols, 1, format_of<T>, sizeof(D)};
  work.b_share = 4.0 / Format::per_word / sizeof(T);
  return detail::launch_variant(variant, epilogue, work, 0, options, checks);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
