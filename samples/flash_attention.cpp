// Flash attention: O = softmax(Q x K^T / sqrt(head size)) x V, in f16, for any sequence length.
//
// A workgroup takes a block of queries, and each wave some rows of it. Blocks of K and V stream
// through shared memory, and an online softmax weighs each as it comes, so scores never leave
// registers. This is a lesson: <wavemma/attention.hpp> has the tuned kernels.
//
// usage: flash_attention [BATCH HEADS LENGTH HEAD_SIZE [causal]]    With sizes, it times them.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;

constexpr int threads = 256;
constexpr int queries = 128;  // Of a workgroup.
constexpr int keys = 32;      // Of a stage.

/// Each of q, k, v and o is [batch x heads][length][HeadSize].
template <int HeadSize>
__global__ void __launch_bounds__(threads)
    attention(const f16* q, const f16* k, const f16* v, f16* o, int length, bool causal) {
  using k_tile = wm::shared_tile<f16, HeadSize, keys, wm::col_major>;  // K^T, as K lies in memory.
  using v_tile = wm::shared_tile<f16, keys, HeadSize, wm::col_major>;  // The copy transposes it.
  using pipeline = wm::pipeline<threads, 2, k_tile, wm::filled_from<v_tile, wm::row_major>>;
  __shared__ typename pipeline::storage stages;

  // Each wave has whole rows of both products. Their first operands stay in registers.
  using q_block = wm::shared_tile<f16, queries, HeadSize>;
  using weight_block = wm::shared_tile<f16, queries, keys>;
  wm::group_product<threads, q_block, k_tile, wm::split::by_rows> scores;
  wm::group_product<threads, weight_block, v_tile, wm::split::by_rows> sums;
  wm::online_softmax<typename decltype(scores)::part> softmax;

  const auto head_of = [&](auto* all) {
    return wm::matrix_view(all + (size_t{blockIdx.y} * length * HeadSize), length, HeadSize);
  };
  // Under a causal mask the last queries have the most work, so they start first.
  const int first_query = static_cast<int>(gridDim.x - 1 - blockIdx.x) * queries;
  const int first_row = first_query + scores.row();
  const int end = causal ? min(length, first_query + queries) : length;
  const auto last_key_of = [&](int row) { return causal ? min(row, length - 1) : length - 1; };

  pipeline pipe(stages);
  const auto push = [&](int key) {
    if (key < end) pipe.push(head_of(k).from(key, 0).transposed(), head_of(v).from(key, 0));
  };
  for (int i = 0; i < pipeline::depth; ++i) push(i * keys);
  typename decltype(scores)::part_a own_queries;
  wm::load_matrix_sync(own_queries, head_of(q).from(first_row, 0));

  for (int key = 0; key < end; key += keys) {
    pipe.wait();  // The loop's only barrier.
    push(key + (pipeline::depth * keys));
    scores.clear();
    scores.add(own_queries, pipe.template tile<0>());
    auto& block = scores.wait();
    if (key + keys - 1 > last_key_of(first_row)) {  // Only on the diagonal and at the end.
      wm::for_each_element(block, [&](float& score, int row, int col) {
        if (key + col > last_key_of(first_row + row)) score = -INFINITY;
      });
    }
    auto& so_far = sums.wait();
    if (softmax.update(block, 1 / sqrtf(HeadSize))) so_far *= softmax.shrink();
    sums.add(wm::fast_cast<typename decltype(sums)::part_a>(block), pipe.template tile<1>());
  }
  wm::store_matrix_sync(head_of(o).from(first_row, 0), softmax.normalized(sums.wait()));
}

template <int HeadSize>
void run(int heads, int length, bool causal, bool timed) {
  // The checks spread their scores widely, so that offsets have to grow.
  const sample::matrix<f16> q(heads * length, HeadSize, timed ? 3 : 24);
  const sample::matrix<f16> k(heads * length, HeadSize, 1);
  const sample::matrix<f16> v(heads * length, HeadSize, 4);
  sample::matrix<f16> o(heads * length, HeadSize);

  const dim3 grid(sample::ceil_div(length, queries), heads);
  const auto launch = [&] {
    attention<HeadSize><<<grid, threads>>>(q.data(), k.data(), v.data(), o.data(), length, causal);
  };
  launch();

  std::vector<double> want;  // One row of the reference, kept while its columns are compared.
  int want_row = -1;
  const auto expected = [&](int row, int col) {
    if (row != want_row) {
      want_row = row;
      want.assign(HeadSize, 0);
      const int first = row - row % length;
      double total = 0;
      for (int key = first; key <= (causal ? row : first + length - 1); ++key) {
        const double weight = std::exp(sample::dot(q, row, k, key) / std::sqrt(HeadSize));
        total += weight;
        for (int i = 0; i < HeadSize; ++i) want[i] += weight * v(key, i);
      }
      for (double& x : want) x /= total;
    }
    return want[col];
  };
  o.verify("flash_attention, length " + std::to_string(length) + ", head size " +
               std::to_string(HeadSize) + (causal ? ", causal" : ""),
           2e-3, expected, timed ? (heads * length / 64) | 1 : 1);
  if (timed) sample::print_speed((causal ? 2.0 : 4.0) * heads * length * length * HeadSize, launch);
}

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  sample::find_device();
  if (args.empty()) {
    run<64>(2, 77, false, false);
    run<64>(1, 200, true, false);
    run<128>(1, 150, false, false);
    run<128>(2, 131, true, false);
    run<128>(1, 1, false, false);
    return 0;
  }
  const bool causal = args.size() == 5 && args[4] == "causal";
  if (args.size() != 4 && !causal) {
    sample::fail("usage: flash_attention [BATCH HEADS LENGTH HEAD_SIZE [causal]]");
  }
  // The limits keep the heads within a grid's height, and the rows within an int.
  const int batch = sample::parse_size("BATCH", args[0], 65535);
  const int heads = batch * sample::parse_size("HEADS", args[1], 65535 / batch);
  const int length = sample::parse_size("LENGTH", args[2], (1 << 29) / heads);
  if (args[3] != "64" && args[3] != "128") sample::fail("HEAD_SIZE must be 64 or 128");
  (args[3] == "64" ? run<64> : run<128>)(heads, length, causal, true);
}
