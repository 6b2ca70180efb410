// The GEMM's tile shapes. Benchmark results record their numbers, so a row never changes its place.
#pragma once

#include <wavemma/target/target.hpp>

namespace wavemma::detail {

/// A bit for each shape.
using shape_set = __uint128_t;

namespace shape_trait {
/// 16-bit tiles keep their matrix's layout, as the target can read either from a tile.
inline constexpr uint32_t keeps_layout = 1;
/// A workgroup takes tile after tile, by TMA where the code has it.
inline constexpr uint32_t persistent = 2;
/// Two workgroups can share their copies of A or B.
inline constexpr uint32_t pairs = 4;
inline constexpr uint32_t only_wgmma = 8;
inline constexpr uint32_t staggered = 16;
/// Its sums leave no registers for the second set in which those of 8-bit floats are promoted.
inline constexpr uint32_t full = 32;
/// It serves only the variants with compressed weights, the MX formats, or scales for blocks. A
/// step of the last is one block, of 128 bytes.
inline constexpr uint32_t for_weights = 64;
inline constexpr uint32_t for_mx = 128;
inline constexpr uint32_t for_scales = 256;
inline constexpr uint32_t for_a_variant = for_weights | for_mx | for_scales;
/// Of compressed weights, it takes only 4-bit integers, or only the others.
inline constexpr uint32_t only_nibbles = 512;
inline constexpr uint32_t not_nibbles = 1024;
/// Each stage is held as two of half the length. It is not for a persistent shape.
inline constexpr uint32_t two_pushes = 2048;
/// It reads operands where they are, at any alignment, where the others need them repacked.
inline constexpr uint32_t any_operand = 4096;
inline constexpr uint32_t only_16_bits = 8192;
/// It takes `ordered_scales`.
inline constexpr uint32_t wants_order = 16384;
/// Two workgroups, a cluster, share each tile's K.
inline constexpr uint32_t in_two = 32768;

inline constexpr uint32_t hopper = keeps_layout | persistent;
inline constexpr uint32_t wgmma = hopper | only_wgmma;
inline constexpr uint32_t nibbles = for_weights | persistent | only_nibbles;
inline constexpr uint32_t tma_nibbles = nibbles | only_wgmma;
inline constexpr uint32_t scales = for_scales | wants_order;
inline constexpr uint32_t in_place = keeps_layout | any_operand | only_16_bits;
}  // namespace shape_trait

struct gemm_shape {
  families targets;
  int threads;
  int m;
  /// Halved where sums have 64 bits, and so take twice the registers.
  int n;
  /// Bytes of K in a stage.
  int k_bytes;
  int stages;
  /// Workgroups that a CU holds.
  int per_unit;
  /// A `tile_writer`'s, or 0 for plain stores.
  int buffers;
  uint32_t traits;

  [[nodiscard]] WAVEMMA_CONSTEXPR bool has(uint32_t trait) const { return (traits & trait) != 0; }
  /// Whether a workgroup has one job, whose K its waves share.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool is_sliced() const {
    return has(shape_trait::only_nibbles) && m <= 32;
  }
  /// Whether a workgroup has one job, and a tile's shares can be a cluster.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool is_clustered() const {
    return is_sliced() || has(shape_trait::in_two);
  }
};

/// How a shape that `is_sliced` shares out a tile. See `few_rows_product` and `sliced_sums`.
struct slicing {
  /// The weights that memory can bring into the cache between two kernels. More would hold up the
  /// first one's reads, unless a layer is so short that it comes whole.
  static constexpr int early_bytes = 3'500'000;
  static constexpr int short_bytes = 6'000'000;
  /// The columns of a part.
  static constexpr int width = 16;

  /// Waves that stand side by side, and those that have the same columns. A stage has work for one
  /// team of them.
  int across;
  int layers;
  int teams;
  /// The rows of a part, which one wave adds up, and the parts of a tile.
  int height;
  int parts;
  /// The most workgroups in a cluster.
  int members;

  WAVEMMA_CONSTEXPR explicit slicing(const gemm_shape& shape)
      : across(shape.n / 32),
        layers(shape.threads / 32 / across),
        teams(layers / (shape.k_bytes / 256)),
        height(shape.m * shape.n <= 4 * shape.threads ? 8 : shape.m),
        parts(shape.m / height * shape.n / width),
        members(shape.n > 64 || shape.m > 16 ? 4 : 8) {}

  /// The most parts that a workgroup is sent.
  [[nodiscard]] WAVEMMA_CONSTEXPR int messages() const {
    int most = 0;
    for (int size = 2; size <= members; ++size)
      most = greater(most, ceil_div(parts, size) * (size - 1));
    return most;
  }
};

namespace shape_table {
using namespace family;
using namespace shape_trait;
inline constexpr families rdna = gfx11 | wmma12_w32 | wmma12_w64 | gfx1250;

// clang-format off
inline constexpr gemm_shape rows[] = {
    // targets       threads    m    n    k  stages  per CU  buffers
    {~unknown,           256,  64,  64,  64,  2,     3,      0, any_operand},                // 0
    {cdna & ~gfx950,     512, 256, 256,  64,  2,     1,      0, staggered},                  // 1
    {gfx950,             512, 256, 256, 128,  2,     1,      0, keeps_layout | staggered},   // 2
    {rdna,               256, 128, 128, 128,  1,     2,      0, 0},                          // 3
    {sm_80_up & ~sm_90,  256, 128, 128, 128,  3,     1,      0, keeps_layout},               // 4
    {sm_90,              256, 128, 128, 128,  6,     1,      2, hopper | pairs},             // 5
    {sm_90,              256, 128, 256, 128,  4,     1,      2, hopper | pairs},             // 6
    {sm_90,              128,  16,  64, 256,  5,     2,      0, wgmma},                      // 7
    {sm_90,              128,  64,  64, 128,  3,     3,      2, wgmma},                      // 8
    {sm_90,              128,  64,  64, 128,  6,     2,      2, wgmma},                      // 9
    {sm_90,              128,  64,  64, 256,  6,     1,      2, wgmma},                      // 10
    {sm_90,              128,  64, 128, 128,  8,     1,      2, wgmma},                      // 11
    {sm_90,              256, 128,  96, 128,  7,     1,      1, wgmma},                      // 12
    {sm_90,              256, 128, 160, 128,  5,     1,      2, wgmma | pairs},              // 13
    {sm_90,              256, 128, 192, 128,  5,     1,      1, wgmma | pairs},              // 14
    {sm_90,              384, 192, 128, 128,  5,     1,      1, wgmma | pairs},              // 15
    {sm_90,              384, 192, 192, 128,  4,     1,      1, wgmma | pairs | full},       // 16
    {sm_90,              512, 256, 128, 128,  4,     1,      1, wgmma | pairs | full},       // 17
    {cdna & ~gfx950,     512, 256, 128,  64,  2,     1,      0, staggered},                  // 18
    {cdna & ~gfx950,     256, 128, 128,  64,  2,     2,      0, 0},                          // 19
    {gfx950,             512, 192, 128, 128,  4,     1,      0, keeps_layout | staggered},   // 20
    {cdna | rdna,        128,  32,  64, 128,  1,     5,      0, 0},                          // 21
    {gfx950,             256,  64,  96, 256,  4,     1,      0, keeps_layout},               // 22
    {~sm_90 & ~cdna,     256,  16, 128, 256,  2,     2,      0, for_weights},                // 23
    {~sm_90,             256,  64, 128, 128,  2,     2,      0, for_weights},                // 24
    {sm_90,              128,  16,  64, 256,  5,     3,      0, for_weights | persistent | not_nibbles},  // 25
    {sm_90,              256, 128, 128, 128,  6,     1,      2, for_weights | persistent | pairs},   // 26
    {~unknown,           256,  64,  64, 128,  2,     2,      0, for_mx},                     // 27
    {gfx950,             512, 256, 256, 128,  2,     1,      0, for_mx | staggered},         // 28
    {cdna & ~gfx950,     512, 256, 256,  64,  2,     1,      0, for_weights | staggered},    // 29
    {gfx950,             256, 128, 256, 128,  2,     2,      0, for_weights},                // 30
    {rdna & ~gfx11,      256, 128, 128, 128,  1,     2,      0, for_weights},                // 31
    {cdna & ~gfx950,     256, 128, 128, 128,  1,     2,      0, scales},                     // 32
    {gfx950,             256, 128, 128, 128,  2,     2,      0, scales},                     // 33
    {rdna,               256, 128, 128, 128,  1,     3,      0, scales},                     // 34
    {sm_90,              256, 128, 128, 128,  5,     1,      2, for_scales | persistent},  // 35
    {~unknown,           256,  64,  64, 128,  2,     2,      0, for_scales},                 // 36
    {sm_80_up & ~sm_90,  256, 128, 128, 128,  3,     1,      0, for_scales},                 // 37
    {sm_90,              256, 128, 256, 128,  4,     1,      2, for_scales | persistent | pairs},  // 38
    {sm_90,              256, 256, 128, 128,  5,     1,      1, for_weights | persistent | pairs}, // 39
    {cdna & ~gfx950,     256,  96, 128, 128,  1,     2,      0, 0},                          // 40
    {gfx950,             256, 128, 128, 128,  2,     2,      0, keeps_layout},               // 41
    {sm_80_up & ~sm_90,  256, 128, 128, 128,  2,     1,      0, for_weights},                // 42
    {gfx950,             512, 192, 256, 128,  2,     1,      0, scales | staggered},         // 43
    {cdna & ~gfx950,     256,  16, 128, 256,  1,     4,      0, for_weights},                // 44
    {gfx950,             256,  16, 128, 256,  2,     4,      0, for_weights},                // 45
    {sm_90,              512, 256,  64, 128,  4,     1,      1, wgmma | full},               // 46
    {gfx942,             512, 256, 128, 128,  1,     1,      0, scales | staggered | two_pushes},      // 47
    {sm_90,              192,  16,  96, 256,  6,     2,      0, tma_nibbles},                // 48
    {sm_90,              256,  16,  64, 512,  4,     2,      0, tma_nibbles},                // 49
    {sm_90,              128,  16,  64, 128,  2,     8,      0, in_place},                   // 50
    {sm_90,              128,  64,  16, 128,  2,     8,      0, in_place},                   // 51
    {sm_90,              128,  32,  64, 128,  2,     8,      0, in_place},                   // 52
    {sm_90,              128,  64,  32, 128,  2,     8,      0, in_place},                   // 53
    {sm_90,              192,  8,   96, 256,  8,     2,      0, tma_nibbles},                // 54
    {sm_90,              128,  8,   32, 1024, 5,     2,      0, nibbles},                    // 55
    {sm_90,              128,  8,   64, 512,  6,     2,      0, nibbles},                    // 56
    {sm_90,              256, 192, 128, 128,  6,     1,      3, nibbles | pairs},            // 57
    {sm_90,              128,  32,  64, 512,  3,     2,      0, nibbles},                    // 58
    {sm_90,              128,  16,  32, 1024, 3,     2,      0, nibbles},                    // 59
    {sm_90,              128,  16,  64, 512,  5,     2,      0, nibbles},                    // 60
    {sm_90,              256, 256, 128, 128,  4,     1,      4, tma_nibbles | in_two},       // 61
    {sm_90,              256, 192, 128, 128,  6,     1,      3, tma_nibbles | in_two},       // 62
    {sm_90,              256, 160, 128, 128,  7,     1,      3, tma_nibbles | pairs},        // 63
    {sm_90,              256, 128,  64, 128,  8,     1,      1, for_scales | wgmma},  // 64
};
// clang-format on
}  // namespace shape_table

inline constexpr const auto& gemm_shapes = shape_table::rows;
inline constexpr int gemm_shape_count = sizeof(gemm_shapes) / sizeof(gemm_shape);
static_assert(gemm_shape_count <= 8 * sizeof(shape_set));

/// What a user's epilogue compiles unless it says otherwise: at most three shapes for a target.
inline constexpr shape_set usual_shapes = 0x7F;

/// The tile's columns, for elements of format `f`.
WAVEMMA_CONSTEXPR int tile_cols(const gemm_shape& shape, format f, target gpu) {
  return shape.n / (f == format::f64 || (f == format::f32 && gpu.is(family::nvidia)) ? 2 : 1);
}

/// Whether code for `gpu` has this shape. `strided_b` says that B's rows are adjacent in its tile,
/// and `variant` is the trait of the variant that asks, if it has shapes of its own.
WAVEMMA_CONSTEXPR bool has_shape(const gemm_shape& shape, target gpu, format f, bool strided_b,
                                 uint32_t variant = 0) {
  const bool promoted = f == format::e4m3 || f == format::e5m2;
  const bool for_wgmma = f == format::f16 || f == format::bf16 || f == format::xf32 || promoted ||
                         f == format::i8 || f == format::u8;
  // A halved tile may no longer give each 32 threads a whole number of 16 x 16 blocks.
  const bool divides = shape.has(shape_trait::only_nibbles) ||
                       shape.m * tile_cols(shape, f, gpu) % (8 * shape.threads) == 0;
  // Operands that must be converted take registers, which two large sets of sums do not leave.
  const bool crowded = shape.has(shape_trait::for_scales) && shape.has(shape_trait::staggered) &&
                       gpu.isa == (promoted ? family::gfx942 : family::gfx950);
  return !crowded && gpu.is(shape.targets) &&
         (shape.traits & shape_trait::for_a_variant) == variant && divides &&
         !(promoted && shape.has(shape_trait::full)) &&
         (!shape.has(shape_trait::only_16_bits) || bits_of(f) == 16) &&
         (!shape.has(shape_trait::only_wgmma) ||
          (gpu.has_tma && for_wgmma && (!strided_b || shape.n % 64 == 0)));
}

/// The shapes that code for `gpu` has, and that fit in its shared memory.
constexpr shape_set shapes_on(target gpu, format f, bool strided_b, uint32_t variant = 0) {
  shape_set found = 0;
  for (int i = 0; i < gemm_shape_count; ++i) {
    const gemm_shape& shape = gemm_shapes[i];
    const int bytes =
        shape.stages * shape.k_bytes *
        (shape.m + (shape.has(shape_trait::for_weights) ? shape.n * 9 / 16 : shape.n));
    if (has_shape(shape, gpu, f, strided_b, variant) && bytes <= gpu.shared_bytes)
      found |= shape_set{1} << i;
  }
  return found;
}

/// What the cost model knows of a GPU. Rates are one CU's in a nanosecond, or a WGP's on RDNA.
struct gpu_speeds {
  families targets;
  /// Multiply-adds of 16-bit types, how much faster 8-bit types are, and those of f32 and f64.
  double multiplies, byte_gain, wide_multiplies;
  double shared_bytes, port_bytes, cache_bytes, memory_bytes;
  /// In nanoseconds: of a copy, of a step that has nothing to multiply, and of the instructions
  /// with which waves start a step's copies themselves.
  double latency, least_step, copying;
  /// How much longer large tiles take if they unpack their weights into f16, or into bf16. It
  /// matters only where weights can be expanded instead.
  double unpacking, unpacking_bf16;
  int chiplets;
  /// Rows of the result that go together.
  int band_rows;
  /// Consecutive workgroups whose reads of the same line become one.
  int neighbours = 1;
  /// Nanoseconds that the shares of a tile take to meet, however small it is.
  double meeting = 1220;
};

/// sm_90's row is fitted to measurements. The others are rough estimates.
constexpr gpu_speeds speeds_of(target gpu) {
  using namespace family;
  // clang-format off
  constexpr gpu_speeds rows[] = {
      // targets              multiplies      shared port cache memory latency step copying  unpacking
      {sm_90,                 4590, 2, 287,   552,   433, 108,  28.6,  660,  71,  23,   1,    1,    1, 2048, 8, 1600},
      {nvidia,                1400, 2, 140,   450,   300,  60,  14,    660, 200,  60,   1,    1,    1, 2048},
      {gfx950,                5800, 2, 240,   1100,  270, 110,  35,    600, 500, 100,   1.35, 1.45, 8, 1024},
      {cdna3_4,               2700, 2, 340,   600,   250, 100,  20,    600, 500, 100,   1,    1.2,  8, 1024},
      {cdna,                  1100, 1, 280,   480,   200,  60,  16,    700, 600, 120,   1,    1.2,  1, 2048},
      {gfx11,                 1600, 1, 160,   700,   280, 100,  22,    400, 300,  40,   1.2,  1.4,  1, 2048},
      {shape_table::rdna,     3500, 2, 180,   800,   320, 110,  22,    400, 300,  40,   1.2,  1.4,  1, 2048}};
  // clang-format on
  for (const gpu_speeds& row : rows) {
    if (gpu.is(row.targets)) return row;
  }
  return {0, 200, 1, 100, 400, 200, 60, 14, 500, 300, 60, 1, 1, 1, 2048};
}

}  // namespace wavemma::detail
