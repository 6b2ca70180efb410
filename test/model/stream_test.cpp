// Mistakes that only sm_90a's TMA and wgmma make possible, each with its twin.
#include <wavemma/wavemma.hpp>

#include "runtime/needs_gpu.hpp"

namespace {

using namespace wavemma;

using tile_a = shared_tile<float16_t, 64, 64>;
using tile_b = shared_tile<float16_t, 64, 64, col_major>;
using stream = tile_stream<128, 2, tile_source<tile_a>, tile_source<tile_b>>;

enum class mistake : uint8_t {
  none,
  stage_before_wait,
  sums_before_wait,
  misaligned,
  block_size,
  on_host
};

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
  std::vector<float16_t> host(count);
  if (made == mistake::on_host) ones = host.data();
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

TEST(stream, source_on_the_host) {
  EXPECT_REPORT(run(mistake::on_host), "stream_test.cpp:.*it is a host pointer");
}

TEST(stream, no_waves_for_the_copy_engine) {
  EXPECT_REPORT(run(mistake::block_size), "stream_test.cpp:.*160 threads, but the block has 128");
}

enum class slip : uint8_t { none, operand_changed, read_after_release, no_fence };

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
  if (made != slip::no_fence) fence_proxy_async();
  workers_barrier(128, call_site::here());

  fragment<matrix_a, 16, 16, 16, float16_t> a{};
  for_each_element(a, [](auto& x, int m, int k) { x = convert<float16_t>((16 * m) + k); });
  auto words = bit_cast<array<uint32_t, 4>>(a);
  fragment<accumulator, 16, 32, 16, float, row_major> sums{};
  check::hold(&b, sizeof b, made != slip::read_after_release);
  start_wgmma<8, f16, f16, false>(&sums.x[0], &words[0], {&b, 0, 0}, false);
  start_wgmma<24, f16, f16, false>(&sums.x[4], &words[0], {&b, 8 * 128, 0}, false);
  commit_wgmma();
  check::hold(&b, sizeof b, false);
  if (made == slip::operand_changed) words[3] = 0;
  wait_for_wgmma<0>();
  store_matrix_sync(d + (512 * wave_id()), sums, 32);
}

int wrong_sums(slip made) {
  float* d = nullptr;
  EXPECT_EQ(hipMallocManaged(&d, 2048 * sizeof(float)), hipSuccess);
  from_registers<<<1, 160, sizeof(tile_b)>>>(d, made);
  static_cast<void>(hipDeviceSynchronize());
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

TEST(group_multiply, no_proxy_fence) {
  EXPECT_REPORT(wrong_sums(slip::no_fence), "wrote at .*stream_test.cpp.*no proxy fence");
}

enum class lapse : uint8_t {
  none,
  first_barrier,
  last_barrier,
  arrival,
  fence,
  reuse,
  last_wait,
  refill
};
using half_tile = shared_tile<int32_t, 8, 32>;

// Each member fetches 8 rows for both. It then stores those that the other fetched.
template <bool Static>
__device__ void swap_rows(const detail::tensor_map& in, const detail::tensor_map& out, lapse made) {
  using namespace wavemma::detail;
  struct storage {
    half_tile halves[2];
    mbarrier full, done;
  };
  __shared__ storage fixed;
  storage& memory = Static ? fixed : dynamic_shared<storage>();
  const check::call call("the test", call_site::here());
  const int rank = cluster_rank();
  const coord at{8 * static_cast<int>(blockIdx.x), 0};
  if (lane_id() == 0) set_up(memory.full, 1);
  if (lane_id() == 0) set_up(memory.done, 1);
  if (made != lapse::first_barrier) cluster_barrier();
  if (lane_id() == 0) {
    if (made != lapse::arrival) arrive_expecting(memory.full, 2 * sizeof(half_tile));
    copy_box(&memory.halves[rank], in, at, 0, memory.full, true);
  }
  wait_for_phase(memory.full, 0);
  if (lane_id() == 0) arrive(address_in(memory.done, 1 - rank));

  half_tile& other = memory.halves[1 - rank];
  fragment<accumulator, 8, 32, 16, int32_t> rows;
  load_matrix_sync(rows, other.block(0, 0));
  if (made == lapse::refill) {
    if (rank == 0 && lane_id() == 0) wait_for_phase(memory.done, 0);
    if (rank == 0 && lane_id() == 0) copy_box(&memory.halves[0], in, at, 0, memory.full, true);
    cluster_barrier();
  }
  store_matrix_sync(other.block(0, 0), rows *= 2);
  if (made != lapse::fence) fence_proxy_async();
  synchronize_wave();
  store_box(out, at, 0, &other);
  if (made == lapse::reuse) store_matrix_sync(other.block(0, 0), rows *= 2);
  if (made != lapse::last_wait) wait_for_box_stores<0>();
  if (made == lapse::last_barrier) return;
  Static ? wait_for_phase(memory.done, 0) : cluster_barrier();
}

__global__ void swap_dynamic(detail::tensor_map in, detail::tensor_map out, lapse made) {
  swap_rows<false>(in, out, made);
}

__global__ void __cluster_dims__(2, 1, 1)
    swap_static(detail::tensor_map in, detail::tensor_map out) {
  swap_rows<true>(in, out, lapse::none);
}

int wrong_rows(lapse made, bool by_attribute = false, int blocks = 6) {
  constexpr int count = 6 * 256;
  int32_t* data = nullptr;
  EXPECT_EQ(hipMallocManaged(&data, 2 * sizeof(int32_t) * count), hipSuccess);
  for (int i = 0; i < count; ++i) data[i] = i;
  detail::tensor_map in{};
  detail::tensor_map out{};
  encode_tensor_map(in, {data, 4, {48, 32}, 1, 128, 0, {8, 32}});
  encode_tensor_map(out, {data + count, 4, {48, 32}, 1, 128, 0, {8, 32}});
  void* arguments[] = {&in, &out, &made};
  if (by_attribute) {
    swap_static<<<blocks, 32>>>(in, out);
  } else if (detail::model::launch_in_clusters(2, swap_dynamic, blocks, 32, &arguments[0], 4096,
                                               nullptr) != hipSuccess) {
    return -1;
  }
  static_cast<void>(hipDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += static_cast<int>(data[count + i] != 2 * (i ^ 256));
  return wrong;
}

TEST(cluster, shares_copies) { EXPECT_EQ(wrong_rows(lapse::none), 0); }
TEST(cluster, follows_the_attribute) { EXPECT_EQ(wrong_rows(lapse::none, true), 0); }

TEST(cluster, must_divide_the_grid) {
  EXPECT_REPORT(wrong_rows(lapse::none, false, 5), "clusters of 2 workgroups, in a grid of 5");
  EXPECT_REPORT(wrong_rows(lapse::none, true, 5), "clusters of 2 workgroups, in a grid of 5");
}

TEST(cluster, needs_barriers_at_both_ends) {
  EXPECT_REPORT(wrong_rows(lapse::first_barrier), "1 of the cluster may not have set up");
  EXPECT_REPORT(wrong_rows(lapse::last_barrier), "exit.*mbarrier.*End the kernel with a cluster");
}

TEST(cluster, a_phase_that_never_ends) {
  EXPECT_REPORT(wrong_rows(lapse::arrival), "stream_test.cpp.*no one is left to complete");
}

TEST(cluster, a_copy_over_what_a_peer_still_reads) {
  EXPECT_REPORT(wrong_rows(lapse::refill),
                "writes byte .* which wave 0 of workgroup .* read at .* no wait");
}

TEST(box_store, needs_a_fence_and_a_wait) {
  EXPECT_REPORT(wrong_rows(lapse::fence), "no proxy fence between");
  EXPECT_REPORT(wrong_rows(lapse::reuse), "changed while this TMA store");
  EXPECT_REPORT(wrong_rows(lapse::last_wait), "exits while this TMA store");
}

}  // namespace
