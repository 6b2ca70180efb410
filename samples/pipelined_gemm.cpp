// A fast GEMM with an epilogue of your own: D = relu(A x B + bias), from f16 to f16.
//
// A stream copies tiles of A and B to shared memory ahead of their use, and the whole workgroup
// multiplies each pair. The sums are an ordinary fragment, so the epilogue runs in registers.
//
// usage: pipelined_gemm [SIZE]    With a size, it times a SIZE x SIZE x SIZE product.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;

/// A workgroup computes M x N of D, in steps of K.
template <int Threads, int M, int N, int K, int Stages>
struct tiling {
  static constexpr int threads = Threads;
  /// It has eight waves, and so suits a GPU with waves of this size.
  static constexpr int lanes = Threads / 8;
  static constexpr int m = M;
  static constexpr int n = N;
  static constexpr int k = K;
  using tile_a = wm::shared_tile<f16, M, K, wm::row_major>;
  using tile_b = wm::shared_tile<f16, K, N, wm::col_major>;
  using source_a = wm::tile_source<tile_a>;
  using source_b = wm::tile_source<tile_b>;
  using stream = wm::tile_stream<Threads, Stages, source_a, source_b>;
  using storage = typename stream::storage;
};
using large_tiles = tiling<512, 256, 256, 64, 2>;
using shallow_tiles = tiling<512, 256, 256, 32, 2>;
using deep_tiles = tiling<256, 128, 256, 64, 4>;
using small_tiles = tiling<256, 128, 128, 64, 1>;

template <class Tiles>
__device__ __forceinline__ void multiply(const typename Tiles::source_a& a,
                                         const typename Tiles::source_b& b, int steps,
                                         const float* bias, wm::matrix_view<f16> d) {
  const int top = static_cast<int>(blockIdx.x) * Tiles::m;
  const int left = static_cast<int>(blockIdx.y) * Tiles::n;

  // Sources know their size, so tiles that cross an edge are filled up with zeros.
  const auto feed = [&, step = 0](auto push) mutable {
    if (step == steps) return false;
    push(a.from(top, step * Tiles::k), b.from(step * Tiles::k, left));
    ++step;
    return true;
  };

  auto& memory = wm::dynamic_shared<typename Tiles::storage>();
  Tiles::stream::template run<wm::pace::staggered>(memory, feed, [&](auto& stages) {
    wm::group_product<Tiles::threads, typename Tiles::tile_a, typename Tiles::tile_b> product;
    for (int step = 0; step < steps; ++step) {
      stages.wait();
      product.add(stages);
    }

    // The epilogue. Each wave has one block of the sums.
    const int row = top + product.row();
    const int col = left + product.col();
    wm::per_col<typename decltype(product)::part> biases;
    wm::load_vector_sync(biases, bias + col, d.cols - col);
    const auto relu = [](float sum, float offset) { return fmaxf(sum + offset, 0.0F); };
    stages.finish().store(d.from(row, col), wm::map_elements(relu, product.wait(), biases));
  });
}

template <class Tiles>
__global__ void __launch_bounds__(Tiles::stream::block_threads, 1)
    gemm_bias_relu([[maybe_unused]] const WAVEMMA_IN_PLACE typename Tiles::source_a a,
                   [[maybe_unused]] const WAVEMMA_IN_PLACE typename Tiles::source_b b,
                   [[maybe_unused]] int steps, [[maybe_unused]] const float* bias,
                   [[maybe_unused]] wm::matrix_view<f16> d) {
  if constexpr (Tiles::lanes == wm::wave_size()) multiply<Tiles>(a, b, steps, bias, d);
}

template <class Tiles>
void run(int m, int n, int k, bool timed) {
  const sample::matrix<f16> a(m, k, 1);
  const sample::matrix<f16> b_transposed(n, k, 1);
  const sample::matrix<float> bias(1, n, 4);
  sample::matrix<f16> d(m, n);

  constexpr int bytes = sizeof(typename Tiles::storage);
  sample::check(hipFuncSetAttribute(reinterpret_cast<const void*>(gemm_bias_relu<Tiles>),
                                    hipFuncAttributeMaxDynamicSharedMemorySize, bytes));
  const dim3 grid(sample::ceil_div(m, Tiles::m), sample::ceil_div(n, Tiles::n));
  const int block = Tiles::stream::block_size(gemm_bias_relu<Tiles>);
  const typename Tiles::source_a from_a(a.view());
  const typename Tiles::source_b from_b(b_transposed.view().transposed());
  const auto launch = [&] {
    gemm_bias_relu<Tiles><<<grid, block, bytes>>>(from_a, from_b, sample::ceil_div(k, Tiles::k),
                                                  bias.data(), d.view());
  };
  launch();

  const auto expected = [&](int row, int col) {
    return std::max(sample::dot(a, row, b_transposed, col) + bias(0, col), 0.0);
  };
  const int step = timed ? (m / 64) | 1 : 1;
  d.verify("pipelined_gemm", 2e-3, expected, step, step);
  if (timed) sample::print_speed(2.0 * m * n * k, launch);
}

int main(int argc, char** argv) {
  if (argc > 2) sample::fail("usage: pipelined_gemm [SIZE]");
  const hipDeviceProp_t device = sample::find_device();
  const bool wide = device.warpSize == 64;
  const size_t room = device.sharedMemPerBlockOptin;
  const auto run_best =
      wide ? (room >= sizeof(large_tiles::storage) ? run<large_tiles> : run<shallow_tiles>)
           : (room >= sizeof(deep_tiles::storage) ? run<deep_tiles> : run<small_tiles>);
  if (argc == 2) {
    const int size = sample::parse_size("SIZE", argv[1], 32768);
    run_best(size, size, size, true);
  } else {
    run_best(150, 270, 328, false);
  }
}
