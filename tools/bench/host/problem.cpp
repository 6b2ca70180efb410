#include "problem.hpp"

#include <algorithm>
#include <sstream>

#include "data.hpp"

namespace wavemma::bench {
namespace {

/// The pairs of a query and a key that the mask leaves in one head.
double visible_scores(const attention_form& form) {
  if (!form.causal) return 1.0 * form.queries * form.keys;
  // What the first so many rows of a square mask see.
  const auto triangle = [&](double rows) {
    const double rising = form.window == 0 ? rows : std::min<double>(rows, form.window);
    return rising * (rising + 1) / 2 + (rows - rising) * form.window;
  };
  return triangle(form.keys) - triangle(form.keys - form.queries);
}

std::string attention_text(const attention_form& form) {
  std::ostringstream text;
  if (form.key_heads != form.heads) text << ", key heads " << form.key_heads;
  if (form.page_tokens != 0) {
    text << ", pages of " << form.page_tokens;
  } else {
    if (form.keys != form.queries) text << ", keys " << form.keys;
    if (form.causal && form.window == 0) text << ", causal";
  }
  if (form.window != 0) text << ", window " << form.window;
  if (form.soft_cap != 0) text << ", soft cap " << form.soft_cap;
  return text.str().erase(0, 2);
}

}  // namespace

double problem::operations() const {
  if (!is_attention(op)) return 2.0 * size.m * size.n * size.k * batch;
  // The custom is to count five products backward, however many a kernel makes.
  const int products = op == operation::attention_backward ? 5 : 2;
  return 2.0 * products * batch * attention.heads * attention.head_size * visible_scores(attention);
}

std::vector<int> uneven_ends(int rows, int experts, uint64_t seed) {
  std::vector<int> ends(experts, rows);
  for (int i = 0; i + 1 < experts; ++i) {
    ends[i] = static_cast<int>(random_bits(~seed, i) % (rows + uint64_t{1}));
  }
  std::sort(ends.begin(), ends.end());
  return ends;
}

problem dense_peer(const problem& p) {
  problem dense;
  dense.type = dense.output = element::bf16;
  dense.size = p.size;
  return dense;
}

std::string kernel_name(const problem& p) {
  const std::string type(name(p.type));
  if (p.op == operation::gemm) {
    const gemm_layout layout = with_row_major_d(p).layout;
    return type + '-' + std::string(name(p.output)) + '-' + static_cast<char>(layout.a) +
           static_cast<char>(layout.b);
  }
  std::string word = std::string(name(p.op)) + '-' + type;
  if (p.op == operation::quantized) word.append("-").append(name(p.weights));
  if (is_attention(p.op)) {
    const int size = p.attention.head_size;
    word += size <= 64 ? "-64" : size <= 128 ? "-128" : "-256";
  }
  return word;
}

std::string size_text(const problem& p) {
  if (!is_attention(p.op)) return to_string(p.size);
  const attention_form& form = p.attention;
  const int length = p.op == operation::paged_attention ? form.keys : form.queries;
  return std::to_string(p.batch) + 'x' + std::to_string(form.heads) + 'x' + std::to_string(length) +
         'x' + std::to_string(form.head_size);
}

std::string form_text(const problem& p) {
  if (is_attention(p.op)) return attention_text(p.attention);
  if (p.op == operation::grouped) return "experts " + std::to_string(p.expert_ends.size());
  if (p.op != operation::quantized) return {};
  return std::string(name(p.weights)) + ", group " + std::to_string(p.group);
}

std::string to_string(const problem& p) {
  const std::string sized = std::string(name(p.type)) + ' ' + size_text(p);
  if (p.op == operation::gemm) {
    return sized + ' ' + to_string(p.layout) +
           (p.batch == 1 ? "" : " batch " + std::to_string(p.batch));
  }
  const std::string form = form_text(p);
  return std::string(name(p.op)) + ' ' + sized + (form.empty() ? "" : " (" + form + ')');
}

}  // namespace wavemma::bench
