// From one fragment to another, in registers.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/relayout.hpp>

namespace wavemma {
namespace detail {

/// The values of a fragment in layout `From`, as `To` holds them. The narrower type travels.
template <class To, class From, class T, int Count>
WAVEMMA_DEVICE To rearranged(const array<T, Count>& values) {
  using traits = traits_of<To>;
  using result = typename traits::value_type;
  To to;
  if constexpr (traits::shared) {
    // Which wave holds what cannot change, so the layouts are equal.
    detail::set_values(to, detail::convert_all<result>(values));
  } else if constexpr (sizeof(result) < sizeof(T)) {
    detail::set_values(
        to, detail::relayout<From, typename traits::order>(detail::convert_all<result>(values)));
  } else {
    detail::set_values(
        to, detail::convert_all<result>(detail::relayout<From, typename traits::order>(values)));
  }
  return to;
}

/// `convert_all`, but for ties and for NaNs with every low bit set, which arithmetic does not make.
template <class To, int Count>
WAVEMMA_DEVICE array<To, Count> round_quickly(const array<float, Count>& values) {
  if constexpr (format_of<To> == format::bf16 && Count % 2 == 0 && !this_target().rounds_bf16()) {
    const auto bits = detail::bit_cast<array<uint32_t, Count>>(values);
    array<uint32_t, Count / 2> pairs;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      pairs[i] = pair_up({bits[2 * i] + 0x8000, true}, {bits[(2 * i) + 1] + 0x8000, true});
    }
    return detail::bit_cast<array<To, Count>>(pairs);
  } else {
    return detail::convert_all<To>(values);
  }
}

/// The part of `whole` that starts at `offset`, a constant multiple of the part's extents.
template <class Part, class Whole>
WAVEMMA_DEVICE Part part_of(const Whole& whole, coord offset) {
  using from = typename traits_of<Whole>::order;
  Part part;
  detail::set_values(part, detail::relayout<from, typename traits_of<Part>::order>(
                               detail::values_of(whole), offset));
  return part;
}

/// The reverse, for layouts in which no element changes its lane.
template <class Whole, class Part>
WAVEMMA_DEVICE void set_part(Whole& whole, const Part& part, coord offset) {
  using from = typename traits_of<Part>::order;
  using to = typename traits_of<Whole>::order;
  static_assert(relayout_plan<to, from, sizeof(part.x[0])>::only_picks);
  unrolled<Part::num_elements>([&](int i) WAVEMMA_LAMBDA {
    whole.x[owners<to>::element(coordinates<from>::element::at(i) + offset)] = part.x[i];
  });
}

template <class Order>
using flipped_order = conditional<is_same<Order, row_major>, col_major,
                                  conditional<is_same<Order, col_major>, row_major, Order>>;

template <class Policy>
struct flipped_policy : type_is<Policy> {};
template <class Team, class Order>
struct flipped_policy<shared_by<Team, Order>> : type_is<shared_by<Team, flipped_order<Order>>> {};

template <class Use>
using flipped_use = conditional<is_same<Use, matrix_a>, matrix_b,
                                conditional<is_same<Use, matrix_b>, matrix_a, Use>>;

}  // namespace detail

/// The matrix in `from`, as a fragment of any use, element type, layout or policy that has the same
/// rows and columns. Elements are converted as by `convert`.
///
/// Every lane of the wave calls this together. It never uses shared memory, and moves nothing
/// between lanes where the layouts agree, as an accumulator's and a 16-bit `matrix_a`'s do on all
/// targets but gfx11 (on gfx9, if both or neither have an M and N that are multiples of 32).
template <class To, class From, detail::if_fragment<From> = 0>
WAVEMMA_DEVICE To fragment_cast(
    const From& from, [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using source = detail::traits_of<From>;
  using result = detail::traits_of<To>;
  constexpr bool same_size = source::height == result::height && source::width == result::width;
  constexpr bool stays_in_wave =
      (!source::shared && !result::shared) ||
      (detail::is_same<typename source::policy, typename result::policy> &&
       source::bits == result::bits);
  static_assert(same_size,
                "fragment_cast: the fragments have different rows or columns. A is M x K, B is "
                "K x N and an accumulator M x N: make them agree, or use transpose.");
  static_assert(
      !same_size || stays_in_wave,
      "fragment_cast: a cooperative fragment can only become one with the same policy and "
      "element size. Go through shared memory.");
  if constexpr (same_size && stays_in_wave) {
    const detail::check::call call("fragment_cast", site);
    detail::check::used(from.x, source::bytes, 0, "a fragment");
    return detail::rearranged<To, typename source::order>(detail::values_of(from));
  } else {
    return To{};
  }
}

/// `fragment_cast` for the results of arithmetic, in a loop. Where a GPU has no instruction that
/// rounds `float` to bf16, it takes a third of the time, and rounds ties away from zero.
template <class To, class From, detail::if_fragment<From> = 0>
WAVEMMA_DEVICE To fast_cast(const From& from, detail::call_site site = detail::call_site::here()) {
  using source = detail::traits_of<From>;
  using element = typename To::element_type;
  static_assert(detail::is_same<typename source::use, accumulator> &&
                    source::element_format == detail::format::f32,
                "fast_cast: this takes an accumulator of float. Use fragment_cast.");
  const detail::check::call call("fast_cast", site);
  detail::check::used(from.x, source::bytes, 0, "a fragment");
  fragment<accumulator, source::m, source::n, source::k, element, void, typename source::policy>
      rounded;
  detail::set_values(
      rounded, detail::round_quickly<element>(detail::convert_all<float>(detail::values_of(from))));
  return wavemma::fragment_cast<To>(rounded);
}

/// The part of `whole` that is `Row` of `Part`'s heights down and `Col` of its widths across, with
/// elements of the same type. Every lane of the wave calls this together.
template <class Part, int Row, int Col, class Whole, detail::if_fragment<Whole> = 0>
WAVEMMA_DEVICE Part slice_of(const Whole& whole,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using from = detail::traits_of<Whole>;
  using to = detail::traits_of<Part>;
  constexpr bool inside = Row >= 0 && Col >= 0 && (Row + 1) * to::height <= from::height &&
                          (Col + 1) * to::width <= from::width;
  constexpr bool fits = from::element_format == to::element_format && !from::shared &&
                        !to::shared && !to::padded &&
                        (Row == 0 || to::height == detail::lowest_bit(to::height)) &&
                        (Col == 0 || to::width == detail::lowest_bit(to::width));
  static_assert(inside, "slice_of: that part lies outside the fragment. Row and Col count parts.");
  static_assert(
      !inside || fits,
      "slice_of: the part must be one wave's, of the fragment's element type, and a power "
      "of two from 16 up each way that it is cut.");
  const detail::check::call call("slice_of", site);
  detail::check::used(whole.x, from::bytes, 0, "a fragment");
  if constexpr (inside && fits) {
    return detail::part_of<Part>(whole, {Row * to::height, Col * to::width});
  } else {
    return Part{};
  }
}

/// The type of a fragment's transpose: M and N swap, as do `matrix_a` and `matrix_b`, and
/// `row_major` and `col_major`.
template <class Fragment, class Traits = detail::traits_of<Fragment>>
using transposed_t =
    fragment<detail::flipped_use<typename Traits::use>, Traits::n, Traits::m, Traits::k,
             typename Traits::element_type, detail::flipped_order<typename Traits::memory_order>,
             typename detail::flipped_policy<typename Traits::policy>::type>;

/// The transposed matrix. It is free for operands; an accumulator moves between lanes.
/// Every lane of the wave calls this together.
template <class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE transposed_t<Fragment> transpose(
    const Fragment& frag, detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  static_assert(detail::is_operand<typename traits::use> ||
                    detail::is_same<typename traits::use, accumulator>,
                "transpose: this takes an operand or an accumulator, not a vector or scales.");
  const detail::check::call call("transpose", site);
  detail::check::used(frag.x, traits::bytes, 0, "a fragment");
  return detail::rearranged<transposed_t<Fragment>,
                            detail::transposed_layout<typename traits::order>>(
      detail::values_of(frag));
}

}  // namespace wavemma
