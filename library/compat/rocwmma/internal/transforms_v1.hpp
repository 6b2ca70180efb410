// The transforms of rocWMMA 1. They also take a wave's share from a cooperative load.
#pragma once

#include <rocwmma/internal/shares.hpp>

namespace rocwmma {

template <class FragT>
using ApplyTranspose_t = apply_transpose_t<FragT>;

template <class FragT, class DataLayoutT>
using ApplyDataLayout_t = apply_data_layout_t<FragT, DataLayoutT>;

template <class FragT>
using ApplyRegisterFile_t = apply_register_file_t<FragT>;

template <class FragT>
WAVEMMA_DEVICE ApplyTranspose_t<FragT> applyTranspose(const FragT& frag) {
  static_assert(fragment_traits<FragT>::is_input,
                "applyTranspose: this takes matrix_a or matrix_b. For an accumulator, use "
                "apply_transpose.");
  return apply_transpose(frag);
}

/// No element moves, so the number of waves is not needed.
template <class DataLayoutT, uint32_t /*WaveCount*/ = 1, class FragT>
WAVEMMA_DEVICE ApplyDataLayout_t<FragT, DataLayoutT> applyDataLayout(const FragT& frag) {
  return apply_data_layout<DataLayoutT>(frag);
}

}  // namespace rocwmma
