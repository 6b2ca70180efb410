// How one target multiplies one combination of types, in words.
#pragma once

#include <wavemma/fragment/arrangement.hpp>
#include <wavemma/target/instruction_table.hpp>

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "subjects.hpp"

namespace support {

namespace detail = wavemma::detail;

struct cell {
  /// Empty for vector code.
  std::string instruction;
  int rate = 0;
  /// What stands between the caller's types and the instruction; empty if they are native.
  std::string emulation;

  bool operator==(const cell& other) const {
    return std::tie(instruction, rate, emulation) ==
           std::tie(other.instruction, other.rate, other.emulation);
  }
};

inline std::string name_of(format f) { return detail::describe(f).name; }

inline std::string name_of(format a, format b) {
  return a == b ? name_of(a) : name_of(a) + "×" + name_of(b);
}

inline std::string name_of(const combination& types) {
  const bool narrow = types.sum != detail::sum_format(types.a);
  return (types.scaled ? "MX " : "") + name_of(types.a, types.b) +
         (narrow ? "→" + name_of(types.sum) : "");
}

inline void append(std::string& list, const std::string& item, const char* separator = ", ") {
  list += (list.empty() ? "" : separator) + item;
}

inline cell cell_for(detail::target gpu, const combination& types) {
  constexpr int side = 16;
  constexpr int long_k = 256;
  const auto& rows = detail::instruction_table<>::rows;
  const bool swapped = detail::swaps_operands(gpu, side, side);
  const auto route_of = [&](format a, format b, int k, bool scaled) {
    if (swapped) std::swap(a, b);
    const int tile = detail::tile_side(gpu, side, side, a == format::f64);
    detail::route way = detail::choose_route(rows, gpu, {a, b, types.sum, tile, side, k, scaled});
    if (swapped) std::swap(way.a, way.b);
    return way;
  };

  detail::route way = route_of(types.a, types.b, long_k, types.scaled);
  const bool scales_apart = types.scaled && way.row < 0;
  if (scales_apart) {
    // As multiply_scaled does it: one block at a time, in whole bytes.
    const auto in_bytes = [](format f) { return detail::is_packed(f) ? format::e4m3 : f; };
    way = route_of(in_bytes(types.a), in_bytes(types.b), detail::scale_block, false);
  }
  if (way.row < 0) return {};

  const std::string name = rows[way.row].name;
  cell result{name.substr(0, std::min(name.find("_w32"), name.find("_w64"))),
              detail::rate_of(rows[way.row], way.a, way.b), ""};
  if (!detail::holds(way.a, types.a) || !detail::holds(way.b, types.b)) {
    append(result.emulation, "offset");
  } else if (way.a != types.a || way.b != types.b) {
    append(result.emulation, "widened");
  }
  if (way.sum != types.sum && way.sum != format::f64) append(result.emulation, "f32 sums");
  if (scales_apart) append(result.emulation, "scaled apart");
  return result;
}

}  // namespace support
