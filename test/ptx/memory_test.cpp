// Inline PTX that reaches memory, or other threads.
#include "ptx_harness.hpp"

namespace {

constexpr unsigned threads = 64;

__device__ unsigned in_shared(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__global__ void load_and_store(unsigned* data, int* bytes) {
  __shared__ uint4 tile[threads];
  unsigned* const own = data + (size_t{4} * threadIdx.x);
  unsigned base = 0;
  asm("{.reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t;}" : "=r"(base) : "l"(tile));
  uint4 v;
  asm("ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
      : "l"(own));
  asm volatile("st.shared::cta.v4.b32 [%0], {%4, %3, %2, %1};" ::"r"(base + (16 * threadIdx.x)),
               "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w)
               : "memory");
  asm volatile("bar.sync 0;" ::: "memory");
  const unsigned mirrored = base + (16 * (threads - threadIdx.x));
  asm volatile("ld.shared.v2.u32 {%0, %1}, [%2 + -16];" : "=r"(v.x), "=r"(v.y) : "r"(mirrored));
  asm volatile("ld.volatile.shared.u32 %0, [%1 + 2 * %2];" : "=r"(v.z) : "r"(mirrored), "n"(-4));
  asm volatile("ld.u32 %0, [%1];" : "=r"(v.w) : "l"(__cvta_shared_to_generic(mirrored - 4)));
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(own), "r"(v.x), "r"(v.y),
               "r"(v.z), "r"(v.w)
               : "memory");
  if (threadIdx.x != 0) return;
  asm volatile("ld.global.cg.s8 %0, [%2]; ld.global.u8 %1, [%2];"
               : "=r"(bytes[1]), "=r"(bytes[2])
               : "l"(bytes));
  asm volatile("st.global.u8 [%0 + 13], %1;" ::"l"(bytes), "r"(0x1234));
  bytes[4] = static_cast<int>(__isShared(tile) + (2 * __isShared(data)) + (4 * __isGlobal(data)));
}

TEST(Ptx, LoadsAndStores) {
  const managed<unsigned> data(size_t{4} * threads);
  const managed<int> bytes(5);
  for (unsigned i = 0; i < 4 * threads; ++i) data[i] = i;
  bytes[0] = 0x1F0;
  load_and_store<<<1, threads>>>(data.data(), bytes.data());
  finish();
  for (unsigned i = 0; i < 4 * threads; ++i) EXPECT_EQ(data[i], (4 * threads) - 1 - i);
  EXPECT_EQ(bytes[1], -16);
  EXPECT_EQ(bytes[2], 240);
  EXPECT_EQ(bytes[3], 0x3400);
  EXPECT_EQ(bytes[4], 5);
}

template <int Pending>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending));
}

// Thread t copies t % 17 of its 16 bytes. The odd threads then skip one copy, and zero another.
__global__ void copy(const uint4* from, uint4* first, uint4* second) {
  __shared__ uint4 tiles[2][threads];
  const unsigned t = threadIdx.x;
  tiles[1][t] = {7, 7, 7, 7};
  asm volatile(
      "cp.async.cg.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(in_shared(&tiles[0][t])),
      "l"(t % 17 == 0 ? nullptr : from + t), "n"(16), "r"(t % 17));
  asm volatile("cp.async.commit_group;");
  // Unless the address is opaque, ptxas 13.0 makes an illegal instruction of the copy with a
  // policy.
  const unsigned own = __shfl_sync(~0U, in_shared(&tiles[1][t]), static_cast<int>(t % 32));
  asm volatile(
      "{.reg .pred odd; .reg .b64 policy; setp.ne.b32 odd, %2, 0;"
      " createpolicy.fractional.L2::evict_first.b64 policy, 1.0;"
      " @!odd cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 8, policy;"
      " cp.async.ca.shared.global [%0 + 12], [%1 + 12], 4, odd;}" ::"r"(own),
      "l"(from + t), "r"(t % 2)
      : "memory");
  asm volatile("cp.async.commit_group;");
  wait_for_copies<1>();
  __syncthreads();
  first[t ^ 33U] = tiles[0][t ^ 33U];
  asm volatile("cp.async.wait_all;" ::: "memory");
  second[t] = tiles[1][t];
}

TEST(Ptx, AsynchronousCopies) {
  const managed<uint4> from(threads);
  const managed<uint4> first(threads);
  const managed<uint4> second(threads);
  for (unsigned t = 0; t < threads; ++t) from[t] = {~t, ~t - 1, ~t - 2, ~t - 3};
  copy<<<1, threads>>>(from.data(), first.data(), second.data());
  finish();
  for (unsigned t = 0; t < threads; ++t) {
    uint4 expected{0, 0, 0, 0};
    std::memcpy(&expected, &from[t], t % 17);
    EXPECT_EQ(std::memcmp(&first[t], &expected, 16), 0) << t;
    expected = t % 2 == 0 ? uint4{~t, ~t - 1, 7, ~t - 3} : uint4{7, 7, 7, 0};
    EXPECT_EQ(std::memcmp(&second[t], &expected, 16), 0) << t;
  }
}

__global__ void update(unsigned* words, unsigned* tickets) {
  __shared__ unsigned total;
  const unsigned t = threadIdx.x;
  if (t == 0) total = 0;
  __syncthreads();
  unsigned old = 0;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(words));
  asm volatile("red.global.add.u32 [%0], 1;" ::"l"(tickets + old));
  asm volatile("red.relaxed.sys.global.min.s32 [%0 + 4], %1;" ::"l"(words), "r"(0 - t));
  asm volatile("red.max.u32 [%0 + 8], %1;" ::"l"(words), "r"(t));
  asm volatile("red.global.or.b32 [%0 + 12], %1;" ::"l"(words), "r"(t));
  asm volatile("red.global.xor.b32 [%0 + 16], %1;" ::"l"(words), "r"(t == 5 ? 9 : 0));
  asm volatile("red.global.inc.u32 [%0 + 20], 9;" ::"l"(words));
  asm volatile("red.global.add.f32 [%0 + 24], 0.5;" ::"l"(words));
  asm volatile("red.global.add.noftz.f16x2 [%0 + 28], %1;" ::"l"(words), "r"(0x40003C00));
  asm volatile("atom.global.cas.b32 %0, [%1 + 32], 0, 6;" : "=r"(old) : "l"(words));
  asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(in_shared(&total)), "r"(old) : "memory");
  __syncthreads();
  if (t == 0) {
    asm volatile("atom.global.exch.b32 %0, [%1 + 36], %2;" : "=r"(old) : "l"(words), "r"(total));
  }
}

TEST(Ptx, AtomicsActOnce) {
  const managed<unsigned> words(10);
  const managed<unsigned> tickets(size_t{2} * threads);
  update<<<1, threads>>>(words.data(), tickets.data());
  finish();
  const unsigned expected[] = {64, 0U - 63, 63, 63, 9, 4, 0x42000000, 0x58005400, 6, 63 * 6};
  for (size_t i = 0; i < 10; ++i) EXPECT_EQ(words[i], expected[i]) << i;
  for (unsigned t = 0; t < threads; ++t) EXPECT_EQ(tickets[t], 1U) << t;
}

// The first warp waits for the second, whose plain store the model must see as ordered. So is the
// reset of the flag.
__global__ void hand_over(unsigned* words) {
  if (threadIdx.x == 32) {
    words[1] = 42;
    asm volatile("st.release.gpu.global.u32 [%0 + 12], 1;" ::"l"(words) : "memory");
    asm volatile("fence.acq_rel.gpu; red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(words));
  }
  if (threadIdx.x != 0) return;
  for (unsigned flag = 0; flag == 0;) {
    asm volatile("nanosleep.u32 20; ld.global.acquire.gpu.b32 %0, [%1];"
                 : "=r"(flag)
                 : "l"(words)
                 : "memory");
  }
  asm volatile("fence.acq_rel.gpu; membar.cta;");
  words[2] = words[1];
  words[0] = 0;
}

TEST(Ptx, AFlagOrdersAccesses) {
  const managed<unsigned> words(4);
  hand_over<<<1, threads>>>(words.data());
  finish();
  EXPECT_EQ(words[2], 42U);
  EXPECT_EQ(words[3], 1U);
}

// The first warp waits for both halves of a flag, and copies with their halves swapped.
__global__ void move_128_bits(unsigned __int128* data) {
  if (threadIdx.x == 32) {
    asm volatile("st.global.L1::no_allocate.b128 [%0 + 16], %1;" ::"l"(data), "q"(data[4])
                 : "memory");
    asm volatile("{.reg .b128 x; mov.b128 x, {%1, %2}; st.release.gpu.b128 [%0], x;}" ::"l"(data),
                 "l"(3ULL), "l"(5ULL)
                 : "memory");
  }
  if (threadIdx.x != 0) return;
  unsigned __int128 flag = 0;
  while (flag == 0) {
    asm volatile("ld.acquire.gpu.b128 %0, [%1];" : "=q"(flag) : "l"(data) : "memory");
  }
  data[2] = flag;
  asm volatile(
      "{.reg .b128 x<2>; .reg .b64 low, high; ld.global.b128 x0, [%0 + 16]; mov.b128 x1, x0;"
      " mov.b128 {low, high}, x1; mov.b128 x0, {high, low};"
      " st.relaxed.sys.global.b128 [%0 + 48], x0;}" ::"l"(data)
      : "memory");
}

TEST(Ptx, RegistersOf128Bits) {
  const managed<unsigned long long> words(10);
  words[8] = 7;
  words[9] = ~7ULL;
  move_128_bits<<<1, threads>>>(reinterpret_cast<unsigned __int128*>(words.data()));
  finish();
  const unsigned long long expected[] = {3, 5, 7, ~7ULL, 3, 5, ~7ULL, 7};
  for (size_t i = 0; i < 8; ++i) EXPECT_EQ(words[i], expected[i]) << i;
}

constexpr size_t answers = 13;

__global__ void talk(unsigned* out) {
  const unsigned t = (threadIdx.y * blockDim.x) + threadIdx.x;
  out += t * answers;
  asm("mov.u32 %0, %%laneid;" : "=r"(*out++));
  asm("mov.u32 %0, %lanemask_lt;" : "=r"(*out++));
  asm("mov.u32 %0, %%tid.y;" : "=r"(*out++));
  asm("mov.u32 %0, %%ntid.x;" : "=r"(*out++));
  asm volatile("shfl.sync.bfly.b32 %0, %1, 5, 0x1f, 0xffffffff;" : "=r"(*out++) : "r"(t));
  asm volatile("shfl.sync.idx.b32 %0, %1, 2, 0x181f, -1;" : "=r"(*out++) : "r"(t));
  asm volatile("shfl.sync.down.b32 %0, %1, 3, 0x181f, -1;" : "=r"(*out++) : "r"(t));
  asm volatile("{.reg .pred p; shfl.sync.up.b32 %0|p, %1, 3, 0, -1; @!p mov.u32 %0, 99;}"
               : "=r"(*out++)
               : "r"(t));
  asm volatile("{.reg .pred p; setp.lt.u32 p, %1, 35; vote.sync.ballot.b32 %0, !p, -1;}"
               : "=r"(*out++)
               : "r"(t));
  asm volatile(
      "{.reg .pred p; setp.lt.u32 p, %1, 35; vote.sync.all.pred p, p, -1;"
      " selp.u32 %0, 1, 0, p;}"
      : "=r"(*out++)
      : "r"(t));
  asm volatile("{.reg .pred p; setp.lt.u32 p, %1, 35; bar.red.popc.u32 %0, 0, p;}"
               : "=r"(*out++)
               : "r"(t));
  asm volatile("redux.sync.add.u32 %0, %1, -1; bar.warp.sync -1;" : "=r"(*out++) : "r"(t));
  if (t % 32 < 3) asm volatile("redux.sync.max.s32 %0, %1, 7;" : "=r"(*out) : "r"(t));
}

TEST(Ptx, ThreadsTalk) {
  const managed<unsigned> out(threads * answers);
  talk<<<1, dim3(16, threads / 16)>>>(out.data());
  finish();
  for (unsigned t = 0; t < threads; ++t) {
    const unsigned lane = t % 32;
    const unsigned first = t - lane;
    // clang-format off
    const unsigned expected[answers] = {
        lane, (1U << lane) - 1, t / 16, 16,
        t ^ 5U, (t & ~7U) + 2, t % 8 < 5 ? t + 3 : t, lane < 3 ? 99 : t - 3,
        t < 32 ? 0 : ~7U, t < 32 ? 1U : 0U, 35, (32 * first) + 496, lane < 3 ? first + 2 : 0};
    // clang-format on
    for (size_t i = 0; i < answers; ++i) {
      EXPECT_EQ(out[(t * answers) + i], expected[i]) << "thread " << t << ", answer " << i;
    }
  }
}

}  // namespace
