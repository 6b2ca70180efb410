// One program holds many kernels, so that it is compiled once. A test runs each in a new process:
//
//   program BLOCKS NAME VALUE [NAME VALUE]...
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <wavemma/wavemma.hpp>

/// Matrices of `side` x `side` elements.
struct buffers {
  static constexpr int side = 128;
  static constexpr int count = side * side;
  wavemma::float16_t* in;
  float* out;
  wavemma::float16_t* freed;
  wavemma::float16_t* on_host;
  float* fresh;  // Never written.
  unsigned* counter;
  float* nowhere;
};

using case_kernel = void (*)(buffers, int);

struct test_case {
  static inline const test_case* latest = nullptr;

  const char* name;
  case_kernel kernel;
  int waves;
  const test_case* earlier = latest;

  test_case(const char* name, case_kernel kernel, int waves) noexcept
      : name(name), kernel(kernel), waves(waves) {
    latest = this;
  }
};

/// Defines a kernel that is given the buffers as `m`, and VALUE under the name `value`.
#define CASE(name, waves, value)                   \
  __global__ void name(buffers, int);              \
  const test_case name##_case(#name, name, waves); \
  __global__ void name([[maybe_unused]] buffers m, [[maybe_unused]] int value)

inline constexpr int dynamic_bytes = 16384;

template <class T>
T* zeros() {
  T* memory = nullptr;
  if (hipMalloc(&memory, sizeof(T) * buffers::count) != hipSuccess ||
      hipMemset(memory, 0, sizeof(T) * buffers::count) != hipSuccess) {
    std::abort();
  }
  return memory;
}

inline int number_in(const char* word) { return static_cast<int>(std::strtol(word, nullptr, 10)); }

/// Prints each launch's result. It succeeds whatever they were: failing is the model's job.
inline int run_cases(int argc, char** argv) {
  hipDeviceProp_t device{};
  if (argc < 4 || argc % 2 != 0 || hipGetDeviceProperties(&device, 0) != hipSuccess) return 2;
  using wavemma::float16_t;
  buffers m{zeros<float16_t>(), zeros<float>(), zeros<float16_t>(), new float16_t[256]{}, nullptr,
            zeros<unsigned>(),  nullptr};
  if (hipMalloc(&m.fresh, sizeof(float) * buffers::count) != hipSuccess) return 2;
  if (hipFree(m.freed) != hipSuccess) return 2;
  for (int i = 2; i < argc; i += 2) {
    const test_case* chosen = test_case::latest;
    while (chosen != nullptr && std::strcmp(chosen->name, argv[i]) != 0) chosen = chosen->earlier;
    if (chosen == nullptr) return 2;
    const case_kernel kernel = chosen->kernel;
    const int threads = chosen->waves * device.warpSize;
    kernel<<<number_in(argv[1]), threads, dynamic_bytes>>>(m, number_in(argv[i + 1]));  // launch
    std::puts(hipGetErrorName(hipDeviceSynchronize()));
  }
  delete[] m.on_host;
  return hipFree(m.in) == hipSuccess && hipFree(m.out) == hipSuccess ? 0 : 2;
}
