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
template <class Product, pace Pace>
class scaled_product : public Product {
  using part = typename Product::part;
  static constexpr int row_count = per_row<part>::num_elements;
  /// Blocks by which the scales are read early. Only where workgroups share a CU can they be late.
  static constexpr int ahead = Product::is_async ? 2 : (Pace == pace::together ? 0 : 1);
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
    if constexpr (ahead > 0) fetch(scales, first);
    if constexpr (ahead > 1) {
      combine();
      fetch(scales, first + 1);
    }
  }

  template <class Stages, class Rows, bool ByCols>
  WAVEMMA_DEVICE void add(Stages& stages, const scale_tiles<Rows, ByCols>& scales, const job& j,
                          int block) {
    if constexpr (ahead == 1) combine();
    if constexpr (ahead < 2) fetch(scales, block + ahead);
    this->add_changed(stages, [&](auto& piece, auto row, auto col) WAVEMMA_LAMBDA {
      using piece_type = plain<decltype(piece)>;
      constexpr int first = decltype(col)::value;
      if constexpr (ByCols) {
        const size_t offset = (block * scales.of_b.k_stride) + (first % 128 * scales.of_b.stride);
        per_col<piece_type> own;
        wavemma::load_matrix_sync(
            own, matrix_view<const float, col_major>(across_[first / 128] + offset, 1,
                                                     scales.cols - j.col - this->col() - first,
                                                     scales.of_b.stride));
        piece *= own;
      }
      if constexpr (ahead == 0) combine();
      piece *=
          detail::part_of<per_row<piece_type>>(factors_[first / 128], {decltype(row)::value, 0});
    });
    // Here, ahead of the next wait, ptxas cannot put the loads off until they are needed.
    if constexpr (ahead == 2) {
      combine();
      fetch(scales, block + 2);
    }
  }

 private:
  /// Reads the scales of `block`, and moves on to the next.
  template <class Rows, bool ByCols>
  WAVEMMA_DEVICE void fetch(const scale_tiles<Rows, ByCols>& scales, int block) {
    const auto read = [&](const float*& from, size_t stride) WAVEMMA_LAMBDA {
      const float* const own = from;
      from += block < scales.last_block ? stride : 0;
      return own;
    };
    detail::unrolled<row_count>([&](int i) WAVEMMA_LAMBDA {
      const float* const own = read(down_[i], scales.of_a.k_stride);
      // AMD would branch around the load, and ptxas would hoist a choice that came after it.
      if (!Product::is_async || exists_[i]) of_rows_.x[i] = *own;
    });
    detail::unrolled<col_blocks>([&](int i) WAVEMMA_LAMBDA {
      of_cols_[i] = ByCols ? 1 : *read(across_[i], scales.of_b.k_stride);
    });
  }

  WAVEMMA_DEVICE void combine() {
    detail::unrolled<col_blocks>([&](int i) WAVEMMA_LAMBDA {
      detail::unrolled<row_count>([&](int row) WAVEMMA_LAMBDA {
        float& factor = factors_[i].x[row];
        factor = (Product::is_async || exists_[row] ? of_rows_.x[row] : 0) * of_cols_[i];
        // Or clang would put it after the next copies, and wait for those too.
        if constexpr (ahead == 1) detail::pin(factor);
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
