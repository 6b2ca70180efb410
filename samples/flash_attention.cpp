// Flash attention: O = softmax(Q x K^T / sqrt(head size)) x V, in f16, for any sequence length.
//
// A workgroup takes a block of queries, and each wave some rows of it. Blocks of K and V stream
// through a pipeline of shared tiles. For each row a wave keeps an offset near the largest score so
// far and the sum of the weights, and scales its output down when the offset has to grow: the
// online softmax. Scores and weights never leave registers.
//
// usage: flash_attention [BATCH HEADS LENGTH HEAD_SIZE [causal]]    With sizes, it times them.
#include "sample.hpp"

namespace wm = wavemma;
using f16 = wm::float16_t;

// The more rows a wave has, the more use it makes of each read of K and V. These give it 32, or 16
// on 32-lane AMD GPUs, whose registers would not hold more. AMD's tiles fit in 64 KiB.
#ifdef __CUDACC__
constexpr bool on_nvidia = true;
#else
constexpr bool on_nvidia = false;
#endif
#ifndef ATTENTION_THREADS
#define ATTENTION_THREADS (on_nvidia ? 128 : 256)
#endif
#ifndef ATTENTION_QUERIES
#define ATTENTION_QUERIES 128
#endif
#ifndef ATTENTION_KEYS
#define ATTENTION_KEYS (on_nvidia ? 64 : 32)
#endif
#ifndef ATTENTION_STAGES
#define ATTENTION_STAGES 2
#endif
constexpr int threads = ATTENTION_THREADS;
constexpr int queries = ATTENTION_QUERIES;  // Of a workgroup.
constexpr int keys = ATTENTION_KEYS;        // Of a stage.

template <int HeadSize>
struct shared_memory {
  using q_tile = wm::shared_tile<f16, queries, HeadSize>;
  using k_tile = wm::shared_tile<f16, HeadSize, keys, wm::col_major>;  // K^T, as K lies in memory.
  using v_tile = wm::shared_tile<f16, keys, HeadSize>;
  using pipeline = wm::pipeline<threads, ATTENTION_STAGES, k_tile, v_tile>;
  q_tile q;
  typename pipeline::storage stages;
};

/// One wave's `Rows` rows of attention, over the keys that it has been given so far.
template <int Rows, int HeadSize>
class wave_attention {
  using memory = shared_memory<HeadSize>;
  // Scores are held in slices of `width` keys, each of which is one step of the product with V.
  static constexpr int width = wm::wave_size() / 2;
  static constexpr int slices = keys / width;
  static constexpr int depth = 16;
  using score_slice = wm::fragment<wm::accumulator, Rows, width, depth, float>;

 public:
  __device__ wave_attention() {
    wm::fill_fragment(offset_, -INFINITY);
    wm::fill_fragment(total_, 0);
    wm::fill_fragment(output_, 0);
  }

  /// Computes this wave's rows of Q x K^T.
  __device__ void score(const typename memory::q_tile& q, const typename memory::k_tile& k) {
#pragma unroll
    for (auto& slice : scores_) wm::fill_fragment(slice, 0);
#pragma unroll
    for (int step = 0; step < HeadSize / depth; ++step) {
      wm::fragment<wm::matrix_a, Rows, width, depth, f16> from_q;
      wm::load_matrix_sync(from_q, q.block(wm::wave_id(), step));
#pragma unroll
      for (int i = 0; i < slices; ++i) {
        wm::fragment<wm::matrix_b, Rows, width, depth, f16> from_k;
        wm::load_matrix_sync(from_k, k.block(step, i));
        wm::mma_sync(scores_[i], from_q, from_k, scores_[i]);
      }
    }
  }

  /// Takes out the scores for which `hidden(row, col)`.
  template <class Hidden>
  __device__ void mask(Hidden hidden) {
#pragma unroll
    for (int i = 0; i < slices; ++i) {
      wm::for_each_element(scores_[i], [&](float& score, int row, int col) {
        if (hidden(row, i * width + col)) score = -INFINITY;
      });
    }
  }

  /// Adds the rows of `v`, each with the weight 2^(scale * score - offset).
  __device__ void add(float scale, const typename memory::v_tile& v) {
    const auto larger = [](float a, float b) { return fmaxf(a, b); };
    const auto power = [](float x, float offset) { return wm::fast_exp2(x - offset); };
    score_slice peaks = scores_[0];
#pragma unroll
    for (int i = 1; i < slices; ++i) peaks = wm::map_elements(larger, peaks, scores_[i]);
    const auto largest = wm::map_elements(larger, offset_, wm::row_max(peaks) * scale);

    // Any offset gives the same softmax. This one may lag behind the largest score while weights
    // stay below 2^8, well within f16, so that the output is seldom scaled.
    int outgrown = 0;
    for (const float excess : (largest - offset_).x) outgrown |= excess > 8 ? 1 : 0;
    if (__any(outgrown) != 0) {
      const auto shrink = wm::map_elements(power, offset_, largest);
      offset_ = largest;
      total_ *= shrink;
      output_ *= shrink;
    }

    score_slice sums;
#pragma unroll
    for (int i = 0; i < slices; ++i) {
      using operand = wm::fragment<wm::matrix_a, Rows, HeadSize, width, f16>;
      const auto weights = wm::map_elements(power, scores_[i] * scale, offset_);
      sums = i == 0 ? weights : sums + weights;
      wm::fragment<wm::matrix_b, Rows, HeadSize, width, f16> from_v;
      wm::load_matrix_sync(from_v, v.block(i, 0));
      wm::mma_sync(output_, wm::fragment_cast<operand>(weights), from_v, output_);
    }
    total_ += wm::row_sum(sums);
  }

  /// The division by the sum of the weights waits until here.
  [[nodiscard]] __device__ auto result() const { return output_ * (1.0F / total_); }

 private:
  score_slice scores_[slices];
  wm::per_row<score_slice> offset_;
  wm::per_row<score_slice> total_;
  wm::fragment<wm::accumulator, Rows, HeadSize, width, float> output_;
};

/// Each of q, k, v and o is [batch x heads][length][HeadSize].
template <int HeadSize>
__global__ void __launch_bounds__(threads)
    attention(const f16* q, const f16* k, const f16* v, f16* o, int length, bool causal) {
  using memory = shared_memory<HeadSize>;
  extern __shared__ __attribute__((aligned(1024))) unsigned char bytes[];
  auto& shared = *reinterpret_cast<memory*>(bytes);

  const size_t head = size_t{blockIdx.y} * length * HeadSize;
  const wm::matrix_view<const f16> all_q{q + head, length, HeadSize, HeadSize};
  const wm::matrix_view<const f16> all_k{k + head, length, HeadSize, HeadSize};
  const wm::matrix_view<const f16> all_v{v + head, length, HeadSize, HeadSize};
  const wm::matrix_view<f16> all_o{o + head, length, HeadSize, HeadSize};

  // Under a causal mask the last queries have the most work, so they start first.
  const int first_query = static_cast<int>(gridDim.x - 1 - blockIdx.x) * queries;
  const int end = causal ? min(length, first_query + queries) : length;
  constexpr int rows = queries * wm::wave_size() / threads;
  const int first_row = first_query + wm::wave_id() * rows;
  const int ahead = causal ? 0 : length;  // How far past itself a query sees.
  const auto last_key_of = [&](int row) { return min(row + ahead, length - 1); };

  typename memory::pipeline pipe(shared.stages);
  const auto push = [&](int key) {
    if (key < end) pipe.push(all_k.from(key, 0).transposed(), all_v.from(key, 0));
  };
  wm::tile_copy<threads, typename memory::q_tile> q_copy;
  q_copy.start(shared.q, all_q.from(first_query, 0));
  for (int i = 0; i < memory::pipeline::depth; ++i) push(i * keys);
  q_copy.wait();

  // With log2(e) folded into the scale, a weight costs one multiply-add and one exp2.
  const float scale = 1.44269504F / sqrtf(HeadSize);
  wave_attention<rows, HeadSize> wave;
  for (int key = 0; key < end; key += keys) {
    pipe.wait();  // The loop's only barrier.
    push(key + memory::pipeline::depth * keys);
    wave.score(shared.q, pipe.template tile<0>());
    if (key + keys - 1 > last_key_of(first_row)) {  // Only on the diagonal and at the end.
      wave.mask([&](int row, int col) { return col > last_key_of(first_row + row) - key; });
    }
    wave.add(scale, pipe.template tile<1>());
  }
  wm::store_matrix_sync(all_o.from(first_row, 0), wave.result());
}

template <int HeadSize>
void run(int heads, int length, bool causal, bool timed) {
  // The checks spread their scores widely, so that offsets have to grow.
  const sample::matrix<f16> q(heads * length, HeadSize, timed ? 3 : 24);
  const sample::matrix<f16> k(heads * length, HeadSize, 1);
  const sample::matrix<f16> v(heads * length, HeadSize, 4);
  sample::matrix<f16> o(heads * length, HeadSize);

  constexpr int bytes = sizeof(shared_memory<HeadSize>);
  sample::check(hipFuncSetAttribute(reinterpret_cast<const void*>(attention<HeadSize>),
                                    hipFuncAttributeMaxDynamicSharedMemorySize, bytes));
  const dim3 grid(sample::ceil_div(length, queries), heads);
  const auto launch = [&] {
    attention<HeadSize>
        <<<grid, threads, bytes>>>(q.data(), k.data(), v.data(), o.data(), length, causal);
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
