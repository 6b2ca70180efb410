// Mathematics that HIP lacks on the host, or does in another type. The model has most of it.
#pragma once

#include <wavemma/support/attributes.hpp>

#include <cmath>
#include <type_traits>

#if defined(__HIP__)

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

namespace wavemma::detail {

/// Whether `Small` is a class such as half, which has no common type with `Real` because each
/// converts to the other.
template <class Small, class Real>
inline constexpr bool is_small_real =
    std::conjunction_v<std::is_class<Small>, std::is_floating_point<Real>,
                       std::is_convertible<Small, Real>, std::is_convertible<Real, Small>>;

}  // namespace wavemma::detail

// CUDA's min and max are overloads for float and double, so the half is what converts.
#define WAVEMMA_EXTREME(name)                                                                   \
  template <class A, class B, std::enable_if_t<wavemma::detail::is_small_real<A, B>, char> = 0> \
  WAVEMMA_HOST_DEVICE B name(A a, B b) {                                                        \
    return ::name(static_cast<B>(a), b);                                                        \
  }                                                                                             \
  template <class A, class B, std::enable_if_t<wavemma::detail::is_small_real<B, A>, char> = 0> \
  WAVEMMA_HOST_DEVICE A name(A a, B b) {                                                        \
    return ::name(a, static_cast<A>(b));                                                        \
  }
WAVEMMA_EXTREME(min)
WAVEMMA_EXTREME(max)
#undef WAVEMMA_EXTREME
