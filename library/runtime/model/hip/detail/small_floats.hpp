// What __half and __hip_bfloat16 have in common: each operation is done in double and rounded once.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/numeric/types.hpp>

namespace wavemma::detail::model {

/// Enables a constructor for the language's own numbers.
template <class T>
using if_number = enable_if<std::is_arithmetic_v<T> || std::is_enum_v<T> || is_same<T, float16_t>>;

template <format F, class T>
constexpr auto code_of(T number) {
  return detail::bit_cast<unsigned_of<bits_of(F) / 8>>(narrow<F>(detail::real_of(number)));
}

template <format F, class Code>
constexpr float value_of_code(Code code) {
  return detail::bit_cast<narrow<F>>(code);
}

/// As on a GPU, -0 is below +0.
inline bool is_below(double a, double b) { return a < b || (a == b && signbit(a)); }

/// Applies a function of doubles to numbers, or to each half of pairs.
template <class Function, class T, class... Rest>
T apply(Function function, T first, Rest... rest) {
  if constexpr (format_of<T> == format::none) {
    return {model::apply(function, first.x, rest.x...), model::apply(function, first.y, rest.y...)};
  } else {
    const auto result =
        function(wavemma::convert<double>(first), wavemma::convert<double>(rest)...);
    return detail::bit_cast<T>(code_of<format_of<T>>(result));
  }
}

}  // namespace wavemma::detail::model

// The macros below stay defined, since two headers use them.

#define WAVEMMA_SMALL_OPERATOR(T, op, name)                          \
  friend T operator op(const T& a, const T& b) {                     \
    return wavemma::detail::model::apply(std::name<double>{}, a, b); \
  }                                                                  \
  friend T& operator op## = (T & a, const T& b) { return a = a op b; }

#define WAVEMMA_SMALL_ARITHMETIC(T)                                              \
  WAVEMMA_SMALL_OPERATOR(T, +, plus)                                             \
  WAVEMMA_SMALL_OPERATOR(T, -, minus)                                            \
  WAVEMMA_SMALL_OPERATOR(T, *, multiplies)                                       \
  WAVEMMA_SMALL_OPERATOR(T, /, divides)                                          \
  friend T& operator++(T& a) {                                                   \
    return a = wavemma::detail::model::apply([](double x) { return x + 1; }, a); \
  }                                                                              \
  friend T& operator--(T& a) {                                                   \
    return a = wavemma::detail::model::apply([](double x) { return x - 1; }, a); \
  }                                                                              \
  friend T operator++(T& a, int) {                                               \
    const T old = a;                                                             \
    ++a;                                                                         \
    return old;                                                                  \
  }                                                                              \
  friend T operator--(T& a, int) {                                               \
    const T old = a;                                                             \
    --a;                                                                         \
    return old;                                                                  \
  }                                                                              \
  friend T operator+(const T& a) { return a; }                                   \
  friend T operator-(const T& a) { return wavemma::detail::model::apply(std::negate<>{}, a); }

#define WAVEMMA_SMALL_COMPARISON(T, op)                              \
  friend bool operator op(const T& a, const T& b) {                  \
    return wavemma::convert<float>(a) op wavemma::convert<float>(b); \
  }

#define WAVEMMA_SMALL_OPERATORS(T) \
  WAVEMMA_SMALL_ARITHMETIC(T)      \
  WAVEMMA_SMALL_COMPARISON(T, ==)  \
  WAVEMMA_SMALL_COMPARISON(T, !=)  \
  WAVEMMA_SMALL_COMPARISON(T, <)   \
  WAVEMMA_SMALL_COMPARISON(T, <=)  \
  WAVEMMA_SMALL_COMPARISON(T, >)   \
  WAVEMMA_SMALL_COMPARISON(T, >=)

#define WAVEMMA_SMALL_UNARY(T, name, result)                                  \
  inline T name(T x) {                                                        \
    return wavemma::detail::model::apply([](double a) { return result; }, x); \
  }

#define WAVEMMA_SMALL_BINARY(T, name, result)                                              \
  inline T name(T x, T y) {                                                                \
    return wavemma::detail::model::apply([](double a, double b) { return result; }, x, y); \
  }

#define WAVEMMA_SMALL_TEST(T, name, op)                              \
  inline bool __h##name(T a, T b) {                                  \
    return wavemma::convert<float>(a) op wavemma::convert<float>(b); \
  }

// Functions of numbers (`two` is empty) or of pairs (`two` is 2).
#define WAVEMMA_SMALL_MATH(T, two)                                                                 \
  WAVEMMA_SMALL_BINARY(T, __hadd##two, a + b)                                                      \
  WAVEMMA_SMALL_BINARY(T, __hsub##two, a - b)                                                      \
  WAVEMMA_SMALL_BINARY(T, __hmul##two, (a * b))                                                    \
  WAVEMMA_SMALL_BINARY(T, __h##two##div, a / b)                                                    \
  WAVEMMA_SMALL_BINARY(T, __hmax##two, isnan(b) || wavemma::detail::model::is_below(b, a) ? a : b) \
  WAVEMMA_SMALL_BINARY(T, __hmin##two, isnan(b) || wavemma::detail::model::is_below(a, b) ? a : b) \
  WAVEMMA_SMALL_UNARY(T, __hneg##two, -a)                                                          \
  WAVEMMA_SMALL_UNARY(T, __habs##two, fabs(a))                                                     \
  WAVEMMA_SMALL_UNARY(T, h##two##sqrt, sqrt(a))                                                    \
  WAVEMMA_SMALL_UNARY(T, h##two##rsqrt, 1 / sqrt(a))                                               \
  WAVEMMA_SMALL_UNARY(T, h##two##rcp, 1 / a)                                                       \
  WAVEMMA_SMALL_UNARY(T, h##two##exp, exp(a))                                                      \
  WAVEMMA_SMALL_UNARY(T, h##two##exp2, exp2(a))                                                    \
  WAVEMMA_SMALL_UNARY(T, h##two##exp10, pow(10, a))                                                \
  WAVEMMA_SMALL_UNARY(T, h##two##log10, log10(a))                                                  \
  WAVEMMA_SMALL_UNARY(T, h##two##log, log(a))                                                      \
  WAVEMMA_SMALL_UNARY(T, h##two##log2, log2(a))                                                    \
  WAVEMMA_SMALL_UNARY(T, h##two##sin, sin(a))                                                      \
  WAVEMMA_SMALL_UNARY(T, h##two##cos, cos(a))                                                      \
  WAVEMMA_SMALL_UNARY(T, h##two##floor, floor(a))                                                  \
  WAVEMMA_SMALL_UNARY(T, h##two##ceil, ceil(a))                                                    \
  WAVEMMA_SMALL_UNARY(T, h##two##trunc, trunc(a))                                                  \
  WAVEMMA_SMALL_UNARY(T, h##two##rint, rint(a))                                                    \
  inline T __hfma##two(T x, T y, T z) {                                                            \
    return wavemma::detail::model::apply([](auto a, auto b, auto c) { return a * b + c; }, x, y,   \
                                         z);                                                       \
  }                                                                                                \
  inline T unsafeAtomicAdd(T* address, T value,                                                    \
                           wavemma::detail::call_site site = wavemma::detail::call_site::here()) { \
    return wavemma::detail::model::update("atomicAdd", site, wavemma::detail::model::use::atomic,  \
                                          address,                                                 \
                                          [=](T old) { return __hadd##two(old, value); });         \
  }

// Every function of a number type T and its pair. `word` is the type's name within their names.
#define WAVEMMA_SMALL_FUNCTIONS(T, Pair, word)                                              \
  WAVEMMA_SMALL_MATH(T, )                                                                   \
  WAVEMMA_SMALL_MATH(Pair, 2)                                                               \
  WAVEMMA_SMALL_TEST(T, eq, ==)                                                             \
  WAVEMMA_SMALL_TEST(T, lt, <)                                                              \
  WAVEMMA_SMALL_TEST(T, le, <=)                                                             \
  WAVEMMA_SMALL_TEST(T, gt, >)                                                              \
  WAVEMMA_SMALL_TEST(T, ge, >=)                                                             \
  inline bool __hne(T a, T b) { return __hlt(a, b) || __hgt(a, b); }                        \
  inline bool __hisnan(T a) { return !__heq(a, a); }                                        \
  inline float __##word##2float(T a) { return wavemma::convert<float>(a); }                 \
  inline T __float2##word(float a) { return wavemma::convert<T>(a); }                       \
  inline T __float2##word##_rn(float a) { return wavemma::convert<T>(a); }                  \
  inline T __double2##word(double a) { return wavemma::convert<T>(a); }                     \
  inline T __int2##word##_rn(int a) { return wavemma::convert<T>(a); }                      \
  inline int __##word##2int_rn(T a) { return wavemma::convert<int>(a); }                    \
  inline int __##word##2int_rz(T a) { return wavemma::convert<int>(htrunc(a)); }            \
  inline short __##word##_as_short(T a) { return wavemma::detail::bit_cast<short>(a); }     \
  inline T __short_as_##word(short a) { return wavemma::detail::bit_cast<T>(a); }           \
  inline unsigned short __##word##_as_ushort(T a) {                                         \
    return wavemma::detail::bit_cast<unsigned short>(a);                                    \
  }                                                                                         \
  inline T __ushort_as_##word(unsigned short a) { return wavemma::detail::bit_cast<T>(a); } \
  inline Pair make_##word##2(T x, T y) { return {x, y}; }                                   \
  inline Pair __halves2##word##2(T x, T y) { return {x, y}; }                               \
  inline Pair __##word##2##word##2(T a) { return {a, a}; }                                  \
  inline Pair __floats2##word##2_rn(float x, float y) {                                     \
    return {__float2##word(x), __float2##word(y)};                                          \
  }                                                                                         \
  inline Pair __float2##word##2_rn(float a) { return __floats2##word##2_rn(a, a); }         \
  inline Pair __float22##word##2_rn(float2 a) { return __floats2##word##2_rn(a.x, a.y); }   \
  inline T __low2##word(Pair a) { return a.x; }                                             \
  inline T __high2##word(Pair a) { return a.y; }                                            \
  inline Pair __low2##word##2(Pair a) { return {a.x, a.x}; }                                \
  inline Pair __high2##word##2(Pair a) { return {a.y, a.y}; }                               \
  inline Pair __lows2##word##2(Pair a, Pair b) { return {a.x, b.x}; }                       \
  inline Pair __highs2##word##2(Pair a, Pair b) { return {a.y, b.y}; }                      \
  inline Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }                              \
  inline float __low2float(Pair a) { return __##word##2float(a.x); }                        \
  inline float __high2float(Pair a) { return __##word##2float(a.y); }                       \
  inline float2 __##word##22float2(Pair a) { return {__low2float(a), __high2float(a)}; }
