// TMA, mbarrier, clusters and wgmma, from PTX. Only code for sm_90a calls the device functions.
#pragma once

#include <wavemma/target/bulk_primitives.hpp>
#include <wavemma/target/nvidia.hpp>

namespace wavemma::detail {

#if !defined(__CUDACC_RTC__)
// Looked up at run time, so that programs need not link the driver's library.
inline bool encode_tensor_map(tensor_map& map, const tensor_shape& shape) {
  using encoder =
      int (*)(tensor_map*, int type, uint32_t rank, const void* data, const size_t* size,
              const size_t* strides, const uint32_t* box, const uint32_t* steps, int interleave,
              int swizzle, int l2_promotion, int fill);
  static const auto encode = [] {
    void* found = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault,
                                     nullptr);
#elif CUDART_VERSION >= 12000
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &found, cudaEnableDefault, nullptr);
#endif
    return reinterpret_cast<encoder>(found);
  }();
  const size_t size[] = {static_cast<size_t>(shape.size.col), static_cast<size_t>(shape.size.row),
                         static_cast<size_t>(shape.batches)};
  const size_t strides[] = {shape.row_bytes, shape.batch_bytes};
  const uint32_t box[] = {static_cast<uint32_t>(shape.box.col),
                          static_cast<uint32_t>(shape.box.row), 1};
  const uint32_t steps[] = {1, 1, 1};
  // The driver's codes for unsigned integers of each size, and for swizzles of 32 to 128 bytes.
  const int type = shape.element_bytes / 2;
  const int swizzle = log2_of(shape.box.col * shape.element_bytes / 16);
  // Its codes for L2 fetches of 256 and 128 bytes. The longer pays for a matrix that streams from
  // DRAM, and costs an H100 1% on one that its cache can hold.
  const int fetch = shape.size.row * shape.row_bytes * shape.batches > (48U << 20) ? 3 : 2;
  return encode != nullptr &&
         encode(&map, type, 3, shape.data, size, strides, box, steps, 0, swizzle, fetch, 0) == 0;
}
#endif

template <class T>
WAVEMMA_DEVICE T& at_kept_address(T& memory) {
  return *static_cast<T*>(__cvta_shared_to_generic(shuffle_word(shared_address(&memory), 0, 0)));
}

WAVEMMA_DEVICE int cluster_size() {
  int size;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  return size;
}

WAVEMMA_DEVICE int cluster_rank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

WAVEMMA_DEVICE void cluster_barrier() {
  asm volatile(
      "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; "
      "barrier.cluster.wait;" ::
          : "memory");
}

WAVEMMA_DEVICE void set_up(phase_barrier& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
               "r"(arrivals)
               : "memory");
}

WAVEMMA_DEVICE barrier_address address_in(phase_barrier& barrier, int rank) {
  barrier_address there;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(there)
      : "r"(shared_address(&barrier)), "r"(rank));
  return there;
}

WAVEMMA_DEVICE void arrive(barrier_address barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

WAVEMMA_DEVICE void arrive_expecting(phase_barrier& barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
      "r"(bytes)
      : "memory");
}

WAVEMMA_DEVICE void wait_for_phase(phase_barrier& barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
      "@!over bra again; }" ::"r"(shared_address(&barrier)),
      "r"(parity)
      : "memory");
}

WAVEMMA_DEVICE void prefetch(const tensor_map& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

WAVEMMA_DEVICE void copy_box(void* to, const tensor_map& map, coord at, int batch,
                             phase_barrier& barrier, bool to_all) {
#define WAVEMMA_COPY_BOX(form, mask)                                                              \
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" form \
               " [%0], [%1, {%2, %3, %4}], [%5]" mask ";" ::"r"(shared_address(to)),              \
               "l"(&map), "r"(at.col), "r"(at.row), "r"(batch), "r"(shared_address(&barrier)),    \
               "h"(static_cast<uint16_t>((1 << cluster_size()) - 1))                              \
               : "memory")
  if (to_all) {
    WAVEMMA_COPY_BOX(".multicast::cluster", ", %6");
  } else {
    WAVEMMA_COPY_BOX("", "");
  }
#undef WAVEMMA_COPY_BOX
}

WAVEMMA_DEVICE void store_box(const tensor_map& map, coord at, int batch, const void* from) {
  asm volatile(
      "{ .reg .pred first; elect.sync _|first, 0xffffffff;\n"
      "@first cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
      "cp.async.bulk.commit_group; }" ::"l"(&map),
      "r"(at.col), "r"(at.row), "r"(batch), "r"(shared_address(from))
      : "memory");
}

template <int Pending>
WAVEMMA_DEVICE void wait_for_box_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

template <int PerLane>
WAVEMMA_DEVICE void limit_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(PerLane));
}

template <int PerLane>
WAVEMMA_DEVICE void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(PerLane));
}

WAVEMMA_DEVICE void begin_group_mma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
WAVEMMA_DEVICE void commit_group_mma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
WAVEMMA_DEVICE void wait_for_group_mma() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

template <int Count, class Sum>
WAVEMMA_DEVICE void pin_sums(Sum* sums) {
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) {
    if constexpr (is_same<Sum, float>) {
      asm volatile("" : "+f"(sums[i])::"memory");
    } else {
      asm volatile("" : "+r"(sums[i])::"memory");
    }
  }
}

WAVEMMA_DEVICE void publish_to_bulk_units() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The address, the distances to the next panel and to the next 8 rows, and the 128-byte swizzle.
WAVEMMA_DEVICE wide_uint descriptor_of(shared_operand operand) {
  const uint32_t low = ((shared_address(operand.tile) & 0x3FFFF) >> 4) + (operand.offset >> 4) +
                       (operand.panel_bytes >> 4 << 16);
  return low | wide_uint{1024 >> 4} << 32 | wide_uint{1} << 62;
}

// An asm statement must spell out each register.
// clang-format off
#define WAVEMMA_LIST_64 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15" \
  ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define WAVEMMA_LIST_128 WAVEMMA_LIST_64 \
  ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
  ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define WAVEMMA_LIST_256 WAVEMMA_LIST_128 \
  ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79" \
  ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95" \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define WAVEMMA_SUMS_8(c, i) c(sums[i]), c(sums[(i) + 1]), c(sums[(i) + 2]), c(sums[(i) + 3])
#define WAVEMMA_SUMS_32(c, i) \
  WAVEMMA_SUMS_8(c, i), WAVEMMA_SUMS_8(c, (i) + 4), WAVEMMA_SUMS_8(c, (i) + 8), WAVEMMA_SUMS_8(c, (i) + 12)
#define WAVEMMA_SUMS_64(c, i) WAVEMMA_SUMS_32(c, i), WAVEMMA_SUMS_32(c, (i) + 16)
#define WAVEMMA_SUMS_128(c, i) WAVEMMA_SUMS_64(c, i), WAVEMMA_SUMS_64(c, (i) + 32)
#define WAVEMMA_SUMS_256(c, i) WAVEMMA_SUMS_128(c, i), WAVEMMA_SUMS_128(c, (i) + 64)

// The last operands: none for integers; signs for floats; transposes too for 16-bit ones.
#define WAVEMMA_TAIL_integer(ta, tb) ""
#define WAVEMMA_TAIL_float(ta, tb) ", 1, 1"
#define WAVEMMA_TAIL_half(ta, tb) ", 1, 1, %" #ta ", %" #tb

#define WAVEMMA_WIDTH(n, da, db, add, ta, tb, types, c, tail)                                     \
  if constexpr (N == (n)) {                                                                       \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #add ", 0;\n"                             \
                 "wgmma.mma_async.sync.aligned.m64n" #n types " {" WAVEMMA_LIST_##n "}, %" #da    \
                 ", %" #db ", add" WAVEMMA_TAIL_##tail(ta, tb) "; }"                              \
                 : WAVEMMA_SUMS_##n(c, 0)                                                         \
                 : "l"(descriptor_of(a)), "l"(descriptor_of(b)), "r"(int{accumulate}),            \
                   "n"(int{StridedA}), "n"(int{StridedB}));                                       \
  }
#define WAVEMMA_WGMMA(fa, fb, ...)                              \
  if constexpr (A == format::fa && B == format::fb) {           \
    WAVEMMA_WIDTH(64, 32, 33, 34, 35, 36, __VA_ARGS__)          \
    WAVEMMA_WIDTH(128, 64, 65, 66, 67, 68, __VA_ARGS__)         \
    WAVEMMA_WIDTH(256, 128, 129, 130, 131, 132, __VA_ARGS__)    \
  }

template <int N, format A, format B, bool StridedA, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_group_mma(Sum* sums, shared_operand a, shared_operand b, bool accumulate) {
  static_assert(has_group_mma(A, B) && (N == 64 || N == 128 || N == 256));
  WAVEMMA_WGMMA(f16,  f16,  "k16.f32.f16.f16",   "+f", half)
  WAVEMMA_WGMMA(bf16, bf16, "k16.f32.bf16.bf16", "+f", half)
  WAVEMMA_WGMMA(xf32, xf32, "k8.f32.tf32.tf32",  "+f", float)
  WAVEMMA_WGMMA(e4m3, e4m3, "k32.f32.e4m3.e4m3", "+f", float)
  WAVEMMA_WGMMA(e4m3, e5m2, "k32.f32.e4m3.e5m2", "+f", float)
  WAVEMMA_WGMMA(e5m2, e4m3, "k32.f32.e5m2.e4m3", "+f", float)
  WAVEMMA_WGMMA(e5m2, e5m2, "k32.f32.e5m2.e5m2", "+f", float)
  WAVEMMA_WGMMA(i8,   i8,   "k32.s32.s8.s8",     "+r", integer)
  WAVEMMA_WGMMA(i8,   u8,   "k32.s32.s8.u8",     "+r", integer)
  WAVEMMA_WGMMA(u8,   i8,   "k32.s32.u8.s8",     "+r", integer)
  WAVEMMA_WGMMA(u8,   u8,   "k32.s32.u8.u8",     "+r", integer)
}
// clang-format on

#undef WAVEMMA_LIST_64
#undef WAVEMMA_LIST_128
#undef WAVEMMA_LIST_256
#undef WAVEMMA_SUMS_8
#undef WAVEMMA_SUMS_32
#undef WAVEMMA_SUMS_64
#undef WAVEMMA_SUMS_128
#undef WAVEMMA_SUMS_256
#undef WAVEMMA_TAIL_integer
#undef WAVEMMA_TAIL_float
#undef WAVEMMA_TAIL_half
#undef WAVEMMA_WIDTH
#undef WAVEMMA_WGMMA

}  // namespace wavemma::detail
