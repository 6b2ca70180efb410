// Every PTX register is 64 bits here, whatever its type. An instruction reads the low bits that its
// type has, and writes its result extended by its sign. The compiler drops the bits that go unused.
#pragma once

#include <wavemma/numeric/types.hpp>

#include <type_traits>

namespace wavemma::detail::ptx {

using reg = wide_uint;
template <int Count>
using registers = array<reg, Count>;

// PTX's names for the types.
using pred = bool;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = wide_uint;
using s8 = int8_t;
using s16 = int16_t;
using s32 = int32_t;
using s64 = wide_int;
using b1 = uint1_t;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using s4 = int4_t;
using u4 = uint4_t;
using f16 = float16_t;
using bf16 = bfloat16_t;
using tf32 = xfloat32_t;
using f32 = float;
using f64 = double;
using e4m3 = float8_t;
using e5m2 = bfloat8_t;

template <class T>
inline constexpr int width_of = 8 * sizeof(T);

/// The register that holds `given`, which is a result or an operand of the asm statement.
template <class T>
WAVEMMA_DEVICE reg bits(T given) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<reg>(static_cast<wide_int>(given));
  } else {
    return detail::bit_cast<unsigned_of<sizeof(T)>>(given);
  }
}

template <class T>
WAVEMMA_DEVICE T value(reg held) {
  if constexpr (is_same<T, bool>) {
    return held != 0;
  } else {
    return detail::bit_cast<T>(static_cast<unsigned_of<sizeof(T)>>(held));
  }
}

/// What an instruction has computed, as its type. Integers wrap, and floats round to nearest.
template <class T, class From>
WAVEMMA_DEVICE T result(From computed) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(computed);
  } else {
    return wavemma::convert<T>(computed);
  }
}

/// Writes an output of the asm statement.
template <class T>
WAVEMMA_DEVICE void put(T& output, reg held) {
  output = ptx::value<std::remove_cv_t<T>>(held);
}

/// A b128 is two registers. This gives half of an operand whose constraint is "q".
template <class T>
WAVEMMA_DEVICE auto& half_of(T& whole, int index) {
  static_assert(sizeof(T) == 16, "asm: the constraint q needs an operand of 128 bits.");
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const reg, reg>*>(&whole)[index];
}

/// Joins parts of `Width` bits, the lowest first.
template <int Width, int Count>
WAVEMMA_DEVICE reg joined(const registers<Count>& parts) {
  reg whole = 0;
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) whole |= (parts[i] & (~reg{0} >> (64 - Width))) << (i * Width);
  return whole;
}

template <int Width, class T>
WAVEMMA_DEVICE reg joined(T low, T high) {
  return ptx::joined<Width>(registers<2>{{ptx::bits(low), ptx::bits(high)}});
}

#if defined(WAVEMMA_AMD_DEVICE)
/// From a vector the compiler finds the packed instructions.
template <>
WAVEMMA_DEVICE reg joined<16, f16>(f16 low, f16 high) {
  using pair = f16 __attribute__((ext_vector_type(2)));
  return detail::bit_cast<u32>(pair{low, high});
}
#endif

template <int Width, int Count>
WAVEMMA_DEVICE registers<Count> split(reg whole) {
  registers<Count> parts;
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) parts[i] = whole >> (i * Width);
  return parts;
}

/// setp's two predicates: the outcome of its test, and that of the opposite test.
WAVEMMA_DEVICE registers<2> outcomes(bool holds, bool if_so = true, bool if_not = false) {
  return {{ptx::bits(holds ? if_so : if_not), ptx::bits(holds ? if_not : if_so)}};
}

}  // namespace wavemma::detail::ptx
