// What a target that `has_tma` adds: a copy engine (TMA), barriers that count its bytes, and
// a multiply that four waves issue together straight from shared memory (wgmma).
// nvidia_hopper.hpp and model_hopper.hpp define these.
#pragma once

#include <wavemma/target/primitives.hpp>

#if !defined(WAVEMMA_MODEL) && !defined(__HIP__) && !defined(WAVEMMA_CUDA)
// A host compiler gets no definitions, and g++ has no switch for the warning that says so.
#pragma GCC system_header
#endif

namespace wavemma::detail {

/// A batch of matrices with adjacent columns, and the box that one copy takes from it.
struct tensor_shape {
  const void* data;
  int element_bytes;
  coord size;
  int batches;
  size_t row_bytes;
  size_t batch_bytes;
  /// Rows of 16 to 128 bytes are swizzled as a shared tile's are, and longer ones not at all.
  coord box;
  /// Rows at the end of a box that a load leaves as they were, and does not count.
  int skipped_rows = 0;
  /// What L2 fetches at a time: 128 or 256.
  int fetched_bytes = 256;
};

/// TMA's own record of a tensor_shape.
struct alignas(64) tensor_map {
  unsigned char bytes[128];
};

/// Host code. False if the driver refuses.
inline bool encode_tensor_map(tensor_map& map, const tensor_shape& shape);

/// Its phase flips whenever the expected arrivals and bytes have all come.
struct alignas(8) mbarrier {
  wide_uint state;
};

/// The same shared memory, at an address that the compiler keeps rather than works out again in
/// every loop. A whole wave calls this.
template <class T>
WAVEMMA_DEVICE T& at_kept_address(T& memory);

/// True in one lane of a wave that calls it together. ptxas then knows that this lane is alone, and
/// puts no loop over the lanes around each copy.
WAVEMMA_DEVICE bool is_elected();

/// Workgroups that run together and can write each other's shared memory.
WAVEMMA_DEVICE int cluster_size();
WAVEMMA_DEVICE int cluster_rank();
/// A barrier for all their threads. It publishes new phase barriers, and no other memory.
WAVEMMA_DEVICE void cluster_barrier();

/// A barrier for the first `threads` threads of the workgroup, while its other waves run on.
WAVEMMA_DEVICE void workers_barrier(int threads, call_site site);

WAVEMMA_DEVICE void set_up(mbarrier& barrier, int arrivals);
/// The address, never 0, of the same barrier in workgroup `rank` of the cluster.
using barrier_address = conditional<is_model, size_t, uint32_t>;
WAVEMMA_DEVICE barrier_address address_in(mbarrier& barrier, int rank);
WAVEMMA_DEVICE void arrive(barrier_address barrier);
WAVEMMA_DEVICE void arrive_expecting(mbarrier& barrier, int bytes);
/// Returns once the phase of this parity is over. A new barrier has just ended phase 1.
WAVEMMA_DEVICE void wait_for_phase(mbarrier& barrier, uint32_t parity);

/// Starts to copy `Size` aligned bytes from global to shared memory, or zeros unless they `exist`.
template <int Size>
WAVEMMA_DEVICE void copy_run(void* to, const void* from, bool exist, mbarrier& barrier);
/// Makes the lane's ordinary stores count as runs that have been copied.
WAVEMMA_DEVICE void fence_stored_runs();
/// Arrives at the `barrier` of the lane's runs once they have been copied. It does not wait.
WAVEMMA_DEVICE void arrive_after_runs(mbarrier& barrier);

/// Writes four aligned words to the same place in workgroup `rank`, whose `barrier` counts their
/// bytes.
WAVEMMA_DEVICE void send_words(void* to, const uint32_t* words, mbarrier& barrier, int rank);

/// A wave stores two 8 x 8 blocks of 16-bit elements to shared memory. A lane has column
/// `lane / 4` of each, in rows `lane % 4 * 2` and the next. Lanes 0 to 15 give the 16 `row`s.
WAVEMMA_DEVICE void store_by_columns(void* row, uint32_t first, uint32_t second);

/// Has TMA read a map ahead of its first use.
WAVEMMA_DEVICE void prefetch(const tensor_map& map);
/// Has a line of global memory brought into L2. That is harmless even while another kernel writes
/// it.
WAVEMMA_DEVICE void prefetch_line(const void* address);
/// Starts to copy the box at `at`, with zeros outside the matrix: to this workgroup, or with
/// `to_all` to the same address in each of the cluster. Its bytes count at their `barrier`.
WAVEMMA_DEVICE void copy_box(void* to, const tensor_map& map, coord at, int batch,
                             mbarrier& barrier, bool to_all);

/// A whole wave starts one copy of a box the other way, up to the matrix's edges.
WAVEMMA_DEVICE void store_box(const tensor_map& map, coord at, int batch, const void* from);
/// Waits until at most `Pending` of this thread's stores may still be reading shared memory.
template <int Pending>
WAVEMMA_DEVICE void wait_for_box_stores();

/// Four waves together give up registers, or take those that others have given up.
template <int PerLane>
WAVEMMA_DEVICE void limit_registers();
template <int PerLane>
WAVEMMA_DEVICE void claim_registers();

/// Part of a shared tile whose panels are 128 bytes wide.
struct shared_operand {
  const void* tile;
  uint32_t offset;
  int panel_bytes;
};

/// Call before a run of `start_wgmma`, and `commit_wgmma` after it.
WAVEMMA_DEVICE void begin_wgmma();
/// Starts sums (+)= a x b, of 64 x N x 32 bytes. Each wave has 16 rows of the sums, as a fragment.
/// Only 16-bit operands may have K strided.
template <int N, format A, format B, bool StridedA, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_wgmma(Sum* sums, shared_operand a, shared_operand b, bool accumulate);
/// The same with A in four registers, as `mma.sync` has it. They must not change until the wait.
template <int N, format A, format B, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_wgmma(Sum* sums, const uint32_t* a, shared_operand b, bool accumulate);
/// Starts sums += a x b for twice the K, where `a` has the values of a 2:4 sparse A.
template <int N, format F, bool StridedB, class Sum>
WAVEMMA_DEVICE void start_sparse_wgmma(Sum* sums, const uint32_t* a, uint32_t indices,
                                       shared_operand b);
WAVEMMA_DEVICE void commit_wgmma();
template <int Pending>
WAVEMMA_DEVICE void wait_for_wgmma();
/// Keeps the compiler from moving uses of the sums across this point.
template <int Count, class Sum>
WAVEMMA_DEVICE void pin_sums(Sum* sums);
/// Lets those units see what threads have written to shared memory.
WAVEMMA_DEVICE void fence_proxy_async();

inline constexpr bool has_tma = this_target().has_tma;

}  // namespace wavemma::detail
