// Whether a target multiplies a combination of types as it is.
#pragma once

#include <wavemma/fragment/mma.hpp>

namespace wavemma {
namespace detail {

template <class A, class B, class Sum>
WAVEMMA_CONSTEXPR bool runs_natively(target t, bool scaled) {
  static_assert(can_multiply(format_of<A>, format_of<B>) && can_sum(format_of<A>, format_of<Sum>),
                "is_native: mma_sync does not take these types. See the support matrix.");
  constexpr instruction_list rows = instruction_table<>::rows;
  const int side = tile_side(t, 16, 16, false);
  return choose_route(rows, t, {format_of<A>, format_of<B>, format_of<Sum>, side, 16, 128, scaled})
      .native;
}

template <class A, class B, class Sum, bool Scaled>
struct native_here : constant<runs_natively<A, B, Sum>(this_target(), Scaled)> {};

}  // namespace detail

/// Whether the target being compiled for has a matrix instruction for exactly these types. If not,
/// `mma_sync` emulates them. For device code; `Scaled` asks about the form with `block_scales`.
template <class A, class B = A, class Sum = accumulator_t<A>, bool Scaled = false>
inline constexpr bool is_native = detail::native_here<A, B, Sum, Scaled>::value != 0;

/// The same in host code, for the device that a `hipDeviceProp_t` or `cudaDeviceProp` describes.
template <class A, class B = A, class Sum = accumulator_t<A>, bool Scaled = false, class Properties>
WAVEMMA_HOST_DEVICE bool is_native_on(const Properties& device) {
  return detail::runs_natively<A, B, Sum>(detail::target_of(device), Scaled);
}

}  // namespace wavemma
