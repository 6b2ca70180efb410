// Puts a matrix into a fragment and reads it back by coordinates alone, so that any operation can
// be checked against plain loops on the host.
#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include "validation/probe_checks.hpp"

namespace test {

template <class Fragment>
using traits = wavemma::detail::traits_of<Fragment>;

/// What a pointer to a matrix of T points at.
template <class T>
using bytes_if_packed =
    std::conditional_t<wavemma::detail::is_packed(wavemma::detail::format_of<T>), uint8_t, T>;
template <class Fragment>
using stored_in = bytes_if_packed<typename Fragment::element_type>;

template <class Fragment>
inline constexpr format format_in = traits<Fragment>::element_format;

/// From a dense row-major matrix. Padding gets a large value, to show if it is ever used.
template <class Fragment>
__device__ Fragment filled_from(const double* values) {
  Fragment frag;
  typename traits<Fragment>::values own;
  for (int i = 0; i < Fragment::num_elements; ++i) {
    const wavemma::element_coord at = coord_of(frag, i);
    own[i] = wavemma::convert<typename traits<Fragment>::value_type>(
        at.is_padding ? 999.0 : values[(at.row * Fragment::num_cols) + at.col]);
  }
  wavemma::detail::set_values(frag, own);
  return frag;
}

template <class Fragment>
__device__ void dump(const Fragment& frag, slot* slots) {
  const auto values = wavemma::detail::values_of(frag);
  for (int i = 0; i < Fragment::num_elements; ++i) {
    const wavemma::element_coord at = coord_of(frag, i);
    slots[(threadIdx.x * Fragment::num_elements) + i] = {
        at.row, at.col, at.is_padding, at.is_copy, true, wavemma::convert<double>(values[i])};
  }
}

template <class Case>
__global__ void __launch_bounds__(256) probe_kernel(probe_arguments in) {
  Case::run(in);
}

/// Runs `Case::run` on one wave, or on `Threads` threads.
template <class Case, int Threads = 0>
void launch(const probe_arguments& in) {
  probe_kernel<Case><<<1, Threads != 0 ? Threads : device().target.wave_size()>>>(in);
  finish_kernel();
}

/// What the host may know of a fragment: the same on every target.
template <class Fragment>
inline constexpr fragment_info info_of{Fragment::num_rows, Fragment::num_cols, format_in<Fragment>};

template <int M, int N, int K, class T, class Policy = wavemma::default_k>
using a_of = wavemma::fragment<wavemma::matrix_a, M, N, K, T, void, Policy>;
template <int M, int N, int K, class T, class Policy = wavemma::default_k>
using b_of = wavemma::fragment<wavemma::matrix_b, M, N, K, T, void, Policy>;
template <int M, int N, class T>
using sum_of = wavemma::fragment<wavemma::accumulator, M, N, 16, T>;

}  // namespace test
