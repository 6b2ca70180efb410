// A number format is data: a width, and how the bits divide. Rounding, range and the question of
// which format can stand in for another all follow from one row.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

// clang-format off
enum class format : uint8_t {
  none, f64, f32, xf32, f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz, e2m3, e3m2, e2m1, e8m0,
  i64, u64, i32, u32, i16, u16, i8, u8, i4, u4, b1
};
// clang-format on

/// What the codes of a format mean, and which of them are not numbers.
enum class coding : uint8_t {
  ieee,      // The top exponent is infinity and NaN.
  top_nan,   // The top code is NaN. No infinity.
  zero_nan,  // The code of minus zero is NaN. No infinity.
  finite,    // Every code is a number.
  power,     // An exponent alone, with no sign and no zero. The top code is NaN.
  signed_integer,
  unsigned_integer
};

struct format_info {
  const char* name = "";
  int bits = 32;
  coding kind = coding::unsigned_integer;
  int exponent_bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
};

WAVEMMA_CONSTEXPR format_info describe(format f) {
  switch (f) {
    case format::f64: return {"f64", 64, coding::ieee, 11, 52, 1023};
    case format::f32: return {"f32", 32, coding::ieee, 8, 23, 127};
    case format::xf32: return {"xf32", 32, coding::ieee, 8, 10, 127};
    case format::f16: return {"f16", 16, coding::ieee, 5, 10, 15};
    case format::bf16: return {"bf16", 16, coding::ieee, 8, 7, 127};
    case format::e4m3: return {"fp8", 8, coding::top_nan, 4, 3, 7};
    case format::e5m2: return {"bf8", 8, coding::ieee, 5, 2, 15};
    case format::e4m3_fnuz: return {"fp8_fnuz", 8, coding::zero_nan, 4, 3, 8};
    case format::e5m2_fnuz: return {"bf8_fnuz", 8, coding::zero_nan, 5, 2, 16};
    case format::e2m3: return {"fp6", 6, coding::finite, 2, 3, 1};
    case format::e3m2: return {"bf6", 6, coding::finite, 3, 2, 3};
    case format::e2m1: return {"fp4", 4, coding::finite, 2, 1, 1};
    case format::e8m0: return {"e8m0", 8, coding::power, 8, 0, 127};
    case format::i64: return {"i64", 64, coding::signed_integer};
    case format::u64: return {"u64", 64, coding::unsigned_integer};
    case format::i32: return {"i32", 32, coding::signed_integer};
    case format::u32: return {"u32", 32, coding::unsigned_integer};
    case format::i16: return {"i16", 16, coding::signed_integer};
    case format::u16: return {"u16", 16, coding::unsigned_integer};
    case format::i8: return {"i8", 8, coding::signed_integer};
    case format::u8: return {"u8", 8, coding::unsigned_integer};
    case format::i4: return {"i4", 4, coding::signed_integer};
    case format::u4: return {"u4", 4, coding::unsigned_integer};
    case format::b1: return {"b1", 1, coding::unsigned_integer};
    default: return {};
  }
}

WAVEMMA_CONSTEXPR int bits_of(format f) { return describe(f).bits; }
WAVEMMA_CONSTEXPR bool is_float(format f) { return describe(f).exponent_bits != 0; }
WAVEMMA_CONSTEXPR bool is_signed(format f) { return describe(f).kind == coding::signed_integer; }

/// Whether several elements share a byte.
WAVEMMA_CONSTEXPR bool is_packed(format f) { return bits_of(f) < 8; }

/// The fewest elements that fill a whole number of 32-bit registers.
WAVEMMA_CONSTEXPR int granule(format f) { return greater(32 / lowest_bit(bits_of(f)), 1); }

WAVEMMA_CONSTEXPR wide_uint largest_integer(format f) {
  return ~wide_uint{0} >> (64 - bits_of(f) + (is_signed(f) ? 1 : 0));
}
WAVEMMA_CONSTEXPR wide_int smallest_integer(format f) {
  return is_signed(f) ? -static_cast<wide_int>(largest_integer(f)) - 1 : 0;
}

/// The code of the largest finite number of a float format.
WAVEMMA_CONSTEXPR wide_uint largest_code(format f) {
  const format_info info = describe(f);
  const wide_uint top = (wide_uint{1} << (info.exponent_bits + info.mantissa_bits)) - 1;
  switch (info.kind) {
    case coding::ieee: return top - (wide_uint{1} << info.mantissa_bits);
    case coding::top_nan:
    case coding::power: return top - 1;
    default: return top;
  }
}

/// Whether every value of `narrow` is a value of `wide`, not counting its subnormals if the
/// hardware would flush them.
WAVEMMA_CONSTEXPR bool holds(format wide, format narrow, bool flushes = false) {
  if (wide == narrow) return true;
  if (is_float(wide) != is_float(narrow) || bits_of(wide) < bits_of(narrow)) return false;
  if (!is_float(wide)) {
    return smallest_integer(wide) <= smallest_integer(narrow) &&
           largest_integer(wide) >= largest_integer(narrow);
  }
  const format_info w = describe(wide);
  const format_info n = describe(narrow);
  const int top_w = static_cast<int>(largest_code(wide) >> w.mantissa_bits) - w.bias;
  const int top_n = static_cast<int>(largest_code(narrow) >> n.mantissa_bits) - n.bias;
  return w.mantissa_bits >= n.mantissa_bits && top_w >= top_n &&
         w.bias + (flushes ? 0 : w.mantissa_bits) >= n.bias + n.mantissa_bits &&
         (w.kind == coding::ieee || n.kind == coding::finite);
}

}  // namespace wavemma::detail
