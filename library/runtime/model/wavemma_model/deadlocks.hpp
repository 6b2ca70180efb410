// Waits that cannot end. The model sees every lane, so where a GPU would hang or go on with garbage
// it can say who is missing. These only look at the waves; the workgroup reports what they find.
#pragma once

#include <wavemma_model/wave.hpp>

namespace wavemma::detail::model {

[[gnu::cold]] inline std::string whereabouts(const wave& w, int id) {
  if ((w.alive & only(id)) == 0) return "has left the kernel";
  const operation& op = w.operation_of(id);
  if (op.needs == quorum::in_step) return "is at a volatile access";
  return text("is at %s, %s:%d", op.name, op.site.file, op.site.line);
}

/// Whether `op` needs more of the wave than is `present`. Without its whole wave a matrix
/// instruction has no result, so that is a fault even with the checks off.
[[gnu::always_inline]] inline bool lacks_lanes(const wave& w, const operation& op,
                                               lane_mask present) {
  if (op.needs == quorum::workgroup) return present != w.alive;
  return (op.needs == quorum::whole_wave || op.needs == quorum::workers) && present != all_lanes;
}

[[gnu::cold]] inline fault absent_lanes(const wave& w, lane_mask present) {
  const operation& op = w.operation_of(first_of(present));
  if (op.needs == quorum::whole_wave && w.launched != all_lanes) {
    const bool half = count_of(w.launched) == 32;
    return {
        op.site,
        text("%s needs a whole wave of %d lanes, but this wave has %d: the block has %u threads",
             op.name, lane_count, count_of(w.launched), blockDim.x * blockDim.y * blockDim.z),
        half ? "The kernel seems to assume 32 lanes: size the block by warpSize, or build with "
               "--warp32."
             : "Make the block's size a multiple of the wave size."};
  }
  const int missing = first_of((op.needs == quorum::workgroup ? w.alive : w.launched) & ~present);
  const bool by_halves = lane_count == 64 && (present == 0xFFFFFFFF || ~present == 0xFFFFFFFF);
  return {op.site,
          text("only %d of the wave's %d lanes reached %s; lane %d %s", count_of(present),
               count_of(w.launched), op.name, missing, whereabouts(w, missing).c_str()),
          by_halves
              ? "The halves of the wave part ways, so the kernel seems to assume 32 lanes: "
                "use warpSize, or build with --warp32."
              : "Move the call out of the branch, or make the condition the same in all lanes."};
}

/// A wave that waits at another kind of barrier than `op`, or null.
inline const wave* at_other_barrier(const std::vector<wave>& waves, const operation& op) {
  for (const wave& w : waves) {
    if (w.at_barrier && w.operation_of(first_of(w.alive)).needs != op.needs) return &w;
  }
  return nullptr;
}

[[gnu::cold]] inline fault crossed_barriers(const wave& first, const wave& other) {
  const operation& op = first.operation_of(first_of(first.alive));
  return {op.site,
          text("wave %d reached %s, but wave %d %s", first.id, op.name, other.id,
               whereabouts(other, first_of(other.alive)).c_str()),
          "Neither barrier can end. Among a stream's workers, use its synchronize()."};
}

/// The ready lanes of `waiting`, which is one of `waves`, wait for a cluster that is stuck.
[[gnu::cold]] inline fault endless_wait(const std::vector<wave>& waves, const wave& waiting) {
  const operation& op = waiting.operation_of(first_of(waiting.ready));
  std::string others;
  for (const wave& w : waves) {
    if (&w == &waiting) continue;
    others +=
        text("; wave %d %s", w.id, whereabouts(w, w.ready != 0 ? first_of(w.ready) : 0).c_str());
  }
  return {
      op.site,
      text("%s waits for an mbarrier that no one is left to complete%s", op.name, others.c_str()),
      "Wait once for each push, and release every stage that is pushed again."};
}

}  // namespace wavemma::detail::model
