// What D should be, and how far from that a correct GEMM may land.
#pragma once

#include <string>
#include <vector>

#include "data.hpp"

namespace wavemma::bench {

struct verdict {
  std::string failure;     // The first wrong element; empty if there is none.
  size_t checked = 0;      // Elements that were compared with the reference.
  double worst_error = 0;  // As a share of the element's bound.

  bool passed() const { return failure.empty(); }
};

class reference {
 public:
  /// `inputs` must outlive this.
  reference(const problem& p, const operands& inputs);

  /// Compares the sampled elements of `d`, and any other that is poison or not finite.
  verdict check(const std::vector<std::byte>& d, order storage) const;

  /// At most how much memory the reference of a problem takes.
  static double bytes(gemm_size size);

 private:
  struct expectation {
    long double value;
    double bound;
  };

  expectation expect(size_t index) const;

  problem problem_;
  const operands* inputs_;
  std::vector<size_t> samples_;  // row * n + col, ascending.
  std::vector<expectation> expected_;
};

}  // namespace wavemma::bench
