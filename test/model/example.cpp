// The kernel of docs/debugging.md. With an argument, it has the barrier that it needs.
#include <hip/hip_runtime.h>

#include <wavemma/wavemma.hpp>

using namespace wavemma;

__global__ void square(const float16_t* in, float* out, bool with_barrier) {
  __shared__ float16_t staged[16 * 64];
  fragment<matrix_a, 16, 16, 16, float16_t, row_major> a;
  fragment<matrix_b, 16, 16, 16, float16_t, row_major> b;
  fragment<accumulator, 16, 16, 16, float, row_major> sums{};
  load_matrix_sync(a, in, 64);
  if (wave_id() == 0) store_matrix_sync(staged, a, 64);
  if (with_barrier) synchronize_workgroup();
  load_matrix_sync(b, staged, 64);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(out + 256 * wave_id(), sums, 16);
}

int main(int argc, char** /*argv*/) {
  float16_t* in = nullptr;
  float* out = nullptr;
  if (hipMalloc(&in, 2048) || hipMemset(in, 0, 2048) || hipMalloc(&out, 4096)) return 1;
  square<<<1, 128>>>(in, out, argc > 1);
  return hipDeviceSynchronize() == hipSuccess ? 0 : 1;
}
