#include "support/matrix.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace test {
namespace {

constexpr std::size_t guard_bytes = 256;

unsigned leading_dimension(int adjacent, placement place) {
  if (place.broadcast) return 0;
  return static_cast<unsigned>(place.awkward ? (adjacent + 2) | 1
                                             : wavemma::detail::round_up(adjacent, 128));
}

}  // namespace

matrix::matrix(int row_count, int col_count, const std::function<double(int, int)>& value)
    : rows(row_count), cols(col_count) {
  for (int i = 0; i < rows * cols; ++i) values.push_back(value(i / cols, i % cols));
}

matrix random_matrix(int rows, int cols, format f, std::mt19937& random) {
  return {rows, cols, [&](int, int) { return random_value(f, random); }};
}

void expect_near(const matrix& found, const matrix& wanted,
                 const std::function<double(int, int)>& tolerance) {
  ASSERT_EQ(found.values.size(), wanted.values.size());
  for (int row = 0; row < wanted.rows; ++row) {
    for (int col = 0; col < wanted.cols; ++col) {
      const double x = found(row, col);
      const double y = wanted(row, col);
      ASSERT_TRUE(same_number(x, y) ||
                  (tolerance && std::isfinite(y) && std::fabs(x - y) <= tolerance(row, col)))
          << "at (" << row << ", " << col << "): found " << x << ", wanted " << y;
    }
  }
}

image::image(const matrix& values, format f, placement place)
    : rows_(values.rows),
      cols_(values.cols),
      format_(f),
      col_major_(place.col_major),
      ldm_(leading_dimension(col_major_ ? rows_ : cols_, place)),
      start_(guard_bytes + (place.awkward ? std::max(bits_of(f) / 8, 1) : 0)),
      memory_(lay_out(values)) {}

matrix_argument image::argument() const { return {memory_.data() + start_, ldm_, col_major_}; }

std::size_t image::first_bit(int row, int col) const {
  const std::size_t index =
      col_major_ ? (std::size_t{ldm_} * col) + row : (std::size_t{ldm_} * row) + col;
  return (8 * start_) + (index * bits_of(format_));
}

void image::put(std::vector<unsigned char>& bytes, int row, int col, std::uint64_t code) const {
  const std::size_t first = first_bit(row, col);
  for (int i = 0; i < bits_of(format_); ++i) {
    unsigned char& byte = bytes.at((first + i) / 8);
    const unsigned bit = 1U << ((first + i) % 8);
    byte = static_cast<unsigned char>((code >> i) % 2 != 0 ? byte | bit : byte & ~bit);
  }
}

std::vector<unsigned char> image::lay_out(const matrix& values) const {
  std::vector<unsigned char> bytes((first_bit(rows_, cols_) / 8) + guard_bytes, 0xFF);
  for (int row = 0; row < rows_; ++row) {
    for (int col = 0; col < cols_; ++col) put(bytes, row, col, encode(format_, values(row, col)));
  }
  return bytes;
}

matrix image::read() const {
  std::vector<unsigned char> bytes = memory_.read();
  matrix values(rows_, cols_, [&](int row, int col) {
    const std::size_t first = first_bit(row, col);
    std::uint64_t code = 0;
    // From the top down: g++ 13.3 at -O3 miscompiles the loop that goes up.
    for (std::size_t bit = first + bits_of(format_); bit-- > first;) {
      code = (2 * code) + ((bytes.at(bit / 8) >> (bit % 8)) % 2U);
    }
    put(bytes, row, col, ~std::uint64_t{0});
    return decode(format_, code);
  });
  const auto changed =
      std::find_if(bytes.begin(), bytes.end(), [](int byte) { return byte != 0xFF; });
  EXPECT_TRUE(changed == bytes.end()) << "written outside the matrix, at byte "
                                      << changed - bytes.begin() - static_cast<long>(start_);
  return values;
}

}  // namespace test
