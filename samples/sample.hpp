// What the samples share: the device, matrices of test data, comparison and timing.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace sample {

[[noreturn]] inline void fail(const std::string& reason) {
  std::fputs((reason + "\n").c_str(), stderr);
  std::exit(EXIT_FAILURE);
}

inline void check(hipError_t error) {
  if (error != hipSuccess) fail(std::string("GPU error: ") + hipGetErrorString(error));
}

inline hipDeviceProp_t find_device() {
  hipDeviceProp_t device{};
  if (hipGetDeviceProperties(&device, 0) != hipSuccess)
    fail("no GPU found; try the CPU model: wavemma-cxx --model gfx942");
  return device;
}

/// A command-line argument that must be a number from 1 to `most`.
inline int parse_size(const std::string& name, const std::string& text, int most) {
  int size = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, size).ptr != end || size < 1 || size > most) {
    fail(name + " is '" + text + "': give a number from 1 to " + std::to_string(most));
  }
  return size;
}

__host__ __device__ constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }

/// A row-major matrix on the device, with a copy on the host.
template <class T>
class matrix {
 public:
  /// An output. It starts as NaNs, so that an element that is never written fails the comparison.
  matrix(int rows, int cols) : rows_(rows), cols_(cols) {
    T* memory = nullptr;
    check(hipMalloc(&memory, bytes()));
    device_.reset(memory);
    check(hipMemset(memory, 0xFF, bytes()));
    host_.resize(bytes() / sizeof(T));
  }

  /// An input: random from -range to range, and the same on every run.
  matrix(int rows, int cols, double range) : matrix(rows, cols) {
    static std::minstd_rand engine(1);  // NOLINT(bugprone-random-generator-seed)
    const double step = 2 * range / std::minstd_rand::max();
    for (T& x : host_) x = wavemma::convert<T>(step * static_cast<double>(engine()) - range);
    check(hipMemcpy(data(), host_.data(), bytes(), hipMemcpyHostToDevice));
  }

  /// For kernels.
  [[nodiscard]] T* data() const { return device_.get(); }
  [[nodiscard]] wavemma::matrix_view<T> view() const {
    return {data(), rows_, cols_, static_cast<uint32_t>(cols_)};
  }

  /// For the host.
  double operator()(int row, int col) const {
    return wavemma::convert<double>(host_[static_cast<size_t>(row) * cols_ + col]);
  }

  /// Fetches the kernel's result and compares it with `expected(row, col)`, within `tolerance`
  /// times (1 + its size). Prints the verdict, and exits on a mismatch. Steps skip elements.
  template <class Expected>
  void verify(const std::string& name, double tolerance, Expected expected, int row_step = 1,
              int col_step = 1) {
    check(hipGetLastError());
    check(hipMemcpy(host_.data(), data(), bytes(), hipMemcpyDeviceToHost));
    // From the far corner, so that the ragged edges are never skipped.
    for (int row = rows_ - 1; row >= 0; row -= row_step) {
      for (int col = cols_ - 1; col >= 0; col -= col_step) {
        const double got = (*this)(row, col);
        const double want = expected(row, col);
        if (std::abs(got - want) <= tolerance * (1 + std::abs(want))) continue;
        fail(name + ": FAIL at (" + std::to_string(row) + ", " + std::to_string(col) + "): got " +
             std::to_string(got) + ", expected " + std::to_string(want));
      }
    }
    std::puts((name + ": PASS").c_str());
  }

 private:
  struct release {
    void operator()(T* memory) const { check(hipFree(memory)); }
  };

  [[nodiscard]] size_t bytes() const { return sizeof(T) * rows_ * cols_; }

  int rows_;
  int cols_;
  std::unique_ptr<T, release> device_;
  std::vector<T> host_;
};

/// Row `i` of `a` times row `j` of `b`.
template <class T>
double dot(const matrix<T>& a, int i, const matrix<T>& b, int j) {
  double sum = 0;
  for (int k = 0; k < a.view().cols; ++k) sum += a(i, k) * b(j, k);
  return sum;
}

/// Prints the median time of `launch()`, which does `flops` operations, and its rate.
template <class Launch>
void print_speed(double flops, Launch launch) {
  std::array<hipEvent_t, 22> events{};
  for (hipEvent_t& event : events) check(hipEventCreate(&event));
  for (hipEvent_t event : events) {
    launch();  // The first run only warms up.
    check(hipEventRecord(event));
  }
  check(hipDeviceSynchronize());
  std::array<float, events.size() - 1> times{};
  for (size_t i = 0; i < times.size(); ++i) {
    check(hipEventElapsedTime(&times[i], events[i], events[i + 1]));
  }
  for (hipEvent_t event : events) check(hipEventDestroy(event));
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  const hipDeviceProp_t device = find_device();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  std::printf("%s: median %.3f ms, %.1f TFLOP/s\n", &device.name[0], median, flops / median / 1e9);
}

}  // namespace sample
