// D = A x B in f16, summed in f32. Each wave computes one 16 x 16 tile of D.
#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace wm = wavemma;
constexpr int m = 64, n = 48, k = 128, tile = 16;

struct matrices {
  wm::float16_t a[m][k];
  wm::float16_t b[k][n];
  float d[m][n];
};

__global__ void gemm(matrices* x) {
  const unsigned row = blockIdx.y * tile;
  const unsigned col = blockIdx.x * tile;
  wm::fragment<wm::matrix_a, tile, tile, tile, wm::float16_t, wm::row_major> a;
  wm::fragment<wm::matrix_b, tile, tile, tile, wm::float16_t, wm::row_major> b;
  wm::fragment<wm::accumulator, tile, tile, tile, float> sums;
  wm::fill_fragment(sums, 0);
  for (int i = 0; i < k; i += tile) {
    wm::load_matrix_sync(a, &x->a[row][i], k);
    wm::load_matrix_sync(b, &x->b[i][col], n);
    wm::mma_sync(sums, a, b, sums);
  }
  wm::store_matrix_sync(&x->d[row][col], sums, n, wm::mem_row_major);
}

int main() {
  hipDeviceProp_t device{};
  matrices* x = nullptr;
  if (hipGetDeviceProperties(&device, 0) != hipSuccess)
    return std::puts("no GPU found; try the CPU model: wavemma-cxx --model gfx942"), 1;
  if (hipMallocManaged(&x, sizeof(*x)) != hipSuccess) return std::puts("no managed memory"), 1;
  const auto draw = [] { return wm::convert<wm::float16_t>(2.0 * std::rand() / RAND_MAX - 1); };
  for (int i = 0; i < m * k; ++i) x->a[i / k][i % k] = draw();
  for (int i = 0; i < k * n; ++i) x->b[i / n][i % n] = draw();
  for (int i = 0; i < m * n; ++i) x->d[i / n][i % n] = NAN;

  gemm<<<dim3(n / tile, m / tile), device.warpSize>>>(x);  // A wave has 32 or 64 lanes.

  bool right = hipDeviceSynchronize() == hipSuccess;
  for (int i = 0; right && i < m * n; ++i) {
    double sum = 0;
    for (int j = 0; j < k; ++j) sum += wm::convert<double>(x->a[i / n][j]) * x->b[j][i % n];
    right = std::abs(x->d[i / n][i % n] - sum) < 1e-3;
  }
  std::puts(right ? "simple_gemm: PASS" : "simple_gemm: FAIL");
  return hipFree(x) == hipSuccess && right ? 0 : 1;
}
