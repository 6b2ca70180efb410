#include "data.hpp"

#include <algorithm>
#include <cmath>

namespace wavemma::bench {
namespace {

double random_value(element type, uint64_t bits) {
  if (is_integer(type)) return static_cast<double>(bits >> 56) - (type == element::u8 ? 0 : 128);

  // gfx90a flushes f16 subnormals. Drawing none keeps that out of the error bound.
  constexpr double min_normal_f16 = 0x1p-14;
  const double value = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  return std::abs(value) < min_normal_f16 ? 0 : round_to(type, value);
}

}  // namespace

void pattern::cover(size_t elements) {
  const size_t drawn = values_.size();
  const size_t wanted = std::min(elements, period);
  if (wanted <= drawn) return;
  const element_info& codec = info(type_);
  values_.resize(wanted);
  bytes_.resize(wanted * codec.bytes);
#pragma omp parallel for
  for (size_t i = drawn; i < wanted; ++i) {
    values_[i] = random_value(type_, random_bits(seed_, i));
    codec.encode(values_[i], &bytes_[i * codec.bytes]);
  }
}

void pattern::gather(size_t offset, size_t step, size_t count, double* to) const {
  offset %= period;
  step %= period;
  for (size_t i = 0; i < count; ++i) {
    to[i] = values_[offset];
    offset += step;
    if (offset >= period) offset -= period;
  }
}

}  // namespace wavemma::bench
