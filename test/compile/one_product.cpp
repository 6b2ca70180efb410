// The least that every target must compile.
#include "promises.cpp"

extern "C" __global__ void __launch_bounds__(64) one_product(const float16_t* in, float* out) {
  fragment<matrix_a, 16, 16, 4, float16_t, row_major> a;
  fragment<matrix_b, 16, 16, 4, float16_t, col_major> b;
  fragment<accumulator, 16, 16, 4, float, row_major> sums;
  load_matrix_sync(a, in, 16);
  load_matrix_sync(b, in + 256, 16);
  fill_fragment(sums, 0);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(out, sums, 16);
}
