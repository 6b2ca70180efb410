#include "support/device.hpp"

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <stdexcept>

#include "runtime/needs_gpu.hpp"

namespace test {
namespace {

void require(hipError_t error) {
  if (error != hipSuccess) throw std::runtime_error(hipGetErrorString(error));
}

// A build for wave64 runs on a device that reports 32, so ask the code itself.
__global__ void report_target(wavemma::detail::target* out) {
  constexpr wavemma::detail::target compiled = wavemma::detail::this_target();
  *out = compiled;
}

}  // namespace

const device_info& device() {
  static const device_info info = [] {
    device_info found;
    const device_vector<wavemma::detail::target> target({found.target});
    report_target<<<1, 1>>>(target.data());
    finish_kernel();
    found.target = target.read().front();
#if defined(WAVEMMA_MODEL)
    found.is_model = true;
#endif
    std::size_t total = 0;
    require(hipMemGetInfo(&found.free_bytes, &total));
    return found;
  }();
  return info;
}

std::shared_ptr<unsigned char> allocate(std::size_t bytes) {
  void* memory = nullptr;
  require(hipMalloc(&memory, bytes));
  return {static_cast<unsigned char*>(memory),
          [](void* old) { EXPECT_EQ(hipFree(old), hipSuccess); }};
}

void copy(void* to, const void* from, std::size_t bytes) {
  require(hipMemcpy(to, from, bytes, hipMemcpyDefault));
}

void finish_kernel() {
  require(hipGetLastError());
  require(hipDeviceSynchronize());
}

}  // namespace test
