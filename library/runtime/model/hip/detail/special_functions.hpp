// The functions of the device's maths library that the C library lacks, in long double. They are
// templates, which give way to those that newer C libraries have.
#pragma once

#include <wavemma/support/utility.hpp>

#include <math.h>

#include <cstdint>

namespace wavemma::detail::model::special {

using real = long double;

/// The least double from 0 to 28 at which a rising function reaches `goal`.
template <class Rising>
real solve(Rising function, real goal) {
  std::uint64_t low = 0;
  for (auto high = detail::bit_cast<std::uint64_t>(28.0); low < high;) {
    const std::uint64_t middle = low + ((high - low) / 2);
    if (function(detail::bit_cast<double>(middle)) < goal) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return detail::bit_cast<double>(low);
}

/// The x >= 0 with erf(x) = y, given 1 - y too, since one of the two has all the digits.
template <class = void>
real inverse_erf(real y, real rest) {
  if (!(rest > 0)) return rest == 0 ? INFINITY : NAN;
  return y < rest ? solve(erfl, y) : solve([](real x) { return -erfcl(x); }, -rest);
}

template <class = void>
real inverse_erfc(real y) {
  return y > 1 ? -inverse_erf(y - 1, 2 - y) : inverse_erf(1 - y, y);
}

template <class = void>
real scaled_erfc(real x) {
  if (x < 100) return expl(x * x) * erfcl(x);
  real series = 1;
  for (int n = 9; n > 0; n -= 2) series = 1 - (n * series / (2 * x * x));
  return series / (x * sqrtl(acosl(-1)));
}

/// The modified Bessel function of order 0 or 1.
template <class = void>
real bessel(int order, real x) {
  real term = order == 0 ? 1 : x / 2;
  real sum = 0;
  for (int n = 1; isfinite(sum) && sum + term != sum; ++n) {
    sum += term;
    term *= x * x / (4 * n * (n + order));
  }
  return sum;
}

template <class = void>
real sine_of_half_turns(real x) {
  int turns = 0;
  const real rest = remquol(x, 1, &turns);
  return sinl(acosl(-1) * (turns % 2 == 0 || rest == 0 ? rest : -rest));
}

template <class T>
real length(int count, const T* parts) {
  real sum = 0;
  for (int i = 0; i < count; ++i) sum = hypotl(sum, parts[i]);
  return sum;
}

}  // namespace wavemma::detail::model::special

#define WAVEMMA_SPECIAL(name, result)                   \
  template <class T>                                    \
  auto name(T number) -> decltype(sqrt(number)) {       \
    using namespace wavemma::detail::model::special;    \
    const real x = number;                              \
    return static_cast<decltype(sqrt(number))>(result); \
  }                                                     \
  template <class = void>                               \
  float name##f(float x) {                              \
    return name<float>(x);                              \
  }
WAVEMMA_SPECIAL(rcbrt, 1 / cbrtl(x))
WAVEMMA_SPECIAL(sinpi, sine_of_half_turns(x))
WAVEMMA_SPECIAL(cospi, sine_of_half_turns(0.5L - fabsl(remainderl(x, 2))))
WAVEMMA_SPECIAL(erfinv, copysignl(inverse_erf(fabsl(x), 1 - fabsl(x)), x))
WAVEMMA_SPECIAL(erfcinv, inverse_erfc(x))
WAVEMMA_SPECIAL(erfcx, scaled_erfc(x))
WAVEMMA_SPECIAL(normcdf, erfcl(-x / sqrtl(2)) / 2)
WAVEMMA_SPECIAL(normcdfinv, 0 - (sqrtl(2) * inverse_erfc(2 * x)))
WAVEMMA_SPECIAL(cyl_bessel_i0, bessel(0, x))
WAVEMMA_SPECIAL(cyl_bessel_i1, bessel(1, x))
#undef WAVEMMA_SPECIAL

#define WAVEMMA_NORMS(T, f)                                                       \
  template <class = void>                                                         \
  T norm##f(int count, const T* parts) {                                          \
    return static_cast<T>(wavemma::detail::model::special::length(count, parts)); \
  }                                                                               \
  template <class = void>                                                         \
  T norm4d##f(T a, T b, T c, T d) {                                               \
    const T parts[] = {a, b, c, d};                                               \
    return norm##f(4, &parts[0]);                                                 \
  }                                                                               \
  template <class = void>                                                         \
  T norm3d##f(T a, T b, T c) {                                                    \
    return norm4d##f(a, b, c, 0);                                                 \
  }                                                                               \
  template <class = void>                                                         \
  T rnorm##f(int count, const T* parts) {                                         \
    return 1 / norm##f(count, parts);                                             \
  }                                                                               \
  template <class = void>                                                         \
  T rnorm4d##f(T a, T b, T c, T d) {                                              \
    return 1 / norm4d##f(a, b, c, d);                                             \
  }                                                                               \
  template <class = void>                                                         \
  T rnorm3d##f(T a, T b, T c) {                                                   \
    return rnorm4d##f(a, b, c, 0);                                                \
  }                                                                               \
  template <class = void>                                                         \
  T rhypot##f(T a, T b) {                                                         \
    return rnorm3d##f(a, b, 0);                                                   \
  }                                                                               \
  template <class = void>                                                         \
  void sincospi##f(T x, T* sine, T* cosine) {                                     \
    *sine = sinpi(x);                                                             \
    *cosine = cospi(x);                                                           \
  }
WAVEMMA_NORMS(float, f)
WAVEMMA_NORMS(double, )
#undef WAVEMMA_NORMS
