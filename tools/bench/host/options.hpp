// The command line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "problem.hpp"

namespace wavemma::bench {

enum class timing : uint8_t {
  automatic,  // Graphs for short kernels, and else events.
  events,     // Each launch between two events.
  graph,      // Replays of a graph of many launches.
  wait        // The host's clock around a call with no workspace, and a wait after it.
};

inline std::string_view name(timing method) {
  constexpr std::array<std::string_view, 4> names{"auto", "events", "graph", "wait"};
  return names.at(static_cast<size_t>(method));
}

struct options {
  std::vector<problem> problems;
  timing method = timing::automatic;
  bool cold = false;
  bool list = false;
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
