// PTX's arithmetic and conversions on floats. Those of 16 bits or fewer are computed in f32, which
// has enough bits that rounding twice gives what rounding once would.
#pragma once

#include <wavemma_ptx/registers.hpp>

#include <cmath>

namespace wavemma::detail::ptx {

/// The exact value, as a float or a double.
template <class T>
WAVEMMA_DEVICE auto real(T a) {
  return detail::real_of(a);
}

template <class T>
WAVEMMA_DEVICE bool is_nan(T a) {
  return __builtin_isnan(ptx::real(a)) != 0;
}

template <class T>
inline constexpr reg sign_of = reg{1} << (width_of<T> - 1);

// Separate instructions round separately, so clang must not fuse these.
template <class T>
WAVEMMA_DEVICE auto sum(T a, T b) {
#if defined(__clang__)
#pragma clang fp contract(off)
#endif
  return ptx::real(a) + ptx::real(b);
}

template <class T>
WAVEMMA_DEVICE auto product(T a, T b) {
#if defined(__clang__)
#pragma clang fp contract(off)
#endif
  return ptx::real(a) * ptx::real(b);
}

template <class T>
WAVEMMA_DEVICE T negated(T a) {
  return ptx::value<T>(ptx::bits(a) ^ sign_of<T>);
}

template <class T>
WAVEMMA_DEVICE T magnitude(T a) {
  return ptx::value<T>(ptx::bits(a) & ~sign_of<T>);
}

/// a * b + c, or for 16 bits a float that rounds as that does.
template <class T>
WAVEMMA_DEVICE auto fused(T a, T b, T c) {
#if defined(WAVEMMA_AMD_DEVICE)
  if constexpr (is_same<T, f16>) {
    return __builtin_fmaf16(a, b, c);
  } else
#endif
      if constexpr (sizeof(T) > 2) {
    return std::fma(a, b, c);
  } else {
    // The product is exact. An inexact sum is made odd, so that it cannot pass for a tie.
    const float p = ptx::product(a, b);
    const float q = ptx::real(c);
    const float total = std::fma(ptx::real(a), ptx::real(b), q);
    const float from_q = total - p;
    const float lost = (p - (total - from_q)) + (q - from_q);
    const reg code = ptx::bits(total);
    if (code % 2 != 0 || !__builtin_islessgreater(lost, 0.0F)) return total;
    return ptx::value<float>((lost < 0) == (total < 0) ? code + 1 : code - 1);
  }
}

/// min or max, in which -0 is less than +0.
template <bool IsMax, bool NanWins = false, class T>
WAVEMMA_DEVICE auto extreme(T a, T b) {
  const auto x = ptx::real(a);
  const auto y = ptx::real(b);
  if (NanWins && __builtin_isunordered(x, y)) return x + y;
#if defined(WAVEMMA_MODEL)
  // The C library may return either zero, and a signalling NaN.
  if (x == y) return std::signbit(x) == IsMax ? y : x;
  return ptx::is_nan(y) || (IsMax ? x > y : x < y) ? x : y;
#else
  return IsMax ? std::fmax(x, y) : std::fmin(x, y);
#endif
}

// What the modifiers .ftz, .sat, .relu and .satfinite do.

template <class T>
WAVEMMA_DEVICE T flushed(T a) {
  constexpr reg least_normal = reg{1} << describe(format_of<T>).mantissa_bits;
  return ptx::bits(ptx::magnitude(a)) < least_normal ? ptx::value<T>(ptx::bits(a) & sign_of<T>) : a;
}

template <class T>
WAVEMMA_DEVICE T saturated(T a) {
  return ptx::real(a) > 1 ? wavemma::convert<T>(1) : (ptx::real(a) > 0 ? a : ptx::value<T>(0));
}

template <class T>
WAVEMMA_DEVICE T rectified(T a) {
  return ptx::real(a) <= 0 ? ptx::value<T>(0) : a;
}

template <class T>
WAVEMMA_DEVICE T finite(T a) {
  using code = float_code<format_of<T>>;
  const reg largest = (ptx::bits(a) & sign_of<T>) | (reg{code::largest} << code::spare_bits);
  return __builtin_isinf(ptx::real(a)) ? ptx::value<T>(largest) : a;
}

/// The library makes NaN of an infinity in E4M3, where .satfinite wants the largest number.
template <class T>
WAVEMMA_DEVICE float without_infinity(T a) {
  return ptx::finite(ptx::real(a));
}

enum class rounding : uint8_t { nearest, zero, down, up };

/// cvt to a float.
template <class To, rounding Mode, class From>
WAVEMMA_DEVICE To rounded(From a) {
  const To near = wavemma::convert<To>(a);
  if constexpr (Mode == rounding::nearest) {
    return near;
  } else {
    const double exact = __builtin_fabs(ptx::real(a));
    const double got = __builtin_fabs(ptx::real(near));
    const reg code = ptx::bits(near);
    const reg step = is_same<To, tf32> ? 1U << 13U : 1;
    const bool grows = Mode == ((code & sign_of<To>) != 0 ? rounding::down : rounding::up);
    if (grows && got < exact) return ptx::value<To>(code + step);
    return !grows && got > exact ? ptx::value<To>(code - step) : near;
  }
}

/// cvt.rna.tf32: ties go away from zero.
WAVEMMA_DEVICE tf32 rounded_away(float a) {
  const reg code = ptx::is_nan(a) ? 0x7FFFFFFF : ptx::bits(a) + 0x1000;
  return ptx::value<tf32>(code & ~reg{0x1FFF});
}

template <rounding Mode, class T>
WAVEMMA_DEVICE auto whole(T a) {
  const auto x = ptx::real(a);
  if constexpr (Mode == rounding::nearest) return std::rint(x);
  if constexpr (Mode == rounding::zero) return std::trunc(x);
  if constexpr (Mode == rounding::down) return std::floor(x);
  if constexpr (Mode == rounding::up) return std::ceil(x);
}

/// cvt to an integer, which saturates. NaN gives 0, or the top bit if either type has 64 bits.
template <class To, rounding Mode, class From>
WAVEMMA_DEVICE To to_integer(From a) {
  if ((sizeof(To) == 8 || sizeof(From) == 8) && ptx::is_nan(a)) return ptx::value<To>(sign_of<To>);
  return wavemma::convert<To>(ptx::whole<Mode>(a));
}

}  // namespace wavemma::detail::ptx
