// Launches that an NVIDIA GPU would have taken and this one cannot. A program has no reason to
// check for those, so each is explained on stderr, and fails the next call that waits. A kernel
// that ended early fails every later one too, as in CUDA, or else the process when it exits.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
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

  /// Where a kernel writes 1 if it meets a matrix call while its warps share waves, or minus the
  /// line of a function whose lanes meet across branches.
  int* const& flag() {
    const std::lock_guard lock(mutex_);
    if (flag_ != nullptr) return flag_;
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    const bool was_clean = hipPeekAtLastError() == hipSuccess;
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
    void* memory = nullptr;
    if (hipHostMalloc(&memory, sizeof(int), hipHostMallocPortable | hipHostMallocCoherent) == 0) {
      *static_cast<int*>(memory) = 0;
      __atomic_store_n(&flag_, static_cast<int*>(memory), __ATOMIC_RELEASE);
      // HIP has started by now, so this runs before HIP ends.
      static_cast<void>(std::atexit(check_at_exit));
    }
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
    if (was_clean) static_cast<void>(hipGetLastError());
    return flag_;
  }

  /// Tells each flag from those before it. It is never 0.
  [[nodiscard]] unsigned generation() const { return generation_; }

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

  /// The result of a call by which a program may see a kernel's results, or learn that it has
  /// ended.
  hipError_t after_look(hipError_t result) {
    if (is_raised() && !has_failed_.exchange(true)) describe_failure();
    return result == hipSuccess && has_failed_ ? hipErrorLaunchFailure : result;
  }

  /// The result of a call whose purpose is to wait for the device.
  hipError_t after_wait(hipError_t result) {
    result = after_look(result);
    return result != hipSuccess ? result : unreported_.exchange(hipSuccess);
  }

  /// A reset ends the failure, and may free the flag.
  hipError_t reset() {
    if (__atomic_load_n(&flag_, __ATOMIC_ACQUIRE) == nullptr) return hipDeviceReset();
    const bool was_known = has_failed_;
    static_cast<void>(after_look(hipDeviceSynchronize()));
    const bool is_news = has_failed_.exchange(false) && !was_known;
    __atomic_store_n(&flag_, nullptr, __ATOMIC_RELEASE);
    ++generation_;
    const hipError_t result = hipDeviceReset();
    return is_news ? hipErrorLaunchFailure : result;
  }

 private:
  refusals() = default;
  ~refusals() = default;

  [[nodiscard]] bool is_raised() const {
    const int* const flag = __atomic_load_n(&flag_, __ATOMIC_ACQUIRE);
    return flag != nullptr && __atomic_load_n(flag, __ATOMIC_RELAXED) != 0;
  }

  void describe_failure() const {
    if (const int line = -__atomic_load_n(flag_, __ATOMIC_RELAXED); line > 0) {
      std::fprintf(stderr,
                   "wavemma: lanes of a warp wait for each other at _sync calls in different "
                   "branches, under the function at line %d. This GPU runs one branch at a time: "
                   "move the calls out of the branches, or name only each branch's lanes.\n",
                   line);
      return;
    }
    std::fputs(
        "wavemma: a kernel with matrix calls has a block of over 512 threads. Each 32-thread warp "
        "takes a whole wave of this GPU: launch smaller blocks.\n",
        stderr);
  }

  /// The program may have waited in a HIP source, in a host function, or by polling memory.
  static void check_at_exit() {
    const refusals& self = all();
    if (self.has_failed_ || self.flag_ == nullptr) return;
    // A HIP source's reset may have freed the flag.
    void* mapped = nullptr;
    if (hipHostGetDevicePointer(&mapped, self.flag_, 0) != hipSuccess || !self.is_raised()) return;
    self.describe_failure();
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }

  std::mutex mutex_;
  int* flag_ = nullptr;
  std::atomic<unsigned> generation_{1};
  std::atomic<bool> has_failed_{false};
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
inline hipError_t wavemma_hipDeviceReset() {
  return wavemma::detail::mirror::refusals::all().reset();
}
inline hipError_t wavemma_looked(hipError_t result) {
  return wavemma::detail::mirror::refusals::all().after_look(result);
}

// HIP makes macros of some of these for per-thread default streams.
#undef hipStreamSynchronize
#undef hipStreamQuery
#undef hipMemcpy
#undef hipMemcpyAsync
#undef hipMemcpy2D
#undef hipMemcpy2DAsync
#undef hipMemcpyFromSymbol
#undef hipMemcpyFromSymbolAsync
#define hipDeviceSynchronize wavemma_hipDeviceSynchronize
#define hipStreamSynchronize wavemma_hipStreamSynchronize
#define hipEventSynchronize wavemma_hipEventSynchronize
#define hipMemcpy wavemma_hipMemcpy
#define hipDeviceReset wavemma_hipDeviceReset

// These keep HIP's overloads and default arguments.
#define WAVEMMA_LOOK(name, ...) wavemma_looked(__HIP_API_SPT(name)(__VA_ARGS__))
#define hipStreamQuery(...) WAVEMMA_LOOK(hipStreamQuery, __VA_ARGS__)
#define hipMemcpyAsync(...) WAVEMMA_LOOK(hipMemcpyAsync, __VA_ARGS__)
#define hipMemcpy2D(...) WAVEMMA_LOOK(hipMemcpy2D, __VA_ARGS__)
#define hipMemcpy2DAsync(...) WAVEMMA_LOOK(hipMemcpy2DAsync, __VA_ARGS__)
#define hipMemcpyFromSymbol(...) WAVEMMA_LOOK(hipMemcpyFromSymbol, __VA_ARGS__)
#define hipMemcpyFromSymbolAsync(...) WAVEMMA_LOOK(hipMemcpyFromSymbolAsync, __VA_ARGS__)
#define hipMemcpyDtoH(...) wavemma_looked(hipMemcpyDtoH(__VA_ARGS__))
#define hipMemcpyWithStream(...) wavemma_looked(hipMemcpyWithStream(__VA_ARGS__))
#define hipEventQuery(...) wavemma_looked(hipEventQuery(__VA_ARGS__))
#define hipEventElapsedTime(...) wavemma_looked(hipEventElapsedTime(__VA_ARGS__))
#define hipFree(...) wavemma_looked(hipFree(__VA_ARGS__))
#define hipHostFree(...) wavemma_looked(hipHostFree(__VA_ARGS__))
#define hipGetLastError() wavemma_looked(hipGetLastError())
#define hipPeekAtLastError() wavemma_looked(hipPeekAtLastError())
