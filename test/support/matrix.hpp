// Matrices on the host, and their images in device memory between guard bands.
#pragma once

#include <functional>
#include <string>

#include "support/device.hpp"
#include "support/numbers.hpp"

namespace test {

struct matrix {
  int rows = 0;
  int cols = 0;
  std::vector<double> values;  // Row-major.

  matrix() = default;
  matrix(int row_count, int col_count, const std::function<double(int, int)>& value);

  double& operator()(int row, int col) { return values.at((std::size_t{1} * row * cols) + col); }
  double operator()(int row, int col) const {
    return values.at((std::size_t{1} * row * cols) + col);
  }
};

matrix random_matrix(int rows, int cols, format f, std::mt19937& random);

/// Fails the test at the first element that is further than `tolerance` from `wanted`.
void expect_near(const matrix& found, const matrix& wanted,
                 const std::function<double(int, int)>& tolerance = nullptr);

/// How a matrix lies in memory.
struct placement {
  bool col_major = false;
  /// Odd `ldm`, and a pointer with no more than its element's alignment.
  bool awkward = false;
  /// `ldm` = 0: every row (column) is the first.
  bool broadcast = false;
};

/// What a kernel needs to reach an image.
struct matrix_argument {
  void* data = nullptr;
  unsigned ldm = 0;
  bool col_major = false;
};

class image {
 public:
  /// Every byte outside the matrix is 0xFF, which is NaN in most formats.
  image(const matrix& values, format f, placement place);

  [[nodiscard]] matrix_argument argument() const;

  /// The matrix as it now is. Fails the test if any bit outside it has changed.
  [[nodiscard]] matrix read() const;

 private:
  [[nodiscard]] std::size_t first_bit(int row, int col) const;
  void put(std::vector<unsigned char>& bytes, int row, int col, std::uint64_t code) const;
  [[nodiscard]] std::vector<unsigned char> lay_out(const matrix& values) const;

  int rows_;
  int cols_;
  format format_;
  bool col_major_;
  unsigned ldm_;
  std::size_t start_;
  device_vector<unsigned char> memory_;
};

}  // namespace test
