// How wavemma compares with the BLAS, over each family and over all rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure.hpp"

namespace wavemma::bench {

using figure = std::optional<double>;

/// Nothing for a wrong result, or if the clock was too coarse.
figure tflops(const problem& p, const std::optional<measurement>& m);
/// The same in GB/s, as if every array were read or written once.
figure bandwidth(const problem& p, const std::optional<measurement>& m);
/// wavemma's speed over the BLAS's.
figure ratio(const row& r);

struct summary {
  std::string family;  // "all" for every row.
  int products = 0;
  int failed = 0;
  int compared = 0;  // Those with a ratio, which are all that the rest counts.
  figure geometric_mean, worst_ratio;
  std::string worst_product;
};

/// The families in the order of their rows, and then "all". With `tuned`, the best tiling of each
/// product stands in for the library's choice.
std::vector<summary> summarize(const std::vector<row>& rows, bool tuned);

}  // namespace wavemma::bench
