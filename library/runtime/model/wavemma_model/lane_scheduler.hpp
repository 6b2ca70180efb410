// Which lane of a workgroup is running. The ready lanes of a wave run in order, each switching
// straight to the next, and the last switches back to the scheduler: the thread's own stack.
#pragma once

#include <wavemma_model/wave.hpp>

#include <utility>

namespace wavemma::detail::model {

class lane_scheduler {
 public:
  /// Grows whenever one of this thread's lanes starts, goes on, or uses memory.
  static inline thread_local std::uint64_t activity = 0;

  /// `lanes` has one entry for each thread of the block.
  lane_scheduler(lane* const* lanes, index3 block)
      : waves_(ceil_div(static_cast<int>(block.x * block.y * block.z), lane_count)) {
    const unsigned threads = block.x * block.y * block.z;
    for (unsigned i = 0; i < threads; ++i) {
      wave& own = waves_[i / lane_count];
      own.id = static_cast<int>(i / lane_count);
      own.lanes = lanes + (i - (i % lane_count));
      lanes[i]->id = static_cast<int>(i % lane_count);
      lanes[i]->thread_index = {i % block.x, i / block.x % block.y, i / block.x / block.y};
      own.launched |= only(lanes[i]->id);
    }
  }

  /// Makes every lane ready to run `entry`, which must end with `end_lane`.
  void start(void (*entry)(fiber::transfer)) {
    for (wave& each : waves_) start(each, entry);
  }

  [[nodiscard, gnu::always_inline]] std::vector<wave>& waves() { return waves_; }
  [[nodiscard, gnu::always_inline]] wave& running_wave() const { return *wave_; }
  [[nodiscard, gnu::always_inline]] lane& running_lane() const { return *lane_; }
  [[nodiscard, gnu::always_inline]] bool in_lane() const { return lane_ != nullptr; }

  /// These two are called from the scheduler.
  [[gnu::always_inline]] void turn_to(wave& w) { wave_ = &w; }
  [[gnu::always_inline]] void run_ready_lanes() { own_context_.switch_to(next()); }

  /// These two are called from the running lane.
  [[gnu::always_inline]] void suspend_lane(const operation& what) {
    lane& self = *lane_;
    self.waits_for = what;
    self.context.switch_to(next());
  }
  [[gnu::always_inline]] void end_lane() {
    lane& self = *lane_;
    wave_->alive &= ~only(self.id);
    self.context.switch_to(next(), true);
  }

  /// Leaves the running lane, if there is one, for good, and runs no other.
  [[gnu::always_inline]] void abandon_lane() {
    if (lane* self = std::exchange(lane_, nullptr)) self->context.switch_to(own_context_, true);
  }

 private:
  static void start(wave& w, void (*entry)(fiber::transfer)) {
    w.alive = w.ready = w.launched;
    w.at_barrier = false;
    w.stepped = w.steps = w.synchronized_at = 0;
    w.combining_lane = -1;
    w.accesses.clear();
    w.unfilled = w.assigners = {};
    for (int id = 0; id < count_of(w.launched); ++id) {
      lane& each = *w.lanes[id];
      each.call_name = nullptr;
      each.call_place = {};
      each.call_mode = 0;
      each.in_transfer = false;
      each.assigned = {};
      each.visited.clear();
      each.kept = {};
      each.knows_coordinates = false;
      for (const char*& read : each.volatile_reads) read = nullptr;
      each.waits_at = {};
      each.copies.clear();
      each.copy_groups = 0;
      each.awaited_tiles.clear();
      each.released.clear();
      each.context.start(each.stack, static_cast<std::size_t>(id), entry);
    }
  }

  /// Takes the next ready lane of the running wave, or else the scheduler.
  WAVEMMA_UNWATCHED const fiber& next() {
    if (wave_->ready == 0) {
      lane_ = nullptr;
      return own_context_;
    }
    ++activity;
    lane_ = wave_->lanes[first_of(wave_->ready)];
    wave_->ready &= wave_->ready - 1;
    threadIdx = lane_->thread_index;
    return lane_->context;
  }

  std::vector<wave> waves_;
  fiber own_context_;
  wave* wave_ = nullptr;
  lane* lane_ = nullptr;
};

}  // namespace wavemma::detail::model
