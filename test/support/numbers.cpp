#include "support/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace test {
namespace {

using wavemma::detail::coding;
using wavemma::detail::describe;
using wavemma::detail::format_info;
using wavemma::detail::is_float;
using wavemma::detail::is_signed;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

std::uint64_t ones(int bits) { return bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits); }
int sign_bit(const format_info& info) { return info.exponent_bits + info.mantissa_bits; }
int spare_bits(const format_info& info) { return std::max(info.bits - sign_bit(info) - 1, 0); }

/// The exponent of the lowest mantissa bit of a number of this size.
int quantum(const format_info& info, double value) {
  const int smallest = info.kind == coding::power ? -info.bias : 1 - info.bias;
  return std::max(value == 0 ? smallest : std::ilogb(value), smallest) - info.mantissa_bits;
}

double largest(format f) {
  if (!is_float(f)) return std::ldexp(1, describe(f).bits - (is_signed(f) ? 1 : 0)) - 1;
  return decode(f, wavemma::detail::largest_code(f) << spare_bits(describe(f)));
}

}  // namespace

double decode(format f, std::uint64_t code) {
  const format_info info = describe(f);
  if (!is_float(f)) {
    const bool negative = is_signed(f) && code >> (info.bits - 1) != 0;
    return negative ? -static_cast<double>((~code & ones(info.bits)) + 1)
                    : static_cast<double>(code);
  }
  code >>= spare_bits(info);
  const double sign = code >> sign_bit(info) != 0 ? -1 : 1;
  const std::uint64_t magnitude = code & ones(sign_bit(info));
  const auto exponent = static_cast<int>(magnitude >> info.mantissa_bits);
  const auto mantissa = static_cast<double>(code & ones(info.mantissa_bits));
  const bool top = magnitude == ones(sign_bit(info));
  if (info.kind == coding::power) return top ? nan : std::ldexp(1, exponent - info.bias);
  if (info.kind == coding::top_nan && top) return nan;
  if (info.kind == coding::zero_nan && magnitude == 0 && sign < 0) return nan;
  if (info.kind == coding::ieee && exponent == (1 << info.exponent_bits) - 1) {
    return mantissa == 0 ? sign * infinity : nan;
  }
  const double fraction = std::ldexp(mantissa, -info.mantissa_bits);
  return sign *
         std::ldexp(exponent == 0 ? fraction : 1 + fraction, std::max(exponent, 1) - info.bias);
}

std::uint64_t encode(format f, double value) {
  const format_info info = describe(f);
  if (!is_float(f))
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) & ones(info.bits);
  const std::uint64_t sign = std::uint64_t{1} << sign_bit(info);
  if (std::isnan(value))
    return (info.kind == coding::zero_nan ? sign : sign - 1) << spare_bits(info);
  if (info.kind == coding::power) return static_cast<std::uint64_t>(std::ilogb(value)) + info.bias;
  std::uint64_t code = ones(info.exponent_bits) << info.mantissa_bits;
  if (!std::isinf(value)) {
    const int lowest = quantum(info, value);
    const int below = lowest + info.mantissa_bits + info.bias - 1;
    code = (static_cast<std::uint64_t>(below) << info.mantissa_bits) +
           static_cast<std::uint64_t>(std::ldexp(std::fabs(value), -lowest));
  }
  return (value < 0 ? code | sign : code) << spare_bits(info);
}

double round_to(format f, double value) {
  const format_info info = describe(f);
  if (!is_float(f)) {
    const double low = is_signed(f) ? -largest(f) - 1 : 0;
    return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, largest(f));
  }
  if (std::isnan(value)) return has_nan(f) ? nan : largest(f);
  if (std::isinf(value)) {
    if (has_infinity(f)) return value;
    return has_nan(f) ? nan : std::copysign(largest(f), value);
  }
  const int lowest = quantum(info, value);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -lowest)), lowest);
  if (info.kind == coding::power) return std::clamp(std::fabs(rounded), decode(f, 0), largest(f));
  if (std::fabs(rounded) <= largest(f)) return rounded;
  return std::copysign(info.bits > 8 ? infinity : largest(f), value);
}

double smallest_subnormal(format f) { return std::ldexp(1, quantum(describe(f), 0)); }
bool has_nan(format f) { return is_float(f) && describe(f).kind != coding::finite; }
bool has_infinity(format f) { return describe(f).kind == coding::ieee; }

double random_value(format f, std::mt19937& random) {
  if (is_float(f)) return round_to(f, std::uniform_real_distribution<>(-4, 4)(random));
  if (describe(f).bits <= 16) return decode(f, random() & ones(describe(f).bits));
  return round_to(f, std::uniform_real_distribution<>(-1e5, 1e5)(random));
}

bool same_number(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace test
