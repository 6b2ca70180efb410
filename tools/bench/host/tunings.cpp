#include "tunings.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <map>
#include <sstream>

namespace wavemma::bench {
namespace {

// Octal, because a hexadecimal escape would swallow the digits after it.
std::string literal(const std::string& text) {
  std::ostringstream out;
  out << '"' << std::oct << std::setfill('0');
  for (const unsigned char c : text) {
    if (c < ' ' || c > '~') {
      out << '\\' << std::setw(3) << int{c};
    } else {
      out << (c == '"' || c == '\\' || c == '?' ? "\\" : "") << c;
    }
  }
  return out.str() + '"';
}

int outputs_per_cu(gemm_size size, int compute_units) {
  return static_cast<int>(
      std::min<int64_t>(int64_t{size.m} * size.n / compute_units, std::numeric_limits<int>::max()));
}

}  // namespace

std::string to_tunings(const report& results) {
  const device_info& device = results.device;
  if (device.model) return "No tunings to paste: run --tune on the GPU itself.\n";

  // The table knows only the size of an element and of D. Problems that it cannot tell apart share
  // the tiling with the least product of their times.
  using choice = std::pair<int, int>;  // Shape and band.
  std::map<size_t, std::map<int, std::map<choice, double>>> costs;
  for (const row& r : results.rows) {
    if (!r.ours.median_ms) return "No tunings to paste: a result was wrong.\n";
    if (*r.ours.median_ms <= 0) return "No tunings to paste: a GEMM was too quick to time.\n";
    const tiling tiles = r.tiles.value_or(tiling{});
    auto& by_outputs = costs[info(r.task.type).bytes];
    by_outputs[outputs_per_cu(r.task.size, device.compute_units)][{tiles.shape, tiles.band}] +=
        std::log(*r.ours.median_ms);
  }

  std::ostringstream text;
  text << "    // For the top of gemm_tunings in wavemma/gemm/tuning.hpp.\n";
  const auto cheaper = [](const auto& x, const auto& y) { return x.second < y.second; };
  for (const auto& [bytes, by_outputs] : costs) {
    choice last{-1, 0};
    for (const auto& [outputs, by_choice] : by_outputs) {
      const choice best = std::min_element(by_choice.begin(), by_choice.end(), cheaper)->first;
      if (best == last) continue;  // A row also serves all larger products.
      last = best;
      text << "    {" << literal(device.name) << ", " << bytes << ", " << outputs << ", "
           << best.first << ", " << best.second << ", " << device.chiplets << "},\n";
    }
  }
  return text.str();
}

}  // namespace wavemma::bench
