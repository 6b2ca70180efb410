#include "element.hpp"

#include <array>
#include <cstring>

namespace wavemma::bench {
namespace {

template <element Element>
constexpr element_info describe(element accumulator) {
  using type = type_of<Element>;
  return {detail::format_of<type>, accumulator, sizeof(type),
          [](double value, std::byte* to) {
            const auto rounded = convert<type>(value);
            std::memcpy(to, &rounded, sizeof(type));
          },
          [](const std::byte* from) {
            type value{};
            std::memcpy(static_cast<void*>(&value), from, sizeof(type));
            return convert<double>(value);
          }};
}

// In the order of `element`.
constexpr std::array table{
    describe<element::f16>(element::f32),      describe<element::bf16>(element::f32),
    describe<element::f32>(element::f32),      describe<element::xf32>(element::f32),
    describe<element::f64>(element::f64),      describe<element::i8>(element::i32),
    describe<element::u8>(element::i32),       describe<element::fp8>(element::f32),
    describe<element::bf8>(element::f32),      describe<element::fp8_fnuz>(element::f32),
    describe<element::bf8_fnuz>(element::f32), describe<element::i32>(element::i32),
};
static_assert(table.size() == std::tuple_size_v<element_types>);

}  // namespace

const element_info& info(element type) { return table.at(static_cast<size_t>(type)); }

double round_to(element type, double value) {
  const element_info& codec = info(type);
  std::array<std::byte, sizeof(double)> bits{};
  codec.encode(value, bits.data());
  return codec.decode(bits.data());
}

}  // namespace wavemma::bench
