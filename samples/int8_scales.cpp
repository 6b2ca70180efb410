// A quantised linear layer: i8 x i8 summed exactly in i32, then scaled to f16.
//
// Each token (row) of X and each output channel (column) has its own scale. They are vectors along
// the accumulator, so applying them is two multiplies.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int tile = 32;

/// One wave a tile of Y.
__global__ void quantised_linear(wm::matrix_view<const int8_t> x, const float* token_scales,
                                 wm::matrix_view<const int8_t, wm::col_major> w,
                                 const float* channel_scales, wm::matrix_view<f16> y) {
  const int row = static_cast<int>(blockIdx.y) * tile;
  const int col = static_cast<int>(blockIdx.x) * tile;
  wm::fragment<wm::matrix_a, tile, tile, tile, int8_t> from_x;
  wm::fragment<wm::matrix_b, tile, tile, tile, int8_t> from_w;
  wm::fragment<wm::accumulator, tile, tile, tile, int32_t> sums;
  wm::fill_fragment(sums, 0);
  for (int i = 0; i < x.cols; i += tile) {
    wm::load_matrix_sync(from_x, x.from(row, i));
    wm::load_matrix_sync(from_w, w.from(i, col));
    wm::mma_sync(sums, from_x, from_w, sums);
  }

  using real = wm::fragment<wm::accumulator, tile, tile, tile, float>;
  wm::per_row<real> by_token;
  wm::per_col<real> by_channel;
  wm::load_vector_sync(by_token, token_scales + row, y.rows - row);
  wm::load_vector_sync(by_channel, channel_scales + col, y.cols - col);
  wm::store_matrix_sync(y.from(row, col), wm::fragment_cast<real>(sums) * by_token * by_channel);
}

int main() {
  constexpr int tokens = 50;
  constexpr int channels = 72;
  constexpr int inputs = 112;
  const int wave = sample::find_device().warpSize;
  const sample::matrix<int8_t> x(tokens, inputs, 127);
  const sample::matrix<int8_t> w(channels, inputs, 127);
  const sample::matrix<float> token_scales(1, tokens, 0.05);
  const sample::matrix<float> channel_scales(1, channels, 0.05);
  sample::matrix<f16> y(tokens, channels);

  const dim3 grid(sample::ceil_div(channels, tile), sample::ceil_div(tokens, tile));
  quantised_linear<<<grid, wave>>>(x.view(), token_scales.data(), w.view().transposed(),
                                   channel_scales.data(), y.view());

  y.verify("int8_scales", 1e-3, [&](int row, int col) {
    return sample::dot(x, row, w, col) * token_scales(0, row) * channel_scales(0, col);
  });
}
