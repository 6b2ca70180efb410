// What users' own kernels take from the GEMM: each pace over several jobs, a stream's last store,
// and rows that are gathered by pages.
#include "gemm/variant_data.hpp"

namespace test {
namespace {

using namespace wavemma;

constexpr int threads = 512;
constexpr int side = 128;
constexpr int depth = 32;
constexpr int jobs = 3;
using tile_a = shared_tile<float16_t, side, depth>;
using tile_b = shared_tile<float16_t, depth, side, col_major>;
template <int Stages>
using stream = tile_stream<threads, Stages, tile_a, tile_b>;

/// Job i makes the tile at row i * side. Between jobs, each wave reads what another has written.
template <pace Pace, int Stages>
__global__ void __launch_bounds__(threads)
    multiply_tiles(matrix_view<const float16_t> a, matrix_view<const float16_t, col_major> b,
                   matrix_view<float> d, int steps) {
  __shared__ typename stream<Stages>::storage memory;
  __shared__ int passed[jobs][threads];
  const auto feed = [&, at = 0](auto push) mutable {
    if (at == jobs * steps) return false;
    push(a.from(at / steps * side, at % steps * depth), b.from(at % steps * depth, 0));
    ++at;
    return true;
  };
  stream<Stages>::template run<Pace>(memory, feed, [&](auto& stages) {
    for (int job = 0; job < jobs; ++job) {
      group_product<threads, tile_a, tile_b> product;
      for (int step = 0; step < steps; ++step) {
        stages.wait();
        if constexpr (Pace == pace::alternating) {
          stages.in_turn(
              [&] { product.add(stages.template tile<0>(), stages.template tile<1>()); });
          stages.release();
        } else {
          product.add(stages);
        }
      }
      if (job + 1 == jobs) {
        stages.finish().store(d.from((job * side) + product.row(), product.col()), product.wait());
      } else {
        passed[job][threadIdx.x] = job * side;
        stages.synchronize();
        const int top = passed[job][threads - 1 - threadIdx.x];
        store_matrix_sync(d.from(top + product.row(), product.col()), product.wait());
      }
    }
  });
}

template <pace Pace, int Stages>
void expect_tiles_right() {
  for (const int k : {24, 64, 157}) {
    const int m = (jobs * side) - 5;
    const int n = side - 3;
    const int ld = (k + 7) / 8 * 8;
    const auto a = whole_numbers<float16_t>(m * ld, -3, 3);
    const auto b = whole_numbers<float16_t>(n * ld, -3, 3);
    const device_vector<float16_t> left(a);
    const device_vector<float16_t> right(b);
    const result d(m, n);
    multiply_tiles<Pace, Stages><<<1, threads>>>({left.data(), m, k, ld}, {right.data(), k, n, ld},
                                                 d.view(), (k + depth - 1) / depth);
    d.expect_sums(k, [&](int row, int col, int i) {
      return number(a[(row * ld) + i]) * number(b[(col * ld) + i]);
    });
  }
}

TEST(stream, waves_together) { expect_tiles_right<pace::together, 2>(); }
TEST(stream, staggered_waves) { expect_tiles_right<pace::staggered, 2>(); }
TEST(stream, alternating_waves) { expect_tiles_right<pace::alternating, 2>(); }

__global__ void copy_pages(gathered_view<const float> from, matrix_view<float> to) {
  using tile = shared_tile<float, 32, 16>;
  __shared__ tile rows;
  tile_copy<64, gathered_into<tile>> copy;
  copy.start(rows, from.from(2, 0));
  copy.wait();
  if (wave_id() != 0) return;
  fragment<accumulator, 32, 16, 16, float> copied;
  fragment<accumulator, 32, 16, 16, float> loaded;
  load_matrix_sync(copied, rows.block(0, 0));
  load_matrix_sync(loaded, from.from(2, 0));
  store_matrix_sync(to, copied + (2.0F * loaded));
}

TEST(gathered_view, takes_pages) {
  const std::vector<int> table{3, 0, -1, 4, 2, 1};
  const device_vector<int> on_device(table);
  const device_vector<float> pages(generated<float>(4 * 100, [](int i) { return i; }));
  const result d(32, 16);
  copy_pages<<<1, 64>>>({{{pages.data(), 5, 13, 16}, 100}, 4, on_device.data(), 28}, d.view());
  d.expect_sums(3, [&](int row, int col, int /*i*/) {
    const int page = row + 2 < 28 ? table.at((row + 2) / 5) : -1;
    return page < 0 || page >= 4 || col >= 13 ? 0 : (page * 100) + ((row + 2) % 5 * 16) + col;
  });
}

}  // namespace
}  // namespace test
