// What one row of the benchmark computes: D = alpha * A * B + beta * C.
#pragma once

#include <string>

#include "element.hpp"

namespace wavemma::bench {

/// A is m x k, B is k x n, and C and D are m x n.
struct gemm_size {
  int m, n, k;
};

enum class order : char { rows = 'r', cols = 'c' };

constexpr order flipped(order o) { return o == order::rows ? order::cols : order::rows; }

/// C shares D's order.
struct gemm_layout {
  order a, b, d;
};

/// As in gemm_options. The defaults leave the choice to the library.
struct tiling {
  int shape = -1;
  int band = 0;
};

/// All that decides the values of D, which the layout does not.
struct problem {
  element type;
  gemm_size size;
  double alpha, beta;  // Exact in the accumulator's type.
};

inline std::string to_string(gemm_size size) {
  return std::to_string(size.m) + 'x' + std::to_string(size.n) + 'x' + std::to_string(size.k);
}

inline std::string to_string(gemm_layout layout) {
  return {static_cast<char>(layout.a), static_cast<char>(layout.b), static_cast<char>(layout.d)};
}

inline std::string to_string(tiling tiles) {
  return "shape " + std::to_string(tiles.shape) + ", band " + std::to_string(tiles.band);
}

inline std::string to_string(const problem& p) {
  return std::string(name(p.type)) + ' ' + to_string(p.size);
}

}  // namespace wavemma::bench
