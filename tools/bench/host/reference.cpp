#include "reference.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <sstream>

#include "factors.hpp"

namespace wavemma::bench {
namespace {

constexpr size_t whole_lines = 4;
constexpr size_t sampled_block = 16;
// A patch's operands stay in the cache while its sums advance by this much of K.
constexpr size_t patch_side = 32;
constexpr size_t patch_depth = scaled_block;

bool is_small(const problem& p) {
  const double elements = 1.0 * p.size.m * p.size.n * p.batch;
  return elements <= 0x1p22 && elements * p.size.k <= 0x1p30;
}

std::vector<size_t> all_of(size_t extent) {
  std::vector<size_t> lines(extent);
  std::iota(lines.begin(), lines.end(), 0);
  return lines;
}

std::vector<size_t> one_in_each_block(size_t extent, uint64_t seed) {
  std::vector<size_t> lines;
  for (size_t first = 0; first < extent; first += sampled_block) {
    lines.push_back(first + random_bits(seed, first) % std::min(sampled_block, extent - first));
  }
  return lines;
}

std::vector<size_t> ends_and_a_few(size_t extent, uint64_t seed) {
  if (extent <= whole_lines) return all_of(extent);
  std::vector<size_t> lines{0, extent - 1};
  for (uint64_t draw = 0; lines.size() < whole_lines; ++draw) {
    const size_t line = random_bits(seed, draw) % extent;
    if (std::count(lines.begin(), lines.end(), line) == 0) lines.push_back(line);
  }
  return lines;
}

/// What a problem's elements may be off by, in proportion to the terms that make them.
class tolerance {
 public:
  tolerance(const problem& p, rounding allowed) {
    if (is_integer(p.type)) return;
    const detail::format_info sum = describe(info(accumulator_of(p.type)).format);
    const detail::format_info out = describe(info(p.output).format);
    const double epsilon = std::ldexp(1.0, -sum.mantissa_bits);
    const double root_k = std::sqrt(p.size.k);

    // The worst case, K roundings of the whole magnitude, would hide a dropped product at K = 4096.
    // But with random signs a partial sum is only about magnitude / sqrt(K), so even K errors that
    // all point one way, as truncation's and RDNA3's do, grow with sqrt(K).
    of_magnitude_ = epsilon * (2 * root_k + 4);
    if (info(p.type).bytes == 1) {
      // NVIDIA's fp8 instructions keep 14 bits of a sum, so GEMMs move it to f32 every 128 products
      // or so. Past that length the errors are independent, and grow more slowly.
      of_magnitude_ += 0x1p-13 * std::min(p.size.k, 64) / root_k;
    }
    // Two xf32 parts hold 22 of an operand's 24 bits, and the product of the low ones is left out.
    if (p.three_xf32) of_magnitude_ += 0x1p-18;
    of_added_ = 2 * epsilon;
    least_ = std::ldexp(2.0, 1 - sum.bias);
    const double step = std::ldexp(1.0, -out.mantissa_bits);
    largest_ = std::ldexp(2 - step, out.bias);
    if (p.output == accumulator_of(p.type)) return;

    of_result_ = step / 2;
    least_ += std::ldexp(step, 1 - out.bias);
    if (allowed == rounding::partial_sums) {
      of_result_ *= 8;
      of_magnitude_ += 16 * step / root_k;
      of_added_ += 4 * step;
    }
  }

  double bound(double result, double magnitude, double added) const {
    const double summed = of_magnitude_ * magnitude + of_added_ * added;
    return summed + of_result_ * (std::abs(result) + summed) + least_;
  }

  /// Whether a right result may have become `value` by overflowing D's type.
  bool overflows_to(double value, double result, double bound) const {
    return std::isinf(value) && (value > 0 ? result : -result) + bound > largest_;
  }

 private:
  double of_magnitude_ = 0, of_added_ = 0, of_result_ = 0, least_ = 0, largest_ = 0;
};

/// The first element from `from` on with all the bits of `mask`, or `count`.
template <class Word>
size_t find_bits(const std::byte* data, size_t from, size_t count, Word mask) {
  const auto has_mask = [&](size_t i) {
    Word word = 0;
    std::memcpy(&word, data + i * sizeof(Word), sizeof(Word));
    return (word & mask) == mask;
  };
  // Nearly always there is none, and a loop with no exit is vectorized.
  Word found = 0;
#pragma omp simd reduction(| : found)
  for (size_t i = from; i < count; ++i) found |= static_cast<Word>(has_mask(i));
  if (found == 0) return count;
  while (!has_mask(from)) ++from;
  return from;
}

/// The text that `look` returns for the lowest index that it has one for.
template <class Look>
std::string first_failure(size_t count, const Look& look) {
  std::atomic<size_t> first = count;
  std::string failure;
#pragma omp parallel for schedule(static, 8)
  for (size_t i = 0; i < count; ++i) {
    if (i > first) continue;
    const std::string found = look(i);
    if (found.empty()) continue;
#pragma omp critical
    if (i < first) {
      first = i;
      failure = found;
    }
  }
  return failure;
}

std::string place(const problem& p, size_t matrix, size_t row, size_t col) {
  return "D(" + std::to_string(row) + ", " + std::to_string(col) + ')' +
         (p.batch == 1 ? "" : " of matrix " + std::to_string(matrix));
}

}  // namespace

size_t find_suspect(element type, const std::byte* data, size_t from, size_t count) {
  switch (type) {
    case element::f16: return find_bits<uint16_t>(data, from, count, 0x7c00);
    case element::bf16: return find_bits<uint16_t>(data, from, count, 0x7f80);
    case element::f32: return find_bits<uint32_t>(data, from, count, 0x7f800000);
    case element::f64: return find_bits<uint64_t>(data, from, count, 0x7ff0000000000000);
    default: return find_bits<uint32_t>(data, from, count, 0xffffffff);
  }
}

// Whole rows and columns find what is wrong in every tile or along an edge, and one element in each
// block finds a single wrong tile.
reference::reference(problem p, const operands& inputs) : problem_(std::move(p)), inputs_(&inputs) {
  const size_t m = problem_.size.m;
  const size_t n = problem_.size.n;
  const size_t batch = problem_.batch;
  if (is_small(problem_)) {
    for (size_t i = 0; i < batch; ++i) add_patches(i, all_of(m), all_of(n));
  } else {
    for (const size_t i : ends_and_a_few(batch, 0)) {
      add_patches(i, ends_and_a_few(m, 2 * i), all_of(n));
      add_patches(i, all_of(m), ends_and_a_few(n, 2 * i + 1));
    }
    for (size_t i = 0; i < batch; ++i) {
      add_patches(i, one_in_each_block(m, 2 * i), one_in_each_block(n, 2 * i + 1));
    }
    add_experts_edges();
  }
#pragma omp parallel for schedule(dynamic)
  for (patch& part : patches_) compute(part);
}

// A row that is given to the wrong expert is the first or the last of its own.
void reference::add_experts_edges() {
  size_t first = 0;
  for (const size_t end : problem_.expert_ends) {
    if (end > first) add_patches(0, {first, end - 1}, one_in_each_block(problem_.size.n, end));
    first = end;
  }
}

// The rows of a patch share one B.
void reference::add_patches(size_t matrix, const std::vector<size_t>& rows,
                            const std::vector<size_t>& cols) {
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    const size_t expert = expert_of(problem_, rows[first]);
    const size_t most = std::min(first + patch_side, rows.size());
    while (end < most && expert_of(problem_, rows[end]) == expert) ++end;
    for (size_t j = 0; j < cols.size(); j += patch_side) {
      patches_.push_back({matrix,
                          {&rows[first], rows.data() + end},
                          {&cols[j], cols.data() + std::min(j + patch_side, cols.size())},
                          {}});
    }
  }
}

template <class Sum>
void reference::sum_up(patch& part) const {
  const factors from(problem_, *inputs_);
  const size_t matrix_of_b = part.matrix + expert_of(problem_, part.rows[0]);
  const size_t k = problem_.size.k;
  std::array<std::array<double, patch_depth>, patch_side> columns;
  std::array<double, patch_depth> row;
  for (size_t first = 0; first < k; first += patch_depth) {
    const size_t depth = std::min(patch_depth, k - first);
    for (size_t j = 0; j < part.cols.size(); ++j) {
      from.column_of_b(matrix_of_b, part.cols[j], first, depth, columns[j].data());
    }
    auto expected = part.expected.begin();
    for (const size_t i : part.rows) {
      from.row_of_a(part.matrix, i, first, depth, row.data());
      for (size_t j = 0; j < part.cols.size(); ++j, ++expected) {
        const double* const x = row.data();
        const double* const y = columns[j].data();
        Sum value = 0;
        double magnitude = 0;
#pragma omp simd reduction(+ : value, magnitude)
        for (size_t at = 0; at < depth; ++at) {
          value += static_cast<Sum>(x[at]) * y[at];
          magnitude += std::abs(x[at] * y[at]);
        }
        expected->value += value;
        expected->magnitude += magnitude;
      }
    }
  }
}

void reference::compute(patch& part) const {
  const problem& p = problem_;
  part.expected.resize(part.rows.size() * part.cols.size());
  // A double holds a sum of byte products exactly, and is far finer than f32.
  p.type == element::f64 ? sum_up<long double>(part) : sum_up<double>(part);

  const matrix_layout d = p.d();
  const bool integers = is_integer(p.type);
  auto expected = part.expected.begin();
  for (const size_t row : part.rows) {
    for (const size_t col : part.cols) {
      auto& [value, magnitude, added] = *expected++;
      const double c = p.beta == 0 ? 0 : (*inputs_)[slot::c][d.offset(part.matrix, row, col)];
      // As in the library, an integer sum wraps at 32 bits, and the scaled result saturates.
      using limits = std::numeric_limits<int32_t>;
      if (integers) value = static_cast<int32_t>(static_cast<int64_t>(value));
      value = p.alpha * value + static_cast<long double>(p.beta) * c;
      if (integers) value = std::clamp<long double>(value, limits::min(), limits::max());
      magnitude *= std::abs(p.alpha);
      added = std::abs(p.beta * c);
    }
  }
}

verdict reference::compare(const patch& part, const std::byte* d, rounding allowed) const {
  const element_info& type = info(problem_.output);
  const matrix_layout layout = problem_.d();
  const tolerance limits(problem_, allowed);
  verdict result;
  for (const size_t row : part.rows) {
    for (const size_t col : part.cols) {
      const expectation& expected = part.expected[result.checked++];
      const auto right = static_cast<double>(expected.value);
      const double bound = limits.bound(right, expected.magnitude, expected.added);
      const double value = type.decode(d + layout.offset(part.matrix, row, col) * type.bytes);
      const auto error = static_cast<double>(std::abs(value - expected.value));
      if (error <= bound) {
        if (error > 0) result.worst_error = std::max(result.worst_error, error / bound);
      } else if (!limits.overflows_to(value, right, bound)) {
        std::ostringstream text;
        text.precision(problem_.type == element::f64 ? 17 : 10);
        text << place(problem_, part.matrix, row, col) << " is " << value << ", expected "
             << expected.value << " within " << bound;
        result.failure = text.str();
        return result;
      }
    }
  }
  return result;
}

std::string reference::scan(size_t line, const std::byte* d, rounding allowed, bool held_c) const {
  const matrix_layout layout = problem_.d();
  const element type = problem_.output;
  const size_t bytes = info(type).bytes;
  const std::byte* const data = d + line * layout.ld * bytes;
  const auto element_at = [&](size_t at) {
    patch one{line / layout.lines, {line % layout.lines}, {at}, {}};
    if (layout.storage == order::cols) std::swap(one.rows, one.cols);
    return one;
  };

  // Integer poison and infinity are also possible results, so only the reference can tell.
  for (size_t at = 0; (at = find_suspect(type, data, at, layout.length)) < layout.length; ++at) {
    patch one = element_at(at);
    compute(one);
    if (const verdict result = compare(one, d, allowed); !result.passed()) return result.failure;
  }
  for (size_t at = layout.length * bytes; !held_c && at < layout.ld * bytes; ++at) {
    if (data[at] == poison) continue;
    const patch one = element_at(at / bytes);
    return place(problem_, one.matrix, one.rows[0], one.cols[0]) +
           " is past the edge, but was written";
  }
  return {};
}

verdict reference::check(const std::byte* d, rounding allowed, bool held_c) const {
  std::vector<verdict> parts(patches_.size());
  verdict result;
  result.failure = first_failure(patches_.size(), [&](size_t i) {
    parts[i] = compare(patches_[i], d, allowed);
    return parts[i].failure;
  });
  for (const verdict& part : parts) {
    result.checked += part.checked;
    result.worst_error = std::max(result.worst_error, part.worst_error);
    if (!part.passed()) return result;
  }
  const matrix_layout layout = problem_.d();
  result.failure = first_failure(layout.batch * layout.lines,
                                 [&](size_t line) { return scan(line, d, allowed, held_c); });
  return result;
}

double reference::bytes(const problem& p) {
  const double m = p.size.m;
  const double n = p.size.n;
  const double blocks = std::ceil(m / sampled_block) * std::ceil(n / sampled_block) * p.batch;
  const double edges = 2 * std::ceil(n / sampled_block) * static_cast<double>(p.expert_ends.size());
  const double drawn =
      is_small(p) ? m * n * p.batch : whole_lines * whole_lines * (m + n) + blocks + edges;
  return drawn * (sizeof(expectation) + 2 * sizeof(size_t)) +
         2.0 * p.batch * (sizeof(patch) + sizeof(verdict));
}

}  // namespace wavemma::bench
