// Undoes a workgroup's stores and runs it again, to learn what one run cannot show:
//
// - Whether a read of unwritten shared memory mattered. Kernels often load a tile's padding and
//   discard it. The read is a fault if, with other bytes there, the workgroup stores something
//   else.
// - Whether, with --elementwise, lanes that hold the same values in `x` compute the same ones.
#pragma once

#include <wavemma_model/race_reports.hpp>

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
    forget();
    can_repeat_ = group.peers().size() == 1;
    has_suspect_ = wants_levelling_ = false;
    if (!run(shared_memory::fresh_byte)) return false;
    const bool levels = wants_levelling_ && can_repeat_ && !has_levelled_;
    if (!has_suspect_ && !levels) return true;
    most_accesses_ = (2 * accesses_) + 1024;
    __atomic_fetch_add(&undoings_, begun + 1, __ATOMIC_SEQ_CST);
    const bool passed = (!has_suspect_ || acquit(group, run)) && (!levels || level(group, run));
    __atomic_fetch_sub(&undoings_, 1, __ATOMIC_SEQ_CST);
    most_accesses_ = 0;
    group.report_through(fault_log::report);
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

  /// Asks for a run in which every slot of `x` reads as one number, and says if this is it.
  bool wants_levelling() {
    wants_levelling_ = true;
    return is_levelling_;
  }

  /// Counts an access, and keeps what a store overwrites.
  [[gnu::always_inline]] void note(const access& made, bool is_global) {
    if (++accesses_ == most_accesses_) fail({});  // The bytes were a loop's bound.
    // What the first run did not do, this one must not either, as it cannot be undone.
    if (is_levelling_ && (!can_repeat_ || (is_global && made.kind > use::write))) fail({});
    if (is_global && made.kind == use::write) {
      keep(made);
    } else if (is_global && made.kind != use::read) {
      can_repeat_ = false;
    }
  }

  /// The workgroup does something that cannot be undone, such as printing.
  void forbid() { can_repeat_ = false; }

  /// The running lane reads `range`, which is unwritten.
  [[gnu::cold]] void suspect(const access& made, const shadow_range& range) {
    if (has_suspect_) return;
    has_suspect_ = true;
    read_ = made;
    range_ = range;
    calls_ = places::calls_so_far();
    reader_ = this_workgroup().name_lane(this_lane().id);
  }

 private:
  /// The bytes that were there before.
  struct store {
    char* address;
    std::size_t bytes;
    char before[16];
  };
  static constexpr std::size_t most_stores = 1U << 17U;

  template <class Run>
  [[gnu::cold]] bool acquit(workgroup& group, Run run) {
    const std::uint64_t first = digest();
    group.report_through([](const fault&, const char*) { report_suspect(); });
    const auto is_same_with = [&](char byte) {
      // With no store there is nothing to compare.
      if (can_repeat_ && count_ != 0) {
        undo();
        if (!run(byte)) return false;
        if (can_repeat_ && digest() == first) return true;
      }
      report_suspect();
      return false;
    };
    // The first was a NaN or -1. These are large and positive, large and negative, and zero.
    return is_same_with('\x7B') && is_same_with('\xFB') && is_same_with(0);
  }

  template <class Run>
  [[gnu::cold]] bool level(workgroup& group, Run run) {
    // Other faults may come of the made-up numbers.
    group.report_through([](const fault& found, const char* where) {
      if (std::strcmp(found.cure, elementwise_cure) != 0) return;
      fault_log::report(found, where);
      of_this_thread().is_levelling_ = false;
    });
    undo();
    has_levelled_ = is_levelling_ = true;
    run(shared_memory::fresh_byte);
    if (!std::exchange(is_levelling_, false)) return false;
    undo();
    group.report_through(fault_log::report);
    return run(shared_memory::fresh_byte);
  }

  static void report_suspect() {
    const replay& own = of_this_thread();
    fault_log::report(unwritten_read(own.read_, own.range_, own.calls_), own.reader_.c_str());
  }

  void forget() { count_ = accesses_ = 0; }

  WAVEMMA_UNWATCHED void keep(const access& made) {
    for (std::size_t at = 0; at < made.bytes && can_repeat_; at += sizeof(store::before)) {
      store& each = stores_[count_];
      each.address = const_cast<char*>(made.address) + at;
      each.bytes = made.bytes - at < sizeof each.before ? made.bytes - at : sizeof each.before;
      __builtin_memcpy(each.before, each.address, each.bytes);
      can_repeat_ = ++count_ < most_stores;
    }
  }

  [[gnu::cold]] void undo() {
    const own_accesses own;
    for (std::size_t i = count_; i-- > 0;) {
      std::memcpy(stores_[i].address, stores_[i].before, stores_[i].bytes);
    }
    forget();
  }

  /// Of the places stored to and what they hold now, in any order.
  [[nodiscard, gnu::cold]] std::uint64_t digest() const {
    const own_accesses own;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      const store& each = stores_[i];
      sum += mixed(mixed(0, static_cast<const void*>(&each.address), sizeof each.address),
                   each.address, each.bytes);
    }
    return sum;
  }

  /// Its pages cost nothing until they are used.
  struct journal {
    store* all = static_cast<store*>(std::calloc(most_stores, sizeof(store)));

    journal() = default;
    journal(const journal&) = delete;
    journal(journal&&) = delete;
    journal& operator=(const journal&) = delete;
    journal& operator=(journal&&) = delete;
    ~journal() { std::free(all); }
    [[gnu::always_inline]] store& operator[](std::size_t i) const { return all[i]; }
  };

  /// The low half counts the workgroups that are running again, and the high half all that have.
  static inline std::uint64_t undoings_ = 0;
  static constexpr std::uint64_t begun = std::uint64_t{1} << 32U;

  journal stores_;
  std::size_t count_ = 0;
  std::uint64_t accesses_ = 0;
  std::uint64_t most_accesses_ = 0;  // Zero in the first run.
  bool can_repeat_ = false;
  bool has_suspect_ = false;
  bool wants_levelling_ = false;
  bool is_levelling_ = false;
  bool has_levelled_ = false;  // Once in a launch is enough.
  access read_{};
  shadow_range range_;
  places::trace calls_{};
  std::string reader_;
};

/// wavemma-cxx calls this before each printf.
constexpr void note_output() {
  if (!__builtin_is_constant_evaluated() && workgroup::current != nullptr)
    replay::of_this_thread().forbid();
}

}  // namespace wavemma::detail::model
