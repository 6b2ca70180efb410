// A program spelled as CUDA, with 32 lanes written into it.
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "needs_gpu.hpp"

namespace {

[[maybe_unused]] constexpr unsigned full_mask = 0xffffffff;
constexpr int threads = 128;

struct results {
  int sums[threads], scans[threads], firsts[threads], neighbours[threads], votes[threads];
  unsigned ballots[threads];
  half counts[2];
  half2 pair;
  nv_bfloat16 brain;
  int rounded;
};

__global__ void use_warps(results* out) {
#if __CUDA_ARCH__ >= 700
  extern __shared__ int staged[];
  const int t = static_cast<int>(threadIdx.x);
  int sum = t;
  int scan = 1;
  for (int step = 1; step < 32; step *= 2) {
    sum += __shfl_down_sync(full_mask, sum, step);
    const int before = __shfl_up_sync(full_mask, scan, step);
    if (t % 32 >= step) scan += before;
  }
  out->sums[t] = __shfl_sync(full_mask, sum, 0);
  out->scans[t] = scan;

  // Only every other warp takes the branch.
  out->firsts[t] = t / 32 % 2 == 0 ? 0 : static_cast<int>(__shfl_xor_sync(full_mask, t * 1.0, 31));
  out->ballots[t] = __ballot_sync(full_mask, t % 32 <= t / 32);
  out->votes[t] =
      (__any_sync(full_mask, t == 40) ? 1 : 0) + (__all_sync(full_mask, t < 70) ? 2 : 0);

  staged[t] = t;
  __syncwarp();
  out->neighbours[t] = staged[t ^ 1];

  atomicAdd(&out->counts[t % 4 == 0 ? 0 : 1], __float2half(1));
  atomicAdd(&out->pair, __hmax2(__floats2half2_rn(1, -2), __floats2half2_rn(0, 2)));
  atomicAdd(&out->brain, __float2bfloat16_rn(2));
  if (t == 7) out->rounded = __half2int_rn(__float2half(0.5F * static_cast<float>(t)));
#else
  static_cast<void>(out);
#endif
}

TEST(cuda, a_warp_has_32_lanes) {
  cudaDeviceProp properties{};
  ASSERT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  ASSERT_GE(properties.major, 8);

  results* device = nullptr;
  results* host = nullptr;
  ASSERT_EQ(cudaMalloc(&device, sizeof(results)), cudaSuccess);
  ASSERT_EQ(cudaMallocHost(&host, sizeof(results)), cudaSuccess);
  cudaMemset(device, 0, sizeof(results));
  cudaFuncSetAttribute(use_warps, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024);
  use_warps<<<1, threads, threads * sizeof(int)>>>(device);
  cudaMemcpy(host, device, sizeof(results), cudaMemcpyDeviceToHost);
  ASSERT_EQ(cudaGetLastError(), cudaSuccess);

  for (int t = 0; t < threads && !HasFailure(); ++t) {
    SCOPED_TRACE(t);
    const int warp = t / 32;
    EXPECT_EQ(host->sums[t], 1024 * warp + 496);
    EXPECT_EQ(host->scans[t], t % 32 + 1);
    EXPECT_EQ(host->firsts[t], warp % 2 == 0 ? 0 : t ^ 31);
    EXPECT_EQ(host->ballots[t], (2U << warp) - 1);
    EXPECT_EQ(host->votes[t], (warp == 1 ? 1 : 0) + (warp < 2 ? 2 : 0));
    EXPECT_EQ(host->neighbours[t], t ^ 1);
  }
  EXPECT_EQ(__half2float(host->counts[0]), 32);
  EXPECT_EQ(__half2float(host->counts[1]), 96);
  EXPECT_EQ(__low2float(host->pair), 128);
  EXPECT_EQ(__high2float(host->pair), 256);
  EXPECT_EQ(__bfloat162float(host->brain), 256);
  EXPECT_EQ(host->rounded, 4);
  cudaFree(device);
  cudaFreeHost(host);
}

#if defined(__HIP_PLATFORM_AMD__)
TEST(cuda, too_much_shared_memory_is_named) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(cudaFuncSetAttribute(use_warps, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
            cudaErrorInvalidValue);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("more shared memory than the GPU has"),
            std::string::npos);
  cudaGetLastError();
}
#endif

#if defined(WAVEMMA_MODEL)

__global__ void shuffle_by_half_a_wave() { __shfl_xor_sync(full_mask, 0, warpSize / 2); }

TEST(cuda, a_shuffle_cannot_leave_its_warp) {
  if (warpSize == 32) GTEST_SKIP() << "a warp is a whole wave";
  EXPECT_REPORT((shuffle_by_half_a_wave<<<1, 64>>>()), "cuda_names_test.cpp.*--warp32");
}

#endif

}  // namespace
