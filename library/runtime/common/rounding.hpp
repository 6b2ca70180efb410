// The four roundings that CUDA's suffixes name. A directed result is the nearest one, moved by one
// step if the exact result lies on the wanted side of it.
#pragma once

#include <wavemma/numeric/types.hpp>

#include "supply.hpp"

#include <cmath>

namespace wavemma::detail::rounding {

enum class mode : uint8_t { rn, rz, rd, ru };

/// `error` has the sign of the exact result less `nearest`.
template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T directed(T nearest, double error) {
  using bits = unsigned_of<sizeof(T)>;
  const auto code = detail::bit_cast<bits>(nearest);
  const bool negative = (code >> ((8 * sizeof(T)) - 1)) != 0;
  const bool up = Mode == mode::ru || (Mode == mode::rz && negative);
  if (Mode == mode::rn || !(up ? error > 0 : error < 0)) return nearest;
  return detail::bit_cast<T>(static_cast<bits>(up == negative ? code - 1 : code + 1));
}

/// Saturates. NaN gives 0, or the top bit alone if either type has 64 bits, as in PTX.
template <mode Mode, class Integer, class Real>
WAVEMMA_HOST_DEVICE Integer to_integer(Real x) {
  constexpr auto low = static_cast<Integer>(smallest_integer(format_of<Integer>));
  constexpr auto high = static_cast<Integer>(largest_integer(format_of<Integer>));
  constexpr auto top_bit = static_cast<Integer>(wide_uint{1} << ((8 * sizeof(Integer)) - 1));
  if (__builtin_isnan(x)) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
  if constexpr (Mode == mode::rn) x = std::rint(x);
  if constexpr (Mode == mode::rd) x = std::floor(x);
  if constexpr (Mode == mode::ru) x = std::ceil(x);
  if (x <= static_cast<Real>(low)) return low;
  return x >= static_cast<Real>(high) ? high : static_cast<Integer>(x);
}

template <mode Mode, class To, class From>
WAVEMMA_HOST_DEVICE To to_real(From x) {
  const To nearest = wavemma::convert<To>(x);
  const auto value = wavemma::convert<double>(nearest);
  if constexpr (is_float(format_of<From>) || sizeof(From) < 8) {
    return directed<Mode>(nearest, static_cast<double>(x) - value);
  } else {
    const From low = x % 4096;  // Each part fits a double.
    return directed<Mode>(nearest,
                          (static_cast<double>(x - low) - value) + static_cast<double>(low));
  }
}

/// A number with the sign of a * b + c - d, for finite numbers of which d is 0 or near a * b + c.
template <class = void>
WAVEMMA_HOST_DEVICE double excess(double a, double b, double c, double d) {
  if (a == 0 || b == 0) return c - d;
  // Scaled, the product is near 1 and cannot underflow.
  const int a_scale = std::ilogb(a);
  const int b_scale = std::ilogb(b);
  a = std::ldexp(a, -a_scale);
  b = std::ldexp(b, -b_scale);
  if (c == d) return a * b;
  const int scale = a_scale + b_scale;
  const double product = std::fma(a, b, 0.0);
  // A tiny c counts only for its sign.
  const bool tiny = c != 0 && std::ilogb(c) < scale - 300;
  double parts[] = {std::fma(a, b, -product), product,
                    tiny ? std::copysign(0x1p-300, c) : std::ldexp(c, -scale),
                    -std::ldexp(d, -scale)};
  // Knuth's exact sums leave parts that do not overlap, the largest last.
  for (int last = 2; last < 4; ++last) {
    for (int i = 0; i < last; ++i) {
      const double sum = parts[last] + parts[i];
      const double taken = sum - parts[last];
      parts[i] = (parts[last] - (sum - taken)) + (parts[i] - taken);
      parts[last] = sum;
    }
  }
  double largest = 0;
  for (const double part : parts) largest = part != 0 ? part : largest;
  return largest;
}

template <class... T>
WAVEMMA_HOST_DEVICE bool finite(T... numbers) {
  return (... && __builtin_isfinite(numbers));
}

template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T multiply_add(T a, T b, T c) {
  const T nearest = std::fma(a, b, c);
  if (Mode == mode::rn || !rounding::finite(a, b, c)) return nearest;
  const double error = rounding::finite(nearest) ? excess(a, b, c, nearest) : -nearest;
  // Rounded down, opposite numbers sum to -0.
  if (Mode == mode::rd && nearest == 0 && error == 0) return -std::fma(-a, b, -c);
  return directed<Mode>(nearest, error);
}

template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T add(T a, T b) {
  WAVEMMA_NO_FUSING
  return Mode == mode::rn ? a + b : multiply_add<Mode>(a, T{1}, b);
}

template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T multiply(T a, T b) {
  WAVEMMA_NO_FUSING
  return Mode == mode::rn ? a * b : multiply_add<Mode>(a, b, std::copysign(T{0}, a * b));
}

template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T divide(T a, T b) {
  const T nearest = a / b;
  if (Mode == mode::rn || !rounding::finite(a, b) || b == 0) return nearest;
  if (!rounding::finite(nearest)) return directed<Mode>(nearest, -nearest);
  const double rest = excess(-nearest, b, a, 0);
  return directed<Mode>(nearest, b > 0 ? rest : -rest);
}

template <mode Mode, class T>
WAVEMMA_HOST_DEVICE T root(T a) {
  const T nearest = std::sqrt(a);
  if (Mode == mode::rn || !rounding::finite(nearest)) return nearest;
  return directed<Mode>(nearest, excess(-nearest, nearest, a, 0));
}

}  // namespace wavemma::detail::rounding

// The halves use these macros too.
#define WAVEMMA_EACH_ROUNDING(row, ...) \
  row(rn, __VA_ARGS__) row(rz, __VA_ARGS__) row(rd, __VA_ARGS__) row(ru, __VA_ARGS__)
#define WAVEMMA_ROUNDED(function, suffix, ...) \
  wavemma::detail::rounding::function<wavemma::detail::rounding::mode::suffix, __VA_ARGS__>

#define WAVEMMA_INTEGER_CAST(suffix, Real, real, Integer, integer)                     \
  WAVEMMA_SUPPLY Integer __##real##2##integer##_##suffix(Real x) {                     \
    return WAVEMMA_ROUNDED(to_integer, suffix, Integer)(wavemma::detail::value_of(x)); \
  }                                                                                    \
  WAVEMMA_SUPPLY Real __##integer##2##real##_##suffix(Integer x) {                     \
    return WAVEMMA_ROUNDED(to_real, suffix, Real)(x);                                  \
  }
#define WAVEMMA_INTEGER_CASTS(suffix, Real, real)          \
  WAVEMMA_INTEGER_CAST(suffix, Real, real, int, int)       \
  WAVEMMA_INTEGER_CAST(suffix, Real, real, unsigned, uint) \
  WAVEMMA_INTEGER_CAST(suffix, Real, real, long long, ll)  \
  WAVEMMA_INTEGER_CAST(suffix, Real, real, unsigned long long, ull)

#define WAVEMMA_ARITHMETIC(suffix, T, letter, fused)                                              \
  WAVEMMA_INTEGER_CASTS(suffix, T, T)                                                             \
  WAVEMMA_SUPPLY T __##letter##add_##suffix(T a, T b) {                                           \
    return WAVEMMA_ROUNDED(add, suffix, T)(a, b);                                                 \
  }                                                                                               \
  WAVEMMA_SUPPLY T __##letter##sub_##suffix(T a, T b) { return __##letter##add_##suffix(a, -b); } \
  WAVEMMA_SUPPLY T __##letter##mul_##suffix(T a, T b) {                                           \
    return WAVEMMA_ROUNDED(multiply, suffix, T)(a, b);                                            \
  }                                                                                               \
  WAVEMMA_SUPPLY T __##letter##div_##suffix(T a, T b) {                                           \
    return WAVEMMA_ROUNDED(divide, suffix, T)(a, b);                                              \
  }                                                                                               \
  WAVEMMA_SUPPLY T __##letter##rcp_##suffix(T a) { return __##letter##div_##suffix(T{1}, a); }    \
  WAVEMMA_SUPPLY T __##letter##sqrt_##suffix(T a) { return WAVEMMA_ROUNDED(root, suffix, T)(a); } \
  WAVEMMA_SUPPLY T __##fused##_##suffix(T a, T b, T c) {                                          \
    return WAVEMMA_ROUNDED(multiply_add, suffix, T)(a, b, c);                                     \
  }
WAVEMMA_EACH_ROUNDING(WAVEMMA_ARITHMETIC, float, f, fmaf)
WAVEMMA_EACH_ROUNDING(WAVEMMA_ARITHMETIC, double, d, fma)
#undef WAVEMMA_ARITHMETIC

#define WAVEMMA_SINGLE(suffix, T)                      \
  WAVEMMA_SUPPLY T __double2float_##suffix(double x) { \
    return WAVEMMA_ROUNDED(to_real, suffix, T)(x);     \
  }                                                    \
  WAVEMMA_SUPPLY T __fmaf_ieee_##suffix(T a, T b, T c) { return __fmaf_##suffix(a, b, c); }
WAVEMMA_EACH_ROUNDING(WAVEMMA_SINGLE, float)
#undef WAVEMMA_SINGLE

WAVEMMA_SUPPLY float __frsqrt_rn(float x) { return static_cast<float>(1 / std::sqrt(double{x})); }
WAVEMMA_SUPPLY float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
