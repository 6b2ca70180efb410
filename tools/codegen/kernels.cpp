// The kernels that tools/codegen-report counts, written as a user would write them. They are only
// compiled. Unless one says otherwise, a workgroup is one wave and sizes are whole fragments.
#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include <type_traits>

using namespace wavemma;

namespace {

/// D = A x B, straight from global memory. A and D are row-major.
template <int M, int N, int K, class LayoutB, class T, class Sum>
__device__ __forceinline__ void direct(const T* a, const T* b, Sum* d, uint32_t n, uint32_t k) {
  constexpr bool by_rows = std::is_same_v<LayoutB, row_major>;
  const size_t row = size_t{blockIdx.x} * M;
  const size_t col = size_t{blockIdx.y} * N;
  fragment<matrix_a, M, N, K, T, row_major> from_a;
  fragment<matrix_b, M, N, K, T, LayoutB> from_b;
  fragment<accumulator, M, N, K, Sum, row_major> sums;
  fill_fragment(sums, 0);
  a += row * k;
  b += by_rows ? col : col * k;
  for (uint32_t i = 0; i < k; i += K, a += K, b += by_rows ? size_t{K} * n : K) {
    load_matrix_sync(from_a, aligned_16(a), k);
    load_matrix_sync(from_b, aligned_16(b), by_rows ? n : k);
    mma_sync(sums, from_a, from_b, sums);
  }
  store_matrix_sync(aligned_16(d + (row * n) + col), sums, n);
}

/// The same through shared tiles, for any size, by a workgroup of 256 threads.
template <class LayoutB>
__device__ __forceinline__ void pipelined(matrix_view<const float16_t> a,
                                          matrix_view<const float16_t, LayoutB> b,
                                          matrix_view<float> d) {
  constexpr int side = 128;
  constexpr int k = 32;
  using tile_a = shared_tile<float16_t, side, k>;
  using tile_b = shared_tile<float16_t, k, side, LayoutB>;
  using queue = pipeline<256, 2, tile_a, tile_b>;
  __shared__ typename queue::storage memory;
  const int row = static_cast<int>(blockIdx.x) * side;
  const int col = static_cast<int>(blockIdx.y) * side;

  queue pipe(memory);
  group_product<256, tile_a, tile_b> product;
  pipe.push(a.from(row, 0), b.from(0, col));
  for (int i = 0; i < a.cols; i += k) {
    pipe.wait();
    if (i + k < a.cols) pipe.push(a.from(row, i + k), b.from(i + k, col));
    product.add(pipe.template tile<0>(), pipe.template tile<1>());
  }
  store_matrix_sync(d.from(row + product.row(), col + product.col()), product.wait());
}

}  // namespace

#define DIRECT(name, m, n, k, layout_b, type, sum)                                   \
  extern "C" __global__ void __launch_bounds__(64)                                   \
      name(const type* a, const type* b, sum* d, uint32_t columns, uint32_t depth) { \
    direct<m, n, k, layout_b>(a, b, d, columns, depth);                              \
  }

DIRECT(f16, 16, 16, 32, col_major, float16_t, float)
DIRECT(bf16, 16, 16, 32, col_major, bfloat16_t, float)
DIRECT(i8, 16, 16, 64, col_major, int8_t, int32_t)
DIRECT(f16_half_sums, 16, 16, 32, col_major, float16_t, float16_t)
DIRECT(f16_strided_b, 16, 16, 32, row_major, float16_t, float)
DIRECT(f16_64x64, 64, 64, 32, col_major, float16_t, float)

extern "C" __global__ void __launch_bounds__(256)
    pipelined_strided_b(matrix_view<const float16_t> a, matrix_view<const float16_t> b,
                        matrix_view<float> d) {
  pipelined(a, b, d);
}

/// Y = relu(X x W1) x W2, with 32 inputs and 32 outputs; the hidden layer stays in registers.
/// X and Y are row-major, W1 and W2 column-major.
extern "C" __global__ void __launch_bounds__(64)
    chained(const float16_t* x, const float16_t* w1, const float16_t* w2, float* y, int hidden) {
  using left = fragment<matrix_a, 16, 32, 32, float16_t, row_major>;
  using right = fragment<matrix_b, 16, 32, 32, float16_t, col_major>;
  using sums = fragment<accumulator, 16, 32, 32, float, row_major>;
  using halves = fragment<accumulator, 16, 32, 32, float16_t>;
  const auto relu = [](float16_t value) { return value > 0 ? value : float16_t{0}; };
  const size_t first = size_t{blockIdx.x} * 16 * 32;
  left input;
  load_matrix_sync(input, x + first, 32);
  sums output;
  fill_fragment(output, 0);
  for (int h = 0; h < hidden; h += 32, w1 += 32 * 32, w2 += 32) {
    right up;
    right down;
    load_matrix_sync(up, w1, 32);
    load_matrix_sync(down, w2, hidden);
    sums layer;
    fill_fragment(layer, 0);
    mma_sync(layer, input, up, layer);
    // While it is an accumulator, since an operand on gfx11 holds every element twice.
    const halves active = map_elements(relu, fragment_cast<halves>(layer));
    mma_sync(output, fragment_cast<left>(active), down, output);
  }
  store_matrix_sync(y + first, output, 32);
}
