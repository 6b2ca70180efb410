// Which part of a GEMM each piece of work is.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

struct gemm_piece {
  /// In tiles.
  int row;
  int col;
  int batch;
  /// Which share of K.
  int split;
  /// Numbers the tiles of all batches.
  int tile;
};

struct gemm_schedule {
  int tiles_down = 0;
  int tiles_across = 0;
  int batches = 1;
  int splits = 1;
  /// Stages of K in one piece.
  int steps = 0;
  int band = 1;
  int chiplets = 1;

  [[nodiscard]] WAVEMMA_CONSTEXPR int pieces() const {
    return tiles_down * tiles_across * batches * splits;
  }

  /// Workgroup i runs on chiplet i % chiplets; this gives each chiplet a run of neighbours.
  [[nodiscard]] WAVEMMA_CONSTEXPR uint32_t first_piece(uint32_t workgroup,
                                                       uint32_t workgroups) const {
    const uint32_t chiplet = workgroup % chiplets;
    return (chiplet * (workgroups / chiplets)) + lesser(chiplet, workgroups % chiplets) +
           (workgroup / chiplets);
  }

  /// Pieces go down a band of rows, then across it.
  [[nodiscard]] WAVEMMA_CONSTEXPR gemm_piece piece(uint32_t index) const {
    const auto tiles = static_cast<uint32_t>(tiles_down * tiles_across);
    const auto tile = static_cast<int>(index % tiles);
    const auto batch = static_cast<int>(index / tiles / splits);
    const int top = tile / tiles_across / band * band;
    const int height = lesser(band, tiles_down - top);
    const int within = tile - (top * tiles_across);
    return {top + (within % height), within / height, batch,
            static_cast<int>(index / tiles % splits), (batch * static_cast<int>(tiles)) + tile};
  }
};

}  // namespace wavemma::detail
