// Kernels with one access each, whose costs the advice counts. They run on a GPU too, so that a
// profiler can count the same: shared memory is dynamic, which keeps the compiler from dropping
// any.
#include "cases.hpp"

namespace {

using namespace wavemma;
template <int K, class Layout = row_major, class Policy = default_k>
using a_fragment = fragment<matrix_a, 16, 16, K, float16_t, Layout, Policy>;
template <class Layout>
using sum_fragment = fragment<accumulator, 16, 16, 16, float, Layout>;

template <class T>
__device__ T* shared() {
  extern __shared__ __align__(1024) unsigned char memory[];
  return reinterpret_cast<T*>(memory);
}

template <class Fragment, class... From>
__device__ void load(buffers m, From... from) {
#if defined(WAVEMMA_MODEL)  // On a GPU these stores would add to the profiler's counts.
  for (int i = lane_id(); i < dynamic_bytes / 4; i += warpSize) shared<int>()[i] = 0;
#endif
  Fragment frag;
  load_matrix_sync(frag, from...);
  float sum = 0;
  for (int i = 0; i < frag.num_elements; ++i) sum += convert<float>(frag.x[i]);
  m.out[threadIdx.x] = sum;
}

template <class Fragment, class... Rest, class To>
__device__ void store(To to, Rest... rest) {
  Fragment frag;
  fill_fragment(frag, threadIdx.x);
  store_matrix_sync(to, frag, rest...);
}

template <class T>
__device__ void multiply(buffers m) {
  fragment<accumulator, 16, 16, 16, float> sums{};
  mma_sync(sums, fragment<matrix_a, 16, 16, 16, T>{}, fragment<matrix_b, 16, 16, 16, T>{}, sums);
  m.out[threadIdx.x] = sums.x[0];
}

CASE(nothing, 1, ldm) { m.out[threadIdx.x] = 0; }
CASE(operand, 1, ldm) { load<a_fragment<16>>(m, shared<float16_t>(), ldm); }
CASE(operand_by_cols, 1, ldm) { load<a_fragment<16, col_major>>(m, shared<float16_t>(), ldm); }
CASE(narrow_operand, 1, ldm) {
  load<fragment<matrix_b, 16, 8, 16, float16_t, col_major>>(m, shared<float16_t>(), ldm);
}
CASE(wide_operand, 1, ldm) { load<a_fragment<32, row_major, wide_k>>(m, shared<float16_t>(), ldm); }
CASE(sums, 1, ldm) { load<sum_fragment<row_major>>(m, shared<float>(), ldm); }
CASE(sums_by_cols, 1, ldm) { load<sum_fragment<col_major>>(m, shared<float>(), ldm); }
CASE(store_sums, 1, ldm) { store<sum_fragment<row_major>>(shared<float>(), ldm); }
CASE(store_sums_by_cols, 1, ldm) { store<sum_fragment<col_major>>(shared<float>(), ldm); }
CASE(store_wide, 1, ldm) { store<a_fragment<32, row_major, wide_k>>(shared<float16_t>(), ldm); }
CASE(tile_64, 1, col) {
  load<a_fragment<32>>(m, shared<shared_tile<float16_t, 16, 64>>()->block(0, col));
}
CASE(tile_32, 1, col) {
  load<a_fragment<16>>(m, shared<shared_tile<float16_t, 16, 32>>()->block(0, col));
}
CASE(store_tile, 1, col) {
  store<sum_fragment<row_major>>(shared<shared_tile<float, 16, 32>>()->block(0, col));
}
CASE(global, 1, ldm) { load<a_fragment<16>>(m, m.in, ldm); }
CASE(shifted_global, 1, ldm) { load<a_fragment<16>>(m, m.in + 1, ldm); }
CASE(multiply_f16, 1, unused) { multiply<float16_t>(m); }
CASE(multiply_f32, 1, unused) { multiply<float>(m); }

}  // namespace

int main(int argc, char** argv) { return run_cases(argc, argv); }
