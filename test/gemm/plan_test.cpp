// Choices that any sound cost model makes.
#include <gtest/gtest.h>

#include <wavemma/gemm/plan.hpp>
#include <wavemma/tile/group_product.hpp>

namespace wavemma::detail {
namespace {

struct gpu {
  const char* name;
  int units;

  [[nodiscard]] target code() const { return parse_target(name); }
  [[nodiscard]] gemm_plan plan(const gemm_work& work,
                               gemm_demands demands = {~shape_set{0}}) const {
    demands.shapes &= shapes_on(code(), work.in, work.strided_b);
    return cheapest_plan(work, demands, code(), units);
  }
};

const std::initializer_list<gpu> gpus = {{"gfx90a", 110}, {"gfx942", 304}, {"gfx950", 256},
                                         {"gfx1100", 48}, {"gfx1201", 32}, {"sm_80", 108},
                                         {"sm_90a", 132}};

// Any other would not compile.
TEST(gemm_plan, four_bit_weights_get_a_tile_no_taller_than_they_need) {
  const target code = parse_target("sm_90a");
  const gemm_demands demands{shapes_on(code, format::bf16, false, shape_trait::for_weights)};
  for (const int m : {1, 8, 9, 16}) {
    gemm_work work{m, 8192, 8192, 1, format::bf16, 2};
    work.b_share = 0.25;
    EXPECT_EQ(cheapest_plan(work, demands, code, 132).settings.tile_m, round_up(m, 8));
  }
}

// A tile of half the height takes much more than half the time.
TEST(gemm_plan, sparse_and_byte_weights_keep_high_tiles_for_a_ragged_m) {
  const target code = parse_target("sm_90a");
  const gemm_demands demands{(shape_set{1} << 26U) | (shape_set{1} << 39U)};
  for (const bool sparse : {false, true}) {
    gemm_work work{2500, 4096, 4096, 1, format::bf16, 2};
    work.b_share = 0.5;
    work.sparse = sparse;
    EXPECT_EQ(cheapest_plan(work, demands, code, 132).settings.tile_m, 256);
  }
}

TEST(gemm_plan, each_shape_on_offer_splits_among_its_waves) {
  for (const gpu& on : gpus) {
    for (const format in : {format::f16, format::i8, format::f32, format::f64}) {
      for (const gemm_shape& shape : gemm_shapes) {
        if (!has_shape(shape, on.code(), in, false)) continue;
        const int cols = tile_cols(shape, in, on.code());
        EXPECT_NE(waves_down(shape.m, cols, shape.threads / 32, split::least_reads), 0)
            << on.name << ' ' << shape.m << 'x' << cols;
      }
    }
  }
}

TEST(gemm_plan, a_large_product_gets_large_tiles) {
  for (const gpu& on : gpus) {
    const dense_settings s = on.plan({8192, 8192, 4096}).settings;
    EXPECT_GE(s.tile_m * s.tile_n, 128 * 128) << on.name;
  }
}

TEST(gemm_plan, a_small_or_thin_product_keeps_a_third_of_the_gpu_busy) {
  for (const gpu& on : gpus) {
    for (const gemm_work& work :
         {gemm_work{1, 4096, 14336}, gemm_work{512, 3072, 1024}, gemm_work{128, 128, 262144}}) {
      EXPECT_GE(dense_schedule(on.plan(work).settings).workgroups(), on.units / 3)
          << on.name << ' ' << work.m;
    }
  }
}

TEST(gemm_plan, only_a_thin_product_reads_unaligned_operands_in_place) {
  const auto in_place = [](int m, int n, int k) {
    gemm_work work{m, n, k};
    work.repacked_bytes = size_t{2} * (m + n) * k;
    return gemm_shapes[gpu{"sm_90a", 132}.plan(work).shape].has(shape_trait::any_operand);
  };
  EXPECT_TRUE(in_place(8, 4097, 4095));
  EXPECT_TRUE(in_place(16385, 4, 8191));
  EXPECT_FALSE(in_place(128, 4097, 4095));
  EXPECT_FALSE(in_place(1001, 1003, 1005));
}

TEST(gemm_plan, a_short_k_is_not_split) {
  for (const gpu& on : gpus) {
    EXPECT_EQ(dense_schedule(on.plan({256, 256, 64}).settings).slots(), 0) << on.name;
  }
}

TEST(gemm_plan, keeps_to_the_callers_demands) {
  for (const gpu& on : gpus) {
    const gemm_plan plan = on.plan({4096, 4096, 4096}, {1, 3, 5});
    EXPECT_EQ(std::tie(plan.shape, plan.settings.band, plan.settings.splits),
              std::make_tuple(0, 3, 5));
  }
}

TEST(gemm_plan, every_gpu_has_one_for_any_size_that_a_grid_holds) {
  for (const char* name : {"gfx906", "gfx908", "gfx9-4-generic", "gfx1030", "gfx1250", "sm_75",
                           "sm_86", "sm_90", "sm_90a", "sm_120"}) {
    for (const format in : {format::f16, format::e4m3, format::f32, format::f64}) {
      for (const int k : {0, 1, 1 << 30}) {
        EXPECT_GE((gpu{name, 60}.plan({1, 1 << 20, k, 2, in}).shape), 0) << name;
      }
      EXPECT_EQ((gpu{name, 60}.plan({1 << 30, 1 << 30, 1, 1, in}).shape), -1) << name;
    }
  }
}

TEST(gemm_plan, a_measured_row_fills_in_what_the_caller_left_open) {
  const device_facts device{0, "Big GPU", "gfx942", parse_target("gfx942"), 304};
  const auto chosen = [&](const gemm_demands& asked, const gemm_tuning& row) {
    const gemm_demands got = tuned(asked, {10, 20, 30}, device, {row});
    return std::make_tuple(got.shapes, got.band, got.splits);
  };
  EXPECT_EQ(chosen({3}, {"Big GPU", 2, 10, 20, 30, 1, 1, 4, 5}), std::make_tuple(2, 4, 5));
  EXPECT_EQ(chosen({3, 7, 8}, {"gfx942", 2, 10, 20, 30, 1, 1, 4, 5}), std::make_tuple(2, 7, 8));
  for (const gemm_tuning& other : {gemm_tuning{"gfx90a", 2, 10, 20, 30, 1, 1, 4, 5},
                                   gemm_tuning{"gfx942", 1, 10, 20, 30, 1, 1, 4, 5},
                                   gemm_tuning{"gfx942", 2, 10, 20, 31, 1, 1, 4, 5},
                                   gemm_tuning{"gfx942", 2, 10, 20, 30, 1, 2, 4, 5}}) {
    EXPECT_EQ(chosen({3}, other), std::make_tuple(3, 0, 0));
  }
}

}  // namespace
}  // namespace wavemma::detail
