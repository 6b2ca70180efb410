#include "factors.hpp"

#include <algorithm>

namespace wavemma::bench {
namespace {

/// So many compressed weights share one side word.
constexpr size_t run = 32;

// A scale has so few bits that each weight is exact in bf16, and so adds nothing to the error
// bound. The weights are about 1 at most.
uint32_t scale_and_zero(element type, code weights, uint64_t bits) {
  const double fraction = 1 + static_cast<double>(bits % 8) / 8;
  const double power = std::ldexp(1.0, -static_cast<int>(bits / 8 % 4));
  const auto byte = static_cast<int>(bits >> 56);
  const auto word = [type](double scale, int zero) {
    uint32_t low = 0;
    info(type).encode(scale, reinterpret_cast<std::byte*>(&low));
    return static_cast<uint32_t>(zero) << 16 | low;
  };
  switch (weights) {
    case code::int4: return word(fraction * power / 8, byte % 16);
    case code::int8: return word(power / 128, byte - 128);
    case code::fp8: return word(fraction * power, 0);
    default: return word(power / 4, 0);
  }
}

uint32_t sparse_indices(uint64_t bits) {
  // The two places of four that are kept, the lower one in the lower bits.
  constexpr std::array<uint32_t, 6> pairs{0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110};
  uint32_t word = 0;
  for (int i = 0; i < 8; ++i, bits /= pairs.size()) word = word << 4 | pairs[bits % pairs.size()];
  return word;
}

double value_of_nibble(code weights, unsigned nibble) {
  constexpr std::array<double, 8> fp4{0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return weights == code::int4 ? nibble : nibble < 8 ? fp4[nibble] : -fp4[nibble - 8];
}

void scale(double* values, size_t count, double factor) {
  for (size_t i = 0; i < count; ++i) values[i] *= factor;
}

}  // namespace

pattern::draw side_values(const problem& p) {
  return [op = p.op, type = p.type, weights = p.weights](uint64_t bits) -> double {
    if (op == operation::sparse) return static_cast<int32_t>(sparse_indices(bits));
    if (op == operation::quantized)
      return static_cast<int32_t>(scale_and_zero(type, weights, bits));
    return round_to(element::f32, 1 + 0.75 * random_value(element::f32, bits));
  };
}

size_t expert_of(const problem& p, size_t row) {
  const std::vector<int>& ends = p.expert_ends;
  return std::upper_bound(ends.begin(), ends.end(), static_cast<int>(row)) - ends.begin();
}

void factors::row_of_a(size_t matrix, size_t row, size_t first, size_t depth, double* to) const {
  (*inputs_)[slot::a].gather(a_.offset(matrix, row, first), a_.offset(0, 0, 1), depth, to);
  if (problem_->op != operation::scaled) return;
  scale(to, depth,
        (*inputs_)[slot::a_scales][row * scale_blocks(*problem_) + first / scaled_block]);
}

void factors::column_of_b(size_t matrix, size_t col, size_t first, size_t depth, double* to) const {
  if (is_compressed(problem_->op)) {
    const auto read = problem_->op == operation::sparse ? &factors::expand : &factors::dequantize;
    for (size_t i = 0; i < depth; i += run) (this->*read)(col, first + i, to + i);
    return;
  }
  (*inputs_)[slot::b].gather(b_.offset(matrix, first, col), b_.offset(0, 1, 0), depth, to);
  if (problem_->op != operation::scaled) return;
  const size_t block = col / scaled_block * scale_blocks(*problem_) + first / scaled_block;
  scale(to, depth, (*inputs_)[slot::b_side][block]);
}

// Of a channel's main words, taken as one array of the pattern's values.
void factors::main_values(size_t col, size_t first, size_t count, double* to) const {
  const pattern& values = (*inputs_)[slot::b];
  const size_t step = word_pitch(*problem_) * per_word_;
  size_t at = first / per_word_ * step + col * per_word_;
  for (size_t done = 0; done < count; done += per_word_, at += step) {
    for (size_t i = 0; i < per_word_; ++i) to[done + i] = values[at + i];
  }
}

uint32_t factors::side_word(size_t col, size_t index) const {
  return static_cast<int32_t>((*inputs_)[slot::b_side][index * word_pitch(*problem_) + col]);
}

void factors::dequantize(size_t col, size_t first, double* to) const {
  const code weights = problem_->weights;
  const size_t bits = bits_of(weights);
  std::array<double, run> bytes;
  main_values(col, first * bits / 8, run * bits / 8, bytes.data());
  const uint32_t side = side_word(col, first / problem_->group);
  const double factor = info(problem_->type).decode(reinterpret_cast<const std::byte*>(&side));
  const double zero = static_cast<int16_t>(side >> 16);
  for (size_t i = 0; i < run; ++i) {
    double value = 0;
    if (bits == 4) {
      // A word's low half has the even ones of its eight codes.
      const auto byte = static_cast<unsigned>(bytes[i / 8 * 4 + i % 2 * 2 + i % 8 / 4]);
      value = value_of_nibble(weights, byte >> (i / 2 % 2 * 4) & 15U);
    } else {
      // An int8 was drawn as a u8. An fp8 was drawn as itself, and is small.
      value = bytes[i] < 128 ? bytes[i] : bytes[i] - 256;
    }
    to[i] = (value - zero) * factor;
  }
}

void factors::expand(size_t col, size_t first, double* to) const {
  std::array<double, run / 2> kept;
  main_values(col, first / 2, kept.size(), kept.data());
  const uint32_t places = side_word(col, first / run);
  std::fill_n(to, run, 0);
  for (size_t i = 0; i < kept.size(); ++i) to[i / 2 * 4 + (places >> (2 * i) & 3U)] = kept[i];
}

}  // namespace wavemma::bench
