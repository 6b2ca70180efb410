// Which type the result of an operation on two element types has, so that nothing is lost unasked.
#pragma once

#include <wavemma/numeric/types.hpp>
#include <wavemma/support/functor.hpp>

namespace wavemma::detail {

/// As in C++, except that what meets a narrow float, or an integer of the other sign, widens.
WAVEMMA_CONSTEXPR format common_format(format a, format b) {
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  if (a == format::f64 || b == format::f64) return format::f64;
  if (is_float(a) || is_float(b)) return format::f32;
  return bits_of(a) < 32 && bits_of(b) < 32 ? format::i32 : format::i64;
}

/// The same for a matrix's elements and one number. Scaling leaves floats as they are.
WAVEMMA_CONSTEXPR format scaled_format(format elements, format number) {
  const bool keeps = is_float(elements) || number == format::none ||
                     (!is_float(number) && bits_of(elements) >= greater(bits_of(number), 32));
  return keeps ? elements : common_format(elements, number);
}

/// A type of format F: `A` if that is one.
template <format F, class A>
using type_like = conditional<format_of<A> == F, A, type_of<F>>;

template <class A, class B>
using common_type = type_like<common_format(format_of<A>, format_of<B>), A>;

/// Reports a user's function that would cut the fraction off an element of type T.
template <class Function, class T>
WAVEMMA_CONSTEXPR bool check_parameter() {
  constexpr format taken = format_of<parameter_of<Function>>;
  constexpr bool fine = taken == format::none || is_float(taken) || !is_float(format_of<T>);
  static_assert(fine,
                "element-wise operation: the function takes an integer, which would cut off the "
                "elements' fractions. Take a float.");
  return fine;
}

/// Reports a user's function whose `Result` cannot stand in an element of type T.
template <class T, class Result>
WAVEMMA_CONSTEXPR bool check_result() {
  constexpr int fault = is_same<Result, void>                                           ? 1
                        : is_float(format_of<plain<Result>>) && !is_float(format_of<T>) ? 2
                                                                                        : 0;
  static_assert(fault != 1,
                "element-wise operation: the function returns nothing. Return the new value.");
  static_assert(fault != 2,
                "element-wise operation: a fraction would be rounded to the fragment's integers. "
                "Use fragment_cast to get floats first, or round with convert.");
  return fault == 0;
}

}  // namespace wavemma::detail
