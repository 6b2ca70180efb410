// Plain accesses. wavemma-cxx compiles with ThreadSanitizer's instrumentation, which calls a hook
// before each one, but links no sanitizer: the hooks are these.
#pragma once

#include <wavemma_model/casts.hpp>
#include <wavemma_model/plain_access.hpp>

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

#if defined(WAVEMMA_MODEL_ALIGNMENT_HOOK)
// The hooks above know nothing of types, and see a vector only after the optimiser has split it.
WAVEMMA_HOOK void __ubsan_handle_type_mismatch_v1(void* facts, void* at) {
  struct mismatch {
    const char* file;
    std::uint32_t line, column;
    const void* type;
    std::uint8_t log_alignment;
    std::uint8_t kind;  // 0 for a load and 1 for a store. The others only form a reference.
  };
  const auto& found = *static_cast<const mismatch*>(facts);
  const std::size_t alignment = std::size_t{1} << found.log_alignment;
  if (found.kind == 0) WAVEMMA_CALL(misaligned_hook, at, alignment, read, WAVEMMA_CALLER);
  if (found.kind == 1) WAVEMMA_CALL(misaligned_hook, at, alignment, write, WAVEMMA_CALLER);
}
#endif

#if defined(WAVEMMA_MODEL_CAST_HOOK)
WAVEMMA_HOOK void __ubsan_handle_float_cast_overflow(void* facts, void* bits) {
  namespace model = wavemma::detail::model;
  model::check_cast(*static_cast<const model::cast_facts*>(facts),
                    reinterpret_cast<std::uintptr_t>(bits));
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
#define WAVEMMA_ATOMIC_HOOK(T, kind, old_value, changed)                      \
  T old{};                                                                    \
  WAVEMMA_CALL(atomic_hook, at, sizeof(T), kind, order, WAVEMMA_CALLER, &old, \
               [&]() WAVEMMA_UNWATCHED {                                      \
                 old = old_value;                                             \
                 return changed;                                              \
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
