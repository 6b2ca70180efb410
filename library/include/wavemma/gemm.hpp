// The tuned GEMM, called from the host. Include this in a HIP program.
//
// The calls are asynchronous, on the current device, and take any size, layout and alignment. One
// that is refused returns hipErrorInvalidValue and does nothing; `last_refusal` says why. Any other
// status is that of its own launch. The same call always gives the same bits.
#pragma once

#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#error "wavemma/gemm.hpp is host code. In a kernel compiled at run time, use wavemma/wavemma.hpp."
#endif

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

#include <wavemma/gemm/forms.hpp>

namespace wavemma {

WAVEMMA_BEGIN_MODE

/// Computes A x B, and has each wave call `epilogue(sums, row, col, batch)` on the device with an
/// accumulator fragment and the place of its first element. The fragment's shape depends on the
/// target, and it may reach past the edges: store it through a `matrix_view`.
/// The epilogue must not synchronize the workgroup.
template <class A, class LayoutA, class B, class LayoutB, class Epilogue>
hipError_t gemm(matrix_view<A, LayoutA> a, matrix_view<B, LayoutB> b, const Epilogue& epilogue,
                const gemm_options& options = {}) {
  if constexpr (detail::check_operand_types<A, B>()) {
    detail::gemm_verdict checks(options);
    const auto in = detail::checked_operands(a, b, options, checks);
    if (checks.passed())
      return detail::launch_gemm<detail::plain<A>>(in, epilogue, 4, options, checks);
  }
  return hipErrorInvalidValue;
}

// D would pass for an epilogue. This only refuses, so the manual omits it.
/// \cond
template <class A, class LayoutA, class B, class LayoutB, class D, class Layout>
hipError_t gemm(matrix_view<A, LayoutA> /*a*/, matrix_view<B, LayoutB> /*b*/,
                matrix_view<D, Layout> /*d*/, const gemm_options& /*options*/ = {}) {
  static_assert(detail::is_same<D, void>,
                "gemm: alpha, beta and C are missing. For D = A x B, call gemm(1, a, b, 0, d, d).");
  return hipErrorInvalidValue;
}
/// \endcond

/// Computes A x B, has each wave call `transform(sums, row, col, batch)` to change the sums in
/// place, and stores them to D. The arguments are an epilogue's. On an H100 this is faster than an
/// epilogue's own store, as it goes on during the next tile.
template <class A, class LayoutA, class B, class LayoutB, class Transform, class D, class Layout>
hipError_t gemm(matrix_view<A, LayoutA> a, matrix_view<B, LayoutB> b, const Transform& transform,
                matrix_view<D, Layout> d, const gemm_options& options = {}) {
  constexpr bool writable = !detail::is_const<D> && detail::is_same<Layout, row_major>;
  static_assert(writable,
                "gemm: after a transform, D must be row_major and not const. For another layout, "
                "store the sums in an epilogue.");
  if constexpr (writable && detail::check_operand_types<A, B>()) {
    detail::gemm_verdict checks(options);
    const auto in = detail::checked_operands(a, b, options, checks);
    const auto out = detail::checked_result(in, d, options.batch, checks);
    if (checks.passed()) {
      return detail::launch_stored<detail::plain<A>>(
          in, [&](int /*end*/) { return transform; }, out, out.view.ld * sizeof(D), options,
          checks);
    }
  }
  return hipErrorInvalidValue;
}

/// D = alpha * A x B + beta * C, scaled in D's kind of number. C and D have one layout and one
/// type, of 8 bits or more, and may be the same matrix. With alpha = 0, A and B are not read. With
/// beta = 0, C is not, and may be an empty view. `Shapes` are the tile shapes to compile.
template <class Shapes = every_gemm_shape, class A, class LayoutA, class B, class LayoutB, class C,
          class D, class Layout>
hipError_t gemm(gemm_scalar alpha, matrix_view<A, LayoutA> a, matrix_view<B, LayoutB> b,
                gemm_scalar beta, matrix_view<C, Layout> c, matrix_view<D, Layout> d,
                const gemm_options& options = {}) {
  constexpr bool one_type = detail::is_same<detail::plain<C>, D>;
  static_assert(one_type, "gemm: C and D must have one element type, and D must not be const.");
  if constexpr (one_type && detail::check_operand_types<A, B>()) {
    using scalar = detail::scalar_for<accumulator_t<detail::plain<A>>, D>;
    const gemm_batch& batch = options.batch;
    detail::gemm_verdict checks(options);
    const auto times = detail::checked_scalar<scalar>("alpha", alpha.value(), checks);
    const auto plus = detail::checked_scalar<scalar>("beta", beta.value(), checks);
    const auto in = detail::checked_operands(a, b, options, checks, times != 0);
    const auto out = detail::checked_result(in, d, batch, checks);
    matrix_batch<const D, Layout> old;
    if (plus != 0) {
      old = checks.operand<const D, Layout>("C", c, batch.c_stride, batch.count);
      checks.require(c.rows == d.rows && c.cols == d.cols, "C", "must have D's size.");
      const bool is_d = c.data == d.data && old.view.ld == out.view.ld && old.stride == out.stride;
      if (!is_d) checks.apart("C", old, out, batch.count);
    }
    if (checks.passed())
      return detail::multiply_and_add<Shapes>(times, in, plus, old, out, options, checks);
  }
  return hipErrorInvalidValue;
}

WAVEMMA_END_MODE
}  // namespace wavemma

#include <wavemma/support/restore_macros.hpp>
