// How each family lays a tile over a wave. These follow the vendors' manuals, and are tested
// against AMD's published tables and against nvcuda::wmma.
#pragma once

#include <wavemma/layout/tiling.hpp>
#include <wavemma/target/target.hpp>

namespace wavemma::detail {

/// The tile of the instructions that are `side` wide. A GPU with no matrix units borrows another's.
WAVEMMA_CONSTEXPR tiling tiling_of(target t, int side, bool f64) {
  if (t.has_nvidia_layouts()) {
    return {8, cols(1, 4) + rows(1, 8), {cols(1, 2), cols(2, 8) + rows(1, 8)}};
  }
  const int groups = t.wave_size() / side;
  const digits across = cols(1, side);
  const digits operand = rows(1, side) + cols(1, groups);
  // gfx950 reads strided operands from LDS with transposing loads, which want adjacent rows.
  const bool interleaves = !t.is(family::gfx950);
  if (t.is(family::gfx11)) {
    // Every 16 lanes hold all of K. Runs of 8 would put rows 0 and 8 in one cycle of an LDS read.
    return {
        16, rows(1, 16) + repeated(groups), {rows(groups, 16), across + rows(1, groups)}, 4, true};
  }
  if (t.is(family::wmma12_w64)) {
    return {16, operand, {rows(1, 4), across + rows(8, 16) + rows(4, 8)}, 8, true};
  }
  if (t.wave_size() == 32) return {16, operand, {rows(1, 8), across + rows(8, 16)}, 8, true};
  if (f64) return {16, operand, {rows(4, 16), across + rows(1, 4)}, 8, true};
  if (side == 16) return {16, operand, {rows(1, 4), across + rows(4, 16)}, 8, interleaves};
  return {32, operand, {rows(1, 4) + rows(8, 32), across + rows(4, 8)}, 8, interleaves};
}

/// The side of the tiles of an m x n product. It does not depend on the type, f64 aside, so
/// accumulators of one shape have one order.
WAVEMMA_CONSTEXPR int tile_side(target t, int m, int n, bool f64) {
  if (t.has_nvidia_layouts()) return 8;
  return t.is(family::cdna) && !f64 && round_up(m, 16) % 32 == 0 && round_up(n, 16) % 32 == 0 ? 32
                                                                                              : 16;
}

/// Whether the hardware is given B first and so computes the transpose. On AMD that leaves each
/// lane adjacent columns. On NVIDIA it fits 8x32 to an instruction of 16x8.
WAVEMMA_CONSTEXPR bool swaps_operands(target t, int m, int n) {
  return !t.has_nvidia_layouts() || (round_up(m, 8) % 16 != 0 && round_up(n, 8) % 16 == 0);
}

/// Adjacent elements of K that fill a 16-byte load, or come nearest for 6-bit ones.
WAVEMMA_CONSTEXPR int wide_k_run(int bits) { return bits == 6 ? 32 : 128 / bits; }

/// The same in the hardware's own order. NVIDIA's suits ldmatrix; AMD's instructions take at most
/// 16 bytes a lane, or have this order already.
WAVEMMA_CONSTEXPR int native_k_run(target t, int bits) {
  return t.has_nvidia_layouts() ? greater(32 / lowest_bit(bits), 1) : wide_k_run(bits);
}

/// The same for the sparse operand. gfx950's and NVIDIA's have twice the runs of the dense one.
WAVEMMA_CONSTEXPR int sparse_k_run(target t, int bits) {
  return (t.is(family::gfx950 | family::nvidia) ? 2 : 1) * native_k_run(t, bits);
}

/// A load that deals what the lanes point at among the lanes; see layout/access.hpp.
struct dealing_load {
  enum class opcode : uint8_t { none, ldmatrix, ldmatrix_trans, ds_read_tr, global_load_tr };
  opcode op = opcode::none;
  bool from_shared = true;
  /// What each lane's address must be a multiple of, in bytes.
  int alignment = 1;
  layout deal;
};

/// The target's loads for elements of `bits`, best first; past the last, `op` is none.
WAVEMMA_CONSTEXPR dealing_load dealing_load_of(target t, int bits, int rank) {
  using opcode = dealing_load::opcode;
  if (t.is(family::sm_80_up) && bits >= 8 && bits <= 32 && rank < (bits == 16 ? 6 : 3)) {
    const digits matrices = rows(8, 32 >> (rank % 3));
    const int word = 32 / bits;
    if (rank < 3) {
      return {opcode::ldmatrix,
              true,
              16,
              {cols(1, word) + matrices, cols(word, 4 * word) + rows(1, 8)}};
    }
    return {opcode::ldmatrix_trans, true, 16, {rows(1, 2) + matrices, rows(2, 8) + cols(1, 8)}};
  }
  if (rank != 0) return {};
  if (t.is(family::gfx950) && bits == 16) {
    return {opcode::ds_read_tr, true, 8, {rows(4, 16), cols(1, 4) + rows(1, 4) + rows(16, 64)}};
  }
  if (t.is(family::gfx950) && bits == 8) {
    return {opcode::ds_read_tr, true, 8, {rows(2, 16), cols(1, 8) + rows(1, 2) + rows(16, 64)}};
  }
  // The 8-bit form is left out: sources disagree on what it does.
  if (t.is(family::gfx12_w32) && bits == 16) {
    return {opcode::global_load_tr, false, 2, {rows(1, 8), cols(1, 8) + rows(8, 32)}};
  }
  return {};
}

}  // namespace wavemma::detail
