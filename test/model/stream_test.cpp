// Mistakes that only sm_90a's copy engine and group multiply make possible, each with its twin.
#include <wavemma/wavemma.hpp>

#include "runtime/needs_gpu.hpp"

namespace {

using namespace wavemma;

using tile_a = shared_tile<float16_t, 64, 64>;
using tile_b = shared_tile<float16_t, 64, 64, col_major>;
using stream = tile_stream<128, 2, tile_source<tile_a>, tile_source<tile_b>>;

enum class mistake : uint8_t { none, stage_before_wait, sums_before_wait, misaligned, block_size };

__global__ void kernel(tile_source<tile_a> a, tile_source<tile_b> b, matrix_view<float> d,
                       mistake made) {
  const auto feed = [&, pushed = false](auto push) mutable {
    if (pushed) return false;
    push(a.from(0, 0), b.from(0, 0));
    return pushed = true;
  };
  stream::run(dynamic_shared<stream::storage>(), feed, [&](auto& stages) {
    group_product<128, tile_a, tile_b> product;
    const auto& sums = product.wait();
    if (made != mistake::stage_before_wait) stages.wait();
    product.add(stages);
    if (made != mistake::sums_before_wait) product.wait();
    store_matrix_sync(d.from(product.row(), product.col()), sums);
  });
}

/// The last element of the product of two matrices of ones.
float run(mistake made) {
  constexpr int count = 65 * 64;
  float16_t* ones = nullptr;
  float* d = nullptr;
  EXPECT_EQ(hipMallocManaged(&ones, count * sizeof(float16_t)), hipSuccess);
  EXPECT_EQ(hipMallocManaged(&d, count * sizeof(float)), hipSuccess);
  std::fill_n(ones, count, convert<float16_t>(1));
  const matrix_view<const float16_t> in{ones + (made == mistake::misaligned ? 1 : 0), 64, 64, 64};
  const int block = made == mistake::block_size ? 128 : stream::block_size(kernel);
  kernel<<<1, block, sizeof(stream::storage)>>>(
      tile_source<tile_a>(in), tile_source<tile_b>(in.transposed()), {d, 64, 64, 64}, made);
  return hipDeviceSynchronize() == hipSuccess ? d[(64 * 64) - 1] : 0;
}

TEST(stream, a_correct_kernel_gets_no_report) { EXPECT_EQ(run(mistake::none), 64); }

TEST(stream, stage_before_its_wait) {
  EXPECT_REPORT(run(mistake::stage_before_wait), "stream_test.cpp:.*gives a stage before its wait");
}

TEST(stream, sums_before_their_wait) {
  EXPECT_REPORT(run(mistake::sums_before_wait),
                "stream_test.cpp:.*group multiply has not finished");
}

TEST(stream, misaligned_source) {
  EXPECT_REPORT(run(mistake::misaligned), "stream_test.cpp:.*not aligned to 16 bytes");
}

TEST(stream, no_waves_for_the_copy_engine) {
  EXPECT_REPORT(run(mistake::block_size), "stream_test.cpp:.*256 threads, but the block has 128");
}

}  // namespace
