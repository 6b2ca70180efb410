// The random operands, as exact doubles on the host and as bytes for the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "problem.hpp"

namespace wavemma::bench {

/// SplitMix64's `index`th output. Having no state, it gives the same data on any number of threads.
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Row-major, with values that `type` holds exactly.
struct host_matrix {
  element type;
  size_t rows, cols;
  std::vector<double> values;

  const double* row(size_t i) const { return &values[i * cols]; }
};

struct operands {
  host_matrix a;
  host_matrix b_transposed;  // So that the reference reads along K in both.
  host_matrix c;             // Has no rows if beta is 0.
};

/// Floating-point values are uniform in [-1, 1], and integers over the range of a byte.
operands random_operands(const problem& p, uint64_t seed);

/// The matrix in its own type, tightly packed.
std::vector<std::byte> pack(const host_matrix& matrix, order storage);

/// Bytes of this value make a NaN in f32 and f64, and -1 in i32.
inline constexpr std::byte poison{0xff};

}  // namespace wavemma::bench
