// Numbers of any format, decoded from its definition and not by the library's own code.
#pragma once

#include <wavemma/numeric/format.hpp>

#include <cstdint>
#include <random>

namespace test {

using wavemma::detail::format;

double decode(format f, std::uint64_t code);

/// The code of `value`, which the format must hold exactly.
std::uint64_t encode(format f, double value);

/// The nearest number of the format, as `convert` is documented to give it.
double round_to(format f, double value);

double smallest_subnormal(format f);
bool has_nan(format f);
bool has_infinity(format f);

/// Any integer of an integer format of up to 16 bits; otherwise of modest size.
double random_value(format f, std::mt19937& random);

/// Equal, or both NaN.
bool same_number(double a, double b);

}  // namespace test
