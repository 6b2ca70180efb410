#include "data.hpp"

#include <cmath>

namespace wavemma::bench {
namespace {

double random_value(element type, uint64_t bits) {
  if (is_integer(type)) return static_cast<double>(bits >> 56) - (type == element::u8 ? 0 : 128);

  // gfx90a flushes f16 subnormals. Drawing none keeps that out of the error bound.
  constexpr double min_normal_f16 = 0x1p-14;
  const double value = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  return std::abs(value) < min_normal_f16 ? 0 : round_to(type, value);
}

host_matrix random_matrix(element type, size_t rows, size_t cols, uint64_t seed) {
  std::vector<double> values(rows * cols);
#pragma omp parallel for
  for (size_t i = 0; i < values.size(); ++i) values[i] = random_value(type, random_bits(seed, i));
  return {type, rows, cols, std::move(values)};
}

}  // namespace

operands random_operands(const problem& p, uint64_t seed) {
  const auto [m, n, k] = p.size;
  return {random_matrix(p.type, m, k, random_bits(seed, 0)),
          random_matrix(p.type, n, k, random_bits(seed, 1)),
          random_matrix(accumulator_of(p.type), p.beta == 0 ? 0 : m, n, random_bits(seed, 2))};
}

std::vector<std::byte> pack(const host_matrix& matrix, order storage) {
  const element_info& type = info(matrix.type);
  std::vector<std::byte> bytes(matrix.values.size() * type.bytes);
#pragma omp parallel for
  for (size_t row = 0; row < matrix.rows; ++row) {
    for (size_t col = 0; col < matrix.cols; ++col) {
      const size_t at = storage == order::rows ? row * matrix.cols + col : col * matrix.rows + row;
      type.encode(matrix.row(row)[col], &bytes[at * type.bytes]);
    }
  }
  return bytes;
}

}  // namespace wavemma::bench
