#include "peak.hpp"

#include <algorithm>
#include <wavemma/target/instruction_table.hpp>

namespace wavemma::bench {
namespace {

/// How many times the table's rate one of the device's multiprocessors has; 0 if not known.
int units_in_multiprocessor(const device_info& device, detail::target gpu) {
  const auto named = [&](const char* part) { return device.name.find(part) != std::string::npos; };
  // The table has the A100's rates. NVIDIA sells one architecture at several.
  if (gpu.is_nvidia())
    return device.architecture == "sm_80" ? 1 : named("H100") || named("H200") ? 2 : 0;
  // On RDNA, HIP counts workgroup processors, which have two CUs each.
  return gpu.is(detail::family::cdna) ? 1 : 2;
}

}  // namespace

std::optional<double> peak_tflops(const device_info& device, const problem& p) {
  const detail::target gpu = detail::parse_target(device.architecture.c_str());
  const detail::formats wanted = detail::set_of(info(p.three_xf32 ? element::xf32 : p.type).format);
  int rate = 0;
  for (int i = 0; i < detail::instruction_count; ++i) {
    const detail::instruction& row = detail::instruction_table<>::rows[i];
    // Rows for a group of waves are taller, and their rates are not the A100's.
    if (row.m <= 32 && gpu.is(row.targets) && (row.a & row.b & wanted) != 0) {
      rate = std::max(rate, row.rate);
    }
  }
  const double peak = 1e-12 * rate * units_in_multiprocessor(device, gpu) * device.multiprocessors *
                      device.clock_hz / (p.three_xf32 ? 3 : 1);
  return peak > 0 && !device.model ? std::optional(peak) : std::nullopt;
}

}  // namespace wavemma::bench
