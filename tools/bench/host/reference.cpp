#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>

namespace wavemma::bench {
namespace {

constexpr size_t sampled_lines = 16;
constexpr size_t sampled_block = 32;

bool is_small(gemm_size size) {
  const double elements = 1.0 * size.m * size.n;
  return elements <= 0x1p22 && elements * size.k <= 0x1p30;
}

// Whole rows and columns find what is wrong in every tile or along an edge, and one element in each
// block finds a single wrong tile.
std::vector<size_t> choose_samples(gemm_size size) {
  const size_t m = size.m;
  const size_t n = size.n;
  std::vector<size_t> samples;
  if (is_small(size)) {
    samples.resize(m * n);
    std::iota(samples.begin(), samples.end(), 0);
    return samples;
  }

  uint64_t draws = 0;
  const auto random = [&](size_t extent) { return random_bits(0, draws++) % extent; };
  for (size_t i = 0; i < sampled_lines; ++i) {
    const auto line = [&](size_t extent) { return i < 2 ? i * (extent - 1) : random(extent); };
    const size_t row = line(m);
    const size_t col = line(n);
    for (size_t j = 0; j < n; ++j) samples.push_back(row * n + j);
    for (size_t j = 0; j < m; ++j) samples.push_back(j * n + col);
  }
  for (size_t top = 0; top < m; top += sampled_block) {
    for (size_t left = 0; left < n; left += sampled_block) {
      const size_t row = top + random(std::min(sampled_block, m - top));
      samples.push_back(row * n + left + random(std::min(sampled_block, n - left)));
    }
  }
  std::sort(samples.begin(), samples.end());
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  return samples;
}

struct dot_product {
  long double value;
  double magnitude;  // The sum of |a| |b|.
};

template <class Sum>
dot_product dot(const double* a, const double* b, size_t k) {
  Sum value = 0;
  double magnitude = 0;
#pragma omp simd reduction(+ : value, magnitude)
  for (size_t i = 0; i < k; ++i) {
    value += static_cast<Sum>(a[i]) * b[i];
    magnitude += std::abs(a[i] * b[i]);
  }
  return {value, magnitude};
}

// The worst case, K roundings of the whole magnitude, would hide a dropped product at K = 4096.
// But with random signs a partial sum is only about magnitude / sqrt(K), so even K errors that all
// point one way, as truncation's do, grow with sqrt(K).
double error_bound(const problem& p, double magnitude, double c) {
  using f32 = std::numeric_limits<float>;
  using f64 = std::numeric_limits<double>;
  const bool wide = p.type == element::f64;
  const double epsilon = wide ? f64::epsilon() : f32::epsilon();
  const double root_k = std::sqrt(p.size.k);

  double relative = epsilon * (2 * root_k + 4);
  if (info(p.type).bytes == 1) {
    // NVIDIA's fp8 instructions keep 14 bits of a sum, so GEMMs move it to f32 every 128 products
    // or so. Past that length the errors are independent, and grow more slowly.
    relative += 0x1p-13 * std::min(p.size.k, 64) / root_k;
  }
  return relative * std::abs(p.alpha) * magnitude + 2 * epsilon * std::abs(p.beta * c) +
         2 * (wide ? f64::min() : f32::min());
}

}  // namespace

reference::reference(const problem& p, const operands& inputs)
    : problem_(p), inputs_(&inputs), samples_(choose_samples(p.size)), expected_(samples_.size()) {
#pragma omp parallel for
  for (size_t i = 0; i < samples_.size(); ++i) expected_[i] = expect(samples_[i]);
}

reference::expectation reference::expect(size_t index) const {
  const problem& p = problem_;
  const double* a = inputs_->a.row(index / p.size.n);
  const double* b = inputs_->b_transposed.row(index % p.size.n);
  const double c = p.beta == 0 ? 0 : inputs_->c.values[index];

  // A double holds any sum of byte products exactly, and is far finer than f32.
  const dot_product sum =
      p.type == element::f64 ? dot<long double>(a, b, p.size.k) : dot<double>(a, b, p.size.k);
  if (is_integer(p.type)) {
    // As in the library: the sum wraps at 32 bits, and the scaled result saturates.
    using limits = std::numeric_limits<int32_t>;
    const auto wrapped = static_cast<int32_t>(static_cast<int64_t>(sum.value));
    const long double value =
        static_cast<long double>(p.alpha) * wrapped + static_cast<long double>(p.beta) * c;
    return {std::clamp<long double>(value, limits::min(), limits::max()), 0};
  }
  return {p.alpha * sum.value + static_cast<long double>(p.beta) * c,
          error_bound(p, sum.magnitude, c)};
}

verdict reference::check(const std::vector<std::byte>& d, order storage) const {
  const size_t m = problem_.size.m;
  const size_t n = problem_.size.n;
  const element_info& type = info(accumulator_of(problem_.type));
  const bool by_rows = storage == order::rows;
  verdict result;

  const auto actual = [&](size_t at) { return type.decode(&d[at * type.bytes]); };
  const auto matches = [&](size_t index, const expectation& expected) {
    const double value = actual(by_rows ? index : index % n * m + index / n);
    const auto error = static_cast<double>(std::abs(value - expected.value));
    if (error <= expected.bound) {
      if (error > 0) result.worst_error = std::max(result.worst_error, error / expected.bound);
      return true;
    }
    std::ostringstream text;
    text.precision(problem_.type == element::f64 ? 17 : 10);
    text << "D(" << index / n << ", " << index % n << ") is " << value << ", expected "
         << expected.value << " within " << expected.bound;
    result.failure = text.str();
    return false;
  };

  for (size_t i = 0; i < samples_.size(); ++i) {
    ++result.checked;
    if (!matches(samples_[i], expected_[i])) return result;
  }
  // Integer poison is also a possible result, so only the reference can tell.
  const std::vector<std::byte> poison_bytes(type.bytes, poison);
  const double poison_value = type.decode(poison_bytes.data());
  for (size_t at = 0; at < m * n; ++at) {
    if (const double value = actual(at); std::isfinite(value) && value != poison_value) continue;
    const size_t index = by_rows ? at : at % m * n + at / m;
    if (!matches(index, expect(index))) break;
  }
  return result;
}

double reference::bytes(gemm_size size) {
  const double m = size.m;
  const double n = size.n;
  const double blocks = std::ceil(m / sampled_block) * std::ceil(n / sampled_block);
  const double drawn = is_small(size) ? m * n : sampled_lines * (m + n) + blocks;
  return drawn * sizeof(size_t) + std::min(drawn, m * n) * sizeof(expectation);
}

}  // namespace wavemma::bench
