#include "attention_reference.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace wavemma::bench {
namespace {

using line = std::array<double, 256>;  // Of the largest head.

constexpr double f32_epsilon = 0x1p-23;
/// What sums in f32 and a quick exponential or tanh may change a weight by, as a share of it.
constexpr double weight_error = 0x1p-14;

const char* title(slot which) {
  switch (which) {
    case slot::o: return "O";
    case slot::log_sum_exp: return "log_sum_exp";
    case slot::q_grad: return "dQ";
    case slot::k_grad: return "dK";
    default: return "dV";
  }
}

/// A weighted sum of rows, whose weights a kernel rounds to the element type first.
class weighted_sum {
 public:
  explicit weighted_sum(const problem& p) : size_(p.attention.head_size) {
    const detail::format_info type = describe(info(p.type).format);
    rounding_ = std::ldexp(0.5, -type.mantissa_bits);
    least_ = std::ldexp(rounding_, 1 - type.bias);
  }

  /// Before it is rounded, the kernel's weight may be off by `slack` more than `weight_error`.
  void add(double weight, const line& row, double slack = 0) {
    for (size_t i = 0; i < size_; ++i) sum_[i] += weight * row[i];
    const double error = std::abs(weight) * (rounding_ + weight_error) + least_ + slack;
    squares_ += error * error;
    magnitude_ += std::abs(weight);
    ++terms_;
  }

  void scale(double factor) {
    for (size_t i = 0; i < size_; ++i) sum_[i] *= factor;
    squares_ *= factor * factor;
    magnitude_ *= factor;
  }

  double operator[](size_t i) const { return sum_[i]; }

  // The worst case, that all errors point one way, would hide a dropped block of keys. But they
  // meet elements of random sign in [-1, 1], so they add as squares, and this is about ten standard
  // deviations. The result is rounded too, and so may be the weights in a softmax's divisor.
  double bound(size_t i) const {
    const double summed =
        2.5 * std::sqrt(squares_) + f32_epsilon * (2 * std::sqrt(terms_) + 4) * magnitude_;
    return summed + 2 * rounding_ * (std::abs(sum_[i]) + summed) + least_;
  }

 private:
  size_t size_;
  double rounding_ = 0, least_ = 0;
  line sum_{};
  double squares_ = 0, magnitude_ = 0, terms_ = 0;
};

/// A row of queries or of keys is known by its number among all sequences and heads.
class checker {
 public:
  checker(const problem& p, const operands& inputs, const result_arrays& results)
      : problem_(&p),
        form_(p.attention),
        inputs_(&inputs),
        results_(results),
        size_(form_.head_size),
        group_(form_.heads / form_.key_heads),
        scale_(score_scale(form_)) {}

  verdict output(size_t row) const {
    const line q = input(slot::q, row * size_);
    // No score is above 3 sqrt(256), so a double needs no maximum taken off.
    double total = 0;
    weighted_sum o(*problem_);
    std::vector<double> weights;
    for_each_key(row, [&](size_t at) {
      weights.push_back(std::exp(score(q, input(slot::k, at))));
      total += weights.back();
    });
    auto weight = weights.begin();
    for_each_key(row, [&](size_t at) { o.add(*weight++ / total, input(slot::v, at)); });

    verdict result;
    compare(slot::o, row, o, result);
    const double terms = std::sqrt(static_cast<double>(weights.size()));
    compare(slot::log_sum_exp, row, std::log(total), weight_error + 2 * f32_epsilon * terms,
            result);
    return result;
  }

  verdict query_gradient(size_t row) const {
    const query own = query_at(row);
    weighted_sum q_grad(*problem_);
    for_each_key(row, [&](size_t at) {
      const line k = input(slot::k, at);
      const change c = change_of(own, k, input(slot::v, at));
      q_grad.add(c.slope, k, c.slack);
    });
    q_grad.scale(scale_);
    verdict result;
    compare(slot::q_grad, row, q_grad, result);
    return result;
  }

  verdict key_gradients(size_t row) const {
    const line k = input(slot::k, row * size_);
    const line v = input(slot::v, row * size_);
    const auto key = static_cast<int>(row % form_.keys);
    const size_t rows = group_ * form_.queries;
    weighted_sum k_grad(*problem_);
    weighted_sum v_grad(*problem_);
    for (size_t i = 0; i < rows; ++i) {
      const auto number = static_cast<int>(i % form_.queries);
      if (key < form_.first_key(number) || key >= form_.end_key(number)) continue;
      const query other = query_at(row / form_.keys * rows + i);
      const change c = change_of(other, k, v);
      k_grad.add(c.slope, other.q, c.slack);
      v_grad.add(c.weight, other.o_grad);
    }
    k_grad.scale(scale_);
    verdict result;
    compare(slot::k_grad, row, k_grad, result);
    compare(slot::v_grad, row, v_grad, result);
    return result;
  }

  /// The first element of this result that was not written, or is not finite.
  std::string scan(slot which) const {
    const extent all = extent_of(*problem_, which);
    const auto count = static_cast<size_t>(all.count);
    const size_t at = find_suspect(all.type, results_.at(static_cast<size_t>(which)), 0, count);
    return at == count ? "" : place(which, at) + " is not finite, or was not written";
  }

  /// Finds the backward pass's D, the sum of dO * O, for each row.
  void find_row_sums() {
    row_sums_.resize(static_cast<size_t>(extent_of(*problem_, slot::log_sum_exp).count));
    const element_info& type = info(problem_->type);
    const std::byte* const o = results_.at(static_cast<size_t>(slot::o));
#pragma omp parallel for
    for (size_t row = 0; row < row_sums_.size(); ++row) {
      const line o_grad = input(slot::o_grad, row * size_);
      for (size_t i = 0; i < size_; ++i) {
        row_sums_[row] += o_grad[i] * type.decode(o + (row * size_ + i) * type.bytes);
      }
    }
  }

 private:
  struct query {
    line q, o_grad;
    double log_sum, row_sum;
  };
  /// P, dS and what dS may be off by, for one query and key.
  struct change {
    double weight, slope, slack;
  };

  line input(slot which, size_t offset) const {
    line values;
    (*inputs_)[which].gather(offset, 1, size_, values.data());
    return values;
  }

  double found(slot which, size_t at) const {
    const element_info& type = info(which == slot::log_sum_exp ? element::f32 : problem_->type);
    return type.decode(results_.at(static_cast<size_t>(which)) + at * type.bytes);
  }

  double dot(const line& x, const line& y) const {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < size_; ++i) sum += x[i] * y[i];
    return sum;
  }

  double score(const line& q, const line& k) const {
    const double plain = scale_ * dot(q, k);
    return form_.soft_cap == 0 ? plain : form_.soft_cap * std::tanh(plain / form_.soft_cap);
  }

  /// Calls `visit` with the offset of each key that the query in this row sees.
  template <class Visit>
  void for_each_key(size_t row, const Visit& visit) const {
    const auto number = static_cast<int>(row % form_.queries);
    const size_t head = row / form_.queries;
    for (int key = form_.first_key(number); key < form_.end_key(number); ++key) {
      visit(key_offset(*problem_, head / form_.heads, head % form_.heads / group_, key));
    }
  }

  query query_at(size_t row) const {
    return {input(slot::q, row * size_), input(slot::o_grad, row * size_),
            found(slot::log_sum_exp, row), row_sums_[row]};
  }

  change change_of(const query& own, const line& k, const line& v) const {
    const double capped = score(own.q, k);
    const double weight = std::exp(capped - own.log_sum);
    const double through_cap = form_.soft_cap == 0 ? 1 : 1 - std::pow(capped / form_.soft_cap, 2);
    const double difference = dot(own.o_grad, v) - own.row_sum;
    // The difference and the cap's slope may both cancel, which leaves the errors of their parts.
    const double slack = weight_error * (std::abs(difference) + static_cast<double>(size_) / 32);
    return {weight, weight * through_cap * difference, weight * slack};
  }

  std::string place(slot which, size_t at) const {
    const bool of_keys = which == slot::k_grad || which == slot::v_grad;
    const bool whole_row = which == slot::log_sum_exp;
    const size_t row = whole_row ? at : at / size_;
    const size_t length = of_keys ? form_.keys : form_.queries;
    const size_t heads = of_keys ? form_.key_heads : form_.heads;
    std::ostringstream text;
    text << title(which) << '(' << row % length;
    if (!whole_row) text << ", " << at % size_;
    text << ") of sequence " << row / length / heads << ", head " << row / length % heads;
    return text.str();
  }

  void compare(slot which, size_t at, double expected, double bound, verdict& result) const {
    if (!result.passed()) return;
    ++result.checked;
    const double value = found(which, at);
    const double error = std::abs(value - expected);
    if (error <= bound) {
      result.worst_error = std::max(result.worst_error, error / bound);
      return;
    }
    std::ostringstream text;
    text.precision(8);
    text << place(which, at) << " is " << value << ", expected " << expected << " within " << bound;
    result.failure = text.str();
  }

  void compare(slot which, size_t row, const weighted_sum& expected, verdict& result) const {
    for (size_t i = 0; i < size_; ++i) {
      compare(which, row * size_ + i, expected[i], expected.bound(i), result);
    }
  }

  const problem* problem_;
  attention_form form_;
  const operands* inputs_;
  result_arrays results_;
  size_t size_, group_;
  double scale_;
  std::vector<double> row_sums_;
};

/// Every row if that is quick. Otherwise one of each equal block, and the ends of the first and the
/// last head. A row costs `work` multiplications for each product.
std::vector<size_t> sampled_rows(size_t heads, size_t length, double work) {
  constexpr double affordable = 0x1p30;
  const size_t all = heads * length;
  const auto block = static_cast<size_t>(
      std::min(std::ceil(static_cast<double>(all) * work / affordable), static_cast<double>(all)));
  std::vector<size_t> rows;
  if (block > 1) rows = {0, length - 1, all - length, all - 1};
  for (size_t first = 0; first < all; first += block) {
    rows.push_back(first + random_bits(all, first) % std::min(block, all - first));
  }
  return rows;
}

void check_rows(const checker& judge, verdict (checker::*check)(size_t) const,
                const std::vector<size_t>& rows, verdict& result) {
  if (!result.passed()) return;
  std::vector<verdict> parts(rows.size());
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < rows.size(); ++i) parts[i] = (judge.*check)(rows[i]);
  for (const verdict& part : parts) {
    result.checked += part.checked;
    result.worst_error = std::max(result.worst_error, part.worst_error);
    result.failure = part.failure;
    if (!result.passed()) return;
  }
}

}  // namespace

verdict check_attention(const problem& p, const operands& inputs, const result_arrays& results) {
  const attention_form& form = p.attention;
  checker judge(p, inputs, results);
  verdict result;
  for (const slot which : {slot::o, slot::log_sum_exp, slot::q_grad, slot::k_grad, slot::v_grad}) {
    if (result.passed()) result.failure = judge.scan(which);
  }
  const std::vector<size_t> queries = sampled_rows(size_t{1} * p.batch * form.heads, form.queries,
                                                   1.0 * form.keys * form.head_size);
  check_rows(judge, &checker::output, queries, result);
  if (p.op != operation::attention_backward) return result;

  judge.find_row_sums();
  check_rows(judge, &checker::query_gradient, queries, result);
  const double work_of_key = 1.0 * form.heads / form.key_heads * form.queries * form.head_size;
  check_rows(judge, &checker::key_gradients,
             sampled_rows(size_t{1} * p.batch * form.key_heads, form.keys, work_of_key), result);
  return result;
}

}  // namespace wavemma::bench
