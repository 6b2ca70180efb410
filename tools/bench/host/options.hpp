// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "problem.hpp"

namespace wavemma::bench {

struct options {
  std::vector<problem> problems;  // Every type at every size.
  std::vector<gemm_layout> layouts;
  int warmup = 0;
  int iterations = 0;
  uint64_t seed = 0;
  bool tune = false;
  std::optional<std::string> csv, json;
};

/// Returns nothing after printing the help to `out`. Throws on bad input, with a one-line message.
/// The model gets defaults that a CPU finishes in seconds.
std::optional<options> parse_options(int argc, const char* const* argv, bool model,
                                     std::ostream& out);

}  // namespace wavemma::bench
