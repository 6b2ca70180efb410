// What a row of the instruction table says. The rows are in amd_instructions.hpp,
// nvidia_instructions.hpp and nvidia_wgmma.hpp; choosing, the CPU model, the tests and the manual
// all read them.
#pragma once

#include <wavemma/numeric/types.hpp>
#include <wavemma/target/tilings.hpp>

namespace wavemma::detail {

/// A set of formats, a bit each.
using formats = uint32_t;

WAVEMMA_CONSTEXPR formats set_of(format f) { return 1U << static_cast<int>(f); }

/// The names that rows use.
namespace takes {
inline constexpr formats f64 = set_of(format::f64);
inline constexpr formats f32 = set_of(format::f32);
inline constexpr formats xf32 = set_of(format::xf32);
inline constexpr formats f16 = set_of(format::f16);
inline constexpr formats bf16 = set_of(format::bf16);
inline constexpr formats e4m3 = set_of(format::e4m3);
inline constexpr formats e5m2 = set_of(format::e5m2);
inline constexpr formats e4m3_fnuz = set_of(format::e4m3_fnuz);
inline constexpr formats e5m2_fnuz = set_of(format::e5m2_fnuz);
inline constexpr formats f8f6f4 =
    e4m3 | e5m2 | set_of(format::e2m3) | set_of(format::e3m2) | set_of(format::e2m1);
inline constexpr formats i8 = set_of(format::i8);
inline constexpr formats u8 = set_of(format::u8);
inline constexpr formats i4 = set_of(format::i4);
inline constexpr formats u4 = set_of(format::u4);
inline constexpr formats iu8 = i8 | u8;
inline constexpr formats iu4 = i4 | u4;
inline constexpr formats b1 = set_of(format::b1);
}  // namespace takes

/// D = A x B + C, with A m x k and B k x n.
struct instruction {
  families targets = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  formats a = 0;
  formats b = 0;
  format c = format::none;
  /// Peak operations per CU and clock (on NVIDIA, per SM of an A100); 0 if not known.
  int rate = 0;
  /// The builtin after `__builtin_amdgcn_`, or the PTX after `mma.sync.aligned.`.
  const char* name = "";
  /// Waves that issue it together, each of which then has m / `waves` rows of the sums.
  int waves = 1;
  /// Whether it reads B, and A if that is not in registers, from shared memory.
  bool from_shared = false;

  /// Whether it also takes a scale for every 32 elements of K.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool scales() const { return a == takes::f8f6f4; }
};

WAVEMMA_CONSTEXPR tiling tiling_of(target t, const instruction& row) {
  return tiling_of(t, row.n, row.c == format::f64);
}

/// The layout of the instruction's A, or of its B transposed, with elements of format `f`.
WAVEMMA_CONSTEXPR layout operand_layout(target t, const instruction& row, bool is_a, format f) {
  const tiling tile = tiling_of(t, row);
  const int depth = row.k / k_shares(tile);
  const int run = lesser(depth, native_k_run(t, bits_of(f)));
  return operand_layout(tile, is_a ? row.m : row.n, depth, run, run);
}

WAVEMMA_CONSTEXPR layout accumulator_layout(target t, const instruction& row) {
  return accumulator_layout(tiling_of(t, row), row.m, row.n);
}

/// The E8M0 scales of one lane, in the low bytes. Both 0 means that there are none.
struct lane_scales {
  uint32_t a = 0;
  uint32_t b = 0;
};

/// Row `Index` has its `info` and, when compiling for its vendor, a function that issues it.
template <int Index>
struct instruction_row;

}  // namespace wavemma::detail
