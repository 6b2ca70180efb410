// On NVIDIA, accumulators have the element order of NVIDIA's own nvcuda::wmma.
#include <cuda_fp16.h>
// What NVIDIA's <mma.h> includes; that name could find ours.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/mma.h>

#include "validation/probe.hpp"

namespace test {
namespace {

template <int M, int N, int K, class T>
struct same_order {
  __device__ static void run(const probe_arguments& in) {
    __shared__ __align__(32) T memory[M * N];
    using ours = wavemma::fragment<wavemma::accumulator, M, N, K, T>;
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, M, N, K, T> theirs;
    static_assert(ours::num_elements == decltype(theirs)::num_elements);
    for (int i = threadIdx.x; i < M * N; i += 32) memory[i] = wavemma::convert<T>(in.first[i]);
    __syncwarp();
    nvcuda::wmma::load_matrix_sync(theirs, memory, N, nvcuda::wmma::mem_row_major);
    ours frag;
    for (int i = 0; i < ours::num_elements; ++i) frag.x[i] = theirs.x[i];
    dump(frag, in.slots);
  }
  static void check() {
    check_cast(info_of<sum_of<M, N, T>>, info_of<sum_of<M, N, T>>, false, launch<same_order>);
  }
};

template <int M, int N>
void check_three_types() {
  same_order<M, N, 16, float>::check();
  same_order<M, N, 16, __half>::check();
  same_order<M, N, 16, int>::check();
}

TEST(nvcuda, accumulator_order) {
  check_three_types<16, 16>();
  check_three_types<32, 8>();
  check_three_types<8, 32>();
  same_order<16, 16, 8, float>::check();
  same_order<8, 8, 4, double>::check();
  same_order<8, 8, 32, int>::check();
}

}  // namespace
}  // namespace test
