// The matrix builtins that take scales, or gfx1250's modifiers. This is an ordinary program for
// those GPUs too. It prints what is wrong.
#include <hip/hip_runtime.h>

#include <cstdio>

namespace {

template <class T, int Count>
struct vector {
  using type __attribute__((vector_size(Count * sizeof(T)))) = T;
};
using words = vector<int, 8>::type;

/// A's row m is all 1 or all 2, and B is all 1.
constexpr int a_at(int m) { return m % 3 == 0 ? 2 : 1; }

__device__ words repeated(int word) { return words{} + word; }

#if defined(GFX950)
// Each 32 of K has its own scale for A: 1, 2, 4 and 8. B's is a half.
constexpr float wanted(int m) { return static_cast<float>(a_at(m)) * 32 * 15 / 2; }

__global__ void product(float* d) {
  const int lane = static_cast<int>(threadIdx.x);
  const words a = repeated(a_at(lane % 16) == 2 ? 0x44444444 : 0x22222222);  // e2m1
  const words b = repeated(0x3C3C3C3C);                                      // e5m2
  vector<float, 4>::type sums{};
  sums = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, sums, 4, 1, 2,
                                                          (127 + (lane / 16)) << 16, 0, 126);
  for (int i = 0; i < 4; ++i) d[(16 * ((lane / 16 * 4) + i)) + (lane % 16)] = sums[i];
}
#else
constexpr float wanted(int m) { return static_cast<float>(a_at(m)) * (4 + 64 - 64 * 3); }

__global__ void product(float* d) {
  const int lane = static_cast<int>(threadIdx.x);
  const int own = a_at(lane % 16);
  using pair = vector<float, 2>::type;
  vector<float, 8>::type sums{};
  sums = __builtin_amdgcn_wmma_f32_16x16x4_f32(false, pair{} + static_cast<float>(own), false,
                                               pair{1, 1}, 0, sums, false, false);
  sums = __builtin_amdgcn_wmma_f32_16x16x64_fp8_bf8(repeated(own == 2 ? 0x40404040 : 0x38383838),
                                                    repeated(0x3C3C3C3C), 0, sums, false, false);
  const words whole = __builtin_amdgcn_wmma_i32_16x16x64_iu8(
      false, repeated(own * 0x03030303), true, repeated(-1), words{}, false, false);
  for (int i = 0; i < 8; ++i) {
    d[(16 * ((lane / 16 * 8) + i)) + (lane % 16)] = sums[i] + static_cast<float>(whole[i]);
  }
}
#endif

}  // namespace

int main() {
  hipDeviceProp_t device{};
  float* d = nullptr;
  if (hipGetDeviceProperties(&device, 0) != hipSuccess ||
      hipMallocManaged(&d, 256 * sizeof(float)) != hipSuccess) {
    return 2;
  }
  product<<<1, device.warpSize>>>(d);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  for (int i = 0; i < 256; ++i) {
    if (d[i] == wanted(i / 16)) continue;
    std::printf("sum %d is %g, not %g\n", i, d[i], wanted(i / 16));
    return 1;
  }
  return 0;
}
