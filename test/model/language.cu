// What a GPU's compiler builds, the model must build, with the same meaning. This is an ordinary
// program for AMD GPUs too. It prints what is wrong.
#include <cuda_runtime.h>
#include <hip/amd_detail/amd_hip_fp16.h>

#include <cstdio>
#include <cstring>

namespace {

__host__ __device__ int side() {
#if defined(__CUDA_ARCH__)
  return 1;
#else
  return 2;
#endif
}

#if !defined(__CUDACC__) || !defined(__NVCC__)
#error "nvcc's macros are missing"
#endif

__host__ __device__ int generation() {
#if defined(__HIPCC__) && defined(__HIP_DEVICE_COMPILE__) && defined(__gfx942__) && \
    defined(__GFX9__)
  return 9;
#else
  return 0;
#endif
}

__global__ void name_generation(unsigned* out) { *out = generation(); }

__global__ void scalars(unsigned* out) {
  __shared__ char odd[3];
  __shared__ short stage[8];
  const unsigned lane = threadIdx.x;
  __builtin_assume(lane < 64);
  if (lane == 0) odd[2] = stage[7] = 1;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_sched_barrier(0);
  if (lane < 5) return;
  const unsigned first = __builtin_amdgcn_readfirstlane(lane);
  const unsigned chosen = __builtin_amdgcn_readlane(3 * lane, 9);
  const unsigned next = __builtin_amdgcn_ds_bpermute(4 * (lane ^ 1U), lane);
  if (lane != 20) return;
  out[0] = side();
  out[1] = first;
  out[2] = chosen;
  out[3] = next;
  out[4] = __builtin_amdgcn_perm(0x07060504, 0x83020100 + lane - 20, 0x0D0C0905);
  out[5] = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(0xF0F0F0, 100));
  out[6] = static_cast<unsigned>(1000 * normcdff(odd[2] * stage[7]));
  out[7] = reinterpret_cast<size_t>(stage) % 16;
}

template <class T, int Count>
struct vector {
  using type __attribute__((vector_size(Count * sizeof(T)))) = T;
};

__host__ __device__ int a_at(int m, int k) { return ((3 * m) + k) % 7 - 3; }
__host__ __device__ int b_at(int k, int n) { return (k + (5 * n)) % 11; }

// The layouts are those of AMD's manuals, written out here and not taken from the library's table.
__global__ void product(float* d) {
  const int lane = static_cast<int>(threadIdx.x);
#if defined(RDNA3)
  vector<int, 4>::type a{};
  vector<int, 4>::type b{};
  for (int k = 0; k < 16; ++k) {
    a[k / 4] |= static_cast<int>((a_at(lane % 16, k) & 0xFFU) << (8 * (k % 4)));
    b[k / 4] |= static_cast<int>((20U * b_at(k, lane % 16)) << (8 * (k % 4)));
  }
  vector<int, 8>::type sums{};
  sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, false, b, sums, false);
  for (int i = 0; i < 8; ++i) d[(16 * ((2 * i) + (lane / 16))) + (lane % 16)] = sums[i] / 20.0F;
#else
  vector<float, 4>::type sums{};
  for (int k = lane / 16; k < 16; k += 4) {
    sums =
        __builtin_amdgcn_mfma_f32_16x16x4f32(a_at(lane % 16, k), b_at(k, lane % 16), sums, 0, 0, 0);
  }
  for (int i = 0; i < 4; ++i) d[(16 * ((lane / 16 * 4) + i)) + (lane % 16)] = sums[i];
#endif
}

int expect(const char* what, int i, double got, double wanted) {
  if (got != wanted) std::printf("%s %d is %g, not %g\n", what, i, got, wanted);
  return got != wanted ? 1 : 0;
}

}  // namespace

int main() {
  cudaDeviceProp device{};
  unsigned* words = nullptr;
  float* d = nullptr;
  cudaGetDeviceProperties(&device, 0);
  cudaMallocManaged(&words, 8 * sizeof(unsigned));
  cudaMallocManaged(&d, 256 * sizeof(float));
  scalars<<<1, device.warpSize>>>(words);
  product<<<1, device.warpSize>>>(d);
  int wrong = expect("status", 0, cudaDeviceSynchronize(), 0) + expect("side", 0, side(), 2);

  const unsigned wanted[] = {1, 5, 27, 21, 0xFF00FF05, 108, 841, 0};
  for (int i = 0; i < 8; ++i) wrong += expect("scalar", i, words[i], wanted[i]);
  for (int i = 0; i < 256; ++i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += a_at(i / 16, k) * b_at(k, i % 16);
    wrong += expect("sum", i, d[i], sum);
  }
  name_generation<<<1, 1>>>(words);
  cudaDeviceSynchronize();
  const bool is_gfx942 = std::strncmp(device.gcnArchName, "gfx942", 6) == 0;
  wrong += expect("generation", 0, words[0], is_gfx942 ? 9 : 0) +
           expect("generation", 1, generation(), 0);
  return wrong == 0 ? 0 : 1;
}
