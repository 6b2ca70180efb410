// The host API: the device, memory, streams, events and errors.
#include "harness.hpp"

#include <array>
#include <string>

__constant__ int factors[4];
__device__ int product;

namespace {

using ints = std::vector<int>;

__global__ void increment(int* values) { ++values[threadIdx.x]; }
__global__ void multiply_factors() { product = factors[0] * factors[1] * factors[2] * factors[3]; }
__global__ void wave_size(int* out) { *out = warpSize; }

TEST(device, properties_agree_with_attributes_and_kernels) {
  const hipDeviceProp_t p = properties();
  const std::string arch = p.gcnArchName;
  EXPECT_TRUE(arch.rfind("gfx", 0) == 0 || arch.rfind("sm_", 0) == 0) << arch;
  EXPECT_GE(p.major, 7);
  EXPECT_GE(p.multiProcessorCount, 1);

  int lanes = 0;
  EXPECT_OK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  EXPECT_EQ(lanes, p.warpSize);
  const buffer<int> out(1);
  wave_size<<<1, 1>>>(out.get());
  EXPECT_EQ(out.read(), ints{lanes});
}

TEST(errors, have_names_and_are_not_sticky) {
  EXPECT_REFUSED(hipSetDevice(1000), hipErrorInvalidDevice);
  EXPECT_NE(std::string(hipGetErrorName(hipErrorInvalidValue)).find("ErrorInvalidValue"),
            std::string::npos);
  EXPECT_STRNE(hipGetErrorString(hipErrorInvalidValue), hipGetErrorString(hipSuccess));
}

TEST(memory, too_much_is_refused) {
  void* memory = nullptr;
  EXPECT_REFUSED(hipMalloc(&memory, size_t{1} << 60), hipErrorOutOfMemory);
}

TEST(memory, copies_in_every_direction) {
  const ints source{1, 2, 3, 4};
  const buffer<int> a(4);
  const buffer<int> b(4);
  EXPECT_OK(hipMemcpy(a.get(), source.data(), 16, hipMemcpyHostToDevice));
  EXPECT_OK(hipMemcpy(b.get(), a.get() + 2, 8, hipMemcpyDeviceToDevice));
  EXPECT_OK(hipMemcpyAsync(b.get() + 2, source.data(), 4, hipMemcpyDefault));
  EXPECT_OK(hipMemsetAsync(b.get() + 3, 0xFF, 4));
  EXPECT_EQ(b.read(), (ints{3, 4, 1, -1}));
}

TEST(memory, kernels_reach_pinned_and_managed_memory) {
  int* pinned = nullptr;
  int* managed = nullptr;
  ASSERT_EQ(hipHostMalloc(&pinned, sizeof(int)), hipSuccess);
  ASSERT_EQ(hipMallocManaged(&managed, sizeof(int)), hipSuccess);
  for (int* value : {pinned, managed}) {
    *value = 6;
    increment<<<1, 1>>>(value);
    EXPECT_OK(hipDeviceSynchronize());
    EXPECT_EQ(*value, 7);
  }
  EXPECT_OK(hipHostFree(pinned));
  EXPECT_OK(hipFree(managed));
}

TEST(memory, pitched_copies_keep_to_their_rows) {
  void* rows = nullptr;
  size_t pitch = 0;
  ASSERT_EQ(hipMallocPitch(&rows, &pitch, 12, 2), hipSuccess);
  ints values{1, 2, 3, 4, 5, 6};
  EXPECT_OK(hipMemcpy2D(rows, pitch, values.data(), 12, 12, 2, hipMemcpyHostToDevice));
  EXPECT_OK(hipMemset2D(rows, pitch, 0, 4, 2));
  values.assign(8, 9);
  EXPECT_OK(hipMemcpy2D(values.data(), 16, rows, pitch, 12, 2, hipMemcpyDeviceToHost));
  EXPECT_EQ(values, (ints{0, 2, 3, 9, 0, 5, 6, 9}));
  EXPECT_OK(hipFree(rows));
}

TEST(memory, symbols_are_copied_at_an_offset) {
  const ints values{2, 3, 5, 7};
  EXPECT_OK(hipMemcpyToSymbol(HIP_SYMBOL(factors), values.data(), 16));
  EXPECT_OK(hipMemcpyToSymbol(HIP_SYMBOL(factors), values.data(), 4, 12));
  multiply_factors<<<1, 1>>>();
  int result = 0;
  EXPECT_OK(hipMemcpyFromSymbol(&result, HIP_SYMBOL(product), sizeof result));
  EXPECT_EQ(result, 2 * 3 * 5 * 2);
}

TEST(streams, events_order_and_time_their_work) {
  std::array<hipStream_t, 2> streams{};
  std::array<hipEvent_t, 2> events{};
  EXPECT_OK(hipStreamCreate(streams.data()));
  EXPECT_OK(hipStreamCreateWithFlags(&streams[1], hipStreamNonBlocking));
  const buffer<int> count(1);
  for (hipEvent_t& event : events) EXPECT_OK(hipEventCreate(&event));

  increment<<<1, 1, 0, streams[0]>>>(count.get());
  EXPECT_OK(hipEventRecord(events[0], streams[0]));
  EXPECT_OK(hipStreamWaitEvent(streams[1], events[0], 0));
  increment<<<1, 1, 0, streams[1]>>>(count.get());
  EXPECT_OK(hipEventRecord(events[1], streams[1]));
  EXPECT_OK(hipEventSynchronize(events[1]));
  EXPECT_EQ(count.read(), ints{2});

  float milliseconds = -1;
  EXPECT_OK(hipEventElapsedTime(&milliseconds, events[0], events[1]));
  EXPECT_GE(milliseconds, 0);
  for (hipEvent_t event : events) EXPECT_OK(hipEventDestroy(event));
  for (hipStream_t stream : streams) EXPECT_OK(hipStreamDestroy(stream));
}

#if defined(WAVEMMA_MODEL)

TEST(model, says_what_it_is) {
  EXPECT_EQ(std::string(properties().name), "CPU model of " WAVEMMA_MODEL);
  EXPECT_EQ(std::string(WAVEMMA_MODEL).rfind(properties().gcnArchName, 0), 0U);
}

TEST(model, refuses_ranges_outside_live_allocations) {
  ints host(8);
  int* device = nullptr;
  ASSERT_EQ(hipMalloc(&device, 16), hipSuccess);
  const auto upload = [&](void* to, size_t bytes) {
    return hipMemcpy(to, host.data(), bytes, hipMemcpyHostToDevice);
  };
  EXPECT_OK(upload(device + 1, 12));
  EXPECT_REFUSED(upload(device + 1, 13), hipErrorInvalidValue);
  EXPECT_REFUSED(upload(host.data() + 4, 4), hipErrorInvalidValue);
  EXPECT_REFUSED(hipMemcpy(host.data(), device, 17, hipMemcpyDefault), hipErrorInvalidValue);
  const volatile size_t wrapping_pitch = size_t{1} << 63;  // g++ warns of a constant one.
  EXPECT_REFUSED(hipMemset2D(device, wrapping_pitch, 0, 4, 3), hipErrorInvalidValue);
  EXPECT_REFUSED(hipMemcpyToSymbol(factors, host.data(), 8, 12), hipErrorInvalidValue);
  EXPECT_REFUSED(hipFree(device + 1), hipErrorInvalidValue);
  EXPECT_OK(hipFree(device));
  EXPECT_REFUSED(upload(device, 4), hipErrorInvalidValue);
  EXPECT_REFUSED(hipFree(device), hipErrorInvalidValue);
}

TEST(model, gives_each_allocation_its_own_id) {
  const auto id_of = [](const void* pointer) {
    unsigned long long id = 0;
    const hipError_t error = hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, pointer);
    return error == hipSuccess ? id : 0;
  };
  const buffer<int> kept(4);
  int* freed = nullptr;
  EXPECT_OK(hipMalloc(&freed, 16));
  EXPECT_NE(id_of(freed), 0U);
  EXPECT_NE(id_of(freed), id_of(kept.get()));
  EXPECT_EQ(id_of(freed), id_of(freed + 3));
  EXPECT_OK(hipFree(freed));
  EXPECT_EQ(id_of(freed), 0U);
  EXPECT_OK(hipGetLastError());
}

TEST(model, refuses_stale_and_unrecorded_events) {
  hipEvent_t event = nullptr;
  float milliseconds = 0;
  EXPECT_OK(hipEventCreate(&event));
  EXPECT_REFUSED(hipEventElapsedTime(&milliseconds, event, event), hipErrorInvalidHandle);
  EXPECT_OK(hipEventDestroy(event));
  EXPECT_REFUSED(hipEventRecord(event), hipErrorInvalidHandle);
}

#endif

}  // namespace
