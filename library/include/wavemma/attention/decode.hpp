// Decode: one query for each head of each sequence, against a paged cache. Memory bounds it.
//
// The heads of a group are the rows of one product. Every wave of a workgroup computes all of a
// stage's scores, which costs little, and then its own columns of the output. Workgroups that share
// a sequence leave their results and their log-sum-exps for a second kernel to merge.
#pragma once

#include <wavemma/attention/forward.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

inline constexpr int decode_threads = 128;
inline constexpr int decode_heads = 16;
inline constexpr int most_decode_splits = 256;

template <class T>
struct decode_arguments {
  attention_tensor<const T> q;
  attention_tensor<T> o;
  gathered_view<const T> k, v;
  size_t k_head_stride, v_head_stride;
  paged_sizes sizes;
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
  static constexpr int keys = 4096 / Size;
  using tile = shared_tile<T, keys, Size>;
  using stream = tile_stream<decode_threads, 1, gathered_into<tile>, gathered_into<tile>>;
};

/// The grid counts heads of K, then blocks of their groups, splits and sequences.
template <class T, int Size>
__global__ void __launch_bounds__(decode_threads)
    decode_kernel(const WAVEMMA_IN_PLACE decode_arguments<T> with) {
  using config = decode_config<T, Size>;
  constexpr int keys = config::keys;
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

  const int length = clamp(sizes.lengths[batch], 0, sizes.table_width * sizes.page_tokens);
  const int oldest = with.window == 0 ? 0 : greater(length - with.window, 0);
  const int share = round_up(ceil_div(length - oldest, with.splits), keys);
  const int first = oldest + (split * share);
  const int end = lesser(first + share, length);
  // What lies past the end is never read, so it is zero in the tiles.
  const int* const table = sizes.table + (static_cast<size_t>(batch) * sizes.table_width);
  const auto feed = [&, key = first](auto push) mutable {
    if (key >= end) return false;
    push(with.k.through(table, end, key_head * with.k_head_stride).from(key, 0),
         with.v.through(table, end, key_head * with.v_head_stride).from(key, 0));
    key += keys;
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
    for (int key = first; key < end; key += keys) {
      stages.wait();
      scores_type scores;
      wavemma::fill_fragment(scores, 0);
      detail::unrolled<Size / depth>([&](int i) WAVEMMA_LAMBDA {
        fragment<matrix_b, decode_heads, keys, depth, T> from_k;
        wavemma::load_matrix_sync(from_k, stages.template tile<0>().transposed().block(i, 0));
        wavemma::mma_sync(scores, queries[i], from_k, scores);
      });
      const float scale = detail::cap_scores(scores, with.capped);
      if (key + keys > end) {
        wavemma::for_each_element(scores, [&](float& score, int /*row*/, int col) WAVEMMA_LAMBDA {
          score = key + col < end ? score : lowest<float>();
        });
      }
      if (softmax.update(scores, scale)) sums *= softmax.shrink();
      fragment<matrix_b, decode_heads, width, keys, T> from_v;
      wavemma::load_matrix_sync(from_v, stages.template tile<1>().block(0, wave));
      wavemma::mma_sync(
          sums, wavemma::fast_cast<fragment<matrix_a, decode_heads, width, keys, T>>(scores),
          from_v, sums);
    }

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

/// A workgroup for each head of each sequence, with a thread for each element.
template <class T, int Size>
__global__ void __launch_bounds__(Size)
    merge_kernel(const WAVEMMA_IN_PLACE decode_arguments<T> with) {
  const size_t line = size_t{blockIdx.x} * with.splits;
  const float* const log_sums = with.split_log_sums + line;
  float largest = -0x1p127F;
  for (int i = 0; i < with.splits; ++i) largest = maximum{}(largest, log_sums[i]);
  float total = 0;
  float sum = 0;
  for (int i = 0; i < with.splits; ++i) {
    const float weight = wavemma::fast_exp2((log_sums[i] - largest) * log2_e);
    total += weight;
    sum += weight * with.split_outputs[((line + i) * Size) + threadIdx.x];
  }
  const uint32_t heads = with.sizes.heads;
  T* const to = with.o.data + (blockIdx.x / heads * with.o.batch_stride) +
                (blockIdx.x % heads * with.o.head_stride);
  if (static_cast<int>(threadIdx.x) < with.sizes.head_size) {
    to[threadIdx.x] = wavemma::convert<T>(total == 0 ? 0 : sum / total);
  }
  if (threadIdx.x == 0 && with.log_sum_exp != nullptr)
    with.log_sum_exp[blockIdx.x] = largest + logf(total);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
