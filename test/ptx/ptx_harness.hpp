// What the tests of inline PTX share. They are plain CUDA programs.
#pragma once

#include <cuda_runtime.h>

#include "runtime/needs_gpu.hpp"

#include <cstring>

// ptxas takes some instructions only for later GPUs.
#if defined(__HIP__) || defined(WAVEMMA_MODEL) || !defined(__CUDA_ARCH__)
#define HAS_FP8 1
#define HAS_SM_90 1
#else
#define HAS_FP8 (__CUDA_ARCH__ >= 890)
#define HAS_SM_90 (__CUDA_ARCH__ >= 900)
#endif

/// Zeroed memory that both the host and the device use.
template <class T>
class managed {
 public:
  explicit managed(size_t count) {
    EXPECT_EQ(cudaMallocManaged(&data_, count * sizeof(T)), cudaSuccess);
    std::memset(data_, 0, count * sizeof(T));
  }
  managed(const managed&) = delete;
  managed(managed&&) = delete;
  managed& operator=(const managed&) = delete;
  managed& operator=(managed&&) = delete;
  ~managed() { EXPECT_EQ(cudaFree(data_), cudaSuccess); }

  [[nodiscard]] T* data() const { return data_; }
  T& operator[](size_t i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
};

inline void finish() {
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}
