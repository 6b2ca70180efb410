// The GEMM's tile shapes, and which one each GPU gets. `wavemma-bench --tune` prints new rows.
#pragma once

#include <wavemma/target/target.hpp>

namespace wavemma::detail {

struct gemm_shape {
  /// The targets that it is compiled for: all whose code one of its GPUs might run.
  families targets;
  int threads;
  int m;
  /// Halved for f64, whose sums take twice the registers.
  int n;
  /// Bytes of K in a stage.
  int k_bytes;
  int stages;
  /// Workgroups, one above the other, that share their copies of B.
  int cluster;
  /// Whether 16-bit tiles keep their matrix's layout, as the target can read either from a tile.
  bool keeps_layout;
  /// Whether a workgroup takes tile after tile, so that one's loads overlap the last one's
  /// epilogue.
  bool persistent;
};

inline constexpr families rdna =
    family::gfx11 | family::gfx12_w32 | family::gfx12_w64 | family::gfx1250;

// clang-format off
inline constexpr gemm_shape gemm_shapes[] = {
    // targets                                threads  m    n    k  stages cluster
    {~family::unknown,                              256,  64,  64,  64, 2, 1, false, false},  // 0
    {family::cdna & ~family::gfx950,              512, 256, 256,  64, 2, 1, false, false},  // 1
    {family::gfx950 | family::gfx9_4_generic,     512, 256, 256, 128, 2, 1, true,  false},  // 2
    {rdna,                                        256, 128, 128, 128, 2, 1, false, false},  // 3
    {family::sm_80_up & ~family::sm_90,           256, 128, 128, 128, 3, 1, true,  false},  // 4
    {family::sm_90,                               256, 128, 128, 128, 6, 1, true,  true},   // 5
    {family::sm_90,                               256, 128, 256, 128, 4, 2, true,  true},   // 6
};
// clang-format on
inline constexpr int gemm_shape_count = sizeof(gemm_shapes) / sizeof(gemm_shape);

struct gemm_tuning {
  /// A device's name, an architecture, a generation, or "" for any GPU.
  const char* gpu;
  /// The size of A's elements, or 0 for any.
  int element_bytes;
  /// The row is for products with at least this many elements of D for each CU.
  int outputs_per_cu;
  int shape;
  /// Rows of tiles that are worked on together, so that their operands stay in the cache.
  int band;
  /// Dies with an L2 cache each, over which the GPU deals workgroups in turn.
  int chiplets;
};

// Only the H100's rows were timed. The others follow from the sizes of registers and memories.
// clang-format off
inline constexpr gemm_tuning gemm_tunings[] = {
    // gpu      bytes  outputs  shape  band  chiplets
    {"sm_90",   0,     24576,   6,     16,   1},
    {"sm_90",   0,     0,       5,     16,   1},
    {"gfx950",  0,     32768,   2,     4,    8},
    {"gfx950",  0,     0,       0,     8,    8},
    {"gfx942",  0,     32768,   1,     4,    8},
    {"gfx942",  0,     0,       0,     8,    8},
    {"gfx9",    0,     32768,   1,     8,    1},
    {"gfx11",   0,     8192,    3,     8,    1},
    {"gfx12",   0,     8192,    3,     8,    1},
    {"sm_8",    0,     4096,    4,     8,    1},
    {"sm_1",    0,     4096,    4,     8,    1},
    {"",        0,     0,       0,     8,    1},
};
// clang-format on

struct gemm_device {
  const char* name;
  /// Such as "gfx942:xnack-" or "sm_90".
  const char* architecture;
  /// What its code was compiled for.
  target code;
  int compute_units;
};

/// How closely a row names the device: 3 by its name, 2 by its architecture, 1 by its generation,
/// 0 as any GPU, and -1 if it is for another.
constexpr int closeness(const char* gpu, const gemm_device& device) {
  int length = 0;
  while (gpu[length] != '\0') ++length;
  if (length == 0) return 0;
  if (starts_with(device.name, gpu) && device.name[length] == '\0') return 3;
  if (!starts_with(device.architecture, gpu)) return -1;
  return device.architecture[length] == '\0' || device.architecture[length] == ':' ? 2 : 1;
}

/// Of the rows that apply, the closest; then one for this element size; then for the most outputs.
template <int Count>
constexpr gemm_tuning choose_tuning(const gemm_tuning (&rows)[Count], const gemm_device& device,
                                    int element_bytes, wide_int outputs) {
  gemm_tuning best = rows[Count - 1];
  wide_int best_rank = -1;
  for (const gemm_tuning& row : rows) {
    const bool applies = (row.element_bytes == 0 || row.element_bytes == element_bytes) &&
                         wide_int{row.outputs_per_cu} * device.compute_units <= outputs &&
                         device.code.is(gemm_shapes[row.shape].targets);
    const wide_int rank = (((2 * closeness(row.gpu, device)) + (row.element_bytes != 0 ? 1 : 0)) *
                           (wide_int{1} << 32)) +
                          row.outputs_per_cu;
    if (applies && rank > best_rank) {
      best = row;
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace wavemma::detail
