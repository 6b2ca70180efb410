// Laws of layouts, and the choice of instructions, for every target at once.
#include <gtest/gtest.h>
#include <wavemma/layout/access.hpp>
#include <wavemma/wavemma.hpp>

#include <map>
#include <string>

namespace {

using namespace wavemma::detail;

constexpr const char* target_names[] = {
    "gfx906",      "gfx908",  "gfx90a",      "gfx942",  "gfx950", "gfx1030", "gfx1100",
    "gfx1100-w64", "gfx1201", "gfx1201-w64", "gfx1250", "sm_75",  "sm_90",   "gfx1170-w64"};

/// Each entry is held equally often, and `invert` finds its owner.
void expect_covers(const layout& l, coord size) {
  ASSERT_TRUE(extents(l) == size);
  const digits by_row = invert(l, {1, 0});
  const digits by_col = invert(l, {0, 1});
  int owned = 0;
  for (int lane = 0; lane < l.lane.size(); ++lane) {
    for (int i = 0; i < l.element.size(); ++i) {
      const coord at = l.lane(lane) + l.element(i);
      const coord owner = by_row(at.row) + by_col(at.col);
      ASSERT_TRUE(owner == (coord{lane & ~copy_bits(l.lane), i}));
      owned += owner.row == lane ? 1 : 0;
    }
  }
  EXPECT_EQ(owned, size.row * size.col);
}

TEST(layout, the_worked_example) {
  constexpr layout mfma{rows(1, 4), cols(1, 16) + rows(4, 16)};
  EXPECT_TRUE(mfma.lane(17) + mfma.element(2) == (coord{6, 1}));
  EXPECT_EQ(merged(mfma.lane).count, 2);
}

TEST(layout, fragments_cover_their_matrix_once) {
  for (const char* name : target_names) {
    const target t = parse_target(name);
    for (const int tiles : {1, 2, 3, 4, 6, 8, 16}) {
      for (const int side : {tile_side(t, 16, 16, false), tile_side(t, 32, 32, false)}) {
        SCOPED_TRACE(testing::Message() << name << ", " << tiles << " tiles of " << side);
        const tiling tile = tiling_of(t, side, false);
        const int height = tiles * side;
        expect_covers(reorder_rows(accumulator_layout(tile, height, 3 * side), tile, height),
                      {height, 3 * side});
        expect_covers(reorder_rows(operand_layout(tile, height, 12, 4, 4), tile, height),
                      {height, 12 * k_shares(tile)});
      }
    }
  }
}

TEST(layout, copies_cover_their_tile_once) {
  for (const int threads : {64, 192, 256}) {
    for (const coord size : {coord{128, 32}, coord{16, 8}, coord{48, 80}, coord{5, 7}}) {
      expect_covers(coalesced_layout(size.row, size.col, threads, 8, false), size);
      expect_covers(coalesced_layout(size.row, size.col, threads, 8, true), size);
    }
  }
}

std::string chosen(const char* name, format a, format b, int side, int k,
                   format sum = format::none) {
  const route way = choose_route(instruction_table<>::rows, parse_target(name),
                                 {a, b, sum == format::none ? sum_format(a) : sum, side, 32, k});
  return std::string(way.row < 0 ? "vector" : instruction_table<>::rows[way.row].name) +
         (way.native ? "" : " emulated");
}

TEST(route, takes_the_best_instruction_for_the_shape) {
  using f = format;
  EXPECT_EQ(chosen("gfx950", f::f16, f::f16, 16, 16), "mfma_f32_16x16x16f16");
  EXPECT_EQ(chosen("gfx950", f::f16, f::f16, 16, 64), "mfma_f32_16x16x32_f16");
  EXPECT_EQ(chosen("gfx950", f::e4m3, f::e5m2, 32, 32), "mfma_f32_32x32x16_fp8_bf8");
  EXPECT_EQ(chosen("gfx950", f::e4m3, f::e5m2, 32, 64), "mfma_scale_f32_32x32x64_f8f6f4");
  EXPECT_EQ(chosen("gfx1201", f::f16, f::f16, 16, 16, f::f16), "wmma_f16_16x16x16_f16_w32_gfx12");
  EXPECT_EQ(chosen("sm_80", f::f16, f::f16, 8, 8), "m16n8k8.row.col.f32.f16.f16.f32");
  EXPECT_EQ(chosen("sm_90", f::f64, f::f64, 8, 8), "m16n8k8.row.col.f64.f64.f64.f64");
}

TEST(route, widens_exactly_before_falling_back) {
  using f = format;
  EXPECT_EQ(chosen("gfx90a", f::e5m2, f::e5m2, 16, 16), "mfma_f32_16x16x16bf16_1k emulated");
  EXPECT_EQ(chosen("gfx908", f::e4m3, f::e4m3, 16, 16), "mfma_f32_16x16x16f16 emulated");
  EXPECT_EQ(chosen("gfx942", f::u8, f::u8, 16, 32), "mfma_i32_16x16x32_i8 emulated");
  EXPECT_EQ(chosen("gfx942", f::f32, f::f32, 16, 32), "mfma_f32_16x16x4f32");
  EXPECT_EQ(chosen("gfx9-4-generic", f::xf32, f::xf32, 16, 8), "mfma_f32_16x16x4f32 emulated");
  EXPECT_EQ(chosen("gfx1201", f::e2m1, f::e3m2, 16, 16),
            "wmma_f32_16x16x16_fp8_fp8_w32_gfx12 emulated");
  EXPECT_EQ(chosen("sm_80", f::f32, f::f32, 8, 8), "m8n8k4.row.col.f64.f64.f64.f64 emulated");
  EXPECT_EQ(chosen("sm_86", f::f32, f::f32, 8, 8), "vector emulated");
  EXPECT_EQ(chosen("gfx1100", f::f32, f::f32, 16, 16), "vector emulated");
}

TEST(target, names_are_read_as_devices_and_compilers_spell_them) {
  const std::map<std::string, families> wanted{{"gfx90a:sramecc+:xnack-", family::gfx90a},
                                               {"gfx90c", family::vector_w64},
                                               {"gfx9-generic", family::vector_w64},
                                               {"gfx9_4_generic", family::gfx9_4_generic},
                                               {"gfx1153", family::gfx11_w32},
                                               {"gfx12_generic", family::gfx12_w32},
                                               {"gfx1251", family::gfx1250},
                                               {"gfx1030-w64", family::vector_w64},
                                               {"sm_90a", family::sm_90},
                                               {"sm_120", family::sm_89},
                                               {"mi300", family::unknown}};
  for (const auto& [name, isa] : wanted) EXPECT_EQ(parse_target(name.c_str()).isa, isa) << name;
}

TEST(target, the_host_can_ask_what_is_native) {
  struct properties {
    char gcnArchName[16];  // NOLINT(readability-identifier-naming): HIP's name.
    int warpSize;          // NOLINT(readability-identifier-naming)
  };
  constexpr properties mi300{"gfx942:xnack-", 64};
  constexpr properties mi355{"gfx950", 64};
  EXPECT_TRUE(wavemma::is_native_on<wavemma::float8_fnuz_t>(mi300));
  EXPECT_FALSE(wavemma::is_native_on<wavemma::float8_fnuz_t>(mi355));
  EXPECT_FALSE((wavemma::is_native_on<wavemma::float16_t, __half, wavemma::float16_t>(mi300)));
  EXPECT_TRUE((wavemma::is_native_on<wavemma::float4_t, wavemma::float8_t, float, true>(mi355)));
}

}  // namespace
