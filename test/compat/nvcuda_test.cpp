// nvcuda::wmma's spellings, with every shape and type.
#include <cuda_pipeline.h>
#include <mma.h>

#include "matrices.hpp"
#if defined(WAVEMMA_NVIDIA_LAYOUTS) || defined(WAVEMMA_CUDA)
#include "slot_record.hpp"
#endif

#include <climits>

using namespace nvcuda;
namespace packed = wmma::experimental::precision;

namespace {

// Programs deduce the sizes as int.
template <class Use, int M, int N, int K, class T, class Layout>
constexpr int depth_of(const wmma::fragment<Use, M, N, K, T, Layout>* /*frag*/) {
  return K;
}
using nibbles = wmma::fragment<wmma::matrix_a, 8, 8, 32, packed::s4, wmma::row_major>;
static_assert(depth_of(static_cast<nibbles*>(nullptr)) == 32);
static_assert(std::is_same_v<nibbles::storage_element_type, int>);
static_assert(nibbles::num_elements == 8 * nibbles::num_storage_elements);
static_assert(std::is_trivially_copyable_v<nibbles>);

enum class mode : uint8_t { plain, saturate, bit_xor, bit_and };

template <int M, int N, int K, class T, mode Mode, class Stored, class Sum>
__global__ void multiply(const Stored* a, const Stored* b, Sum* c) {
  wmma::fragment<wmma::matrix_a, M, N, K, T, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, N, K, T, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
  wmma::load_matrix_sync(left, a, K);
  load_matrix_sync(right, b, K);
  wmma::load_matrix_sync(sum, c, N, wmma::mem_row_major);
  if constexpr (Mode == mode::plain) {
    wmma::mma_sync(sum, left, right, sum);
  } else if constexpr (Mode == mode::saturate) {
    wmma::mma_sync(sum, left, right, sum, true);
  } else if constexpr (Mode == mode::bit_xor) {
    bmma_sync(sum, left, right, sum);
  } else {
    wmma::bmma_sync(sum, left, right, sum, wmma::experimental::bmmaBitOpAND);
  }
  wmma::store_matrix_sync(c, sum, N, wmma::mem_row_major);
}

numbers in_bytes(const numbers& values, int bits) {
  if (bits >= 8) return values;
  numbers bytes(values.size() * bits / 8);
  for (size_t i = 0; i < values.size(); ++i) {
    bytes[i * bits / 8] |= (values[i] & ((1 << bits) - 1)) << (i * bits % 8);
  }
  return bytes;
}

template <int M, int N, int K, class T, class Sum, class Stored = T, mode Mode = mode::plain>
void expect_product(int low, int high, int bits = 8) {
  const numbers a = random_numbers(M * K, low, high);
  const numbers b = random_numbers(N * K, low, high);
  const numbers c = random_numbers(M * N, -9, 9);
  const on_device<Stored> left(in_bytes(a, bits));
  const on_device<Stored> right(in_bytes(b, bits));
  const on_device<Sum> sums(c);
  multiply<M, N, K, T, Mode><<<1, lanes()>>>(left.get(), right.get(), sums.get());
  const auto term = [](int x, int y) { return Mode == mode::bit_xor ? x ^ y : x * y; };
  EXPECT_EQ(sums.read(), product(a, b, c, K, term)) << M << 'x' << N << 'x' << K;
}

TEST(Nvcuda, Floats) {
  expect_product<16, 16, 16, half, half>(-4, 4);
  expect_product<32, 8, 16, half, float>(-4, 4);
  expect_product<8, 32, 16, __nv_bfloat16, float>(-4, 4);
  expect_product<16, 16, 8, wmma::precision::tf32, float, float>(-999, 999);
  expect_product<8, 8, 4, double, double>(-9999, 9999);
}

TEST(Nvcuda, Integers) {
  expect_product<32, 8, 16, signed char, int>(-128, 127);
  expect_product<8, 32, 16, unsigned char, int>(0, 255);
  expect_product<8, 8, 32, packed::s4, int, unsigned char>(-8, 7, 4);
  expect_product<8, 8, 32, packed::u4, int, unsigned char>(0, 15, 4);
  expect_product<8, 8, 128, packed::b1, int, unsigned char, mode::bit_xor>(0, 1, 1);
  expect_product<8, 8, 128, packed::b1, int, unsigned char, mode::bit_and>(0, 1, 1);
}

/// On NVIDIA these loads have a path of their own.
__global__ void multiply_shared_bytes(const signed char* a, const signed char* b, int* c) {
  constexpr int pitch = 48;
  alignas(32) __shared__ signed char staged[2][16 * pitch];
  for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) {
    staged[0][(i / 16 * pitch) + (i % 16)] = a[i];
    staged[1][(i / 16 * pitch) + (i % 16)] = b[i];
  }
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, signed char, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, signed char, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, int> sum;
  wmma::load_matrix_sync(left, &staged[0][0], pitch);
  wmma::load_matrix_sync(right, &staged[1][0], pitch);
  wmma::fill_fragment(sum, 0);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

TEST(Nvcuda, BytesFromSharedMemory) {
  const numbers a = random_numbers(256, -128, 127);
  const numbers b = random_numbers(256, -127, 127);
  const on_device<signed char> left(a);
  const on_device<signed char> right(b);
  const on_device<int> sums(numbers(256, 1));
  multiply_shared_bytes<<<1, lanes()>>>(left.get(), right.get(), sums.get());
  EXPECT_EQ(sums.read(), product(a, b, numbers(256, 0), 16, [](int x, int y) { return x * y; }));
}

/// NVIDIA documents 32-byte alignment and rows of 16 bytes, but needs neither here.
__global__ void load_loosely(const double* window, const signed char* bytes, double* c, int* d) {
  wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> slid;
  wmma::fragment<wmma::matrix_b, 8, 8, 4, double, wmma::col_major> ones;
  wmma::fragment<wmma::accumulator, 8, 8, 4, double> sum;
  wmma::load_matrix_sync(slid, window + 1, 1);
  wmma::fill_fragment(ones, 1);
  wmma::fill_fragment(sum, 0);
  wmma::mma_sync(sum, slid, ones, sum);
  wmma::store_matrix_sync(c, sum, 8, wmma::mem_col_major);

  wmma::fragment<wmma::matrix_a, 8, 32, 16, signed char, wmma::col_major> narrow;
  wmma::fragment<wmma::matrix_b, 8, 32, 16, signed char, wmma::col_major> wide;
  wmma::fragment<wmma::accumulator, 8, 32, 16, int> count;
  wmma::load_matrix_sync(narrow, bytes, 8);
  wmma::fill_fragment(wide, 1);
  wmma::fill_fragment(count, 0);
  wmma::mma_sync(count, narrow, wide, count);
  wmma::store_matrix_sync(d, count, 8, wmma::mem_col_major);
}

TEST(Nvcuda, AsksNoMoreAlignmentThanNvidia) {
  const on_device<double> window(counting(12));
  const on_device<signed char> bytes(numbers(128, 3));
  const on_device<double> c(numbers(64));
  const on_device<int> d(numbers(256));
  load_loosely<<<1, lanes()>>>(window.get(), bytes.get(), c.get(), d.get());
  numbers sums(64);
  for (int i = 0; i < 64; ++i) sums[i] = 14 + (4 * (i % 8));
  EXPECT_EQ(c.read(), sums);
  EXPECT_EQ(d.read(), numbers(256, 48));
}

TEST(Nvcuda, SatfClamps) {
  const on_device<signed char> ones(numbers(256, 1));
  const on_device<int> sums(numbers(256, INT_MAX - 5));
  multiply<16, 16, 16, signed char, mode::saturate>
      <<<1, lanes()>>>(ones.get(), ones.get(), sums.get());
  EXPECT_EQ(sums.read(), numbers(256, INT_MAX));
}

__global__ void fill_and_round(int* out) {
  nibbles low_bits;
  wmma::fill_fragment(low_bits, 0x1A);
  wmma::fragment<wmma::accumulator, 16, 16, 16, int> truncated;
  fill_fragment(truncated, 2.75);
  if (threadIdx.x != 0) return;
  out[0] = *low_bits.x;  // Any slot will do, which the check of --elementwise cannot know.
  out[1] = *truncated.x;
  out[2] = static_cast<int>(wmma::__float_to_tf32(2049));
  out[3] = static_cast<int>(wmma::__float_to_tf32(-4097));
}

TEST(Nvcuda, ConvertsAsNvidiaDoes) {
  const on_device<int> out(numbers(4));
  fill_and_round<<<1, lanes()>>>(out.get());
  EXPECT_EQ(out.read(), (numbers{static_cast<int>(0xAAAAAAAA), 2, 2050, -4096}));
}

__global__ void copy_through_pipeline(int* data) {
  alignas(16) __shared__ int staging[4];
  __pipeline_memcpy_async(staging, data, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  for (int i = 0; i < 4; ++i) data[3 - i] = staging[i];
}

TEST(Nvcuda, PipelinePrimitives) {
  const on_device<int> data(counting(4));
  copy_through_pipeline<<<1, 1>>>(data.get());
  EXPECT_EQ(data.read(), (numbers{0, 3, 2, 1}));
}

}  // namespace
