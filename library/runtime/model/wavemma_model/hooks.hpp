// Plain accesses. wavemma-cxx compiles with ThreadSanitizer's instrumentation, which calls a hook
// before each one, but links no sanitizer: the hooks are these.
#pragma once

#include <wavemma_model/flags.hpp>

namespace wavemma::detail::model {

class plain_access {
 public:
  /// The model's own heap looks like the host's, so only a kernel's arguments can be told apart.
  static void watch_for(const void* host_argument) {
    __atomic_store_n(&host_argument_, host_argument != nullptr ? host_argument : &no_argument,
                     __ATOMIC_RELAXED);
  }

  /// Most calls are for a stack, or come from host code, and end here.
  [[gnu::always_inline]] static void hook(const void* address, std::size_t bytes, use kind,
                                          bool is_aligned, const void* code) {
    if (device_memory::holds(address) || shared_memory::holds(address) ||
        address == host_argument_) {
      check(address, bytes, kind, is_aligned, code);
    }
  }

  /// A flag may be a `__device__` variable too, which is in no range.
  [[gnu::always_inline]] static void volatile_hook(const void* address, std::size_t bytes, use kind,
                                                   const void* code) {
    if (in_kernel_code()) check_volatile(access_at(address, bytes, kind, code));
  }

  /// `operation` makes the access, and says whether it changed the value.
  template <class Operation>
  [[gnu::always_inline]] static void atomic_hook(const volatile void* address, std::size_t bytes,
                                                 use kind, int order, const void* code,
                                                 Operation operation) {
    const void* const plain = const_cast<const void*>(address);
    // Single bytes elsewhere are the guards of static variables.
    const bool watched =
        (bytes > 1 || device_memory::holds(plain) || shared_memory::holds(plain)) &&
        in_kernel_code();
    if (watched) flags::before(access_at(plain, bytes, kind, code), order >= __ATOMIC_RELEASE);
    const bool changed = operation();
    if (watched) flags::after(plain);
    if (watched && changed) polls::note_progress();
  }

 private:
  [[gnu::always_inline]] static access access_at(const void* address, std::size_t bytes, use kind,
                                                 const void* code) {
    return {static_cast<const char*>(address), bytes, kind, places::of_code(code), this_lane().id};
  }

  [[gnu::noinline]] WAVEMMA_UNWATCHED static void check(const void* address, std::size_t bytes,
                                                        use kind, bool is_aligned,
                                                        const void* code) {
    if (!in_kernel_code() || bytes == 0) return;
    const access made = access_at(address, bytes, kind, code);
    // A loop that lacks its volatile must still end, so that the race is reported.
    if (kind == use::read && address == last_address_) {
      if (++repeats_ > 4096) polls::poll(made);
    } else {
      last_address_ = address;
      repeats_ = 0;
      polls::note_progress();
    }
    workgroup& group = this_workgroup();
    if (!group.checks()) return;
    if (address == host_argument_) refuse_unallocated(made);
    // The compilers promise no more than 8 bytes here.
    if (is_aligned && needs_alignment) require_aligned(made, bytes < 8 ? bytes : 8);
    if (kind == use::read && shared_memory::holds(address)) require_held(address, made.where);
    race_detector::check(made, group.memory());
  }

  [[gnu::noinline]] static void check_volatile(const access& made) {
    if (this_lane().stack.holds(made.address)) return;
    if (made.kind == use::volatile_write) polls::note_progress();
    flags::before(made, false);
    if (made.kind == use::volatile_write) return;
    // The read follows the hook, and another thread could set the flag in between.
    this_workgroup().acquire_later(made.address, flags::after);
  }

  static constexpr char no_argument = 0;
  static inline const void* host_argument_ = &no_argument;
  static constexpr bool needs_alignment = this_target().needs_alignment();
  static inline thread_local const void* last_address_ = nullptr;
  static inline thread_local unsigned repeats_ = 0;
};

/// What wavemma-cxx makes of memcpy, memmove and memset, for which g++ calls no hook.
[[gnu::noinline]] WAVEMMA_UNWATCHED inline void check_block(const void* to, const void* from,
                                                            std::size_t bytes) {
  plain_access::hook(from, bytes, use::read, false, __builtin_return_address(0));
  plain_access::hook(to, bytes, use::write, false, __builtin_return_address(0));
}
[[gnu::always_inline]] inline void* checked_memcpy(void* to, const void* from, std::size_t bytes) {
  check_block(to, from, bytes);
  return std::memcpy(to, from, bytes);
}
[[gnu::always_inline]] inline void* checked_memmove(void* to, const void* from, std::size_t bytes) {
  check_block(to, from, bytes);
  return std::memmove(to, from, bytes);
}
[[gnu::always_inline]] inline void* checked_memset(void* to, int value, std::size_t bytes) {
  check_block(to, nullptr, bytes);
  return std::memset(to, value, bytes);
}

}  // namespace wavemma::detail::model

#if defined(WAVEMMA_MODEL_HOOKS)

// Weak, since every file has them, and so that the optimiser assumes nothing of them.
#define WAVEMMA_HOOK extern "C" __attribute__((weak, used)) WAVEMMA_UNWATCHED
#define WAVEMMA_CALL(hook, address, bytes, kind, ...)                                           \
  wavemma::detail::model::plain_access::hook(address, bytes, wavemma::detail::model::use::kind, \
                                             __VA_ARGS__)
#define WAVEMMA_CALLER __builtin_return_address(0)

// Without declarations, -Wmissing-declarations would object.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wmissing-prototypes"
#endif

#define WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, bytes)                      \
  WAVEMMA_HOOK void prefix##read##bytes(void* at) {                         \
    WAVEMMA_CALL(hook, at, bytes, read, is_aligned, WAVEMMA_CALLER);        \
  }                                                                         \
  WAVEMMA_HOOK void prefix##write##bytes(void* at) {                        \
    WAVEMMA_CALL(hook, at, bytes, write, is_aligned, WAVEMMA_CALLER);       \
  }                                                                         \
  WAVEMMA_HOOK void prefix##volatile_read##bytes(void* at) {                \
    WAVEMMA_CALL(volatile_hook, at, bytes, volatile_read, WAVEMMA_CALLER);  \
  }                                                                         \
  WAVEMMA_HOOK void prefix##volatile_write##bytes(void* at) {               \
    WAVEMMA_CALL(volatile_hook, at, bytes, volatile_write, WAVEMMA_CALLER); \
  }
#define WAVEMMA_ALL_SIZES(prefix, is_aligned) \
  WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, 1)  \
  WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, 2)  \
  WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, 4)  \
  WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, 8)  \
  WAVEMMA_PLAIN_HOOKS(prefix, is_aligned, 16)
WAVEMMA_ALL_SIZES(__tsan_, true)

#if defined(__clang__)
WAVEMMA_ALL_SIZES(__tsan_unaligned_, false)

WAVEMMA_HOOK void* __tsan_memmove(void* to, const void* from, std::size_t bytes) {
  WAVEMMA_CALL(hook, from, bytes, read, false, WAVEMMA_CALLER);
  WAVEMMA_CALL(hook, to, bytes, write, false, WAVEMMA_CALLER);
  return std::memmove(to, from, bytes);
}
extern "C" __attribute__((weak, alias("__tsan_memmove"))) void* __tsan_memcpy(void*, const void*,
                                                                              std::size_t);
WAVEMMA_HOOK void* __tsan_memset(void* to, int value, std::size_t bytes) {
  WAVEMMA_CALL(hook, to, bytes, write, false, WAVEMMA_CALLER);
  return std::memset(to, value, bytes);
}
WAVEMMA_HOOK void __tsan_vptr_read(void* /*at*/) {}
#else
WAVEMMA_HOOK void __tsan_read_range(void* at, long bytes) {
  WAVEMMA_CALL(hook, at, static_cast<std::size_t>(bytes), read, false, WAVEMMA_CALLER);
}
WAVEMMA_HOOK void __tsan_write_range(void* at, long bytes) {
  WAVEMMA_CALL(hook, at, static_cast<std::size_t>(bytes), write, false, WAVEMMA_CALLER);
}
#endif

WAVEMMA_HOOK void __tsan_init() { wavemma::detail::model::sees_plain_accesses = true; }
WAVEMMA_HOOK void __tsan_vptr_update(void* /*at*/, void* /*value*/) {}
WAVEMMA_HOOK void __tsan_func_entry(void* /*caller*/) {}
WAVEMMA_HOOK void __tsan_func_exit(void* /*unused*/) {}

WAVEMMA_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}
WAVEMMA_HOOK void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (order >= __ATOMIC_RELEASE && wavemma::detail::model::in_kernel_code()) {
    wavemma::detail::model::flags::fence();
  }
}

// These replace the atomic builtins, and so must do their work too.
#define WAVEMMA_ATOMIC_HOOK(T, kind, old_value, changed)                                          \
  T old{};                                                                                        \
  WAVEMMA_CALL(atomic_hook, at, sizeof(T), kind, order, WAVEMMA_CALLER, [&]() WAVEMMA_UNWATCHED { \
    old = old_value;                                                                              \
    return changed;                                                                               \
  });
#define WAVEMMA_UPDATE_HOOK(bits, T, name, builtin, kind)                              \
  WAVEMMA_HOOK T __tsan_atomic##bits##_##name(volatile void* at, T value, int order) { \
    auto* const word = static_cast<volatile T*>(at);                                   \
    WAVEMMA_ATOMIC_HOOK(T, kind, builtin(word, value, __ATOMIC_SEQ_CST), *word != old) \
    return old;                                                                        \
  }
#define WAVEMMA_SWAP_HOOK(T, expected)                                                            \
  WAVEMMA_ATOMIC_HOOK(T, atomic_swap,                                                             \
                      __sync_val_compare_and_swap(static_cast<volatile T*>(at), expected, value), \
                      old == expected && old != value)
#if defined(__clang__)
#define WAVEMMA_SWAP_HOOKS(bits, T)                                                        \
  WAVEMMA_HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile void* at, T expected, \
                                                            T value, int order, int) {     \
    WAVEMMA_SWAP_HOOK(T, expected)                                                         \
    return old;                                                                            \
  }
#else
#define WAVEMMA_SWAP_HOOK_NAMED(name, T)                                               \
  WAVEMMA_HOOK bool name(volatile void* at, void* expected, T value, int order, int) { \
    const T wanted = *static_cast<T*>(expected);                                       \
    WAVEMMA_SWAP_HOOK(T, wanted)                                                       \
    *static_cast<T*>(expected) = old;                                                  \
    return old == wanted;                                                              \
  }
#define WAVEMMA_SWAP_HOOKS(bits, T)                                         \
  WAVEMMA_SWAP_HOOK_NAMED(__tsan_atomic##bits##_compare_exchange_strong, T) \
  WAVEMMA_SWAP_HOOK_NAMED(__tsan_atomic##bits##_compare_exchange_weak, T)
#endif
#define WAVEMMA_ATOMIC_HOOKS(bits, T)                                                       \
  WAVEMMA_HOOK T __tsan_atomic##bits##_load(const volatile void* at, int order) {           \
    const auto* const word = static_cast<const volatile T*>(at);                            \
    WAVEMMA_ATOMIC_HOOK(T, atomic_read, __atomic_load_n(word, __ATOMIC_SEQ_CST), false)     \
    return old;                                                                             \
  }                                                                                         \
  WAVEMMA_UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n, atomic_swap)                  \
  WAVEMMA_HOOK void __tsan_atomic##bits##_store(volatile void* at, T value, int order) {    \
    auto* const word = static_cast<volatile T*>(at);                                        \
    WAVEMMA_ATOMIC_HOOK(T, atomic_swap, __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST), \
                        old != value)                                                       \
  }                                                                                         \
  WAVEMMA_UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add, atomic)                       \
  WAVEMMA_UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub, atomic)                       \
  WAVEMMA_UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and, atomic_bound)                 \
  WAVEMMA_UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or, atomic_bound)                   \
  WAVEMMA_UPDATE_HOOK(bits, T, fetch_xor, __atomic_fetch_xor, atomic)                       \
  WAVEMMA_SWAP_HOOKS(bits, T)
WAVEMMA_ATOMIC_HOOKS(8, std::uint8_t)
WAVEMMA_ATOMIC_HOOKS(16, std::uint16_t)
WAVEMMA_ATOMIC_HOOKS(32, std::uint32_t)
WAVEMMA_ATOMIC_HOOKS(64, std::uint64_t)

#pragma GCC diagnostic pop

#undef WAVEMMA_ALL_SIZES
#undef WAVEMMA_ATOMIC_HOOK
#undef WAVEMMA_ATOMIC_HOOKS
#undef WAVEMMA_CALL
#undef WAVEMMA_CALLER
#undef WAVEMMA_HOOK
#undef WAVEMMA_PLAIN_HOOKS
#undef WAVEMMA_SWAP_HOOK
#undef WAVEMMA_SWAP_HOOK_NAMED
#undef WAVEMMA_SWAP_HOOKS
#undef WAVEMMA_UPDATE_HOOK

#endif
