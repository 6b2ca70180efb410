// hip_bfloat16, the older of HIP's two bf16 types. The CPU model shares this header.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/numeric/types.hpp>

struct hip_bfloat16 {
  enum truncate_t { truncate };

  unsigned short data;

  hip_bfloat16() = default;
  WAVEMMA_CONSTEXPR explicit hip_bfloat16(float value)
      : data(wavemma::detail::bit_cast<unsigned short>(wavemma::bfloat16_t(value))) {}
  // A NaN whose payload is all in the low half must not become infinity.
  WAVEMMA_CONSTEXPR hip_bfloat16(float value, truncate_t /*mode*/)
      : data(value != value
                 ? hip_bfloat16(value).data
                 : static_cast<unsigned short>(wavemma::detail::bit_cast<unsigned>(value) >> 16)) {}

  WAVEMMA_CONSTEXPR static hip_bfloat16 round_to_bfloat16(float value) {
    return hip_bfloat16(value);
  }
  WAVEMMA_CONSTEXPR hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }

  // Comparisons go through this.
  WAVEMMA_CONSTEXPR operator float() const {
    return wavemma::detail::bit_cast<wavemma::bfloat16_t>(data);
  }

#define WAVEMMA_OPERATOR(op)                                                          \
  friend WAVEMMA_CONSTEXPR hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(static_cast<float>(a) op static_cast<float>(b));              \
  }                                                                                   \
  WAVEMMA_CONSTEXPR hip_bfloat16& operator op## = (hip_bfloat16 b) { return *this = *this op b; }
  WAVEMMA_OPERATOR(+)
  WAVEMMA_OPERATOR(-)
  WAVEMMA_OPERATOR(*)
  WAVEMMA_OPERATOR(/)
#undef WAVEMMA_OPERATOR

  WAVEMMA_CONSTEXPR hip_bfloat16 operator-() const {
    return hip_bfloat16(-static_cast<float>(*this));
  }
};
