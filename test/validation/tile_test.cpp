// Workgroup scope: copies into shared tiles, pipelines and the group product.
#include "support/level.hpp"
#include "validation/probe.hpp"

namespace test {
namespace {

using wavemma::col_major;
using wavemma::float16_t;
using wavemma::matrix_view;
using wavemma::row_major;
using wavemma::shared_tile;
using wavemma::detail::format_of;

constexpr int threads = 128;

template <class T, class Layout>
matrix_view<T, Layout> view_of(const image& memory, const matrix& values) {
  return {static_cast<T*>(memory.argument().data), values.rows, values.cols, memory.argument().ldm};
}

template <class Layout>
placement placed(bool awkward) {
  return {std::is_same_v<Layout, col_major>, awkward};
}

matrix small_integers(int rows, int cols, std::mt19937& random) {
  return {rows, cols, [&](int, int) { return std::uniform_int_distribution<>(-3, 3)(random); }};
}

/// Copies a view to a tile, doubles it block by block, and writes it out element by element.
template <class Tile, class Source, class Block>
__global__ void __launch_bounds__(threads)
    round_trip_kernel(matrix_view<const typename Tile::element_type, Source> in, float* out) {
  __shared__ Tile tile;
  wavemma::tile_copy<threads, wavemma::filled_from<Tile, Source>> copy;
  copy.start(tile, in);
  copy.wait();
  constexpr int across = Tile::num_cols / Block::num_cols;
  constexpr int blocks = across * (Tile::num_rows / Block::num_rows);
  for (int i = wavemma::wave_id(); i < blocks; i += threads / wavemma::wave_size()) {
    Block block;
    load_matrix_sync(block, tile.block(i / across, i % across));
    wavemma::synchronize_wave();
    store_matrix_sync(tile.block(i / across, i % across), block * 2);
  }
  wavemma::synchronize_workgroup();
  for (int i = static_cast<int>(threadIdx.x); i < Tile::num_rows * Tile::num_cols; i += threads) {
    out[i] = wavemma::convert<float>(tile(i / Tile::num_cols, i % Tile::num_cols));
  }
}

template <class Tile, class Source, class Block>
void round_trip() {
  using type = typename Tile::element_type;
  std::mt19937 random(1);
  for (int trial = 0; trial < 4; ++trial) {
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    const matrix values = small_integers(Tile::num_rows + 2 - (trial % 2 * 9),
                                         Tile::num_cols - (trial % 2 * 5), random);
    const image in(values, format_of<type>, placed<Source>(trial >= 2));
    const image out({Tile::num_rows * Tile::num_cols, 1, [](int, int) { return 77; }}, format::f32,
                    {true});
    round_trip_kernel<Tile, Source, Block><<<1, threads>>>(
        view_of<const type, Source>(in, values), static_cast<float*>(out.argument().data));
    finish_kernel();
    expect_near(out.read(), {Tile::num_rows * Tile::num_cols, 1, [&](int i, int) {
                               const int row = i / Tile::num_cols;
                               const int col = i % Tile::num_cols;
                               return row < values.rows && col < values.cols ? 2 * values(row, col)
                                                                             : 0;
                             }});
  }
}

template <class T, class LayoutA, class LayoutB, int Stages>
__global__ void __launch_bounds__(threads)
    pipeline_kernel(matrix_view<const T, LayoutA> a, matrix_view<const T, LayoutB> b,
                    matrix_view<float> d) {
  constexpr int k = 128 / sizeof(T);  // Wide enough for wgmma.
  using tile_a = shared_tile<T, 64, k, LayoutA>;
  using tile_b = shared_tile<T, k, 64, LayoutB>;
  using pipe_type = wavemma::pipeline<threads, Stages, tile_a, tile_b>;
  __shared__ typename pipe_type::storage storage;
  pipe_type pipe(storage);
  wavemma::group_product<threads, tile_a, tile_b> product;
  const int steps = (a.cols + k - 1) / k;
  for (int i = -pipe_type::depth; i < steps; ++i) {
    if (i >= 0) pipe.wait();
    const int next = i + pipe_type::depth;
    if (next < steps) pipe.push(a.from(0, next * k), b.from(next * k, 0));
    if (i >= 0) product.add(pipe.template tile<0>(), pipe.template tile<1>());
  }
  store_matrix_sync(d.from(product.row(), product.col()), product.wait());
}

template <class T, class LayoutA, class LayoutB, int Stages>
void pipelined_product() {
  std::mt19937 random(2);
  for (const int k : {1, 64, 203, 320}) {
    SCOPED_TRACE(testing::Message() << "K " << k);
    const matrix a = small_integers(k == 203 ? 61 : 64, k, random);
    const matrix b = small_integers(k, k == 203 ? 27 : 64, random);
    const matrix wanted(a.rows, b.cols, [&](int row, int col) {
      double sum = 0;
      for (int i = 0; i < k; ++i) sum += a(row, i) * b(i, col);
      return sum;
    });
    const image in_a(a, format_of<T>, placed<LayoutA>(k == 64));
    const image in_b(b, format_of<T>, placed<LayoutB>(false));
    const image out({a.rows, b.cols, [](int, int) { return 0.5; }}, format::f32, {});
    pipeline_kernel<T, LayoutA, LayoutB, Stages>
        <<<1, threads>>>(view_of<const T, LayoutA>(in_a, a), view_of<const T, LayoutB>(in_b, b),
                         view_of<float, row_major>(out, wanted));
    finish_kernel();
    expect_near(out.read(), wanted, [=](int, int) { return slack_of_sum(k, 9.0 * k); });
  }
}

/// Copies 16 rows at a time, through tiles whose copies are not shared equally by the waves.
__global__ void __launch_bounds__(threads)
    uneven_kernel(matrix_view<const float> in, matrix_view<float> out) {
  using pipe_type =
      wavemma::pipeline<threads, 4, shared_tile<float, 12, 64>, shared_tile<float, 4, 64>>;
  __shared__ pipe_type::storage storage;
  pipe_type pipe(storage);
  const int steps = in.rows / 16;
  for (int i = -pipe_type::depth; i < steps; ++i) {
    if (i >= 0) pipe.wait();
    const int next = i + pipe_type::depth;
    if (next < steps) pipe.push(in.from(16 * next, 0), in.from((16 * next) + 12, 0));
    for (int at = static_cast<int>(threadIdx.x); i >= 0 && at < 16 * 64; at += threads) {
      const int row = at / 64;
      const int col = at % 64;
      out.data[(((16 * i) + row) * out.ld) + col] =
          row < 12 ? pipe.tile<0>()(row, col) : pipe.tile<1>()(row - 12, col);
    }
  }
}

template <level Level>
void beyond_smoke() {
  if constexpr (Level != level::smoke) {
    round_trip<shared_tile<float, 32, 64, col_major>, col_major, sum_of<16, 32, float>>();
    round_trip<shared_tile<float16_t, 96, 48>, row_major, a_of<48, 16, 24, float>>();
    round_trip<shared_tile<float16_t, 16, 8>, row_major, b_of<16, 8, 8, float16_t>>();
    // Its rows are not swizzled, and a round of the threads' copies ends within one.
    round_trip<wavemma::detail::word_tile<float, 16, 96>, row_major, sum_of<16, 32, float>>();
    pipelined_product<wavemma::bfloat16_t, col_major, row_major, 1>();
    pipelined_product<wavemma::float8_t, row_major, row_major, 2>();
  }
}

TEST(tile, copies_blocks_and_elements_agree) {
  round_trip<shared_tile<float16_t, 32, 128>, row_major, b_of<16, 32, 16, float16_t>>();
}

TEST(tile, a_copy_can_transpose) {
  round_trip<shared_tile<int8_t, 64, 64>, col_major, a_of<32, 32, 32, int8_t>>();
}

TEST(tile, a_pipeline_feeds_a_group_product) {
  pipelined_product<float16_t, row_major, col_major, 3>();
}

TEST(tile, a_pipeline_waits_for_tiles_that_only_some_waves_copy) {
  const matrix values(7 * 16, 64, [](int row, int col) { return (row * 64) + col; });
  const image in(values, format::f32, {});
  const image out({values.rows, values.cols, [](int, int) { return 0.5; }}, format::f32, {});
  uneven_kernel<<<1, threads>>>(view_of<const float, row_major>(in, values),
                                view_of<float, row_major>(out, values));
  finish_kernel();
  expect_near(out.read(), values, [](int, int) { return 0.0; });
}

TEST(tile, more_shapes_and_types) {
  if (test_level == level::smoke) GTEST_SKIP() << "above the smoke level";
  beyond_smoke<test_level>();
}

}  // namespace
}  // namespace test
