// CUDA's conversions and device functions, against the values that its manuals give.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "cuda_harness.hpp"

#include <cmath>

#if !defined(__CUDACC__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ < 12
#error "nvcc's macros are missing"
#endif

namespace {

constexpr double inf = INFINITY;

// `one` is 1, which the compiler does not know. h and b make a half and a bf16.
#define EXACT(X)                                                                              \
  X(__half2short_rn(h(2.75F)), 3)                                                             \
  X(__half2short_rn(h(2.5F)), 2)                                                              \
  X(__half2short_rd(h(-2.25F)), -3)                                                           \
  X(__half2short_rz(h(60000)), 32767)                                                         \
  X(__half2ushort_ru(h(2.25F)), 3)                                                            \
  X(__half2uint_rn(h(-3)), 0)                                                                 \
  X(__half2int_ru(h(INFINITY)), 2147483647)                                                   \
  X(__half2int_rn(h(NAN)), 0)                                                                 \
  X(__half2ll_rn(h(NAN)), -0x1p63)                                                            \
  X(__half2ull_rz(h(NAN)), 0x1p63)                                                            \
  X(__half2char_rz(h(-300)), -128)                                                            \
  X(__bfloat162uint_ru(b(2.25F)), 3)                                                          \
  X(__bfloat162ll_rd(b(-1e30F)), -0x1p63)                                                     \
  X(__half2float(__int2half_ru(2049 * unit)), 2050)                                           \
  X(__half2float(__int2half_rd(-2049 * unit)), -2050)                                         \
  X(__half2float(__ll2half_rz(100000LL * unit)), 65504)                                       \
  X(__half2float(__uint2half_rn(100000U * unit)), inf)                                        \
  X(__half2float(__float2half_ru(1e-30F * one)), 0x1p-24)                                     \
  X(__half2float(__float2half_rd(1e-30F * one)), 0)                                           \
  X(__bfloat162float(__ull2bfloat16_ru((1ULL << 60) + unit)), 0x1.02p60)                      \
  X(__bfloat162float(__ll2bfloat16_rn((257LL << 52) + unit)), 0x1.02p60)                      \
  X(__bfloat162float(__float2bfloat16_rz(-259 * one)), -258)                                  \
  X(__bfloat162float(__double2bfloat16(257 + (1e-9 * one))), 258)                             \
  X(__float2int_rn(3e9F * one), 2147483647)                                                   \
  X(__float2ull_rz(-one), 0)                                                                  \
  X(__double2int_rz(NAN* one), -0x1p31)                                                       \
  X(__ll2double_ru((1LL << 60) + unit), 0x1p60 + 256)                                         \
  X(__double2float_rz(1e300 * one), 0x1.fffffep127)                                           \
  X(__hne(h(NAN), h(1)), 0)                                                                   \
  X(h(NAN) <= h(1), 0)                                                                        \
  X(__hbgeu2(__half2(h(NAN), h(2)), __half2(h(1), h(1))), 1)                                  \
  X(__hgt2_mask(__half2(h(0), h(2)), __half2(h(1), h(1))), 0xFFFF0000)                        \
  X(__high2float(__hgt2(__nv_bfloat162(b(2), b(0)), __nv_bfloat162(b(1), b(1)))), 0)          \
  X(__high2float(__hisnan2(__nv_bfloat162(b(NAN), b(0)))), 0)                                 \
  X(__nv_bfloat162(b(0), b(5)) < __nv_bfloat162(b(1), b(1)), 0)                               \
  X(__hisinf(b(-INFINITY)), -1)                                                               \
  X(__hisnan(__hmax_nan(b(NAN), b(1))), 1)                                                    \
  X(__half2float(__hadd_sat(h(NAN), h(1))), 0)                                                \
  X(__half2float(__hmul_sat(h(2), h(3))), 1)                                                  \
  X(__bfloat162float(__hfma_relu(b(2), b(-3), b(1))), 0)                                      \
  X(__low2float(__hcmadd(__half2(h(1), h(2)), __half2(h(3), h(4)), __half2(h(1), h(0)))), -4) \
  X(__half2float(__hadd_rn(__hmul_rn(h(3), h(683)), h(-2048))), 0)                            \
  X(__half2float(hexp10(h(2))), 100)                                                          \
  X(__fadd_rn(__fmul_rn(4097 * one, 4097), -0x1p24F), 8192)                                   \
  X(__fadd_ru(one, 1e-30F), 1 + 0x1p-23)                                                      \
  X(1 / __fsub_rd(one, 1), -inf)                                                              \
  X(__fmul_rz(1e30F * one, 1e30F), 0x1.fffffep127)                                            \
  X(__fdiv_rd(one, 3), 0x1.555554p-2)                                                         \
  X(__fsqrt_ru(2 * one), 0x1.6a09e8p0)                                                        \
  X(__dmul_ru(1e-300 * one, 1e-300), 0x1p-1074)                                               \
  X(__fma_rd(one, 1, -1e-300), 1 - 0x1p-53)                                                   \
  X(__saturatef(NAN* one), 0)                                                                 \
  X(__nv_fp8_e4m3(INFINITY* one).__x, 0x7E)                                                   \
  X(__nv_cvt_float_to_fp8(500 * one, __NV_NOSAT, __NV_E4M3), 0x7F)                            \
  X(__nv_cvt_float_to_fp8(-1e6F * one, __NV_NOSAT, __NV_E5M2), 0xFC)                          \
  X(__half2float(static_cast<__half>(__nv_fp8_e4m3(h(17)))), 16)                              \
  X(static_cast<int>(__nv_fp8_e5m2(-2.5 * one)), -2)                                          \
  X(__nv_fp8x2_e4m3(make_float2(one, -2)).__x, 0xC038)                                        \
  X(static_cast<float4>(__nv_fp8x4_e5m2(make_float4(0, 0, 0, 3 * one))).w, 3)                 \
  X(__dp4a(0x01FF0203 * unit, 0x04050607, 10), 42)                                            \
  X(__dp4a(0x01FF0203U * unit, 0x04050607U, 10U), 1322)                                       \
  X(__dp2a_hi(0x0002FFFF * unit, 0x04050607, 0), 3)                                           \
  X(__vsubss4(0x807F0102U * unit, 0x01FF0201), 0x807FFF01)                                    \
  X(__vaddus2(0xFFF00001U * unit, 0x00200002), 0xFFFF0003)                                    \
  X(__vcmpgts4(0x80010203U * unit, 0x01010101), 0x0000FFFF)                                   \
  X(__vavgs2(0xFFFD0003U * unit, 0), 0xFFFE0002)                                              \
  X(__vabsss4(0x80FF0001U * unit), 0x7F010001)                                                \
  X(__vsadu4(0x01020304U * unit, 0x04030201), 8)                                              \
  X(__sad(-unit, 5, 1), 7)                                                                    \
  X(__funnelshift_lc(5, 6, 40 * unit), 5)                                                     \
  X(__hiloint2double(__double2hiint(-2.5 * one), 0), -2.5)                                    \
  X(min(-unit, 3U), 3)                                                                        \
  X(max(7U * unit, 2) / 2, 3)                                                                 \
  X(umin(~0U, unit), 1)                                                                       \
  X(sinpif(1e6F * one), 0)                                                                    \
  X(cospi(3.0 * one), -1)                                                                     \
  X(erfinvf(-one), -inf)

#define CLOSE(X)                                                                           \
  X(erfinv(0.5 * one), 0.47693627620446988)                                                \
  X(erfcinvf(1.5F * one), -0.47693627620446988)                                            \
  X(normcdfinv(0.975 * one), 1.959963984540054)                                            \
  X(erfcx(200.0 * one), 0.0028209126572120466)                                             \
  X(cyl_bessel_i0(2.0 * one), 2.2795853023360673)                                          \
  X(cyl_bessel_i1f(-2 * one), -1.5906368546373291)                                         \
  X(sinpi(1.25 * one), -0.70710678118654752)                                               \
  X(rnorm3df(2 * one, 3, 6), 1.0 / 7)                                                      \
  X(rcbrt(8.0 * one), 0.5)                                                                 \
  X(__half2float(htanh(h(1))), 0.76171875)                                                 \
  X(cuCimagf(cuCdivf(make_cuComplex(1e30F * one, 0), make_cuComplex(1e30F, 1e30F))), -0.5) \
  X(cuCabs(cuCmul(make_cuDoubleComplex(3 * one, 4), make_cuDoubleComplex(0, 2))), 10)

// NOLINTNEXTLINE(readability-function-size): a table.
__global__ void evaluate(double* out, float one, int unit) {
  const auto h = [=](float x) { return __float2half(x * one); };
  const auto b = [=](float x) { return __float2bfloat16(x * one); };
#define STORE(call, expected) *out++ = static_cast<double>(call);
  // NOLINTNEXTLINE(bugprone-integer-division): that it divides as integers is the point.
  EXACT(STORE)
  CLOSE(STORE)
}

TEST(cuda_numbers, are_those_of_the_manual) {
  const managed<double> out(128);
  evaluate<<<1, 1>>>(out.get(), 1.0F, 1);
  finish_kernels();
  struct row {
    const char* call;
    double expected;
  };
#define ROW(call, expected) row{#call, static_cast<double>(expected)},
  size_t next = 0;
  for (const auto& [call, expected] : {EXACT(ROW)}) EXPECT_EQ(out[next++], expected) << call;
  for (const auto& [call, expected] : {CLOSE(ROW)})
    EXPECT_NEAR(out[next++] / expected, 1, 1e-6) << call;
}

TEST(cuda_numbers, keep_their_types_on_the_host) {
  EXPECT_EQ(min(2.5F, 3.0F), 2.5F);
  EXPECT_EQ(max(size_t{1} << 40U, size_t{2}), size_t{1} << 40U);
  EXPECT_EQ(rsqrtf(4), 0.5F);
}

#if defined(WAVEMMA_MODEL)
TEST(cuda_numbers, have_minus_zero_below_zero) {
  EXPECT_EQ(__half_as_ushort(__hmax(CUDART_ZERO_FP16, CUDART_NEG_ZERO_FP16)), 0);
  EXPECT_EQ(__half_as_ushort(__hmin(CUDART_NEG_ZERO_FP16, CUDART_ZERO_FP16)), 0x8000);
}
#endif

}  // namespace
