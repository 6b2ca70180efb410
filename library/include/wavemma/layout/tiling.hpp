// Layouts of whole fragments, built from the square tile that the hardware multiplies.
//
// Here an operand is always (M or N) x K. Two freedoms shape these layouts:
//
// - K may come in any order that both operands share, so each lane takes runs of adjacent
//   elements, which load wide. An instruction takes the next few of a lane's elements, and so an
//   operand's layout does not depend on which instruction that is.
// - Rows may come in any order that operand and accumulator share. See `row_order`.
#pragma once

#include <wavemma/layout/layout.hpp>

namespace wavemma::detail {

struct tiling {
  int side = 0;
  /// A lane's row of an operand, and (as the column) which share of K it holds.
  digits operand_lanes;
  layout accumulator;
  /// Adjacent columns that `row_order` gives a lane of an accumulator; 0 keeps the hardware's
  /// order.
  int run = 0;
  /// Whether those columns come from different tiles before they come from one.
  bool interleaves = false;
};

/// Among how many lanes one row's K is shared.
WAVEMMA_CONSTEXPR int k_shares(const tiling& t) {
  return t.operand_lanes(t.operand_lanes.size() - 1).col + 1;
}

/// In place of a run: four lanes share K, two taking turns in its first half and two in its second.
inline constexpr int in_halves = 0;

/// An operand of `height` rows with `depth` elements of K a lane, in runs of `run`. If `pair_after`
/// is not 0, the first two tiles alternate after that many elements, as one mma.sync takes them.
WAVEMMA_CONSTEXPR layout operand_layout(const tiling& t, int height, int depth, int run,
                                        int pair_after) {
  const int shares = k_shares(t);
  const bool halves = run == in_halves;
  const digits k = halves ? cols(2, 2 * depth) : cols(1, run) + cols(run * shares, depth * shares);
  const digits tiles = rows(t.side, height);
  const int paired = pair_after != 0 && tiles.size() % 2 == 0 ? 1 : 0;
  const int split = log2_of(pair_after);
  return {slice(k, 0, split) + slice(tiles, 0, paired) + slice(k, split) + slice(tiles, paired),
          halves ? cols(1, 2) + cols(2 * depth, 4 * depth) + slice(t.operand_lanes, 2)
                 : scaled(t.operand_lanes, {1, run})};
}

/// The tiles come in nvcuda::wmma's order: a pair of rows of tiles, then across, then down.
WAVEMMA_CONSTEXPR layout accumulator_layout(const tiling& t, int height, int width) {
  const digits down = rows(t.side, height);
  const int paired = down.size() % 2 == 0 ? 1 : 0;
  return {
      t.accumulator.element + slice(down, 0, paired) + cols(t.side, width) + slice(down, paired),
      t.accumulator.lane};
}

/// Lists the hardware's row bits in the order in which they become the matrix's.
///
/// A lane of the accumulator gets `run` adjacent rows, the next lanes get the next runs, and so on.
/// That is how an operand holds K, so once the accumulator is transposed (by swapping the operands)
/// it stores wide and becomes the next A without moving. With `interleaves` the runs go across
/// tiles, so that an operand whose K is strided still loads several rows at once.
WAVEMMA_CONSTEXPR digits row_order(const tiling& t, int height) {
  const digits own = moving(scaled(t.accumulator.element, {1, 0}));
  // From the top down: 32x32 tiles then read padded LDS rows without bank conflicts.
  digits in_lane = slice(own, 0, 2);
  for (int i = own.count - 1; i >= 2; --i) in_lane.push(own[i]);
  const digits tiles = rows(t.side, lowest_bit(height));
  in_lane = t.interleaves ? tiles + in_lane : in_lane + tiles;
  return slice(in_lane, 0, log2_of(t.run)) + moving(scaled(t.accumulator.lane, {1, 0})) +
         slice(in_lane, log2_of(t.run));
}

WAVEMMA_CONSTEXPR void renumber_rows(digits& all, const digits& order) {
  for (int i = 0; i < all.count; ++i) {
    const int bit = order.find(all[i].step);
    if (bit >= 0) all[i].step.row = 1 << bit;
  }
}

WAVEMMA_CONSTEXPR layout with_rows_in(layout l, const digits& order) {
  renumber_rows(l.element, order);
  renumber_rows(l.lane, order);
  return l;
}

/// `l`, of `height` rows, with its rows in `row_order`.
WAVEMMA_CONSTEXPR layout reorder_rows(const layout& l, const tiling& t, int height) {
  return t.run == 0 ? l : with_rows_in(l, row_order(t, height));
}

/// A row-major tile dealt out to `threads` threads for copying: each takes `run` adjacent elements,
/// and neighbours take neighbouring runs. Threads that are left over repeat others. With
/// `adjacent_rows` a thread's rows are adjacent too, so that it can also store the transpose wide.
WAVEMMA_CONSTEXPR layout coalesced_layout(int height, int width, int threads, int run,
                                          bool adjacent_rows) {
  run = lesser(run, lowest_bit(width));
  const int across = lesser(lowest_bit(threads), lowest_bit(width) / run);
  const int down = lesser(lowest_bit(threads) / across, lowest_bit(height));
  const int own = adjacent_rows ? lowest_bit(height) / down : 1;
  // Threads then go down after one cache line, or the transposed stores would share a few banks.
  const int line = run * (adjacent_rows ? lesser(across, 8) : across);
  return {cols(1, run) + cols(run * across, width) + rows(1, own) + rows(own * down, height),
          cols(run, line) + rows(own, own * down) + cols(line, run * across) +
              repeated(threads / across / down)};
}

}  // namespace wavemma::detail
