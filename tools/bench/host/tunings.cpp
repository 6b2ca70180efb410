#include "tunings.hpp"

#include <iomanip>
#include <map>
#include <sstream>
#include <tuple>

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

}  // namespace

std::string to_tunings(const report& results) {
  if (results.device.model) return "No tunings to paste: run --tune on the GPU itself.\n";

  // The table knows neither types nor layouts. Of products that it cannot tell apart, the one that
  // gains the most gets the row.
  using key = std::tuple<size_t, int, int, int, int>;
  std::map<key, std::pair<double, tiling>> winners;
  double planned_ms = 0;
  for (const row& r : results.rows) {
    if (!r.ours.median_ms) return "No tunings to paste: a result was wrong.\n";
    if (*r.ours.median_ms <= 0) return "No tunings to paste: a GEMM was too quick to time.\n";
    if (r.kind == trial::planned) planned_ms = *r.ours.median_ms;
    if (r.kind != trial::best) continue;
    const auto [m, n, k] = with_row_major_d(r.task).size;
    auto& winner = winners[{info(r.task.type).bytes, m, n, k, r.task.batch}];
    const double gain = planned_ms / *r.ours.median_ms;
    if (gain > winner.first) winner = {gain, r.tiles};
  }
  if (winners.empty()) return "No tunings to paste: nothing beat the library's own choice.\n";

  std::ostringstream text;
  text << "    // For gemm_tunings in wavemma/gemm/tunings.hpp.\n";
  for (const auto& [product, winner] : winners) {
    const auto [bytes, m, n, k, batch] = product;
    const tiling tiles = winner.second;
    text << "    {" << literal(results.device.name) << ", " << bytes;
    for (const int field : {m, n, k, batch, tiles.shape, tiles.band, tiles.splits}) {
      text << ", " << field;
    }
    text << "},\n";
  }
  return text.str();
}

}  // namespace wavemma::bench
