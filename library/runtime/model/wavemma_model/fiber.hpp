// Fibers on guarded stacks, over Boost.Context's primitive switch. Its fiber class is not used
// because a failed workgroup is abandoned, not unwound, and AddressSanitizer must see each switch.
#pragma once

#include <wavemma_model/report.hpp>
#include <wavemma_model/unwatched.hpp>

#include <boost/context/detail/fcontext.hpp>

#include <sys/mman.h>

#include <cstddef>
#include <new>

#if defined(__SANITIZE_ADDRESS__)
#define WAVEMMA_MODEL_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WAVEMMA_MODEL_ASAN 1
#endif
#endif

#if defined(WAVEMMA_MODEL_ASAN)
#include <sanitizer/asan_interface.h>
#endif

namespace wavemma::detail::model {

/// Tells AddressSanitizer, if it is on, whether plain accesses to these bytes are faults.
inline void set_forbidden([[maybe_unused]] const void* first, [[maybe_unused]] std::size_t bytes,
                          [[maybe_unused]] bool forbidden) {
#if defined(WAVEMMA_MODEL_ASAN)
  (forbidden ? __asan_poison_memory_region : __asan_unpoison_memory_region)(first, bytes);
#endif
}

/// Pages that cost memory only once touched, above a guard that faults.
class fiber_stack {
 public:
  fiber_stack()
      : pages_(static_cast<char*>(mmap(nullptr, guard_bytes + size(), PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1,
                                       0))) {
    if (pages_ == MAP_FAILED || mprotect(pages_, guard_bytes, PROT_NONE) != 0) {
      throw std::bad_alloc();
    }
  }
  fiber_stack(const fiber_stack&) = delete;
  fiber_stack(fiber_stack&&) = delete;
  fiber_stack& operator=(const fiber_stack&) = delete;
  fiber_stack& operator=(fiber_stack&&) = delete;
  ~fiber_stack() { munmap(pages_, guard_bytes + size()); }

  static std::size_t size() { return settings().stack_bytes; }
  [[nodiscard]] char* bottom() const { return pages_ + guard_bytes; }
  [[nodiscard]] bool holds(const void* address) const {
    return address >= bottom() && address < bottom() + size();
  }
  [[nodiscard]] bool guards(const void* address) const {
    return address >= pages_ && address < bottom();
  }

 private:
  static constexpr std::size_t guard_bytes = std::size_t{64} * 1024;
  char* pages_;
};

/// A suspended thread of control. A default one stands for the thread that first switches from it.
class fiber {
 public:
  using transfer = boost::context::detail::transfer_t;

  /// `entry` must call `arrive` first, and never return. `stagger` spreads the tops of the stacks
  /// over the cache's sets.
  void start(const fiber_stack& stack, std::size_t stagger, void (*entry)(transfer)) {
    bottom_ = stack.bottom();
    size_ = fiber_stack::size();
    const std::size_t used = size_ - (stagger * 448 % 16384);
    top_ = stack.bottom() + used;
    context_ = boost::context::detail::make_fcontext(stack.bottom() + used, used, entry);
  }

  /// The same for one local variable in every fiber.
  [[nodiscard]] std::uintptr_t depth_of(const void* local) const {
    return reinterpret_cast<std::uintptr_t>(top_) - reinterpret_cast<std::uintptr_t>(local);
  }

  WAVEMMA_UNWATCHED static void arrive(transfer from, [[maybe_unused]] void* fake_stack = nullptr) {
    auto& previous = *static_cast<fiber*>(from.data);
    previous.context_ = from.fctx;
#if defined(WAVEMMA_MODEL_ASAN)
    __sanitizer_finish_switch_fiber(fake_stack, &previous.bottom_, &previous.size_);
#endif
  }

  WAVEMMA_UNWATCHED void switch_to(const fiber& next, [[maybe_unused]] bool for_good = false) {
    void* fake_stack = nullptr;
#if defined(WAVEMMA_MODEL_ASAN)
    if (for_good) __asan_handle_no_return();
    __sanitizer_start_switch_fiber(for_good ? nullptr : &fake_stack, next.bottom_, next.size_);
#endif
    const transfer from = boost::context::detail::jump_fcontext(next.context_, this);
    arrive(from, fake_stack);
  }

 private:
  boost::context::detail::fcontext_t context_ = nullptr;
  const void* top_ = nullptr;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace wavemma::detail::model
