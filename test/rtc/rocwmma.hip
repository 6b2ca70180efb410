// Every rocWMMA header, and the element types that a run-time compiler may lack.
#include <rocwmma/rocwmma-version.hpp>
#include <rocwmma/rocwmma.hpp>
#include <rocwmma/rocwmma_coop.hpp>
#include <rocwmma/rocwmma_transforms.hpp>

using namespace rocwmma;

static_assert(is_same_v<decay_t<const float&>, conditional_t<true, enable_if_t<true, float>, int>>);
static_assert(sizeof(rocwmma::int64_t) == 8 && rocwmma::int64_t{-1} < 0);

template <class T>
__device__ void multiply(const T* in, T* out) {
  __shared__ T staged[512];
  fragment<matrix_a, 16, 16, 32, T, row_major> a;
  fragment<accumulator, 16, 16, 32, float32_t> sums;
  fragment<accumulator, 16, 16, 32, T> result;
  load_matrix_coop_sync<2>(a, in, 32, threadIdx.x / Constants::AMDGCN_WAVE_SIZE);
  store_matrix_coop_sync<2>(staged, a, 32, threadIdx.x / Constants::AMDGCN_WAVE_SIZE);
  synchronize_workgroup();
  load_matrix_sync(a, staged, 32);
  fill_fragment(sums, 0.0F);
  mma_sync(sums, a, applyTranspose(a), sums);
  for (int i = 0; i < static_cast<int>(sums.num_elements); ++i) {
    result.x[i] = static_cast<T>(2 * sums.x[i]);
  }
  store_matrix_sync(out, result, 16, mem_row_major);
}

extern "C" __global__ void of_f16(const float16_t* in, float16_t* out) { multiply(in, out); }
extern "C" __global__ void of_half(const hfloat16_t* in, hfloat16_t* out) { multiply(in, out); }
extern "C" __global__ void of_bf16(const bfloat16_t* in, bfloat16_t* out) { multiply(in, out); }
