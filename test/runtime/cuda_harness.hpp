// What the tests of CUDA's spellings share. They also build with nvcc, against CUDA's own headers.
#pragma once

#include <cuda_runtime.h>

#include "needs_gpu.hpp"

/// Zeroed memory that the host and the device share.
template <class T>
class managed {
 public:
  explicit managed(size_t count = 1) {
    EXPECT_EQ(cudaMallocManaged(&data_, count * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaMemset(data_, 0, count * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
  managed(const managed&) = delete;
  managed(managed&&) = delete;
  managed& operator=(const managed&) = delete;
  managed& operator=(managed&&) = delete;
  ~managed() { EXPECT_EQ(cudaFree(data_), cudaSuccess); }

  [[nodiscard]] T* get() const { return data_; }
  T* operator->() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
};

inline void finish_kernels() {
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}
