// The native API, with a kernel for each part that has code of its own on some target.
#include <wavemma/wavemma.hpp>

namespace wm = wavemma;
using f16 = wm::float16_t;

template <class T, class Stored>
__device__ void multiply(const Stored* in, wm::accumulator_t<T>* out) {
  wm::fragment<wm::matrix_a, 16, 16, 32, T, wm::row_major> a;
  wm::fragment<wm::matrix_b, 16, 16, 32, T, wm::col_major> b;
  wm::fragment<wm::accumulator, 16, 16, 32, wm::accumulator_t<T>, wm::row_major> sums;
  wm::load_matrix_sync(a, in, 32);
  wm::load_matrix_sync(b, in + 512, 32);
  wm::fill_fragment(sums, 0);
  wm::mma_sync(sums, a, b, sums);
  wm::store_matrix_sync(wm::adding_to(out), sums, 16);
}

extern "C" __global__ void of_bf16(const wm::bfloat16_t* in, float* out) {
  multiply<wm::bfloat16_t>(in, out);
}
extern "C" __global__ void of_fp8(const wm::float8_t* in, float* out) {
  multiply<wm::float8_t>(in, out);
}
extern "C" __global__ void of_i4(const wm::uint8_t* in, int* out) { multiply<wm::int4_t>(in, out); }

extern "C" __global__ void softmax(wm::matrix_view<const f16> in, wm::matrix_view<f16> out,
                                   float* totals) {
  wm::fragment<wm::matrix_a, 16, 16, 16, f16, wm::row_major> a;
  wm::fragment<wm::matrix_b, 16, 16, 16, f16, wm::row_major> b;
  wm::fragment<wm::accumulator, 16, 16, 16, float> sums;
  wm::load_matrix_sync(a, in);
  wm::load_matrix_sync(b, in.from(16, 0));
  wm::fill_fragment(sums, 0);
  wm::mma_sync(sums, a, b, sums);
  wm::for_each_element(sums, [](float& x, int row, int col) { x = col > row ? -1e9F : x; });
  sums = wm::map_elements([](float x) { return wm::fast_exp2(x); }, sums - wm::row_max(sums));
  wm::store_vector_sync(totals, wm::row_sum(sums));
  wm::mma_sync(sums, wm::fragment_cast<decltype(a)>(sums), b, sums);
  wm::store_matrix_sync(out, wm::transpose(sums));
}

using tile_a = wm::shared_tile<f16, 64, 64>;
using tile_b = wm::shared_tile<f16, 64, 64, wm::col_major>;
using stream = wm::tile_stream<128, 2, wm::tile_source<tile_a>, wm::tile_source<tile_b>>;
using writer = wm::tile_writer<128, f16>;
struct memory : stream::storage, writer::storage {};

extern "C" __global__ void __launch_bounds__(stream::block_threads, 1)
    tiles(const WAVEMMA_IN_PLACE wm::tile_source<tile_a> a,
          const WAVEMMA_IN_PLACE wm::tile_source<tile_b> b,
          const WAVEMMA_IN_PLACE wm::tile_sink<f16> d) {
  const auto feed = [&, done = false](auto push) mutable {
    if (done) return false;
    push(a.from(0, 0), b.from(0, 0));
    return done = true;
  };
  auto& shared = wm::dynamic_shared<memory>();
  stream::run(shared, feed, [&](auto& stages) {
    wm::group_product<128, tile_a, tile_b> product;
    stages.wait();
    product.add(stages);
    writer(shared).store(d, product.wait(), product.row(), product.col());
  });
}
