// rocWMMA's integer arithmetic and small vectors.
#pragma once

#include <rocwmma/internal/types.hpp>

#if !defined(WAVEMMA_RTC) && !defined(WAVEMMA_CUDA)
#include <algorithm>
#endif

namespace rocwmma {

// The standard's own where device code may call them, so that `using namespace std` is no clash.
#if !defined(WAVEMMA_RTC) && !defined(WAVEMMA_CUDA)
using std::max;
using std::min;
#else
template <class T>
WAVEMMA_CONSTEXPR const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
WAVEMMA_CONSTEXPR const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
#endif

#if defined(WAVEMMA_RTC)
template <class T, class U>
inline constexpr bool is_same_v = wavemma::detail::is_same<T, U>;
template <bool Condition, class T, class U>
using conditional_t = wavemma::detail::conditional<Condition, T, U>;
template <bool Condition, class T = void>
using enable_if_t = conditional_t<sizeof(wavemma::detail::enable_if<Condition>) != 0, T, T>;
template <class T>
#if defined(__CUDACC_RTC__)
using decay_t = wavemma::detail::plain<T>;
#else
using decay_t = __decay(T);
#endif
#endif

template <class T, class U>
WAVEMMA_CONSTEXPR T ceil_div(T count, U size) {
  return static_cast<T>((count + size - 1) / size);
}
template <class T, class U>
WAVEMMA_CONSTEXPR T ceilDiv(T count, U size) {
  return rocwmma::ceil_div(count, size);
}
template <class T, class U>
WAVEMMA_CONSTEXPR T next_multiple(T value, U size) {
  return static_cast<T>(rocwmma::ceil_div(value, size) * size);
}
template <class T>
WAVEMMA_CONSTEXPR bool is_pow2(T value) {
  return value > 0 && (value & (value - 1)) == 0;
}
/// The least power of two that is not less than `value`.
template <class T>
WAVEMMA_CONSTEXPR T next_pow2(T value) {
  return value <= 1 ? T{1} : static_cast<T>(2 * rocwmma::next_pow2<T>(value - (value / 2)));
}

template <uint32_t Value>
struct Log2 {
  static constexpr uint32_t value = 1 + Log2<Value / 2>::value;
};
template <>
struct Log2<1> {
  static constexpr uint32_t value = 0;
};
template <>
struct Log2<0> : Log2<1> {};

template <uint32_t Exponent>
struct pow2 {
  static constexpr uint32_t value = 1U << Exponent;
};

/// May alias anything, since it is a view of a fragment's registers.
template <class T, uint32_t Size>
struct __attribute__((may_alias)) VecT {
  T data[Size];

  WAVEMMA_CONSTEXPR static uint32_t size() { return Size; }
  WAVEMMA_CONSTEXPR T& operator[](uint32_t i) { return data[i]; }
  WAVEMMA_CONSTEXPR const T& operator[](uint32_t i) const { return data[i]; }
};

/// A row and a column.
struct Coord2d {
  uint32_t x;
  uint32_t y;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define WAVEMMA_OPERATOR(op)                                           \
  friend WAVEMMA_CONSTEXPR Coord2d operator op(Coord2d a, Coord2d b) { \
    return {a.x op b.x, a.y op b.y};                                   \
  }                                                                    \
  WAVEMMA_CONSTEXPR Coord2d& operator op## = (Coord2d b) { return *this = *this op b; }
  WAVEMMA_OPERATOR(+)
  WAVEMMA_OPERATOR(-)
  WAVEMMA_OPERATOR(*)
  WAVEMMA_OPERATOR(/)
#undef WAVEMMA_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)
};

WAVEMMA_CONSTEXPR Coord2d make_coord2d(uint32_t row, uint32_t col) { return {row, col}; }
WAVEMMA_CONSTEXPR Coord2d swap(Coord2d coord) { return {coord.y, coord.x}; }

template <uint32_t Index>
WAVEMMA_CONSTEXPR uint32_t& get(Coord2d& coord) {
  static_assert(Index < 2, "get: a Coord2d has elements 0 and 1.");
  return Index == 0 ? coord.x : coord.y;
}
template <uint32_t Index>
WAVEMMA_CONSTEXPR uint32_t get(const Coord2d& coord) {
  Coord2d copy = coord;
  return get<Index>(copy);
}

}  // namespace rocwmma
