// What happens once lanes have gathered: a wave's operation runs, or a barrier ends. The lanes are
// then ready again, and the ordering knows that they have met.
#pragma once

#include <wavemma_model/cluster.hpp>
#include <wavemma_model/remarks.hpp>

#include <string_view>
#include <utility>

namespace wavemma::detail::model {

class meetings {
 public:
  [[nodiscard, gnu::always_inline]] ordering& order() { return order_; }
  /// How many lanes passed a true predicate to the last barrier.
  [[nodiscard, gnu::always_inline]] int barrier_count() const { return barrier_count_; }

  /// Lanes that made a volatile access together have met once `next` is more than a pause.
  [[gnu::always_inline]] void end_step(wave& w, const operation& next) {
    if (w.stepped != 0 && !next.pauses()) note_meeting_of(w, std::exchange(w.stepped, 0));
  }

  /// `group` has gathered at `op`. Runs it, or if it is a barrier leaves the wave there.
  [[gnu::always_inline]] void gather(wave& w, const operation& op, lane_mask group) {
    if (op.needs == quorum::workgroup || op.needs == quorum::workers) {
      w.at_barrier = true;
      return;
    }
    if (!op.pauses()) note_meeting(w, group);
    if (op.needs == quorum::in_step) {
      w.stepped = group;
      ++w.steps;
    }
    if (remarks::are_wanted && orders_memory(op)) w.synchronized_at = order_.now();
    if (op.run != nullptr) op.run(w, group);
    w.ready = group;
  }

  /// Ends the barrier of a stream's workers, if all of them are at it. Returns whether it did.
  bool release_workers(std::vector<wave>& waves) {
    const auto is_there = [](const wave& w) {
      return w.at_barrier && w.operation_of(0).needs == quorum::workers;
    };
    if (!is_there(waves[0])) return false;
    const int count = waves[0].payload<int>(0) / lane_count;
    for (int i = 0; i < count; ++i) {
      if (i >= static_cast<int>(waves.size()) || !is_there(waves[i])) return false;
    }
    for (int i = 0; i < count; ++i) {
      waves[i].at_barrier = false;
      waves[i].ready = waves[i].alive;
    }
    order_.barrier(count, [](history& /*seen*/) {});
    for (int i = 0; i < count; ++i) waves[i].synchronized_at = order_.now();
    return true;
  }

  /// Ends the barrier `op`, at which every live lane stands. As on a GPU, all barriers are one, and
  /// it does not wait for threads that have returned.
  void release_all(std::vector<wave>& waves, const operation& op, cluster& peers, int rank) {
    barrier_count_ = 0;
    for (wave& w : waves) {
      for (lane_mask rest = w.alive; rest != 0; rest &= rest - 1) {
        barrier_count_ += w.payload<bool>(first_of(rest)) ? 1 : 0;
      }
      w.at_barrier = false;
      w.ready = w.alive;
    }
    order_.barrier(static_cast<int>(waves.size()), [&](history& seen) {
      if (op.joins_cluster) peers.synchronize(rank, seen);
    });
    for (wave& w : waves) w.synchronized_at = order_.now();
  }

 private:
  /// Lanes at one call meet only those that their masks name.
  WAVEMMA_UNWATCHED void note_meeting(const wave& w, lane_mask lanes) {
    while (lanes != 0) {
      const lane_mask named = w.operation_of(first_of(lanes)).awaited;
      const lane_mask group = named == 0 ? lanes : lanes & (named | only(first_of(lanes)));
      note_meeting_of(w, group);
      lanes &= ~group;
    }
  }
  [[gnu::always_inline]] void note_meeting_of(const wave& w, lane_mask lanes) {
    lanes == w.alive ? order_.meet(w.id) : order_.meet(w.id, lanes);
  }

  [[gnu::cold]] static bool orders_memory(const operation& op) {
    const std::string_view name = op.name != nullptr ? op.name : "";
    return name == "__syncwarp" || name == "synchronize_wave" || name == "wave_barrier";
  }

  ordering order_;
  int barrier_count_ = 0;
};

}  // namespace wavemma::detail::model
