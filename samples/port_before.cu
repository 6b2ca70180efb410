// A CUDA kernel as it was written for NVIDIA alone: Y = softmax(X x W^T) over 32 classes.
//
// It assumes 32 lanes, and goes through shared memory because nvcuda::wmma's fragments are opaque.
// It runs unchanged on AMD and on the model. port_after.cpp is its port.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>

#include "sample.hpp"

namespace wmma = nvcuda::wmma;
constexpr int classes = 32;
constexpr int tile = 16;
constexpr int warps = 2;

/// One warp for every 16 rows.
__global__ void classify(const half* x, const half* w, float* y, int k) {
  __shared__ __align__(32) float logits[warps][tile][classes];
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const unsigned row = (blockIdx.x * warps + warp) * tile;

  for (int col = 0; col < classes; col += tile) {
    wmma::fragment<wmma::matrix_a, tile, tile, tile, half, wmma::row_major> from_x;
    wmma::fragment<wmma::matrix_b, tile, tile, tile, half, wmma::col_major> from_w;
    wmma::fragment<wmma::accumulator, tile, tile, tile, float> sums;
    wmma::fill_fragment(sums, 0.0F);
    for (int i = 0; i < k; i += tile) {
      wmma::load_matrix_sync(from_x, x + row * k + i, k);
      wmma::load_matrix_sync(from_w, w + col * k + i, k);
      wmma::mma_sync(sums, from_x, from_w, sums);
    }
    wmma::store_matrix_sync(&logits[warp][0][col], sums, classes, wmma::mem_row_major);
  }
  __syncwarp();

  for (int i = 0; i < tile; ++i) {  // One lane a class.
    const float logit = logits[warp][i][lane];
    float largest = logit;
    for (int bit = 16; bit > 0; bit /= 2) {
      largest = fmaxf(largest, __shfl_xor_sync(0xFFFFFFFF, largest, bit));
    }
    const float weight = expf(logit - largest);
    float total = weight;
    for (int bit = 16; bit > 0; bit /= 2) total += __shfl_xor_sync(0xFFFFFFFF, total, bit);
    y[(row + i) * classes + lane] = weight / total;
  }
}

int main() {
  constexpr int m = 64;
  constexpr int k = 48;
  sample::find_device();
  const sample::matrix<half> x(m, k, 1);
  const sample::matrix<half> w(classes, k, 1);
  sample::matrix<float> y(m, classes);

  classify<<<m / (warps * tile), warps * 32>>>(x.data(), w.data(), y.data(), k);

  y.verify("port_before", 1e-5, [&](int row, int col) {
    double total = 0;
    for (int i = 0; i < classes; ++i) total += std::exp(sample::dot(x, row, w, i));
    return std::exp(sample::dot(x, row, w, col)) / total;
  });
}
