// Kernels that assume 32 lanes. On a 64-lane GPU these test mirroring.
#include <hip/hip_ext.h>
#include <mma.h>
#include <rocwmma/rocwmma.hpp>

#include "matrices.hpp"

#include <algorithm>
#include <cstdio>

namespace {

TEST(Warp32, TheDeviceReports32Lanes) {
  cudaDeviceProp properties{};
  ASSERT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  EXPECT_EQ(properties.warpSize, 32);
  int size = 0;
  ASSERT_EQ(cudaDeviceGetAttribute(&size, cudaDevAttrWarpSize, 0), cudaSuccess);
  EXPECT_EQ(size, 32);
}

__device__ unsigned place() {
  return threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
}

// A thread that runs twice, or in the wrong lane, leaves the wrong number.
__global__ void count_threads(int* visits, int* tickets) {
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const int all = __syncthreads_count(1);
  const unsigned members = min(threads - (place() / warpSize * warpSize), 32U);
  const unsigned mask = ~0U >> (32 - members);
  const unsigned first = __shfl_sync(mask, place(), 0);
  const bool right = all == static_cast<int>(threads) && __ballot_sync(mask, 1) == mask &&
                     place() - first == __lane_id() && __lane_id() == place() % 32;
  atomicAdd(&visits[place()], right ? 1 : 100);
  tickets[1 + place()] = atomicAdd(tickets, 1) + 1;
  if (!right) std::printf("%s %u\n", "wrong thread", place());
}

template <class Launch>
void expect_each_thread_once(dim3 block, Launch launch) {
  const int threads = static_cast<int>(block.x * block.y * block.z);
  const on_device<int> visits{numbers(threads)};
  const on_device<int> tickets{numbers(1 + threads)};
  launch(block, visits.get(), tickets.get());
  EXPECT_EQ(visits.read(), numbers(threads, 1)) << block.x << 'x' << block.y << 'x' << block.z;
  numbers drawn = tickets.read();
  drawn.erase(drawn.begin());
  std::sort(drawn.begin(), drawn.end());
  EXPECT_EQ(drawn, counting(threads));
}

TEST(Warp32, BlocksOfAnyShape) {
  for (const dim3 shape : {dim3(1), dim3(48), dim3(512), dim3(32, 3), dim3(16, 8), dim3(5, 3, 7)}) {
    expect_each_thread_once(shape, [](dim3 block, int* visits, int* tickets) {
      count_threads<<<1, block>>>(visits, tickets);
    });
  }
  expect_each_thread_once(dim3(64), [](dim3 block, int* visits, int* tickets) {
    hipExtLaunchKernelGGL(count_threads, dim3(1), block, 0, nullptr, nullptr, nullptr, 0, visits,
                          tickets);
  });
}

__global__ void __launch_bounds__(96, 2)
    divergent(const half* a, const half* b, float* c, int* sums) {
  using namespace nvcuda::wmma;
  const unsigned warp = threadIdx.x / 32;
  if (warp == 1) {
    int sum = static_cast<int>(threadIdx.x);
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
    sums[threadIdx.x % 32] += sum + __shfl_down(static_cast<int>(threadIdx.x), 1);
    return;
  }
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a + (warp * 128), 16);
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum);
  static_assert(sizeof sum == 8 * sizeof(float));
  for (int i = 0; i < 8; ++i) sum.x[i] += 1;
  store_matrix_sync(c + (warp * 128), sum, 16, mem_row_major);
}

TEST(Warp32, WarpsDiverge) {
  const numbers a = random_numbers(32 * 16, -4, 4);
  const numbers b = random_numbers(16 * 16, -4, 4);
  const on_device<half> left(a);
  const on_device<half> right(b);
  const on_device<float> c(numbers(32 * 16));
  const on_device<int> sums(numbers(32));
  divergent<<<1, 96>>>(left.get(), right.get(), c.get(), sums.get());
  EXPECT_EQ(c.read(), product(a, b, numbers(32 * 16, 1), 16));
  numbers expected(32);
  for (int lane = 0; lane < 32; ++lane) expected[lane] = (95 * 16) + std::min(33 + lane, 63);
  EXPECT_EQ(sums.read(), expected);
}

__global__ void copy_together(const float* from, float* to) {
  using namespace rocwmma;
  fragment<matrix_a, 32, 32, 32, float, row_major, fragment_scheduler::coop_row_major_2d<64, 2>>
      share;
  load_matrix_sync(share, from, 32);
  store_matrix_sync(to, share, 32);
}

TEST(Warp32, RocwmmaCountsWarps) {
  const on_device<float> from(counting(1024));
  const on_device<float> to(numbers(1024));
  copy_together<<<1, dim3(64, 2)>>>(from.get(), to.get());
  EXPECT_EQ(to.read(), counting(1024));
}

TEST(Warp32, ABlockPastTheLimitIsRefused) {
  int limit = 0;
  ASSERT_EQ(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxThreadsPerBlock, 0), cudaSuccess);
  if (limit != 512) GTEST_SKIP() << "this GPU needs no mirroring";
  const auto launch = [] {
    count_threads<<<1, 544>>>(nullptr, nullptr);
    std::exit(cudaGetLastError() == cudaErrorInvalidConfiguration ? EXIT_FAILURE : 2);
  };
  EXPECT_REPORT(launch(), "512");
}

}  // namespace
