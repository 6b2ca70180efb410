// The bulk primitives on the CPU model. Every cluster is one workgroup there.
#pragma once

#include <wavemma/target/bulk_primitives.hpp>
#include <wavemma_model/bulk_units.hpp>

namespace wavemma::detail {

inline bool encode_tensor_map(tensor_map& map, const tensor_shape& shape) {
  copy_bytes<sizeof(shape)>(&map, &shape);
  return true;
}

template <class T>
inline T& at_kept_address(T& memory) {
  return memory;
}

inline int cluster_size() { return 1; }
inline int cluster_rank() { return 0; }
inline void cluster_barrier() { model::barrier("a tile_stream's start or end", {}); }

inline void workers_barrier(int threads, call_site site) {
  model::this_workgroup().suspend(
      {"the workers' barrier", site, model::quorum::workers, nullptr, &threads});
}

inline void set_up(phase_barrier& barrier, int arrivals) {
  model::copy_engine::of_this_thread().reset();
  model::phase::of(barrier) = model::phase(arrivals);
}
inline barrier_address address_in(phase_barrier& barrier, int /*rank*/) {
  return reinterpret_cast<barrier_address>(&barrier);
}
inline void arrive(barrier_address barrier) {
  model::phase::of(*bit_cast<phase_barrier*>(barrier)).arrive(0);
}
inline void arrive_expecting(phase_barrier& barrier, int bytes) {
  model::phase::of(barrier).arrive(bytes);
}
inline void wait_for_phase(phase_barrier& barrier, uint32_t parity) {
  model::copy_engine::of_this_thread().wait(model::phase::of(barrier), parity);
}

inline void prefetch(const tensor_map& /*map*/) {}

inline void copy_box(void* to, const tensor_map& map, coord at, int batch, phase_barrier& barrier,
                     bool /*to_all*/) {
  tensor_shape shape{};
  copy_bytes<sizeof(shape)>(&shape, &map);
  model::copy_engine::of_this_thread().start(
      {static_cast<char*>(to), shape, at, batch, &model::phase::of(barrier)});
}

inline void store_box(const tensor_map& map, coord at, int batch, const void* from) {
  if (model::this_lane().id != 0) return;
  tensor_shape shape{};
  copy_bytes<sizeof(shape)>(&shape, &map);
  // One record serves both directions.
  const auto put = [&](const char* staged, const char* global) {
    char* const to = const_cast<char*>(global);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    if (to != nullptr) std::memcpy(to, staged, shape.element_bytes);
  };
  model::for_each_in_box(static_cast<const char*>(from), shape, at, batch, put);
}

template <int Pending>
inline void wait_for_box_stores() {}

template <int PerLane>
inline void limit_registers() {}
template <int PerLane>
inline void claim_registers() {}

inline void begin_group_mma() {}

template <int N, format A, format B, bool StridedA, bool StridedB, class Sum>
inline void start_group_mma(Sum* sums, shared_operand a, shared_operand b, bool accumulate) {
  using unit = model::group_unit<N, type_of<A>, type_of<B>, StridedA, StridedB, Sum>;
  model::require_held(static_cast<const char*>(a.tile) + a.offset);
  model::group_queue::of_this_lane().start(
      {unit::run, sums, N / 2 * sizeof(Sum), a, b, accumulate});
}

template <int N, format A, format B, bool StridedB, class Sum>
inline void start_group_mma(Sum* sums, const uint32_t* a, shared_operand b, bool accumulate) {
  using unit = model::group_unit<N, type_of<A>, type_of<B>, false, StridedB, Sum>;
  model::group_queue::of_this_lane().start(
      {unit::run, sums, N / 2 * sizeof(Sum), {}, b, accumulate, a});
}

inline void commit_group_mma() { model::group_queue::of_this_lane().commit(); }

template <int Pending>
inline void wait_for_group_mma() {
  model::group_queue::of_this_lane().finish(Pending);
}

template <int Count, class Sum>
inline void pin_sums(Sum* /*sums*/) {}
inline void publish_to_bulk_units() {}

}  // namespace wavemma::detail
