// Undoes a workgroup's stores and runs it again, to learn what one run cannot show:
//
// - Whether a read of unwritten memory mattered. Kernels often load a tile's padding and discard
//   it. The read is a fault if, with other bytes there, the workgroup stores something else.
// - Whether volatile accesses that race are data, and not flags. They are if, with its waves in the
//   opposite order, the workgroup stores something else.
// - Whether, with --elementwise, lanes that hold the same values in `x` compute the same ones.
#pragma once

#include <wavemma_model/journal.hpp>
#include <wavemma_model/race_reports.hpp>

#include <pthread.h>

namespace wavemma::detail::model {

class replay {
 public:
  WAVEMMA_UNWATCHED static replay& of_this_thread() {
    static thread_local replay own;
    return own;
  }

  /// `run(byte)` runs the workgroup with that byte in all its shared memory, and says if it passed.
  template <class Run>
  bool judge(workgroup& group, Run run) {
    stores_.clear();
    unwritten_.clear();
    accesses_ = output_ = 0;
    can_repeat_ = group.peers().size() == 1;
    is_entangled_ = is_timed_ = wants_levelling_ = false;
    in_shared_.is_raised = in_global_.is_raised = of_order_.is_raised = false;
    pthread_rwlock_rdlock(&running_);
    bool passed = run(fresh);
    pthread_rwlock_unlock(&running_);
    if (has_unchecked_memory()) can_repeat_ = false;
    const bool is_plain = can_repeat_ && !is_entangled_;
    wants_levelling_ = wants_levelling_ && is_plain && !has_levelled_;
    of_order_.is_raised = of_order_.is_raised && is_plain && !is_timed_;
    if (passed && (has_unwritten_read() || of_order_.is_raised || wants_levelling_)) {
      passed = repeat(group, run);
    }
    return passed;
  }

  /// While any workgroup runs again, bytes that it shares with another may hold made-up values.
  WAVEMMA_UNWATCHED static std::uint64_t undoings() {
    return __atomic_load_n(&undoings_, __ATOMIC_SEQ_CST);
  }
  static bool was_quiet_since(std::uint64_t then) {
    return then % begun == 0 && undoings() == then;
  }

  void begin_launch() { has_levelled_ = false; }
  [[nodiscard, gnu::always_inline]] bool is_repeating() const { return most_accesses_ != 0; }
  [[nodiscard]] bool may_have_made_up_values() const {
    return is_repeating() || in_shared_.is_raised || in_global_.is_raised;
  }

  /// Asks for a run in which every slot of `x` reads as one number, and says if this is it.
  bool wants_levelling() {
    wants_levelling_ = true;
    return is_levelling_;
  }

  /// Counts an access, and keeps what a store overwrites.
  [[gnu::always_inline]] void note(const access& made, bool is_global) {
    const bool is_plain = made.kind == use::read || made.kind == use::write;
    // How often a wave polls depends on the order of the waves.
    const bool may_poll = !is_plain && !is_global && is_read(made.kind);
    if (!may_poll && ++accesses_ == most_accesses_) fail({});  // The bytes were a loop's bound.
    if (!is_global) {
      if (made.kind > use::volatile_write && made.kind != use::copying) note_timing();
      return;
    }
    if (!is_read(made.kind) && !stores_.keep(made.address, made.bytes)) can_repeat_ = false;
    // What the first run did not do, this one must not either, as it cannot be undone.
    if (is_repeating() && (!can_repeat_ || !(is_plain || is_entangled_))) fail({});
    if (!is_plain) is_entangled_ = true;
  }

  /// Follows an atomic that writes. Only now is it known what that replaced, if it was no poll.
  [[gnu::always_inline]] void note_replaced(const void* address, const void* old, bool changed) {
    stores_.correct(address, changed ? old : nullptr);
  }

  void note_output(const char* line) { output_ += mixed(0, line, std::strlen(line)); }

  /// The workgroup does something that cannot be undone.
  void forbid() { can_repeat_ = false; }
  /// So may any later one, as pointers to such memory outlive the kernel.
  static void forbid_all() { __atomic_store_n(&has_unchecked_memory_, true, __ATOMIC_RELAXED); }
  static bool has_unchecked_memory() {
    return __atomic_load_n(&has_unchecked_memory_, __ATOMIC_RELAXED);
  }
  /// Its results may rightly depend on the order of its waves, as after an atomic.
  [[gnu::always_inline]] void note_timing() { is_timed_ = true; }

  /// The running lane reads `range`, which is unwritten. False if no other run can excuse that.
  [[gnu::cold]] bool suspect(const access& made, const shadow_range& range) {
    if (range.block != nullptr) {
      if (!can_repeat_ || made.kind != use::read) return false;
      can_repeat_ = unwritten_.keep(made.address, made.bytes);
    }
    raise(range.block != nullptr ? in_global_ : in_shared_, made, range, {});
    return true;
  }

  /// The running lane's volatile access races with another wave's.
  [[gnu::cold]] void suspect(const access& made, const shadow_range& range, const record& other) {
    // Two writes may be of the same value, so a pair with a read is the likelier fault.
    if (!is_repeating() && !is_read(of_order_.made.kind) && !is_read(of_order_.other.kind) &&
        (is_read(made.kind) || is_read(other.kind))) {
      of_order_.is_raised = false;
    }
    raise(of_order_, made, range, other);
  }

 private:
  static constexpr char fresh = shared_memory::fresh_byte;

  /// The first access of its kind. Finding its line is slow, so that waits for the report.
  struct suspicion {
    bool is_raised = false;
    access made{};
    shadow_range range;
    record other{};
    places::trace calls{};
    std::string lane;
  };

  void raise(suspicion& each, const access& made, const shadow_range& range,
             const record& other) const {
    if (each.is_raised || is_repeating()) return;
    each = {true,
            made,
            range,
            other,
            places::calls_so_far(),
            this_workgroup().name_lane(this_lane().id)};
  }

  [[nodiscard]] bool has_unwritten_read() const {
    return in_shared_.is_raised || in_global_.is_raised;
  }

  template <class Run>
  [[gnu::cold]] bool repeat(workgroup& group, Run run) {
    most_accesses_ = (2 * accesses_) + 1024;
    // Other workgroups may use its flags, its sums and its padding. So they wait, and find all as
    // they left it.
    const bool is_alone = can_repeat_ && (is_entangled_ || in_global_.is_raised);
    is_alone ? pthread_rwlock_wrlock(&running_) : pthread_rwlock_rdlock(&running_);
    __atomic_fetch_add(&undoings_, begun + 1, __ATOMIC_SEQ_CST);
    if (is_alone) {
      results_.keep(stores_);
      results_.keep(unwritten_);
    }
    const bool levels = wants_levelling_;
    group.report_through([](const fault&, const char*) {});
    const bool passed = (!of_order_.is_raised || acquit_order(group, run)) &&
                        acquit_reads(group, run) && (!levels || level(group, run));
    if (is_alone) {
      stores_.put_back();
      results_.put_back();
    }
    __atomic_fetch_sub(&undoings_, 1, __ATOMIC_SEQ_CST);
    pthread_rwlock_unlock(&running_);
    most_accesses_ = 0;
    group.report_through(fault_log::report);
    return passed;
  }

  /// Undoes the last run and makes another, which tests `each` if that is not null.
  template <class Run>
  bool again(workgroup& group, Run run, const suspicion* each, char byte = fresh) {
    undo();
    if (each == &in_global_) unwritten_.fill(byte);
    group.run_backwards(each == &of_order_);
    const bool passed = run(each == &in_shared_ ? byte : fresh);
    group.run_backwards(false);
    return passed && can_repeat_;
  }

  template <class Run>
  bool acquit_order(workgroup& group, Run run) {
    const std::uint64_t first = digest();
    // A run that is cut short proves nothing, since a wave may rightly work while it polls.
    const bool has_ended = again(group, run, &of_order_);
    if (has_ended && digest() == first) return true;
    // Nor does a result that changes in every run, such as a pointer from malloc.
    can_repeat_ = true;
    if (again(group, run, nullptr) && (!has_ended || digest() != first)) return true;
    fault_log::report(
        volatile_race(of_order_.made, of_order_.range, of_order_.other, of_order_.calls),
        of_order_.lane.c_str());
    return false;
  }

  /// Whatever goes wrong in these runs is blamed on the read.
  template <class Run>
  bool acquit_reads(workgroup& group, Run run) {
    // Other workgroups have changed its sums since, so there is a new result to compare with.
    const bool can_compare = can_repeat_ && (!is_entangled_ || again(group, run, nullptr));
    const std::uint64_t first = digest();
    const auto passes = [&](const suspicion& read, char byte) {
      if (!read.is_raised || (can_compare && again(group, run, &read, byte) && digest() == first)) {
        return true;
      }
      fault_log::report(unwritten_read(read.made, read.range, read.calls), read.lane.c_str());
      return false;
    };
    // These are large and positive, large and negative, and zero.
    const auto is_discarded = [&](const suspicion& read) {
      return passes(read, '\x7B') && passes(read, '\xFB') && passes(read, 0);
    };
    // The fresh byte makes a NaN or -1. The first run had it too, except in a large allocation.
    return is_discarded(in_shared_) && is_discarded(in_global_) && passes(in_global_, fresh);
  }

  template <class Run>
  bool level(workgroup& group, Run run) {
    // Other faults may come of the made-up numbers.
    group.report_through([](const fault& found, const char* where) {
      if (std::strcmp(found.cure, elementwise_cure) != 0) return;
      fault_log::report(found, where);
      of_this_thread().is_levelling_ = false;
    });
    undo();
    has_levelled_ = is_levelling_ = true;
    run(fresh);
    if (!std::exchange(is_levelling_, false)) return false;
    undo();
    can_repeat_ = true;
    group.report_through(fault_log::report);
    return run(fresh);
  }

  void undo() {
    stores_.put_back();
    accesses_ = output_ = 0;
  }

  [[nodiscard]] std::uint64_t digest() const { return stores_.digest() + output_; }

  /// Each run holds this. Readers go first, since a running workgroup may wait for a later one.
  static inline pthread_rwlock_t running_ = PTHREAD_RWLOCK_INITIALIZER;
  /// The low half counts the workgroups that are running again, and the high half all that have.
  static inline std::uint64_t undoings_ = 0;
  static inline bool has_unchecked_memory_ = false;
  static constexpr std::uint64_t begun = std::uint64_t{1} << 32U;

  journal stores_;
  journal unwritten_;  // What it has read of global memory that nobody wrote.
  journal results_{2 * journal::usual_size};
  std::uint64_t output_ = 0;  // A hash of what it has printed.
  std::uint64_t accesses_ = 0;
  std::uint64_t most_accesses_ = 0;  // Zero in the first run.
  bool can_repeat_ = false;
  bool is_entangled_ = false;  // With other workgroups, by an atomic or a volatile.
  bool is_timed_ = false;
  bool wants_levelling_ = false;
  bool is_levelling_ = false;
  bool has_levelled_ = false;  // Once in a launch is enough.
  suspicion in_shared_;
  suspicion in_global_;
  suspicion of_order_;
};

/// wavemma-cxx puts this in each function that may change memory which the model does not check.
inline void note_unchecked_memory() {
  const own_accesses own;
  if (workgroup::current != nullptr) replay::forbid_all();
}

/// What wavemma-cxx makes of printf. A workgroup's text is one of its results, and is printed once.
// NOLINTNEXTLINE(cert-dcl50-cpp, modernize-avoid-variadic-functions): as printf is.
[[gnu::format(printf, 1, 2)]] inline int checked_printf(const char* pattern, ...) {
  const own_accesses own;
  va_list arguments;
  bool prints = true;
  int count = 0;
  if (workgroup::current != nullptr) {
    std::array<char, 2048> start{};
    va_start(arguments, pattern);
    count = std::vsnprintf(start.data(), start.size(), pattern, arguments);
    va_end(arguments);
    replay::of_this_thread().note_output(start.data());
    prints = !replay::of_this_thread().is_repeating();
  }
  va_start(arguments, pattern);
  if (prints) count = std::vprintf(pattern, arguments);
  va_end(arguments);
  return count;
}

}  // namespace wavemma::detail::model
