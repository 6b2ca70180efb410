// The bulk primitives on the CPU model.
#pragma once

#include <wavemma/target/hopper_primitives.hpp>
#include <wavemma_model/group_multiply.hpp>

namespace wavemma::detail {

inline bool encode_tensor_map(tensor_map& map, const tensor_shape& shape) {
  copy_bytes<sizeof(shape)>(&map, &shape);
  return true;
}

template <class T>
inline T& at_kept_address(T& memory) {
  return memory;
}

inline int cluster_size() { return model::this_workgroup().peers().size(); }
inline bool is_elected() { return model::this_lane().id == 0; }
inline int cluster_rank() { return model::this_workgroup().rank(); }
inline void cluster_barrier() { model::barrier("the cluster's barrier", {}, false, true); }

inline void workers_barrier(int threads, call_site site) {
  model::this_workgroup().suspend(
      {"the workers' barrier", site, model::quorum::workers, nullptr, &threads});
}

inline void set_up(mbarrier& barrier, int arrivals) {
  model::copy_engine::own().set_up(barrier, arrivals);
}
// The rank is in the top byte.
inline barrier_address address_in(mbarrier& barrier, int rank) {
  return reinterpret_cast<barrier_address>(model::copy_engine::in_member(rank, &barrier)) |
         static_cast<barrier_address>(rank) << 56U;
}
inline void arrive(barrier_address barrier) {
  model::copy_engine::arrive(static_cast<int>(barrier >> 56U),
                             detail::bit_cast<mbarrier*>(barrier << 8U >> 8U), 0);
}
inline void arrive_expecting(mbarrier& barrier, int bytes) {
  model::copy_engine::arrive(cluster_rank(), &barrier, bytes);
}
inline void wait_for_phase(mbarrier& barrier, uint32_t parity) {
  model::copy_engine::own().wait(barrier, parity);
}

template <int Size>
inline void copy_run(void* to, const void* from, bool exist, mbarrier& barrier) {
  model::copy_engine::start_run(to, Size, from, exist, barrier);
}

inline void fence_stored_runs() {}
inline void arrive_after_runs(mbarrier& barrier) { arrive_expecting(barrier, 0); }

inline void send_words(void* to, const uint32_t* words, mbarrier& barrier, int rank) {
  model::copy_engine::send(rank, to, words, 4, &barrier);
}

inline void store_by_columns(void* row, uint32_t first, uint32_t second) {
  model::require_aligned(row, 16);
  const auto& rows = model::gather_in_call(reinterpret_cast<size_t>(row)).values;
  const int lane = lane_index();
  const auto halves = detail::bit_cast<array<uint16_t, 4>>(array<uint32_t, 2>{first, second});
  for (int i = 0; i < 4; ++i) {
    auto* const to = detail::bit_cast<uint16_t*>(rows[(i / 2 * 8) + (lane % 4 * 2) + (i % 2)]);
    __builtin_memcpy(to + (lane / 4), &halves[i], 2);
  }
}

inline void prefetch(const tensor_map& /*map*/) {}
inline void prefetch_line(const void* /*address*/) {}

inline void copy_box(void* to, const tensor_map& map, coord at, int batch, mbarrier& barrier,
                     bool to_all) {
  for (int rank = 0; rank < cluster_size(); ++rank) {
    if (!to_all && rank != cluster_rank()) continue;
    model::copy_engine::start_load(rank, {to, map, at, batch}, &barrier);
  }
}

inline void store_box(const tensor_map& map, coord at, int batch, const void* from) {
  if (model::this_lane().id == 0) model::copy_engine::own().start_store({from, map, at, batch});
}

template <int Pending>
inline void wait_for_box_stores() {
  if (model::this_lane().id == 0) model::copy_engine::own().finish_stores(Pending);
}

template <int PerLane>
inline void limit_registers() {}
template <int PerLane>
inline void claim_registers() {}

inline void begin_wgmma() {}

template <int N, format A, format B, bool StridedA, bool StridedB, class Sum>
inline void start_wgmma(Sum* sums, shared_operand a, shared_operand b, bool accumulate) {
  using unit = model::group_unit<N, type_of<A>, type_of<B>, StridedA, StridedB, Sum>;
  model::require_held(static_cast<const char*>(a.tile) + a.offset, model::this_call());
  model::group_queue::of_this_lane().start(
      {unit::run, unit::check_operands, sums, N / 2 * sizeof(Sum), a, b, accumulate});
}

template <int N, format A, format B, bool StridedB, class Sum>
inline void start_wgmma(Sum* sums, const uint32_t* a, shared_operand b, bool accumulate) {
  using unit = model::group_unit<N, type_of<A>, type_of<B>, false, StridedB, Sum>;
  model::group_queue::of_this_lane().start(
      {unit::run, unit::check_operands, sums, N / 2 * sizeof(Sum), {}, b, accumulate, a});
}

template <int N, format F, bool StridedB, class Sum>
inline void start_sparse_wgmma(Sum* sums, const uint32_t* a, uint32_t indices, shared_operand b) {
  using unit = model::group_unit<N, type_of<F>, type_of<F>, false, StridedB, Sum, true>;
  model::group_queue::of_this_lane().start(
      {unit::run, unit::check_operands, sums, N / 2 * sizeof(Sum), {}, b, true, a, indices});
}

inline void commit_wgmma() { model::group_queue::of_this_lane().commit(); }

template <int Pending>
inline void wait_for_wgmma() {
  model::group_queue::of_this_lane().finish(Pending);
}

template <int Count, class Sum>
inline void pin_sums(Sum* /*sums*/) {}
inline void fence_proxy_async() {
  model::this_workgroup().order().proxy_fence(model::this_wave().id);
}

}  // namespace wavemma::detail
