// The device functions that the C library lacks. Fast approximations are exact here.
#pragma once

#include <wavemma/numeric/types.hpp>

// This header, unlike <cmath>, puts the float overloads in the global namespace.
#include <math.h>

#include <cstdint>
#include <type_traits>

// glibc declares these names and does not export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __powf powf

// Two parameter types, so that std::min and a program's own min are better matches.
#define WAVEMMA_EXTREME(name, wins)                                                  \
  template <class A, class B, class T = std::common_type_t<A, B>,                    \
            std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0> \
  constexpr T name(A first, B second) {                                              \
    const auto a = static_cast<T>(first);                                            \
    const auto b = static_cast<T>(second);                                           \
    if constexpr (std::is_floating_point_v<T>) {                                     \
      if (__builtin_isnan(a)) return b;                                              \
    }                                                                                \
    return b wins a ? b : a;                                                         \
  }
WAVEMMA_EXTREME(min, <)
WAVEMMA_EXTREME(max, >)
#undef WAVEMMA_EXTREME

// Templates give way to the functions of these names in newer C libraries.
template <class = void>
float rsqrtf(float x) {
  return 1 / sqrtf(x);
}
template <class T>
auto rsqrt(T x) -> decltype(sqrt(x)) {
  return 1 / sqrt(x);
}

inline double normcdf(double x) { return erfc(-x / sqrt(2.0)) / 2; }
inline float normcdff(float x) { return static_cast<float>(normcdf(x)); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / sqrt(double{x})); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

#define WAVEMMA_ROUNDED(T, letter)                        \
  inline T __##letter##add_rn(T a, T b) { return a + b; } \
  inline T __##letter##sub_rn(T a, T b) { return a - b; } \
  inline T __##letter##mul_rn(T a, T b) { return a * b; } \
  inline T __##letter##div_rn(T a, T b) { return a / b; } \
  inline T __##letter##rcp_rn(T a) { return 1 / a; }      \
  inline T __##letter##sqrt_rn(T a) { return sqrt(a); }
WAVEMMA_ROUNDED(float, f)
WAVEMMA_ROUNDED(double, d)
#undef WAVEMMA_ROUNDED

#define WAVEMMA_INTEGER_CASTS(Real, name, Integer)                                              \
  inline Integer __##Real##2##name##_rn(Real x) { return wavemma::convert<Integer>(x); }        \
  inline Integer __##Real##2##name##_rz(Real x) { return wavemma::convert<Integer>(trunc(x)); } \
  inline Integer __##Real##2##name##_rd(Real x) { return wavemma::convert<Integer>(floor(x)); } \
  inline Integer __##Real##2##name##_ru(Real x) { return wavemma::convert<Integer>(ceil(x)); }  \
  inline Real __##name##2##Real##_rn(Integer x) { return static_cast<Real>(x); }
WAVEMMA_INTEGER_CASTS(float, int, int)
WAVEMMA_INTEGER_CASTS(float, uint, unsigned)
WAVEMMA_INTEGER_CASTS(float, ll, long long)
WAVEMMA_INTEGER_CASTS(double, int, int)
WAVEMMA_INTEGER_CASTS(double, uint, unsigned)
WAVEMMA_INTEGER_CASTS(double, ll, long long)
#undef WAVEMMA_INTEGER_CASTS
inline float __double2float_rn(double x) { return static_cast<float>(x); }

#define WAVEMMA_BIT_CASTS(Real, name, Integer)                                                  \
  inline Integer __##Real##_as_##name(Real x) { return wavemma::detail::bit_cast<Integer>(x); } \
  inline Real __##name##_as_##Real(Integer x) { return wavemma::detail::bit_cast<Real>(x); }
WAVEMMA_BIT_CASTS(float, int, int)
WAVEMMA_BIT_CASTS(float, uint, unsigned)
WAVEMMA_BIT_CASTS(double, longlong, long long)
#undef WAVEMMA_BIT_CASTS

inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __popc(unsigned x) { return __popcll(x); }
inline int __ffsll(unsigned long long x) { return x == 0 ? 0 : __builtin_ctzll(x) + 1; }
inline int __ffs(unsigned x) { return __ffsll(x); }
inline int __clzll(unsigned long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __clz(unsigned x) { return __clzll(x) - 32; }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = (reversed << 1) | ((x >> bit) & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(((std::uint64_t{high} << 32) | low) >> (shift % 32));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(((std::uint64_t{high} << 32) | low) >> (32 - shift % 32));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned byte = (selector >> (4 * i)) % 8;
    result |= (((byte < 4 ? low : high) >> (8 * (byte % 4))) & 0xFF) << (8 * i);
  }
  return result;
}

inline int __mulhi(int a, int b) { return static_cast<int>((std::int64_t{a} * b) >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>((std::uint64_t{a} * b) >> 32);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>((__uint128_t{a} * b) >> 64);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
inline int __mul24(int a, int b) {
  const auto low_24 = [](int x) { return std::int64_t{((x & 0xFFFFFF) ^ 0x800000) - 0x800000}; };
  return static_cast<int>(low_24(a) * low_24(b));
}

template <class T>
T __ldg(const T* address) {
  return *address;
}
