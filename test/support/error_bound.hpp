// The error that a float product may have, as docs/support.md states it.
#pragma once

#include <cmath>

#include "support/numbers.hpp"

namespace test {

/// |d - exact| <= relative * (|c| + sum |a| |b|) + absolute.
struct error_bound {
  double relative;
  double absolute;
};

/// One unit in the last place, not half, since matrix units may truncate.
inline error_bound bound_for(format c, format d, int k) {
  using wavemma::detail::describe;
  const format sum = wavemma::detail::sum_format(d);
  error_bound bound{(k + 1) * std::exp2(-describe(sum).mantissa_bits), 0};
  if (d != sum) {
    // Some GPUs sum in f16, and round to nearest after as few as four products.
    const int roundings = c == d && d == format::f16 ? wavemma::detail::ceil_div(k, 8) : 1;
    bound.relative += roundings * std::exp2(-describe(d).mantissa_bits);
    bound.absolute = roundings * smallest_subnormal(d);
  }
  return bound;
}

}  // namespace test
