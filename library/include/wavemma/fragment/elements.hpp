// Element by element: where each is, and a visit to each.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/support/functor.hpp>

namespace wavemma {

/// Where in the matrix an element of a fragment is.
struct element_coord {
  int row;  ///< Counted from the fragment's first.
  int col;  ///< Likewise.
  /// It lies outside the matrix, in a fragment smaller than the hardware's tile.
  bool is_padding;
  /// Another lane owns this element, and this lane must keep an equal copy: so do half or more of
  /// the lanes of a gfx11 operand, and most lanes of a vector. So is a slot of an
  /// `nvcuda::wmma` fragment that repeats an earlier one.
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
          (thread & place::copies) != 0 || (traits::repeats > 1 && i >= traits::count)};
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
  using element =
      detail::conditional<writable, typename traits::value_type, const typename traits::value_type>;
  static_assert(detail::is_same<decltype(visit(detail::declared<element&>(), 0, 0)), void>,
                "for_each_element: what the function returns would be lost. Take the value by "
                "reference and assign to it, or use map_elements.");
  // One that has captured something may only be reading.
  static_assert(!writable || !__is_empty(Visit) || !detail::takes_copy<Visit, element, int, int>,
                "for_each_element: the function would change a copy. Take the value by reference, "
                "or by const reference to read it.");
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

}  // namespace wavemma
