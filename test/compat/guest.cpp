// The peers' headers as guests in a project with habits of its own. host_project_test.py compiles
// this under many switches.
#include <hip/hip_runtime.h>

#define WARP_SIZE 32
#define __shfl_sync(mask, value, lane, width) __shfl(value, lane, width)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#if defined(WITH_NVCUDA)
#include <mma.h>
namespace wmma = nvcuda::wmma;
using brain = __nv_bfloat16;
#else
#include <rocwmma/rocwmma.hpp>
#include <rocwmma/rocwmma_coop.hpp>
namespace wmma = rocwmma;
using brain = wmma::bfloat16_t;
#endif

#define M 16
#define N 16
#define K 16

#if !defined(min) || !defined(max) || !defined(__shfl_sync)
#error "The program's macros are gone."
#endif

namespace {

template <class T>
__device__ void fill_with_any_zero() {
  wmma::fragment<wmma::matrix_a, M, N, K, T, wmma::row_major> frag;
  wmma::fill_fragment(frag, 0);
  wmma::fill_fragment(frag, 0.0);
}

__global__ void square(const __half* a, float* c) {
  fill_with_any_zero<__half>();
  fill_with_any_zero<brain>();
  fill_with_any_zero<signed char>();
  wmma::fragment<wmma::matrix_a, M, N, K, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, N, K, __half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, N, K, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::load_matrix_sync(left, a, max(K, 8));
  wmma::load_matrix_sync(right, a, K);
#if !defined(WITH_NVCUDA)
  using namespace rocwmma;
  left.x[0] += -left.x[1] * left.x[2];
#endif
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, N, wmma::mem_row_major);
}

}  // namespace

// Built twice, once with main, the file links only if the headers define nothing twice.
#if defined(WITH_MAIN)
int main(int count, char** /*arguments*/) {
  if (count > 1) square<<<1, WARP_SIZE>>>(nullptr, nullptr);
}
#else
void launch() { square<<<1, WARP_SIZE>>>(nullptr, nullptr); }
#endif
