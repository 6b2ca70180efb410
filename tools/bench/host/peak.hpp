// The most that a GPU's matrix units can do.
#pragma once

#include <optional>

#include "device.hpp"

namespace wavemma::bench {

/// At the highest clock, with the operands of `p`. Nothing if the GPU has no matrix instruction
/// for their type, or if its rate is not known.
std::optional<double> peak_tflops(const device_info& device, const problem& p);

}  // namespace wavemma::bench
