// Atomics, fences and clocks: what a kernel calls while it waits for another. Lanes are not
// preempted, so these let the others run now and then.
#pragma once

#include <wavemma_model/flags.hpp>

#include <chrono>
#include <type_traits>

namespace wavemma::detail::model {

/// Atomically replaces a value with `change(old)`, and returns the old one.
template <class T, class Change>
T update(const char* name, call_site site, use kind, T* address, Change change) {
  using bits = unsigned_of<sizeof(T)>;
  auto* const word = reinterpret_cast<bits*>(address);
  const bool in_kernel = workgroup::current != nullptr;
  if (in_kernel) {
    const access made{reinterpret_cast<const char*>(word), sizeof(T), kind,
                      places::of_call(name, site), this_lane().id};
    require_aligned(made, sizeof(T));
    flags::before(made, false);
  }
  const own_accesses own;
  bits old = __atomic_load_n(word, __ATOMIC_RELAXED);
  bits fresh = 0;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    fresh = detail::bit_cast<bits, T>(change(detail::bit_cast<T>(old)));
  } while (
      !__atomic_compare_exchange_n(word, &old, fresh, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  if (in_kernel) {
    replay::of_this_thread().note_replaced(word, &old, fresh != old);
    flags::after(word);
  }
  if (fresh != old) polls::note_progress();
  return detail::bit_cast<T>(old);
}

// The types that an atomic takes. As parameters they are not deduced, so operands convert.
template <class T>
using atomic_number = std::enable_if_t<std::is_arithmetic_v<T> && sizeof(T) >= 4, T>;
template <class T>
using atomic_integer = std::enable_if_t<std::is_integral_v<T> && sizeof(T) >= 4, T>;
template <class T>
using atomic_counter = std::enable_if_t<std::is_same_v<T, unsigned>, T>;

/// Integer atomics wrap around.
template <class T>
auto wrapping(T value) {
  return static_cast<conditional<std::is_integral_v<T>, unsigned_of<sizeof(T)>, T>>(value);
}

}  // namespace wavemma::detail::model

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

#define WAVEMMA_ATOMIC(name, type, kind, result)                                              \
  template <class T>                                                                          \
  T name(T* address, wavemma::detail::model::atomic_##type<T> value, WAVEMMA_SITE) {          \
    namespace model = wavemma::detail::model;                                                 \
    using model::wrapping;                                                                    \
    return model::update(#name, site, model::use::kind, address,                              \
                         [=]([[maybe_unused]] T old) { return static_cast<T>(result); });     \
  }                                                                                           \
  template <class T>                                                                          \
  T name##_system(T* address, wavemma::detail::model::atomic_##type<T> value, WAVEMMA_SITE) { \
    return name<T>(address, value, site);                                                     \
  }
WAVEMMA_ATOMIC(atomicAdd, number, atomic, wrapping(old) + wrapping(value))
WAVEMMA_ATOMIC(atomicSub, number, atomic, wrapping(old) - wrapping(value))
WAVEMMA_ATOMIC(atomicExch, number, atomic_swap, value)
WAVEMMA_ATOMIC(atomicMin, number, atomic_bound, value < old ? value : old)
WAVEMMA_ATOMIC(atomicMax, number, atomic_bound, value > old ? value : old)
WAVEMMA_ATOMIC(atomicAnd, integer, atomic_bound, value& old)
WAVEMMA_ATOMIC(atomicOr, integer, atomic_bound, value | old)
WAVEMMA_ATOMIC(atomicXor, integer, atomic, value ^ old)
WAVEMMA_ATOMIC(atomicInc, counter, atomic, old >= value ? 0 : old + 1)
WAVEMMA_ATOMIC(atomicDec, counter, atomic, old == 0 || old > value ? value : old - 1)
#undef WAVEMMA_ATOMIC

template <class T>
T atomicCAS(T* address, wavemma::detail::model::atomic_number<T> expected,
            wavemma::detail::model::atomic_number<T> value, WAVEMMA_SITE) {
  using bits = wavemma::detail::unsigned_of<sizeof(T)>;
  using wavemma::detail::bit_cast;
  return wavemma::detail::model::update(
      "atomicCAS", site, wavemma::detail::model::use::atomic_swap, address, [=](T old) {
        return wavemma::detail::bit_cast<bits>(old) == wavemma::detail::bit_cast<bits>(expected)
                   ? value
                   : old;
      });
}

template <class T>
T atomicCAS_system(T* address, wavemma::detail::model::atomic_number<T> expected,
                   wavemma::detail::model::atomic_number<T> value, WAVEMMA_SITE) {
  return atomicCAS<T>(address, expected, value, site);
}

inline float unsafeAtomicAdd(float* address, float value, WAVEMMA_SITE) {
  return atomicAdd(address, value, site);
}
inline double unsafeAtomicAdd(double* address, double value, WAVEMMA_SITE) {
  return atomicAdd(address, value, site);
}

#undef WAVEMMA_SITE

inline void __threadfence() { wavemma::detail::model::flags::fence(); }
inline void __threadfence_block() {
  wavemma::detail::model::flags::fence(wavemma::detail::model::reach::workgroup);
}
inline void __threadfence_system() { __threadfence(); }

inline long long clock64() {
  wavemma::detail::model::replay::of_this_thread().note_timing();
  wavemma::detail::model::polls::pause_sometimes();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
