// D = alpha * A x B + beta * C in f32 and in f64, from one template.
//
// A GPU with no matrix instruction for the type still gets the right result, from vector code.
#include "sample.hpp"

namespace wm = wavemma;
constexpr int tile = 16;

/// One wave a tile of D. B is column-major, and the others row-major.
template <class T>
__global__ void gemm(int n, int k, T alpha, const T* a, const T* b, T beta, const T* c, T* d) {
  const unsigned row = blockIdx.y * tile;
  const unsigned col = blockIdx.x * tile;
  wm::fragment<wm::matrix_a, tile, tile, tile, T, wm::row_major> from_a;
  wm::fragment<wm::matrix_b, tile, tile, tile, T, wm::col_major> from_b;
  wm::fragment<wm::accumulator, tile, tile, tile, T, wm::row_major> sums;
  wm::fill_fragment(sums, 0);
  for (int i = 0; i < k; i += tile) {
    wm::load_matrix_sync(from_a, a + row * k + i, k);
    wm::load_matrix_sync(from_b, b + col * k + i, k);
    wm::mma_sync(sums, from_a, from_b, sums);
  }
  decltype(sums) from_c;
  wm::load_matrix_sync(from_c, c + row * n + col, n);
  wm::store_matrix_sync(d + row * n + col, alpha * sums + beta * from_c, n);
}

template <class T>
void run(const std::string& name, double tolerance) {
  constexpr int m = 48;
  constexpr int n = 32;
  constexpr int k = 64;
  constexpr T alpha = 1.5;
  constexpr T beta = -0.5;
  const hipDeviceProp_t device = sample::find_device();
  const sample::matrix<T> a(m, k, 1);
  const sample::matrix<T> b_transposed(n, k, 1);
  const sample::matrix<T> c(m, n, 1);
  sample::matrix<T> d(m, n);

  gemm<T><<<dim3(n / tile, m / tile), device.warpSize>>>(n, k, alpha, a.data(), b_transposed.data(),
                                                         beta, c.data(), d.data());

  const auto expected = [&](int row, int col) {
    return alpha * sample::dot(a, row, b_transposed, col) + beta * c(row, col);
  };
  d.verify(name + (wm::is_native_on<T>(device) ? ", native" : ", emulated"), tolerance, expected);
}

int main() {
  run<float>("sgemm", 1e-5);
  run<double>("dgemm", 1e-13);
}
