// __half and __half2 for the CPU model.
#pragma once

#include <hip/detail/small_floats.hpp>

struct __half_raw {
  unsigned short x;
};

struct alignas(4) __half2_raw {
  unsigned short x;
  unsigned short y;
};

struct __half {
  __half() = default;
  constexpr __half(__half_raw raw) : code_(raw.x) {}
  constexpr operator __half_raw() const { return {code_}; }

#if !defined(__HIP_NO_HALF_CONVERSIONS__)
  template <class T, wavemma::detail::model::if_number<T> = 0>
  constexpr __half(T number)
      : code_(wavemma::detail::model::code_of<wavemma::detail::format::f16>(number)) {}
  constexpr operator float() const {
    return wavemma::detail::model::value_of_code<wavemma::detail::format::f16>(code_);
  }
#endif

#if !defined(__HIP_NO_HALF_OPERATORS__)
  WAVEMMA_SMALL_OPERATORS(__half)
#endif

 private:
  unsigned short code_;
};

struct alignas(4) __half2 {
  __half x;
  __half y;

  __half2() = default;
  constexpr __half2(__half low, __half high) : x(low), y(high) {}
  constexpr __half2(__half2_raw raw) : x(__half_raw{raw.x}), y(__half_raw{raw.y}) {}
  constexpr operator __half2_raw() const { return {__half_raw(x).x, __half_raw(y).x}; }

#if !defined(__HIP_NO_HALF_OPERATORS__)
  WAVEMMA_SMALL_ARITHMETIC(__half2)
#endif
};

WAVEMMA_SMALL_FUNCTIONS(__half, __half2, half)

#if !defined(HIP_NO_HALF)
using half = __half;
using half2 = __half2;
#endif
