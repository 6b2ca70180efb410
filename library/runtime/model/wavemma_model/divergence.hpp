// Where the suspended lanes of a wave stand, and which of them go next.
#pragma once

#include <wavemma_model/wave.hpp>

#include <utility>

namespace wavemma::detail::model {

WAVEMMA_UNWATCHED inline lane_mask waiting_with(const wave& w, int id) {
  const operation& mine = w.operation_of(id);
  lane_mask same = 0;
  for (lane_mask rest = w.alive; rest != 0; rest &= rest - 1) {
    const operation& other = w.operation_of(first_of(rest));
    if (other.run == mine.run && other.needs == mine.needs && same_place(other.site, mine.site)) {
      same |= only(first_of(rest));
    }
  }
  return same;
}

/// Chooses among diverged lanes. Those inside a branch stand at an earlier line than those that
/// skipped it, so the earliest line goes first.
inline lane_mask choose_among_diverged(const wave& w, lane_mask candidates) {
  lane_mask best = 0;
  std::pair<bool, int> best_rank;
  while (candidates != 0) {
    const operation& op = w.operation_of(first_of(candidates));
    const lane_mask group = waiting_with(w, first_of(candidates));
    const std::pair rank{(op.awaited & w.alive & ~group) != 0, op.site.line};
    if (best == 0 || rank < best_rank) {
      best = group;
      best_rank = rank;
    }
    candidates &= ~group;
  }
  return best;
}

/// The lanes that go next: any that only paused, and else some that are at one operation.
inline lane_mask next_group(const wave& w) {
  const lane_mask first = waiting_with(w, first_of(w.alive));
  if (first == w.alive) return first;
  lane_mask paused = 0;
  lane_mask stepping = 0;
  lane_mask divergent = 0;
  for (lane_mask rest = w.alive; rest != 0; rest &= rest - 1) {
    const operation& op = w.operation_of(first_of(rest));
    if (op.pauses()) paused |= only(first_of(rest));
    if (op.needs == quorum::in_step) stepping |= only(first_of(rest));
    if (op.needs == quorum::active_lanes) divergent |= only(first_of(rest));
  }
  if (paused != 0) return paused;
  if (stepping != 0) {
    // The earliest may be polling for what the others are about to store.
    const lane_mask earliest = choose_among_diverged(w, stepping);
    const bool is_others_turn = w.steps % 1024 == 1023 && earliest != stepping;
    return is_others_turn ? choose_among_diverged(w, stepping & ~earliest) : earliest;
  }
  return divergent != 0 ? choose_among_diverged(w, divergent) : first;
}

inline bool all_at_barriers(const wave& w) {
  for (lane_mask rest = w.alive; rest != 0; rest &= rest - 1) {
    if (w.operation_of(first_of(rest)).needs != quorum::workgroup) return false;
  }
  return true;
}

}  // namespace wavemma::detail::model
