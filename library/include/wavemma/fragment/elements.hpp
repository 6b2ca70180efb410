// Element by element: coordinates, functions of elements, and arithmetic.
//
// The operators take the same arguments as `map_elements`. Narrow floats are computed in float and
// integers in 64 bits, and the result is rounded or saturated as by `convert`. An integer divided
// by 0 gives 0.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/relayout.hpp>

namespace wavemma {

/// Where in the matrix an element of a fragment is.
struct element_coord {
  int row;  ///< Counted from the fragment's first.
  int col;  ///< Likewise.
  /// It lies outside the matrix, in a fragment smaller than the hardware's tile.
  bool is_padding;
  /// Another lane owns this element, and this lane must keep an equal copy: so do half or more of
  /// the lanes of a gfx11 operand, and most lanes of a vector.
  bool is_copy;
};

/// The place of the calling lane's element `i`, which for types of whole bytes is `frag.x[i]`.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE element_coord coord_of(const Fragment& /*frag*/, int i) {
  using traits = detail::traits_of<Fragment>;
  using place = detail::coordinates<typename traits::order>;
  const int thread = detail::thread_in<traits>();
  const detail::coord at = place::lane::at(thread) + place::element::at(i);
  return {at.row, at.col,
          (traits::padded && (at.row >= traits::height || at.col >= traits::width)) ||
              (traits::shared && thread < 0),
          (thread & place::copies) != 0};
}

/// Calls `visit(value, row, col)` exactly once for each element of the matrix, in the lane that
/// owns it, so side effects are safe. Padding is skipped. Unless `frag` is const, `value` may be
/// changed, and its copies in other lanes then follow.
///
/// Every lane of the wave calls this together. `visit` must not call a collective.
template <class Fragment, class Visit, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void for_each_element(
    // NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): && is there to take const ones too.
    Fragment&& frag, Visit visit,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  constexpr bool writable = detail::is_same<Fragment, detail::plain<Fragment>&>;
  constexpr int copies = detail::coordinates<typename traits::order>::copies % detail::lane_count;
  detail::conditional<writable, typename traits::values, const typename traits::values> values =
      detail::values_of(frag);
  detail::unrolled<traits::count>([&](int i) WAVEMMA_LAMBDA {
    const element_coord at = coord_of(frag, i);
    if (!at.is_padding && !at.is_copy) visit(values[i], at.row, at.col);
  });
  if constexpr (writable) {
    // A cooperative fragment's copies are never used.
    if constexpr (copies != 0 && !traits::shared) {
      const detail::check::call call("for_each_element", site);
      constexpr int together = detail::lesser<int>(detail::lowest_bit(traits::count),
                                                   detail::ceil_div(4, sizeof(values[0])));
      using group = detail::array<typename traits::value_type, together>;
      auto groups = detail::bit_cast<detail::array<group, traits::count / together>>(values);
      detail::unrolled<traits::count / together>([&](int i) WAVEMMA_LAMBDA {
        groups[i] = detail::shuffle(groups[i], detail::lane_index() & ~copies, copies);
      });
      values = detail::bit_cast<typename traits::values>(groups);
    }
    detail::set_values(frag, values);
  }
}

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
    return relayout<typename other::order,
                    conditional<rows && cols, order, broadcast_layout<order, rows, cols>>>(
        values_of(given));
  } else {
    return same_everywhere<Other>{given};
  }
}

template <class Result, class Function, class... Columns>
WAVEMMA_DEVICE Result map_aligned(Function function, const Columns&... columns) {
  using traits = traits_of<Result>;
  typename traits::values values;
  unrolled<traits::count>([&](int i) WAVEMMA_LAMBDA {
    values[i] = convert<typename traits::value_type>(function(columns[i]...));
  });
  Result result;
  set_values(result, values);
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
    return map_aligned<Result>(function, aligned_with<traits_of<Result>>(arguments)...);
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

/// Two numbers in the type that they are computed in: integers exactly, up to 32 bits.
template <class X, class Y, bool Integers = !is_float(format_of<X>) && !is_float(format_of<Y>)>
using term_type =
    conditional<Integers, wide_int, decltype(value_of(zero<X>()) + value_of(zero<Y>()))>;

/// Two large 32-bit unsigned numbers would overflow even 64 signed bits.
template <class T>
WAVEMMA_DEVICE T product_of(T x, T y) {
  constexpr T large = 1U << 31;
  return is_same<T, wide_int> && x >= large && y >= large ? large * large : x * y;
}

/// Padding is 0, so an integer division by it must not trap.
template <class T>
WAVEMMA_DEVICE T quotient(T x, T y) {
  return is_same<T, wide_int> && y == 0 ? 0 : x / y;
}

/// The type of `a op b`: the larger fragment's, or if they are of one size, the first's.
template <class A, class B,
          enable_if<is_term<A> && is_term<B> && (is_fragment<A> || is_fragment<B>)> = 0>
using arithmetic_result = conditional<(area_of<A>() >= area_of<B>()), A, B>;

}  // namespace detail

/// A fragment like `first` whose elements are `function(x, others...)`. Each of the `others` is a
/// fragment of the same size, a `per_row` or `per_col` vector, or a value to pass as it is.
///
/// `function` also sees padding and copies, so it must have no side effects. Every lane of the wave
/// calls this together.
template <class Function, class Fragment, class... Others, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE Fragment map_elements(Function function, const Fragment& first,
                                     const Others&... others) {
  return detail::map_to<Fragment>(function, first, others...);
}

/// Two to the power `x` in one instruction, for softmax. It is within 2 units in the last place,
/// and gives 0 in place of a subnormal.
WAVEMMA_DEVICE float fast_exp2(float x) { return detail::quick_exp2(x); }

#define WAVEMMA_ARITHMETIC(op, result)                                                  \
  /** Element by element. `Result` is the larger fragment, or else the first. */        \
  template <class A, class B, class Result = detail::arithmetic_result<A, B>>           \
  WAVEMMA_DEVICE Result operator op(const A& a, const B& b) {                           \
    const auto apply = [](auto left, auto right) WAVEMMA_LAMBDA {                       \
      using term = detail::term_type<decltype(left), decltype(right)>;                  \
      const auto x = static_cast<term>(detail::value_of(left));                         \
      const auto y = static_cast<term>(detail::value_of(right));                        \
      return result;                                                                    \
    };                                                                                  \
    return detail::map_to<Result>(apply, a, b);                                         \
  }                                                                                     \
  /** The same in place. */                                                             \
  template <class A, class B,                                                           \
            detail::enable_if<detail::is_same<A, detail::arithmetic_result<A, B>>> = 0> \
  WAVEMMA_DEVICE A& operator op## = (A & a, const B& b) {                               \
    return a = a op b;                                                                  \
  }
WAVEMMA_ARITHMETIC(+, x + y)
WAVEMMA_ARITHMETIC(-, x - y)
WAVEMMA_ARITHMETIC(*, detail::product_of(x, y))
WAVEMMA_ARITHMETIC(/, detail::quotient(x, y))
#undef WAVEMMA_ARITHMETIC

/// Negates each element.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE Fragment operator-(const Fragment& frag) {
  return frag * -1;
}

}  // namespace wavemma
