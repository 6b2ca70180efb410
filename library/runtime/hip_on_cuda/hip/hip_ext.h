// A launch between two events. The CPU model shares this header.
#pragma once

#include <hip/hip_runtime.h>

namespace wavemma::detail {

/// Records one event when it is made and the other when it ends. Either may be null.
class timed_launch {
 public:
  timed_launch(hipStream_t stream, hipEvent_t start, hipEvent_t stop, unsigned /*flags*/)
      : stream_(stream), stop_(stop) {
    record(start);
  }
  timed_launch(const timed_launch&) = delete;
  timed_launch& operator=(const timed_launch&) = delete;
  timed_launch(timed_launch&&) = delete;
  timed_launch& operator=(timed_launch&&) = delete;
  ~timed_launch() { record(stop_); }

  [[nodiscard]] hipStream_t stream() const { return stream_; }

 private:
  // A failure stays for hipGetLastError, as the launch's does.
  void record(hipEvent_t event) const {
    if (event != nullptr) static_cast<void>(hipEventRecord(event, stream_));
  }

  hipStream_t stream_;
  hipEvent_t stop_;
};

}  // namespace wavemma::detail

// clang-format off
#define hipExtLaunchKernelGGL(kernel, grid, block, shared_bytes, on, start, stop, flags, ...) \
  do {                                                                                        \
    const ::wavemma::detail::timed_launch wavemma_timed(on, start, stop, flags);              \
    kernel<<<(grid), (block), (shared_bytes), wavemma_timed.stream()>>>(__VA_ARGS__);         \
  } while (false)
// clang-format on
