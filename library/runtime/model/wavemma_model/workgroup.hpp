// Runs one workgroup on one thread, until it ends or has a fault. Each wave runs until all its
// lanes are suspended; what they wait for is then either a meeting or a deadlock.
#pragma once

#include <wavemma_model/deadlocks.hpp>
#include <wavemma_model/deferred_steps.hpp>
#include <wavemma_model/divergence.hpp>
#include <wavemma_model/kernel_call.hpp>
#include <wavemma_model/lane_scheduler.hpp>
#include <wavemma_model/meetings.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

namespace wavemma::detail::model {

class workgroup {
 public:
  /// The workgroup that this thread is running; null in host code.
  static inline thread_local workgroup* current = nullptr;

  /// `lanes` has one entry for each thread of the block.
  workgroup(lane* const* lanes, index3 block, kernel_call kernel, cluster& peers, int rank,
            int worker)
      : kernel_(kernel), peers_(&peers), rank_(rank), worker_(worker), scheduler_(lanes, block) {}

  /// Runs the block that blockIdx names, the grid's `index`th. Returns false after a fault.
  bool run(std::uint64_t index, const std::atomic<bool>& another_failed) {
    current = this;
    failed_ = false;
    at_exit_ = nullptr;
    pattern_is_data_ = false;
    deferred_ = {};
    late_lane_ = -1;
    ++started;
    own_accesses::active = false;
    std::vector<wave>& waves = scheduler_.waves();
    order().begin(static_cast<std::uint32_t>(index + 1), static_cast<int>(waves.size()));
    scheduler_.start(enter);
    for (bool busy = true; busy && !failed_;) {
      busy = false;
      for (std::size_t i = 0; i < waves.size(); ++i) {
        busy = advance(waves[is_backwards_ ? waves.size() - 1 - i : i]) || busy;
      }
      busy = (!failed_ && meetings_.release_workers(waves)) || busy;
      if (busy && !failed_) take_turns(another_failed);
      // What it polls for may now never come.
      failed_ = failed_ || (busy && another_failed);
      if (!busy && !failed_) busy = release_barrier();
    }
    report_late_fault();
    if (at_exit_ != nullptr && !failed_) at_exit_();
    current = nullptr;
    own_accesses::active = false;  // An abandoned lane may have left it set.
    return !failed_;
  }

  [[nodiscard]] cluster& peers() const { return *peers_; }
  [[nodiscard]] int rank() const { return rank_; }
  /// `check` runs in the scheduler once every lane has left the kernel.
  void call_at_exit(void (*check)()) { at_exit_ = check; }

  [[nodiscard, gnu::always_inline]] wave& running_wave() const { return scheduler_.running_wave(); }
  [[nodiscard, gnu::always_inline]] lane& running_lane() const { return scheduler_.running_lane(); }
  [[nodiscard, gnu::always_inline]] bool in_lane() const { return scheduler_.in_lane(); }
  [[nodiscard, gnu::always_inline]] bool checks() const { return checks_; }
  [[nodiscard, gnu::always_inline]] int worker() const { return worker_; }
  [[nodiscard, gnu::always_inline]] ordering& order() { return meetings_.order(); }
  [[nodiscard, gnu::always_inline]] shared_memory& memory() const { return *memory_; }
  [[nodiscard, gnu::always_inline]] deferred_steps& deferred() { return deferred_; }

  [[gnu::always_inline]] void require_launchers_lanes() const {
    if (launchers_lanes_ != lane_count) refuse_launcher();
  }

  /// Suspends the running lane until `what` has run.
  WAVEMMA_UNWATCHED void suspend(const operation& what) {
    require_launchers_lanes();
    deferred_.settle();
    if (running_lane().kept.kinds != 0 && what.needs != quorum::nobody &&
        what.needs != quorum::in_step) {
      refuse_kept(text("reaches %s", what.name));
    }
    scheduler_.suspend_lane(what);
  }

  [[nodiscard, gnu::cold]] std::string name_lane(int lane_id) const {
    return text("workgroup (%u, %u, %u), wave %d, lane %d", blockIdx.x, blockIdx.y, blockIdx.z,
                running_wave().id, lane_id);
  }
  [[gnu::cold]] void report(const fault& found, int lane_id) const {
    reporter_(found, name_lane(lane_id).c_str());
  }
  /// For runs whose faults are not to be taken as they are; see replay.hpp.
  using reporter = void (*)(const fault&, const char* where);
  void report_through(reporter chosen) { reporter_ = chosen; }
  void run_backwards(bool last_wave_first) { is_backwards_ = last_wave_first; }
  /// Reports a fault and abandons the workgroup. Returns only if called from the scheduler.
  [[gnu::cold]] void fail(const fault& found, int lane_id) {
    report(found, lane_id);
    abandon();
  }
  /// The running lane `does` this while it holds a slot's value; see elementwise.hpp.
  [[gnu::cold]] void refuse_kept(const std::string& does) {
    const kept_slot kept = std::exchange(running_lane().kept, {});
    fail({places::users_line(kept.site),
          kept.has_crossed
              ? text("x[%d] is read, and written to a fragment of another use or shape", kept.slot)
              : text("x[%d] is read, but the lane %s before it writes that slot", kept.slot,
                     does.c_str()),
          elementwise_cure},
         running_lane().id);
  }
  void abandon() {
    failed_ = true;
    scheduler_.abandon_lane();
  }

  /// Reports the running lane's fault at the next barrier or at the end, unless another comes
  /// first.
  [[gnu::cold]] void fail_at_barrier(const fault& found) {
    late_fault_ = found;
    late_wave_ = &running_wave();
    late_lane_ = running_lane().id;
  }
  [[nodiscard]] bool is_failing() const { return late_lane_ >= 0; }

  /// Gives the launch up before it has done anything, because of the kernel's attributes.
  void withdraw(const kernel_attributes& found) {
    attributes_ = found;
    abandon();
  }
  [[nodiscard]] const kernel_attributes& attributes() const { return attributes_; }

  /// Counts this thread's workgroups.
  static inline thread_local std::uint64_t started = 0;
  /// How many lanes passed a true predicate to the last barrier.
  [[nodiscard]] int barrier_count() const { return meetings_.barrier_count(); }
  /// Whether real data has looked like a never-filled fragment.
  [[nodiscard]] bool pattern_is_data() const { return pattern_is_data_; }
  void note_pattern_as_data() { pattern_is_data_ = true; }

 private:
  static void enter(fiber::transfer from) {
    fiber::arrive(from);
    workgroup& group = *current;
    group.kernel_();
    group.deferred_.settle();
    if (group.running_lane().kept.kinds != 0) group.refuse_kept("ends");
    group.peers_->note_progress();
    group.scheduler_.end_lane();
  }

  /// `fail`, from the scheduler, for a lane of any wave.
  [[gnu::cold]] void fail_in(wave& w, const fault& found, int lane_id) {
    scheduler_.turn_to(w);
    fail(found, lane_id);
  }

  void report_late_fault() {
    if (!failed_ && is_failing()) fail_in(*late_wave_, late_fault_, late_lane_);
  }

  /// Runs a wave to a barrier or to its end. Returns true if it only paused.
  bool advance(wave& w) {
    scheduler_.turn_to(w);
    while (w.ready != 0 && !failed_) {
      scheduler_.run_ready_lanes();
      w.unfilled = w.assigners = {};
      if (w.alive != 0 && !failed_ && !resolve(w)) return true;
    }
    return false;
  }

  /// Every lane is suspended. Runs one operation; returns false if other waves should go next.
  bool resolve(wave& w) {
    lane_mask group = next_group(w);
    const operation& op = w.operation_of(first_of(group));
    for (lane_mask rest = group; rest != 0; rest &= op.pauses() ? rest - 1 : 0) {
      if (w.operation_of(first_of(rest)).needs != quorum::another_lane) peers_->note_progress();
    }
    meetings_.end_step(w, op);
    if (op.needs == quorum::workgroup && !settings().checks && all_at_barriers(w)) group = w.alive;
    if (lacks_lanes(w, op, group)) {
      fail(absent_lanes(w, group), first_of(group));
    } else {
      meetings_.gather(w, op, group);
    }
    return !op.pauses();
  }

  /// Some lanes only paused. Lets the rest of the cluster run, unless it can only wait too.
  void take_turns(const std::atomic<bool>& another_failed) {
    if (!peers_->is_stuck() || another_failed) {
      peers_->pass_turn(rank_);
      return;
    }
    std::vector<wave>& waves = scheduler_.waves();
    wave& waiting =
        *std::find_if(waves.begin(), waves.end(), [](const wave& w) { return w.ready; });
    fail_in(waiting, endless_wait(waves, waiting), first_of(waiting.ready));
  }

  /// No wave can run. Returns whether any was waiting at a barrier.
  bool release_barrier() {
    std::vector<wave>& waves = scheduler_.waves();
    wave* first = nullptr;
    for (wave& w : waves) first = first == nullptr && w.at_barrier ? &w : first;
    report_late_fault();
    if (first == nullptr || failed_) return false;
    const operation& op = first->operation_of(first_of(first->alive));
    if (const wave* const other = at_other_barrier(waves, op)) {
      fail_in(*first, crossed_barriers(*first, *other), 0);
      return false;
    }
    meetings_.release_all(waves, op, *peers_, rank_);
    return true;
  }

  /// The waves were laid out by the other source's code, so no report may read them.
  [[noreturn, gnu::cold]] void refuse_launcher() const {
    std::fprintf(stderr,
                 "wavemma model: a kernel with %d-lane warps was launched from a source with %d. "
                 "Launch it from its own source, or build both with --warp32 or --no-warp32. "
                 "If both instantiate it, make it static.\n",
                 lane_count, launchers_lanes_);
    std::_Exit(EXIT_FAILURE);
  }

  int launchers_lanes_ = lane_count;
  kernel_call kernel_;
  cluster* peers_;
  int rank_;
  int worker_;
  bool checks_ = settings().checks;
  shared_memory* memory_ = &shared_memory::of_this_thread();
  meetings meetings_;
  deferred_steps deferred_;
  fault late_fault_;
  wave* late_wave_ = nullptr;
  int late_lane_ = -1;
  kernel_attributes attributes_;
  void (*at_exit_)() = nullptr;
  reporter reporter_ = fault_log::report;
  lane_scheduler scheduler_;
  bool pattern_is_data_ = false;
  bool is_backwards_ = false;
  bool failed_ = false;
};

}  // namespace wavemma::detail::model
