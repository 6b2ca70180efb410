// port_before.cu, ported: Y = softmax(X x W^T) over 32 classes, for waves of any size.
//
// - `wave_id()` and the device's `warpSize` take the place of the number 32.
// - One 16 x 32 fragment takes the place of the loop over 16 x 16 ones.
// - Row reductions take the place of the shared memory and the shuffles.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int classes = 32;
constexpr int tile = 16;
constexpr int waves = 2;

/// One wave for every 16 rows.
__global__ void classify(const f16* x, const f16* w, float* y, int k) {
  const unsigned row = (blockIdx.x * waves + wm::wave_id()) * tile;

  wm::fragment<wm::matrix_a, tile, classes, tile, f16, wm::row_major> from_x;
  wm::fragment<wm::matrix_b, tile, classes, tile, f16, wm::col_major> from_w;
  wm::fragment<wm::accumulator, tile, classes, tile, float> logits;
  wm::fill_fragment(logits, 0.0F);
  for (int i = 0; i < k; i += tile) {
    wm::load_matrix_sync(from_x, x + row * k + i, k);
    wm::load_matrix_sync(from_w, w + i, k);
    wm::mma_sync(logits, from_x, from_w, logits);
  }

  const auto weights =
      wm::map_elements([](float logit) { return expf(logit); }, logits - wm::row_max(logits));
  wm::store_matrix_sync(y + row * classes, weights / wm::row_sum(weights), classes,
                        wm::mem_row_major);
}

int main() {
  constexpr int m = 64;
  constexpr int k = 48;
  const int threads = waves * sample::find_device().warpSize;
  const sample::matrix<f16> x(m, k, 1);
  const sample::matrix<f16> w(classes, k, 1);
  sample::matrix<float> y(m, classes);

  classify<<<m / (waves * tile), threads>>>(x.data(), w.data(), y.data(), k);

  y.verify("port_after", 1e-5, [&](int row, int col) {
    double total = 0;
    for (int i = 0; i < classes; ++i) total += std::exp(sample::dot(x, row, w, i));
    return std::exp(sample::dot(x, row, w, col)) / total;
  });
}
