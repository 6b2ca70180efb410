// Elements of fewer than 8 bits, packed from bit 0 up with no gaps. Six-bit ones straddle words.
#pragma once

#include <wavemma/numeric/types.hpp>

namespace wavemma::detail {

template <int Bits, class Word>
WAVEMMA_CONSTEXPR uint32_t get_bits(const Word* words, int index) {
  const int word = index * Bits / 32;
  const int shift = index * Bits % 32;
  uint32_t code = static_cast<uint32_t>(words[word]) >> shift;
  if (shift + Bits > 32) code |= static_cast<uint32_t>(words[word + 1]) << (32 - shift);
  return code & ((1U << Bits) - 1);
}

/// The bits must be 0 beforehand.
template <int Bits>
WAVEMMA_CONSTEXPR void put_bits(uint32_t* words, int index, uint32_t code) {
  const int word = index * Bits / 32;
  const int shift = index * Bits % 32;
  words[word] |= code << shift;
  if (shift + Bits > 32) words[word + 1] |= code >> (32 - shift);
}

/// The `Count` values of type T that are held in `registers`.
template <class T, int Count, class Registers>
WAVEMMA_DEVICE array<T, Count> unpack(const Registers& registers) {
  constexpr int bits = bits_of(format_of<T>);
  if constexpr (bits >= 8) {
    return detail::bit_cast<array<T, Count>>(registers);
  } else {
    const auto words = detail::bit_cast<array<uint32_t, Count * bits / 32>>(registers);
    array<T, Count> values;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; ++i) {
      values[i] = detail::bit_cast<T>(static_cast<uint8_t>(get_bits<bits>(words.items, i)));
    }
    return values;
  }
}

template <class Registers, class T, int Count>
WAVEMMA_DEVICE Registers pack(const array<T, Count>& values) {
  constexpr int bits = bits_of(format_of<T>);
  if constexpr (bits >= 8) {
    return detail::bit_cast<Registers>(values);
  } else {
    array<uint32_t, Count * bits / 32> words{};
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; ++i)
      put_bits<bits>(words.items, i, detail::bit_cast<uint8_t>(values[i]));
    return detail::bit_cast<Registers>(words);
  }
}

template <class To, class From, int Count>
WAVEMMA_DEVICE array<To, Count> convert_all(const array<From, Count>& from) {
#if defined(WAVEMMA_AMD_DEVICE)
  // In pairs, or clang does not use packed instructions for the arithmetic that follows.
  constexpr bool is_bf16 = format_of<To> == format::bf16;
  if constexpr (is_same<From, float> && (format_of<To> == format::f16 || is_bf16) &&
                Count % 2 == 0) {
    using floats __attribute__((ext_vector_type(2))) = float;
    using halves __attribute__((ext_vector_type(2))) = conditional<is_bf16, __bf16, _Float16>;
    array<halves, Count / 2> pairs;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      pairs[i] = __builtin_convertvector(floats{from[2 * i], from[(2 * i) + 1]}, halves);
    }
    return detail::bit_cast<array<To, Count>>(pairs);
  }
#endif
  if constexpr (is_same<To, From>) {
    return from;
  } else {
    array<To, Count> to;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; ++i) to[i] = wavemma::convert<To>(from[i]);
    return to;
  }
}

/// All bits 0, whatever constructors T has.
template <class T>
WAVEMMA_CONSTEXPR T zero() {
  return detail::bit_cast<T>(unsigned_of<sizeof(T)>{0});
}

}  // namespace wavemma::detail
