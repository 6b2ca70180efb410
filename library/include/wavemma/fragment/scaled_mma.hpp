// Products in the block-scaled MX formats: every 32 elements along K share a power of two.
#pragma once

#include <wavemma/fragment/mma.hpp>

namespace wavemma {

/// The scales of an operand: M x K/32 for a `matrix_a`, K/32 x N for a `matrix_b`.
/// It is a fragment of `scale8_t`, to be loaded or filled like any other.
template <class Operand, class Layout = typename detail::traits_of<Operand>::memory_order>
using block_scales = fragment<detail::scales_of<typename detail::traits_of<Operand>::use>,
                              detail::traits_of<Operand>::m, detail::traits_of<Operand>::n,
                              detail::traits_of<Operand>::k, scale8_t, Layout>;

namespace detail {

template <class Scales, class Operand>
inline constexpr bool scales_fit =
    is_same<typename traits_of<Scales>::whole, typename traits_of<block_scales<Operand>>::whole>;

/// x times two scales. Each factor takes half of the exponent, so that a huge scale and a tiny one
/// do not overflow on the way to a result that fits.
WAVEMMA_DEVICE float apply_scales(float x, scale8_t a, scale8_t b) {
  constexpr uint32_t nan = 255;
  const uint32_t code_a = detail::bit_cast<uint8_t>(a);
  const uint32_t code_b = detail::bit_cast<uint8_t>(b);
  const uint32_t half = code_a == nan || code_b == nan ? nan : (code_a + code_b) / 2;
  return x * decode_float<format::e8m0>(half) *
         decode_float<format::e8m0>((code_a + code_b + 1) / 2);
}

template <class Route, class Geometry, class Sums, class First, class Second, class FirstScales,
          class SecondScales>
WAVEMMA_DEVICE void multiply_scaled(Sums& sums, const First& first, const Second& second,
                                    const FirstScales& first_scales,
                                    const SecondScales& second_scales) {
  constexpr int k = First::k;
  using scale_order = typename traits_of<FirstScales>::whole::operand;
  if constexpr (Route::row >= 0) {
    Route::announce();
    const int share = coordinates<scale_order>::lane::col(lane_index());
    const auto code = [=](scale8_t scale, int step) WAVEMMA_LAMBDA {
      // Padding gets the scale 1. The upper bit keeps a constant 0 from meaning "no scales".
      const bool real = k % (scale_block * Geometry::shares) == 0 ||
                        (step * Geometry::shares) + share < k / scale_block;
      return (real ? detail::bit_cast<uint8_t>(scale) : 127U) | 0x100U;
    };
    issue_all<Route::row, Geometry>(
        sums, prepare<Route::a, exact_order<Geometry, true, k, Route::a>, k>(first),
        prepare<Route::b, exact_order<Geometry, false, k, Route::b>, k>(second),
        [&](int i, int j, int step) WAVEMMA_LAMBDA {
          return lane_scales{code(first_scales.x[(i * scale_order::depth) + step], step),
                             code(second_scales.x[(j * scale_order::depth) + step], step)};
        });
  } else {
    // Scaling the operands could overflow, so each block is multiplied apart and then scaled.
    constexpr format a = bits_of(First::element_format) < 8 ? format::e4m3 : First::element_format;
    constexpr format b =
        bits_of(Second::element_format) < 8 ? format::e4m3 : Second::element_format;
    using way = route_for<Geometry, a, b, format::f32, scale_block>;
    way::announce(false);
    unrolled<k / scale_block>([&](int block) WAVEMMA_LAMBDA {
      Sums part{};
      multiply<way, Geometry>(
          part,
          prepare<a, operand_order_for<Geometry, true, scale_block, a, default_k>, scale_block>(
              first, block * scale_block),
          prepare<b, operand_order_for<Geometry, false, scale_block, b, default_k>, scale_block>(
              second, block * scale_block));
      for_each_pair<Geometry, scale_order, typename traits_of<SecondScales>::whole::operand>(
          detail::values_of(first_scales), detail::values_of(second_scales), block,
          [&](int i, scale8_t x, scale8_t y)
              WAVEMMA_LAMBDA { sums[i] += apply_scales(part[i], x, y); });
    });
  }
}

}  // namespace detail

/// d = (a x its scales) x (b x its scales) + c, for operands of fp8, fp6 or fp4 in any pair.
/// K is a multiple of 32.
template <class D, class A, class ScalesA, class B, class ScalesB, class C,
          detail::if_fragments<D, A, B, C> = 0, detail::if_fragments<D, ScalesA, ScalesB, C> = 0>
WAVEMMA_DEVICE void mma_sync(D& d, const A& a, const ScalesA& scales_a, const B& b,
                             const ScalesB& scales_b, const C& c,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::check_product<D, A, B, C>()) {
    using product = detail::multiplication<D, A, B, C>;
    constexpr detail::formats used =
        detail::set_of(product::first_format) | detail::set_of(product::second_format);
    constexpr int fault = (used & ~detail::takes::f8f6f4) != 0                                 ? 1
                          : product::k % detail::scale_block != 0                              ? 2
                          : !detail::scales_fit<ScalesA, A> || !detail::scales_fit<ScalesB, B> ? 3
                                                                                               : 0;
    static_assert(fault != 1,
                  "mma_sync: only the OCP formats take scales. Use float8_t, bfloat8_t, float6_t, "
                  "bfloat6_t or float4_t.");
    static_assert(fault != 2, "mma_sync: a scale covers 32 elements. Make K a multiple of 32.");
    static_assert(
        fault != 3,
        "mma_sync: the scales do not belong to the operands. Pass (d, a, block_scales<A>, "
        "b, block_scales<B>, c).");
    if constexpr (fault == 0) {
      using shape = typename product::shape;
      using way = detail::route_for<shape, product::first_format, product::second_format,
                                    detail::format::f32, product::k, true>;
      const detail::check::call call("mma_sync", site);
      auto sums = product::template begin<float>(a, b, c);
      detail::check::used(scales_a.x, sizeof(scales_a.x), 3, "a's scales");
      detail::check::used(scales_b.x, sizeof(scales_b.x), 4, "b's scales");
      detail::multiply_scaled<way, shape>(
          sums, detail::as_operand(product::first(a, b)), detail::as_operand(product::second(a, b)),
          product::first(scales_a, scales_b), product::second(scales_a, scales_b));
      product::end(d, sums);
    }
  }
}

}  // namespace wavemma
