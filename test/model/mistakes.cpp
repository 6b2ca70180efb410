// Kernels that make a mistake if `wrong`, and are otherwise correct. A comment that names a case
// marks the line that its report must give.
#include "parts.hpp"

namespace {

using namespace wavemma;
using namespace parts;

// Memory.

CASE(load_past_end, 2, wrong) {
  a_fragment a;
  const int excess = wrong && wave_id() == 1 && blockIdx.x + 1 == gridDim.x ? 1 : 0;
  load_matrix_sync(a, m.in + buffers::count - 256 + excess, 16);  // load_past_end
}

CASE(store_past_end, 1, wrong) {
  float* const last_rows = m.out + buffers::count - 48;
  store_matrix_sync(last_rows, ones(), 16, bounds{3 + wrong, 16});  // store_past_end
}

CASE(before_start, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, m.in - wrong, 16);  // before_start
}

CASE(past_static_shared, 1, wrong) {
  __shared__ float memory[256];
  store_matrix_sync(memory + wrong, ones(), 16);  // past_static_shared
}

// NOLINTNEXTLINE(*-static-definition-*, *-static-initialization): in what it is rewritten to.
__shared__ float outer_memory[256];

CASE(past_outer_shared, 1, wrong) {
  store_matrix_sync(outer_memory + wrong, ones(), 16);  // past_outer_shared
}

CASE(past_dynamic_shared, 1, wrong) {
  extern __shared__ float dynamic[];
  store_matrix_sync(dynamic + dynamic_bytes / 4 - 256 + wrong, ones(), 16);  // past_dynamic_shared
}

CASE(after_free, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, wrong ? m.freed : m.in, 16);  // after_free
}

__device__ float16_t device_variable[256];

CASE(host_pointer, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, wrong ? m.on_host : device_variable, 16);  // host_pointer
}

CASE(broken_promise, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, aligned_16(m.in + (wrong ? 4 : 8)), 16);  // broken_promise
}

CASE(broken_row_promise, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, aligned_16(m.in), wrong ? 20 : 24);  // broken_row_promise
}

CASE(odd_pointer, 1, wrong) {
  auto* const data = reinterpret_cast<float*>(reinterpret_cast<char*>(m.out) + (wrong ? 2 : 4));
  store_matrix_sync(data, ones(), 16);  // odd_pointer
}

CASE(huge_span, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, m.in + 256, wrong ? -16 : 16);  // huge_span
}

CASE(overlapping_rows, 1, wrong) {
  sum_fragment row;
  load_matrix_sync(row, m.out, 0);
  store_matrix_sync(adding_to(m.out), row, 0);
  store_matrix_sync(m.out, row, 16 - wrong);  // overlapping_rows
}

// Lanes that disagree.

CASE(pointer_by_lane, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, m.in + (wrong ? lane_id() / 5 : 0), 16);  // pointer_by_lane
}

CASE(ldm_by_lane, 1, wrong) {
  a_fragment a;
  load_matrix_sync(a, m.in, wrong && lane_id() == 7 ? 32 : 16);  // ldm_by_lane
}

CASE(warps_of_32, 1, wrong) {
  const unsigned warp = threadIdx.x / (wrong ? 32 : warpSize);
  store_matrix_sync(m.out + 256 * warp, ones(), 16);  // warps_of_32
}

CASE(branch_by_warp, 1, wrong) {
  if (threadIdx.x < (wrong ? 32 : warpSize))
    store_matrix_sync(m.out, ones(), 16);  // branch_by_warp
}

CASE(multiply_in_branch, 1, wrong) {
  a_fragment a{};
  b_fragment b{};
  sum_fragment sums = ones();
  if (!wrong || lane_id() < 9) mma_sync(sums, a, b, sums);  // multiply_in_branch
  __syncthreads();                                          // with multiply_in_branch
}

CASE(lanes_skip_barrier, 1, wrong) {
  if (!wrong || lane_id() != 3) __syncthreads();  // lanes_skip_barrier
  __syncthreads();                                // with lanes_skip_barrier
}

CASE(early_return, 2, threads_left) {
  if (static_cast<int>(threadIdx.x) >= threads_left) return;
  if (__syncthreads_count(1) != threads_left) __trap();
}

CASE(different_barriers, 2, unused) {
  if (wave_id() == 0) __syncthreads();
  if (wave_id() == 1) __syncthreads();
}

// The first workgroup waits for the second, which fails.
CASE(awaited_failure, 1, wrong) {
  int* const done = reinterpret_cast<int*>(m.out);
  if (blockIdx.x + 1 == gridDim.x) {
    store_matrix_sync(m.out + 16, ones(), 16 - wrong);  // awaited_failure
    atomicExch(done, 1);
  }
  while (atomicAdd(done, 0) == 0) {
  }
}

// Races. The model runs wave 0 first, so each has both orders.

enum class use { read, write, add };

__device__ void use_memory(float* memory, use how) {
  sum_fragment sums;
  fill_fragment(sums, wave_id() + 1);
  if (how == use::read) load_matrix_sync(sums, memory, 16);             // read
  if (how == use::write) store_matrix_sync(memory, sums, 16);           // write
  if (how == use::add) store_matrix_sync(adding_to(memory), sums, 16);  // add
}

/// The digits of `plan`: what wave 0 does, whether a barrier follows, and what wave 1 does.
CASE(two_waves, 2, plan) {
  __shared__ float memory[256];
  clear(memory);
  if (wave_id() == 0) use_memory(memory, static_cast<use>(plan / 100));
  if (plan / 10 % 10 != 0) __syncthreads();
  if (wave_id() == 1) use_memory(memory, static_cast<use>(plan % 10));
}

// The writer is itself one of the readers.
CASE(overwritten_while_read, 3, wrong) {
  __shared__ float memory[256];
  clear(memory);
  use_memory(memory, use::read);
  if (!wrong) __syncthreads();
  if (wave_id() == 2) store_matrix_sync(memory, ones(), 16);  // overwritten_while_read
}

// Correct, the waves write neighbouring halves of a word.
CASE(shared_word, 2, wrong) {
  extern __shared__ float16_t halves[];
  const sum_fragment sums = ones() * wave_id();
  store_matrix_sync(halves + wave_id() * (15 - wrong), sums, 32, bounds{16, 15});  // shared_word
}

// Fragments with no values.

/// Each bit of `unfilled` leaves out one operand.
CASE(multiply_unfilled, 1, unfilled) {
  a_fragment a;
  b_fragment b;
  sum_fragment sums;
  if ((unfilled & 1) == 0) load_matrix_sync(a, m.in, 16);
  if ((unfilled & 2) == 0) fill_fragment(b, 1);
  for (int i = 0; (unfilled & 4) == 0 && i < sum_fragment::num_elements; ++i) sums.x[i] = 0;
  mma_sync(sums, a, b, sums);  // multiply_unfilled
}

CASE(store_unfilled, 1, wrong) {
  sum_fragment sums;
  // Memory may hold the very bytes by which the model knows a new variable.
  if (!wrong) {
#if defined(__clang__)
    std::memset(m.out, 0xFF, 16 * sizeof(float));
#else
    std::memset(m.out, 0xFE, 16 * sizeof(float));
#endif
    load_matrix_sync(sums, m.out, 0);
  }
  store_matrix_sync(m.out, sums, 16);  // store_unfilled
}

CASE(partly_filled, 1, wrong) {
  sum_fragment sums;
  for (int i = 0; i < sum_fragment::num_elements; ++i) {
    if (!wrong || i != 2 || lane_id() != 6) sums.x[i] = 0;
  }
  store_matrix_sync(m.out, sums, 16);  // partly_filled
}

CASE(scaled_unfilled, 1, wrong) {
  sum_fragment sums;
  if (!wrong) sums = ones();
  sums *= 0.5F;  // scaled_unfilled
  store_matrix_sync(m.out, sums, 16);
}

CASE(element_unfilled, 1, wrong) {
  sum_fragment sums = ones();
  sum_fragment old;
  if (!wrong) old = ones();
  sums.x[1] = sums.x[1] + 2 * old.x[1];  // element_unfilled
  store_matrix_sync(m.out, sums, 16);
}

CASE(past_elements, 1, wrong) {
  sum_fragment sums;
  for (int i = 0; i < sum_fragment::num_elements + wrong; ++i) sums.x[i] = 0;  // past_elements
  store_matrix_sync(m.out, sums, 16);
}

// -2 is g++'s pattern, and -86 is clang's.
CASE(pattern_as_data, 1, value) {
  fragment<matrix_a, 16, 16, 32, int8_t, row_major> a;
  for (int i = 0; i < decltype(a)::num_elements; ++i) a.x[i] = static_cast<int8_t>(value);
  store_matrix_sync(reinterpret_cast<int8_t*>(m.out), a, 32);
}

// Flags.

// Wave 0 runs first, and so has to wait.
CASE(unfenced_flag, 2, wrong) {
  __shared__ float memory[256];
  __shared__ int ready;
  clear(ready);
  sum_fragment sums = ones();
  if (wave_id() == 1) {
    store_matrix_sync(memory, sums, 16);  // with unfenced_flag
    if (!wrong) __threadfence_block();
    if (lane_id() == 0) atomicExch(&ready, 1);
    return;
  }
  while (atomicAdd(&ready, 0) == 0) {
  }
  load_matrix_sync(sums, memory, 16);  // unfenced_flag
}

CASE(endless_wait, 2, wrong) {
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (wave_id() == 1 && lane_id() == 0 && !wrong) ready = 1;
  while (threadIdx.x == 0 && ready == 0) {  // endless_wait
  }
}

// Each workgroup hands all that came before it to the next, by a builtin of the compiler's.
CASE(relay, 2, releases) {
  while (__atomic_load_n(m.counter, __ATOMIC_ACQUIRE) != blockIdx.x) {
  }
  if (threadIdx.x == 1) m.out[blockIdx.x + 1] = m.out[blockIdx.x / 2] + 1;
  __syncthreads();
  if (threadIdx.x != 0) return;
  releases ? __atomic_fetch_add(m.counter, 1, __ATOMIC_RELEASE)
           : __atomic_fetch_add(m.counter, 1, __ATOMIC_RELAXED);
}

CASE(same_values, 2, unused) {
  __shared__ int size;
  size = 7;
  store_matrix_sync(m.out, ones() * size, 16);
}

// Tiles, copies and pipelines.

CASE(outside_tile, 1, wrong) {
  __shared__ tile t;
  store_matrix_sync(t.block(1, 1 + wrong), ones());  // outside_tile
}

__device__ tile global_tile;

CASE(local_tile, 1, wrong) {
  __shared__ tile t;
  tile& chosen = wrong ? global_tile : t;
  store_matrix_sync(chosen.block(0, 0), ones());  // local_tile
}

CASE(tile_race, 2, wrong) {
  __shared__ tile t;
  store_matrix_sync(t.block(0, wave_id()), ones());  // with tile_race
  if (!wrong) synchronize_workgroup();
  a_fragment a;
  if (wave_id() == 1) load_matrix_sync(a, t.block(0, 0));  // tile_race
}

CASE(copy_not_awaited, 2, wrong) {
  __shared__ tile t;
  tile_copy<threads, tile> copy;
  copy.start(t, view_of(m));  // with copy_not_awaited
  wrong ? synchronize_workgroup() : copy.wait();
  a_fragment a;
  load_matrix_sync(a, t.block(0, 0));  // copy_not_awaited
}

CASE(copy_restarted, 2, wrong) {
  __shared__ tile t;
  tile_copy<threads, tile> copy;
  copy.start(t, view_of(m));  // with copy_restarted
  if (!wrong) copy.wait();
  copy.start(t, view_of(m));  // copy_restarted
  copy.wait();
}

CASE(copy_not_started, 2, wrong) {
  __shared__ tile t;
  tile_copy<threads, tile> copy;
  if (!wrong) copy.start(t, view_of(m));
  copy.wait();  // copy_not_started
}

CASE(copy_over_readers, 2, wrong) {
  __shared__ tile t;
  clear(t);
  a_fragment a;
  if (wave_id() == 1) load_matrix_sync(a, t.block(0, 0));  // copy_over_readers
  if (!wrong) synchronize_workgroup();
  tile_copy<threads, tile> copy;
  copy.start(t, view_of(m));
  copy.wait();
}

CASE(copy_past_end, 2, wrong) {
  __shared__ tile t;
  tile_copy<threads, tile> copy;
  matrix_view<const float16_t> view = view_of(m);
  view.rows += wrong;
  copy.start(t, view.from(120, 0));  // copy_past_end
  copy.wait();
}

CASE(too_few_threads, 2, wrong) {
  __shared__ tile t;
  tile_copy<2 * threads, tile> copy;
  if (wrong) copy.start(t, view_of(m));  // too_few_threads
}

CASE(stage_before_wait, 2, wrong) {
  __shared__ pipe_type::storage memory;
  pipe_type pipe(memory);
  pipe.push(view_of(m));
  if (!wrong) pipe.wait();
  a_fragment a;
  load_matrix_sync(a, pipe.tile<0>().block(0, 0));  // stage_before_wait
}

CASE(too_many_pushes, 2, wrong) {
  __shared__ pipe_type::storage memory;
  pipe_type pipe(memory);
  for (int i = 0; i < pipe_type::depth + wrong; ++i) pipe.push(view_of(m));  // too_many_pushes
}

CASE(too_many_waits, 2, wrong) {
  __shared__ pipe_type::storage memory;
  pipe_type pipe(memory);
  pipe.push(view_of(m));
  for (int i = 0; i <= wrong; ++i) pipe.wait();  // too_many_waits
}

CASE(stale_stage, 2, wrong) {
  __shared__ pipe_type::storage memory;
  pipe_type pipe(memory);
  pipe.push(view_of(m));
  const tile* stage = nullptr;
  for (int i = 0; i < 4; ++i) {
    pipe.wait();
    pipe.push(view_of(m));
    if (!wrong || i == 0) stage = &pipe.tile<0>();
    a_fragment a;
    if (wave_id() == 1) load_matrix_sync(a, stage->block(0, 0));  // stale_stage
  }
}

CASE(saturating_cast, 1, wrong) {
  __shared__ float unwritten[2];
  const volatile float large = wrong ? 3e9F : -3e9F;
  const int saturated = static_cast<int>(large);  // saturating_cast
  const volatile int discarded = static_cast<int>(unwritten[lane_id() % 2]);
  m.out[0] = static_cast<float>(saturated + (0 * discarded));
}

// Limits.

CASE(large_static_shared, 1, wrong) {
  if (wrong) {
    __shared__ char memory[49 * 1024];  // large_static_shared
    m.out[0] = memory[0];
  }
}

CASE(deep_stack, 1, wrong) {
  if (wrong && lane_id() == 2) {
    [](float* out) __attribute__((noinline)) {
      volatile float large[200 * 1024];
      large[0] = 1;
      *out = large[0];
    }(m.out);
  }
}

// Plain accesses, which AddressSanitizer reports in its own way.

CASE(plain_global, 1, wrong) {
  __syncthreads();
  m.out[buffers::count - 1 + wrong] = 1;  // plain_global
}

CASE(plain_dynamic_shared, 1, wrong) {
  extern __shared__ float dynamic[];
  dynamic[dynamic_bytes / 4 - 1 + wrong] = 1;  // plain_dynamic_shared
}

CASE(plain_static_shared, 1, wrong) {
  __shared__ float memory[64];
  memory[63 + wrong] = 1;  // plain_static_shared
  m.out[0] = memory[63];
}

CASE(plain_freed, 1, wrong) {
  (wrong ? m.freed : m.in)[8] = float16_t{};  // plain_freed
}

}  // namespace

int main(int argc, char** argv) { return run_cases(argc, argv); }
