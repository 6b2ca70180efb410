// What the checks have put off until the running lane goes further. A hook runs before its access,
// so whatever depends on the access itself has to wait.
#pragma once

#include <utility>

namespace wavemma::detail::model {

class deferred_steps {
 public:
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

  /// The lane is about to suspend or end.
  [[gnu::always_inline]] void settle() {
    acquire_now();
    if (before_pause_ != nullptr) std::exchange(before_pause_, nullptr)();
  }

 private:
  void (*before_pause_)() = nullptr;
  void (*acquire_)(const void*) = nullptr;
  const void* flag_ = nullptr;
};

}  // namespace wavemma::detail::model
