// rocWMMA's tags and element types.
#pragma once

#include <wavemma/support/attributes.hpp>

#if defined(WAVEMMA_RTC)
#include <wavemma_compat/rtc_types.hpp>
#else
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
// It calls constructors, which CUDA's vectors lack.
#if defined(__HIP__) && defined(WAVEMMA_CUDA_VECTORS) && WAVEMMA_CUDA_VECTORS
#define float2(...) __VA_OPT__(make_)##float2(__VA_ARGS__)
#define float4(...) __VA_OPT__(make_)##float4(__VA_ARGS__)
#endif
#include <hip/hip_fp8.h>
#undef float2
#undef float4
#endif

#include <rocwmma/internal/config.hpp>
#include <wavemma/fragment/tags.hpp>
#include <wavemma/numeric/types.hpp>

/// A float with 10 mantissa bits.
struct rocwmma_xfloat32 {
  enum round_t : unsigned char { round_up };  // NOLINT(cppcoreguidelines-use-enum-class)

  float data;

  rocwmma_xfloat32() = default;
  /// Rounds towards zero. A NaN whose payload is all in the low bits must not become infinity.
  WAVEMMA_CONSTEXPR explicit rocwmma_xfloat32(float value)
      : data(value != value ? rocwmma_xfloat32(value, round_up).data
                            : wavemma::detail::bit_cast<float>(
                                  wavemma::detail::bit_cast<unsigned>(value) & ~0x1FFFU)) {}
  /// Rounds to nearest even.
  WAVEMMA_CONSTEXPR explicit rocwmma_xfloat32(float value, round_t /*mode*/)
      : data(wavemma::xfloat32_t(value)) {}

  WAVEMMA_CONSTEXPR static rocwmma_xfloat32 from_bits(unsigned bits) {
    return wavemma::detail::bit_cast<rocwmma_xfloat32>(bits);
  }

  WAVEMMA_CONSTEXPR operator float() const { return data; }
  WAVEMMA_CONSTEXPR rocwmma_xfloat32& operator++() { return *this += rocwmma_xfloat32(1); }
  WAVEMMA_CONSTEXPR rocwmma_xfloat32& operator--() { return *this -= rocwmma_xfloat32(1); }
  WAVEMMA_CONSTEXPR rocwmma_xfloat32 operator++(int) {
    const rocwmma_xfloat32 old = *this;
    ++*this;
    return old;
  }
  WAVEMMA_CONSTEXPR rocwmma_xfloat32 operator--(int) {
    const rocwmma_xfloat32 old = *this;
    --*this;
    return old;
  }
  WAVEMMA_CONSTEXPR rocwmma_xfloat32 operator-() const { return rocwmma_xfloat32(-data); }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define WAVEMMA_OPERATOR(op)                                                                      \
  friend WAVEMMA_CONSTEXPR rocwmma_xfloat32 operator op(rocwmma_xfloat32 a, rocwmma_xfloat32 b) { \
    return rocwmma_xfloat32(a.data op b.data);                                                    \
  }                                                                                               \
  WAVEMMA_CONSTEXPR rocwmma_xfloat32& operator op## = (rocwmma_xfloat32 b) {                      \
    return *this = *this op b;                                                                    \
  }
  WAVEMMA_OPERATOR(+)
  WAVEMMA_OPERATOR(-)
  WAVEMMA_OPERATOR(*)
  WAVEMMA_OPERATOR(/)
#undef WAVEMMA_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)
};

namespace wavemma::detail {
template <>
inline constexpr format format_of<rocwmma_xfloat32> = format::xf32;
}  // namespace wavemma::detail

#if defined(WAVEMMA_RTC)  // NVRTC and older hipRTCs lack HIP's own.
using hip_fp8_e4m3 = wavemma::float8_t;
using hip_fp8_e5m2 = wavemma::bfloat8_t;
using hip_fp8_e4m3_fnuz = wavemma::float8_fnuz_t;
using hip_fp8_e5m2_fnuz = wavemma::bfloat8_fnuz_t;
#else
using hip_fp8_e4m3 = __hip_fp8_e4m3;
using hip_fp8_e5m2 = __hip_fp8_e5m2;
using hip_fp8_e4m3_fnuz = __hip_fp8_e4m3_fnuz;
using hip_fp8_e5m2_fnuz = __hip_fp8_e5m2_fnuz;

// HIP's types have no arithmetic of their own.
#define WAVEMMA_IF_FP8                                                                             \
  template <class T,                                                                               \
            wavemma::detail::enable_if<sizeof(T::__x) == 1 &&                                      \
                                       wavemma::detail::is_float(wavemma::detail::format_of<T>)> = \
                0>
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define WAVEMMA_OPERATOR(op)                                                                  \
  WAVEMMA_IF_FP8 WAVEMMA_HOST_DEVICE T& operator op## = (T & a, const T& b) {                 \
    return a = wavemma::convert<T>(wavemma::convert<float>(a) op wavemma::convert<float>(b)); \
  }
WAVEMMA_OPERATOR(+)
WAVEMMA_OPERATOR(-)
WAVEMMA_OPERATOR(*)
WAVEMMA_OPERATOR(/)
// NOLINTEND(bugprone-macro-parentheses)
// As in rocWMMA, a sum or a difference is rounded to the type.
WAVEMMA_IF_FP8 WAVEMMA_HOST_DEVICE T operator+(T a, const T& b) { return a += b; }
WAVEMMA_IF_FP8 WAVEMMA_HOST_DEVICE T operator-(T a, const T& b) { return a -= b; }
WAVEMMA_IF_FP8 WAVEMMA_HOST_DEVICE T operator-(const T& a) {
  return wavemma::convert<T>(-wavemma::convert<float>(a));
}
#undef WAVEMMA_OPERATOR
#undef WAVEMMA_IF_FP8
#endif

namespace rocwmma {

using wavemma::accumulator;
using wavemma::col_major;
using wavemma::layout_t;
using wavemma::matrix_a;
using wavemma::matrix_b;
using wavemma::mem_col_major;
using wavemma::mem_row_major;
using wavemma::row_major;

using wavemma::int16_t;
using wavemma::int32_t;
using wavemma::int8_t;
using wavemma::size_t;
using wavemma::uint16_t;
using wavemma::uint8_t;
#if defined(__CUDACC_RTC__)
using int64_t = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
using uint64_t = size_t;
#else
using int64_t = __INT64_TYPE__;
using uint64_t = __UINT64_TYPE__;
#endif
using index_t = int32_t;

using wavemma::float16_t;
using wavemma::float32_t;
using wavemma::float64_t;
#if !ROCWMMA_NO_HALF
using wavemma::hfloat16_t;
#endif
using bfloat16_t = hip_bfloat16;
using xfloat32_t = rocwmma_xfloat32;
using float8_t = hip_fp8_e4m3;
using bfloat8_t = hip_fp8_e5m2;
using float8_fnuz_t = hip_fp8_e4m3_fnuz;
using bfloat8_fnuz_t = hip_fp8_e5m2_fnuz;

/// A `static_cast` that needs none of the conversions which `__HIP_NO_HALF_CONVERSIONS__` removes.
template <class To, class From>
WAVEMMA_CONSTEXPR To convert(const From& value) {
  namespace core = wavemma::detail;
  if constexpr (core::is_same<To, From>) {
    return value;
  } else if constexpr (core::is_float(core::format_of<To>) && !core::is_same<To, xfloat32_t>) {
    return wavemma::convert<To>(value);
  } else {
    return static_cast<To>(core::value_of(value));
  }
}

template <class T>
WAVEMMA_CONSTEXPR const char* dataTypeToString() {
  namespace core = wavemma::detail;
  if (core::is_same<T, row_major>) return "T";
  if (core::is_same<T, col_major>) return "N";
  if (core::is_same<T, __half>) return "h16";
  switch (core::format_of<T>) {
    case core::format::none: return "invalid";
    case core::format::e4m3: return "f8";
    case core::format::e4m3_fnuz: return "f8(fnuz)";
    case core::format::e5m2_fnuz: return "bf8(fnuz)";
    default: return core::describe(core::format_of<T>).name;
  }
}

// These stand in for the operators that the switch removes.
#if defined(__HIP_NO_HALF_OPERATORS__)
#define WAVEMMA_IF_HALF \
  template <class Half, wavemma::detail::enable_if<wavemma::detail::is_same<Half, __half>> = 0>
#define WAVEMMA_OPERATOR(Result, op)                                       \
  WAVEMMA_IF_HALF WAVEMMA_HOST_DEVICE Result operator op(Half a, Half b) { \
    return convert<Result>(convert<float>(a) op convert<float>(b));        \
  }
#define WAVEMMA_ARITHMETIC(op)                                                   \
  WAVEMMA_OPERATOR(Half, op)                                                     \
  WAVEMMA_IF_HALF WAVEMMA_HOST_DEVICE Half& operator op## = (Half & a, Half b) { \
    return a = a op b;                                                           \
  }
WAVEMMA_ARITHMETIC(+)
WAVEMMA_ARITHMETIC(-)
WAVEMMA_ARITHMETIC(*)
WAVEMMA_ARITHMETIC(/)
WAVEMMA_OPERATOR(bool, ==)
WAVEMMA_OPERATOR(bool, !=)
WAVEMMA_OPERATOR(bool, <)
WAVEMMA_OPERATOR(bool, <=)
WAVEMMA_OPERATOR(bool, >)
WAVEMMA_OPERATOR(bool, >=)
WAVEMMA_IF_HALF WAVEMMA_HOST_DEVICE Half operator-(Half a) {
  return convert<Half>(-convert<float>(a));
}
#undef WAVEMMA_ARITHMETIC
#undef WAVEMMA_OPERATOR
#undef WAVEMMA_IF_HALF
#endif

}  // namespace rocwmma
