// A 3 x 3 convolution with a border of zeros, as an implicit GEMM: pixels x filters, summed over
// taps and channels. Images are NHWC, and filters [filter][tap][channel].
//
// The im2col matrix is never built. A workgroup copies a patch of the image to shared memory once,
// and each tap's operand is that same patch, read from a pointer that is some pixels further on.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;
constexpr int channels = 32;
constexpr int filters = 32;
constexpr int side = 3;
constexpr int pixels = 16;  // A wave computes this many of one row.
constexpr int waves = 4;    // A workgroup's waves take adjacent rows.

__global__ void convolve(const f16* images, const f16* weights, f16* results, int height,
                         int width) {
  const int left = static_cast<int>(blockIdx.x) * pixels;
  const int top = static_cast<int>(blockIdx.y) * waves;
  const auto pixel_at = [&](int y, int x) { return (size_t{blockIdx.z} * height + y) * width + x; };

  constexpr int patch_height = waves + side - 1;
  constexpr int patch_width = pixels + side - 1;
  __shared__ __attribute__((aligned(16))) f16 patch[patch_height][patch_width][channels];
  for (int py = wm::wave_id(); py < patch_height; py += waves) {
    for (int i = wm::lane_id(); i < patch_width * channels; i += wm::wave_size()) {
      const int y = top + py - side / 2;
      const int x = left + i / channels - side / 2;
      const bool inside = y >= 0 && y < height && x >= 0 && x < width;
      patch[py][i / channels][i % channels] =
          inside ? images[pixel_at(y, x) * channels + i % channels] : wm::convert<f16>(0);
    }
  }
  wm::synchronize_workgroup();

  wm::fragment<wm::matrix_a, pixels, filters, channels, f16, wm::row_major> from_patch;
  wm::fragment<wm::matrix_b, pixels, filters, channels, f16, wm::col_major> from_weights;
  wm::fragment<wm::accumulator, pixels, filters, channels, float, wm::row_major> sums;
  wm::fill_fragment(sums, 0);
  for (int tap = 0; tap < side * side; ++tap) {
    wm::load_matrix_sync(from_patch, &patch[wm::wave_id() + tap / side][tap % side][0], channels);
    wm::load_matrix_sync(from_weights, weights + tap * channels, side * side * channels);
    wm::mma_sync(sums, from_patch, from_weights, sums);
  }
  if (const int y = top + wm::wave_id(); y < height) {
    wm::store_matrix_sync(results + pixel_at(y, left) * filters, sums, filters,
                          wm::bounds{width - left, filters});
  }
}

int main() {
  constexpr int batch = 2;
  constexpr int height = 7;
  constexpr int width = 21;
  const int threads = waves * sample::find_device().warpSize;
  const sample::matrix<f16> images(batch * height * width, channels, 1);
  const sample::matrix<f16> weights(filters * side * side, channels, 1);
  sample::matrix<f16> results(batch * height * width, filters);

  const dim3 grid(sample::ceil_div(width, pixels), sample::ceil_div(height, waves), batch);
  convolve<<<grid, threads>>>(images.data(), weights.data(), results.data(), height, width);

  results.verify("convolution", 1e-3, [&](int pixel, int filter) {
    double sum = 0;
    for (int tap = 0; tap < side * side; ++tap) {
      const int dy = tap / side - side / 2;
      const int dx = tap % side - side / 2;
      const int y = pixel / width % height + dy;
      const int x = pixel % width + dx;
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      sum += sample::dot(images, pixel + dy * width + dx, weights, filter * side * side + tap);
    }
    return sum;
  });
}
