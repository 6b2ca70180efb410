// The 8-bit floats for the CPU model. Conversions to them saturate.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

using __hip_fp8_storage_t = unsigned char;

#define WAVEMMA_FP8(name)                                                                \
  struct __hip_fp8_##name {                                                              \
    __hip_fp8_storage_t __x;                                                             \
                                                                                         \
    __hip_fp8_##name() = default;                                                        \
    template <class T, wavemma::detail::enable_if<wavemma::detail::format_of<T> !=       \
                                                  wavemma::detail::format::none> = 0>    \
    constexpr __hip_fp8_##name(T number)                                                 \
        : __x(wavemma::detail::model::code_of<wavemma::detail::format::name>(number)) {} \
    constexpr operator float() const {                                                   \
      return wavemma::detail::model::value_of_code<wavemma::detail::format::name>(__x);  \
    }                                                                                    \
  };
WAVEMMA_FP8(e4m3)
WAVEMMA_FP8(e5m2)
WAVEMMA_FP8(e4m3_fnuz)
WAVEMMA_FP8(e5m2_fnuz)
#undef WAVEMMA_FP8
