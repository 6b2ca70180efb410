// Conversions, exhaustively, against arithmetic that shares no code with them.
#include <gtest/gtest.h>
#include <wavemma/numeric/types.hpp>

#include <cmath>
#include <limits>

#include "support/numbers.hpp"

namespace {

using namespace wavemma;
using detail::format_of;
using test::decode;
using test::round_to;
using test::same_number;

template <class T>
T from_code(std::uint64_t code) {
  return detail::bit_cast<T>(static_cast<detail::unsigned_of<sizeof(T)>>(code));
}

template <class T>
double value(T number) {
  return decode(format_of<T>, detail::bit_cast<detail::unsigned_of<sizeof(T)>>(number));
}

/// Calls `visit` with every code. xf32 has 19 bits that matter.
template <class T, class Visit>
void for_each_code(Visit visit) {
  constexpr int spare = format_of<T> == detail::format::xf32 ? 13 : 0;
  for (std::uint64_t code = 0; code >> (bits_of(format_of<T>) - spare) == 0; ++code) {
    visit(code << spare);
    if (testing::Test::HasFailure()) return;
  }
}

template <class T, class Wide>
void expect_rounding_near(Wide x) {
  constexpr Wide infinity = std::numeric_limits<Wide>::infinity();
  for (const Wide y : {std::nextafter(x, -infinity), x, std::nextafter(x, infinity)}) {
    ASSERT_PRED2(same_number, value(convert<T>(y)), round_to(format_of<T>, y))
        << std::hexfloat << y;
  }
}

// g++ 12 has no typeid for _Float16, which GoogleTest would ask for.
template <class... T>
using boxed = testing::Types<detail::type_is<T>...>;

template <class T>
struct narrow_type : testing::Test {};
using narrow_types =
    boxed<xfloat32_t, float16_t, detail::narrow<detail::format::f16>, bfloat16_t, float8_t,
          bfloat8_t, float8_fnuz_t, bfloat8_fnuz_t, float6_t, bfloat6_t, float4_t, scale8_t,
          int16_t, uint16_t, int8_t, uint8_t, int4_t, uint4_t, uint1_t>;
TYPED_TEST_SUITE(narrow_type, narrow_types);

TYPED_TEST(narrow_type, every_code_has_its_value) {
  using type = typename TypeParam::type;
  for_each_code<type>([](std::uint64_t code) {
    const auto number = from_code<type>(code);
    ASSERT_PRED2(same_number, static_cast<float>(number), value(number)) << code;
    ASSERT_PRED2(same_number, convert<double>(number), value(number)) << code;
    if (!std::isnan(value(number))) {
      ASSERT_EQ(std::signbit(convert<float>(number)), std::signbit(value(number))) << code;
    }
  });
}

// Rounding can only change at a midpoint, so this covers every float and double.
TYPED_TEST(narrow_type, rounds_to_nearest_even_on_each_side_of_every_midpoint) {
  using type = typename TypeParam::type;
  for_each_code<type>([](std::uint64_t code) {
    const double x = value(from_code<type>(code));
    const int mantissa_bits = describe(format_of<type>).mantissa_bits;
    const double step = !is_float(format_of<type>) ? 1
                        : std::isnormal(x) ? std::fmax(std::ldexp(1, std::ilogb(x) - mantissa_bits),
                                                       test::smallest_subnormal(format_of<type>))
                                           : test::smallest_subnormal(format_of<type>);
    for (const double y : {x, x + std::copysign(step / 2, x)}) {
      expect_rounding_near<type>(y);
      expect_rounding_near<type>(static_cast<float>(y));
    }
  });
}

TYPED_TEST(narrow_type, handles_the_extremes) {
  using type = typename TypeParam::type;
  for (const double x : {1e300, 1e38, 1e-300, 0.0, HUGE_VAL, std::nan("")}) {
    expect_rounding_near<type>(x);
    expect_rounding_near<type>(-x);
  }
}

TYPED_TEST(narrow_type, converts_to_other_narrow_types_with_one_rounding) {
  using type = typename TypeParam::type;
  for_each_code<type>([](std::uint64_t code) {
    const auto number = from_code<type>(code);
    const auto check = [&](auto result) {
      ASSERT_PRED2(same_number, value(result), round_to(format_of<decltype(result)>, value(number)))
          << code;
    };
    check(convert<float16_t>(number));
    check(convert<bfloat16_t>(number));
    check(convert<float8_t>(number));
    check(convert<int8_t>(number));
  });
}

// The largest numbers in the OCP specifications, and in AMD's for FNUZ.
TEST(numeric, ranges_are_the_published_ones) {
  EXPECT_EQ(convert<float8_t>(1e9), 448);
  EXPECT_EQ(convert<bfloat8_t>(1e9), 57344);
  EXPECT_EQ(convert<float8_fnuz_t>(1e9), 240);
  EXPECT_EQ(convert<bfloat8_fnuz_t>(1e9), 57344);
  EXPECT_EQ(convert<float6_t>(1e9), 7.5);
  EXPECT_EQ(convert<bfloat6_t>(1e9), 28);
  EXPECT_EQ(convert<float4_t>(1e9), 6);
  EXPECT_EQ(convert<float>(from_code<scale8_t>(127)), 1);
}

TEST(numeric, wide_integers_saturate_and_round_once) {
  EXPECT_EQ(convert<int32_t>(3e9F), 2147483647);
  EXPECT_EQ(convert<int32_t>(-3e9), -2147483647 - 1);
  EXPECT_EQ(convert<uint32_t>(-1), 0U);
  EXPECT_EQ(convert<int8_t>(4000000000U), 127);
  // Through float, the last bit would be lost and this would be a tie.
  EXPECT_EQ(convert<double>(convert<bfloat16_t>((1 << 30) + (1 << 22) + 1)), 0x1.02p30);
  EXPECT_EQ(convert<double>(convert<bfloat16_t>((1LL << 62) + (1LL << 54) + 1)), 0x1.02p62);
}

TEST(numeric, a_format_holds_another_only_if_every_value_survives) {
  using detail::format;
  for (format wide = format::f16; wide <= format::b1;
       wide = static_cast<format>(static_cast<int>(wide) + 1)) {
    for (const format narrow :
         {format::e4m3, format::e5m2, format::e4m3_fnuz, format::e5m2_fnuz, format::e2m3,
          format::e3m2, format::e2m1, format::i8, format::u8, format::i4, format::u4, format::b1}) {
      for (std::uint64_t code = 0; holds(wide, narrow) && code >> bits_of(narrow) == 0; ++code) {
        ASSERT_PRED2(same_number, round_to(wide, decode(narrow, code)), decode(narrow, code))
            << describe(narrow).name << " in " << describe(wide).name;
      }
    }
  }
  EXPECT_TRUE(holds(format::f16, format::e5m2_fnuz));
  EXPECT_FALSE(holds(format::f16, format::e5m2_fnuz, true));
}

}  // namespace
