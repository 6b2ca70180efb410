// The transforms of rocWMMA 2, as the core's `transpose` and `fragment_cast`.
#pragma once

#include <rocwmma/internal/fragment.hpp>
#include <wavemma/fragment/cast.hpp>

namespace wavemma::detail::roc {

/// rocWMMA's name for a fragment, with the given layout.
template <class Fragment, class Layout = typename traits_of<Fragment>::memory_order,
          class Traits = traits_of<Fragment>>
using respelled = rocwmma::fragment<typename Traits::use, Traits::m, Traits::n, Traits::k,
                                    typename Traits::element_type, Layout,
                                    typename scheduler_for<typename Traits::policy, Layout>::type>;

/// The elements of `from`, whatever they mean, as a `To`. Any others are zero.
template <class To, class From>
WAVEMMA_DEVICE To with_registers_of(const From& from) {
  constexpr int count = lesser(int{traits_of<To>::count}, int{traits_of<From>::count});
  typename traits_of<To>::values values{};
  WAVEMMA_UNROLL
  for (int i = 0; i < count; ++i) values[i] = from.x[i];
  To to;
  set_values(to, values);
  return to;
}

template <class Fragment, class Traits = traits_of<Fragment>>
struct register_file {
  static_assert(!Traits::shared,
                "register file: the fragment is cooperative. Use one with the default scheduler.");
  using element = typename Traits::element_type;
  /// The same matrix with no element held twice, so that the file is no larger than it.
  using dense =
      conditional<coordinates<typename Traits::order>::copies == 0, respelled<Fragment>,
                  rocwmma::fragment<accumulator, Traits::height, Traits::width, 1, element>>;
  /// Dealt out by columns, a matrix as wide as the wave gives each lane one column's worth.
  using type = respelled<fragment<matrix_b, 1, lane_count, dense::num_elements, element, void,
                                  shared_by<own_wave, col_major>>,
                         order_or_rows<typename Traits::memory_order>>;
};

}  // namespace wavemma::detail::roc

namespace rocwmma {

template <class FragT>
using apply_transpose_t = wavemma::detail::roc::respelled<wavemma::transposed_t<FragT>>;

template <class FragT, class DataLayoutT>
using apply_data_layout_t = wavemma::detail::roc::respelled<FragT, DataLayoutT>;

template <class FragT>
using apply_register_file_t = typename wavemma::detail::roc::register_file<FragT>::type;

template <class FragT>
WAVEMMA_DEVICE apply_transpose_t<FragT> apply_transpose(
    const FragT& frag, wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  return {wavemma::transpose(frag, site)};
}

/// A layout has no effect on the registers, so this only changes the type.
template <class DataLayoutT, class FragT>
WAVEMMA_DEVICE apply_data_layout_t<FragT, DataLayoutT> apply_data_layout(const FragT& frag) {
  return wavemma::detail::roc::with_registers_of<apply_data_layout_t<FragT, DataLayoutT>>(frag);
}

template <class DstFragT, class FragT>
WAVEMMA_DEVICE DstFragT apply_fragment(
    const FragT& frag, wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  return wavemma::fragment_cast<DstFragT>(frag, site);
}

template <class FragT>
WAVEMMA_DEVICE apply_register_file_t<FragT> to_register_file(
    const FragT& frag, wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  using file = wavemma::detail::roc::register_file<FragT>;
  return wavemma::detail::roc::with_registers_of<typename file::type>(
      wavemma::fragment_cast<typename file::dense>(frag, site));
}

template <class DstFragT, class FragT>
WAVEMMA_DEVICE DstFragT from_register_file(
    const FragT& frag, wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  using file = wavemma::detail::roc::register_file<DstFragT>;
  static_assert(wavemma::detail::is_same<apply_data_layout_t<FragT, void>,
                                         apply_data_layout_t<typename file::type, void>>,
                "from_register_file: the argument must be an apply_register_file_t of the result.");
  return wavemma::fragment_cast<DstFragT>(
      wavemma::detail::roc::with_registers_of<typename file::dense>(frag), site);
}

}  // namespace rocwmma
