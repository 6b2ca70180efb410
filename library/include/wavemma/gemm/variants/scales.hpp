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

/// Multiplies each step apart, and adds it to the total with its block's scales. No wave's
/// part crosses from one block of 128 lines into the next.
template <class Product>
class scaled_product {
  using part = typename Product::part;

 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, const job& j) {
    wavemma::for_each_element(rows_, [&](int& source, int own, int /*col*/) WAVEMMA_LAMBDA {
      source = detail::source_row(scales.a, j.row + row() + own);
    });
  }

  template <class Stages, class Rows, bool ByCols>
  WAVEMMA_DEVICE void add(Stages& stages, const scale_tiles<Rows, ByCols>& scales, const job& j,
                          int k) {
    const tile_scales& of_a = scales.of_a;
    const tile_scales& of_b = scales.of_b;
    const uint32_t block = static_cast<uint32_t>(k) / 128;
    const float* const down = of_a.data + (block * of_a.k_stride);
    const float* const across =
        of_b.data + (block * of_b.k_stride) + (j.batch * of_b.expert_stride);
    const int first_col = lesser(j.col + col(), scales.cols - 1);
    const auto fetch = [&](int source) WAVEMMA_LAMBDA {
      return down[(static_cast<uint32_t>(greater(source, 0)) >> (of_a.lines == 1 ? 0 : 7)) *
                  of_a.stride];
    };
    const per_row<part> of_rows = wavemma::map_elements(fetch, rows_);
    const float of_cols = ByCols ? 1 : across[first_col / 128 * of_b.stride];

    step_.clear();
    step_.add(stages);
    part& sums = step_.wait();
    if constexpr (ByCols) {
      per_col<part> own;
      wavemma::load_matrix_sync(
          own, matrix_view<const float, col_major>(across, 1, scales.cols, of_b.stride)
                   .from(0, first_col));
      sums *= own;
    }
    const auto factor = [&](float scale, int source)
                            WAVEMMA_LAMBDA { return source < 0 ? 0 : scale * of_cols; };
    total_ = wavemma::map_elements([](float old, float sum, float by)
                                       WAVEMMA_LAMBDA { return old + (sum * by); },
                                   total_, sums, wavemma::map_elements(factor, of_rows, rows_));
  }

  WAVEMMA_DEVICE part& wait() { return total_; }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return step_.row(); }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return step_.col(); }

 private:
  Product step_;
  part total_{};
  per_row<part, int32_t> rows_{};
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
