// Launches that an NVIDIA GPU would have taken and this one cannot. A program has no reason to
// check for those, so each is explained on stderr, and fails the next call that waits.
#pragma once

#include <atomic>
#include <cstdio>
#include <mutex>

namespace wavemma::detail::mirror {

class refusals {
 public:
  refusals(const refusals&) = delete;
  refusals(refusals&&) = delete;
  refusals& operator=(const refusals&) = delete;
  refusals& operator=(refusals&&) = delete;

  static refusals& all() {
    static refusals only;
    return only;
  }

  /// Where a kernel writes 1 if it meets a matrix call while its warps share waves.
  int* const& flag() {
    std::call_once(allocated_, [this] {
      hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
      const bool was_clean = hipPeekAtLastError() == hipSuccess;
      static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
      void* memory = nullptr;
      if (hipHostMalloc(&memory, sizeof(int), hipHostMallocPortable | hipHostMallocCoherent) == 0) {
        *static_cast<int*>(memory) = 0;
        __atomic_store_n(&flag_, static_cast<int*>(memory), __ATOMIC_RELEASE);
      }
      static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
      if (was_clean) static_cast<void>(hipGetLastError());
    });
    return flag_;
  }

  /// After HIP has refused a launch.
  void explain(const void* kernel, size_t dynamic_bytes, hipError_t error) {
    hipFuncAttributes attributes{};
    int device = 0;
    int limit = 0;
    if (hipFuncGetAttributes(&attributes, kernel) != hipSuccess ||
        hipGetDevice(&device) != hipSuccess ||
        hipDeviceGetAttribute(&limit, hipDeviceAttributeMaxSharedMemoryPerBlock, device) != 0) {
      return;
    }
    const size_t bytes = attributes.sharedSizeBytes + dynamic_bytes;
    if (bytes <= static_cast<size_t>(limit)) return;
    std::fprintf(stderr,
                 "wavemma: a kernel asks for more shared memory than the GPU has: %zu bytes, where "
                 "a block can have %d. Use smaller tiles or fewer stages.\n",
                 bytes, limit);
    unreported_.store(error);
  }

  /// The result of a call that waited for the device.
  hipError_t after_wait(hipError_t result) {
    collect();
    return result != hipSuccess ? result : unreported_.exchange(hipSuccess);
  }

 private:
  refusals() = default;
  ~refusals() = default;

  void collect() {
    int* const flag = __atomic_load_n(&flag_, __ATOMIC_ACQUIRE);
    if (flag == nullptr || __atomic_exchange_n(flag, 0, __ATOMIC_RELAXED) == 0) return;
    std::fputs(
        "wavemma: a kernel with matrix calls has a block of over 512 threads. Each 32-thread warp "
        "takes a whole wave of this GPU: launch smaller blocks.\n",
        stderr);
    unreported_.store(hipErrorLaunchFailure);
  }

  std::once_flag allocated_;
  int* flag_ = nullptr;
  std::atomic<hipError_t> unreported_{hipSuccess};
};

}  // namespace wavemma::detail::mirror

inline hipError_t wavemma_hipDeviceSynchronize() {
  return wavemma::detail::mirror::refusals::all().after_wait(hipDeviceSynchronize());
}
inline hipError_t wavemma_hipStreamSynchronize(hipStream_t stream) {
  return wavemma::detail::mirror::refusals::all().after_wait(hipStreamSynchronize(stream));
}
inline hipError_t wavemma_hipEventSynchronize(hipEvent_t event) {
  return wavemma::detail::mirror::refusals::all().after_wait(hipEventSynchronize(event));
}
inline hipError_t wavemma_hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return wavemma::detail::mirror::refusals::all().after_wait(hipMemcpy(to, from, bytes, kind));
}

// HIP makes macros of some of these for per-thread default streams.
#undef hipStreamSynchronize
#undef hipMemcpy
#define hipDeviceSynchronize wavemma_hipDeviceSynchronize
#define hipStreamSynchronize wavemma_hipStreamSynchronize
#define hipEventSynchronize wavemma_hipEventSynchronize
#define hipMemcpy wavemma_hipMemcpy
