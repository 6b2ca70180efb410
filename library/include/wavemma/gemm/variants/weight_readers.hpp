// How a wave reads an operand from a stage of compressed weights.
//
// The weights are two matrices of words, with a column for each channel: `main` has the codes or
// values, and `side` the scales or indices. A Format says which rows a step takes, and reads them.
#pragma once

#include <wavemma/gemm/variants/few_rows.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Block `row` of a tile's rows, and block `lines` of its channels, to load for `Operand`.
template <class Operand, class Tile>
WAVEMMA_DEVICE auto words_in(const Tile& tile, int row, int lines) {
  if constexpr (is_same<typename traits_of<Operand>::use, matrix_b>) {
    return tile.block(row, lines);
  } else {
    return tile.transposed().block(lines, row);
  }
}

template <class T, class Code, class Scale>
struct quantized_format {
  static constexpr int per_word = 32 / bits_of(format_of<Code>);
  /// Elements in a group.
  divisor group;
  /// K.
  int end;
  /// The group's size or-ed with K, so that one test tells whether all steps are whole and in one
  /// group.
  int sizes = group.value() | end;
  template <class Operand>
  using unpacked = Operand;
  static constexpr bool has_nibbles = per_word == 8 && !is_float(format_of<Code>);
  template <class Shape>
  using for_few_rows = few_rows_product<Shape, T, Code, Scale>;

  [[nodiscard]] WAVEMMA_DEVICE int side_at(int k) const { return group.divide(k); }

  /// The most groups that a step of this length meets.
  [[nodiscard]] int groups_in(int length) const {
    const int size = group.value();
    return length % size == 0 ? length / size : lesser((length / size) + 2, length / 32);
  }

  template <class Operand, class Main, class Side>
  [[nodiscard]] WAVEMMA_DEVICE Operand read(const Main& main, const Side& side, int lines,
                                            int k) const {
    constexpr int length = Main::num_rows * per_word;
    if (WAVEMMA_LIKELY(sizes % length == 0)) return read_parts<Operand, 1>(main, side, lines, k);
    return read_parts<Operand, length / 32>(main, side, lines, k);
  }

  /// Calls `use` with a format that has the same `read` for steps of this `Length`. Where it can,
  /// that one has no choice to make.
  template <int Length, class Use>
  WAVEMMA_DEVICE void for_steps(Use use) const {
    if (WAVEMMA_LIKELY(sizes % Length == 0)) {
      use(in_parts<1>{this});
    } else {
      use(in_parts<Length / 32>{this});
    }
  }

  template <int Parts>
  struct in_parts {
    const quantized_format* format;

    template <class Operand, class Main, class Side>
    [[nodiscard]] WAVEMMA_DEVICE Operand read(const Main& main, const Side& side, int lines,
                                              int k) const {
      return format->template read_parts<Operand, Parts>(main, side, lines, k);
    }
  };

  template <class Operand, int Parts, class Main, class Side>
  [[nodiscard]] WAVEMMA_DEVICE Operand read_parts(const Main& main, const Side& side, int lines,
                                                  int k) const {
    words_of<Operand, per_word> codes;
    wavemma::load_matrix_sync(codes, detail::words_in<Operand>(main, 0, lines));
    per_line<Operand, Scale> scales[Parts];
    per_line<Operand, int32_t> zeros[Parts];
    detail::unrolled<Parts>([&](int i) WAVEMMA_LAMBDA {
      per_line<Operand, uint32_t> entries;
      wavemma::load_matrix_sync(
          entries, detail::words_in<Operand>(side, side_at(k + (32 * i)) - side_at(k), lines));
      WAVEMMA_UNROLL
      for (int j = 0; j < entries.num_elements; ++j) {
        // Past K, the last group's scale could turn the padding into infinities.
        const uint32_t entry = i == 0 || k + (32 * i) < end ? entries.x[j] : 0;
        scales[i].x[j] = detail::bit_cast<Scale>(static_cast<uint16_t>(entry));
        zeros[i].x[j] = static_cast<int32_t>(entry) >> 16;
      }
    });
    return wavemma::dequantize<Operand, Code, nibble_order::interleaved>(codes, scales, zeros);
  }
};

template <class T>
struct sparse_format {
  static constexpr int per_word = 8 / sizeof(T);
  template <class Operand>
  using unpacked =
      conditional<sparse_fragment<Operand>::is_native, sparse_fragment<Operand>, Operand>;
  static constexpr bool has_nibbles = false;
  template <class Shape>
  using for_few_rows = void;

  [[nodiscard]] WAVEMMA_DEVICE static int side_at(int k) { return k / 32; }

  template <int Length, class Use>
  WAVEMMA_DEVICE void for_steps(Use use) const {
    use(*this);
  }

  template <class Operand, class Main, class Side>
  [[nodiscard]] WAVEMMA_DEVICE static auto read(const Main& main, const Side& side, int lines,
                                                int /*k*/) {
    sparse_fragment<Operand> sparse;
    wavemma::load_matrix_sync(sparse.values, detail::words_in<Operand>(main, 0, lines));
    wavemma::load_matrix_sync(sparse.indices, detail::words_in<Operand>(side, 0, lines));
    if constexpr (sparse_fragment<Operand>::is_native) {
      return sparse;
    } else {
      return wavemma::expand_sparse(sparse);
    }
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
