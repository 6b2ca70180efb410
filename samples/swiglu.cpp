// A whole SwiGLU layer in one kernel: Y = (silu(X x Gate^T) * (X x Up^T)) x Down^T.
//
// The hidden activations never reach memory. Each slice of them is made in two accumulators, and
// `fragment_cast` turns it into the A operand of the last product.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int features = 64;
constexpr int rows = 16;   // Tokens of a wave.
constexpr int slice = 16;  // Hidden units at a time.

__host__ __device__ float gated(float gate, float up) { return gate / (1 + expf(-gate)) * up; }

/// `gate` and `up` are hidden x features, and `down` features x hidden, a multiple of `slice`.
__global__ void swiglu(wm::matrix_view<const f16> x, const f16* gate, const f16* up,
                       const f16* down, int hidden, wm::matrix_view<f16> y) {
  const int row = static_cast<int>(blockIdx.x) * rows;
  wm::fragment<wm::matrix_a, rows, slice, features, f16> from_x;
  wm::load_matrix_sync(from_x, x.from(row, 0));
  const auto project = [&](const f16* weights) {
    wm::fragment<wm::matrix_b, rows, slice, features, f16, wm::col_major> from_weights;
    wm::fragment<wm::accumulator, rows, slice, features, float> sums;
    wm::load_matrix_sync(from_weights, weights, features);
    wm::fill_fragment(sums, 0);
    wm::mma_sync(sums, from_x, from_weights, sums);
    return sums;
  };

  using operand = wm::fragment<wm::matrix_a, rows, features, slice, f16>;
  wm::fragment<wm::matrix_b, rows, features, slice, f16, wm::col_major> from_down;
  wm::fragment<wm::accumulator, rows, features, slice, float> output;
  wm::fill_fragment(output, 0);
  for (int i = 0; i < hidden; i += slice) {
    const auto units = wm::map_elements([](float g, float u) { return gated(g, u); },
                                        project(gate + i * features), project(up + i * features));
    wm::load_matrix_sync(from_down, down + i, hidden);
    wm::mma_sync(output, wm::fragment_cast<operand>(units), from_down, output);
  }
  wm::store_matrix_sync(y.from(row, 0), output);
}

int main() {
  constexpr int tokens = 40;
  constexpr int hidden = 176;
  const int wave = sample::find_device().warpSize;
  const sample::matrix<f16> x(tokens, features, 1);
  const sample::matrix<f16> gate(hidden, features, 0.5);
  const sample::matrix<f16> up(hidden, features, 0.5);
  const sample::matrix<f16> down(features, hidden, 0.125);
  sample::matrix<f16> y(tokens, features);

  swiglu<<<sample::ceil_div(tokens, rows), wave>>>(x.view(), gate.data(), up.data(), down.data(),
                                                   hidden, y.view());

  std::vector<float> units(tokens * hidden);
  for (int i = 0; i < tokens * hidden; ++i) {
    units[i] = gated(static_cast<float>(sample::dot(x, i / hidden, gate, i % hidden)),
                     static_cast<float>(sample::dot(x, i / hidden, up, i % hidden)));
  }
  y.verify("swiglu", 3e-3, [&](int row, int col) {
    double sum = 0;
    for (int i = 0; i < hidden; ++i) sum += units[row * hidden + i] * down(col, i);
    return sum;
  });
}
