// Atomics, fences and clocks: what a kernel calls while it waits for another. Lanes are not
// preempted, so these let the others run now and then.
#pragma once

#include <wavemma_model/lanes.hpp>

#include <chrono>
#include <type_traits>

namespace wavemma::detail::model {

inline void yield_sometimes() {
  static thread_local unsigned calls = 0;
  if (++calls % 64 == 0 && workgroup::current != nullptr) yield();
}

/// Atomically replaces a value with `change(old)`, and returns the old one.
template <class T, class Change>
T update(T* address, Change change) {
  using bits = unsigned_of<sizeof(T)>;
  yield_sometimes();
  auto* const word = reinterpret_cast<bits*>(address);
  bits old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, bit_cast<bits, T>(change(bit_cast<T>(old))), true,
                                      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
  }
  return bit_cast<T>(old);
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

#define WAVEMMA_ATOMIC(name, kind, result)                                        \
  template <class T>                                                              \
  T name(T* address, wavemma::detail::model::atomic_##kind<T> value) {            \
    using wavemma::detail::model::wrapping;                                       \
    return wavemma::detail::model::update(                                        \
        address, [=]([[maybe_unused]] T old) { return static_cast<T>(result); }); \
  }                                                                               \
  template <class T>                                                              \
  T name##_system(T* address, wavemma::detail::model::atomic_##kind<T> value) {   \
    return name<T>(address, value);                                               \
  }
WAVEMMA_ATOMIC(atomicAdd, number, wrapping(old) + wrapping(value))
WAVEMMA_ATOMIC(atomicSub, number, wrapping(old) - wrapping(value))
WAVEMMA_ATOMIC(atomicExch, number, value)
WAVEMMA_ATOMIC(atomicMin, number, value < old ? value : old)
WAVEMMA_ATOMIC(atomicMax, number, value > old ? value : old)
WAVEMMA_ATOMIC(atomicAnd, integer, value& old)
WAVEMMA_ATOMIC(atomicOr, integer, value | old)
WAVEMMA_ATOMIC(atomicXor, integer, value ^ old)
WAVEMMA_ATOMIC(atomicInc, counter, old >= value ? 0 : old + 1)
WAVEMMA_ATOMIC(atomicDec, counter, old == 0 || old > value ? value : old - 1)
#undef WAVEMMA_ATOMIC

template <class T>
T atomicCAS(T* address, wavemma::detail::model::atomic_number<T> expected,
            wavemma::detail::model::atomic_number<T> value) {
  using bits = wavemma::detail::unsigned_of<sizeof(T)>;
  using wavemma::detail::bit_cast;
  return wavemma::detail::model::update(address, [=](T old) {
    return bit_cast<bits>(old) == bit_cast<bits>(expected) ? value : old;
  });
}

inline float unsafeAtomicAdd(float* address, float value) { return atomicAdd(address, value); }
inline double unsafeAtomicAdd(double* address, double value) { return atomicAdd(address, value); }

inline void __threadfence() {
  wavemma::detail::model::yield_sometimes();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

inline long long clock64() {
  wavemma::detail::model::yield_sometimes();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
