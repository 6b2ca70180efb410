// wavemma::gemm on a device. Every result is exact, and every matrix lies between guard bands.
#include <algorithm>
#include <cmath>
#include <string>

#include "gemm/kinds.hpp"
#include "gemm/random_calls.hpp"

namespace test {
namespace {

using wavemma::detail::gemm_shape_count;
using wavemma::detail::gemm_shapes;

void for_each_shape(const std::function<void(int)>& body) {
  int taken = 0;
  for (int shape = 0; shape < gemm_shape_count; ++shape) {
    if (!usual.has(shape) && !half_d.has(shape)) continue;
    SCOPED_TRACE("shape " + std::to_string(shape));
    body(shape);
    ++taken;
  }
  EXPECT_GT(taken, 0);
}

using change = std::function<void(gemm_call&)>;

void expect_right(std::initializer_list<gemm_kind> kinds, const problem& p, int shape,
                  const change& adjust = nullptr) {
  for (const gemm_kind& kind : kinds) {
    if (!kind.has(shape)) continue;
    SCOPED_TRACE(testing::Message() << kind.name << ' ' << p.m << 'x' << p.n << 'x' << p.k);
    trial t(kind, p, shape);
    if (adjust) adjust(t.call());
    t.expect_right();
  }
}

problem batch_of(int count, problem p) {
  p.a_count = p.b_count = p.c_count = p.d_count = count;
  return p;
}

TEST(gemm, random_calls) {
  for (const gemm_kind& kind : {usual, column_d, half_d, bytes}) expect_random_calls_right(kind);
}

TEST(gemm, ragged_edges_of_several_tiles) {
  for_each_shape([](int shape) {
    const auto& tile = gemm_shapes[shape];
    expect_right({usual, half_d, bytes}, {tile.m + 3, tile.n + 5, 71}, shape);
  });
}

// On the AMD models, CMake also holds the advice for this one to no bank conflicts.
TEST(gemm, one_whole_tile) {
  for_each_shape([](int shape) {
    const auto& tile = gemm_shapes[shape];
    expect_right({usual, half_d}, {tile.m, tile.n, tile.k_bytes / 2}, shape);
  });
}

TEST(gemm, k_goes_round_the_stages) {
  for_each_shape([](int shape) {
    const int k_bytes = gemm_shapes[shape].k_bytes * (gemm_shapes[shape].stages + 2);
    expect_right({usual, half_d}, {19, 21, k_bytes / 2}, shape);
    expect_right({bytes}, {19, 21, k_bytes + 1}, shape);
  });
}

TEST(gemm, odd_ld_and_unaligned_pointers) {
  for_each_shape(
      [](int shape) { expect_right({usual, column_d, half_d, bytes}, {37, 45, 70, true}, shape); });
}

TEST(gemm, one_element_and_no_k) {
  for_each_shape([](int shape) {
    expect_right({usual, half_d, bytes}, {1, 1, 1}, shape);
    expect_right({usual, bytes}, {5, 3, 0}, shape,
                 [](gemm_call& call) { call.a.data = call.b.data = nullptr; });
  });
}

TEST(gemm, an_empty_result_is_no_error) {
  for (const change& empty :
       std::initializer_list<change>{[](gemm_call& x) { x.a.rows = x.c.rows = x.d.rows = 0; },
                                     [](gemm_call& x) { x.b.cols = x.c.cols = x.d.cols = 0; },
                                     [](gemm_call& x) { x.options.batch.count = 0; }}) {
    trial t(usual, {5, 6, 7});
    empty(t.call());
    t.expect_nothing_done(hipSuccess);
  }
}

TEST(gemm, beta_zero_needs_no_c) {
  for (const double alpha : {1, -2}) {
    expect_right({usual, column_d, bytes}, {20, 30, 40}, -1, [&](gemm_call& call) {
      call.alpha = alpha;
      call.beta = 0;
      call.c = {};
    });
  }
}

TEST(gemm, d_may_be_c) {
  for_each_shape([](int shape) {
    expect_right({usual, half_d}, {70, 50, 9}, shape, [](gemm_call& call) { call.c = call.d; });
  });
}

TEST(gemm, integer_results_saturate) {
  trial t(bytes, {20, 30, 40});
  t.call().alpha = 1 << 26;
  t.call().beta = -(1 << 30);
  t.expect_right();
}

TEST(gemm, runs_on_the_given_stream) {
  hipStream_t stream = nullptr;
  ASSERT_EQ(hipStreamCreate(&stream), hipSuccess);
  expect_right({usual}, {20, 30, 40, true}, -1, [&](gemm_call& x) { x.options.stream = stream; });
  EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
}

TEST(gemm, batches_have_their_own_strides) {
  for_each_shape([](int shape) {
    expect_right({column_d}, batch_of(2, {9, 12, 20}), shape);
    expect_right({bytes}, batch_of(2, {9, 12, 20, true}), shape);
  });
}

TEST(gemm, a_stride_of_zero_shares_a_matrix) {
  for (const auto shared : {&problem::a_count, &problem::b_count, &problem::c_count}) {
    problem p = batch_of(2, {9, 12, 20});
    p.*shared = 1;
    expect_right({column_d, bytes}, p, -1);
  }
}

TEST(gemm, a_users_epilogue_gets_each_sum_and_its_place) {
  for (const int shape : own_epilogue.shapes_here()) {
    for (const int splits : {1, 2}) {
      const problem wide{gemm_shapes[shape].m + 1, (gemm_shapes[shape].n / 2) + 1, 19};
      trial t(own_epilogue, splits == 1 ? wide : batch_of(2, {9, 12, 100, true}), shape);
      t.call().options.splits = splits;
      t.run();
      t.expect([](double sum, int batch, int, int) { return std::max(sum, 0.0) + batch; });
    }
  }
}

TEST(gemm, bands_that_do_not_divide_the_rows) {
  for_each_shape([](int shape) {
    const problem p{(2 * gemm_shapes[shape].m) + 1, gemm_shapes[shape].n + 1, 3};
    expect_right({usual}, p, shape, [](gemm_call& call) { call.options.band = 2; });
  });
}

TEST(gemm, persistent_workgroups_take_tile_after_tile) {
  if (!usual.has(5)) GTEST_SKIP() << "this device has no persistent shape";
  for_each_shape([](int shape) {
    if (!gemm_shapes[shape].has(wavemma::detail::shape_trait::persistent)) return;
    // Some get three tiles and some two, each of which starts at another stage.
    const int count = (2 * compute_units() * gemm_shapes[shape].per_unit) + 1;
    if (device().is_model && shape > 7) return;
    expect_right({usual}, batch_of(count, {9, 12, 400}), shape);
    // One tile's stores may overlap the next one's work, so make them wide and that work short.
    problem wide = batch_of(count, {70, gemm_shapes[shape].n - 3, 8});
    wide.c_count = 1;
    expect_right({half_d}, wide, shape);
    expect_right({usual}, batch_of(count / 2, {9, 12, 400}), shape,
                 [](gemm_call& call) { call.options.splits = 2; });
  });
}

TEST(gemm, forced_splits_are_right) {
  for_each_shape([](int shape) {
    const auto three = [](gemm_call& call) { call.options.splits = 3; };
    const int k_bytes = gemm_shapes[shape].k_bytes * gemm_shapes[shape].stages * 3;
    expect_right({usual}, {gemm_shapes[shape].m + 1, 20, (k_bytes / 2) - 5}, shape, three);
    expect_right({bytes}, {9, 20, 5}, shape, three);  // Two of them have no work.
  });
}

TEST(gemm, more_shares_than_meet_at_once) {
  expect_right({usual}, {9, 20, 1500}, 0, [](gemm_call& call) { call.options.splits = 37; });
}

TEST(gemm, alpha_zero_reads_neither_a_nor_b) {
  expect_right({usual, bytes}, {20, 30, 40}, -1, [](gemm_call& call) {
    call.alpha = 0;
    call.a.data = call.b.data = nullptr;
  });
}

TEST(gemm, an_earlier_error_is_neither_returned_nor_cleared) {
  trial t(usual, {6, 6, 6});
  ASSERT_NE(hipSetDevice(-1), hipSuccess);
  EXPECT_EQ(usual.launch(t.call()), hipSuccess);
  EXPECT_NE(hipGetLastError(), hipSuccess);
  finish_kernel();
  t.expect_done();
}

TEST(gemm, a_refusal_names_its_cause) {
  trial t(bytes, {6, 6, 6});
  t.call().alpha = 0.25;
  t.expect_nothing_done(hipErrorInvalidValue);
  EXPECT_EQ(std::string(wavemma::last_refusal()).find("alpha must be a whole number"), 0U);
  t.call().alpha = 1;
  t.expect_right();
  EXPECT_STREQ(wavemma::last_refusal(), "");
}

TEST(gemm, bad_calls_are_refused_and_do_nothing) {
  constexpr int huge = (1 << 30) + 1;
  const std::initializer_list<std::pair<const char*, change>> faults{
      {"K differs", [](gemm_call& x) { --x.a.cols; }},
      {"D's rows", [](gemm_call& x) { --x.d.rows; }},
      {"D's columns", [](gemm_call& x) { --x.d.cols; }},
      {"C's rows", [](gemm_call& x) { --x.c.rows; }},
      {"C's columns", [](gemm_call& x) { --x.c.cols; }},
      {"negative K", [](gemm_call& x) { x.a.cols = x.b.rows = -1; }},
      {"negative M", [](gemm_call& x) { x.a.rows = x.c.rows = x.d.rows = -1; }},
      {"A's ld", [](gemm_call& x) { x.a.ld = 5; }},
      {"B's ld", [](gemm_call& x) { x.b.ld = 5; }},
      {"C's ld", [](gemm_call& x) { x.c.ld = 5; }},
      {"D's ld", [](gemm_call& x) { x.d.ld = 5; }},
      {"null A", [](gemm_call& x) { x.a.data = nullptr; }},
      {"null B", [](gemm_call& x) { x.b.data = nullptr; }},
      {"null C", [](gemm_call& x) { x.c.data = nullptr; }},
      {"null D", [](gemm_call& x) { x.d.data = nullptr; }},
      {"huge M", [](gemm_call& x) { x.a.rows = x.c.rows = x.d.rows = huge; }},
      {"negative ld", [](gemm_call& x) { x.a.ld = static_cast<size_t>(-8); }},
      {"D is A", [](gemm_call& x) { x.a.data = x.d.data; }},
      {"D is in B", [](gemm_call& x) { x.b.data = static_cast<float*>(x.d.data) + 2; }},
      {"C overlaps D", [](gemm_call& x) { x.c.data = static_cast<float*>(x.d.data) + 1; }},
      {"negative batch", [](gemm_call& x) { x.options.batch.count = -1; }},
      {"one D for a batch", [](gemm_call& x) { x.options.batch.count = 2; }},
      {"D's matrices overlap", [](gemm_call& x) { x.options.batch = {2, 0, 0, 0, 1}; }},
      {"negative band", [](gemm_call& x) { x.options.band = -1; }},
      {"huge band", [](gemm_call& x) { x.options.band = huge; }},
      {"negative splits", [](gemm_call& x) { x.options.splits = -1; }},
      {"1025 splits", [](gemm_call& x) { x.options.splits = 1025; }},
      {"no such shape", [](gemm_call& x) { x.options.shape = gemm_shape_count; }}};
  for (const auto& [name, spoil] : faults) {
    SCOPED_TRACE(name);
    for (const gemm_kind& kind : {usual, column_d}) {
      trial t(kind, {6, 6, 6});
      spoil(t.call());
      t.expect_nothing_done(hipErrorInvalidValue);
      EXPECT_STRNE(wavemma::last_refusal(), "");
    }
  }
}

TEST(gemm, other_gpus_shapes_are_refused) {
  for (int shape = 0; shape < gemm_shape_count; ++shape) {
    if (!usual.has(shape)) trial(usual, {6, 6, 6}, shape).expect_nothing_done(hipErrorInvalidValue);
  }
}

}  // namespace
}  // namespace test
