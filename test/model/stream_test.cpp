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

enum class slip : uint8_t { none, operand_changed, read_after_release };

// Four workers multiply from registers, in two parts, while a fifth wave stands by.
__global__ void from_registers(float* d, slip made) {
  using namespace wavemma::detail;
  constexpr format f16 = format::f16;
  auto& b = dynamic_shared<tile_b>();
  if (wave_id() == 4) return;
  const check::call call("the test", call_site::here());
  fragment<matrix_b, 16, 16, 16, float16_t, col_major> part;
  for_each_element(part = {}, [](auto& x, int k, int n) { x = convert<float16_t>(k == n % 16); });
  store_matrix_sync(b.block(0, wave_id()), part);
  publish_to_bulk_units();
  workers_barrier(128, call_site::here());

  fragment<matrix_a, 16, 16, 16, float16_t> a{};
  for_each_element(a, [](auto& x, int m, int k) { x = convert<float16_t>((16 * m) + k); });
  auto words = bit_cast<array<uint32_t, 4>>(a);
  fragment<accumulator, 16, 32, 16, float, row_major> sums{};
  check::hold(&b, sizeof b, made != slip::read_after_release);
  start_group_mma<8, f16, f16, false>(&sums.x[0], &words[0], {&b, 0, 0}, false);
  start_group_mma<24, f16, f16, false>(&sums.x[4], &words[0], {&b, 8 * 128, 0}, false);
  commit_group_mma();
  check::hold(&b, sizeof b, false);
  if (made == slip::operand_changed) words[3] = 0;
  wait_for_group_mma<0>();
  store_matrix_sync(d + (512 * wave_id()), sums, 32);
}

int wrong_sums(slip made) {
  float* d = nullptr;
  EXPECT_EQ(hipMallocManaged(&d, 2048 * sizeof(float)), hipSuccess);
  from_registers<<<1, 160, sizeof(tile_b)>>>(d, made);
  int wrong = 0;
  for (int i = 0; i < 2048; ++i) wrong += static_cast<int>(d[i]) != (i / 32 % 16 * 16) + (i % 16);
  return wrong;
}

TEST(group_multiply, takes_a_from_registers) { EXPECT_EQ(wrong_sums(slip::none), 0); }

TEST(group_multiply, operand_changed_in_flight) {
  EXPECT_REPORT(wrong_sums(slip::operand_changed), "operand A changed while");
}

TEST(group_multiply, tile_read_after_its_release) {
  EXPECT_REPORT(wrong_sums(slip::read_after_release), "after its release at .*stream_test.cpp");
}

}  // namespace
