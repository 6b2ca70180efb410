// The most that a GPU's matrix units can do.
#pragma once

#include <optional>

#include "device.hpp"

namespace wavemma::bench {

/// At the highest clock, with operands of `type`. Nothing if the GPU has no matrix instruction for
/// that type, or if its rate is not known.
std::optional<double> peak_tflops(const device_info& device, element type);

}  // namespace wavemma::bench
