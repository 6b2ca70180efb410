// The vendors' types of 16 and 8 bits.
#include "harness.hpp"

#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

#include <cmath>

namespace {

static_assert(sizeof(half) == 2 && sizeof(half2) == 4 && alignof(half2) == 4);
static_assert(sizeof(hip_bfloat16) == 2 && sizeof(__hip_bfloat16) == 2);

// `h` and `b` are 3 as a half and a bf16, `pair` is (3, -2), and `one` is 1.
#define CASES(X)                                                                \
  X(__float2half(2049 * one), 2048)                                             \
  X(__float2half(2051 * one), 2052)                                             \
  X(__float2half(65520 * one), INFINITY)                                        \
  X(__ushort_as_half(1), 0x1p-24F)                                              \
  X(h* h - h, 6)                                                                \
  X(-h / half(2.0F), -1.5F)                                                     \
  X(h > half(2.0F) && __hlt(__hneg(h), h), 1)                                   \
  X(__hfma(h, half(683.0F), half(-2048.0F)), 1)                                 \
  X(__hmax(h, half(5.0F)), 5)                                                   \
  X(hsqrt(__hmul(h, h)), 3)                                                     \
  X(__half2int_rz(half(3.5F * one)), 3)                                         \
  X(__high2float(__hfma2(pair, pair, pair)), 2)                                 \
  X(__low2float(__lowhigh2highlow(pair + pair)), -4)                            \
  X(__half22float2(__shfl_xor(pair, 1)).y, -4)                                  \
  X(__shfl(h, 1), 6)                                                            \
  X(__float2bfloat16(257 * one), 256)                                           \
  X(__float2bfloat16(259 * one), 260)                                           \
  X(__hadd(b, b* b), 12)                                                        \
  X(__high2float(__hmul2(__bfloat162bfloat162(b), __bfloat162bfloat162(b))), 9) \
  X(hip_bfloat16(259 * one), 260)                                               \
  X(hip_bfloat16(259 * one, hip_bfloat16::truncate), 258)                       \
  X(hip_bfloat16(256 * one) + hip_bfloat16(one), 256)

__global__ void evaluate(float* out, float given) {
  // Lane 1 computes with doubled values, for lane 0 to shuffle in.
  const float one = given * static_cast<float>(threadIdx.x + 1);
  const half h = 3 * one;
  const half2 pair = __floats2half2_rn(3 * one, -2 * one);
  const __hip_bfloat16 b = __float2bfloat16(3 * one);
  out += 32 * threadIdx.x;
#define STORE(call, expected) *out++ = static_cast<float>(call);
  CASES(STORE)
}

TEST(halves, round_once_to_nearest_even) {
  const buffer<float> out(64);
  evaluate<<<1, 2>>>(out.get(), 1.0F);
  const std::vector<float> values = out.read();
  size_t next = 0;
#define COMPARE(call, expected) EXPECT_EQ(values.at(next++), expected) << #call;
  CASES(COMPARE)
}

TEST(fp8, rounds_and_saturates) {
  EXPECT_EQ(__hip_fp8_e4m3(1.0F).__x, 0x38);
  EXPECT_EQ(static_cast<float>(__hip_fp8_e4m3(17.0F)), 16);
  EXPECT_EQ(static_cast<float>(__hip_fp8_e4m3(1e6F)), 448);
  EXPECT_EQ(static_cast<float>(__hip_fp8_e5m2(1e6F)), 57344);
  EXPECT_EQ(static_cast<float>(__hip_fp8_e4m3_fnuz(1e6F)), 240);
}

}  // namespace
