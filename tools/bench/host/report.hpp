// The results as a table for people, and as JSON and CSV for programs.
#pragma once

#include <string>
#include <vector>

#include "measure.hpp"

namespace wavemma::bench {

struct report {
  device_info device;
  options settings;
  std::vector<row> rows;
};

/// The products alone, for --list.
std::string to_list(const std::vector<problem>& problems);

std::string to_table(const report& results);
std::string to_json(const report& results);
std::string to_csv(const report& results);

}  // namespace wavemma::bench
