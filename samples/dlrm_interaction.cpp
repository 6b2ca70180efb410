// DLRM's dot interaction. Each example has 27 feature vectors, the rows of X. Its output is the
// first of them, then the dot product of every pair: what lies below the diagonal of X x X^T.
//
// The fragments are 27 x 27, with no padding in memory. One load serves as both operands, and
// `for_each_element` packs the triangle straight from registers.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int features = 27;
constexpr int width = 64;
constexpr int depth = 16;
constexpr int outputs = width + features * (features - 1) / 2;

/// One wave an example.
__global__ void interact(const f16* inputs, f16* results) {
  const f16* const x = inputs + blockIdx.x * features * width;
  f16* const out = results + blockIdx.x * outputs;
  for (int i = wm::lane_id(); i < width; i += wm::wave_size()) out[i] = x[i];

  wm::fragment<wm::matrix_a, features, features, depth, f16, wm::row_major> from_x;
  wm::fragment<wm::accumulator, features, features, depth, float> dots;
  wm::fill_fragment(dots, 0);
  for (int i = 0; i < width; i += depth) {
    wm::load_matrix_sync(from_x, x + i, width);
    wm::mma_sync(dots, from_x, wm::transpose(from_x), dots);
  }
  wm::for_each_element(dots, [&](float dot, int row, int col) {
    if (col < row) out[width + row * (row - 1) / 2 + col] = wm::convert<f16>(dot);
  });
}

int main() {
  constexpr int batch = 8;
  const int wave = sample::find_device().warpSize;
  const sample::matrix<f16> x(batch * features, width, 1);
  sample::matrix<f16> results(batch, outputs);

  interact<<<batch, wave>>>(x.data(), results.data());

  results.verify("dlrm_interaction", 1e-3, [&](int example, int index) {
    const int first = example * features;
    if (index < width) return x(first, index);
    int row = 1;
    int col = index - width;
    while (col >= row) col -= row++;
    return sample::dot(x, first + row, x, first + col);
  });
}
