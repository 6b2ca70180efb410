// As refusals.cpp, under --elementwise on a GPU with 64 lanes.
#include <wavemma/wavemma.hpp>

using namespace wavemma;

using tile = shared_tile<float16_t, 64, 64>;

// error: cooperative: --elementwise does not support this
__device__ void share_a_fragment(const float* data) {
  fragment<matrix_a, 64, 64, 64, float, row_major, cooperative<128>> frag;
  load_matrix_sync(frag, data, 64);
}

// error: tile copy: --elementwise does not support this
__device__ void copy_a_tile(tile& to, matrix_view<const float16_t> from) {
  tile_copy<128, tile> copy;
  copy.start(to, from);
  copy.wait();
}

// error: group_product: --elementwise does not support this
__device__ void multiply_tiles(const tile& a) {
  group_product<128, tile, tile> product;
  product.add(a, a);
}
