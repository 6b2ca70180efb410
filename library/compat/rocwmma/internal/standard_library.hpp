// What rocWMMA adds to the standard library, and repeats from it.
#pragma once

#include <rocwmma/internal/types.hpp>

#include <iosfwd>
#include <limits>
#include <type_traits>
#include <utility>

namespace wavemma::detail::roc {

/// `std::numeric_limits`, from the format of a float of 32 bits or fewer.
template <class T>
class float_limits : public std::numeric_limits<float> {
  static constexpr format_info info = describe(format_of<T>);
  static constexpr int mantissa = info.mantissa_bits;
  static constexpr int bias = info.bias;
  static constexpr int unused = info.bits - 1 - info.exponent_bits - mantissa;
  static constexpr uint32_t sign = 1U << (info.exponent_bits + mantissa);
  static constexpr auto largest = static_cast<uint32_t>(largest_code(format_of<T>));

  // In every coding, the code after the largest number is infinity or else NaN.
  WAVEMMA_CONSTEXPR static T coded(uint32_t code) {
    return bit_cast<T>(static_cast<unsigned_of<sizeof(T)>>(code << unused));
  }

 public:
  static constexpr bool has_infinity = info.kind == coding::ieee;
  static constexpr bool has_signaling_NaN = has_infinity;
  static constexpr bool is_iec559 = format_of<T> == format::f16;
  static constexpr int digits = mantissa + 1;
  static constexpr int min_exponent = 2 - bias;
  static constexpr int max_exponent = static_cast<int>(largest >> mantissa) - bias + 1;
  // log10(2) is 0.301.
  static constexpr int digits10 = mantissa * 301 / 1000;
  static constexpr int max_digits10 = 2 + (digits * 301 / 1000);
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;

  WAVEMMA_CONSTEXPR static T denorm_min() { return coded(1); }
  WAVEMMA_CONSTEXPR static T min() { return coded(1U << mantissa); }
  WAVEMMA_CONSTEXPR static T max() { return coded(largest); }
  WAVEMMA_CONSTEXPR static T lowest() { return coded(sign | largest); }
  WAVEMMA_CONSTEXPR static T epsilon() { return coded((bias - mantissa) << mantissa); }
  WAVEMMA_CONSTEXPR static T round_error() { return coded((bias - 1) << mantissa); }
  WAVEMMA_CONSTEXPR static T infinity() { return coded(largest + 1); }
  WAVEMMA_CONSTEXPR static T quiet_NaN() {
    return coded(largest + 1 + (has_infinity ? 1U << (mantissa - 1) : 0));
  }
  WAVEMMA_CONSTEXPR static T signaling_NaN() { return coded(largest + (has_infinity ? 2 : 1)); }
};

}  // namespace wavemma::detail::roc

#define WAVEMMA_LIMITS(type)                                                                       \
  template <>                                                                                      \
  class numeric_limits<rocwmma::type> : public wavemma::detail::roc::float_limits<rocwmma::type> { \
  }
// NOLINTBEGIN(bugprone-std-namespace-modification): programs expect these of rocWMMA.
namespace std {
#if !WAVEMMA_HAS_FLOAT16 || !defined(__STDCPP_FLOAT16_T__)
WAVEMMA_LIMITS(float16_t);
#endif
#if !ROCWMMA_NO_HALF
WAVEMMA_LIMITS(hfloat16_t);
#endif
WAVEMMA_LIMITS(bfloat16_t);
WAVEMMA_LIMITS(xfloat32_t);
WAVEMMA_LIMITS(float8_t);
WAVEMMA_LIMITS(bfloat8_t);
WAVEMMA_LIMITS(float8_fnuz_t);
WAVEMMA_LIMITS(bfloat8_fnuz_t);

// `_Float16` has no namespace, so anywhere but here a nearer operator<< would hide this one.
// A template, so that it needs no <ostream> and gives way to a program's own.
template <class Char, class Traits, class Half,
          wavemma::detail::enable_if<wavemma::detail::format_of<Half> ==
                                     wavemma::detail::format::f16> = 0>
basic_ostream<Char, Traits>& operator<<(basic_ostream<Char, Traits>& stream, const Half& value) {
  return stream << wavemma::convert<float>(value);
}
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
#undef WAVEMMA_LIMITS

namespace rocwmma {

using std::bool_constant;
using std::conditional;
using std::conditional_t;
using std::decay;
using std::decay_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::forward;
using std::integral_constant;
using std::is_arithmetic;
using std::is_arithmetic_v;
using std::is_convertible;
using std::is_convertible_v;
using std::is_floating_point;
using std::is_floating_point_v;
using std::is_integral;
using std::is_integral_v;
using std::is_same;
using std::is_same_v;
using std::is_signed;
using std::is_signed_v;
using std::move;
using std::numeric_limits;
using std::remove_const_t;
using std::remove_cv_t;
using std::remove_pointer_t;
using std::remove_reference_t;
using std::true_type;

}  // namespace rocwmma
