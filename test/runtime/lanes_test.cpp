// Barriers, shuffles and votes.
#include "harness.hpp"

namespace {

using wide = unsigned long long;
constexpr int threads = 128;

template <class Case>
__global__ void run(wide* out) {
  out[threadIdx.x] = Case::device(static_cast<int>(threadIdx.x));
}

/// Compares Case::device(thread) with expected(thread, wave size) in one workgroup.
template <class Case, class Expected>
void check(Expected expected) {
  const buffer<wide> out(threads);
  run<Case><<<1, threads>>>(out.get());
  const std::vector<wide> values = out.read();
  const int lanes = properties().warpSize;
  for (int t = 0; t < threads; ++t) {
    ASSERT_EQ(values[t], static_cast<wide>(expected(t, lanes))) << "thread " << t;
  }
}

wide all_of(int lanes) { return ~0ULL >> (64 - lanes); }

// Both expressions see the thread `t`; `expected` also sees the wave's `lanes`.
#define LANE_TEST(name, actual, expected)                                                       \
  struct name##_case {                                                                          \
    static __device__ wide device([[maybe_unused]] int t) { return static_cast<wide>(actual); } \
  };                                                                                            \
  TEST(lanes, name) {                                                                           \
    check<name##_case>(                                                                         \
        []([[maybe_unused]] int t, [[maybe_unused]] int lanes) { return expected; });           \
  }

LANE_TEST(lane_id, __lane_id(), t % lanes)
LANE_TEST(barrier_count, __syncthreads_count(t % 3 == 0), 43)
LANE_TEST(barrier_and_false, __syncthreads_and(t != 100) != 0, false)
LANE_TEST(barrier_and_true, __syncthreads_and(t + 1) != 0, true)
LANE_TEST(barrier_or_false, __syncthreads_or(t < 0) != 0, false)
LANE_TEST(barrier_or_true, __syncthreads_or(t == 100) != 0, true)

LANE_TEST(shuffle, __shfl(t, 5), t - t % lanes + 5)
LANE_TEST(shuffle_wraps, __shfl(t, t - 1, 8), t - t % 8 + (t + 7) % 8)
LANE_TEST(shuffle_up, __shfl_up(t, 3, 16), t % 16 < 3 ? t : t - 3)
LANE_TEST(shuffle_down, __shfl_down(t, 3), t % lanes + 3 < lanes ? t + 3 : t)
LANE_TEST(shuffle_xor, __shfl_xor(t, warpSize / 2), t ^ (lanes / 2))
LANE_TEST(shuffle_xor_reads_only_earlier_groups, __shfl_xor(t, 8, 8), t & ~8)
LANE_TEST(shuffle_double, __shfl_xor(t * 0x1p40 + 1, 1), (t ^ 1) * 0x1p40 + 1)
LANE_TEST(shuffle_with_mask, __shfl_down_sync(~0ULL, t, 1, 4), t % 4 == 3 ? t : t + 1)

LANE_TEST(ballot, __ballot(t % 4 == 1), 0x2222222222222222 & all_of(lanes))
LANE_TEST(any, __any(t == 70) != 0, t / lanes == 70 / lanes)
LANE_TEST(all, __all(t != 70) != 0, t / lanes != 70 / lanes)
LANE_TEST(all_with_mask, __all_sync(~0ULL, t != 70) != 0, t / lanes != 70 / lanes)

__device__ wide diverge(int t) {
  const wide even = __ballot_sync(~0ULL, t % 2 == 0);
  wide result = 0;
  if (t % 2 == 0) {
    result = __shfl_xor_sync(even, t, 2);
  } else {
    result = __ballot_sync(~even, t % 4 == 1);
  }
  return __shfl_xor_sync(~0ULL, result, 1);
}
LANE_TEST(branches_part_and_meet, diverge(t),
          t % 2 == 0 ? 0x2222222222222222 & all_of(lanes) : wide(t ^ 3))

__device__ int count_rounds(int t) {
  int total = 0;
  wide inside = __ballot_sync(~0ULL, 1);
  for (int round = 0; round <= t % 4; ++round) {
    // NOLINTNEXTLINE(readability-redundant-casting): it is unsigned in HIP.
    total += static_cast<int>(__popcll(inside));
    inside = __ballot_sync(inside, round < t % 4);
  }
  return total;
}
LANE_TEST(lanes_leave_a_loop, count_rounds(t), lanes / 4 * (t % 4 + 1) * (8 - t % 4) / 2)

#if defined(WAVEMMA_MODEL)

LANE_TEST(votes_count_only_active_lanes, t % 2 == 0 ? 0 : __ballot(1),
          t % 2 == 0 ? 0 : 0xAAAAAAAAAAAAAAAA & all_of(lanes))

__global__ void wrong_mask() {
  if (threadIdx.x < 8) __shfl_sync(~0ULL, 0, 0);
  __syncthreads();
}

TEST(model, reports_a_mask_that_names_an_absent_lane) {
  EXPECT_REPORT((wrong_mask<<<1, 64>>>()), "lanes_test.cpp.*names lane 8");
}

#endif

}  // namespace
