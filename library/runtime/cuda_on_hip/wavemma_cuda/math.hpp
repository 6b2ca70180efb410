// Mathematics that HIP lacks on the host, or does in another type. The model has its own.
#pragma once

#if defined(__HIP__)

#include <wavemma/support/attributes.hpp>

#include <cmath>
#include <type_traits>

// HIP's min and max take two different types as doubles on the device, and any two as ints on the
// host. The attribute prefers ours to those, but not to a function whose parameters have one type.
#define WAVEMMA_EXTREME(name, wins)                                                              \
  template <class A, class B, class T = std::common_type_t<A, B>,                                \
            std::enable_if_t<                                                                    \
                std::is_arithmetic_v<T> && std::is_scalar_v<A> && std::is_scalar_v<B>, int> = 0> \
  __attribute__((enable_if(true, ""))) WAVEMMA_CONSTEXPR T name(A first, B second) {             \
    const auto a = static_cast<T>(first);                                                        \
    const auto b = static_cast<T>(second);                                                       \
    if constexpr (std::is_floating_point_v<T>) {                                                 \
      return static_cast<T>(__builtin_f##name(a, b));                                            \
    } else {                                                                                     \
      return b wins a ? b : a;                                                                   \
    }                                                                                            \
  }
WAVEMMA_EXTREME(min, <)
WAVEMMA_EXTREME(max, >)
#undef WAVEMMA_EXTREME

// Templates give way to the functions of these names in newer C libraries.
template <class = void>
__host__ float rsqrtf(float x) {
  return 1 / std::sqrt(x);
}
template <class Real>
__host__ auto rsqrt(Real x) -> decltype(std::sqrt(x)) {
  return 1 / std::sqrt(x);
}

#endif
