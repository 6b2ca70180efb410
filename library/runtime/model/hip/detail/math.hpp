// The device functions that the C library lacks. Fast approximations are exact here.
#pragma once

#include <wavemma/numeric/types.hpp>

// This header, unlike <cmath>, puts the float overloads in the global namespace.
#include <math.h>

#include <cstdint>
#include <type_traits>

// These need <math.h>.
#include <hip/detail/special_functions.hpp>

#include "../../../common/rounding.hpp"

// glibc declares these names and does not export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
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

inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }

#define WAVEMMA_BIT_CASTS(Real, name, Integer)                                                  \
  inline Integer __##Real##_as_##name(Real x) { return wavemma::detail::bit_cast<Integer>(x); } \
  inline Real __##name##_as_##Real(Integer x) { return wavemma::detail::bit_cast<Real>(x); }
WAVEMMA_BIT_CASTS(float, int, int)
WAVEMMA_BIT_CASTS(float, uint, unsigned)
WAVEMMA_BIT_CASTS(double, longlong, long long)
#undef WAVEMMA_BIT_CASTS

inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double((high * (1LL << 32)) + static_cast<unsigned>(low));
}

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

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}

/// The place of the set bit that is number `offset`, counting up or down from bit `base`.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return ((mask >> base) & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned place = base; place < 32; place += step) {
    if (((mask >> place) & 1) != 0) offset -= step;
    if (offset == 0) return place;
  }
  return ~0U;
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
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>((__int128_t{a} * b) >> 64);
}
inline int __hadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return (a > b ? a - b : b - a) + c; }
inline unsigned __sad(int a, int b, unsigned c) {
  return __usad(a ^ (1U << 31), b ^ (1U << 31), c);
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
