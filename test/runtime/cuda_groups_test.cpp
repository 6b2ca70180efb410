// Cooperative groups, barriers, pipelines and the warp's reductions.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "cuda_harness.hpp"

#include <numeric>

#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diag_suppress static_var_with_dynamic_init
#endif

namespace cg = cooperative_groups;

// NOLINTBEGIN(readability-static-accessed-through-instance): as CUDA's programs do.
namespace {

constexpr int threads = 96;

// What thread t computes, and should get. `odd` is 1 in odd threads.
#define COLLECTIVES(X)                                                                       \
  X(cg::this_grid().thread_rank(), t)                                                        \
  X(tile.meta_group_rank() + (10 * tile.meta_group_size()), (t % 32 / 8) + 40)               \
  X(tile.shfl(t, 3), (t / 8 * 8) + 3)                                                        \
  X(tile.shfl_down(make_float4(0, 0, 0, static_cast<float>(t)), 2).w, t % 8 < 6 ? t + 2 : t) \
  X(tile.ballot(t % 8 <= t / 8), t < 64 ? (2 << (t / 8)) - 1 : 255)                          \
  X(tile.any(t == 9) + (2 * tile.all(t < 12)), t < 8 ? 2 : t < 16)                           \
  X(cg::reduce(warp, t, cg::plus<int>()), (1024 * (t / 32)) + 496)                           \
  X(cg::reduce(tile, t * 1.0, cg::greater<double>()), t | 7)                                 \
  X(cg::exclusive_scan(tile, 2), t % 8 * 2)                                                  \
  X(cg::tiled_partition(block, 4).thread_rank(), t % 4)                                      \
  X(__reduce_add_sync(~0U, -t), -(1024 * (t / 32)) - 496)                                    \
  X(__reduce_max_sync(0x55555555U << odd, t), (t / 32 * 32) + 30 + odd)                      \
  X(__match_any_sync(~0U, t / 4), 15U << (t % 32 / 4 * 4))                                   \
  X(__match_all_sync(~0U, t < 40, &same) != 0 && same != 0, t / 32 != 1)                     \
  X(sum_of_thirds(t), t % 32 % 3 == 0 ? 11 + (t % 32 / 3) : 0)

__device__ int sum_of_thirds(int t) {
  if (t % 32 % 3 != 0) return 0;
  const cg::coalesced_group thirds = cg::coalesced_threads();
  return cg::reduce(thirds, 1, cg::plus<int>()) + static_cast<int>(thirds.thread_rank());
}

__global__ void use_collectives(double* out) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto tile = cg::tiled_partition<8>(warp);
  const int t = static_cast<int>(block.thread_rank());
  const int odd = t % 2;
  int same = 0;
  out += t;
#define STORE(call, expected)       \
  *out = static_cast<double>(call); \
  out += threads;
  COLLECTIVES(STORE)
}

TEST(cuda_groups, have_32_lane_warps) {
  const managed<double> out(size_t{16} * threads);
  use_collectives<<<1, dim3(16, 3, 2)>>>(out.get());
  finish_kernels();
  for (int t = 0; t < threads && !HasFailure(); ++t) {
    const int odd = t % 2;
    std::vector<std::pair<const char*, double>> rows;
#define ROW(call, expected) rows.emplace_back(#call, expected);
    COLLECTIVES(ROW)
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(out[(i * threads) + t], rows[i].second) << rows[i].first << " in thread " << t;
    }
  }
}

// Each kernel stages `rounds` rows, and thread t sums their column `threads - 1 - t`.
constexpr int rounds = 5;
constexpr size_t row_bytes = threads * sizeof(int);

template <bool Waits>
__global__ void with_group_copies(const int* in, int* out) {
  __shared__ int stages[2][threads];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, &stages[0][0], in, sizeof stages[0]);
  for (int i = 0; i < rounds; ++i) {
    in += threads;
    cg::memcpy_async(block, &stages[(i + 1) % 2][0], block.size(), in, block.size());
    cg::wait_prior<Waits ? 1 : 2>(block);
    out[threadIdx.x] += stages[i % 2][threads - 1 - threadIdx.x];
    cg::sync(block);
  }
  cg::wait(block);
}

__global__ void with_own_pipeline(const int* in, int* out) {
  __shared__ int stages[rounds][threads];
  auto pipe = cuda::make_pipeline();
  for (auto& stage : stages) {
    pipe.producer_acquire();
    cuda::memcpy_async(&stage[threadIdx.x], in + threadIdx.x, cuda::aligned_size_t<4>(4), pipe);
    pipe.producer_commit();
    in += threads;
  }
  for (const auto& stage : stages) {
    pipe.consumer_wait();
    __syncthreads();
    out[threadIdx.x] += stage[threads - 1 - threadIdx.x];
    pipe.consumer_release();
  }
}

__global__ void with_shared_pipeline(const int* in, int* out) {
  __shared__ int stages[2][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  for (int i = 0, next = 0; i < rounds; ++i) {
    for (; next < rounds && next < i + 2; ++next, in += threads) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, &stages[next % 2][0], in, row_bytes, pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    out[threadIdx.x] += stages[i % 2][threads - 1 - threadIdx.x];
    pipe.consumer_release();
  }
}

// A further warp produces.
__global__ void with_roles(const int* in, int* out) {
  __shared__ int stages[2][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const bool produces = threadIdx.x >= threads;
  auto pipe = cuda::make_pipeline(
      block, &state, produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (int i = 0; i < rounds; ++i, in += threads) {
    if (produces) {
      pipe.producer_acquire();
      cuda::memcpy_async(warp, &stages[i % 2][0], in, row_bytes, pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      out[threadIdx.x] += stages[i % 2][threads - 1 - threadIdx.x];
      pipe.consumer_release();
    }
  }
}

__global__ void with_barrier(const int* in, int* out) {
  __shared__ int stage[threads];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() == 0) init(&barrier, block.size());
  block.sync();
  for (int i = 0; i < rounds; ++i, in += threads) {
    cuda::memcpy_async(block, &stage[0], in, row_bytes, barrier);
    barrier.wait(barrier.arrive());
    atomicAdd_block(&out[threadIdx.x], stage[threads - 1 - threadIdx.x]);
    barrier.arrive_and_wait();
  }
}

void expect_sums(void (*kernel)(const int*, int*), int block = threads) {
  constexpr int count = (rounds + 1) * threads;
  const managed<int> in(count);
  const managed<int> out(threads);
  std::iota(in.get(), in.get() + count, 0);
  const int* from = in.get();
  int* to = out.get();
  void* arguments[] = {static_cast<void*>(&from), static_cast<void*>(&to)};
  EXPECT_EQ(cudaLaunchKernel(kernel, 1, block, &arguments[0]), cudaSuccess);
  finish_kernels();
  for (int t = 0; t < threads; ++t)
    ASSERT_EQ(out[t], (rounds * (threads - 1 - t)) + (10 * threads)) << t;
}

TEST(cuda_copies, by_a_group) { expect_sums(with_group_copies<true>); }
TEST(cuda_copies, in_a_threads_pipeline) { expect_sums(with_own_pipeline); }
TEST(cuda_copies, in_a_shared_pipeline) { expect_sums(with_shared_pipeline); }
TEST(cuda_copies, between_roles) { expect_sums(with_roles, threads + 32); }
TEST(cuda_copies, bound_to_a_barrier) { expect_sums(with_barrier); }

using block_barrier = cuda::barrier<cuda::thread_scope_block>;
static_assert(sizeof(block_barrier) == 8 && alignof(block_barrier) == 8);
static_assert(sizeof(cuda::barrier<cuda::thread_scope_block, void (*)()>) == 32);
static_assert(sizeof(cuda::pipeline_shared_state<cuda::thread_scope_block, 2>) == 40);

__global__ void with_early_exits(int* out, unsigned count) {
  __shared__ block_barrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (unsigned i = 0; i < count; ++i) {
    if (i > threadIdx.x) {
      barrier.arrive_and_drop();
      return;
    }
    barrier.arrive_and_wait();
    ++out[threadIdx.x];
  }
}

TEST(cuda_barrier, lets_threads_leave_early) {
  const managed<int> out(threads);
  with_early_exits<<<1, threads>>>(out.get(), rounds);
  finish_kernels();
  for (int t = 0; t < threads; ++t) ASSERT_EQ(out[t], t < rounds ? t + 1 : rounds) << t;
}

#if defined(WAVEMMA_MODEL)
__global__ void with_roles_in_a_warp() {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  cuda::make_pipeline(cg::this_thread_block(), &state, 5);
}

TEST(cuda_copies, are_refused_where_a_wave_would_wait_for_itself) {
  EXPECT_REPORT((with_roles_in_a_warp<<<1, 32>>>()), "both producers and consumers");
}

__global__ void with_a_barrier_in_two_branches() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, 32);
  __syncthreads();
  if (threadIdx.x < 5) barrier.arrive_and_wait();
  if (threadIdx.x >= 5) barrier.arrive_and_wait();
}

TEST(cuda_barrier, is_refused_where_a_wave_would_wait_for_itself) {
  EXPECT_REPORT((with_a_barrier_in_two_branches<<<1, 32>>>()), "waits for the same barrier");
}

TEST(cuda_copies, are_reported_if_read_too_soon) {
  EXPECT_REPORT(expect_sums(with_group_copies<false>), "cuda_groups_test.cpp");
}
#endif

}  // namespace
// NOLINTEND(readability-static-accessed-through-instance)
