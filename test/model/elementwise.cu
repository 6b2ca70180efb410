// Kernels that keep the promise of --elementwise, and ones that break it: elementwise NAME.
// A comment that names a case marks the line of its report.
#include <mma.h>

#include <cstdio>
#include <cstring>

#include <wavemma/wavemma.hpp>

namespace {

namespace wmma = nvcuda::wmma;
template <class T>
using sums = wmma::fragment<wmma::accumulator, 16, 16, 16, T>;
using operand = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
constexpr int slots = sums<float>::num_elements;

__device__ bool is(const char* name, const char* wanted) { return std::strcmp(name, wanted) == 0; }
__device__ void clamp(float& value) { value = fminf(value, 9); }

__device__ void keep(sums<float>& c, const float* in, float* out) {
  sums<float> old[2];
  for (sums<float>& each : old) wmma::fill_fragment(each, 1.0F);
  for (int t = 0; t < 2; ++t) {
    for (int i = 0; i < slots; ++i) old[t].x[i] *= in[t + 2];
  }
  for (int i = 0; i < slots; ++i) c.x[i] = (in[1] * old[1].x[i]) + (in[2] * c.x[i]);
  for (int i = 0; i < slots; ++i) {
    for (int t = 0; t < 2; ++t) old[t].x[i] = static_cast<float>(t);
  }
  for (int i = 0; i < slots; ++i) {
    if (c.x[i] < 7) c.x[i] = 0;
  }
  for (int i = 0; i < slots; ++i) {
    const float value = c.x[i];
    c.x[i] = value / (1 + expf(-value));
  }
  for (int i = 0; i < slots; ++i) {
    const float value = c.x[i];
    if (value > 20) c.x[i] = 20;
  }
  for (int i = 0; i < slots; ++i) clamp(c.x[i]);
  for (int i = 0; i < slots; ++i) c.x[i] = in[static_cast<int>(c.x[i])];
  for (int i = 0; i < slots; ++i) c.x[i] = wmma::__float_to_tf32(c.x[i]);
  for (float& value : c.x) value += 1;

  sums<half> narrow;
  operand a;
  wmma::fill_fragment(a, 1.0F);
  for (int i = 0; i < 8; ++i) narrow.x[i] = __float2half(c.x[i]);
  for (int i = 0; i < 16; ++i) a.x[i] = a.x[i] * __float2half(2);
  wmma::store_matrix_sync(reinterpret_cast<half*>(out + 256), narrow, 16, wmma::mem_row_major);

  // These two rely on no layout.
  wavemma::fragment<wavemma::accumulator, 16, 16, 16, float> native{};
  out[512 + threadIdx.x] = native.x[0];
  for (int i = 0; i < slots; ++i) c.x[i] += in[wavemma::coord_of(c, i).col];
}

__global__ void kernel(const char* name, const float* in, float* out) {
  const unsigned lane = threadIdx.x;
  sums<float> c;
  sums<half> narrow;
  operand a;
  wmma::load_matrix_sync(c, in, 16, wmma::mem_row_major);
  wmma::fill_fragment(a, 1.0F);
  float sum = 0;
  if (is(name, "by_factor")) wmma::load_matrix_sync(c, in + 1024, 16, wmma::mem_row_major);
  if (is(name, "kept")) keep(c, in, out);
  if (is(name, "sum")) {
    for (int i = 0; i < slots; ++i) sum += c.x[i];  // sum
  }
  if (is(name, "store")) out[lane] = c.x[0];                          // store
  if (is(name, "atomic")) atomicAdd(out, c.x[0]);                     // atomic
  if (is(name, "shuffle")) c.x[0] = __shfl_xor_sync(~0U, c.x[0], 1);  // shuffle
  for (int i = 0; i < slots; ++i) {
    if (is(name, "neighbour")) c.x[i] = c.x[i ^ 1];  // neighbour
  }
  if (is(name, "pairing")) {
    for (int i = 0; i < slots; ++i) narrow.x[i] = a.x[i];  // pairing
  }
  const auto row = static_cast<float>(lane >> 2U);
  for (int i = 0; i < slots; ++i) {
    if (is(name, "by_lane")) c.x[i] = row;             // by_lane
    if (is(name, "by_factor")) c.x[i] = c.x[i] * row;  // by_factor
    if (is(name, "by_index")) c.x[i] *= in[i / 2];     // by_index
    const unsigned col = (2 * (lane % 4)) + (i % 2);
    if (is(name, "by_address")) c.x[i] += in[col];       // by_address
    if (is(name, "some_slots") && i < 4) c.x[i] = 0;     // some_slots
    if (is(name, "some_lanes") && lane < 4) c.x[i] = 0;  // some_lanes
  }
  wmma::store_matrix_sync(out + 256 * static_cast<int>(sum < 0), c, 16, wmma::mem_row_major);
}

}  // namespace

int main(int argc, char** argv) {
  float* data = nullptr;
  char* name = nullptr;
  if (argc != 2 || cudaMallocManaged(&data, 8192) != cudaSuccess ||
      cudaMallocManaged(&name, std::strlen(argv[1]) + 1) != cudaSuccess) {
    return 2;
  }
  std::memcpy(name, argv[1], std::strlen(argv[1]) + 1);
  for (int i = 0; i < 256; ++i) data[i] = static_cast<float>(i % 7);
  for (int i = 1024; i < 1280; ++i) data[i] = static_cast<float>(i);  // No two are equal.
  kernel<<<1, 32>>>(name, data, data + 256);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("%g\n", data[256 + 5]);
}
