// The library's operators that can be measured, and what their problems have that a GEMM's lacks.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "element.hpp"

namespace wavemma::bench {

enum class operation : uint8_t {
  gemm,
  quantized,
  scaled,
  grouped,
  sparse,
  attention,
  attention_backward,
  paged_attention
};

inline constexpr std::array<std::string_view, 8> operation_names{
    "gemm",      "quantized",          "scaled",         "grouped", "sparse",
    "attention", "attention_backward", "paged_attention"};

inline std::string_view name(operation op) { return operation_names.at(static_cast<size_t>(op)); }
constexpr bool is_attention(operation op) { return op >= operation::attention; }
/// Whether the weights are in one of the library's stored forms.
constexpr bool is_compressed(operation op) {
  return op == operation::quantized || op == operation::sparse;
}
/// Whether the BLAS has something to compare it with.
constexpr bool has_peer(operation op) { return op == operation::gemm || is_compressed(op); }

/// The type of the results of every operator but the GEMM.
constexpr element operator_output(element type) {
  return type == element::f16 ? type : type == element::i8 ? element::i32 : element::bf16;
}

/// What a quantised weight is stored as. The integers have zeros as well as scales.
enum class code : uint8_t { int4, int8, fp8, fp4 };

inline constexpr std::array<std::string_view, 4> code_names{"int4", "int8", "fp8", "fp4"};

template <code Code>
using code_type = std::tuple_element_t<static_cast<size_t>(Code),
                                       std::tuple<uint4_t, int8_t, float8_t, float4_t>>;

inline std::string_view name(code kind) { return code_names.at(static_cast<size_t>(kind)); }
constexpr int bits_of(code kind) { return kind == code::int4 || kind == code::fp4 ? 4 : 8; }

/// Of the stored forms that the benchmark writes.
inline constexpr int weights_version = 1;
/// A's scales are for one row by this much of K, and B's for a square of this side.
inline constexpr int scaled_block = 128;

/// The last query's own key is the last key, so decoding is the case of one query.
struct attention_form {
  int heads = 1, key_heads = 1, queries = 1, keys = 1, head_size = 8;
  bool causal = false;  // Also with a window.
  int window = 0;
  float soft_cap = 0;
  int page_tokens = 0;  // 0 without pages.

  /// A query sees the keys from `first_key` up to, but not including, `end_key`.
  int end_key(int query) const { return causal ? query + keys - queries + 1 : keys; }
  int first_key(int query) const {
    return window != 0 && end_key(query) > window ? end_key(query) - window : 0;
  }

  int table_width() const { return detail::ceil_div(keys, page_tokens); }
};

}  // namespace wavemma::bench
