// How each family's memories serve a wave.
#pragma once

#include <wavemma/layout/layout.hpp>
#include <wavemma/target/target.hpp>

namespace wavemma::detail {

/// Shared memory has `banks` banks of 4 bytes, and serves a wave in phases. Only lanes of one phase
/// can conflict. Lanes share a phase if their numbers, less the `folded` bits, agree from bit
/// `lane_bits` up and in the parity of those bits.
struct bank_rule {
  int banks = 32;
  int lane_bits = 5;
  int folded = 0;

  [[nodiscard]] WAVEMMA_CONSTEXPR int phase(int lane) const {
    int parity = 0;
    for (int bits = lane & folded; bits != 0; bits &= bits - 1) parity ^= 1;
    return (2 * ((lane & ~folded) >> lane_bits)) + parity;
  }
};

/// For accesses of `bytes` a lane.
WAVEMMA_CONSTEXPR bank_rule bank_rule_of(target t, int bytes, bool writes) {
  if (t.is(family::gfx950) && !writes) {
    // Of 16 bytes, lanes 0-3 go with 12-15 and 20-27.
    return bytes == 16 ? bank_rule{64, 5, 4 | 8 | 16} : bank_rule{64, bytes == 8 ? 5 : 6};
  }
  const bool in_order =
      t.is(family::nvidia | family::gfx12_w32 | family::gfx12_w64 | family::gfx1250);
  // Lanes 0-3 go with 20-23, 4-7 with 16-19, and so on.
  if (bytes == 16 && !writes && !in_order) return {32, 2, 4 | 16};
  return {32, bytes <= 4 ? 5 : (bytes == 8 ? 4 : 3)};
}

/// The swizzle of a shared tile whose rows are `pitch` bytes apart. Hex digit i, from the right, is
/// what bit 7 + i of an offset flips in the number of its 16-byte chunk.
///
/// NVIDIA's are the patterns that TMA writes and wgmma reads. AMD's came from a search for those
/// under which the rules above give no conflict to any copy, or to any operand of up to 128 rows
/// that is read along K.
WAVEMMA_CONSTEXPR uint32_t swizzle_of(target t, int pitch) {
  using by_pitch = array<uint32_t, 4>;  // 16, 32, 64 and 128 bytes.
  by_pitch patterns{{0, 0x14211, 0x214221, 0x4214421}};
  if (t.is(family::nvidia)) patterns = {{0, 0x1, 0x21, 0x421}};
  if (t.is(family::cdna | family::vector_w64)) patterns = {{0, 0x1421, 0x431421, 0x2114214}};
  if (t.is(family::gfx950)) patterns = {{0, 0x4210, 0x42300, 0x23040}};
  if (t.is(family::gfx11_w32)) patterns = {{0, 0x4631, 0x42152, 0x242142}};
  if (t.is(family::gfx11_w64)) patterns = {{0, 0x4216, 0x42162, 0x425621}};
  return patterns[log2_of(pitch / 16)];
}

/// The least that is fetched from global memory: NVIDIA's sector, AMD's cache line.
WAVEMMA_CONSTEXPR int fetch_bytes(target t) {
  if (t.is_nvidia()) return 32;
  return t.is(family::cdna1_2 | family::vector_w64) ? 64 : 128;
}

}  // namespace wavemma::detail
