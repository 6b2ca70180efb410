// A load that joins what it reads to what a fragment holds, run by run.
#pragma once

#include <wavemma/fragment/matrix_view.hpp>
#include <wavemma/numeric/promotion.hpp>

namespace wavemma {
namespace detail {

template <class Fragment, class T, class Layout, class Combine>
WAVEMMA_DEVICE void combine_with(Fragment& frag, const matrix_view<T, Layout>& view,
                                 Combine combine) {
  using traits = traits_of<Fragment>;
  using seen = oriented<traits, is_same<Layout, col_major>>;
  using order = typename seen::order;
  using plan = widest_access<order, T>;
  const int thread = thread_in<traits>();
  if (traits::shared && thread < 0) return;
  const strided_memory<const T, 1> given{view.data, view.ld};
  const coord size = seen::limit(view);
  check::used(frag.x, traits::bytes, 0, "a fragment");
  auto values = detail::values_of(frag);
  using into = combining<decltype(values), Combine>;
  const into freely{values, combine, false};
  const into at_once{values, combine, true};
  check::begin(given.describe(size), check::access::read);
  const auto memory = given.template reaching<seen::height, seen::width>(size);
  const bool aligned = !needs_alignment || memory.aligned(plan::width * sizeof(T));
  const bool interior = !traits::padded && aligned && size == coord{seen::height, seen::width};
  if (interior) detail::read_interior<order>(freely, memory, thread);
  if (opaque(!interior)) read_runs<plan, edge::any>(at_once, memory, thread, {size, aligned});
  check::end();
  detail::set_values(frag, values);
}

}  // namespace detail

/// Replaces each element x of `frag` by `combine(x, y)`, where y is the view's element, or zero
/// past its edges, in a type that holds both. Unlike a load into a second fragment, it needs few
/// registers. Every lane of the wave calls this.
template <class Fragment, class T, class Layout, class Combine, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void combine_matrix_sync(
    Fragment& frag, const matrix_view<T, Layout>& view, Combine combine,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  if constexpr (detail::check_view<Fragment>() && detail::check_pointee<traits, T>()) {
    using own = typename traits::value_type;
    using result = decltype(combine(
        detail::declared<own&>(), detail::declared<detail::common_type<own, detail::plain<T>>>()));
    if constexpr (detail::check_result<own, result>()) {
      const detail::check::call call("combine_matrix_sync", site);
      detail::combine_with(frag, view, combine);
    }
  }
}

}  // namespace wavemma
