// Measures what the CPU model costs: its f16 GEMM beside a plain OpenMP triple loop over f32.
// Times are CPU time, summed over the threads. The one argument is M, N and K; 512 by default.
#include <hip/hip_runtime.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

#include <wavemma/gemm.hpp>

namespace {

using wavemma::float16_t;

void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::cerr << "model_speed: " << hipGetErrorString(status) << '\n';
  std::exit(EXIT_FAILURE);
}

std::vector<float> random_halves(size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(count);
  for (float& x : values) x = wavemma::convert<float>(wavemma::convert<float16_t>(uniform(engine)));
  return values;
}

template <class T>
T* upload(const std::vector<float>& values) {
  const size_t count = values.size();
  std::vector<T> converted(count);
  for (size_t i = 0; i < count; ++i) converted[i] = wavemma::convert<T>(values[i]);
  void* memory = nullptr;
  check(hipMalloc(&memory, count * sizeof(T)));
  check(hipMemcpy(memory, converted.data(), count * sizeof(T), hipMemcpyHostToDevice));
  return static_cast<T*>(memory);
}

// B is column-major, so the inner loop reads both operands in order.
void triple_loop(int size, const float* a, const float* b, float* d) {
#pragma omp parallel for
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      float sum = 0;
      for (int k = 0; k < size; ++k) sum += a[i * size + k] * b[j * size + k];
      d[i * size + j] = sum;
    }
  }
}

template <class Work>
double milliseconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  using wavemma::col_major;
  using wavemma::matrix_view;
  using wavemma::row_major;

  char* end = nullptr;
  const long wanted = argc > 1 ? std::strtol(argv[1], &end, 10) : 512;
  if (argc > 2 || wanted < 1 || wanted > 8192 || (end != nullptr && *end != '\0')) {
    std::cerr << "usage: model_speed [size from 1 to 8192]\n";
    return EXIT_FAILURE;
  }
  const auto size = static_cast<int>(wanted);
  const auto ld = static_cast<uint32_t>(size);
  const size_t count = size_t{ld} * ld;
  const int runs = size <= 512 ? 9 : (size <= 2048 ? 3 : 1);

  const std::vector<float> a = random_halves(count, 1);
  const std::vector<float> b = random_halves(count, 2);
  std::vector<float> expected(count);
  auto* const device_a = upload<float16_t>(a);
  auto* const device_b = upload<float16_t>(b);
  auto* const device_d = upload<float>(expected);
  const auto model = [&] {
    check(wavemma::gemm(1.0F, matrix_view<const float16_t, row_major>{device_a, size, size, ld},
                        matrix_view<const float16_t, col_major>{device_b, size, size, ld}, 0.0F,
                        matrix_view<const float, row_major>{device_d, size, size, ld},
                        matrix_view<float, row_major>{device_d, size, size, ld}, nullptr));
    check(hipDeviceSynchronize());
  };

  std::vector<double> model_ms;
  std::vector<double> loop_ms;
  for (int run = 0; run < runs; ++run) {
    model_ms.push_back(milliseconds(model));
    loop_ms.push_back(
        milliseconds([&] { triple_loop(size, a.data(), b.data(), expected.data()); }));
  }

  std::vector<float> d(count);
  check(hipMemcpy(d.data(), device_d, count * sizeof(float), hipMemcpyDeviceToHost));
  check(hipFree(device_a));
  check(hipFree(device_b));
  check(hipFree(device_d));
  const auto close = [=](float x, float y) { return std::abs(x - y) < 2e-6 * size; };
  if (!std::equal(d.begin(), d.end(), expected.begin(), close)) {
    std::cerr << "model_speed: the model and the loop disagree\n";
    return EXIT_FAILURE;
  }

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): glibc declares it in a union.
  const auto peak_kib = usage.ru_maxrss;
  std::cout << std::fixed << std::setprecision(2) << size << " cubed, median CPU time of " << runs
            << " runs"
            << "\nmodel of " << WAVEMMA_MODEL << ", f16: " << median(model_ms) << " ms"
            << "\ntriple loop, f32: " << median(loop_ms) << " ms"
            << "\nratio: " << median(model_ms) / median(loop_ms)
            << "\npeak resident memory: " << peak_kib / 1024 << " MiB\n";
}
