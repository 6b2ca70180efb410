// The transforms of rocWMMA 1. They also take a wave's share from a cooperative load.
#pragma once

#include <rocwmma/internal/shares.hpp>

namespace rocwmma {

template <class FragT>
using ApplyTranspose_t = apply_transpose_t<FragT>;

template <class FragT, class DataLayoutT>
using ApplyDataLayout_t = apply_data_layout_t<FragT, DataLayoutT>;

template <class FragT>
using ApplyRegisterFile_t = wavemma::detail::roc::file_v1<FragT>;

template <class FragT>
WAVEMMA_DEVICE ApplyTranspose_t<FragT> applyTranspose(const FragT& frag) {
  static_assert(fragment_traits<FragT>::is_input,
                "applyTranspose: this takes matrix_a or matrix_b. For an accumulator, use "
                "apply_transpose.");
  return apply_transpose(frag);
}

template <class FragT>
WAVEMMA_DEVICE wavemma::detail::roc::reordered<ApplyTranspose_t<FragT>> applyTranspose(
    const wavemma::detail::roc::reordered<FragT>& frag) {
  return {applyTranspose(static_cast<const FragT&>(frag))};
}

/// The result is an `ApplyDataLayout_t`, but a share is cheaper to store if it keeps this type.
/// No element moves, so the number of waves is not needed.
template <class DataLayoutT, uint32_t /*WaveCount*/ = 1, class FragT>
WAVEMMA_DEVICE auto applyDataLayout(const FragT& frag) {
  using result = ApplyDataLayout_t<FragT, DataLayoutT>;
  using layout = typename fragment_traits<FragT>::DataLayoutT;
  if constexpr (wavemma::detail::is_order<layout> &&
                wavemma::detail::is_same<wavemma::detail::flipped_order<layout>, DataLayoutT>) {
    return wavemma::detail::roc::reordered<result>{apply_data_layout<DataLayoutT>(frag)};
  } else {
    return apply_data_layout<DataLayoutT>(frag);
  }
}

template <class DataLayoutT, uint32_t /*WaveCount*/ = 1, class FragT>
WAVEMMA_DEVICE auto applyDataLayout(const wavemma::detail::roc::reordered<FragT>& frag) {
  if constexpr (wavemma::detail::is_same<typename fragment_traits<FragT>::DataLayoutT,
                                         DataLayoutT>) {
    return frag;
  } else {
    return apply_data_layout<DataLayoutT>(frag);
  }
}

}  // namespace rocwmma
