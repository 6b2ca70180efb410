// wavemma-bench from its command line to its exit status, on any device.
#pragma once

#include <ostream>

#include "device.hpp"

namespace wavemma::bench {

enum exit_status { all_passed = 0, wrong_result = 1, not_run = 2 };

/// Results go to `out`; progress and errors to `err`.
exit_status run(int argc, const char* const* argv, device& gpu, std::ostream& out,
                std::ostream& err);

}  // namespace wavemma::bench
