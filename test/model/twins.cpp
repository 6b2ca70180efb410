// Small kernels that make a mistake if `wrong`, and are otherwise right on an NVIDIA GPU. They run
// in two workgroups, on the model and under compute-sanitizer. A comment that names a case marks
// the line that the model's report gives, and "with" marks the other line of a race.
#include <cuda_pipeline.h>

#include "cases.hpp"

namespace {

using namespace wavemma;
using sum_fragment = fragment<accumulator, 16, 16, 16, float, row_major>;

__device__ int thread() { return static_cast<int>(threadIdx.x); }
__device__ float number() { return static_cast<float>(threadIdx.x + 1); }
__device__ float* own(buffers m) { return m.out + 4096 * blockIdx.x; }

/// Every thread sets its element, and waits for the others.
template <class T>
__device__ void set_all(T* memory, T value) {
  memory[thread()] = value;
  __syncthreads();
}

// Bounds and alignment.

CASE(write_past_end, 2, wrong) {
  if (blockIdx.x == 1) m.out[buffers::count - 64 + thread() + wrong] = 1;  // write_past_end
}

CASE(read_before_start, 1, wrong) {
  own(m)[thread()] = convert<float>(m.in[thread() - wrong]);  // read_before_start
}

CASE(far_past_end, 1, wrong) {
  own(m)[thread() + (wrong << 28)] = 1;  // far_past_end
}

CASE(read_after_free, 1, wrong) {
  const float16_t* const from = wrong ? m.freed : m.in;
  own(m)[thread()] = convert<float>(from[thread()]);  // read_after_free
}

CASE(null_pointer, 1, wrong) {
  (wrong ? m.nowhere : own(m))[thread()] = 1;  // null_pointer
}

CASE(misaligned_word, 1, wrong) {
  char* const bytes = reinterpret_cast<char*>(own(m)) + (wrong ? 2 : 4);
  reinterpret_cast<float*>(bytes)[thread()] = 1;  // misaligned_word
}

CASE(misaligned_vector, 1, wrong) {
  auto* const to = reinterpret_cast<float4*>(own(m) + (wrong ? 1 : 4));
  const float4 value = make_float4(1, 2, 3, number());
  to[thread()] = value;  // misaligned_vector
}

CASE(atomic_past_end, 1, wrong) {
  atomicAdd(m.out + buffers::count - 1 + wrong, 0.0F);  // atomic_past_end
}

CASE(memcpy_past_end, 1, wrong) {
  float* const to = m.out + buffers::count - 8;
  if (thread() == 0 && blockIdx.x == 0) memcpy(to, m.in, 32 + 4 * wrong);  // memcpy_past_end
}

CASE(past_dynamic, 1, wrong) {
  extern __shared__ float dynamic[];
  dynamic[dynamic_bytes / 4 - 32 + thread() + 32 * wrong] = 1;  // past_dynamic
}

CASE(past_static, 1, wrong) {
  __shared__ float values[32];
  values[thread() + 8192 * wrong] = 1;  // past_static
  __syncthreads();
  own(m)[thread()] = values[31 - thread()];
}

CASE(fragment_past_end, 1, wrong) {
  sum_fragment sums;
  load_matrix_sync(sums, m.out + buffers::count - 256 + 16 * wrong, 16);  // fragment_past_end
  store_matrix_sync(own(m), sums, 16);
}

// Races in shared memory.

CASE(read_after_write, 2, wrong) {
  __shared__ float values[64];
  values[thread()] = number();  // read_after_write
  if (!wrong) __syncthreads();
  own(m)[thread()] = values[63 - thread()];  // with read_after_write
}

CASE(write_after_read, 2, wrong) {
  __shared__ float values[64];
  set_all(values, number());
  const float other = values[thread() ^ 32];  // write_after_read
  if (!wrong) __syncthreads();
  values[thread()] = 2 * other;  // with write_after_read
  __syncthreads();
  own(m)[thread()] = values[63 - thread()];
}

CASE(write_after_write, 2, wrong) {
  __shared__ float value;
  if (lane_id() == 0) value = wrong ? number() : 7;  // write_after_write
  __syncthreads();
  own(m)[thread()] = value;
}

CASE(one_writer, 2, wrong) {
  __shared__ float value;
  if (thread() == 0) value = number();  // with one_writer
  if (!wrong) __syncthreads();
  own(m)[thread()] = value;  // one_writer
}

CASE(tree_reduction, 4, wrong) {
  __shared__ float values[128];
  set_all(values, number());
  for (int step = 64; step > 0; step /= 2) {
    if (thread() < step) values[thread()] += values[thread() + step];  // tree_reduction
    if (!wrong) __syncthreads();
  }
  if (thread() == 0) *own(m) = values[0];
}

CASE(warp_reduction, 1, wrong) {
  __shared__ volatile float values[32];
  values[thread()] = number();
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    if (thread() < step)
      values[thread()] = values[thread()] + values[thread() + step];  // warp_reduction
    if (!wrong) __syncwarp();
  }
  if (thread() == 0) *own(m) = values[0];
}

CASE(half_warp_sync, 1, wrong) {
  __shared__ float values[32];
  values[thread()] = number();  // with half_warp_sync
  __syncwarp(thread() < 16 ? 0xFFFFU : 0xFFFF0000U);
  own(m)[thread()] = values[thread() ^ (wrong ? 16 : 8)];  // half_warp_sync
}

CASE(transposition, 4, wrong) {
  __shared__ float tile[4][33];
  tile[wave_id()][lane_id()] = number();  // transposition
  wrong ? __syncwarp() : __syncthreads();
  own(m)[thread()] = tile[thread() % 4][thread() / 4];  // with transposition
}

CASE(loop_reuse, 2, wrong) {
  __shared__ float tile[64];
  float sum = 0;
  for (int i = 0; i < 3; ++i) {
    tile[thread()] = number() + static_cast<float>(i);  // with loop_reuse
    __syncthreads();
    sum += tile[thread() ^ 32];  // loop_reuse
    if (!wrong) __syncthreads();
  }
  own(m)[thread()] = sum;
}

CASE(lost_update, 2, wrong) {
  __shared__ int counts[64];
  set_all(counts, 0);
  if (lane_id() == 0 && wrong) counts[0] += thread() + 1;  // lost_update
  if (lane_id() == 0 && !wrong) atomicAdd(counts, thread() + 1);
  __syncthreads();
  own(m)[thread()] = static_cast<float>(counts[0]);
}

CASE(early_histogram, 2, wrong) {
  __shared__ int counts[64];
  set_all(counts, 0);
  atomicAdd(&counts[thread() ^ 32], 1);  // early_histogram
  if (!wrong) __syncthreads();
  own(m)[thread()] = static_cast<float>(counts[thread()]);  // with early_histogram
}

CASE(neighbouring_bytes, 2, wrong) {
  __shared__ unsigned char bytes[64];
  set_all<unsigned char>(bytes, 0);
  if (lane_id() == 0) bytes[wrong ? 0 : wave_id()] = wave_id() + 1;  // neighbouring_bytes
  __syncthreads();
  own(m)[thread()] = bytes[thread()];
}

CASE(staged_fragment, 2, wrong) {
  __shared__ float tile[256];
  for (int i = lane_id(); i < 256 && wave_id() == 0; i += 32) tile[i] = 1;  // with staged_fragment
  if (!wrong) __syncthreads();
  sum_fragment sums;
  load_matrix_sync(sums, tile, 16);  // staged_fragment
  store_matrix_sync(own(m) + 256 * wave_id(), sums, 16);
}

CASE(stored_fragment, 2, wrong) {
  __shared__ float tile[256];
  sum_fragment sums;
  fill_fragment(sums, 3);
  if (wave_id() == 0) store_matrix_sync(tile, sums, 16);  // with stored_fragment
  if (!wrong) __syncthreads();
  own(m)[thread()] = tile[thread()];  // stored_fragment
}

CASE(copy_without_wait, 1, wrong) {
  __shared__ float tile[32];
  __pipeline_memcpy_async(&tile[thread()], own(m) + thread(), 4);  // with copy_without_wait
  __pipeline_commit();
  if (!wrong) __pipeline_wait_prior(0);
  __syncthreads();
  own(m)[32 + thread()] = tile[31 - thread()];  // copy_without_wait
  __pipeline_wait_prior(0);
}

CASE(copy_without_barrier, 2, wrong) {
  __shared__ float tile[64];
  __pipeline_memcpy_async(&tile[thread()], own(m) + thread(), 4);  // copy_without_barrier
  __pipeline_commit();
  __pipeline_wait_prior(0);
  if (!wrong) __syncthreads();
  own(m)[64 + thread()] = tile[thread() ^ 32];  // with copy_without_barrier
}

// Races in global memory.

CASE(global_between_waves, 2, wrong) {
  own(m)[thread()] = number();  // global_between_waves
  if (!wrong) __syncthreads();
  own(m)[64 + thread()] = own(m)[thread() ^ 32];  // with global_between_waves
}

CASE(global_between_groups, 1, wrong) {
  m.out[thread()] = wrong ? static_cast<float>(blockIdx.x) : 5;  // global_between_groups
}

// The last workgroup to finish adds up.
CASE(missing_fence, 1, wrong) {
  if (thread() != 0) return;
  m.out[blockIdx.x] = number();  // with missing_fence
  if (!wrong) __threadfence();
  if (atomicInc(m.counter, 1) == 0) return;
  __threadfence();
  m.out[2] = m.out[1 - blockIdx.x];  // missing_fence
}

// Memory that nobody wrote.

CASE(unwritten_global, 1, wrong) {
  float* const memory = m.fresh + 32 * blockIdx.x;
  if (!wrong) memory[thread()] = 1;
  __syncthreads();
  own(m)[thread()] = memory[31 - thread()];  // unwritten_global
}

CASE(unwritten_sum, 1, wrong) {
  atomicAdd(wrong ? m.fresh + 100 : m.out + 100, 1.0F);  // unwritten_sum
}

CASE(unwritten_matrix, 1, wrong) {
  sum_fragment sums;
  load_matrix_sync(sums, (wrong ? m.fresh : own(m)) + 256, 16);  // unwritten_matrix
  store_matrix_sync(own(m), sums, 16);
}

CASE(unwritten_shared, 1, wrong) {
  __shared__ float values[32];
  if (thread() < 32 - wrong) values[thread()] = 1;
  __syncthreads();
  own(m)[thread()] = values[31 - thread()];  // unwritten_shared
}

// Barriers and masks.

CASE(divergent_barrier, 1, wrong) {
  if (!wrong || thread() < 16) __syncthreads();  // divergent_barrier
  own(m)[thread()] = 1;
  __syncthreads();  // with divergent_barrier
}

CASE(mask_without_caller, 1, wrong) {
  if (thread() < 17) __syncwarp(wrong ? 0xFFFFU : 0x1FFFFU);  // mask_without_caller
  own(m)[thread()] = 1;
}

CASE(shuffle_without_caller, 1, wrong) {
  const unsigned mask = wrong ? 0xFFFFU : 0x1FFFFU;
  if (thread() < 17) own(m)[thread()] = __shfl_sync(mask, number(), 0);  // shuffle_without_caller
}

}  // namespace

int main(int argc, char** argv) { return run_cases(argc, argv); }
