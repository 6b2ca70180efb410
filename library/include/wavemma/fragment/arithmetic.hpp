// Functions of elements, and arithmetic on fragments.
//
// The operators take the same arguments as `map_elements`. Narrow floats are computed in float and
// integers in 64 bits, and the result is rounded or saturated as by `convert`. An integer divided
// by 0 gives 0.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/relayout.hpp>
#include <wavemma/numeric/operations.hpp>
#include <wavemma/numeric/promotion.hpp>

namespace wavemma {
namespace detail {

/// `Layout`, reading row 0 for every row unless `Rows`, and likewise for columns.
template <class Layout, bool Rows, bool Cols>
struct broadcast_layout {
  static constexpr coord kept{Rows ? 1 : 0, Cols ? 1 : 0};
  static constexpr layout value{scaled(Layout::value.element, kept),
                                scaled(Layout::value.lane, kept)};
};

/// Whether `Other` can stand beside a fragment: as a number, a matrix of its size, or a vector
/// along its rows or columns.
template <class Traits, class Other>
WAVEMMA_CONSTEXPR bool conforms() {
  if constexpr (is_fragment<Other>) {
    using other = traits_of<Other>;
    if (Traits::shared || other::shared) {
      return is_same<typename Traits::order, typename other::order> &&
             is_same<typename Traits::team, typename other::team>;
    }
    return (other::height == Traits::height || other::height == 1) &&
           (other::width == Traits::width || other::width == 1);
  } else {
    return true;
  }
}

template <class T>
struct same_everywhere {
  T value;
  WAVEMMA_DEVICE T operator[](int /*i*/) const { return value; }
};

/// Something whose element i goes with element i of a fragment with `Traits`.
template <class Traits, class Other>
WAVEMMA_DEVICE auto aligned_with(const Other& given) {
  if constexpr (is_fragment<Other>) {
    using other = traits_of<Other>;
    constexpr bool rows = other::height == Traits::height;
    constexpr bool cols = other::width == Traits::width;
    using order = typename Traits::order;
    check::used(given.x, other::bytes, 0, "a fragment");
    return detail::relayout<typename other::order,
                            conditional<rows && cols, order, broadcast_layout<order, rows, cols>>>(
        detail::values_of(given));
  } else {
    return same_everywhere<Other>{given};
  }
}

template <class Result, class Function, class... Columns>
WAVEMMA_DEVICE Result map_aligned(Function function, const Columns&... columns) {
  using traits = traits_of<Result>;
  typename traits::values values;
  unrolled<traits::count>([&](int i) WAVEMMA_LAMBDA {
    values[i] = wavemma::convert<typename traits::value_type>(function(columns[i]...));
  });
  Result result;
  detail::set_values(result, values);
  return result;
}

template <class Result, class Function, class... Arguments>
WAVEMMA_DEVICE Result map_to(Function function, const Arguments&... arguments) {
  constexpr bool fit = (conforms<traits_of<Result>, Arguments>() && ...);
  static_assert(fit,
                "element-wise operation: the fragments have different sizes. Combine a fragment "
                "with one of its own rows and columns, a per_row or per_col vector, or a number.");
  if constexpr (fit) {
    const check::call call("an element-wise operation", call_site::here());
    return detail::map_aligned<Result>(function,
                                       detail::aligned_with<traits_of<Result>>(arguments)...);
  } else {
    return Result{};
  }
}

template <class T>
WAVEMMA_CONSTEXPR int area_of() {
  if constexpr (is_fragment<T>) {
    return traits_of<T>::height * traits_of<T>::width;
  } else {
    return 0;
  }
}

template <class T>
inline constexpr bool is_term = is_fragment<T> || format_of<T> != format::none;

template <class T>
WAVEMMA_CONSTEXPR format format_in() {
  if constexpr (is_fragment<T>) {
    return traits_of<T>::element_format;
  } else {
    return format_of<T>;
  }
}

/// `Fragment` with elements of format F.
template <class Fragment, format F, class Traits = traits_of<Fragment>>
using with_format =
    conditional<Traits::element_format == F, Fragment,
                fragment<typename Traits::use, Traits::m, Traits::n, Traits::k, type_of<F>,
                         typename Traits::memory_order, typename Traits::policy>>;

template <class Larger, class Other>
using promoted = with_format<Larger, is_fragment<Other>
                                         ? common_format(format_in<Larger>(), format_in<Other>())
                                         : scaled_format(format_in<Larger>(), format_in<Other>())>;

template <class A, class B>
inline constexpr bool covers = area_of<A>() >= area_of<B>();

/// The type of `a op b`: the larger fragment's, or if they are of one size the first's, promoted.
template <class A, class B,
          enable_if<is_term<A> && is_term<B> && (is_fragment<A> || is_fragment<B>)> = 0,
          bool First = covers<A, B>>
using arithmetic_result = promoted<conditional<First, A, B>, conditional<First, B, A>>;

template <class T, bool = is_fragment<T>>
struct argument_for : type_is<T> {};
template <class T>
struct argument_for<T, true> : type_is<typename traits_of<T>::value_type> {};

/// The format of `map_elements`, whose function returns an R. A float fragment stays narrow, as
/// when it is scaled, unless a wider one went into the result.
template <class R, class First, class... Others>
WAVEMMA_CONSTEXPR format mapped_format() {
  format result = scaled_format(format_in<First>(), format_of<R>);
  const format others[] = {result, (is_fragment<Others> ? format_in<Others>() : result)...};
  for (const format other : others) {
    if (is_float(other) && is_float(format_of<R>) && !holds(result, format_of<R>))
      result = common_format(result, other);
  }
  return result;
}

}  // namespace detail

/// A fragment like `first` whose elements are `function(x, others...)`. Each of the `others` is a
/// fragment of the same size, a `per_row` or `per_col` vector, or a value to pass as it is. The
/// element type is promoted as by the operators, as far as what the function returns needs that.
///
/// `function` also sees padding and copies, so it must have no side effects. Every lane of the wave
/// calls this together.
template <class Function, class Fragment, class... Others, detail::if_fragment<Fragment> = 0>
[[nodiscard]] WAVEMMA_DEVICE auto map_elements(Function function, const Fragment& first,
                                               const Others&... others) {
  using returned = detail::plain<decltype(function(
      detail::declared<const typename detail::argument_for<Fragment>::type&>(),
      detail::declared<const typename detail::argument_for<Others>::type&>()...))>;
  using result =
      detail::with_format<Fragment, detail::mapped_format<returned, Fragment, Others...>()>;
  if constexpr (detail::check_parameter<Function, typename Fragment::element_type>() &&
                detail::check_result<typename result::element_type, returned>()) {
    return detail::map_to<result>(function, first, others...);
  } else {
    return first;
  }
}

/// Two to the power `x` in one instruction, for softmax. It is within 2 units in the last place,
/// and gives 0 in place of a subnormal.
WAVEMMA_DEVICE float fast_exp2(float x) { return detail::quick_exp2(x); }

/// The hyperbolic tangent in a few instructions, within a part in 100,000.
WAVEMMA_DEVICE float fast_tanh(float x) {
  // One after another, or clang starts on all of a fragment's elements and runs out of registers.
  detail::pin(x);
  const float large = 1 - (2 * detail::quick_inverse(1 + detail::quick_exp2(2.88539008F * x)));
  const float square = x * x;
  float result = square < 0.002F ? x - (x * square * (1.0F / 3)) : large;
  detail::pin(result);
  return result;
}

#define WAVEMMA_ARITHMETIC(op, operation)                                                        \
  /** Element by element. `Result` is the larger fragment, or else the first, promoted. */       \
  template <class A, class B, class Result = detail::arithmetic_result<A, B>>                    \
  WAVEMMA_DEVICE Result operator op(const A& a, const B& b) {                                    \
    return detail::map_to<Result>(                                                               \
        detail::on_values<detail::operation, typename Result::element_type>{}, a, b);            \
  }                                                                                              \
  /** The same in place, in the type of `a`. Integers take no floats. */                         \
  template <class A, class B, class = detail::arithmetic_result<A, B>,                           \
            detail::enable_if<detail::covers<A, B>> = 0>                                         \
  WAVEMMA_DEVICE A& operator op## = (A & a, const B& b) {                                        \
    using other = detail::type_of<detail::format_in<B>()>;                                       \
    if constexpr (detail::check_result<typename A::element_type, other>())                       \
      a = detail::map_to<A>(detail::on_values<detail::operation, typename A::element_type>{}, a, \
                            b);                                                                  \
    return a;                                                                                    \
  }
WAVEMMA_ARITHMETIC(+, plus)
WAVEMMA_ARITHMETIC(-, minus)
WAVEMMA_ARITHMETIC(*, times)
WAVEMMA_ARITHMETIC(/, over)
#undef WAVEMMA_ARITHMETIC

/// Negates each element.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE Fragment operator-(const Fragment& frag) {
  return detail::map_to<Fragment>(
      detail::on_values<detail::times, typename Fragment::element_type>{}, frag, -1);
}

}  // namespace wavemma
