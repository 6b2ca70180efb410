// TMA, mbarrier, clusters and wgmma, from PTX. Only code for sm_90a calls the device functions.
#pragma once

#include <wavemma/target/hopper_primitives.hpp>
#include <wavemma/target/nvidia.hpp>

namespace wavemma::detail {

#if !defined(__CUDACC_RTC__)
// Looked up at run time, so that programs need not link the driver's library.
template <class Function>
Function driver_function([[maybe_unused]] const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault, nullptr);
#elif CUDART_VERSION >= 12000
  cudaGetDriverEntryPoint(name, &found, cudaEnableDefault, nullptr);
#endif
  return reinterpret_cast<Function>(found);
}

inline bool encode_tensor_map(tensor_map& map, const tensor_shape& shape) {
  using encoder =
      int (*)(tensor_map*, int type, uint32_t rank, const void* data, const size_t* size,
              const size_t* strides, const uint32_t* box, const uint32_t* steps, int interleave,
              int swizzle, int l2_promotion, int fill);
  static const auto encode = driver_function<encoder>("cuTensorMapEncodeTiled");
  const size_t size[] = {static_cast<size_t>(shape.size.col), static_cast<size_t>(shape.size.row),
                         static_cast<size_t>(shape.batches)};
  const size_t strides[] = {shape.row_bytes, shape.batch_bytes};
  const uint32_t box[] = {static_cast<uint32_t>(shape.box.col),
                          static_cast<uint32_t>(shape.box.row - shape.skipped_rows), 1};
  const uint32_t steps[] = {1, 1, 1};
  // The driver's codes for unsigned integers of each size, and for swizzles of 32 to 128 bytes.
  const int type = shape.element_bytes / 2;
  const int pitch = shape.box.col * shape.element_bytes;
  const int swizzle = pitch > 128 ? 0 : log2_of(pitch / 16);
  const int fetch = log2_of(shape.fetched_bytes / 32);
  return encode != nullptr &&
         encode(&map, type, 3, shape.data, size, strides, box, steps, 0, swizzle, fetch, 0) == 0;
}
#endif

template <class T>
WAVEMMA_DEVICE T& at_kept_address(T& memory) {
  return *static_cast<T*>(__cvta_shared_to_generic(shuffle_word(shared_address(&memory), 0, 0)));
}

WAVEMMA_DEVICE bool is_elected() {
  int elected;
  asm volatile("{ .reg .pred first; elect.sync _|first, 0xffffffff; selp.b32 %0, 1, 0, first; }"
               : "=r"(elected));
  return elected != 0;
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

WAVEMMA_DEVICE void workers_barrier(int threads, call_site /*site*/) {
  asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
}

WAVEMMA_DEVICE void set_up(mbarrier& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
               "r"(arrivals)
               : "memory");
}

WAVEMMA_DEVICE barrier_address address_in(mbarrier& barrier, int rank) {
  barrier_address there;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(there)
      : "r"(shared_address(&barrier)), "r"(rank));
  return there;
}

WAVEMMA_DEVICE void arrive(barrier_address barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

WAVEMMA_DEVICE void arrive_expecting(mbarrier& barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
      "r"(bytes)
      : "memory");
}

WAVEMMA_DEVICE void wait_for_phase(mbarrier& barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
      "@!over bra again; }" ::"r"(shared_address(&barrier)),
      "r"(parity)
      : "memory");
}

template <int Size>
WAVEMMA_DEVICE void copy_run(void* to, const void* from, bool exist, mbarrier& /*barrier*/) {
#define WAVEMMA_COPY_RUN(level)                                                              \
  asm volatile(                                                                              \
      "{ .reg .pred zeros; setp.eq.b32 zeros, %3, 0;\n"                                      \
      "cp.async." level ".shared.global [%0], [%1], %2, zeros; }" ::"r"(shared_address(to)), \
      "l"(from), "n"(Size), "r"(exist ? 1 : 0)                                               \
      : "memory")
  // Only 16 bytes can go past L1.
  if constexpr (Size == 16) {
    WAVEMMA_COPY_RUN("cg");
  } else {
    WAVEMMA_COPY_RUN("ca");
  }
#undef WAVEMMA_COPY_RUN
}

WAVEMMA_DEVICE void fence_stored_runs() { asm volatile("fence.acq_rel.cta;" ::: "memory"); }

WAVEMMA_DEVICE void arrive_after_runs(mbarrier& barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(&barrier))
               : "memory");
}

WAVEMMA_DEVICE void send_words(void* to, const uint32_t* words, mbarrier& barrier, int rank) {
  const barrier_address counter = address_in(barrier, rank);
  const uint32_t place = address_in(*static_cast<mbarrier*>(to), rank);
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%2, %3, %4, %5}, "
      "[%1];" ::"r"(place),
      "r"(counter), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
      : "memory");
}

WAVEMMA_DEVICE void prefetch(const tensor_map& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

WAVEMMA_DEVICE void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

WAVEMMA_DEVICE void copy_box(void* to, const tensor_map& map, coord at, int batch,
                             mbarrier& barrier, bool to_all) {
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

WAVEMMA_DEVICE void store_by_columns(void* row, uint32_t first, uint32_t second) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(shared_address(row)),
      "r"(first), "r"(second)
      : "memory");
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

WAVEMMA_DEVICE void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
WAVEMMA_DEVICE void commit_wgmma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
WAVEMMA_DEVICE void wait_for_wgmma() {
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

WAVEMMA_DEVICE void fence_proxy_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The address, the distances to the next panel and to the next 8 rows, and the 128-byte swizzle.
WAVEMMA_DEVICE wide_uint descriptor_of(shared_operand operand) {
  const uint32_t low = ((shared_address(operand.tile) & 0x3FFFF) >> 4) + (operand.offset >> 4) +
                       (operand.panel_bytes >> 4 << 16);
  return low | wide_uint{1024 >> 4} << 32 | wide_uint{1} << 62;
}

template <int N, format A, format B, bool StridedA, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_wgmma(Sum* sums, shared_operand a, shared_operand b, bool accumulate) {
  instruction_row<wgmma_row_for<A, B>::value>::template start<N, StridedA, StridedB>(
      sums, descriptor_of(a), descriptor_of(b), accumulate);
}

template <int N, format A, format B, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_wgmma(Sum* sums, const uint32_t* a, shared_operand b, bool accumulate) {
  array<uint32_t, 4> words;
  copy_bytes<sizeof(words)>(&words, a);
  instruction_row<wgmma_row_for<A, B>::value>::template start<N, StridedB>(
      sums, words, descriptor_of(b), accumulate);
}

template <int N, format F, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_sparse_wgmma(Sum* sums, const uint32_t* a, uint32_t indices,
                                       shared_operand b) {
  instruction_row<wgmma_row_for<F, F>::value>::template start_sparse<N, StridedB>(
      sums, {{a[0], a[1], a[2], a[3]}}, indices, descriptor_of(b));
}

}  // namespace wavemma::detail
