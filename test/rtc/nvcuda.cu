// nvcuda::wmma, with the element types that a run-time compiler may lack.
#include <mma.h>

using namespace nvcuda;

template <class T>
__device__ void multiply(const T* in, float* out, T scale) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, T, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, T, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::load_matrix_sync(a, in, 16);
  wmma::load_matrix_sync(b, in + 256, 16);
  for (int i = 0; i < a.num_elements; ++i) a.x[i] = a.x[i] * scale;
  wmma::fill_fragment(sums, 0.0F);
  wmma::mma_sync(sums, a, b, sums);
  wmma::store_matrix_sync(out, sums, 16, wmma::mem_row_major);
}

extern "C" __global__ void of_half(const half* in, float* out) {
  multiply(in, out, __float2half(1 / __half2float(*in)));
}
extern "C" __global__ void of_bf16(const __nv_bfloat16* in, float* out) { multiply(in, out, *in); }
