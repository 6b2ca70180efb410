// What the tests of the HIP subset share.
#pragma once

// HIP 6 has the _sync functions only on request.
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#include <hip/hip_runtime.h>

#include "needs_gpu.hpp"

#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, hipSuccess)

/// Zeroed device memory.
template <class T>
class buffer {
 public:
  explicit buffer(size_t count) : count_(count) {
    EXPECT_OK(hipMalloc(&data_, count * sizeof(T)));
    EXPECT_OK(hipMemset(data_, 0, count * sizeof(T)));
  }
  buffer(const buffer&) = delete;
  buffer(buffer&&) = delete;
  buffer& operator=(const buffer&) = delete;
  buffer& operator=(buffer&&) = delete;
  ~buffer() { EXPECT_OK(hipFree(data_)); }

  [[nodiscard]] T* get() const { return data_; }

  /// The contents once all kernels have ended, none with an error.
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(count_);
    EXPECT_OK(hipGetLastError());
    EXPECT_OK(hipMemcpy(values.data(), data_, count_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};

inline hipDeviceProp_t properties() {
  hipDeviceProp_t result{};
  EXPECT_OK(hipGetDeviceProperties(&result, 0));
  return result;
}

/// Expects a call to fail, and hipGetLastError to say so once.
#define EXPECT_REFUSED(call, error)       \
  EXPECT_EQ(call, error);                 \
  EXPECT_EQ(hipPeekAtLastError(), error); \
  EXPECT_EQ(hipGetLastError(), error);    \
  EXPECT_OK(hipGetLastError())
