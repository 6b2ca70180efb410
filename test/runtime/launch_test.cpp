// Launches in every spelling, and shared memory.
#include "harness.hpp"

#include <hip/hip_ext.h>

namespace {

using ints = std::vector<int>;

struct pair {
  int first;
  int second;
};

__global__ void add(int* out, int value) { *out += value; }
__global__ void __launch_bounds__(64) add_pair(int* out, const int* absent, pair values) {
  if (absent == nullptr) *out += values.first + values.second;
}
__global__ void overloaded(int* out, int /*value*/) { *out += 1; }
__global__ void overloaded(int* out, float /*value*/) { *out += 10; }
__global__ void defaulted(int* out, int value = 100) { *out += value; }

template <int Scale, class T = char>
__global__ void add_size(int* out, T /*value*/) {
  *out += Scale * static_cast<int>(sizeof(T));
}

TEST(launch, converts_arguments_as_a_call_does) {
  const buffer<int> out(1);
  add_pair<<<1, 1>>>(out.get(), nullptr, pair{1, 2});
  add_pair<<<1, 1>>>(out.get(), 0, {10, 20});
  add_pair<<<1, 1>>>(out.get(), NULL, pair{100, 200});
  add<<<1, 1>>>(out.get(), short{1000});
  EXPECT_EQ(out.read(), ints{1333});
}

TEST(launch, resolves_overloads_defaults_and_templates) {
  const buffer<int> out(1);
  overloaded<<<1, 1>>>(out.get(), 0);
  overloaded<<<1, 1>>>(out.get(), 0.0F);
  defaulted<<<1, 1>>>(out.get());
  add_size<1000><<<1, 1>>>(out.get(), 0.0);
  add_size<10000, short><<<1, 1>>>(out.get(), 0);
  EXPECT_EQ(out.read(), ints{28111});
}

TEST(launch, evaluates_kernel_and_arguments_once) {
  const buffer<int> out(1);
  void (*const kernels[])(int*, int) = {add, nullptr};
  int picked = 0;
  int value = 5;
  kernels[picked++]<<<1, 1>>>(out.get(), value++);
  EXPECT_EQ(out.read(), ints{5});
  EXPECT_EQ(picked, 1);
  EXPECT_EQ(value, 6);
}

TEST(launch, by_macro) {
  const buffer<int> out(1);
  hipLaunchKernelGGL(add, dim3(1), dim3(1), 0, nullptr, out.get(), 1);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(add_size<10, char>), 1, 1, 0, nullptr, out.get(), 'a');
  hipLaunchKernelGGL((add_size<100, char>), 1, 1, 0, nullptr, out.get(), 'a');
  hipExtLaunchKernelGGL(add, dim3(1), dim3(1), 0, nullptr, nullptr, nullptr, 0, out.get(), 1000);
  EXPECT_EQ(out.read(), ints{1111});
}

// Changes its parameter, which no other thread may see.
__global__ void number_threads(int* out, unsigned index) {
  const dim3 size = blockDim;
  index += (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  index = ((index * size.z + threadIdx.z) * size.y + threadIdx.y) * size.x + hipThreadIdx_x;
  out[index] += static_cast<int>(index) + 1;
}

TEST(launch, runs_each_thread_once) {
  constexpr int count = 2 * 3 * 2 * 5 * 7 * 3;
  const buffer<int> out(count);
  number_threads<<<dim3(2, 3, 2), dim3(5, 7, 3)>>>(out.get(), 0);
  const ints values = out.read();
  for (int i = 0; i < count; ++i) ASSERT_EQ(values[i], i + 1);
}

__global__ void reverse(int* out) {
  __shared__ __align__(16) int fixed[128];
  HIP_DYNAMIC_SHARED(int, sized)
  fixed[threadIdx.x] = static_cast<int>(threadIdx.x);
  sized[threadIdx.x] = static_cast<int>(1000 * blockIdx.x);
  __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = fixed[127 - threadIdx.x] + sized[127 - threadIdx.x];
}

TEST(shared_memory, static_and_dynamic_belong_to_one_workgroup) {
  const buffer<int> out(8 * 128);
  reverse<<<8, 128, 128 * sizeof(int)>>>(out.get());
  const ints values = out.read();
  for (int i = 0; i < 8 * 128; ++i) ASSERT_EQ(values[i], 1000 * (i / 128) + 127 - i % 128);
}

constexpr int large = 60 * 1024;

template <int Instance>
__global__ void use_last_byte(int* out) {
  extern __shared__ char bytes[];
  bytes[large - 1 - threadIdx.x] = 7;
  __syncthreads();
  *out = static_cast<unsigned char>(bytes[large - 1]);
}

TEST(shared_memory, a_kernel_may_ask_for_more) {
  const buffer<int> out(1);
  EXPECT_OK(hipFuncSetAttribute(reinterpret_cast<const void*>(use_last_byte<0>),
                                hipFuncAttributeMaxDynamicSharedMemorySize, large));
  use_last_byte<0><<<1, 1, large>>>(out.get());
  EXPECT_EQ(out.read(), ints{7});
}

#if defined(WAVEMMA_MODEL)

__global__ void trap() { __trap(); }

void print(std::initializer_list<hipError_t> errors) {
  for (const hipError_t error : errors) std::fprintf(stderr, "%s ", hipGetErrorName(error));
}

TEST(model, a_failed_launch_is_an_error_once) {
  EXPECT_REPORT(
      (trap<<<1, 1>>>(), print({hipPeekAtLastError(), hipDeviceSynchronize(), hipGetLastError(),
                                hipGetLastError(), hipDeviceSynchronize()})),
      "launch_test.cpp.*__trap.*(hipErrorLaunchFailure ){3}hipSuccess hipSuccess");
}

TEST(model, a_refused_launch_is_only_the_last_error) {
  EXPECT_REPORT((trap<<<1, 1025>>>(), print({hipDeviceSynchronize(), hipGetLastError()})),
                "launch_test.cpp.*1025.*hipSuccess hipErrorInvalidConfiguration");
}

TEST(model, a_launch_by_call_gives_its_own_status) {
  const buffer<int> out(1);
  int* data = out.get();
  int value = 3;
  void* arguments[] = {static_cast<void*>(&data), &value};
  EXPECT_EQ(hipSetDevice(1), hipErrorInvalidDevice);
  EXPECT_OK(hipLaunchKernel(add, 1, 1, &arguments[0]));
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
  EXPECT_EQ(out.read(), ints{3});
}

TEST(model, memory_can_be_made_to_run_out) {
  int* data = nullptr;
  setenv("WAVEMMA_MODEL_MEMORY_MIB", "0", 1);
  EXPECT_REFUSED(hipMalloc(&data, 4), hipErrorOutOfMemory);
  unsetenv("WAVEMMA_MODEL_MEMORY_MIB");
  EXPECT_OK(hipMalloc(&data, 4));
  EXPECT_OK(hipFree(data));
}

TEST(model, nvidia_limits_the_shared_memory_of_each_kernel) {
  EXPECT_OK(
      hipFuncSetAttribute(use_last_byte<0>, hipFuncAttributeMaxDynamicSharedMemorySize, large));
  int blocks = -1;
  EXPECT_OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_last_byte<1>, 64, large));
  const bool nvidia = properties().gcnArchName[0] == 's';
  EXPECT_EQ(blocks, nvidia ? 0 : 1);
  if (!nvidia) return;
  EXPECT_REPORT((use_last_byte<1><<<1, 1, large>>>(nullptr), print({hipGetLastError()})),
                "hipFuncSetAttribute.*hipErrorInvalidValue");
}

#endif

}  // namespace
