// The cooperative loads and stores of rocWMMA 1.
//
// `wave_count` waves pass the same pointer and `ldm`, each with its own index, and each moves a
// share of the matrix. A load and the store that follows it must have the same count and index.
#pragma once

#include <rocwmma/rocwmma_transforms.hpp>

namespace rocwmma {

/// The second argument, which rocWMMA calls the split count, is ignored there too.
template <uint32_t WaveCount, uint32_t = 1, class Fragment, class Data>
WAVEMMA_DEVICE void load_matrix_coop_sync(
    Fragment& frag, const Data* data, uint32_t ldm, uint32_t wave_index,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::roc::shares_of<Fragment, WaveCount>::load(frag, data, ldm, wave_index, site);
}

template <uint32_t WaveCount, uint32_t = 1, class Data, class Fragment>
WAVEMMA_DEVICE void store_matrix_coop_sync(
    Data* data, const Fragment& frag, uint32_t ldm, uint32_t wave_index,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::roc::shares_of<Fragment, WaveCount>::store(data, frag, ldm, wave_index, site);
}

template <class Fragment, class Data>
WAVEMMA_DEVICE void load_matrix_coop_sync(
    Fragment& frag, const Data* data, uint32_t ldm, uint32_t wave_index, uint32_t wave_count,
    uint32_t /*split_count*/ = 1,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::roc::with_shares<Fragment>(wave_count, [&](auto shares) WAVEMMA_LAMBDA {
    if (wave_index >= shares.count) return shares.sit_out(frag);
    shares.load(frag, data, ldm, wave_index, site);
  });
}

template <class Data, class Fragment>
WAVEMMA_DEVICE void store_matrix_coop_sync(
    Data* data, const Fragment& frag, uint32_t ldm, uint32_t wave_index, uint32_t wave_count,
    uint32_t /*split_count*/ = 1,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::roc::with_shares<Fragment>(wave_count, [&](auto shares) WAVEMMA_LAMBDA {
    if (wave_index < shares.count) shares.store(data, frag, ldm, wave_index, site);
  });
}

/// Every wave of the workgroup takes part.
template <class Fragment, class Data>
WAVEMMA_DEVICE void load_matrix_coop_sync(
    Fragment& frag, const Data* data, uint32_t ldm,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  using place = wavemma::detail::roc::wave_place;
  load_matrix_coop_sync(frag, data, ldm, place::index(), place::count(), 1, site);
}

template <class Data, class Fragment>
WAVEMMA_DEVICE void store_matrix_coop_sync(
    Data* data, const Fragment& frag, uint32_t ldm,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  using place = wavemma::detail::roc::wave_place;
  store_matrix_coop_sync(data, frag, ldm, place::index(), place::count(), 1, site);
}

}  // namespace rocwmma
