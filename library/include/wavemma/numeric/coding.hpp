// Between numbers and the codes of narrow formats, rounding to nearest even.
#pragma once

#include <wavemma/numeric/format.hpp>

namespace wavemma::detail {

/// The constants of float format F. A code is sign, exponent and mantissa, from bit 0 up.
template <format F>
struct float_code {
  static constexpr coding kind = describe(F).kind;
  static constexpr int mantissa_bits = describe(F).mantissa_bits;
  static constexpr int bias = describe(F).bias;
  static constexpr int sign_bit = describe(F).exponent_bits + mantissa_bits;
  static constexpr uint32_t sign = 1U << sign_bit;
  static constexpr uint32_t largest = static_cast<uint32_t>(largest_code(F));
  static constexpr uint32_t nan = kind == coding::zero_nan ? sign : sign - 1;
  static constexpr uint32_t infinity = kind == coding::finite ? largest : largest + 1;
  // As in HIP and CUDA, formats of 8 bits or fewer saturate.
  static constexpr uint32_t overflow = bits_of(F) > 8 ? infinity : largest;
  // xf32 stands in the top bits of an f32.
  static constexpr int spare_bits = greater(bits_of(F) - sign_bit - 1, 0);
};

/// Rounds the magnitude of a finite float or double. The result may be past the largest code.
template <class Bits>
WAVEMMA_CONSTEXPR Bits round_magnitude(Bits magnitude, int mantissa_bits, int bias) {
  constexpr int wide_mantissa = sizeof(Bits) == 8 ? 52 : 23;
  constexpr int wide_bias = sizeof(Bits) == 8 ? 1023 : 127;
  const int wide_exponent = greater(static_cast<int>(magnitude >> wide_mantissa), 1);
  const Bits significand = magnitude - (static_cast<Bits>(wide_exponent - 1) << wide_mantissa);
  const int exponent = wide_exponent - wide_bias + bias;
  const int shift =
      lesser(wide_mantissa - mantissa_bits + greater(1 - exponent, 0), wide_mantissa + 2);
  const Bits odd = (significand >> shift) & 1U;
  const Bits rounded = (significand + (Bits{1} << (shift - 1)) - 1 + odd) >> shift;
  // The significand's leading one, and any carry from rounding, add to the exponent.
  return (static_cast<Bits>(greater(exponent - 1, 0)) << mantissa_bits) + rounded;
}

template <format F, class Wide>
WAVEMMA_CONSTEXPR uint32_t encode_float(Wide value) {
  using code = float_code<F>;
  using bits = unsigned_of<sizeof(Wide)>;
  constexpr bits sign = bits{1} << ((8 * sizeof(Wide)) - 1);
  constexpr bits infinity = sign - (bits{1} << (sizeof(Wide) == 8 ? 52 : 23));
  const bits raw = detail::bit_cast<bits>(value);
  const bits magnitude = raw & ~sign;
  if (magnitude > infinity) return code::nan << code::spare_bits;

  if constexpr (code::kind == coding::power) {
    // Code 0 is a number, so round as if one more code lay below it.
    const auto exact =
        detail::bit_cast<wide_uint>(static_cast<double>(detail::bit_cast<Wide>(magnitude)));
    const wide_uint above = round_magnitude(exact, 0, code::bias + 1);
    if (magnitude == infinity) return code::nan;
    return static_cast<uint32_t>(clamp<wide_uint>(above, 1, code::largest + 1) - 1);
  } else {
    const bits rounded = round_magnitude(magnitude, code::mantissa_bits, code::bias);
    uint32_t result = rounded > code::largest ? code::overflow : static_cast<uint32_t>(rounded);
    if (magnitude == infinity) result = code::infinity;
    const bool negative = raw >= sign && (code::kind != coding::zero_nan || result != 0);
    return (negative ? result | code::sign : result) << code::spare_bits;
  }
}

template <format F>
WAVEMMA_CONSTEXPR float decode_float(uint32_t raw) {
  using code = float_code<F>;
  constexpr uint32_t infinity = 0x7F800000;
  constexpr uint32_t nan = 0x7FC00000;
  constexpr int shift = 23 - code::mantissa_bits;
  if constexpr (code::kind == coding::power) {
    return detail::bit_cast<float>(raw == code::nan ? nan : greater(raw << shift, 1U << 22));
  } else if constexpr (code::bias == 127) {
    return detail::bit_cast<float>(raw >> code::spare_bits << shift);
  } else {
    constexpr uint32_t rebias = static_cast<uint32_t>(127 - code::bias) << 23;
    constexpr uint32_t smallest = static_cast<uint32_t>(128 - code::bias - code::mantissa_bits);
    const uint32_t magnitude = raw & (code::sign - 1);
    // Integer arithmetic and normal floats only, so that flush-to-zero modes change nothing.
    const float subnormal = static_cast<float>(magnitude) * detail::bit_cast<float>(smallest << 23);
    uint32_t result = (magnitude >> code::mantissa_bits) == 0
                          ? detail::bit_cast<uint32_t>(subnormal)
                          : (magnitude << shift) + rebias;
    if (magnitude > code::largest) {
      result = code::kind == coding::ieee && magnitude == code::infinity ? infinity : nan;
    }
    if (code::kind == coding::zero_nan && raw == code::nan) result = nan;
    return detail::bit_cast<float>(result | (raw & code::sign) << (31 - code::sign_bit));
  }
}

// The same conversions by the GPU's own instructions, where it has them.
template <format F>
WAVEMMA_HOST_DEVICE uint32_t encode_quickly(float value) {
#if defined(WAVEMMA_NVIDIA_DEVICE)
  if constexpr (F == format::f16 || (F == format::bf16 && __CUDA_ARCH__ >= 800)) {
    uint16_t code;
    if constexpr (F == format::f16) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(value));
    if constexpr (F == format::bf16) asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(code) : "f"(value));
    return code;
  } else
#elif defined(WAVEMMA_AMD_DEVICE)
  if constexpr (F == format::bf16) {
    return detail::bit_cast<uint16_t>(static_cast<__bf16>(value));
  } else
#endif
  {
    return encode_float<F>(value);
  }
}

template <format F>
WAVEMMA_HOST_DEVICE float decode_quickly(uint32_t code) {
#if defined(WAVEMMA_NVIDIA_DEVICE)
  if constexpr (F == format::f16) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(code)));
    return value;
  } else
#endif
  {
    return decode_float<F>(code);
  }
}

/// The integer of format F nearest to a float, a double or an integer. NaN gives 0.
template <format F, class Result, class From>
WAVEMMA_CONSTEXPR Result saturate_to(From value) {
  constexpr auto low = static_cast<Result>(smallest_integer(F));
  constexpr auto high = static_cast<Result>(largest_integer(F));
  if constexpr (is_same<From, float> || is_same<From, double>) {
    if (value <= static_cast<From>(low)) return low;
    if (value >= static_cast<From>(high)) return high;
    if (!(value > static_cast<From>(low))) return 0;
    const auto whole = static_cast<Result>(value);
    const From rest = value - static_cast<From>(whole);
    const bool odd = whole % 2 != 0;
    if (rest > From{0.5} || (rest == From{0.5} && odd)) return static_cast<Result>(whole + 1);
    if (rest < From{-0.5} || (rest == From{-0.5} && odd)) return static_cast<Result>(whole - 1);
    return whole;
  } else {
    if (value > From{0}) {
      return static_cast<wide_uint>(value) > largest_integer(F) ? high : static_cast<Result>(value);
    }
    return static_cast<wide_int>(value) < smallest_integer(F) ? low : static_cast<Result>(value);
  }
}

}  // namespace wavemma::detail
