// Moves values from one layout to another, in registers.
//
// Each digit of the destination is looked up in the source, which gives what it adds to the source
// lane and to the source element. Where the lanes' digits agree nothing leaves its lane. Where a
// lane's digit is an element's in the source, lanes want different registers: each candidate is
// then fetched, and the lane selects.
#pragma once

#include <wavemma/numeric/packing.hpp>
#include <wavemma/target/back_end.hpp>

namespace wavemma::detail {

/// `wanted`, with each step turned into {lane, element} of `from`.
WAVEMMA_CONSTEXPR digits look_up(digits wanted, const layout& from) {
  const digits by_row = invert(from, {1, 0});
  const digits by_col = invert(from, {0, 1});
  for (int i = 0; i < wanted.count; ++i) {
    wanted[i].step = by_row(wanted[i].step.row) + by_col(wanted[i].step.col);
  }
  return wanted;
}

/// The bits in which a source lane's number can differ from its destination's.
WAVEMMA_CONSTEXPR int differing_bits(const digits& lanes, int copies) {
  int bits = 0;
  for (int i = 0; i < lanes.count; ++i) {
    if (lanes[i].step.row != 1 << i) bits |= 1 << i | lanes[i].step.row;
  }
  return bits & ~copies;
}

/// How many of the destination's first elements come from one lane and fit in a register.
WAVEMMA_CONSTEXPR int travelling_together(const digits& elements, int limit) {
  int count = 1;
  for (int i = 0; i < elements.count && count < limit; ++i, count *= 2) {
    if (elements[i].step.row != 0 || elements[i].extent != 2) break;
  }
  return count;
}

template <class From, class To, int Bytes>
struct relayout_plan {
  static constexpr digits lanes = look_up(To::value.lane, From::value);
  WAVEMMA_INDEX_MAP(source, lanes);
  WAVEMMA_INDEX_MAP(candidates, moving(scaled(lanes, {0, 1})));
  static constexpr int copies = copy_bits(From::value.lane);
  static constexpr int differing = differing_bits(lanes, copies);
  static constexpr int together =
      differing == 0 ? 1 : travelling_together(look_up(To::value.element, From::value), 4 / Bytes);
  static constexpr bool overhangs = coordinates<To>::height > coordinates<From>::height ||
                                    coordinates<To>::width > coordinates<From>::width;
  /// Whether every lane takes the same of its own registers.
  static constexpr bool only_picks = differing == 0 && candidates::size == 1 && !overhangs;
  static constexpr bool fills_words =
      Bytes < 4 && slice(look_up(To::value.element, From::value), 0, log2_of(4 / Bytes)) ==
                       cols(1, greater(4 / Bytes, 1));
};

template <class A, class B>
struct same_layout : constant<A::value == B::value> {};
template <class A>
struct same_layout<A, A> : constant<1> {};

/// The part of `from` that starts at `offset`, in layout `To`; zero where `from` has nothing.
/// `offset` is a constant, and a multiple of To's extents. The whole wave calls this.
template <class From, class To, class T, int Count>
WAVEMMA_DEVICE auto relayout(const array<T, Count>& from, [[maybe_unused]] coord offset = {}) {
  if constexpr (same_layout<From, To>::value != 0) {
    return from;
  } else if constexpr (relayout_plan<From, To, sizeof(T)>::only_picks) {
    // Whole registers stay whole, or clang takes them apart and later puts them together again.
    constexpr int count = coordinates<To>::element::size;
    constexpr int run = relayout_plan<From, To, sizeof(T)>::fills_words ? 4 / sizeof(T) : 1;
    using piece = conditional<run == 1, T, uint32_t>;
    const auto pieces = detail::bit_cast<array<piece, Count / run>>(from);
    array<piece, count / run> to;
    WAVEMMA_UNROLL
    for (int i = 0; i < count / run; ++i) {
      to[i] = pieces[owners<From>::element(coordinates<To>::element::at(i * run) + offset) / run];
    }
    return detail::bit_cast<array<T, count>>(to);
  } else {
    using plan = relayout_plan<From, To, sizeof(T)>;
    using place = coordinates<To>;
    using group = array<T, plan::together>;
    const int lane = lane_index();
    const coord source = plan::source::at(lane);

    array<T, place::element::size> to;
    unrolled<place::element::size / plan::together>([&](int g) WAVEMMA_LAMBDA {
      const int first = g * plan::together;
      const coord start = place::element::at(first) + offset;
      const int source_lane = (source.row + owners<From>::lane(start)) | (lane & plan::copies);
      group chosen{};
      // With a loop in each element, clang would take time that grows with the square of their
      // number.
      unrolled<plan::candidates::size>([&](int c) WAVEMMA_LAMBDA {
        const int skip = plan::candidates::col(c);
        group moved;
        unrolled<plan::together>([&](int i) WAVEMMA_LAMBDA {
          const int index = skip + owners<From>::element(start + place::element::at(i));
          moved[i] = from[lesser(index, Count - 1)];
        });
        if constexpr (plan::differing != 0)
          moved = detail::shuffle(moved, source_lane, plan::differing);
        using bits = unsigned_of<sizeof(group)>;
        chosen =
            detail::bit_cast<group>(c == 0 || source.col == skip ? detail::bit_cast<bits>(moved)
                                                                 : detail::bit_cast<bits>(chosen));
      });
      unrolled<plan::together>([&](int i) WAVEMMA_LAMBDA {
        const bool inside = !plan::overhangs || owners<From>::covers(place::lane::at(lane) + start +
                                                                     place::element::at(i));
        to[first + i] = inside ? chosen[i] : zero<T>();
      });
    });
    return to;
  }
}

}  // namespace wavemma::detail
