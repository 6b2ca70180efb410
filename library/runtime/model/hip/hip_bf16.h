// __hip_bfloat16 and __hip_bfloat162 for the CPU model.
#pragma once

#include <hip/detail/small_floats.hpp>

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
  unsigned short x;
  unsigned short y;
};

struct __hip_bfloat16 {
  __hip_bfloat16() = default;
  constexpr __hip_bfloat16(__hip_bfloat16_raw raw) : code_(raw.x) {}
  constexpr operator __hip_bfloat16_raw() const { return {code_}; }

  template <class T, wavemma::detail::model::if_number<T> = 0>
  constexpr __hip_bfloat16(T number)
      : code_(wavemma::detail::model::code_of<wavemma::detail::format::bf16>(number)) {}
  constexpr operator float() const {
    return wavemma::detail::model::value_of_code<wavemma::detail::format::bf16>(code_);
  }

  WAVEMMA_SMALL_OPERATORS(__hip_bfloat16)

 private:
  unsigned short code_;
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat16 x;
  __hip_bfloat16 y;

  __hip_bfloat162() = default;
  constexpr __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high) {}
  constexpr __hip_bfloat162(__hip_bfloat162_raw raw)
      : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  constexpr operator __hip_bfloat162_raw() const {
    return {__hip_bfloat16_raw(x).x, __hip_bfloat16_raw(y).x};
  }

  WAVEMMA_SMALL_ARITHMETIC(__hip_bfloat162)
};

WAVEMMA_SMALL_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, bfloat16)
