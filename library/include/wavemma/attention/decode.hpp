// Decode: one query for each head of each sequence, against a paged cache. Memory bounds it.
//
// The heads of a group are the rows of one product. A stage has keys of one page, so its copy needs
// only one address. Every wave of a workgroup computes all of its scores, and then its own columns
// of the output. Workgroups that share a sequence leave their results and their log-sum-exps for a
// second kernel to merge.
#pragma once

#include <wavemma/attention/forward.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

inline constexpr int decode_threads = 64;
inline constexpr int decode_keys = 16;
inline constexpr int decode_heads = 16;
inline constexpr int most_decode_splits = 256;

template <class T>
struct decode_arguments {
  attention_tensor<const T> q, k, v;
  attention_tensor<T> o;
  paged_sizes sizes;
  divisor page_tokens;
  int window;
  score_scale capped;
  float* log_sum_exp;
  int splits;
  /// [batch][heads][splits], with a head's elements for each in the first.
  float* split_outputs;
  float* split_log_sums;
};

template <class T, int Size>
struct decode_config {
  using tile = shared_tile<T, decode_keys, Size>;
  static constexpr int bytes_for(target gpu) { return decode_stages(gpu, Size) * 2 * sizeof(tile); }
  using stream = tile_stream<decode_threads, decode_stages(this_target(), Size), tile, tile>;
};

/// Goes through a range of a sequence's keys, a stage at a time.
struct page_walk {
  int left;
  int page;
  int row;

  /// The keys of this stage.
  [[nodiscard]] WAVEMMA_DEVICE int count(int page_tokens) const {
    return lesser(lesser(left, page_tokens - row), decode_keys);
  }

  WAVEMMA_DEVICE void advance(int page_tokens) {
    left -= count(page_tokens);
    const bool turns = row + decode_keys >= page_tokens;
    page += turns ? 1 : 0;
    row = turns ? 0 : row + decode_keys;
  }
};

/// The grid counts heads of K, then blocks of their groups, splits and sequences.
template <class T, int Size>
__global__ void __launch_bounds__(decode_threads)
    decode_kernel(const WAVEMMA_IN_PLACE decode_arguments<T> with) {
  using config = decode_config<T, Size>;
  constexpr int keys = decode_keys;
  constexpr int width = Size * wave_size() / decode_threads;
  constexpr int depth = 32;
  using scores_type = fragment<accumulator, decode_heads, keys, depth, float>;
  const paged_sizes& sizes = with.sizes;
  const int group = sizes.heads / sizes.key_heads;
  int rest = static_cast<int>(blockIdx.x);
  const auto take = [&rest](int count) WAVEMMA_LAMBDA {
    const int digit = rest % count;
    rest /= count;
    return digit;
  };
  const int key_head = take(sizes.key_heads);
  const int in_group = take(ceil_div(group, decode_heads)) * decode_heads;
  const int split = take(with.splits);
  const int batch = rest;
  const int head = (key_head * group) + in_group;
  const int heads = lesser(group - in_group, decode_heads);

  wait_for_earlier_kernels();
  const int length =
      clamp(wave_uniform(sizes.lengths[batch]), 0, sizes.table_width * sizes.page_tokens);
  const int oldest = with.window == 0 ? 0 : greater(length - with.window, 0);
  const int share = round_up(ceil_div(length - oldest, with.splits), keys);
  const int first = oldest + (split * share);
  const int page = with.page_tokens.divide(first);
  page_walk walk{lesser(share, length - first), page, first - (page * sizes.page_tokens)};
  const int* const table = sizes.table + (static_cast<size_t>(batch) * sizes.table_width);
  // The table is read a step ahead. What lies past the end is never read, so it is zero in the
  // tiles.
  const auto entry_of = [&](const page_walk& at)
                            WAVEMMA_LAMBDA { return at.left > 0 ? table[at.page] : 0; };
  const auto feed = [&, at = walk, read = entry_of(walk)](auto push) mutable {
    if (at.left <= 0) return false;
    const auto entry = static_cast<uint32_t>(wave_uniform(read));
    const bool exists = entry < static_cast<uint32_t>(sizes.pages);
    const uint32_t own = exists ? entry : 0;
    const int count = exists ? at.count(sizes.page_tokens) : 0;
    const auto part_of = [&](const attention_tensor<const T>& cache) WAVEMMA_LAMBDA {
      const size_t offset = (own * cache.batch_stride) + (key_head * cache.head_stride) +
                            (static_cast<uint32_t>(at.row) * cache.row_stride);
      return matrix_view<const T>(cache.data + offset, count, sizes.head_size, cache.row_stride);
    };
    push(part_of(with.k), part_of(with.v));
    at.advance(sizes.page_tokens);
    read = entry_of(at);
    return true;
  };
  const auto rows_of = [&](const auto& tensor) WAVEMMA_LAMBDA {
    auto* const data = tensor.data + (batch * tensor.batch_stride) + (head * tensor.head_stride);
    return matrix_view(data, heads, sizes.head_size, tensor.head_stride);
  };

  const auto work = [&](auto& stages) WAVEMMA_LAMBDA {
    array<fragment<matrix_a, decode_heads, keys, depth, T>, Size / depth> queries;
    detail::unrolled<Size / depth>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(queries[i], rows_of(with.q).from(0, i * depth));
    });
    online_softmax<scores_type> softmax;
    fragment<accumulator, decode_heads, width, keys, float> sums;
    wavemma::fill_fragment(sums, 0);
    const int wave = wave_id();
    WAVEMMA_NO_UNROLL
    for (; walk.left > 0; walk.advance(sizes.page_tokens)) {
      stages.wait();
      scores_type scores;
      wavemma::fill_fragment(scores, 0);
      detail::unrolled<Size / depth>([&](int i) WAVEMMA_LAMBDA {
        fragment<matrix_b, decode_heads, keys, depth, T> from_k;
        wavemma::load_matrix_sync(from_k, stages.template tile<0>().transposed().block(i, 0));
        wavemma::mma_sync(scores, queries[i], from_k, scores);
      });
      const float scale = detail::cap_scores(scores, with.capped);
      if (const int count = walk.count(sizes.page_tokens); !WAVEMMA_LIKELY(count == keys)) {
        wavemma::for_each_element(scores, [&](float& score, int /*row*/, int col) WAVEMMA_LAMBDA {
          score = col < count ? score : lowest<float>();
        });
      }
      if (softmax.update(scores, scale)) sums *= softmax.shrink();
      fragment<matrix_b, decode_heads, width, keys, T> from_v;
      wavemma::load_matrix_sync(from_v, stages.template tile<1>().block(0, wave));
      wavemma::mma_sync(
          sums, wavemma::fast_cast<fragment<matrix_a, decode_heads, width, keys, T>>(scores),
          from_v, sums);
    }

    let_later_kernels_start();
    sums = softmax.normalized(sums);
    const size_t line = (((static_cast<size_t>(batch) * sizes.heads) + head) * with.splits) + split;
    if (with.splits == 1) {
      wavemma::store_matrix_sync(rows_of(with.o).from(0, wave * width), sums);
    } else {
      const matrix_view<float> own(with.split_outputs + (line * Size), heads, Size,
                                   with.splits * Size);
      wavemma::store_matrix_sync(own.from(0, wave * width), sums);
    }
    float* const log_sums = with.splits == 1 ? with.log_sum_exp : with.split_log_sums;
    if (wave == 0 && log_sums != nullptr) {
      wavemma::store_matrix_sync(matrix_view<float>(log_sums + line, heads, 1, with.splits),
                                 softmax.log_sum_exp());
    }
  };
  config::stream::run(wavemma::dynamic_shared<typename config::stream::storage>(), feed, work);
}

/// The sum of values that are each weighted by the exponential of a number.
struct weighted_sum {
  float largest;
  float total;
  float sum;

  WAVEMMA_DEVICE void add(const weighted_sum& other) {
    const float peak = maximum{}(largest, other.largest);
    const float own = wavemma::fast_exp2((largest - peak) * log2_e);
    const float theirs = wavemma::fast_exp2((other.largest - peak) * log2_e);
    *this = {peak, (own * total) + (theirs * other.total), (own * sum) + (theirs * other.sum)};
  }
};

inline constexpr int most_merge_threads = 1024;
/// Splits that a thread reads at once, so that it waits for memory only once.
inline constexpr int merged_together = 8;

/// A workgroup for each head of each sequence. Each `Size` of its threads take some of the splits.
template <class T, int Size>
__global__ void __launch_bounds__(most_merge_threads)
    merge_kernel(const WAVEMMA_IN_PLACE decode_arguments<T> with) {
  __shared__ weighted_sum parts[most_merge_threads];
  const int element = static_cast<int>(threadIdx.x % Size);
  const int teams = static_cast<int>(blockDim.x / Size);
  const size_t line = size_t{blockIdx.x} * with.splits;
  weighted_sum own{-0x1p127F, 0, 0};
  wait_for_earlier_kernels();
  for (int first = static_cast<int>(threadIdx.x / Size) * merged_together; first < with.splits;
       first += teams * merged_together) {
    weighted_sum read[merged_together];
    detail::unrolled<merged_together>([&](int i) WAVEMMA_LAMBDA {
      const size_t split = line + lesser(first + i, with.splits - 1);
      read[i] = {with.split_log_sums[split], 1, with.split_outputs[(split * Size) + element]};
    });
    detail::unrolled<merged_together>([&](int i) WAVEMMA_LAMBDA {
      if (first + i < with.splits) own.add(read[i]);
    });
  }
  parts[threadIdx.x] = own;
  wavemma::synchronize_workgroup();
  if (static_cast<int>(threadIdx.x) >= with.sizes.head_size) return;
  for (int team = 1; team < teams; ++team) own.add(parts[(team * Size) + element]);
  const uint32_t heads = with.sizes.heads;
  T* const to = with.o.data + (blockIdx.x / heads * with.o.batch_stride) +
                (blockIdx.x % heads * with.o.head_stride);
  to[element] = wavemma::convert<T>(own.total == 0 ? 0 : own.sum / own.total);
  if (element == 0 && with.log_sum_exp != nullptr)
    with.log_sum_exp[blockIdx.x] = own.largest + logf(own.total);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
