// Whether a read of unwritten shared memory mattered. Kernels often load a tile's padding, or one
// step ahead, and discard it. So the workgroup's stores are undone and it runs again, with other
// bytes in its shared memory. The read is a fault if it then stores something else.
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
    has_suspect_ = false;
    if (!run(shared_memory::fresh_byte)) return false;
    if (!has_suspect_) return true;
    // With no store there is nothing to compare.
    bool same = can_repeat_ && count_ != 0;
    const std::uint64_t first = digest();
    most_accesses_ = (2 * accesses_) + 1024;
    group.report_instead(report_suspect);
    // The first was a NaN or -1. These are large and positive, large and negative, and zero.
    for (const int byte : {0x7B, 0xFB, 0}) {
      if (!same) break;
      undo();
      if (!run(static_cast<char>(byte))) break;
      same = can_repeat_ && digest() == first;
      has_suspect_ = byte != 0 || !same;
    }
    group.report_instead(nullptr);
    most_accesses_ = 0;
    if (!same) report_suspect();
    return !has_suspect_;
  }

  /// Counts an access. True if this is not the workgroup's first run.
  [[gnu::always_inline]] bool note(const access& made, bool is_global) {
    if (++accesses_ == most_accesses_) fail({});  // The bytes were a loop's bound.
    if (is_global && made.kind == use::write) {
      keep(made);
    } else if (is_global && made.kind != use::read) {
      can_repeat_ = false;
    }
    return most_accesses_ != 0;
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

  journal stores_;
  std::size_t count_ = 0;
  std::uint64_t accesses_ = 0;
  std::uint64_t most_accesses_ = 0;  // Zero in the first run.
  bool can_repeat_ = false;
  bool has_suspect_ = false;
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
