// One body of checks for every product, whatever its types and shape.
#pragma once

#include <wavemma/target/instruction_table.hpp>

#include "support/matrix.hpp"

namespace test {

enum class product_kind : std::uint8_t { plain, saturating, bit_xor, bit_and, scaled };

struct product_spec {
  int m = 0;
  int n = 0;
  int k = 0;
  format a = format::none;
  format b = format::none;
  format c = format::none;
  format d = format::none;
  product_kind kind = product_kind::plain;
  /// The row of the instruction table that this is meant to reach, if any.
  int row = -1;
};

struct product_arguments {
  matrix_argument a, b, c, d, scales_a, scales_b;
  /// Where the kernel writes the row that it used.
  int* row = nullptr;
};

using product_launcher = void (*)(const product_arguments&, int lanes);

/// Adds a test to the suite.
void register_product(const product_spec& spec, const char* note, product_launcher launch);
/// Adds one for a kernel that takes dense matrices and no C, and writes all of D or its corner.
void register_few_lanes(const product_spec& spec, bool one_lane, product_launcher launch);

}  // namespace test
