// The random operands. Each is one short pattern that repeats through its memory, so a matrix of
// any size costs the host no time and no room.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "slots.hpp"

namespace wavemma::bench {

/// SplitMix64's `index`th output. Having no state, it gives the same data on any number of threads.
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Floating-point values are uniform in [-1, 1], and integers over the range of a byte.
double random_value(element type, uint64_t bits);

class pattern {
 public:
  /// A prime, so that no stride of a tile or a matrix meets the same values again.
  static constexpr size_t period = 500'009;

  /// Makes a value of the pattern's type from random bits.
  using draw = std::function<double(uint64_t bits)>;

  pattern(element type, uint64_t seed, draw make)
      : type_(type), seed_(seed), make_(std::move(make)) {}

  /// Draws the values for an operand of this many elements, unless that was done.
  void cover(size_t elements);

  double operator[](size_t offset) const { return values_[offset % period]; }
  /// Reads `count` values that lie `step` elements apart.
  void gather(size_t offset, size_t step, size_t count, double* to) const;
  /// At most one period, in the element's own type.
  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  element type_;
  uint64_t seed_;
  draw make_;
  std::vector<double> values_;
  std::vector<std::byte> bytes_;
};

/// Serves every problem with the same operation, types and kind of weights.
class operands {
 public:
  operands(const problem& p, uint64_t seed);

  void cover(const problem& p);
  const pattern& operator[](slot which) const { return patterns_.at(static_cast<size_t>(which)); }

 private:
  std::vector<pattern> patterns_;
};

/// Bytes of this value make a NaN in every floating-point type of D, and -1 in i32.
inline constexpr std::byte poison{0xff};

}  // namespace wavemma::bench
