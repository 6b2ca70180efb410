// CUDA's 8-bit floats. HIP has types of these formats, but not in every GPU's device code.
#pragma once

#include <cuda_bf16.h>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace wavemma::detail::fp8 {

/// Without saturation, overflow gives infinity if the format has it, and NaN if not.
template <format F, class Real>
WAVEMMA_HOST_DEVICE __nv_fp8_storage_t encode(Real x, __nv_saturation_t saturation) {
  using code = float_code<F>;
  if (__builtin_isnan(x)) return code::nan;
  using bits = unsigned_of<sizeof(Real)>;
  const bits rounded = detail::round_magnitude(detail::bit_cast<bits>(std::fabs(x)),
                                               code::mantissa_bits, code::bias);
  const bits most = saturation == __NV_SATFINITE ? code::largest : code::infinity;
  return static_cast<__nv_fp8_storage_t>(detail::lesser(rounded, most) |
                                         (__builtin_signbit(x) ? code::sign : 0));
}

/// The codes of the numbers, the first lowest.
template <class... Real>
WAVEMMA_HOST_DEVICE auto pack(__nv_saturation_t saturation, __nv_fp8_interpretation_t kind,
                              Real... numbers) {
  unsigned word = 0;
  int shift = 0;
  for (const auto x : {detail::real_of(numbers)...}) {
    const unsigned code = kind == __NV_E4M3 ? encode<format::e4m3>(x, saturation)
                                            : encode<format::e5m2>(x, saturation);
    word |= code << shift;
    shift += 8;
  }
  return static_cast<unsigned_of<sizeof...(Real)>>(word);
}

WAVEMMA_HOST_DEVICE float unpack(unsigned word, int index, __nv_fp8_interpretation_t kind) {
  const unsigned code = (word >> (8 * index)) & 0xFFU;
  return kind == __NV_E4M3 ? decode_float<format::e4m3>(code) : decode_float<format::e5m2>(code);
}

}  // namespace wavemma::detail::fp8

#define WAVEMMA_TO_FP8(name, From, Result, ...)                               \
  WAVEMMA_SUPPLY Result __nv_cvt_##name(From a, __nv_saturation_t saturation, \
                                        __nv_fp8_interpretation_t kind) {     \
    return wavemma::detail::fp8::pack(saturation, kind, __VA_ARGS__);         \
  }
WAVEMMA_TO_FP8(double_to_fp8, double, __nv_fp8_storage_t, a)
WAVEMMA_TO_FP8(float_to_fp8, float, __nv_fp8_storage_t, a)
WAVEMMA_TO_FP8(halfraw_to_fp8, __half_raw, __nv_fp8_storage_t, __half(a))
WAVEMMA_TO_FP8(bfloat16raw_to_fp8, __nv_bfloat16_raw, __nv_fp8_storage_t, __nv_bfloat16(a))
WAVEMMA_TO_FP8(double2_to_fp8x2, double2, __nv_fp8x2_storage_t, a.x, a.y)
WAVEMMA_TO_FP8(float2_to_fp8x2, float2, __nv_fp8x2_storage_t, a.x, a.y)
WAVEMMA_TO_FP8(halfraw2_to_fp8x2, __half2_raw, __nv_fp8x2_storage_t, __half2(a).x, __half2(a).y)
WAVEMMA_TO_FP8(bfloat16raw2_to_fp8x2, __nv_bfloat162_raw, __nv_fp8x2_storage_t, __nv_bfloat162(a).x,
               __nv_bfloat162(a).y)
#undef WAVEMMA_TO_FP8

WAVEMMA_SUPPLY __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t a,
                                                  __nv_fp8_interpretation_t kind) {
  return __float2half(wavemma::detail::fp8::unpack(a, 0, kind));
}
WAVEMMA_SUPPLY __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t a,
                                                      __nv_fp8_interpretation_t kind) {
  using wavemma::detail::fp8::unpack;
  return __floats2half2_rn(unpack(a, 0, kind), unpack(a, 1, kind));
}

#define WAVEMMA_FP8_FROM(Type, kind, parameters, ...) \
  template <class = void>                             \
  WAVEMMA_HOST_DEVICE explicit Type parameters        \
      : __x(wavemma::detail::fp8::pack(__NV_SATFINITE, kind, __VA_ARGS__)) {}

#define WAVEMMA_FP8_TYPES(name, kind)                                                              \
  struct __nv_fp8_##name {                                                                         \
    __nv_fp8_storage_t __x;                                                                        \
                                                                                                   \
    __nv_fp8_##name() = default;                                                                   \
    template <class T, wavemma::detail::enable_if<wavemma::detail::format_of<T> !=                 \
                                                  wavemma::detail::format::none> = 0>              \
    WAVEMMA_HOST_DEVICE __nv_fp8_##name(T number)                                                  \
        : __x(wavemma::detail::fp8::pack(__NV_SATFINITE, kind, number)) {}                         \
    WAVEMMA_HOST_DEVICE explicit operator __half() const { return __float2half(value()); }         \
    WAVEMMA_HOST_DEVICE explicit operator __nv_bfloat16() const {                                  \
      return __float2bfloat16(value());                                                            \
    }                                                                                              \
    template <class T, wavemma::detail::enable_if<wavemma::detail::is_built_in<T>> = 0>            \
    WAVEMMA_HOST_DEVICE explicit operator T() const {                                              \
      if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) {                      \
        return static_cast<T>(value());                                                            \
      } else {                                                                                     \
        return WAVEMMA_ROUNDED(to_integer, rz, T)(value());                                        \
      }                                                                                            \
    }                                                                                              \
                                                                                                   \
   private:                                                                                        \
    WAVEMMA_HOST_DEVICE float value() const { return wavemma::detail::fp8::unpack(__x, 0, kind); } \
  };                                                                                               \
  template <>                                                                                      \
  inline constexpr auto wavemma::detail::format_of<__nv_fp8_##name> =                              \
      wavemma::detail::format::name;                                                               \
                                                                                                   \
  struct __nv_fp8x2_##name {                                                                       \
    __nv_fp8x2_storage_t __x;                                                                      \
                                                                                                   \
    __nv_fp8x2_##name() = default;                                                                 \
    WAVEMMA_FP8_FROM(__nv_fp8x2_##name, kind, (__half2 a), a.x, a.y)                               \
    WAVEMMA_FP8_FROM(__nv_fp8x2_##name, kind, (__nv_bfloat162 a), a.x, a.y)                        \
    WAVEMMA_FP8_FROM(__nv_fp8x2_##name, kind, (float2 a), a.x, a.y)                                \
    WAVEMMA_FP8_FROM(__nv_fp8x2_##name, kind, (double2 a), a.x, a.y)                               \
    WAVEMMA_HOST_DEVICE explicit operator __half2() const {                                        \
      return __nv_cvt_fp8x2_to_halfraw2(__x, kind);                                                \
    }                                                                                              \
    WAVEMMA_HOST_DEVICE explicit operator float2() const {                                         \
      using wavemma::detail::fp8::unpack;                                                          \
      return make_float2(unpack(__x, 0, kind), unpack(__x, 1, kind));                              \
    }                                                                                              \
  };                                                                                               \
                                                                                                   \
  struct __nv_fp8x4_##name {                                                                       \
    __nv_fp8x4_storage_t __x;                                                                      \
                                                                                                   \
    __nv_fp8x4_##name() = default;                                                                 \
    WAVEMMA_FP8_FROM(__nv_fp8x4_##name, kind, (__half2 a, __half2 b), a.x, a.y, b.x, b.y)          \
    WAVEMMA_FP8_FROM(__nv_fp8x4_##name, kind, (__nv_bfloat162 a, __nv_bfloat162 b), a.x, a.y, b.x, \
                     b.y)                                                                          \
    WAVEMMA_FP8_FROM(__nv_fp8x4_##name, kind, (float4 a), a.x, a.y, a.z, a.w)                      \
    WAVEMMA_FP8_FROM(__nv_fp8x4_##name, kind, (double4 a), a.x, a.y, a.z, a.w)                     \
    WAVEMMA_HOST_DEVICE explicit operator float4() const {                                         \
      using wavemma::detail::fp8::unpack;                                                          \
      return make_float4(unpack(__x, 0, kind), unpack(__x, 1, kind), unpack(__x, 2, kind),         \
                         unpack(__x, 3, kind));                                                    \
    }                                                                                              \
  };
WAVEMMA_FP8_TYPES(e4m3, __NV_E4M3)
WAVEMMA_FP8_TYPES(e5m2, __NV_E5M2)
#undef WAVEMMA_FP8_TYPES
#undef WAVEMMA_FP8_FROM

#include <wavemma/support/restore_macros.hpp>
