// The numbers that a product's operands stand for: scaled, unpacked or expanded.
//
// Compressed weights are drawn as words, and read here as docs/weights.md describes them. That
// needs no packing on the host, and shares no code with the library.
#pragma once

#include "data.hpp"

namespace wavemma::bench {

/// Draws a scale, a word with a scale and a zero, or a word of sparse indices.
pattern::draw side_values(const problem& p);

/// Which of a grouped product's matrices of B multiplies this row; 0 in other products.
size_t expert_of(const problem& p, size_t row);

/// Each call reads `depth` values along K from `first` on, which lie in one `scaled_block`.
class factors {
 public:
  factors(const problem& p, const operands& inputs)
      : problem_(&p),
        inputs_(&inputs),
        a_(p.a()),
        b_(p.b()),
        per_word_(4 / info(extent_of(p, slot::b).type).bytes) {}

  void row_of_a(size_t matrix, size_t row, size_t first, size_t depth, double* to) const;
  void column_of_b(size_t matrix, size_t col, size_t first, size_t depth, double* to) const;

 private:
  void main_values(size_t col, size_t first, size_t count, double* to) const;
  uint32_t side_word(size_t col, size_t index) const;
  void dequantize(size_t col, size_t first, double* to) const;
  void expand(size_t col, size_t first, double* to) const;

  const problem* problem_;
  const operands* inputs_;
  matrix_layout a_, b_;
  size_t per_word_;  // Values of B's pattern.
};

}  // namespace wavemma::bench
