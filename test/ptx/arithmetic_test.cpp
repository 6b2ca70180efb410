// Inline PTX that one thread runs. The values come from the PTX manual's definitions, and nvcc
// builds this file too, so that an NVIDIA GPU can confirm them.
#include "ptx_harness.hpp"

namespace {

struct outcome {
  int line;
  unsigned long long got;
  unsigned long long expected;
};

using type_h = unsigned short;
using type_r = unsigned;
using type_l = unsigned long long;

// `zero` keeps the compiler from working the result out.
#define CHECK_ALL(out, in, expected, ptx, a, b, c, ...)                       \
  {                                                                           \
    type_##out d;                                                             \
    asm("{" ptx ";}"                                                          \
        : "=" #out(d)                                                         \
        : #in(type_##in(0LL + (a) + zero)), #in(type_##in(0LL + (b) + zero)), \
          #in(type_##in(0LL + (c) + zero)));                                  \
    *next++ = {__LINE__, d, type_##out(expected)};                            \
  }
#define CHECK(out, in, expected, ptx, ...) CHECK_ALL(out, in, expected, ptx, __VA_ARGS__, 0, 0, 0)
#define ONE(expected, name, ...) CHECK(r, r, expected, name " %0, %1", __VA_ARGS__)
#define TWO(expected, name, ...) CHECK(r, r, expected, name " %0, %1, %2", __VA_ARGS__)
#define THREE(expected, name, ...) CHECK(r, r, expected, name " %0, %1, %2, %3", __VA_ARGS__)
#define HOLDS(expected, name, ...) \
  CHECK(r, r, expected, ".reg .pred p; " name " p, %1, %2; selp.u32 %0, 1, 0, p", __VA_ARGS__)

__device__ unsigned f(float value) { return __float_as_uint(value); }
constexpr unsigned not_a_number = 0x7FC00000;
constexpr unsigned infinity = 0x7F800000;

// clang-format off
__global__ void integers(outcome* next, unsigned zero) {
  TWO(1, "add.s32", 0xFFFFFFFF, 2)
  TWO(0x7FFFFFFF, "add.sat.s32", 0x7FFFFFF0, 99)
  TWO(0x80000000, "sub.sat.s32", 0x80000001, 2)
  TWO(-3, "sub.u32", 2, 5)
  TWO(-6, "mul.lo.s32", -2, 3)
  TWO(-1, "mul.hi.s32", -2, 3)
  TWO(2, "mul.hi.u32", -2, 3)
  CHECK(l, l, -1LL, "mul.hi.s64 %0, %1, %2", -2LL, 3)
  CHECK(l, r, -6LL, "mul.wide.s32 %0, %1, %2", -2, 3)
  CHECK(r, h, 0xFFFE0001, "mul.wide.u16 %0, %1, %2", 0xFFFF, 0xFFFF)
  CHECK(l, r, 0x300000001, "mad.wide.u32 %0, %1, %2, 4", -1, 3)
  THREE(1, "mad.lo.s32", -2, 3, 7)
  THREE(9, "mad.hi.u32", -2, 3, 7)
  TWO(-3, "div.s32", -7, 2)
  TWO(7, "div.s32", -7, -1)
  TWO(0, "div.u32", 7, -1)
  TWO(3, "rem.u32", 17, 7)
  ONE(5, "abs.s32", -5)
  ONE(5, "neg.s32", -5)
  TWO(-5, "min.s32", -5, 3)
  TWO(-5, "max.u32", -5, 3)
  THREE(-1 + 4 + 9 + 16 + 100, "dp4a.s32.s32", 0x040302FF, 0x04030201, 100)
  THREE(-255 + 4, "dp4a.u32.s32", 0x02FF, 0x02FF, 0)
  THREE(-3 + 8, "dp2a.hi.s32.s32", 0x0002FFFF, 0x04030201, 0)
  THREE(-1 + 4, "dp2a.lo.s32.s32", 0x0002FFFF, 0x04030201, 0)
  TWO(8, "and.b32", 12, 10)
  TWO(14, "or.b32", 12, 10)
  TWO(6, "xor.b32", 12, 10)
  ONE(~12, "not.b32", 12)
  ONE(0, "cnot.b32", 12)
  CHECK(r, r, 0x64056407, "lop3.b32 %0, %1, %2, %3, (0xf0 & 0xcc) | 0xaa", 0x12345677 + 0x10000, 0x000F000F, 0x64006400)
  CHECK(r, r, 0x1B1B, "lop3.b32 %0, %1, %2, %3, 0x1B; and.b32 %0, %0, 0xFFFF", 0xF0F0, 0xCCCC, 0xAAAA)
  THREE(0x88114455, "prmt.b32", 0x44332211, 0x88776655, 0x7034)
  THREE(0xFF0022FF, "prmt.b32", 0x44332211, 0x88776655, 0xF81F)
  THREE(0x55443322, "prmt.b32.f4e", 0x44332211, 0x88776655, 1)
  THREE(0x77881122, "prmt.b32.b4e", 0x44332211, 0x88776655, 1)
  THREE(0x33333333, "prmt.b32.rc8", 0x44332211, 0x88776655, 2)
  THREE(0x44332222, "prmt.b32.ecl", 0x44332211, 0x88776655, 1)
  THREE(0x33332211, "prmt.b32.ecr", 0x44332211, 0x88776655, 2)
  THREE(0x44334433, "prmt.b32.rc16", 0x44332211, 0x88776655, 3)
  TWO(0x30, "shl.b32", 3, 4)
  TWO(0, "shl.b32", 3, 32)
  TWO(-1, "shr.s32", -3, 40)
  TWO(0, "shr.u32", -3, 32)
  TWO(15, "shr.b32", -3, 28)
  THREE(0x3344AABB, "shf.l.wrap.b32", 0xAABBCCDD, 0x11223344, 48)
  THREE(0xAABBCCDD, "shf.l.clamp.b32", 0xAABBCCDD, 0x11223344, 48)
  THREE(0x44AABBCC, "shf.r.wrap.b32", 0xAABBCCDD, 0x11223344, 40)
  THREE(0x11223344, "shf.r.clamp.b32", 0xAABBCCDD, 0x11223344, 40)
  THREE(0xC, "bfe.u32", 0xABCD, 4, 4)
  THREE(-4, "bfe.s32", 0xABCD, 4, 4)
  THREE(-8, "bfe.s32", 0x80000000, 28, 9)
  THREE(0, "bfe.s32", -1, 4, 0)
  CHECK(r, r, 0xAB5D, "bfi.b32 %0, %1, %2, %3, 4", 0xF5, 0xABCD, 4)
  ONE(4, "bfind.u32", 17)
  ONE(-1, "bfind.s32", -1)
  ONE(3, "popc.b32", 11)
  ONE(32, "clz.b32", 0)
  CHECK(r, l, 60, "clz.b64 %0, %1", 11)
  ONE(0xD0000000, "brev.b32", 11)
}

__global__ void floats(outcome* next, unsigned zero) {
  TWO(f(3.5F), "add.f32", f(1.5F), f(2))
  TWO(f(-0.5F), "sub.rn.f32", f(1.5F), f(2))
  TWO(f(1), "add.sat.f32", f(1.5F), f(2))
  TWO(0, "mul.sat.f32", not_a_number, f(2))
  TWO(2, "add.f32", 1, 1)
  TWO(0, "add.ftz.f32", 1, 1)
  TWO(0x80000000, "mul.ftz.f32", 0x80800000, f(0.5F))
  // (1 + 2^-12)^2 has a last term of 2^-24, which only a fused product keeps.
  THREE(f(0x1p-24F), "fma.rn.f32", f(0x1.001p0F), f(0x1.001p0F), f(-0x1.002p0F))
  CHECK(r, r, 0, "mul.rn.f32 %0, %1, %1; add.rn.f32 %0, %0, %2", f(0x1.001p0F), f(-0x1.002p0F))
  TWO(f(0.75F), "div.rn.f32", f(1.5F), f(2))
  TWO(f(-2), "copysign.f32", f(-1), f(2))
  TWO(f(2), "max.f32", not_a_number, f(2))
  TWO(f(2), "min.f32", f(2), not_a_number)
  TWO(0x80000000, "min.f32", 0, 0x80000000)
  CHECK(r, r, 1, ".reg .pred p; max.NaN.f32 %0, %1, %2; setp.nan.f32 p, %0, %0; selp.u32 %0, 1, 0, p", not_a_number, 0)
  ONE(f(8), "ex2.approx.ftz.f32", f(3))
  ONE(f(0x1p-130F), "ex2.approx.f32", f(-130))
  ONE(f(3), "lg2.approx.f32", f(8))
  ONE(f(1), "tanh.approx.f32", infinity)
  ONE(f(0.25F), "rcp.approx.ftz.f32", f(4))
  ONE(f(0.25F), "rcp.rn.f32", f(4))
  ONE(f(0.5F), "rsqrt.approx.ftz.f32", f(4))
  ONE(f(3), "sqrt.rn.f32", f(9))
  CHECK(r, r, f(4), "fma.rn.f32 %0, %1, 0f40000000, -2.0", f(3))
  CHECK(l, l, 0x4010000000000000, "fma.rn.f64 %0, %1, 0d4000000000000000, -2.0", 0x4008000000000000)

  // In f16, 1 is 3C00 and 2 is 4000. In bf16, 1 is 3F80.
  TWO(0x42004000, "add.f16x2", 0x40003C00, 0x3C003C00)
  TWO(0x3C00BC00, "sub.f16x2", 0x40003C00, 0x3C004000)
  TWO(0x4400C000, "mul.rn.f16x2", 0x4000BC00, 0x40004000)
  THREE(0x45000000, "fma.rn.relu.f16x2", 0x4000BC00, 0x40004000, 0x3C003C00)
  // Each product is a tie, which the small term breaks.
  THREE(0x3FC13FC2, "fma.rn.bf16x2", 0x3F813F81, 0x3FC03FC0, 0x8D000D00)
#if !defined(__HIP__)  // Each is one instruction there, which an emulator does in the host's f32.
  THREE(0x3E013E02, "fma.rn.f16x2", 0x3C013C01, 0x3E003E00, 0x80010001)
  ONE(0, "ex2.approx.ftz.f32", f(-130))
#endif
  TWO(0x40004000, "max.f16x2", 0x4000BC00, 0x7E004000)
  TWO(0x3F80BF80, "min.bf16x2", 0x4000BF80, 0x3F804000)
  ONE(0xC0003C00, "neg.f16x2", 0x4000BC00)
  ONE(0x40003F80, "abs.bf16x2", 0x4000BF80)
  ONE(0x44003800, "ex2.approx.f16x2", 0x4000BC00)
  TWO(0x3C000000, "set.gt.f16x2.f16x2", 0x40003C00, 0x3C003C00)
  CHECK(h, h, 0, "add.ftz.f16 %0, %1, %2", 1, 1)
}

__global__ void conversions(outcome* next, unsigned zero) {
  CHECK(l, r, -2LL, "cvt.s64.s32 %0, %1", -2)
  CHECK(l, r, 0xFFFFFFFE, "cvt.u64.u32 %0, %1", -2)
  CHECK(r, l, 7, "cvt.u32.u64 %0, %1", 0x500000007)
  ONE(-128, "cvt.s32.s8", 0x180)
  ONE(255, "cvt.sat.u8.s32", 300)
  ONE(2, "cvt.rni.s32.f32", f(2.5F))
  ONE(-2, "cvt.rzi.s32.f32", f(-2.9F))
  ONE(-3, "cvt.rmi.s32.f32", f(-2.1F))
  ONE(3, "cvt.rpi.u32.f32", f(2.1F))
  ONE(127, "cvt.rni.sat.s8.f32", f(300))
  ONE(0, "cvt.rni.s32.f32", not_a_number)
  ONE(f(-3), "cvt.rmi.f32.f32", f(-2.1F))
  ONE(f(1), "cvt.sat.f32.f32", f(2.1F))
  ONE(f(0x1p25F), "cvt.rn.f32.s32", 0x1FFFFFF)
  ONE(f(0x1.fffffep24F), "cvt.rz.f32.s32", 0x1FFFFFF)
  CHECK(h, r, 0x3C00, "cvt.rn.f16.f32 %0, %1", f(0x1.002p0F))
  CHECK(h, r, 0x3C01, "cvt.rp.f16.f32 %0, %1", f(0x1.0001p0F))
  CHECK(h, r, 0xBC01, "cvt.rm.f16.f32 %0, %1", f(-0x1.0001p0F))
  CHECK(h, r, 0x0001, "cvt.rp.f16.f32 %0, %1", f(1e-20F))
  CHECK(h, r, 0x7BFF, "cvt.rz.f16.f32 %0, %1", f(1e6F))
  CHECK(h, r, 0x7C00, "cvt.rz.f16.f32 %0, %1", infinity)
  CHECK(h, r, 0x7BFF, "cvt.rn.satfinite.f16.f32 %0, %1", infinity)
  CHECK(r, h, f(-2), "cvt.f32.f16 %0, %1", 0xC000)
  TWO(0x3C00C000, "cvt.rn.f16x2.f32", f(1), f(-2))
  TWO(0x3F800000, "cvt.rn.relu.bf16x2.f32", f(1), f(-2))
  TWO(0x3F80BF80, "cvt.rz.bf16x2.f32", 0x3F80FFFF, 0xBF80FFFF)
  ONE(0xBF802000, "cvt.rna.tf32.f32", 0xBF801000)
  THREE(0x5566807F, "cvt.pack.sat.s8.s32.b32", -300, 300, 0x33445566)
  THREE(0x445566F0, "cvt.pack.sat.u4.s32.b32", 300, -1, 0x33445566)
  TWO(0x0005FFFF, "cvt.pack.sat.u16.s32", 5, 70000)
#if HAS_FP8
  CHECK(h, r, 0x38FE, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2", f(1), 0x80000000 | infinity)
  CHECK(h, r, 0x7B3C, "cvt.rn.satfinite.e5m2x2.f16x2 %0, %1", 0x7C003C00)
  CHECK(r, h, 0x3C00DF00, "cvt.rn.f16x2.e4m3x2 %0, %1", 0x38FE)
#endif
}

__global__ void statements(outcome* next, unsigned zero) {
  HOLDS(1, "setp.lt.s32", -1, 0)
  HOLDS(0, "setp.lo.u32", -1, 0)
  HOLDS(0, "setp.ne.f32", not_a_number, 0)
  HOLDS(1, "setp.ltu.f32", not_a_number, 0)
  TWO(-1, "set.ge.u32.f32", f(1), f(1))
  CHECK(r, r, 5, "slct.b32.s32 %0, %1, %2, %3", 4, 5, -1)
  CHECK(r, r, 2, ".reg .pred p, q, c; setp.eq.b32 c, %3, 0; setp.lt.and.s32 p|q, %1, %2, !c;"
                 "mov.u32 %0, 0; @p add.u32 %0, %0, 1; @q add.u32 %0, %0, 2", 5, 4, 1)
  CHECK(r, r, 0x56781234, ".reg .b16 lo, hi; mov.b32 {lo, hi}, %1; mov.b32 %0, {hi, lo}", 0x12345678)
  CHECK(l, r, 0x2FFFFFFFF, "mov.b64 %0, {%1, %2}", -1, 2)
  CHECK(r, l, 2, "mov.b64 {_, %0}, %1", 0x2FFFFFFFF)
  // An inner register hides an outer one.
  CHECK(r, r, 4, ".reg .u32 t<2>; mov.u32 t1, %1; {.reg .u32 t1; mov.u32 t1, 9;} /* ; */ // }\n mov.u32 %0, t1", 4)
  CHECK(r, r, 10, ".reg .pred p; .reg .u32 i; mov.u32 i, %1; mov.u32 %0, 0;\n"
                  "again: add.u32 %0, %0, i; sub.u32 i, i, 1; setp.eq.u32 p, i, 0; @!p bra again", 4)
  CHECK(r, r, 8 + 5 + 32, "add.u32 %0, %1, 010 + 0b101 + WARP_SZ", 0)

  // An operand is evaluated once. This one is no "+r", which nvcc evaluates twice.
  unsigned pair[] = {0, 4};
  int index = 0;
  asm("add.u32 %0, %1, %1; add.u32 %0, %0, 3;" : "=r"(pair[index++]) : "r"(3 + zero));
  *next++ = {__LINE__, pair[0] + (100U * index), 109};
  asm("add.u32 %0, %1, %2;" : "=r"(pair[1]) : "n"(-2), "r"(pair[0]));
  *next++ = {__LINE__, pair[1], 7};
  float pinned = __uint_as_float(f(2) + zero + threadIdx.x);
  asm volatile("" : "+f"(pinned), "+r"(pair[1])::"memory");
  *next++ = {__LINE__, f(pinned) + pair[1], f(2) + 7};
}
// clang-format on

void check(void (*kernel)(outcome*, unsigned)) {
  const managed<outcome> outcomes(100);
  kernel<<<1, 1>>>(outcomes.data(), 0U);
  finish();
  EXPECT_NE(outcomes[0].line, 0);
  for (size_t i = 0; outcomes[i].line != 0; ++i) {
    EXPECT_EQ(outcomes[i].got, outcomes[i].expected)
        << "line " << outcomes[i].line << " gave " << std::hex << outcomes[i].got;
  }
}

TEST(Ptx, Integers) { check(integers); }
TEST(Ptx, Floats) { check(floats); }
TEST(Ptx, Conversions) { check(conversions); }
TEST(Ptx, Statements) { check(statements); }

}  // namespace
