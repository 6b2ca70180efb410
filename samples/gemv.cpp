// y = A x, for a matrix of any size, in f16 summed in f32.
//
// A fragment may have any shape, so x is a K x 1 operand and y a 16 x 1 accumulator. The work is
// all in reading A, which `wide_k` does 16 bytes a lane.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int rows = 16;  // Of a wave.
constexpr int depth = 64;
constexpr int waves = 4;

__global__ void gemv(wm::matrix_view<const f16> a, const f16* x, float* y) {
  const int row = (static_cast<int>(blockIdx.x) * waves + wm::wave_id()) * rows;
  wm::fragment<wm::matrix_a, rows, 1, depth, f16, wm::row_major, wm::wide_k> from_a;
  wm::fragment<wm::matrix_b, rows, 1, depth, f16, wm::col_major, wm::wide_k> from_x;
  wm::fragment<wm::accumulator, rows, 1, depth, float> sums;
  wm::fill_fragment(sums, 0);
  for (int i = 0; i < a.cols; i += depth) {
    wm::load_matrix_sync(from_a, a.from(row, i));
    wm::load_vector_sync(from_x, x + i, a.cols - i);
    wm::mma_sync(sums, from_a, from_x, sums);
  }
  wm::store_vector_sync(y + row, sums, a.rows - row);
}

int main() {
  constexpr int m = 100;
  constexpr int k = 300;
  const int threads = waves * sample::find_device().warpSize;
  const sample::matrix<f16> a(m, k, 1);
  const sample::matrix<f16> x(1, k, 1);
  sample::matrix<float> y(m, 1);

  gemv<<<sample::ceil_div(m, waves * rows), threads>>>(a.view(), x.data(), y.data());

  y.verify("gemv", 1e-4, [&](int row, int /*col*/) { return sample::dot(a, row, x, 0); });
}
