// Kernels that assume 32 lanes. On a 64-lane GPU these test mirroring.
#include <hip/hip_ext.h>
#include <mma.h>
#include <rocwmma/rocwmma.hpp>
#include <wavemma/wavemma.hpp>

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

__global__ void do_nothing() {}

TEST(Warp32, TheSharedLimitMayBeThatOfAnSm80) {
  constexpr auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  EXPECT_EQ(cudaFuncSetAttribute(do_nothing, limit, 96 * 1024), cudaSuccess);
  do_nothing<<<1, 32, 60 * 1024>>>();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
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
  const bool right =
      all == static_cast<int>(threads) &&
      __ballot_sync(mask, ((0x9E3779B9U >> place() % 32) & 1U) != 0) == (mask & 0x9E3779B9U) &&
      __shfl_sync(mask, place(), static_cast<int>(members - 1) / 3) ==
          first + ((members - 1) / 3) &&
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
  for (const dim3 shape :
       {dim3(1), dim3(48), dim3(512), dim3(32, 3), dim3(16, 8), dim3(5, 3, 7), dim3(1, 64),
        dim3(8, 8, 8), dim3(1024), dim3(32, 32), dim3(1, 600), dim3(16, 16, 4), dim3(3, 5, 61)}) {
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

/// Each way to add up a fragment must see every element once.
__global__ void add_up(const float* matrix, float* totals) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> frag;
  nvcuda::wmma::load_matrix_sync(frag, matrix, 16, nvcuda::wmma::mem_row_major);
  float own = 0;
  for (const float element : frag.x) own += element;
  atomicAdd(&totals[0], own);
  for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0U, own, step);
  if (threadIdx.x == 0) totals[1] = own;
  wavemma::for_each_element(frag, [=](const float& element, int /*row*/, int /*col*/) {
    atomicAdd(&totals[2], element);
  });
  for (int i = 0; i < decltype(frag)::num_elements; ++i) {
    const wavemma::element_coord at = wavemma::coord_of(frag, i);
    atomicAdd(&totals[3], matrix[(16 * at.row) + at.col]);
  }
  wavemma::store_vector_sync(wavemma::adding_to(&totals[4]), wavemma::row_sum(frag), 1);
}

TEST(Warp32, AThreadHasAllOfItsElements) {
  const on_device<float> matrix(counting(256));
  const on_device<float> totals(numbers(5));
  add_up<<<1, 32>>>(matrix.get(), totals.get());
  EXPECT_EQ(totals.read(), (numbers{32896, 32896, 32896, 32896, 136}));
}

/// As a kernel that takes any wave size would be written.
template <int M, int N, int K, class A, class B, class Sum>
__global__ void multiply(const A* a, const B* b, Sum* c) {
  if (static_cast<int>(threadIdx.x) / wavemma::wave_size() != 1 || wavemma::wave_id() != 1) return;
  wavemma::fragment<wavemma::matrix_a, M, N, K, A, wavemma::row_major> left;
  wavemma::fragment<wavemma::matrix_b, M, N, K, B, wavemma::col_major> right;
  wavemma::fragment<wavemma::accumulator, M, N, K, Sum, wavemma::row_major> sum;
  wavemma::load_matrix_sync(left, a, K);
  wavemma::load_matrix_sync(right, b, K);
  wavemma::load_matrix_sync(sum, c, N);
  wavemma::mma_sync(sum, left, right, sum);
  wavemma::store_matrix_sync(c, sum, N);
}

template <int M, int N, int K, class A, class B, class Sum>
void expect_product() {
  const numbers a = random_numbers(M * K, 0, 7);
  const numbers b = random_numbers(N * K, 0, 7);
  const numbers c = random_numbers(M * N, 0, 9);
  const on_device<A> left(a);
  const on_device<B> right(b);
  const on_device<Sum> sums(c);
  multiply<M, N, K><<<1, 2 * lanes()>>>(left.get(), right.get(), sums.get());
  EXPECT_EQ(sums.read(), product(a, b, c, K)) << M << 'x' << N << 'x' << K;
}

TEST(Warp32, OwnFragmentsOfAnyShapeAndType) {
  using namespace wavemma;
  expect_product<16, 8, 16, float16_t, float16_t, float>();
  expect_product<24, 40, 40, bfloat16_t, bfloat16_t, float>();
  expect_product<16, 8, 32, float8_t, bfloat8_t, float>();
  expect_product<16, 16, 32, float8_fnuz_t, bfloat8_fnuz_t, float>();
  expect_product<16, 8, 64, uint8_t, int8_t, int>();
  expect_product<16, 16, 5, float, float, float>();
  expect_product<16, 24, 8, double, double, double>();
}

#if defined(__HIP__)
// These stand in for ROCm's allocator, and count its calls.
__device__ int heap_calls[2];
#if defined(__HIP_DEVICE_COMPILE__)
__device__ int heap[128];
}  // namespace
__device__ int* take_from_heap(size_t) __asm__("__ockl_dm_alloc");
__device__ void give_to_heap(int*) __asm__("__ockl_dm_dealloc");
__device__ __attribute__((used)) int* take_from_heap(size_t /*bytes*/) {
  return &heap[__atomic_fetch_add(&heap_calls[0], 1, __ATOMIC_RELAXED)];
}
__device__ __attribute__((used)) void give_to_heap(int* /*block*/) {
  __atomic_fetch_add(&heap_calls[1], 1, __ATOMIC_RELAXED);
}
namespace {
#endif

__global__ void allocate(int* out) {
  int* volatile first = static_cast<int*>(malloc(sizeof(int)));
  int* volatile second = new int(7);
  *first = *second;
  atomicAdd(&out[2], *first);
  free(first);
  delete second;
  __syncthreads();
  for (int i = 0; i < 2; ++i) out[i] = __atomic_load_n(&heap_calls[i], __ATOMIC_RELAXED);
}

TEST(Warp32, AThreadAllocatesOnce) {
  const on_device<int> out(numbers(3));
  allocate<<<1, 32>>>(out.get());
  EXPECT_EQ(out.read(), (numbers{64, 64, 7 * 32}));
}
#endif

TEST(Warp32, AMatrixCallInALargeBlockWorksOrIsReported) {
#if defined(__HIP_PLATFORM_AMD__) || defined(WAVEMMA_MODEL)
  cudaDeviceProp properties{};
  ASSERT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  const bool mirrored = std::string(&properties.gcnArchName[0]).rfind("gfx9", 0) == 0;
#else
  const bool mirrored = false;
#endif
  const auto launch = [] {
    const on_device<half> ones(numbers(256, 1));
    const on_device<float> sums(numbers(256));
    multiply<16, 16, 16><<<1, 544>>>(ones.get(), ones.get(), sums.get());
    return cudaDeviceSynchronize() == cudaSuccess ? sums.read()[0] : -1;
  };
  if (mirrored) {
    EXPECT_REPORT(std::exit(launch() == -1 ? EXIT_FAILURE : 2), "over 512 threads");
  } else {
    EXPECT_EQ(launch(), 16);
  }
}

#if defined(__HIP__)
__device__ float kept_sums[256];

/// Waits as a HIP source would, for a kernel that ends at its matrix call.
void fail_unseen() {
  void* memory = nullptr;
  static_cast<void>(cudaMalloc(&memory, 1024));
  multiply<16, 16, 16><<<1, 544>>>(static_cast<half*>(memory), static_cast<half*>(memory),
                                   static_cast<float*>(memory));
#pragma push_macro("hipDeviceSynchronize")
#undef hipDeviceSynchronize
  static_cast<void>(hipDeviceSynchronize());
#pragma pop_macro("hipDeviceSynchronize")
}

/// The first call that does not return the failure, or 0.
int first_call_to_miss_it() {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaEventRecord(event);
  fail_unseen();
  float value = 0;
  float copy = 0;
  int index = 0;
  for (const cudaError_t error :
       {cudaMemcpyFromSymbol(&value, kept_sums, 4), cudaStreamQuery(nullptr), cudaEventQuery(event),
        cudaEventElapsedTime(&value, event, event), cudaFree(nullptr), cudaGetLastError(),
        cudaMemcpyAsync(&copy, &value, 4, cudaMemcpyHostToHost), cudaPeekAtLastError(),
        cudaMemcpy2D(&copy, 4, &value, 4, 4, 1, cudaMemcpyHostToHost), cudaDeviceSynchronize()}) {
    if (++index; error != cudaErrorLaunchFailure) return index;
  }
  if (cudaDeviceReset() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 20;
  fail_unseen();
  return cudaDeviceReset() == cudaErrorLaunchFailure ? 0 : 21;
}

TEST(Warp32, NoWayOfWaitingMissesAKernelThatEndedEarly) {
  cudaDeviceProp properties{};
  ASSERT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  if (std::string(&properties.gcnArchName[0]).rfind("gfx9", 0) != 0) return;
  {
    EXPECT_REPORT(fail_unseen(), "over 512 threads");
  }
  EXPECT_REPORT(std::exit(EXIT_FAILURE + first_call_to_miss_it()), "over 512 threads");
}
#endif

}  // namespace
