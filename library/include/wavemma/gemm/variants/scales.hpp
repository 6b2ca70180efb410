// Scales of 8-bit floats that are themselves `float`.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>

namespace wavemma {

/// A scale for each row of A or column of B, in device memory. A `stride` of 0 gives one for all.
struct line_scales {
  const float* data = nullptr;  ///< The first scale.
  size_t stride = 1;            ///< Between lines.
  size_t expert_stride = 0;     ///< In a grouped product, between the matrices of B.
};

/// A scale for each block of `lines` rows of A, or columns of B, by 128 along K.
struct tile_scales {
  const float* data = nullptr;  ///< The first scale, in device memory.
  int lines = 1;                ///< 1 or 128.
  size_t stride = 0;            ///< Between neighbouring lines, or blocks of 128 lines.
  size_t k_stride = 0;          ///< Between neighbouring blocks along K.
  size_t expert_stride = 0;     ///< In a grouped product, between the matrices of B.
};

namespace detail {

struct no_scaling {};

/// The rows of `other` that go with those of A.
template <class T, class U>
WAVEMMA_DEVICE matrix_view<U> rows_like(const matrix_view<T>& a, matrix_view<U> other) {
  other.rows = a.rows;
  return other;
}
template <class T, class U>
WAVEMMA_DEVICE gathered_view<U> rows_like(const gathered_view<T>& a, const matrix_view<U>& other) {
  return a.alike(other);
}

/// Multiplies sums at (row, col) by the scales of their lines. `Rows` is A's kind of view.
template <class Rows>
struct scale_lines {
  Rows a;
  int cols;
  line_scales of_a;
  line_scales of_b;

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& sums, int row, int col, int batch) const {
    per_row<Part> down;
    per_col<Part> across;
    wavemma::load_matrix_sync(
        down, detail::rows_like(a, matrix_view(of_a.data, 0, 1, of_a.stride)).from(row, 0));
    const matrix_view<const float, col_major> all(of_b.data + (batch * of_b.expert_stride), 1, cols,
                                                  of_b.stride);
    wavemma::load_matrix_sync(across, all.from(0, col));
    sums *= down;
    sums *= across;
  }
};

/// `ByCols` says that B has a scale for each column.
template <class Rows, bool ByCols>
struct scale_tiles {
  Rows a;
  int cols;
  int last_block;
  tile_scales of_a;
  tile_scales of_b;
};

/// The row of A's matrix that row `row` of its view is, or -1.
template <class T>
WAVEMMA_DEVICE int source_row(const matrix_view<T>& a, int row) {
  return row < a.rows ? row : -1;
}
template <class T>
WAVEMMA_DEVICE int source_row(const gathered_view<T>& a, int row) {
  const int entry = row < a.rows() ? static_cast<int>(a.entry_of(row)) : -1;
  return entry < a.matrix().rows ? entry : -1;
}

/// Multiplies each step apart, and adds it to the total with its block's scales. A wave's part has
/// whole blocks of 128 columns, or lies within one.
template <class Product>
class scaled_product : public Product {
  using part = typename Product::part;
  static constexpr int row_count = per_row<part>::num_elements;
  static constexpr int col_blocks = ceil_div(part::num_cols, 128);

 public:
  template <class Rows, bool ByCols>
  WAVEMMA_DEVICE void find_scales(const scale_tiles<Rows, ByCols>& scales, const job& j) {
    const tile_scales& of_a = scales.of_a;
    const tile_scales& of_b = scales.of_b;
    const int first = lesser(j.first_step, scales.last_block);
    per_row<part, int32_t> rows{};
    wavemma::for_each_element(rows, [&](int& source, int own, int /*col*/) WAVEMMA_LAMBDA {
      source = detail::source_row(scales.a, j.row + this->row() + own);
    });
    detail::unrolled<row_count>([&](int i) WAVEMMA_LAMBDA {
      const uint32_t line = static_cast<uint32_t>(rows.x[i]) >> (of_a.lines == 1 ? 0 : 7);
      exists_[i] = rows.x[i] >= 0;
      down_[i] = of_a.data + (first * of_a.k_stride) + (exists_[i] ? line * of_a.stride : 0);
    });
    detail::unrolled<col_blocks>([&](int i) WAVEMMA_LAMBDA {
      const uint32_t col = lesser(j.col + this->col() + (128 * i), scales.cols - 1);
      across_[i] =
          of_b.data + (j.batch * of_b.expert_stride) +
          (ByCols ? col * of_b.stride : (col / 128 * of_b.stride) + (first * of_b.k_stride));
    });
  }

  template <class Stages, class Rows, bool ByCols>
  WAVEMMA_DEVICE void add(Stages& stages, const scale_tiles<Rows, ByCols>& scales, const job& j,
                          int block) {
    const auto change = [&](auto& piece, auto row, auto col) WAVEMMA_LAMBDA {
      using piece_type = plain<decltype(piece)>;
      constexpr int first = decltype(col)::value;
      if constexpr (ByCols) {
        static_assert(first == 0);
        const int last = greater(scales.cols - 1 - j.col - this->col(), 0);
        per_col<piece_type> own;
        detail::unrolled<per_col<piece_type>::num_elements>([&](int i) WAVEMMA_LAMBDA {
          const int line = lesser(wavemma::coord_of(own, i).col, last);
          own.x[i] = across_[0][(block * scales.of_b.k_stride) + (line * scales.of_b.stride)];
        });
        piece *= own;
      }
      if constexpr (first == 0 && decltype(row)::value == 0) combine(scales, block);
      piece *=
          detail::part_of<per_row<piece_type>>(factors_[first / 128], {decltype(row)::value, 0});
    };
    this->add_changed(stages, change, [&]() WAVEMMA_LAMBDA { fetch<ByCols>(); });
  }

 private:
  template <bool ByCols>
  WAVEMMA_DEVICE void fetch() {
    // Rows that do not exist read another's scale, as AMD would branch around the load.
    detail::unrolled<row_count>([&](int i) WAVEMMA_LAMBDA { of_rows_.x[i] = *down_[i]; });
    detail::unrolled<col_blocks>([&](int i)
                                     WAVEMMA_LAMBDA { of_cols_[i] = ByCols ? 1 : *across_[i]; });
  }

  /// Multiplies the scales of `block`, and moves on to the next.
  template <class Rows, bool ByCols>
  WAVEMMA_DEVICE void combine(const scale_tiles<Rows, ByCols>& scales, int block) {
    const size_t step = block < scales.last_block ? 1 : 0;
    detail::unrolled<row_count>([&](int i)
                                    WAVEMMA_LAMBDA { down_[i] += step * scales.of_a.k_stride; });
    detail::unrolled<col_blocks>([&](int i) WAVEMMA_LAMBDA {
      if constexpr (!ByCols) across_[i] += step * scales.of_b.k_stride;
      detail::unrolled<row_count>([&](int row) WAVEMMA_LAMBDA {
        factors_[i].x[row] = (exists_[row] ? of_rows_.x[row] : 0) * of_cols_[i];
      });
    });
  }

  /// The next scale of each of the lane's rows, and of each block of columns.
  array<const float*, row_count> down_{};
  array<const float*, col_blocks> across_{};
  array<bool, row_count> exists_{};
  per_row<part> of_rows_{};
  array<float, col_blocks> of_cols_{};
  array<per_row<part>, col_blocks> factors_{};
};

inline void check_scales(const char* name, const line_scales& scales, verdict& checks) {
  checks.require_array(name, scales.data);
  checks.require(scales.stride < 1U << 22U, name, "has a stride of 2^22 or more.");
}

inline void check_scales(const char* name, const tile_scales& scales, verdict& checks) {
  check_scales(name, line_scales{scales.data, scales.stride}, checks);
  checks.require(scales.lines == 1 || scales.lines == 128, name,
                 "must have blocks of 1 or 128 lines.");
}

}  // namespace detail
}  // namespace wavemma
