// The functions of a 16-bit float and its pair that HIP lacks, or gives another meaning: it ignores
// rounding suffixes, and differs on NaN. They are macros, since f16 and bf16 each need all of them.
#pragma once

#include "../../common/rounding.hpp"

// `word` is the type's name within its functions' names.
#define WAVEMMA_HALF_CASTS(suffix, T, word)           \
  WAVEMMA_INTEGER_CASTS(suffix, T, word)              \
  WAVEMMA_INTEGER_CAST(suffix, T, word, short, short) \
  WAVEMMA_INTEGER_CAST(suffix, T, word, unsigned short, ushort)

#define WAVEMMA_HALF_NARROWING(suffix, T, word)         \
  WAVEMMA_SUPPLY T __float2##word##_##suffix(float x) { \
    return WAVEMMA_ROUNDED(to_real, suffix, T)(x);      \
  }

// `holds` compares the floats a and b.
#define WAVEMMA_HALF_TEST(T, Pair, word, name, holds)                                       \
  WAVEMMA_SUPPLY bool __h##name(T x, T y) {                                                 \
    const float a = __##word##2float(x);                                                    \
    const float b = __##word##2float(y);                                                    \
    return holds;                                                                           \
  }                                                                                         \
  WAVEMMA_SUPPLY Pair __h##name##2(Pair a, Pair b) {                                        \
    return {__float2##word(__h##name(a.x, b.x) ? 1.0F : 0.0F),                              \
            __float2##word(__h##name(a.y, b.y) ? 1.0F : 0.0F)};                             \
  }                                                                                         \
  WAVEMMA_SUPPLY unsigned __h##name##2_mask(Pair a, Pair b) {                               \
    return (__h##name(a.x, b.x) ? 0xFFFFU : 0U) | (__h##name(a.y, b.y) ? 0xFFFF0000U : 0U); \
  }                                                                                         \
  WAVEMMA_SUPPLY bool __hb##name##2(Pair a, Pair b) {                                       \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                      \
  }

// Each of these three defines a function of numbers, and `pairwise` on both halves of pairs.
#define WAVEMMA_HALF_UNARY(T, Pair, name, pairwise, result) \
  WAVEMMA_SUPPLY T name(T a) { return result; }             \
  WAVEMMA_SUPPLY Pair pairwise(Pair a) { return {name(a.x), name(a.y)}; }
#define WAVEMMA_HALF_BINARY(T, Pair, name, pairwise, result) \
  WAVEMMA_SUPPLY T name(T a, T b) { return result; }         \
  WAVEMMA_SUPPLY Pair pairwise(Pair a, Pair b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define WAVEMMA_HALF_TERNARY(T, Pair, name, pairwise, result) \
  WAVEMMA_SUPPLY T name(T a, T b, T c) { return result; }     \
  WAVEMMA_SUPPLY Pair pairwise(Pair a, Pair b, Pair c) {      \
    return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};        \
  }

// A float has so many more bits that rounding twice changes no sum or product.
#define WAVEMMA_HALF_OPERATION(T, Pair, word, name)                                             \
  WAVEMMA_HALF_BINARY(T, Pair, __h##name##_rn, __h##name##2_rn,                                 \
                      __float2##word(__f##name##_rn(__##word##2float(a), __##word##2float(b)))) \
  WAVEMMA_HALF_BINARY(T, Pair, __h##name##_sat, __h##name##2_sat,                               \
                      __float2##word(__saturatef(__##word##2float(__h##name(a, b)))))

#define WAVEMMA_HALF_EXTREME(T, Pair, word, name)                                           \
  WAVEMMA_HALF_BINARY(T, Pair, __h##name, __h##name##2,                                     \
                      __float2##word(f##name##f(__##word##2float(a), __##word##2float(b)))) \
  WAVEMMA_HALF_BINARY(T, Pair, __h##name##_nan, __h##name##2_nan,                           \
                      __hisnan(a) || __hisnan(b) ? __ushort_as_##word(0x7FFF) : __h##name(a, b))

// HIP's f16 functions are in the unnamed namespace, where they would hide ours from a program's.
// Other functions are also found through their arguments.
#define WAVEMMA_HALF_FUNCTIONS(T, Pair, word)                                            \
  namespace {                                                                            \
  WAVEMMA_EACH_ROUNDING(WAVEMMA_HALF_CASTS, T, word)                                     \
  WAVEMMA_HALF_NARROWING(rz, T, word)                                                    \
  WAVEMMA_HALF_NARROWING(rd, T, word)                                                    \
  WAVEMMA_HALF_NARROWING(ru, T, word)                                                    \
  WAVEMMA_SUPPLY T __double2##word(double x) { return wavemma::convert<T>(x); }          \
  }                                                                                      \
  WAVEMMA_SUPPLY signed char __##word##2char_rz(T x) {                                   \
    return WAVEMMA_ROUNDED(to_integer, rz, signed char)(__##word##2float(x));            \
  }                                                                                      \
  WAVEMMA_SUPPLY unsigned char __##word##2uchar_rz(T x) {                                \
    return WAVEMMA_ROUNDED(to_integer, rz, unsigned char)(__##word##2float(x));          \
  }                                                                                      \
  WAVEMMA_HALF_TEST(T, Pair, word, eq, a == b)                                           \
  WAVEMMA_HALF_TEST(T, Pair, word, ne, (a < b || a > b))                                 \
  WAVEMMA_HALF_TEST(T, Pair, word, lt, a < b)                                            \
  WAVEMMA_HALF_TEST(T, Pair, word, le, a <= b)                                           \
  WAVEMMA_HALF_TEST(T, Pair, word, gt, a > b)                                            \
  WAVEMMA_HALF_TEST(T, Pair, word, ge, a >= b)                                           \
  WAVEMMA_HALF_TEST(T, Pair, word, equ, (a == b || __builtin_isunordered(a, b)))         \
  WAVEMMA_HALF_TEST(T, Pair, word, neu, a != b)                                          \
  WAVEMMA_HALF_TEST(T, Pair, word, ltu, !(a >= b))                                       \
  WAVEMMA_HALF_TEST(T, Pair, word, leu, !(a > b))                                        \
  WAVEMMA_HALF_TEST(T, Pair, word, gtu, !(a <= b))                                       \
  WAVEMMA_HALF_TEST(T, Pair, word, geu, !(a < b))                                        \
  WAVEMMA_SUPPLY Pair __hisnan2(Pair a) { return __hneu2(a, a); }                        \
  WAVEMMA_SUPPLY int __hisinf(T x) {                                                     \
    const float a = __##word##2float(x);                                                 \
    return (a == __builtin_inff() ? 1 : 0) - (a == -__builtin_inff() ? 1 : 0);           \
  }                                                                                      \
  WAVEMMA_HALF_OPERATION(T, Pair, word, add)                                             \
  WAVEMMA_HALF_OPERATION(T, Pair, word, sub)                                             \
  WAVEMMA_HALF_OPERATION(T, Pair, word, mul)                                             \
  WAVEMMA_HALF_EXTREME(T, Pair, word, max)                                               \
  WAVEMMA_HALF_EXTREME(T, Pair, word, min)                                               \
  WAVEMMA_HALF_TERNARY(T, Pair, __hfma_sat, __hfma2_sat,                                 \
                       __float2##word(__saturatef(__##word##2float(__hfma(a, b, c)))))   \
  WAVEMMA_HALF_TERNARY(T, Pair, __hfma_relu, __hfma2_relu,                               \
                       __hmax_nan(__hfma(a, b, c), __ushort_as_##word(0)))               \
  WAVEMMA_SUPPLY Pair __hcmadd(Pair a, Pair b, Pair c) {                                 \
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),                             \
            __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};                                    \
  }                                                                                      \
  WAVEMMA_HALF_UNARY(T, Pair, htanh, h2tanh, __float2##word(tanhf(__##word##2float(a)))) \
  WAVEMMA_HALF_UNARY(T, Pair, htanh_approx, h2tanh_approx, htanh(a))

#define WAVEMMA_HALF_COMPARISON(Pair, op, name) \
  WAVEMMA_SUPPLY bool operator op(const Pair& a, const Pair& b) { return __hb##name##2(a, b); }

// A comparison of pairs holds if it holds for both halves, even `!=`.
#define WAVEMMA_HALF_OPERATORS(T, Pair)                                          \
  WAVEMMA_SUPPLY bool operator<=(const T& a, const T& b) { return __hle(a, b); } \
  WAVEMMA_SUPPLY bool operator>=(const T& a, const T& b) { return __hge(a, b); } \
  WAVEMMA_HALF_COMPARISON(Pair, ==, eq)                                          \
  WAVEMMA_HALF_COMPARISON(Pair, !=, neu)                                         \
  WAVEMMA_HALF_COMPARISON(Pair, <, lt)                                           \
  WAVEMMA_HALF_COMPARISON(Pair, <=, le)                                          \
  WAVEMMA_HALF_COMPARISON(Pair, >, gt)                                           \
  WAVEMMA_HALF_COMPARISON(Pair, >=, ge)
