// Variants of the GEMM for quantised and sparse weights, scaled 8-bit floats, and experts.
//
// Like `gemm`, the calls are asynchronous, take any M, and give the same bits every time. One that
// is refused returns hipErrorInvalidValue and writes nothing; `last_refusal` says why. The rows of
// A and the lines of B start at multiples of 16 bytes. Each call ends with an optional `transform`,
// which is as in `gemm`.
#pragma once

#include <wavemma/gemm.hpp>

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

#include <wavemma/gemm/variants/grouped_call.hpp>
#include <wavemma/gemm/variants/mx.hpp>
#include <wavemma/gemm/variants/weights.hpp>

namespace wavemma {
WAVEMMA_BEGIN_MODE

/// D = A x transpose(W), for an A of `float16_t` or `bfloat16_t`. A weight may be rounded to
/// that type.
template <class A, class Code, class Scale, class D, class Transform = detail::as_summed>
hipError_t quantized_gemm(const matrix_view<A>& a, const quantized_weights<Code, Scale>& weights,
                          const matrix_view<D>& d, const call_options& options = {},
                          const Transform& transform = {}) {
  using T = detail::plain<A>;
  detail::variant_verdict checks(options);
  if (!detail::check_quantized(weights, checks)) return hipErrorInvalidValue;
  return detail::multiply_weights<T>(
      a, weights.data, weights.layout(),
      detail::quantized_format<T, Code, Scale>{detail::divisor(weights.group), weights.k}, d,
      transform, options, checks);
}

/// D = A x transpose(W), for 2:4 sparse weights of A's type.
template <class A, class D, class Transform = detail::as_summed>
hipError_t sparse_gemm(const matrix_view<A>& a, const sparse_weights<detail::plain<A>>& weights,
                       const matrix_view<D>& d, const call_options& options = {},
                       const Transform& transform = {}) {
  using T = detail::plain<A>;
  detail::variant_verdict checks(options);
  return detail::multiply_weights<T>(a, weights.data, weights.layout(), detail::sparse_format<T>{},
                                     d, transform, options, checks);
}

/// D = (A x its scales) x (B x its scales), for 8-bit floats of one type. Both scales are
/// `line_scales`, or both `tile_scales`.
template <class A, class B, class Scales, class D, class Transform = detail::as_summed>
hipError_t scaled_gemm(const matrix_view<A>& a, const Scales& a_scales,
                       const matrix_view<B, col_major>& b, const Scales& b_scales,
                       const matrix_view<D>& d, const call_options& options = {},
                       const Transform& transform = {}) {
  return detail::multiply_groups(detail::no_groups{}, a, a_scales, b, b_scales, d, transform,
                                 options);
}

/// D = A x B in any pair of the MX formats that `mx_matrix` takes.
template <class A, class B, class D, class Transform = detail::as_summed>
hipError_t scaled_gemm(const mx_matrix<A>& a, const mx_matrix<B>& b, const matrix_view<D>& d,
                       const call_options& options = {}, const Transform& transform = {}) {
  detail::variant_verdict checks(options);
  checks.length(a.k, b.k, 32);
  const detail::mx_variant<A, B> variant{{"A", "a.scales", a, checks},
                                         {"B", "b.scales", b, checks}};
  const detail::then_stored<Transform, D> epilogue{
      transform, tile_sink<D>(checks.result(d, a.lines, b.lines)), 0};
  return detail::launch_variant(variant, epilogue,
                                {a.lines, b.lines, a.k, 1, variant.in, sizeof(D)}, {variant.shapes},
                                options, checks);
}

/// Multiplies each group of A's rows by its own matrix of B, of which `b` is the first, into those
/// rows of D. A and D are each a row-major `matrix_view`, or a `gathered_view` of one. Rows past
/// the last group are not written. A transform's `batch` is the group.
template <class Rows, class B, class LayoutB, class Result, class Transform = detail::as_summed>
hipError_t grouped_gemm(const row_groups& groups, const Rows& a, const matrix_view<B, LayoutB>& b,
                        const Result& d, const call_options& options = {},
                        const Transform& transform = {}) {
  return detail::multiply_groups(groups, a, detail::no_scaling{}, b, detail::no_scaling{}, d,
                                 transform, options);
}

/// The same with the scales of `scaled_gemm`. Those of a gathered A belong to the rows of its
/// matrix.
template <class Rows, class Scales, class B, class Result, class Transform = detail::as_summed>
hipError_t scaled_grouped_gemm(const row_groups& groups, const Rows& a, const Scales& a_scales,
                               const matrix_view<B, col_major>& b, const Scales& b_scales,
                               const Result& d, const call_options& options = {},
                               const Transform& transform = {}) {
  return detail::multiply_groups(groups, a, a_scales, b, b_scales, d, transform, options);
}

WAVEMMA_END_MODE
}  // namespace wavemma

#include <wavemma/support/restore_macros.hpp>
