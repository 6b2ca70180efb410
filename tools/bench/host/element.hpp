// The element types as run-time values, so that the host code is written and compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

#include <wavemma/numeric/types.hpp>

namespace wavemma::bench {

/// i32 is last because it is only ever the type of C and D.
enum class element : uint8_t {
  f16,
  bf16,
  f32,
  xf32,
  f64,
  i8,
  u8,
  fp8,
  bf8,
  fp8_fnuz,
  bf8_fnuz,
  i32
};

using element_types = std::tuple<float16_t, bfloat16_t, float, xfloat32_t, double, int8_t, uint8_t,
                                 float8_t, bfloat8_t, float8_fnuz_t, bfloat8_fnuz_t, int32_t>;

template <element Element>
using type_of = std::tuple_element_t<static_cast<size_t>(Element), element_types>;

inline constexpr size_t input_count = static_cast<size_t>(element::i32);

struct element_info {
  detail::format format;
  element accumulator;
  size_t bytes;
  void (*encode)(double value, std::byte* to);  // Rounds to nearest even.
  double (*decode)(const std::byte* from);
};

const element_info& info(element type);

inline std::string_view name(element type) { return describe(info(type).format).name; }
inline element accumulator_of(element type) { return info(type).accumulator; }
inline bool is_integer(element type) { return accumulator_of(type) == element::i32; }

/// The value of `type` that is nearest to `value`.
double round_to(element type, double value);

}  // namespace wavemma::bench
