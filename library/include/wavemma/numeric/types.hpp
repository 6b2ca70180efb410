// Element types. Each names a format, and several may name the same one: `_Float16` and `__half`
// are both f16. The library asks for the format, never for the type.
#pragma once

#include <wavemma/numeric/coding.hpp>

// nvcc crashes on _Float16 and __bf16, and g++ gained them in versions 12 (x86 only) and 13.
#if defined(WAVEMMA_CUDA)
#define WAVEMMA_HAS_FLOAT16 0
#elif defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13)
#define WAVEMMA_HAS_FLOAT16 1
#else
#define WAVEMMA_HAS_FLOAT16 0
#endif

// The vendors' types, declared only: their headers are slow to compile.
struct __half;
struct hip_bfloat16;
#if defined(WAVEMMA_CUDA)
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
#else
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;
#endif

namespace wavemma {
namespace detail {

namespace exposed {
template <format F>
class narrow;
}  // namespace exposed

/// The format that T names, or none.
template <class T>
inline constexpr format format_of = format::none;
template <class T>
inline constexpr format format_of<const T> = format_of<T>;
template <format F>
inline constexpr format format_of<narrow<F>> = F;

#define WAVEMMA_SPELLING(type, name) \
  template <>                        \
  inline constexpr format format_of<type> = (name)
WAVEMMA_SPELLING(double, format::f64);
WAVEMMA_SPELLING(float, format::f32);
WAVEMMA_SPELLING(char, static_cast<char>(-1) < 0 ? format::i8 : format::u8);
WAVEMMA_SPELLING(signed char, format::i8);
WAVEMMA_SPELLING(unsigned char, format::u8);
WAVEMMA_SPELLING(short, format::i16);
WAVEMMA_SPELLING(unsigned short, format::u16);
WAVEMMA_SPELLING(int, format::i32);
WAVEMMA_SPELLING(unsigned, format::u32);
WAVEMMA_SPELLING(long, sizeof(long) == 8 ? format::i64 : format::i32);
WAVEMMA_SPELLING(unsigned long, sizeof(long) == 8 ? format::u64 : format::u32);
WAVEMMA_SPELLING(long long, format::i64);
WAVEMMA_SPELLING(unsigned long long, format::u64);
WAVEMMA_SPELLING(__half, format::f16);
WAVEMMA_SPELLING(hip_bfloat16, format::bf16);
#if WAVEMMA_HAS_FLOAT16
WAVEMMA_SPELLING(_Float16, format::f16);
#endif
#if defined(WAVEMMA_CUDA)
WAVEMMA_SPELLING(__nv_bfloat16, format::bf16);
WAVEMMA_SPELLING(__nv_fp8_e4m3, format::e4m3);
WAVEMMA_SPELLING(__nv_fp8_e5m2, format::e5m2);
#else
#if defined(__BFLT16_MAX__) || (defined(__clang__) && __clang_major__ >= 17)
WAVEMMA_SPELLING(__bf16, format::bf16);
#endif
WAVEMMA_SPELLING(__hip_bfloat16, format::bf16);
WAVEMMA_SPELLING(__hip_fp8_e4m3, format::e4m3);
WAVEMMA_SPELLING(__hip_fp8_e5m2, format::e5m2);
WAVEMMA_SPELLING(__hip_fp8_e4m3_fnuz, format::e4m3_fnuz);
WAVEMMA_SPELLING(__hip_fp8_e5m2_fnuz, format::e5m2_fnuz);
#endif
#undef WAVEMMA_SPELLING

/// The library's own type for a format.
template <format F>
struct own_type : type_is<narrow<F>> {};
template <>
struct own_type<format::f64> : type_is<double> {};
template <>
struct own_type<format::f32> : type_is<float> {};
template <>
struct own_type<format::i64> : type_is<wide_int> {};
template <>
struct own_type<format::u64> : type_is<wide_uint> {};
template <>
struct own_type<format::u32> : type_is<uint32_t> {};
template <>
struct own_type<format::i16> : type_is<int16_t> {};
template <>
struct own_type<format::u16> : type_is<uint16_t> {};
template <>
struct own_type<format::i32> : type_is<int32_t> {};
template <>
struct own_type<format::i8> : type_is<int8_t> {};
template <>
struct own_type<format::u8> : type_is<uint8_t> {};
#if WAVEMMA_HAS_FLOAT16
template <>
struct own_type<format::f16> : type_is<_Float16> {};
#endif
template <format F>
using type_of = typename own_type<F>::type;

/// Whether T is a number of the language that every compiler can do arithmetic on.
template <class T>
inline constexpr bool is_built_in =
    is_same<T, float> || is_same<T, double> || is_same<T, bool> ||
    (format_of<T> != format::none && !is_float(format_of<T>) && !is_packed(format_of<T>));

/// The exact value of any number, in a built-in type.
template <class T>
WAVEMMA_CONSTEXPR auto value_of(T number) {
  constexpr format f = format_of<T>;
  if constexpr (is_built_in<T>) {
    return +number;
  } else if constexpr (f == format::none) {
    return static_cast<double>(number);
  } else if constexpr (is_float(f)) {
    return static_cast<float>(detail::bit_cast<type_of<f>>(number));
  } else {
    return static_cast<int>(number);
  }
}

/// A value in the narrowest of float and double that keeps it, so that it is rounded only once.
template <class T>
WAVEMMA_CONSTEXPR auto real_of(T number) {
  constexpr bool fits =
      format_of<T> != format::none && bits_of(format_of<T>) <= (is_float(format_of<T>) ? 32 : 16);
  if constexpr (is_built_in<T> && sizeof(T) == 8 && !is_same<T, double>) {
    // A double would round this. Bits that it lacks only matter for being there, so keep one.
    const T low = number % 4096;
    const bool exact = low == 0 || number / (T{1} << 53) == 0;
    return static_cast<double>(exact ? number : number - low + (low > 0 ? 2048 : 0 - T{2048}));
  } else {
    return static_cast<conditional<fits, float, double>>(detail::value_of(number));
  }
}

namespace exposed {
/// A number in a format that the compiler lacks. Arithmetic on it is done in float or int.
template <format F>
class narrow {
  using bits_type = unsigned_of<ceil_div(bits_of(F), 8)>;
  using value_type = conditional<is_float(F), float, int>;
  static constexpr uint32_t mask = ~0U >> (32 - bits_of(F));

 public:
  narrow() = default;

  // Implicit, as conversions between built-in numbers are.
  template <class T, enable_if<format_of<T> != format::none || is_same<T, bool>> = 0>
  WAVEMMA_CONSTEXPR narrow(T number) : bits_(static_cast<bits_type>(encode(number))) {}

  WAVEMMA_CONSTEXPR operator value_type() const {
    if constexpr (is_float(F)) {
      return __builtin_is_constant_evaluated() ? decode_float<F>(bits_) : decode_quickly<F>(bits_);
    } else {
      constexpr int sign = -static_cast<int>(smallest_integer(F));
      return (bits_ ^ sign) - sign;
    }
  }

  // As with _Float16, a float's negation keeps its type. It is exact.
  WAVEMMA_CONSTEXPR auto operator-() const {
    return static_cast<conditional<is_float(F) && F != format::e8m0, narrow, value_type>>(
        -(+*this));
  }

  WAVEMMA_CONSTEXPR narrow& operator+=(value_type other) { return *this = +*this + other; }
  WAVEMMA_CONSTEXPR narrow& operator-=(value_type other) { return *this = +*this - other; }
  WAVEMMA_CONSTEXPR narrow& operator*=(value_type other) { return *this = +*this * other; }
  WAVEMMA_CONSTEXPR narrow& operator/=(value_type other) { return *this = +*this / other; }

 private:
  template <class T>
  WAVEMMA_CONSTEXPR static uint32_t encode(T number) {
    if constexpr (!is_float(F)) {
      return static_cast<uint32_t>(saturate_to<F, int>(detail::value_of(number))) & mask;
    } else if constexpr (F == format::bf16 && holds(F, format_of<T>)) {
      return detail::bit_cast<uint32_t>(detail::real_of(number)) >> 16;  // Nothing to round.
    } else if constexpr (is_same<decltype(detail::real_of(number)), float>) {
      return __builtin_is_constant_evaluated() ? encode_float<F>(detail::real_of(number))
                                               : encode_quickly<F>(detail::real_of(number));
    } else {
      return encode_float<F>(detail::real_of(number));
    }
  }

  bits_type bits_;
};
}  // namespace exposed

/// The format that products of this format are summed in.
WAVEMMA_CONSTEXPR format sum_format(format f) {
  if (!is_float(f)) return format::i32;
  return f == format::f64 ? f : format::f32;
}

}  // namespace detail

/// IEEE binary64.
using float64_t = double;
/// IEEE binary32.
using float32_t = float;
/// An f32 with 10 mantissa bits: AMD's xf32, NVIDIA's tf32.
using xfloat32_t = detail::narrow<detail::format::xf32>;
/// `_Float16` where the compiler has it, else a class.
using float16_t = detail::type_of<detail::format::f16>;
/// The vendors' spelling of f16.
using hfloat16_t = __half;
/// E8M7: the upper half of an f32.
using bfloat16_t = detail::narrow<detail::format::bf16>;
/// OCP E4M3.
using float8_t = detail::narrow<detail::format::e4m3>;
/// OCP E5M2.
using bfloat8_t = detail::narrow<detail::format::e5m2>;
/// The E4M3 of gfx942.
using float8_fnuz_t = detail::narrow<detail::format::e4m3_fnuz>;
/// The E5M2 of gfx942.
using bfloat8_fnuz_t = detail::narrow<detail::format::e5m2_fnuz>;
/// OCP E2M3.
using float6_t = detail::narrow<detail::format::e2m3>;
/// OCP E3M2.
using bfloat6_t = detail::narrow<detail::format::e3m2>;
/// OCP E2M1.
using float4_t = detail::narrow<detail::format::e2m1>;
/// OCP E8M0, the power of two that scales a block of an MX format.
using scale8_t = detail::narrow<detail::format::e8m0>;
/// An integer from -8 to 7.
using int4_t = detail::narrow<detail::format::i4>;
/// An integer from 0 to 15.
using uint4_t = detail::narrow<detail::format::u4>;
/// One bit.
using uint1_t = detail::narrow<detail::format::b1>;

/// The type that products of T are summed in: `float`, `double` or `int32_t`.
template <class T>
using accumulator_t = detail::type_of<detail::sum_format(detail::format_of<T>)>;

/// Converts between any two element types, rounding once, to nearest even.
///
/// Integers and floats of 8 bits or fewer saturate. Infinity and NaN stay so if `To` has them;
/// if not, NaN becomes 0 in an integer and the largest number in fp6 and fp4. `scale8_t` has no
/// sign. This needs none of the conversion operators that `__HIP_NO_HALF_CONVERSIONS__` removes.
template <class To, class From>
WAVEMMA_CONSTEXPR To convert(From value) {
  constexpr detail::format to = detail::format_of<To>;
  static_assert(to != detail::format::none, "convert: the result must be an element type.");
  if constexpr (to == detail::format::none) {
    return To{};
  } else if constexpr (to == detail::format_of<From>) {
    return detail::bit_cast<To>(value);
  } else if constexpr (detail::is_same<To, float> || detail::is_same<To, double>) {
    return static_cast<To>(detail::value_of(value));
  } else if constexpr (detail::is_built_in<To>) {
    return detail::saturate_to<to, To>(detail::value_of(value));
  } else if constexpr (detail::format_of<From> == detail::format::none) {
    return wavemma::convert<To>(detail::value_of(value));
  } else if constexpr (to == detail::format::f16) {
    return detail::bit_cast<To>(static_cast<float16_t>(detail::real_of(value)));
  } else {
    return detail::bit_cast<To>(detail::narrow<to>(value));
  }
}

}  // namespace wavemma
