// Runs one workgroup on one thread. The ready lanes of a wave run in order, each until it suspends
// at an operation; the scheduler then looks at what they all wait for. It sees every lane, so where
// a GPU would hang or go on with garbage it can say who is missing.
#pragma once

#include <wavemma_model/cluster.hpp>
#include <wavemma_model/divergence.hpp>
#include <wavemma_model/remarks.hpp>

#include <atomic>
#include <utility>

inline thread_local wavemma::detail::model::index3 threadIdx;
inline thread_local wavemma::detail::model::index3 blockIdx;
inline thread_local wavemma::detail::model::index3 blockDim;
inline thread_local wavemma::detail::model::index3 gridDim;

namespace wavemma::detail::model {

/// A kernel with its arguments, by reference.
class kernel_call {
 public:
  template <class Function>
  kernel_call(const Function& function) : function_(&function), call_(call<Function>) {}

  void operator()() const { call_(function_); }

 private:
  template <class Function>
  static void call(const void* function) {
    (*static_cast<const Function*>(function))();
  }

  const void* function_;
  void (*call_)(const void*);
};

/// What a kernel's first statements declare. Zero stands for nothing.
struct kernel_attributes {
  unsigned cluster = 0;
  unsigned most_threads = 0;
};

class workgroup {
 public:
  /// The workgroup that this thread is running; null in host code.
  static inline thread_local workgroup* current = nullptr;

  /// `lanes` has one entry for each thread of the block.
  workgroup(lane* const* lanes, index3 block, kernel_call kernel, cluster& peers, int rank,
            int worker)
      : kernel_(kernel),
        peers_(&peers),
        rank_(rank),
        worker_(worker),
        waves_(ceil_div(static_cast<int>(block.x * block.y * block.z), lane_count)) {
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

  /// Runs the block that blockIdx names, the grid's `index`th. Returns false after a fault.
  bool run(std::uint64_t index, const std::atomic<bool>& another_failed) {
    current = this;
    failed_ = false;
    at_exit_ = nullptr;
    pattern_is_data_ = false;
    before_pause_ = nullptr;
    acquire_ = nullptr;
    late_lane_ = -1;
    ++started;
    own_accesses::active = false;
    order_.begin(static_cast<std::uint32_t>(index + 1), static_cast<int>(waves_.size()));
    for (wave& each : waves_) start(each);
    for (bool busy = true; busy && !failed_;) {
      busy = false;
      for (std::size_t i = 0; i < waves_.size(); ++i) {
        busy = advance(waves_[is_backwards_ ? waves_.size() - 1 - i : i]) || busy;
      }
      busy = release_workers() || busy;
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

  [[nodiscard]] const wave& wave_at(int id) const { return waves_[id]; }
  [[nodiscard, gnu::always_inline]] wave& running_wave() const { return *wave_; }
  [[nodiscard, gnu::always_inline]] lane& running_lane() const { return *lane_; }
  [[nodiscard, gnu::always_inline]] bool in_lane() const { return lane_ != nullptr; }
  [[nodiscard, gnu::always_inline]] bool checks() const { return checks_; }
  [[nodiscard, gnu::always_inline]] int worker() const { return worker_; }
  [[nodiscard, gnu::always_inline]] ordering& order() { return order_; }
  [[nodiscard, gnu::always_inline]] shared_memory& memory() const { return *memory_; }

  /// `check` runs in the lane, before it next suspends or ends.
  [[gnu::always_inline]] void call_before_pause(void (*check)()) { before_pause_ = check; }

  /// `acquire(flag)` runs before the lane next does anything that the model sees.
  void acquire_later(const void* flag, void (*acquire)(const void*)) {
    acquire_now();
    flag_ = flag;
    acquire_ = acquire;
  }
  [[gnu::always_inline]] void acquire_now() {
    if (acquire_ != nullptr) std::exchange(acquire_, nullptr)(flag_);
  }

  [[gnu::always_inline]] void require_launchers_lanes() const {
    if (launchers_lanes_ != lane_count) refuse_launcher();
  }

  /// Suspends the running lane until `what` has run.
  WAVEMMA_UNWATCHED void suspend(const operation& what) {
    require_launchers_lanes();
    settle();
    lane& self = *lane_;
    if (self.kept.kinds != 0 && what.needs != quorum::nobody && what.needs != quorum::in_step) {
      refuse_kept(text("reaches %s", what.name));
    }
    self.waits_for = what;
    self.context.switch_to(next());
  }

  [[nodiscard, gnu::cold]] std::string name_lane(int lane_id) const {
    return text("workgroup (%u, %u, %u), wave %d, lane %d", blockIdx.x, blockIdx.y, blockIdx.z,
                wave_->id, lane_id);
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
    const kept_slot kept = std::exchange(lane_->kept, {});
    fail({places::users_line(kept.site),
          kept.has_crossed
              ? text("x[%d] is read, and written to a fragment of another use or shape", kept.slot)
              : text("x[%d] is read, but the lane %s before it writes that slot", kept.slot,
                     does.c_str()),
          elementwise_cure},
         lane_->id);
  }
  void abandon() {
    failed_ = true;
    if (lane* self = std::exchange(lane_, nullptr)) self->context.switch_to(scheduler_, true);
  }

  /// Reports the running lane's fault at the next barrier or at the end, unless another comes
  /// first.
  [[gnu::cold]] void fail_at_barrier(const fault& found) {
    late_fault_ = found;
    late_wave_ = wave_;
    late_lane_ = lane_->id;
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
  /// Grows whenever one of this thread's lanes starts, goes on, or uses memory.
  static inline thread_local std::uint64_t activity = 0;
  /// How many lanes passed a true predicate to the last barrier.
  [[nodiscard]] int barrier_count() const { return barrier_count_; }
  /// Whether real data has looked like a never-filled fragment.
  [[nodiscard]] bool pattern_is_data() const { return pattern_is_data_; }
  void note_pattern_as_data() { pattern_is_data_ = true; }

 private:
  static void enter(fiber::transfer from) {
    fiber::arrive(from);
    workgroup& group = *current;
    group.kernel_();
    group.settle();
    lane& self = *group.lane_;
    if (self.kept.kinds != 0) group.refuse_kept("ends");
    group.peers_->note_progress();
    group.wave_->alive &= ~only(self.id);
    self.context.switch_to(group.next(), true);
  }

  [[gnu::always_inline]] void settle() {
    acquire_now();
    if (before_pause_ != nullptr) std::exchange(before_pause_, nullptr)();
  }

  void report_late_fault() {
    if (failed_ || !is_failing()) return;
    wave_ = late_wave_;
    fail(late_fault_, late_lane_);
  }

  static void start(wave& w) {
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
      each.context.start(each.stack, static_cast<std::size_t>(id), enter);
    }
  }

  /// Takes the next ready lane of the running wave, or else the scheduler.
  WAVEMMA_UNWATCHED const fiber& next() {
    if (wave_->ready == 0) {
      lane_ = nullptr;
      return scheduler_;
    }
    ++activity;
    lane_ = wave_->lanes[first_of(wave_->ready)];
    wave_->ready &= wave_->ready - 1;
    threadIdx = lane_->thread_index;
    return lane_->context;
  }

  /// Runs a wave to a barrier or to its end. Returns true if it only paused.
  bool advance(wave& w) {
    wave_ = &w;
    while (w.ready != 0 && !failed_) {
      scheduler_.switch_to(next());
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
    if (w.stepped != 0 && !op.pauses()) note_meeting_of(w, std::exchange(w.stepped, 0));
    if (op.needs == quorum::workgroup && !settings().checks && all_at_barriers(w)) group = w.alive;
    // Without its whole wave a matrix instruction has no result, so that is reported regardless.
    const bool absent =
        op.needs == quorum::workgroup
            ? group != w.alive
            : (op.needs == quorum::whole_wave || op.needs == quorum::workers) && group != all_lanes;
    if (absent) {
      report_absent_lanes(w, group);
    } else if (op.needs == quorum::workgroup || op.needs == quorum::workers) {
      w.at_barrier = true;
    } else {
      if (!op.pauses()) note_meeting(w, group);
      if (op.needs == quorum::in_step) {
        w.stepped = group;
        ++w.steps;
      }
      if (remarks::are_wanted && orders_memory(op)) w.synchronized_at = order_.now();
      if (op.run != nullptr) op.run(w, group);
      w.ready = group;
    }
    return !op.pauses();
  }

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

  /// Some lanes only paused. Lets the rest of the cluster run, unless it can only wait too.
  void take_turns(const std::atomic<bool>& another_failed) {
    if (!peers_->is_stuck() || another_failed) {
      peers_->pass_turn(rank_);
      return;
    }
    wave_ = &*std::find_if(waves_.begin(), waves_.end(), [](const wave& w) { return w.ready; });
    const operation& op = wave_->operation_of(first_of(wave_->ready));
    std::string others;
    for (const wave& w : waves_) {
      if (&w == wave_) continue;
      others +=
          text("; wave %d %s", w.id, whereabouts(w, w.ready != 0 ? first_of(w.ready) : 0).c_str());
    }
    fail({op.site,
          text("%s waits for an mbarrier that no one is left to complete%s", op.name,
               others.c_str()),
          "Wait once for each push, and release every stage that is pushed again."},
         first_of(wave_->ready));
  }

  [[gnu::cold]] void report_absent_lanes(const wave& w, lane_mask present) {
    const operation& op = w.operation_of(first_of(present));
    if (op.needs == quorum::whole_wave && w.launched != all_lanes) {
      const bool half = count_of(w.launched) == 32;
      fail(
          {op.site,
           text("%s needs a whole wave of %d lanes, but this wave has %d: the block has %u threads",
                op.name, lane_count, count_of(w.launched), blockDim.x * blockDim.y * blockDim.z),
           half ? "The kernel seems to assume 32 lanes: size the block by warpSize, or build with "
                  "--warp32."
                : "Make the block's size a multiple of the wave size."},
          first_of(present));
      return;
    }
    const int missing = first_of((op.needs == quorum::workgroup ? w.alive : w.launched) & ~present);
    const bool by_halves = lane_count == 64 && (present == 0xFFFFFFFF || ~present == 0xFFFFFFFF);
    fail({op.site,
          text("only %d of the wave's %d lanes reached %s; lane %d %s", count_of(present),
               count_of(w.launched), op.name, missing, whereabouts(w, missing).c_str()),
          by_halves
              ? "The halves of the wave part ways, so the kernel seems to assume 32 lanes: "
                "use warpSize, or build with --warp32."
              : "Move the call out of the branch, or make the condition the same in all lanes."},
         first_of(present));
  }

  bool release_workers() {
    const auto is_there = [](const wave& w) {
      return w.at_barrier && w.operation_of(0).needs == quorum::workers;
    };
    if (failed_ || !is_there(waves_[0])) return false;
    const int count = waves_[0].payload<int>(0) / lane_count;
    for (int i = 0; i < count; ++i) {
      if (i >= static_cast<int>(waves_.size()) || !is_there(waves_[i])) return false;
    }
    for (int i = 0; i < count; ++i) {
      waves_[i].at_barrier = false;
      waves_[i].ready = waves_[i].alive;
    }
    order_.barrier(count, [](history& /*seen*/) {});
    for (int i = 0; i < count; ++i) waves_[i].synchronized_at = order_.now();
    return true;
  }

  /// No wave can run. Returns whether any was waiting at a barrier. As on a GPU, all barriers are
  /// one, and it does not wait for threads that have returned.
  bool release_barrier() {
    wave* first = nullptr;
    for (wave& w : waves_) first = first == nullptr && w.at_barrier ? &w : first;
    report_late_fault();
    if (first == nullptr || failed_) return false;
    const operation& op = first->operation_of(first_of(first->alive));
    barrier_count_ = 0;
    for (wave& w : waves_) {
      if (w.at_barrier && w.operation_of(first_of(w.alive)).needs != op.needs) {
        wave_ = first;
        fail({op.site,
              text("wave %d reached %s, but wave %d %s", first->id, op.name, w.id,
                   whereabouts(w, first_of(w.alive)).c_str()),
              "Neither barrier can end. Among a stream's workers, use its synchronize()."},
             0);
        return false;
      }
      for (lane_mask rest = w.alive; rest != 0; rest &= rest - 1) {
        barrier_count_ += w.payload<bool>(first_of(rest)) ? 1 : 0;
      }
      w.at_barrier = false;
      w.ready = w.alive;
    }
    order_.barrier(static_cast<int>(waves_.size()), [&](history& seen) {
      if (op.joins_cluster) peers_->synchronize(rank_, seen);
    });
    for (wave& w : waves_) w.synchronized_at = order_.now();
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
  ordering order_;
  void (*before_pause_)() = nullptr;
  void (*acquire_)(const void*) = nullptr;
  const void* flag_ = nullptr;
  fault late_fault_;
  wave* late_wave_ = nullptr;
  int late_lane_ = -1;
  kernel_attributes attributes_;
  void (*at_exit_)() = nullptr;
  reporter reporter_ = fault_log::report;
  std::vector<wave> waves_;
  fiber scheduler_;
  wave* wave_ = nullptr;
  lane* lane_ = nullptr;
  int barrier_count_ = 0;
  bool pattern_is_data_ = false;
  bool is_backwards_ = false;
  bool failed_ = false;
};

}  // namespace wavemma::detail::model
