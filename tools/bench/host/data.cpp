#include "data.hpp"

#include <algorithm>
#include <cmath>

#include "factors.hpp"

namespace wavemma::bench {

double random_value(element type, uint64_t bits) {
  if (is_integer(type)) return static_cast<double>(bits >> 56) - (type == element::u8 ? 0 : 128);

  // gfx90a flushes f16 subnormals. Drawing none keeps that out of the error bound.
  constexpr double min_normal_f16 = 0x1p-14;
  const double value = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  return std::abs(value) < min_normal_f16 ? 0 : round_to(type, value);
}

void pattern::cover(size_t elements) {
  const size_t drawn = values_.size();
  const size_t wanted = std::min(elements, period);
  if (wanted <= drawn) return;
  const element_info& codec = info(type_);
  values_.resize(wanted);
  bytes_.resize(wanted * codec.bytes);
#pragma omp parallel for
  for (size_t i = drawn; i < wanted; ++i) {
    values_[i] = make_(random_bits(seed_, i));
    codec.encode(values_[i], &bytes_[i * codec.bytes]);
  }
}

void pattern::gather(size_t offset, size_t step, size_t count, double* to) const {
  offset %= period;
  if (step == 1 && offset + count <= period) {
    std::copy_n(&values_[offset], count, to);
    return;
  }
  step %= period;
  for (size_t i = 0; i < count; ++i) {
    to[i] = values_[offset];
    offset += step;
    if (offset >= period) offset -= period;
  }
}

operands::operands(const problem& p, uint64_t seed) {
  for (size_t i = 0; i < random_slots; ++i) {
    const auto which = static_cast<slot>(i);
    const element type = extent_of(p, which).type;
    pattern::draw make = [type](uint64_t bits) { return random_value(type, bits); };
    if (which == slot::a_scales || which == slot::b_side) make = side_values(p);
    patterns_.emplace_back(type, random_bits(seed, i), std::move(make));
  }
}

void operands::cover(const problem& p) {
  for (size_t i = 0; i < random_slots; ++i) {
    const auto which = static_cast<slot>(i);
    if (is_read(p, which)) patterns_[i].cover(static_cast<size_t>(extent_of(p, which).count));
  }
}

}  // namespace wavemma::bench
