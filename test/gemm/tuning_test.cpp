#include <gtest/gtest.h>

#include <wavemma/gemm/tuning.hpp>

#include <algorithm>
#include <iterator>

namespace wavemma::detail {
namespace {

gemm_device device_of(const char* name, const char* architecture) {
  return {name, architecture, parse_target(architecture), 10};
}

// In these tables `band` tells the rows apart.
TEST(gemm_tuning, prefers_the_gpu_then_its_architecture_then_its_generation) {
  gemm_tuning rows[] = {{"Big GPU", 0, 0, 0, 1, 1},
                        {"gfx942", 0, 0, 0, 2, 1},
                        {"gfx9", 2, 5, 0, 3, 1},
                        {"", 2, 9, 0, 4, 1}};
  const auto chosen = [&](const char* name, const char* architecture) {
    return choose_tuning(rows, device_of(name, architecture), 2, 1000).band;
  };
  const auto by_band = [](const gemm_tuning& x, const gemm_tuning& y) { return x.band < y.band; };
  for (bool more = true; more;) {
    EXPECT_EQ(chosen("Big GPU", "gfx942"), 1);
    EXPECT_EQ(chosen("Big GPU 2", "gfx942"), 2);
    EXPECT_EQ(chosen("Big", "gfx942:sramecc+:xnack-"), 2);
    EXPECT_EQ(chosen("Other", "gfx90a"), 3);
    EXPECT_EQ(chosen("Other", "gfx1100"), 4);
    more = std::next_permutation(std::begin(rows), std::end(rows), by_band);
  }
}

TEST(gemm_tuning, then_the_element_size_then_the_most_outputs) {
  const gemm_tuning rows[] = {{"GPU", 0, 5, 0, 1, 1},
                              {"GPU", 0, 50, 0, 2, 1},
                              {"GPU", 1, 20, 0, 3, 1},
                              {"", 0, 0, 0, 4, 1}};
  const auto chosen = [&](int bytes, wide_int outputs) {
    return choose_tuning(rows, device_of("GPU", "gfx942"), bytes, outputs).band;
  };
  EXPECT_EQ(chosen(2, 49), 4);
  EXPECT_EQ(chosen(2, 50), 1);
  EXPECT_EQ(chosen(2, 499), 1);
  EXPECT_EQ(chosen(2, 500), 2);
  EXPECT_EQ(chosen(2, wide_int{1} << 60), 2);
  EXPECT_EQ(chosen(1, 199), 1);
  EXPECT_EQ(chosen(1, 500), 3);
}

// A GPU may run code for an older one, and then must not get a shape that the code lacks.
TEST(gemm_tuning, every_gpu_gets_a_shape_that_its_code_has) {
  const auto expect_shape = [](const char* architecture, const char* code) {
    const gemm_device device{"GPU", architecture, parse_target(code), 100};
    for (const int bytes : {1, 2, 4, 8}) {
      for (const wide_int outputs : {1, 1 << 20, 1 << 30}) {
        const gemm_tuning row = choose_tuning(gemm_tunings, device, bytes, outputs);
        EXPECT_TRUE(device.code.is(gemm_shapes[row.shape].targets)) << architecture << ' ' << code;
      }
    }
  };
  for (const char* gpu : {"gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
                          "gfx1201", "gfx1250", "sm_75", "sm_80", "sm_86", "sm_90", "sm_120"}) {
    expect_shape(gpu, gpu);
  }
  expect_shape("sm_90", "sm_80");
  expect_shape("sm_120", "sm_90");
  expect_shape("gfx950", "gfx9-4-generic");
}

}  // namespace
}  // namespace wavemma::detail
