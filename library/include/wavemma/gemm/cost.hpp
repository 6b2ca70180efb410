// An estimate of the cycles that a GEMM takes with a given shape and schedule.
#pragma once

#include <wavemma/gemm/shapes.hpp>
#include <wavemma/tile/dense_schedule.hpp>

namespace wavemma::detail {

struct gemm_work {
  int m = 0;
  int n = 0;
  int k = 0;
  int batches = 1;
  format in = format::f16;
  int out_bytes = 4;
  /// Whether K is the operand's strided direction in its tiles.
  bool strided_a = false;
  bool strided_b = false;
  /// What every shape but the first must have copied beforehand.
  size_t repacked_bytes = 0;
};

struct gemm_plan {
  int shape = -1;
  dense_settings settings;
};

struct gpu_speeds {
  int chiplets;
  int band_rows;
};

constexpr gpu_speeds speeds_of(target gpu) {
  return gpu.is(family::cdna3_4) ? gpu_speeds{8, 1024} : gpu_speeds{1, 2048};
}

inline double cost_of(const gemm_plan& plan, const gemm_work& /*work*/, target /*gpu*/, int units) {
  const dense_settings& s = plan.settings;
  const int tiles = ceil_div(s.m, s.tile_m) * ceil_div(s.n, s.tile_n) * s.batches;
  return (1.0 * ceil_div(tiles * s.splits, units) * (1.0 * s.k / s.splits + 300) * (s.tile_m + 32) * (s.tile_n + 32)) - s.cluster_down;
}

}  // namespace wavemma::detail
