// Small matrices of whole numbers, which every element type holds exactly.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/fragment/wave.hpp>
#include <wavemma/numeric/types.hpp>

#include "../runtime/needs_gpu.hpp"

#include <memory>
#include <numeric>
#include <random>
#include <vector>

using numbers = std::vector<int>;

inline numbers random_numbers(int count, int low, int high) {
  static std::minstd_rand engine;
  numbers result(count);
  for (int& number : result) number = low + static_cast<int>(engine() % (high - low + 1));
  return result;
}

inline numbers counting(int count) {
  numbers result(count);
  std::iota(result.begin(), result.end(), 1);
  return result;
}

inline numbers transposed(const numbers& matrix, size_t rows) {
  numbers result(matrix.size());
  const size_t cols = matrix.size() / rows;
  for (size_t i = 0; i < matrix.size(); ++i) result[(i % cols * rows) + (i / cols)] = matrix[i];
  return result;
}

/// c + a x b. `a` and `c` are row-major, and `b` is column-major.
template <class Multiply = std::multiplies<>>
numbers product(const numbers& a, const numbers& b, numbers c, size_t k, Multiply multiply = {}) {
  const size_t n = b.size() / k;
  for (size_t i = 0; i < c.size(); ++i) {
    for (size_t j = 0; j < k; ++j) c[i] += multiply(a[(i / n * k) + j], b[(i % n * k) + j]);
  }
  return c;
}

/// Numbers in device memory, as elements of type T.
template <class T>
class on_device {
 public:
  explicit on_device(const numbers& values) : count_(values.size()) {
    std::vector<T> elements;
    for (const int value : values) elements.push_back(wavemma::convert<T>(value));
    T* data = nullptr;
    EXPECT_EQ(hipMalloc(&data, count_ * sizeof(T)), hipSuccess);
    data_.reset(data, [](T* old) { EXPECT_EQ(hipFree(old), hipSuccess); });
    EXPECT_EQ(hipMemcpy(data, elements.data(), count_ * sizeof(T), hipMemcpyHostToDevice),
              hipSuccess);
  }

  [[nodiscard]] T* get() const { return data_.get(); }

  [[nodiscard]] numbers read() const {
    std::vector<T> elements(count_);
    EXPECT_EQ(hipGetLastError(), hipSuccess);
    EXPECT_EQ(hipMemcpy(elements.data(), get(), count_ * sizeof(T), hipMemcpyDeviceToHost),
              hipSuccess);
    numbers values;
    for (const T& element : elements) values.push_back(wavemma::convert<int>(element));
    return values;
  }

 private:
  size_t count_;
  std::shared_ptr<T> data_;
};

template <class Count>
__global__ void count_lanes(Count* count) {
  *count = wavemma::wave_size();
}

/// Asks a kernel, since an RDNA device reports 32 even to a program built for 64.
inline int lanes() {
  const on_device<int> count(numbers(1));
  count_lanes<<<1, 1>>>(count.get());
  return count.read()[0];
}
