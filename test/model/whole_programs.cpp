// Programs whose mistake involves the host, a variable, or several launches, and right ones that
// look wrong. Each makes its mistake if `wrong`:
//
//   whole_programs NAME WRONG
//
// A comment that names a case marks the line of its report, and "with" the other line.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include <wavemma/wavemma.hpp>

inline __device__ int counts[3];

namespace {

namespace wm = wavemma;
using sum_fragment = wm::fragment<wm::accumulator, 16, 16, 16, float, wm::row_major>;
constexpr int count = 1024;

__device__ int thread() { return static_cast<int>(threadIdx.x); }

// Variables and pointers.

__constant__ float table[15];
__device__ int total;

__global__ void past_constant(float* out, int wrong) {
  out[thread()] = table[(thread() % 15) + wrong];  // past_constant
}

__global__ void variable_race(float* /*out*/, int wrong) {
  if (thread() == 0 && wrong) total += 1;  // variable_race
  if (thread() == 0 && !wrong) atomicAdd(&total, 1);
}

__global__ void past_inline(float* /*out*/, int wrong) {
  counts[thread() + wrong] = 1;  // past_inline
}

__global__ void inline_race(float* /*out*/, int wrong) {
  counts[wrong ? 0 : blockIdx.x] += 1;  // inline_race
}

// The optimiser splits this load into four. Taking one member needs no more than its alignment.
__global__ void misaligned_load(float* out, int wrong) {
  const float4 all = *reinterpret_cast<const float4*>(out + (wrong ? 2 : 4));  // misaligned_load
  out[8] = all.x + all.y + all.z + all.w + reinterpret_cast<const float4*>(out + 2)->y;
}

// Its 16 bytes need only be aligned to 8.
struct two_doubles {
  double low;
  double high;
};

__global__ void copied_pair(float* out) {
  auto* const pairs = reinterpret_cast<two_doubles*>(out + 2);
  pairs[1] = pairs[0];
}

// On a GPU the array is in registers.
__global__ void local_vector(float* out) {
  alignas(16) float values[5] = {};
  *reinterpret_cast<float2*>(values + 1) = *reinterpret_cast<float2*>(out);
  out[2] = values[1] + values[2];
}

__global__ void registered_race(float* out, int wrong) {
  out[wrong ? 0 : blockIdx.x] = static_cast<float>(blockIdx.x);  // registered_race
}

struct holder {
  int size;
  float* data;
};

__global__ void host_in_struct(holder given) { given.data[thread()] = 1; }         // host_in_struct
__global__ void host_in_table(const holder* given) { given->data[thread()] = 1; }  // host_in_table
__global__ void host_in_list(holder given) { given.data[thread()] = 1; }           // host_in_list

// Order.

__global__ void narrow_fence(float* out, int wrong) {
  if (thread() != 0) return;
  out[blockIdx.x] = 1;  // with narrow_fence
  wrong ? __threadfence_block() : __threadfence();
  if (atomicAdd(&total, 1) == 1) out[2] = out[1 - blockIdx.x];  // narrow_fence
}

__global__ void volatile_waves(float* out, int wrong) {
  __shared__ volatile float values[4 * warpSize];
  values[thread()] = values[thread() + (2 * warpSize)] = 1;
  __syncthreads();
  for (int step = 2 * warpSize; step >= warpSize; step /= 2) {
    if (thread() < step)
      values[thread()] = values[thread()] + values[thread() + step];  // volatile_waves
    if (!wrong) __syncthreads();
  }
  out[(blockIdx.x * 128) + thread()] = 1;
}

// The second wave reads what the first writes, or with `wrong` 2, the reverse. Flags will do for
// a barrier.
__global__ void volatile_exchange(float* out, int wrong) {
  __shared__ volatile float values[warpSize];
  __shared__ volatile int ready[warpSize];
  const int lane = thread() % warpSize;
  values[lane] = 0;
  ready[lane] = 0;
  __syncthreads();
  if (thread() / warpSize == wrong / 2) {
    values[lane] = 1;  // with volatile_exchange
    ready[lane] = 1;
    return;
  }
  while (!wrong && ready[lane] == 0) {
  }
  out[lane] = values[lane];  // volatile_exchange
}

__device__ void* allocate() { return malloc(4); }

// Each lane has a flag. The second wave either allocates after its wait, or reads during it.
__global__ void volatile_flags(float* out, int allocates) {
  __shared__ volatile int ready[warpSize];
  const int lane = thread() % warpSize;
  ready[lane] = 0;
  __syncthreads();
  if (thread() < warpSize) {
    ready[lane] = 1;
    return;
  }
  while (ready[lane] == 0) {
    for (int i = 0; i < 64 && !allocates; ++i) {
      if (out[512 + i] != 0) return;
    }
  }
  if (allocates) reinterpret_cast<void**>(out)[lane] = allocate();
  if (!allocates) out[lane] += 1;
}

// Right on AMD alone.
__global__ void lockstep(float* out) {
  __shared__ volatile float values[2 * warpSize];
  __shared__ volatile float result;
  values[thread()] = values[thread() + warpSize] = 1;
  for (int step = warpSize; step > 0; step /= 2) {
    if (step > 4 || thread() < step)
      values[thread()] = values[thread()] + values[thread() + step];  // lockstep
  }
  if (thread() == 0) result = values[0];
  out[thread()] = result;
}

// More workgroups than threads of the host wait for each other.
__global__ void whole_grid(float* out, int wrong) {
  if (thread() != 0) return;
  out[blockIdx.x] = 1;
  __threadfence();
  atomicAdd(&total, 1);
  while (atomicAdd(&total, 0) < static_cast<int>(gridDim.x) + wrong) {  // whole_grid
  }
  out[gridDim.x + blockIdx.x] = out[gridDim.x - 1 - blockIdx.x];
}

// Values that nobody wrote.

/// Only 5 rows are real. A mistake stores one more, or takes the largest of them all, or
/// prints one. With `wrong` 4 it prints a real one.
__global__ void padded_tile(float* out, int wrong) {
  __shared__ float tile[256];
  __shared__ float doubled[256];
  float* const own = out + (256 * blockIdx.x);
  for (int i = thread(); i < 5 * 16; i += 2 * warpSize) tile[i] = own[i] + 1;
  __syncthreads();
  sum_fragment sums;
  load_matrix_sync(sums, tile, 16);  // padded_tile
  store_matrix_sync(doubled, sums * 2.0F, 16);
  __syncthreads();
  for (int i = thread(); i < (wrong == 1 ? 6 : 5) * 16; i += 2 * warpSize) own[i] += doubled[i];
  if (wrong == 2 && thread() == 0) own[0] = fmaxf(own[0], doubled[255]);
  if (wrong == 3 && thread() == 0) printf("%s", doubled[255] > 0 ? "" : "\n");
  if (wrong == 4 && thread() == 0) printf("%g\n", doubled[0]);
}

/// Only 5 rows of `in` have been written, and every workgroup reads all 16.
__global__ void padded_matrix(float* out, const float* in, int wrong) {
  sum_fragment sums;
  load_matrix_sync(sums, in, 16);  // padded_matrix
  const int rows = wrong && blockIdx.x + 1 == gridDim.x ? 6 : 5;
  // The first workgroup stores nothing.
  store_matrix_sync(out + (96 * blockIdx.x), sums, 16, wm::bounds{blockIdx.x == 0 ? 0 : rows, 16});
}

/// The workgroups take turns to add half of a tile to `out[0]`.
__global__ void padded_sum(float* out, int wrong) {
  __shared__ float tile[warpSize];
  __shared__ float copy[warpSize];
  if (thread() < 16) tile[thread()] = 1;
  __syncthreads();
  copy[thread()] = tile[thread()];  // padded_sum
  while (atomicAdd(&total, 0) != static_cast<int>(blockIdx.x)) {
  }
  __syncthreads();
  if (thread() < 16 + wrong) atomicAdd(out, copy[thread() ^ 1]);
  __syncthreads();
  if (thread() == 0) atomicAdd(&total, 1);
}

template <class T>
__device__ T unchecked_count;
__device__ float next_of_template() { return ++unchecked_count<float>; }
__device__ float next_of_static() {
  static float count;
  return ++count;
}

/// Its flags make the model want another run, which would count twice.
__global__ void counted_once(float* out, int kind) {
  __shared__ volatile int ready[warpSize];
  if (thread() < warpSize) ready[thread()] = 0;
  __syncthreads();
  if (thread() < warpSize) ready[thread()] = 1;
  while (thread() >= warpSize && ready[thread() - warpSize] == 0) {
  }
  if (thread() == 0) *out = kind == 0 ? next_of_template() : next_of_static();
}

// Zero times a NaN is a NaN.
__global__ void large_scaled(float* out, const float* in, float zero) {
  *out = 1 + (zero * in[7]);  // large_scaled
}

__global__ void large_unwritten(float* out, const float* in) { *out = in[7]; }  // large_unwritten

__global__ void partly_filled_bytes(float* out, int wrong) {
  using operand = wm::fragment<wm::matrix_a, 16, 16, 32, int8_t, wm::row_major>;
  operand a;
  for (int i = 0; i < operand::num_elements - wrong; ++i) a.x[i] = -2;
  store_matrix_sync(reinterpret_cast<int8_t*>(out), a, 32);  // partly_filled_bytes
}

/// `out` holds the bytes of a new variable.
__global__ void copied_pattern(float* out) {
  sum_fragment sums;
  std::memcpy(sums.x, out, sizeof sums.x);
  store_matrix_sync(out + 256, sums, 16);
}

// Loops and arithmetic.

__global__ void unseen_loop(float* /*out*/, int wrong) {
  for (volatile int step = 1 - wrong, i = 0; i < 1; i = i + step) {  // unseen_loop
  }
}

__global__ void division(float* out, int wrong) {
  const int share = (thread() + 2) / (1 - wrong);  // division
  out[thread()] = static_cast<float>(share);
}

// What is only doubtful.

__global__ void doubtful(float* out, int wrong) {
  wm::fragment<wm::matrix_a, 16, 16, 16, wm::float16_t> a;
  wm::fragment<wm::matrix_b, 16, 16, 16, wm::float16_t> b;
  sum_fragment sums{};
  fill_fragment(a, 1);
  fill_fragment(b, wrong ? 1e-6 : 1e-4);
  mma_sync(sums, a, b, sums);  // subnormal
  __shared__ float staged[256];
  store_matrix_sync(staged, sums, 16);
  if (!wrong) wm::synchronize_wave();
  out[thread()] = staged[thread()];  // no_syncwarp
  if (wrong && thread() == 1) return;
  out[thread()] = __shfl_sync(~0ULL, 1.0F, 1);  // absent_lane
}

// Streams.

__global__ void produce(float* out) { out[thread()] = 1; }  // produce
__global__ void consume(float* out, const float* in) {
  out[thread()] = in[thread()];  // two_streams
}

__global__ void overwrite(float* out, float value) { out[thread()] = value; }  // two_writers

void check(hipError_t result) {
  if (result != hipSuccess) std::puts(hipGetErrorName(result));
}

float* on_device(std::size_t floats = count, bool zeroed = true) {
  float* memory = nullptr;
  check(hipMalloc(&memory, floats * sizeof(float)));
  if (zeroed) check(hipMemset(memory, 0, floats * sizeof(float)));
  return memory;
}

void run_with_streams(std::string_view name, int wrong) {
  float* const data = on_device();
  float* pinned = nullptr;
  hipStream_t first = nullptr;
  hipStream_t second = nullptr;
  hipEvent_t event = nullptr;
  check(hipHostMalloc(&pinned, count * sizeof(float)));
  check(hipStreamCreate(&first));
  check(hipStreamCreateWithFlags(&second, wrong ? hipStreamNonBlocking : 0));
  check(hipEventCreate(&event));
  if (name == "two_streams") {
    produce<<<1, 9, 0, first>>>(data);
    produce<<<1, 9, 0, second>>>(data + 9);  // Beside it, in the same page.
    check(hipEventRecord(event, first));
    if (!wrong) check(hipStreamWaitEvent(second, event));
    consume<<<1, 18, 0, second>>>(data + 100, data);
  } else if (name == "two_writers") {
    produce<<<1, 9, 0, first>>>(data);
    overwrite<<<1, 4, 0, second>>>(data + 9, 2);
    overwrite<<<1, 4, 0, second>>>(data + 8, wrong ? 2.0F : 1.0F);
  } else if (name == "late_fill") {
    produce<<<1, 9, 0, first>>>(data);
    pinned[0] = 1;
    check(hipMemcpyAsync(data + 8, pinned, 4, hipMemcpyHostToDevice, second));
    check(hipMemsetAsync(data + 9 - wrong, 0, 16, second));  // late_fill
  } else if (name == "default_stream") {
    produce<<<1, 9, 0, second>>>(data);
    check(hipMemcpy(pinned, data, 16, hipMemcpyDeviceToHost));  // default_stream
  } else if (name == "early_refill") {
    check(hipMemcpyAsync(data, pinned, 16, hipMemcpyHostToDevice, first));
    pinned[4] = 1;
    check(hipStreamSynchronize(wrong ? second : first));
    pinned[3] = 1;  // early_refill
  }
}

void run_with_host(std::string_view name, int wrong) {
  float* const out = on_device();
  std::vector<float> host(count);
  const holder given{count, wrong ? host.data() : out};
  if (name == "host_in_struct") {
    host_in_struct<<<1, 8>>>(given);
  } else if (name == "host_in_list") {
    std::array<void*, 1> list{const_cast<holder*>(&given)};
    check(hipLaunchKernel(host_in_list, 1, 8, list.data(), 0, nullptr));
  } else if (name == "host_in_table") {
    auto* const copy = reinterpret_cast<holder*>(on_device());
    check(hipMemcpy(copy, &given, sizeof given, hipMemcpyHostToDevice));
    host_in_table<<<1, 8>>>(copy);
  } else if (name == "registered_race") {
    check(hipHostRegister(host.data(), count * sizeof(float), 0));
    registered_race<<<2, 1>>>(host.data(), wrong);
    check(hipDeviceSynchronize());
    check(hipHostUnregister(host.data()));
  } else if (name == "host_reads_device") {
    check(hipMemcpy(host.data(), out, sizeof(float), hipMemcpyDeviceToHost));
    if ((wrong ? out : host.data())[0] != 0) std::puts("not zero");  // host_reads_device
  } else if (name == "early_result") {
    float* managed = nullptr;
    check(hipMallocManaged(&managed, count * sizeof(float)));
    produce<<<1, 8>>>(managed);
    if (!wrong) check(hipDeviceSynchronize());
    if (managed[7] != 1) std::puts("not one");  // early_result
  } else if (name == "padded_matrix") {
    float* const in = on_device(count, false);
    check(hipMemset(in, 0, sizeof(float) * 5 * 16));
    padded_matrix<<<8, warpSize>>>(out, in, wrong);
  } else if (name == "large_unwritten" || name == "large_scaled") {
    float* const large = on_device(std::size_t{65} << 20U, false);
    check(hipMemset(large, 0, (8 - wrong) * sizeof(float)));
    if (name == "large_unwritten") large_unwritten<<<1, 1>>>(out, large);
    if (name == "large_scaled") large_scaled<<<1, 1>>>(out, large, 0);
  } else if (name == "copied_pattern") {
    check(hipMemset(out, wrong, count));
    copied_pattern<<<1, warpSize>>>(out);
  } else if (name == "doubtful") {
    float* const fresh = on_device(count, false);
    doubtful<<<1, warpSize>>>(fresh, wrong);
    const std::size_t bytes = wrong ? 1024 : 4;
    check(hipMemcpy(host.data(), fresh, bytes, hipMemcpyDeviceToHost));  // unwritten_copy
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view name = argv[1];
  const int wrong = static_cast<int>(std::strtol(argv[2], nullptr, 10));
  float* const out = on_device();
  if (name == "past_constant") past_constant<<<1, 32>>>(out, wrong);
  if (name == "variable_race") variable_race<<<2, 1>>>(out, wrong);
  if (name == "past_inline") past_inline<<<1, 3>>>(out, wrong);
  if (name == "inline_race") inline_race<<<2, 1>>>(out, wrong);
  if (name == "misaligned_load") misaligned_load<<<1, 1>>>(out, wrong);
  if (name == "copied_pair") copied_pair<<<1, 1>>>(out);
  if (name == "volatile_exchange") volatile_exchange<<<1, 2 * warpSize>>>(out, wrong);
  if (name == "local_vector") local_vector<<<1, 1>>>(out);
  if (name == "volatile_flags") volatile_flags<<<1, 2 * warpSize>>>(out, 0);
  if (name == "allocating_flags") volatile_flags<<<1, 2 * warpSize>>>(out, 1);
  if (name == "counted_once") counted_once<<<1, 2 * warpSize>>>(out, wrong);
  if (name == "padded_sum") padded_sum<<<6, warpSize>>>(out, wrong);
  if (name == "narrow_fence") narrow_fence<<<2, 1>>>(out, wrong);
  if (name == "volatile_waves") volatile_waves<<<2, 2 * warpSize>>>(out, wrong);
  if (name == "lockstep") lockstep<<<1, warpSize>>>(out);
  if (name == "whole_grid") whole_grid<<<20, 2>>>(out, wrong);
  if (name == "padded_tile") padded_tile<<<2, 2 * warpSize>>>(out, wrong);
  if (name == "partly_filled_bytes") partly_filled_bytes<<<1, warpSize>>>(out, wrong);
  if (name == "unseen_loop") unseen_loop<<<1, 1>>>(out, wrong);
  if (name == "division") division<<<1, 1>>>(out, wrong);
  if (name == "two_streams" || name == "default_stream" || name == "early_refill" ||
      name == "two_writers" || name == "late_fill") {
    run_with_streams(name, wrong);
  }
  run_with_host(name, wrong);
  float first = 0;
  check(hipDeviceSynchronize());
  check(hipMemcpy(&first, out, sizeof first, hipMemcpyDeviceToHost));
  if (name == "lockstep" || name == "padded_tile" || name == "padded_sum" ||
      name == "volatile_flags" || name == "counted_once")
    std::printf("%g\n", first);
}
