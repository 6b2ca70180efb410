// Random operands of small whole numbers and powers of two, whose products are exact in float.
#pragma once

#include <wavemma/gemm_variants.hpp>

#include "support/device.hpp"
#include "support/level.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace test {

inline constexpr int random_calls = test_level == level::extended ? 12 : 3;

inline int between(int low, int high) {
  static std::minstd_rand engine;
  return low + static_cast<int>(engine() % (high - low + 1));
}

/// Late calls are large enough that a model or an emulator takes its largest tiles.
inline int extent(int call, int most) { return call >= 10 ? between(450, 512) : between(1, most); }

template <class T, class Make>
std::vector<T> generated(int count, Make make) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(wavemma::convert<T>(make(i)));
  return values;
}

template <class T>
std::vector<T> whole_numbers(int count, int low, int high) {
  return generated<T>(count, [=](int /*i*/) { return between(low, high); });
}

template <class T>
std::vector<T> powers_of_two(int count) {
  return generated<T>(count, [](int /*i*/) { return std::ldexp(1.0F, between(-2, 1)); });
}

template <class T>
double number(const T& element) {
  return wavemma::convert<double>(element);
}

/// A result with a gap after each row, all of which starts as `untouched`.
class result {
 public:
  static constexpr float untouched = 0.001F;

  result(int rows, int cols)
      : rows_(rows),
        cols_(cols),
        memory_(std::vector<float>(std::size_t{1} * rows * (cols + 1), untouched)) {}

  [[nodiscard]] wavemma::matrix_view<float> view() const {
    return {memory_.data(), rows_, cols_, cols_ + 1};
  }

  /// Each element is the sum of `term(row, col, k)`, unless its row is not `written`.
  template <class Term, class Written>
  void expect_sums(int length, Term term, Written written) const {
    finish_kernel();
    const std::vector<float> found = memory_.read();
    for (int i = 0; i < rows_ * (cols_ + 1); ++i) {
      const int row = i / (cols_ + 1);
      const int col = i % (cols_ + 1);
      const bool inside = col < cols_ && written(row);
      double sum = inside ? 0 : untouched;
      double magnitude = 0;
      for (int k = 0; inside && k < length; ++k) {
        const double own = term(row, col, k);
        sum += own;
        magnitude += std::abs(own);
      }
      ASSERT_NEAR(found[i], sum, slack_of_sum(length, magnitude))
          << "at (" << row << ", " << col << ") of " << rows_ << " x " << cols_ << " x " << length;
    }
  }
  template <class Term>
  void expect_sums(int length, Term term) const {
    expect_sums(length, term, [](int /*row*/) { return true; });
  }

 private:
  int rows_;
  int cols_;
  device_vector<float> memory_;
};

inline void expect_refusal(hipError_t status, const char* cause) {
  EXPECT_EQ(status, hipErrorInvalidValue) << cause;
  EXPECT_NE(std::string(wavemma::last_refusal()).find(cause), std::string::npos)
      << wavemma::last_refusal();
}

}  // namespace test
