// The multiply-accumulate calls.
//
// Every lane of the wave calls these together. All the fragments have the same M, N and K, and `d`
// may be `c`. A target that lacks the types gets them widened exactly, or vector code: see
// `is_native`.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/multiply.hpp>

namespace wavemma {

/// What an integer product does when it leaves the range of `int32_t`.
enum class on_overflow : uint8_t { wrap, saturate };

/// How `bmma_sync` combines two bits before it counts them.
enum class bit_op : uint8_t { bit_xor = 1, bit_and = 2 };

namespace detail {

/// Whether A and B are of one kind that can be multiplied.
WAVEMMA_CONSTEXPR bool can_multiply(format a, format b) {
  if (a == format::e8m0 || b == format::e8m0 || is_float(a) != is_float(b)) return false;
  if (is_float(a)) return a == b || (bits_of(a) <= 8 && bits_of(b) <= 8);
  return bits_of(a) == bits_of(b) && bits_of(a) <= 8;
}

WAVEMMA_CONSTEXPR bool can_sum(format operand, format sum) {
  const bool narrow_sum = sum == format::f16 || sum == format::bf16;
  return sum == sum_format(operand) || (narrow_sum && is_float(operand) && bits_of(operand) <= 16);
}

/// Reports the first thing wrong with a product. Returns whether there is none.
template <class DF, class AF, class BF, class CF>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): it takes the list for nesting.
WAVEMMA_CONSTEXPR bool check_product() {
  using D = traits_of<DF>;
  using A = traits_of<AF>;
  using B = traits_of<BF>;
  using C = traits_of<CF>;
  constexpr format a = A::element_format;
  constexpr int fault =
      any_refused<D, A, B, C> ? -1
      : !is_same<typename A::use, matrix_a> || !is_same<typename B::use, matrix_b> ||
              !is_same<typename C::use, accumulator> || !is_same<typename D::use, accumulator>
          ? 1
      : A::k != B::k ? 2
      : A::m != B::m || A::m != C::m || A::m != D::m || A::n != B::n || A::n != C::n ||
              A::n != D::n || A::k != C::k || A::k != D::k
          ? 3
      : A::shared || B::shared || C::shared || D::shared                 ? 4
      : is_float(a) != is_float(B::element_format)                       ? 5
      : !can_multiply(a, B::element_format)                              ? 6
      : !can_sum(a, C::element_format) || !can_sum(a, D::element_format) ? 7
      : is_const<DF>                                                     ? 8
                                                                         : 0;
  static_assert(fault != 1,
                "mma_sync: the fragments are in the wrong places. Pass (accumulator, matrix_a, "
                "matrix_b, accumulator).");
  static_assert(
      fault != 2,
      "mma_sync: a and b have different K. Declare a, b and the accumulator with the same "
      "<M, N, K>.");
  static_assert(fault != 3,
                "mma_sync: the fragments have different shapes. Declare all four with the same "
                "<M, N, K>, or use fragment_cast.");
  static_assert(fault != 4,
                "mma_sync: a cooperative fragment cannot be multiplied. Store it to shared memory, "
                "and load an ordinary one.");
  static_assert(fault != 5,
                "mma_sync: one operand is a float and the other an integer. Give both one type: a "
                "load from a pointer of another type converts.");
  static_assert(fault != 6,
                "mma_sync: these operand types cannot be multiplied together. Use one float type, "
                "two floats of 8 bits or fewer, or two integers of 8, 4 or 1 bits.");
  static_assert(
      fault != 7,
      "mma_sync: the accumulator's type does not suit the operands. Use int32_t for "
      "integers, double for double, and otherwise float (or a 16-bit float, with operands "
      "of 16 bits or fewer).");
  static_assert(fault != 8, "mma_sync: d is const. Pass a fragment that can be written.");
  return fault == 0;
}

template <class Fragment, class Traits = traits_of<Fragment>>
WAVEMMA_DEVICE auto as_operand(const Fragment& frag) {
  using whole = typename Traits::whole;
  using held = operand<Traits::element_format, typename whole::held, Traits::k>;
  if constexpr (Traits::repeats > 1) {
    return held{detail::bit_cast<array<typename held::registers, Traits::repeats>>(frag.x)[0]};
  } else if constexpr (is_same<typename whole::held, typename whole::operand>) {
    return held{detail::as_words<typename held::registers>(frag.x)};
  } else {
    return detail::prepare<Traits::element_format, typename whole::operand, Traits::k>(
        held{detail::as_words<typename held::registers>(frag.x)});
  }
}

/// What the calls share: the geometry, the swap of operands, and the way in and out of the sums.
template <class D, class A, class B, class C>
struct multiplication {
  using shape = typename traits_of<A>::whole::product;
  static constexpr int k = traits_of<A>::k;
  static constexpr format first_format =
      traits_of<conditional<shape::swapped, B, A>>::element_format;
  static constexpr format second_format =
      traits_of<conditional<shape::swapped, A, B>>::element_format;
  // Sums stay narrow only if both C and D are.
  static constexpr format wanted = traits_of<C>::element_format == traits_of<D>::element_format
                                       ? traits_of<C>::element_format
                                       : sum_format(first_format);
  using way = route_for<shape, first_format, second_format, wanted, k>;

  template <class X, class Y>
  WAVEMMA_DEVICE static const auto& first(const X& for_a, const Y& for_b) {
    if constexpr (shape::swapped) {
      return for_b;
    } else {
      return for_a;
    }
  }
  template <class X, class Y>
  WAVEMMA_DEVICE static const auto& second(const X& for_a, const Y& for_b) {
    return first(for_b, for_a);
  }

  template <class Sum = typename way::sum>
  WAVEMMA_DEVICE static auto begin(const A& a, const B& b, const C& c) {
    check::used(a.x, traits_of<A>::bytes, 0, "a");
    check::used(b.x, traits_of<B>::bytes, 1, "b");
    check::used(c.x, traits_of<C>::bytes, 2, "c");
    return detail::convert_all<Sum>(detail::values_of(c));
  }

  template <class Sums, class X, class Y>
  WAVEMMA_DEVICE static void add(Sums& sums, const X& a, const Y& b) {
    way::announce();
    multiply<way, shape>(sums, first(a, b), second(a, b));
  }

  template <class Sums>
  WAVEMMA_DEVICE static void end(D& d, const Sums& sums) {
    detail::set_values(d, detail::convert_all<typename traits_of<D>::value_type>(sums));
  }
};

template <class D, class A, class B, class C>
using if_fragments =
    enable_if<is_fragment<D> && is_fragment<A> && is_fragment<B> && is_fragment<C>>;

}  // namespace detail

/// d = a x b + c. Integer sums wrap.
template <class D, class A, class B, class C, detail::if_fragments<D, A, B, C> = 0>
WAVEMMA_DEVICE void mma_sync(D& d, const A& a, const B& b, const C& c,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_product<D, A, B, C>()) {
    using product = detail::multiplication<D, A, B, C>;
    const detail::check::call call("mma_sync", site);
    auto sums = product::begin(a, b, c);
    product::add(sums, detail::as_operand(a), detail::as_operand(b));
    product::end(d, sums);
  }
}

/// The same for integers. With `on_overflow::saturate`, the exact result is clamped, once.
template <class D, class A, class B, class C, detail::if_fragments<D, A, B, C> = 0>
WAVEMMA_DEVICE void mma_sync(D& d, const A& a, const B& b, const C& c,
                             [[maybe_unused]] on_overflow mode,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_product<D, A, B, C>()) {
    constexpr bool integers = !detail::is_float(detail::traits_of<A>::element_format);
    static_assert(integers,
                  "mma_sync: only integer products can saturate. Drop the last argument.");
    if constexpr (integers) {
      using product = detail::multiplication<D, A, B, C>;
      const detail::check::call call("mma_sync", site);
      const auto before = product::begin(a, b, c);
      // The product alone cannot overflow. The hardware's own clamp acts after every instruction,
      // which would make the result depend on the target.
      const bool saturates = mode == on_overflow::saturate;
      auto sums = saturates ? detail::plain<decltype(before)>{} : before;
      product::add(sums, detail::as_operand(a), detail::as_operand(b));
      WAVEMMA_UNROLL
      for (int i = 0; i < detail::traits_of<D>::count; ++i) {
        if (saturates) sums[i] = wavemma::convert<int32_t>(detail::wide_int{before[i]} + sums[i]);
      }
      product::end(d, sums);
    }
  }
}

/// For `uint1_t` operands: d = c + the number of k for which `op` of a's and b's bit is 1.
template <class D, class A, class B, class C, detail::if_fragments<D, A, B, C> = 0>
WAVEMMA_DEVICE void bmma_sync(D& d, const A& a, const B& b, const C& c,
                              [[maybe_unused]] bit_op op = bit_op::bit_xor,
                              [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_product<D, A, B, C>()) {
    constexpr bool bits = detail::traits_of<A>::bits == 1;
    static_assert(bits, "bmma_sync: the operands must be uint1_t. For other types use mma_sync.");
    if constexpr (bits) {
      using product = detail::multiplication<D, A, B, C>;
      const detail::check::call call("bmma_sync", site);
      auto sums = product::begin(a, b, c);
      // AND is a product of bits, and x XOR y = x AND NOT y + NOT x AND y.
      const uint32_t flip = op == bit_op::bit_xor ? ~0U : 0U;
      product::add(sums, detail::as_operand(a), detail::as_operand(b).flipped(flip));
      if (op == bit_op::bit_xor)
        product::add(sums, detail::as_operand(a).flipped(flip), detail::as_operand(b));
      product::end(d, sums);
    }
  }
}

}  // namespace wavemma
