// A linear layer of any size, with no padded tensors: Y = gelu(X x W^T + bias).
//
// `bounds` make loads read zeros past an edge, and stores stop there. The bias is a vector along
// the accumulator's columns, and the store rounds f32 to f16.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int tile = 32;
constexpr int depth = 16;

__host__ __device__ float gelu(float x) { return 0.5F * x * (1 + erff(x * 0.70710678F)); }

/// X is m x k, W is n x k and Y is m x n. One wave a tile of Y.
__global__ void linear_gelu(int m, int n, int k, const f16* x, const f16* w, const float* bias,
                            f16* y) {
  const int row = static_cast<int>(blockIdx.y) * tile;
  const int col = static_cast<int>(blockIdx.x) * tile;
  wm::fragment<wm::matrix_a, tile, tile, depth, f16, wm::row_major> from_x;
  wm::fragment<wm::matrix_b, tile, tile, depth, f16, wm::col_major> from_w;
  wm::fragment<wm::accumulator, tile, tile, depth, float, wm::row_major> sums;
  wm::fill_fragment(sums, 0);
  for (int i = 0; i < k; i += depth) {
    wm::load_matrix_sync(from_x, x + row * k + i, k, wm::bounds{m - row, k - i});
    wm::load_matrix_sync(from_w, w + col * k + i, k, wm::bounds{k - i, n - col});
    wm::mma_sync(sums, from_x, from_w, sums);
  }
  wm::per_col<decltype(sums)> biases;
  wm::load_vector_sync(biases, bias + col, n - col);
  const auto result = wm::map_elements([](float sum) { return gelu(sum); }, sums + biases);
  wm::store_matrix_sync(y + row * n + col, result, n, wm::bounds{m - row, n - col});
}

int main() {
  constexpr int m = 70;
  constexpr int n = 45;
  constexpr int k = 53;
  const int wave = sample::find_device().warpSize;
  const sample::matrix<f16> x(m, k, 1);
  const sample::matrix<f16> w(n, k, 1);
  const sample::matrix<float> bias(1, n, 1);
  sample::matrix<f16> y(m, n);

  const dim3 grid(sample::ceil_div(n, tile), sample::ceil_div(m, tile));
  linear_gelu<<<grid, wave>>>(m, n, k, x.data(), w.data(), bias.data(), y.data());

  y.verify("bias_gelu", 1e-3, [&](int row, int col) {
    return gelu(static_cast<float>(sample::dot(x, row, w, col) + bias(0, col)));
  });
}
