// wavemma-bench from its command line to its exit status, on any device.
#pragma once

#include <ostream>

#include "device.hpp"

namespace wavemma::bench {

// Exit statuses.
inline constexpr int all_passed = 0;
inline constexpr int wrong_result = 1;
inline constexpr int not_run = 2;

/// Results go to `out`; progress and errors to `err`.
int run(int argc, const char* const* argv, device& gpu, std::ostream& out, std::ostream& err);

}  // namespace wavemma::bench
