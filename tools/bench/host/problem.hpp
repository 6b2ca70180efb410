// What one row of the benchmark computes: D = alpha * A * B + beta * C for a batch of matrices, one
// of that product's variants, or attention.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "operation.hpp"

namespace wavemma::bench {

/// A is m x k, B is k x n, and C and D are m x n.
struct gemm_size {
  int m = 1, n = 1, k = 1;
};

enum class order : char { rows = 'r', cols = 'c' };

constexpr order flipped(order o) { return o == order::rows ? order::cols : order::rows; }

/// C shares D's order.
struct gemm_layout {
  order a = order::rows, b = order::cols, d = order::rows;
};

/// As in gemm_options. The defaults leave the choice to the library.
struct tiling {
  int shape = -1;
  int band = 0;
  int splits = 0;
};

/// Where a batch of matrices lies in memory, in elements. A line is a row, or a column if `storage`
/// is by columns. Each matrix follows the last line of the one before.
struct matrix_layout {
  order storage;
  size_t lines, length, ld, batch;

  /// An `ld` of 0 packs the lines tightly.
  static matrix_layout of(order storage, size_t rows, size_t cols, size_t ld, size_t batch) {
    const size_t length = storage == order::rows ? cols : rows;
    return {storage, storage == order::rows ? rows : cols, length, ld == 0 ? length : ld, batch};
  }

  size_t stride() const { return lines * ld; }
  size_t elements() const { return batch * stride(); }
  size_t offset(size_t matrix, size_t row, size_t col) const {
    return matrix * stride() + (storage == order::rows ? row * ld + col : col * ld + row);
  }
};

struct problem {
  operation op = operation::gemm;
  element type = element::f16;
  element output = element::f32;  // Of C and D.
  gemm_size size;
  gemm_layout layout;
  int batch = 1;
  int lda = 0, ldb = 0, ldd = 0;  // 0 packs tightly.
  double alpha = 1, beta = 0;     // Exact in the accumulator's type.
  bool three_xf32 = false;        // wavemma multiplies f32 as three xf32 products.
  std::string family, name;       // Only in the suite.

  code weights = code::int4;     // Only if quantized,
  int group = 0;                 // with a scale for every so many along K.
  std::vector<int> expert_ends;  // Only if grouped: one past each expert's last row.
  attention_form attention;      // With `batch`, it stands in for the size and the layout.

  matrix_layout a() const { return matrix_layout::of(layout.a, size.m, size.k, lda, batch); }
  matrix_layout b() const { return matrix_layout::of(layout.b, size.k, size.n, ldb, batch); }
  matrix_layout d() const { return matrix_layout::of(layout.d, size.m, size.n, ldd, batch); }

  /// Those that the result needs: none for masked scores, but all for the zeros of sparse weights.
  double operations() const;
};

/// Shares out `rows` unevenly, as a router does. An expert may get none.
std::vector<int> uneven_ends(int rows, int experts, uint64_t seed);

/// The dense bf16 product that compressed weights are compared with.
problem dense_peer(const problem& p);

/// The same work with a row-major D: a column-major one is the row-major B^T * A^T.
inline problem with_row_major_d(problem p) {
  if (p.layout.d == order::rows) return p;
  std::swap(p.size.m, p.size.n);
  std::swap(p.lda, p.ldb);
  p.layout = {flipped(p.layout.b), flipped(p.layout.a), order::rows};
  return p;
}

/// The word of WAVEMMA_BENCH_TYPES that builds the kernels for `p`, such as bf16-bf16-rc.
std::string kernel_name(const problem& p);

inline std::string_view precision_name(const problem& p) {
  return p.three_xf32 ? "three_xf32" : "full";
}

inline std::string to_string(gemm_size size) {
  return std::to_string(size.m) + 'x' + std::to_string(size.n) + 'x' + std::to_string(size.k);
}

inline std::string to_string(gemm_layout layout) {
  return {static_cast<char>(layout.a), static_cast<char>(layout.b), static_cast<char>(layout.d)};
}

inline std::string to_string(tiling tiles) {
  return "shape " + std::to_string(tiles.shape) + ", band " + std::to_string(tiles.band) +
         ", splits " + std::to_string(tiles.splits);
}

/// As --size takes it.
std::string size_text(const problem& p);
/// What else sets the problem of an operator apart, such as its mask. It may be empty.
std::string form_text(const problem& p);
std::string to_string(const problem& p);

}  // namespace wavemma::bench
