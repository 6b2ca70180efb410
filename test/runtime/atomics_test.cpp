// Atomics, and the arithmetic that the C library lacks.
#include "harness.hpp"

namespace {

struct totals {
  int sum, least, most;
  unsigned ors, wrapped, swapped;
  unsigned long long wide;
  float real;
  double precise;
};

__global__ void accumulate(totals* all) {
  const int t = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&all->sum, 3);
  atomicSub(&all->sum, 1);
  atomicMin(&all->least, -t);
  atomicMax(&all->most, t);
  atomicOr(&all->ors, 1U << (t % 20));
  atomicInc(&all->wrapped, 999U);
  atomicAdd(&all->wide, 1ULL << 32);
  atomicAdd(&all->real, 0.5F);
  atomicAdd(&all->precise, 0.25);
  if (threadIdx.x != 0) return;
  for (unsigned seen = 0, expected = 1; seen != expected;) {
    expected = seen;
    seen = atomicCAS(&all->swapped, expected, expected + 1);
  }
}

TEST(atomics, lose_no_update) {
  constexpr int blocks = 256;
  constexpr int count = blocks * 64;
  const buffer<totals> out(1);
  accumulate<<<blocks, 64>>>(out.get());
  const totals all = out.read()[0];
  EXPECT_EQ(all.sum, 2 * count);
  EXPECT_EQ(all.least, 1 - count);
  EXPECT_EQ(all.most, count - 1);
  EXPECT_EQ(all.ors, 0xFFFFFU);
  EXPECT_EQ(all.wrapped, count % 1000U);
  EXPECT_EQ(all.swapped, unsigned{blocks});
  EXPECT_EQ(all.wide, (1ULL << 32) * count);
  EXPECT_EQ(all.real, count / 2);
  EXPECT_EQ(all.precise, count / 4);
}

__global__ void wait_for_a_later_wave(int* slots) {
  if (threadIdx.x == 0) {
    while (atomicAdd(&slots[0], 0) == 0) {
    }
    __threadfence();
    slots[2] = atomicAdd(&slots[1], 0);
  } else if (threadIdx.x == 64) {
    slots[1] = 42;
    __threadfence();
    atomicExch(&slots[0], 1);
  }
}

TEST(atomics, a_polling_loop_ends) {
  const buffer<int> slots(3);
  wait_for_a_later_wave<<<1, 128>>>(slots.get());
  EXPECT_EQ(slots.read()[2], 42);
}

// `one` is 1, and keeps the compiler from folding the calls.
#define INTRINSICS(X)                                              \
  X(min(-3 * one, 2), -3)                                          \
  X(max(2.5F * real, 1.0F), 2.5)                                   \
  X(rsqrtf(16 * real), 0.25)                                       \
  X(__expf(real - 1), 1)                                           \
  X(std::expf(real - 1), 1)                                        \
  X(std::sqrtf(16 * real), 4)                                      \
  X(__fdividef(3 * real, 4), 0.75)                                 \
  X(__saturatef(3 * real), 1)                                      \
  X(__float2int_rn(2.5F * real), 2)                                \
  X(__float2int_rd(-2.5F * real), -3)                              \
  X(__float_as_uint(real), 0x3F800000)                             \
  X(__popc(0xF0F0 * one), 8)                                       \
  X(__clz(one), 31)                                                \
  X(__clz(one - 1), 32)                                            \
  X(__ffs(8 * one), 4)                                             \
  X(__brev(6 * one), 0x60000000)                                   \
  X(__byte_perm(0x33221100 * one, 0x77665544, 0x1740), 0x11774400) \
  X(__funnelshift_l(0x80000000U * one, 1, 4), 0x18)                \
  X(__funnelshift_r(0x10 * one, 1, 4), 0x10000001)                 \
  X(__umulhi(0x80000000U * one, 6), 3)                             \
  X(__mul24(-3 * one, 0x1000005), -15)                             \
  X(make_float4(1, 2, 3 * real, 4).z, 3)

__global__ void evaluate(double* out, int one, float real) {
#define STORE(call, expected) *out++ = static_cast<double>(call);
  INTRINSICS(STORE)
}

TEST(intrinsics, give_their_documented_values) {
  const buffer<double> out(32);
  evaluate<<<1, 1>>>(out.get(), 1, 1.0F);
  const std::vector<double> values = out.read();
  size_t next = 0;
#define COMPARE(call, expected) EXPECT_NEAR(values.at(next++), expected, 1e-6) << #call;
  INTRINSICS(COMPARE)
}

static_assert(alignof(float4) == 16 && alignof(short2) == 4 && sizeof(int3) == 12);

}  // namespace
