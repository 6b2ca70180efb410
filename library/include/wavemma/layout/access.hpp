// How to move a layout between memory and registers with a given instruction.
//
// Coordinates here are as memory has them: columns are adjacent. An instruction is itself a layout,
// which says for each lane and element of its result whose address it came from (the row) and how
// far along (the column). A plain load of 8 elements is {cols(1, 8), rows(1, lanes)}; ldmatrix and
// AMD's transposing loads only deal those same bits out differently.
#pragma once

#include <wavemma/layout/layout.hpp>

namespace wavemma::detail {

struct access_plan {
  bool possible = false;
  /// Where each lane points.
  digits lanes;
  /// What each instruction adds to that.
  digits offsets;
  /// The element (as the row) that each value of each instruction belongs in.
  digits slots;
};

/// Moves element digit `i` of `l` to the end of the plan's slots.
WAVEMMA_CONSTEXPR digit take_element(const layout& l, int i, access_plan& plan, int& taken) {
  taken |= 1 << i;
  plan.slots.push({l.element[i].extent, {l.element.weight(i), 0}});
  return l.element[i];
}

WAVEMMA_CONSTEXPR access_plan plan_access(const layout& l, const layout& instruction) {
  access_plan plan;
  plan.lanes = repeated(l.lane.size());
  for (int i = 0; i < l.lane.count; ++i) {
    const coord source = instruction.lane[i].step;
    if (source.row != 0) plan.lanes[log2_of(source.row)] = l.lane[i];
    if (source.row == 0 && source != l.lane[i].step) return {};
  }
  int taken = 0;
  for (int i = 0; i < instruction.element.count; ++i) {
    const coord source = instruction.element[i].step;
    int own = source.row == 0 ? l.element.find(source) : 0;
    while (source.row != 0 && (taken >> own) % 2 != 0) ++own;
    if (own < 0 || own >= l.element.count || l.element[own].extent != 2) return {};
    const digit d = take_element(l, own, plan, taken);
    if (source.row != 0) plan.lanes[log2_of(source.row)] = d;
  }
  for (int i = 0; i < l.element.count; ++i) {
    if ((taken >> i) % 2 == 0) plan.offsets.push(take_element(l, i, plan, taken));
  }
  plan.possible = true;
  return plan;
}

/// The most adjacent elements that a lane holds, up to `limit`.
WAVEMMA_CONSTEXPR int adjacent_elements(const layout& l, int limit) {
  int run = 1;
  for (; run < limit; run *= 2) {
    const int i = l.element.find({0, run});
    if (i < 0 || l.element[i].extent != 2) break;
  }
  return run;
}

WAVEMMA_CONSTEXPR layout plain_access(int width, int threads) {
  return {cols(1, width), rows(1, threads)};
}

}  // namespace wavemma::detail
