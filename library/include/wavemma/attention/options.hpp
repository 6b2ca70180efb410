// What a caller tells attention: its tensors, their sizes, and the mask.
#pragma once

#include <wavemma/host/call.hpp>

namespace wavemma {

/// Rows of `head_size` adjacent elements, for each head of each sequence. Strides count elements.
template <class T>
struct attention_tensor {
  T* data = nullptr;        ///< The first element.
  size_t batch_stride = 0;  ///< Between sequences, unless they are packed; in a cache, pages.
  size_t head_stride = 0;   ///< Between heads.
  size_t row_stride = 0;    ///< Between a head's queries, or its keys.

  /// A tensor that can be written also serves for reading.
  template <class U, detail::enable_if<detail::is_same<U, const T> && !detail::is_const<T>> = 0>
  operator attention_tensor<U>() const {
    return {data, batch_stride, head_stride, row_stride};
  }
};

/// The tensor of an array [batch][heads][length][head_size].
template <class T>
attention_tensor<T> by_heads(T* data, size_t heads, size_t length, size_t head_size) {
  return {data, heads * length * head_size, length * head_size, head_size};
}

/// The tensor of an array [batch][length][heads][head_size], as packed sequences and caches are.
template <class T>
attention_tensor<T> by_tokens(T* data, size_t length, size_t heads, size_t head_size) {
  return {data, length * heads * head_size, head_size, heads * head_size};
}

/// The sizes of Q, and of K and V.
struct attention_sizes {
  int batch = 1;      ///< Sequences.
  int heads = 1;      ///< Of Q.
  int key_heads = 1;  ///< Of K and V. Each serves `heads` / `key_heads` neighbouring heads of Q.
  int queries = 0;    ///< Rows of Q in a sequence, or in all of them if they are packed.
  int keys = 0;       ///< Rows of K and V, likewise.
  int head_size = 0;  ///< A multiple of 8, up to 256.

  /// For packed sequences: `batch` + 1 rising numbers in device memory, the row at which each
  /// sequence starts, and then the end of the last.
  const int* query_starts = nullptr;
  /// The same for K and V.
  const int* key_starts = nullptr;
};

/// A cache of keys and values in pages, for one query of each sequence.
struct paged_sizes {
  int batch = 1;        ///< Sequences.
  int heads = 1;        ///< Of Q.
  int key_heads = 1;    ///< Of the cache.
  int head_size = 0;    ///< A multiple of 8, up to 256.
  int pages = 0;        ///< In the cache.
  int page_tokens = 0;  ///< In a page.
  int table_width = 0;  ///< The most pages that a sequence has.

  const int* table = nullptr;    ///< In device memory: each sequence's row of page numbers.
  const int* lengths = nullptr;  ///< In device memory: the tokens of each sequence.
};

/// Which query and key a mask's diagonal joins, where their numbers differ.
enum class mask_corner : uint8_t {
  top_left,     ///< The first of each, as in PyTorch.
  bottom_right  ///< The last of each, as when queries continue a cache.
};

/// The last argument of attention's calls.
struct attention_options : call_options {
  /// Multiplies Q x K^T. Unless it is set, it is 1 / sqrt(head size).
  float scale = __builtin_nanf("");
  /// Whether a query sees no key after its own.
  bool causal = false;
  /// If not 0, the most keys that a query sees: its own, and the `window` - 1 before it.
  int window = 0;
  /// Which key is a query's own.
  mask_corner corner = mask_corner::top_left;
  /// If not 0, each scaled score s becomes soft_cap * tanh(s / soft_cap).
  float soft_cap = 0;
  /// If not null, gets each row's log-sum-exp, as [batch][heads][queries], or for packed sequences
  /// [heads][queries]. The backward pass reads it.
  float* log_sum_exp = nullptr;
  /// For tuning decode: how many workgroups share a sequence, at most 256; 0 to let it choose.
  int splits = 0;
};

/// Whose score a functor is given. A query and a key count from the start of their sequence.
struct score_place {
  int batch;  ///< The sequence.
  int head;   ///< The head of Q.
  int query;  ///< The row.
  int key;    ///< The column.
};

/// The keys from `first` up to, but not including, `end`.
struct key_range {
  int first;  ///< The first key.
  int end;    ///< One past the last.
};

}  // namespace wavemma
