// A linear layer, Y = X x W^T, whose weights are in a 4-bit format that the library does not know.
//
// A code is a sign and three bits of exponent, and every 64 weights along K share a scale. The
// codes are loaded as words, and each lane gets the words that hold its own part of the operand.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;

constexpr int group = 64;
constexpr int per_word = 8;

/// All that is particular to the format.
struct decode {
  __host__ __device__ float operator()(uint32_t code, float scale) const {
    return (code < 8 ? scale : -scale) * static_cast<float>(1U << (code % 8));
  }
};

/// One wave makes 16 x 16 of Y. `codes` has a column for each output, and so has `scales`.
__global__ void linear(wm::matrix_view<f16> x, wm::matrix_view<uint32_t, wm::col_major> codes,
                       wm::matrix_view<float, wm::col_major> scales, wm::matrix_view<float> y) {
  using weights = wm::fragment<wm::matrix_b, 16, 16, group, f16>;
  const int row = 16 * static_cast<int>(blockIdx.y);
  const int col = 16 * static_cast<int>(blockIdx.x);

  wm::fragment<wm::accumulator, 16, 16, group, float> sums;
  wm::fill_fragment(sums, 0);
  for (int k = 0; k < x.cols; k += group) {
    wm::fragment<wm::matrix_a, 16, 16, group, f16> inputs;
    wm::words_of<weights, per_word> words;
    wm::per_line<weights, float> own_scales[1];
    wm::load_matrix_sync(inputs, x.from(row, k));
    wm::load_matrix_sync(words, codes.from(k / per_word, col));
    wm::load_matrix_sync(own_scales[0], scales.from(k / group, col));
    wm::mma_sync(sums, inputs, wm::unpack_codes<weights, 4>(words, own_scales, decode{}), sums);
  }
  wm::store_matrix_sync(y.from(row, col), sums);
}

int main() {
  constexpr int m = 19;
  constexpr int n = 40;
  constexpr int k = 3 * group;
  const int wave = sample::find_device().warpSize;
  const sample::matrix<f16> x(m, k, 1);
  const sample::matrix<int32_t> codes(n, k / per_word, 0x1p31);  // Any bits are codes.
  const sample::matrix<float> scales(n, k / group, 1.0 / 128);
  sample::matrix<float> y(m, n);

  const wm::matrix_view words(reinterpret_cast<uint32_t*>(codes.data()), n, k / per_word);
  const dim3 grid(sample::ceil_div(n, 16), sample::ceil_div(m, 16));
  linear<<<grid, wave>>>(x.view(), words.transposed(), scales.view().transposed(), y.view());

  y.verify("own_weights", 1e-4, [&](int row, int col) {
    double sum = 0;
    for (int i = 0; i < k; ++i) {
      const auto word = static_cast<uint32_t>(static_cast<int32_t>(codes(col, i / per_word)));
      const auto scale = static_cast<float>(scales(col, i / group));
      const f16 weight = wm::convert<f16>(decode{}(word >> (4 * (i % per_word)) & 15, scale));
      sum += x(row, i) * wm::convert<double>(weight);
    }
    return sum;
  });
}
