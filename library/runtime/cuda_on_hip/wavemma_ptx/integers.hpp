// PTX's integer instructions that C++ lacks, or leaves undefined for some operands.
#pragma once

#include <wavemma_ptx/registers.hpp>

namespace wavemma::detail::ptx {

template <class T>
WAVEMMA_DEVICE reg high_product(T a, T b) {
  using wide = conditional<sizeof(T) == 8, __uint128_t, reg>;
  return static_cast<reg>((static_cast<wide>(a) * static_cast<wide>(b)) >> width_of<T>);
}

/// PTX does not say what a division by zero gives, but it must not stop the program.
template <class T>
WAVEMMA_DEVICE reg quotient(T a, T b) {
  if (b == 0) return ~reg{0};
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 - ptx::bits(a) : ptx::bits(a / b);
}

template <class T>
WAVEMMA_DEVICE T shifted_left(T a, u32 count) {
  return count < width_of<T> ? static_cast<T>(a << count) : T{0};
}

template <class T>
WAVEMMA_DEVICE T shifted_right(T a, u32 count) {
  const auto most = static_cast<T>(a >> lesser<u32>(count, width_of<T> - 1));
  return count < width_of<T> || std::is_signed_v<T> ? most : T{0};
}

WAVEMMA_DEVICE reg low_bits(u32 count) { return ~ptx::shifted_left(~reg{0}, count); }

/// bfe. A signed field that passes the top of `a` takes its sign from there.
template <class T>
WAVEMMA_DEVICE reg field_of(T a, u32 start, u32 length) {
  const reg mask = low_bits(length % 256);
  const reg field = ptx::bits(ptx::shifted_right(a, start % 256)) & mask;
  const bool is_negative = std::is_signed_v<T> && (field & ~(mask >> 1U)) != 0;
  return is_negative ? field | ~mask : field;
}

/// bfi.
WAVEMMA_DEVICE reg with_field(reg field, reg base, u32 start, u32 length) {
  const reg mask = ptx::shifted_left(low_bits(length % 256), start % 256);
  return (base & ~mask) | (ptx::shifted_left(field, start % 256) & mask);
}

template <class T>
WAVEMMA_DEVICE u32 leading_zeros(T a) {
  return a == 0 ? width_of<T> : __builtin_clzll(a) - (64 - width_of<T>);
}

/// bfind: the highest bit that differs from the sign, or -1.
template <class T>
WAVEMMA_DEVICE u32 highest_bit(T a) {
  const reg all = ptx::bits(a);
  return 63 - ptx::leading_zeros(std::is_signed_v<T> && (all >> 63U) != 0 ? ~all : all);
}

/// lop3. `b` and `c` are usually constants, and then this folds to an AND and an XOR.
WAVEMMA_DEVICE u32 look_up(u32 a, u32 b, u32 c, u32 table) {
  const auto entry = [=](u32 i) WAVEMMA_LAMBDA { return 0 - ((table >> i) & 1U); };
  const auto choose = [](u32 mask, u32 set, u32 clear)
                          WAVEMMA_LAMBDA { return clear ^ (mask & (set ^ clear)); };
  const auto half = [=](u32 i) WAVEMMA_LAMBDA {
    return choose(b, choose(c, entry(i + 3), entry(i + 2)), choose(c, entry(i + 1), entry(i)));
  };
  return choose(a, half(4), half(0));
}

/// prmt. Each hex digit of `selectors` names a byte, and its top bit asks for that byte's sign.
WAVEMMA_DEVICE u32 permuted(u32 a, u32 b, u32 selectors) {
  u32 spread = 0;
  WAVEMMA_UNROLL
  for (u32 i = 0; i < 4; ++i) spread |= ((selectors >> (4 * i)) & 15U) << (8 * i);
  const u32 bytes = __builtin_amdgcn_perm(b, a, spread & 0x07070707U);
  const u32 wants_sign = ((spread >> 3U) & 0x01010101U) * 255;
  return (bytes & ~wants_sign) | ((((bytes >> 7U) & 0x01010101U) * 255) & wants_sign);
}

/// prmt with a mode, which is a list of four selectors.
WAVEMMA_DEVICE u32 permuted_by_mode(u32 a, u32 b, u32 choice, reg mode) {
  return permuted(a, b, static_cast<u32>(mode >> (16 * (choice % 4))));
}

/// dp4a and dp2a: `Count` parts of `a` by as many bytes of `b`.
template <int Count, class A, class B>
WAVEMMA_DEVICE reg dot(A a, B b) {
  constexpr u32 width = 32 / Count;
  reg total = 0;
  WAVEMMA_UNROLL
  for (u32 i = 0; i < Count; ++i) {
    total += ptx::field_of(a, i * width, width) * ptx::field_of(b, i * 8, 8);
  }
  return total;
}

/// cvt.pack: `a` above `b`, each clamped to a T, and the low bits of `c` above both.
template <class T>
WAVEMMA_DEVICE reg clamped_pair(s32 a, s32 b, u32 c) {
  constexpr int width = bits_of(format_of<T>);
  return ptx::joined<width>(+wavemma::convert<T>(b), +wavemma::convert<T>(a)) |
         (reg{c} << (2 * width));
}

}  // namespace wavemma::detail::ptx
