#include "operator_options.hpp"

#include <algorithm>

namespace wavemma::bench {
namespace {

using tools::clean;
using tools::refuse;

// The library's limits.
constexpr int max_length = 1 << 28;
constexpr int max_experts = 1 << 16;

code parse_weights(const std::string& text) {
  switch (tools::to_format(text)) {
    case detail::format::i4:
    case detail::format::u4: return code::int4;
    case detail::format::i8: return code::int8;
    case detail::format::e4m3: return code::fp8;
    case detail::format::e2m1: return code::fp4;
    default: refuse("--weights", text, "expected int4, int8, fp8 or fp4");
  }
}

void parse_product(problem& p, const std::string& size, const operator_flags& typed,
                   uint64_t seed) {
  const auto [m, n, k] = tools::parse_extents("--size", size, max_extent);
  p.size = {m, n, k};
  // Rows of A start at multiples of 16 bytes, and compressed weights come in runs of 32.
  const int step = is_compressed(p.op) ? 32 : p.op == operation::scaled ? 16 : 8;
  if (k % step != 0) {
    refuse("--size", size,
           "for " + std::string(name(p.op)) + ", K must be a multiple of " + std::to_string(step));
  }
  if (p.op == operation::grouped) {
    p.expert_ends = uneven_ends(m, parse_whole("--experts", typed.experts, 1, max_experts), seed);
  }
  if (p.op != operation::quantized) return;
  p.weights = parse_weights(typed.weights);
  p.group = parse_whole("--group", typed.group, 1, max_extent);
  if (p.group % 32 != 0) refuse("--group", typed.group, "expected a multiple of 32");
}

std::array<int, 4> parse_attention_size(const std::string& text) {
  const std::string word = clean(text) + 'x';
  if (std::count(word.begin(), word.end(), 'x') != 4) {
    refuse("--size", text, "expected batch x heads x length x head size, such as 4x16x4096x128");
  }
  std::array<int, 4> extents{};
  size_t first = 0;
  for (int& value : extents) {
    const size_t end = word.find('x', first);
    value = tools::to_number(word.substr(first, end - first), 1, max_length).value_or(0);
    if (value == 0) {
      refuse("--size", text, "expected whole numbers from 1 to " + std::to_string(max_length));
    }
    first = end + 1;
  }
  if (extents[3] > 256 || extents[3] % 8 != 0) {
    refuse("--size", text, "the head size must be a multiple of 8, up to 256");
  }
  return extents;
}

void parse_attention(problem& p, const std::string& size, const operator_flags& typed) {
  const auto [batch, heads, length, head_size] = parse_attention_size(size);
  const auto count = [](const char* flag, const std::string& text, int otherwise) {
    return text.empty() ? otherwise : parse_whole(flag, text, 1, max_length);
  };
  const bool paged = p.op == operation::paged_attention;
  attention_form& form = p.attention;
  p.batch = batch;
  form.heads = heads;
  form.key_heads = count("--key-heads", typed.key_heads, heads);
  form.queries = paged ? 1 : length;
  form.keys = paged ? length : count("--keys", typed.keys, length);
  form.head_size = head_size;
  form.window = count("--window", typed.window, 0);
  form.causal = paged || typed.causal || form.window != 0;
  if (paged) form.page_tokens = parse_whole("--page-tokens", typed.page_tokens, 1, max_length);

  if (heads % form.key_heads != 0) {
    refuse("--key-heads", typed.key_heads, "must divide the " + std::to_string(heads) + " heads");
  }
  if (form.causal && form.keys < form.queries) {
    refuse("--keys", typed.keys, "with a mask, there must be as many keys as queries, or more");
  }
  if (paged && 1.0 * batch * form.table_width() > max_length) {
    refuse("--size", size, "the cache would have over " + std::to_string(max_length) + " pages");
  }
  if (typed.soft_cap.empty()) return;
  form.soft_cap = tools::to_number(typed.soft_cap, 0.001F, 1e6F).value_or(0);
  if (form.soft_cap == 0)
    refuse("--soft-cap", typed.soft_cap, "expected a number from 0.001 to 1e6");
}

}  // namespace

std::optional<operation> to_operation(const std::string& text) {
  std::string word = clean(text);
  std::replace(word.begin(), word.end(), '-', '_');
  if (word == "quantised") return operation::quantized;
  for (size_t i = 0; i < operation_names.size(); ++i) {
    if (word == operation_names[i]) return static_cast<operation>(i);
  }
  return std::nullopt;
}

std::string operator_list() {
  std::string names;
  for (size_t i = 1; i < operation_names.size(); ++i) {
    names.append(i == 1 ? "" : ", ").append(operation_names[i]);
  }
  return names;
}

problem operator_problem(operation op, const std::string& size, const operator_flags& typed,
                         uint64_t seed) {
  problem p;
  p.op = op;
  is_attention(op) ? parse_attention(p, size, typed) : parse_product(p, size, typed, seed);
  return p;
}

void require_type(const problem& p, const std::string& text) {
  std::vector types{element::bf16, element::f16};
  if (p.op == operation::scaled) {
    types = {element::fp8, element::bf8, element::fp8_fnuz, element::bf8_fnuz};
  } else if (p.op == operation::sparse) {
    types = {element::bf16, element::f16, element::i8, element::fp8, element::fp8_fnuz};
  }
  std::string names;
  for (const element type : types) {
    if (type == p.type) return;
    names.append(names.empty() ? "" : ", ").append(name(type));
  }
  refuse("--type", text, "for " + std::string(name(p.op)) + ", choose from " + names);
}

}  // namespace wavemma::bench
