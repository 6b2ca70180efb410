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

/// By default a BLAS may round partial sums to a 16-bit D's type, which wavemma may not.
enum class rounding : uint8_t { once, partial_sums };

/// The first element from `from` on that is poison or not finite, or `count`.
size_t find_suspect(element type, const std::byte* data, size_t from, size_t count);

/// For the GEMM and its variants.
class reference {
 public:
  /// `inputs` must cover `p`, and outlive this.
  reference(problem p, const operands& inputs);

  /// Compares the sampled elements of `d`, and any other that is poison or not finite. The gaps
  /// between its lines must be poison still, unless D began as a copy of C.
  verdict check(const std::byte* d, rounding allowed = rounding::once, bool held_c = false) const;

  /// At most how much memory the reference of a problem takes.
  static double bytes(const problem& p);

 private:
  struct expectation {
    long double value;
    double magnitude;  // |alpha| times the sum of |a| |b|.
    double added;      // |beta c|
  };

  /// The elements where some rows and some columns of one matrix cross.
  struct patch {
    size_t matrix;
    std::vector<size_t> rows, cols;
    std::vector<expectation> expected;  // Row by row.
  };

  void add_experts_edges();
  void add_patches(size_t matrix, const std::vector<size_t>& rows, const std::vector<size_t>& cols);
  template <class Sum>
  void sum_up(patch& part) const;
  void compute(patch& part) const;
  verdict compare(const patch& part, const std::byte* d, rounding allowed) const;
  std::string scan(size_t line, const std::byte* d, rounding allowed, bool held_c) const;

  problem problem_;
  const operands* inputs_;
  std::vector<patch> patches_;
};

}  // namespace wavemma::bench
