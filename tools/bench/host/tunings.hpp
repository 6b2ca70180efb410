// Turns the times of --tune into rows for the library's gemm_tunings.
#pragma once

#include <string>

#include "report.hpp"

namespace wavemma::bench {

/// C++ to paste into that table; or, if the results cannot be trusted for it, a line that says why.
std::string to_tunings(const report& results);

}  // namespace wavemma::bench
