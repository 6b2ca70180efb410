// The primitives on NVIDIA GPUs, from PTX.
#pragma once

#include <wavemma/target/primitives.hpp>

namespace wavemma::detail {

WAVEMMA_DEVICE int lane_index() {
  uint32_t lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return static_cast<int>(lane % lane_count);
}

WAVEMMA_DEVICE int lane_index_anew(bool /*to_store*/) { return lane_index(); }

WAVEMMA_DEVICE int thread_index() {
  return static_cast<int>((((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x);
}

WAVEMMA_DEVICE int wave_index() {
  return static_cast<int>(static_cast<uint32_t>(thread_index()) / lane_count);
}

WAVEMMA_DEVICE void workgroup_barrier(call_site /*site*/) { __syncthreads(); }
WAVEMMA_DEVICE void shared_barrier(call_site /*site*/) { __syncthreads(); }

// Not __syncwarp or __shfl_sync, which portable projects define as macros.
WAVEMMA_DEVICE void wave_barrier(call_site /*site*/) {
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

WAVEMMA_DEVICE uint32_t shuffle_word(uint32_t word, int source, int /*differing*/) {
  uint32_t result;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
               : "=r"(result)
               : "r"(word), "r"(source));
  return result;
}

WAVEMMA_DEVICE uint32_t exchange_word(uint32_t word, int bit) {
  uint32_t result;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;"
               : "=r"(result)
               : "r"(word), "r"(bit));
  return result;
}

WAVEMMA_DEVICE const void* wave_uniform(const void* address) { return address; }
WAVEMMA_DEVICE int wave_uniform(int number) { return number; }

WAVEMMA_DEVICE bool in_shared(const void* address) { return __isShared(address) != 0; }
WAVEMMA_DEVICE bool in_global(const void* address) { return __isGlobal(address) != 0; }

// nvcc turns a memcpy from memory into byte loads, so move its own vector types.
template <class Run>
using access_type = conditional<sizeof(Run) == 16, uint4,
                                conditional<sizeof(Run) == 8, uint2, unsigned_of<sizeof(Run)>>>;

template <class Run>
WAVEMMA_DEVICE Run read_run(const void* address) {
  const access_type<Run> bits = *static_cast<const access_type<Run>*>(address);
  return detail::bit_cast<Run>(bits);
}

template <class Run>
WAVEMMA_DEVICE void write_run(void* address, const Run& run) {
  *static_cast<access_type<Run>*>(address) = detail::bit_cast<access_type<Run>>(run);
}

WAVEMMA_DEVICE uint32_t zip_bytes(uint32_t first, uint32_t second, bool upper) {
  return __byte_perm(first, second, upper ? 0x7362 : 0x5140);
}

WAVEMMA_DEVICE uint32_t pair_up(half_of_word low, half_of_word high) {
  return __byte_perm(low.word, high.word,
                     (low.upper ? 0x32 : 0x10) | (high.upper ? 0x7600 : 0x5400));
}

WAVEMMA_DEVICE uint32_t shared_address(const void* address) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(address));
}

template <class Bits, int Rank, class Run>
WAVEMMA_DEVICE Run read_dealt(const void* address) {
  constexpr int words = sizeof(Run) / 4;
  constexpr bool transposes = dealing_load_of(this_target(), 8 * sizeof(Bits), Rank).op ==
                              dealing_load::opcode::ldmatrix_trans;
  const uint32_t at = shared_address(address);
  array<uint32_t, words> r;
#define WAVEMMA_LDMATRIX(form)                                                           \
  if constexpr (words == 4) {                                                            \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0,%1,%2,%3}, [%4];" \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])                        \
                 : "r"(at)                                                               \
                 : "memory");                                                            \
  } else if constexpr (words == 2) {                                                     \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2" form ".shared.b16 {%0,%1}, [%2];"       \
                 : "=r"(r[0]), "=r"(r[1])                                                \
                 : "r"(at)                                                               \
                 : "memory");                                                            \
  } else {                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1" form ".shared.b16 {%0}, [%1];"          \
                 : "=r"(r[0])                                                            \
                 : "r"(at)                                                               \
                 : "memory");                                                            \
  }
  if constexpr (transposes) {
    WAVEMMA_LDMATRIX(".trans")
  } else {
    WAVEMMA_LDMATRIX("")
  }
#undef WAVEMMA_LDMATRIX
  return detail::bit_cast<Run>(r);
}

/// What one ldmatrix reads of 16 rows of 16 bytes, by way of wmma.load. ptxas 13 gives a kernel
/// that has these all the registers that it can use, and otherwise often stops at 128.
WAVEMMA_DEVICE array<uint32_t, 2> read_as_wmma(const void* first, uint32_t pitch) {
  array<uint32_t, 2> r;
  asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.shared.u8 {%0,%1}, [%2], %3;"
               : "=r"(r[0]), "=r"(r[1])
               : "r"(shared_address(first)), "r"(pitch)
               : "memory");
  return r;
}

template <int Step, int Count>
WAVEMMA_DEVICE void start_copies(char* to, char* /*wave_start*/, const void* base,
                                 const array<uint32_t, Count>& offsets, uint32_t limit) {
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to + (i * Step))),
        "l"(__cvta_generic_to_global(base) + offsets[i]), "r"(offsets[i] < limit ? 16 : 0)
        : "memory");
  }
}

WAVEMMA_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending, int PerGroup>
WAVEMMA_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

template <class T>
WAVEMMA_DEVICE void atomic_add(T* address, T value) {
  atomicAdd(address, value);
}

template <class Bits, class Update>
WAVEMMA_DEVICE void atomic_update(Bits* address, Update update) {
  update_within_word(address, update, [](auto* word, auto expected, auto desired) {
    return atomicCAS(word, expected, desired);
  });
}

template <format F>
WAVEMMA_DEVICE uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c) {
  if constexpr (F == format::f16) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  } else {
    asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  }
  return c;
}

WAVEMMA_DEVICE bool vote(bool answer) { return __any_sync(~0U, answer) != 0; }

WAVEMMA_DEVICE float quick_log2(float x) { return __log2f(x); }
WAVEMMA_DEVICE float quick_inverse(float x) { return __fdividef(1, x); }
WAVEMMA_DEVICE float quick_exp2(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

template <bool Urgent>
WAVEMMA_DEVICE void set_urgent() {}
template <int Steps, int Reads, int Multiplies>
WAVEMMA_DEVICE void interleave() {}
template <int Multiplies, int Others>
WAVEMMA_DEVICE void overlap_arithmetic() {}

WAVEMMA_DEVICE void require_own_wave() {}

template <int Row, format A, format B, bool Narrow, class RA, class RB, class RC>
WAVEMMA_DEVICE RC issue([[maybe_unused]] const RA& a, [[maybe_unused]] const RB& b, const RC& c,
                        [[maybe_unused]] lane_scales scales) {
#if defined(WAVEMMA_NVIDIA_DEVICE)
  return instruction_row<Row>::template issue<A, B>(a, b, c, scales);
#else
  return c;  // A host pass never runs this.
#endif
}

}  // namespace wavemma::detail
