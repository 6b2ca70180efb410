#include "slots.hpp"

#include <algorithm>

namespace wavemma::bench {
namespace {

double count_of(const matrix_layout& layout) {
  return static_cast<double>(layout.stride()) * static_cast<double>(layout.batch);
}

extent of_weights(const problem& p) {
  const double all =
      is_compressed(p.op) ? static_cast<double>(word_pitch(p)) * p.size.k : count_of(p.b());
  switch (p.op) {
    case operation::grouped: return {p.type, all * static_cast<double>(p.expert_ends.size())};
    case operation::sparse: return {p.type, all / 2};
    case operation::quantized:
      // Any byte holds valid codes, except those of fp8's NaN.
      return {p.weights == code::fp8 ? element::fp8 : element::u8, all * bits_of(p.weights) / 8};
    default: return {p.type, all};
  }
}

extent of_product(const problem& p, slot which) {
  const double blocks = p.op == operation::scaled ? static_cast<double>(scale_blocks(p)) : 0;
  switch (which) {
    case slot::a: return {p.type, count_of(p.a())};
    case slot::b: return of_weights(p);
    case slot::c: return {p.output, p.op == operation::gemm ? count_of(p.d()) : 0};
    case slot::a_scales: return {element::f32, blocks * p.size.m};
    case slot::b_side:
      if (is_compressed(p.op)) {
        const int rows = detail::ceil_div(p.size.k, p.op == operation::sparse ? 32 : p.group);
        return {element::i32, static_cast<double>(word_pitch(p)) * rows};
      }
      return {element::f32, blocks * detail::ceil_div(p.size.n, scaled_block)};
    case slot::ends: return {element::i32, static_cast<double>(p.expert_ends.size())};
    case slot::d: return {p.output, count_of(p.d())};
    default: return {p.type, 0};
  }
}

extent of_attention(const problem& p, slot which) {
  const attention_form& form = p.attention;
  const bool paged = p.op == operation::paged_attention;
  const double backward = p.op == operation::attention_backward ? 1 : 0;
  const double pages = paged ? 1.0 * p.batch * form.table_width() : 0;
  const double rows = 1.0 * p.batch * form.heads * form.queries;
  const double of_queries = rows * form.head_size;
  const double of_keys = (paged ? pages * form.page_tokens : 1.0 * p.batch * form.keys) *
                         form.key_heads * form.head_size;
  switch (which) {
    case slot::q:
    case slot::o: return {p.type, of_queries};
    case slot::k:
    case slot::v: return {p.type, of_keys};
    case slot::o_grad:
    case slot::q_grad: return {p.type, backward * of_queries};
    case slot::k_grad:
    case slot::v_grad: return {p.type, backward * of_keys};
    case slot::log_sum_exp: return {element::f32, rows};
    case slot::table: return {element::i32, pages};
    case slot::lengths: return {element::i32, paged ? 1.0 * p.batch : 0};
    default: return {p.type, 0};
  }
}

/// How much of an array the operator needs, which is not its gaps, idle experts or unseen keys.
double needed_count(const problem& p, slot which) {
  const attention_form& form = p.attention;
  if (is_attention(p.op) && (which == slot::k || which == slot::v)) {
    return 1.0 * p.batch * form.key_heads * (form.keys - form.first_key(0)) * form.head_size;
  }
  if (p.op == operation::grouped && which == slot::b) {
    int busy = 0;
    int first = 0;
    for (const int end : p.expert_ends) busy += std::exchange(first, end) < end ? 1 : 0;
    return 1.0 * busy * p.size.n * p.size.k;
  }
  if (p.op != operation::gemm) return extent_of(p, which).count;
  problem packed = p;
  packed.lda = packed.ldb = packed.ldd = 0;
  return is_read(p, which) ? extent_of(packed, which).count : 0;
}

/// Scatters a cache's pages. Multiplying by a prime above their number only reorders them.
size_t page_at(const problem& p, size_t entry) {
  return (entry + 1) * 2'654'435'761 % (size_t{1} * p.batch * p.attention.table_width());
}

}  // namespace

extent extent_of(const problem& p, slot which) {
  return is_attention(p.op) ? of_attention(p, which) : of_product(p, which);
}

double bytes_moved(const problem& p) {
  double bytes = 0;
  for (size_t i = 0; i < slot_count; ++i) {
    const auto which = static_cast<slot>(i);
    bytes += extent{extent_of(p, which).type, needed_count(p, which)}.bytes();
  }
  return bytes;
}

std::vector<int> indices_of(const problem& p, slot which) {
  if (which == slot::ends) return p.expert_ends;
  std::vector<int> indices(static_cast<size_t>(extent_of(p, which).count), p.attention.keys);
  if (which == slot::table) {
    for (size_t i = 0; i < indices.size(); ++i) indices[i] = static_cast<int>(page_at(p, i));
  }
  return indices;
}

size_t key_offset(const problem& p, size_t sequence, size_t key_head, size_t key) {
  const attention_form& form = p.attention;
  if (form.page_tokens == 0) {
    return ((sequence * form.key_heads + key_head) * form.keys + key) * form.head_size;
  }
  const size_t page = page_at(p, sequence * form.table_width() + key / form.page_tokens);
  const size_t token = page * form.page_tokens + key % form.page_tokens;
  return (token * form.key_heads + key_head) * form.head_size;
}

}  // namespace wavemma::bench
