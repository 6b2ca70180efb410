// Division by a number that the host knows, as a multiplication: GPUs have no instruction for it.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

/// Exact for dividends below 2^31 (Granlund and Montgomery, 1994).
class divisor {
 public:
  divisor() = default;
  /// Less than 1 counts as 1.
  WAVEMMA_CONSTEXPR explicit divisor(int value) : value_(greater(value, 1)) {
    while ((1U << shift_) < value_) ++shift_;
    factor_ = static_cast<uint32_t>((wide_uint{(1U << shift_) - value_} << 32) / value_) + 1;
  }

  [[nodiscard]] WAVEMMA_CONSTEXPR int value() const { return static_cast<int>(value_); }

  [[nodiscard]] WAVEMMA_CONSTEXPR int divide(int dividend) const {
    const auto number = static_cast<uint32_t>(dividend);
    return static_cast<int>((static_cast<uint32_t>(wide_uint{number} * factor_ >> 32) + number) >>
                            shift_);
  }

 private:
  uint32_t value_ = 1;
  uint32_t factor_ = 1;
  uint32_t shift_ = 0;
};

}  // namespace wavemma::detail
