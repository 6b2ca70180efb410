// The tuned GEMM, called from the host. Include this in a HIP program.
//
// The calls are asynchronous, on the current device. They take any size, layout and alignment, and
// return hipErrorInvalidValue, having done nothing, if the sizes disagree, `ld` is less than a row,
// an extent is over 2^30, or 256 rows span 4 GiB. The same call always gives the same bits.
#pragma once

#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#error "wavemma/gemm.hpp is host code. In a kernel compiled at run time, use wavemma/wavemma.hpp."
#endif

#include <wavemma/gemm/launch.hpp>

namespace wavemma {

/// Computes A x B, and has each wave call `epilogue(sums, row, col, batch)` on the device with an
/// accumulator fragment and the place of its first element. The fragment's shape depends on the
/// target, and it may reach or lie past the edges: store it through a `matrix_view`.
/// The epilogue must not synchronize the workgroup.
template <class A, class LayoutA, class B, class LayoutB, class Epilogue>
hipError_t gemm(matrix_view<A, LayoutA> a, matrix_view<B, LayoutB> b, const Epilogue& epilogue,
                const gemm_options& options = {}) {
  using type = detail::plain<A>;
  constexpr detail::format format = detail::format_of<type>;
  constexpr int fault = !detail::is_same<type, detail::plain<B>>                             ? 1
                        : !detail::can_multiply(format, format) || detail::is_packed(format) ? 2
                                                                                             : 0;
  static_assert(fault != 1, "gemm: A and B must have one element type.");
  static_assert(fault != 2,
                "gemm: A and B must be of a type that mma_sync takes, of 8 bits or more.");
  if constexpr (fault == 0) {
    return detail::launch_gemm(detail::gemm_operand<type, LayoutA>{a, options.batch.a_stride},
                               detail::gemm_operand<type, LayoutB>{b, options.batch.b_stride},
                               epilogue, options);
  } else {
    return hipErrorInvalidValue;
  }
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
  if constexpr (writable) {
    const gemm_batch batch = options.batch;
    if (detail::is_usable(d) && d.rows == a.rows && d.cols == b.cols &&
        (batch.count <= 1 || batch.d_stride != 0)) {
      return gemm(a, b,
                  detail::then_stored<Transform, D>{transform,
                                                    tile_sink<D>(d, batch.count, batch.d_stride)},
                  options);
    }
  }
  return hipErrorInvalidValue;
}

/// D = alpha * A x B + beta * C. C and D have one layout and one type, of 8 bits or more, and may
/// be the same matrix. With beta = 0, C is not read and may be an empty view.
template <class A, class LayoutA, class B, class LayoutB, class C, class D, class Layout>
hipError_t gemm(accumulator_t<A> alpha, matrix_view<A, LayoutA> a, matrix_view<B, LayoutB> b,
                accumulator_t<A> beta, matrix_view<C, Layout> c, matrix_view<D, Layout> d,
                gemm_options options = {}) {
  constexpr bool one_type = detail::is_same<detail::plain<C>, D>;
  static_assert(one_type, "gemm: C and D must have one element type, and D must not be const.");
  [[maybe_unused]] const gemm_batch batch = options.batch;
  if constexpr (!one_type) {
    return hipErrorInvalidValue;
  } else if constexpr (detail::is_same<Layout, col_major>) {
    // Accumulators store wide along rows, so compute the transpose.
    options.batch.a_stride = batch.b_stride;
    options.batch.b_stride = batch.a_stride;
    return gemm(alpha, b.transposed(), a.transposed(), beta, c.transposed(), d.transposed(),
                options);
  } else {
    if (beta != 0 && !(detail::is_usable(c) && c.rows == a.rows && c.cols == b.cols))
      return hipErrorInvalidValue;
    return gemm(a, b, detail::scale_and_add<accumulator_t<A>, D>{alpha, beta, c, batch.c_stride}, d,
                options);
  }
}

}  // namespace wavemma
