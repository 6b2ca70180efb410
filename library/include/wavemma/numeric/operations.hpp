// Addition, subtraction, multiplication and division of two elements. Integers are exact, and then
// saturate.
#pragma once

#include <wavemma/numeric/types.hpp>

namespace wavemma::detail {

/// Any integer of up to 64 bits, of either sign. A larger result stays at the largest size.
struct signed_size {
  bool negative;
  wide_uint size;

  template <class T>
  WAVEMMA_CONSTEXPR static signed_size of(T value) {
    const auto bits = static_cast<wide_uint>(value);
    const bool below = format_of<T> != format::u64 && static_cast<wide_int>(value) < 0;
    return {below, below ? 0 - bits : bits};
  }

  template <class T>
  [[nodiscard]] WAVEMMA_CONSTEXPR T saturated() const {
    const auto below = static_cast<wide_int>(0 - lesser(size, wide_uint{1} << 63U));
    return negative ? wavemma::convert<T>(below) : wavemma::convert<T>(size);
  }
};

struct plus {
  template <class T>
  WAVEMMA_CONSTEXPR T operator()(T x, T y) const {
    return x + y;
  }
  WAVEMMA_CONSTEXPR signed_size operator()(signed_size x, signed_size y) const {
    if (x.negative == y.negative) return {x.negative, x.size + lesser(y.size, ~x.size)};
    return x.size >= y.size ? signed_size{x.negative, x.size - y.size}
                            : signed_size{y.negative, y.size - x.size};
  }
};

struct minus {
  template <class T>
  WAVEMMA_CONSTEXPR T operator()(T x, T y) const {
    return x - y;
  }
  WAVEMMA_CONSTEXPR signed_size operator()(signed_size x, signed_size y) const {
    return plus{}(x, signed_size{!y.negative, y.size});
  }
};

struct times {
  /// Two large 32-bit unsigned numbers would overflow even 64 signed bits.
  template <class T>
  WAVEMMA_CONSTEXPR T operator()(T x, T y) const {
    constexpr T large = 1U << 31;
    return is_same<T, wide_int> && x >= large && y >= large ? large * large : x * y;
  }
  WAVEMMA_CONSTEXPR signed_size operator()(signed_size x, signed_size y) const {
    constexpr wide_uint most = ~wide_uint{0};
    return {x.negative != y.negative,
            y.size != 0 && x.size > most / y.size ? most : x.size * y.size};
  }
};

/// Padding is 0, so an integer division by it must not trap.
struct over {
  template <class T>
  WAVEMMA_CONSTEXPR T operator()(T x, T y) const {
    return is_same<T, wide_int> && y == 0 ? 0 : x / y;
  }
  WAVEMMA_CONSTEXPR signed_size operator()(signed_size x, signed_size y) const {
    return {x.negative != y.negative, y.size == 0 ? 0 : x.size / y.size};
  }
};

/// Applies an operation to two elements, for a result that is to become a `Result`.
template <class Operation, class Result>
struct on_values {
  template <class X, class Y>
  WAVEMMA_DEVICE auto operator()(X first, Y second) const {
    const auto x = detail::value_of(first);
    const auto y = detail::value_of(second);
    constexpr bool integers = !is_float(format_of<X>) && !is_float(format_of<Y>);
    if constexpr (integers && greater(sizeof(X), greater(sizeof(Y), sizeof(Result))) > 4) {
      return Operation{}(signed_size::of(x), signed_size::of(y)).template saturated<Result>();
    } else {
      using term = conditional<integers, wide_int, decltype(x + y)>;
      return Operation{}(static_cast<term>(x), static_cast<term>(y));
    }
  }
};

}  // namespace wavemma::detail
