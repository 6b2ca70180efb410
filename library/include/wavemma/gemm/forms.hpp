// The GEMM's three forms, each checked and then reduced to a launch with an epilogue.
#pragma once

#include <wavemma/gemm/launch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class A, class B>
constexpr bool check_operand_types() {
  constexpr format f = format_of<plain<A>>;
  constexpr int fault = !is_same<plain<A>, plain<B>>          ? 1
                        : !can_multiply(f, f) || is_packed(f) ? 2
                                                              : 0;
  static_assert(fault != 1, "gemm: A and B must have one element type.");
  static_assert(fault != 2,
                "gemm: A and B must be of a type that mma_sync takes, of 8 bits or more.");
  return fault == 0;
}

/// Starts a call. If A and B are not `used`, only their sizes count, and K becomes 0.
template <class A, class LayoutA, class B, class LayoutB, class T = plain<A>>
gemm_operands<T, LayoutA, LayoutB> checked_operands(matrix_view<A, LayoutA> a,
                                                    matrix_view<B, LayoutB> b,
                                                    const gemm_options& options,
                                                    gemm_verdict& checks, bool used = true) {
  const gemm_batch& batch = options.batch;
  checks.settings(options);
  gemm_operands<T, LayoutA, LayoutB> in{
      checks.operand<const T, LayoutA>("A", a, batch.a_stride, batch.count, used),
      checks.operand<const T, LayoutB>("B", b, batch.b_stride, batch.count, used)};
  checks.require(a.cols == b.rows, "A", "must have as many columns as B has rows.");
  if (!used) in.a.view.cols = in.b.view.rows = 0;
  return in;
}

template <class Operands, class D, class Layout>
matrix_batch<D, Layout> checked_result(const Operands& in, matrix_view<D, Layout> view,
                                       const gemm_batch& batch, gemm_verdict& checks) {
  const auto d = checks.operand("D", view, batch.d_stride, batch.count);
  checks.require(view.rows == in.a.view.rows && view.cols == in.b.view.cols, "D",
                 "must have A's rows and B's columns.");
  checks.apart("A", in.a, d, batch.count);
  checks.apart("B", in.b, d, batch.count);
  checks.require(!checks.passed() || !overlaps_itself(detail::footprint_of(d, batch.count)), "D",
                 "has matrices that overlap each other. Check batch.d_stride.");
  return d;
}

/// Launches slabs of rows so few that a wave's block of `widest`-byte rows spans less than 4 GiB,
/// where offsets have 32 bits. That is one slab unless a row has 16 MiB. `transform_to(end)` gives
/// the transform for a slab that ends at that row.
template <class Fed, class T, class LayoutA, class LayoutB, class TransformTo, class D>
hipError_t launch_stored(const gemm_operands<T, LayoutA, LayoutB>& in, TransformTo transform_to,
                         const matrix_batch<D>& d, size_t widest, const gemm_options& options,
                         gemm_verdict& checks) {
  const int rows = d.view.rows;
  const size_t reach = (no_offset - 0x10000) / greater<size_t>(widest, 1);
  const int slab =
      this_target().has_short_offsets() && reach < 256 ? greater(static_cast<int>(reach), 1) : rows;
  hipError_t status = hipSuccess;
  for (int first = 0; first < rows && status == hipSuccess; first += slab) {
    auto part = in;
    auto place = d.view.from(first, 0);
    if (in.a.view.cols > 0) part.a.view = in.a.view.from(first, 0);
    part.a.view.rows = place.rows = lesser(slab, rows - first);
    const then_stored<plain<decltype(transform_to(0))>, D> epilogue{
        transform_to(first + place.rows), tile_sink<D>(place, options.batch.count, d.stride),
        first};
    status = detail::launch_gemm<Fed>(part, epilogue, sizeof(D), options, checks);
  }
  return status;
}

template <class Scalar>
Scalar checked_scalar(const char* name, double value, gemm_verdict& checks) {
  if constexpr (is_same<Scalar, int32_t>) {
    const bool whole = value >= -0x1p31 && value < 0x1p31 && static_cast<int32_t>(value) == value;
    checks.require(whole, name,
                   "must be a whole number of 32 bits, since A, B and D are integers. Scale by a "
                   "fraction in an epilogue, or into a D of floats.");
    return whole ? static_cast<int32_t>(value) : 0;
  } else {
    return static_cast<Scalar>(value);
  }
}

template <class Fed, class Shapes, class Operands, class Scalar, class D>
hipError_t launch_scaled(Scalar alpha, const Operands& in, Scalar beta,
                         const matrix_batch<const D>& c, const matrix_batch<D>& d,
                         const gemm_options& options, gemm_verdict& checks) {
  const auto transform_to = [&](int end) {
    scale_and_add<Scalar, D, Shapes> transform{alpha, beta, c};
    transform.c.view.rows = end;
    return transform;
  };
  return detail::launch_stored<Fed>(in, transform_to, d, greater(c.view.ld, d.view.ld) * sizeof(D),
                                    options, checks);
}

inline bool has_xf32_instructions() {
  const device_facts* device = nullptr;
  return find_device(device) == hipSuccess && device->code.multiplies_xf32();
}

/// `Shapes` are those to compile.
template <class Shapes, class T, class LayoutA, class LayoutB, class Scalar, class D, class Layout>
hipError_t multiply_and_add(Scalar alpha, const gemm_operands<T, LayoutA, LayoutB>& in, Scalar beta,
                            const matrix_batch<const D, Layout>& c,
                            const matrix_batch<D, Layout>& d, const gemm_options& options,
                            gemm_verdict& checks) {
  if constexpr (is_same<Layout, col_major>) {
    // Accumulators store wide along rows, so compute the transpose.
    const gemm_operands<T, flipped_order<LayoutB>, flipped_order<LayoutA>> swapped{
        in.b.transposed(), in.a.transposed()};
    return detail::multiply_and_add<Shapes>(alpha, swapped, beta, c.transposed(), d.transposed(),
                                            options, checks);
  } else {
    if constexpr (is_same<T, float> && target{possible_targets}.multiplies_xf32()) {
      if (options.precision == gemm_precision::three_xf32 &&
          in.a.view.cols <= largest_gemm_extent / 3 && has_xf32_instructions()) {
        const hipError_t status = detail::launch_scaled<xfloat32_t, gemm_shape_list<1, 4, 5, 6>>(
            alpha, in, beta, c, d, options, checks);
        if (status != hipErrorOutOfMemory) return status;
      }
    }
    return detail::launch_scaled<T, Shapes>(alpha, in, beta, c, d, options, checks);
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
