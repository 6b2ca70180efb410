// AMD's raw MFMA and WMMA builtins, from their rows of the instruction table. wavemma-cxx includes
// this in a source that calls one, and makes `matrix_builtin(name, site, ...)` of the call.
#pragma once

#include <wavemma/target/back_end.hpp>
#include <wavemma/target/instruction_table.hpp>

#include <string_view>

namespace wavemma::detail::model {

constexpr int row_named(std::string_view name) {
  for (int i = 0; i < instruction_count; ++i) {
    const instruction& row = instruction_table<>::rows[i];
    if (this_target().is(row.targets) && name == row.name) return i;
  }
  return -1;
}

template <int Row, format A, format B, class RA, class RB, class RC>
RC issue_raw(const RA& a, const RB& b, RC sums, lane_scales scales = {}) {
  constexpr instruction row = instruction_row<Row>::info;
  constexpr auto bits = [](const layout& held, format f) {
    return static_cast<std::size_t>(held.element.size()) * bits_of(f);
  };
  static_assert(8 * sizeof(RA) >= bits(operand_layout(this_target(), row, true, A), A) &&
                    8 * sizeof(RB) >= bits(operand_layout(this_target(), row, false, B), B) &&
                    8 * sizeof(RC) == bits(accumulator_layout(this_target(), row), row.c),
                "A vector has the wrong size for this builtin.");
  static const matrix_unit unit(row, matrix_unit::types<type_of<A>, type_of<B>, type_of<row.c>>{});
  unit.issue(&a, &b, &sums, scales);
  return sums;
}

template <int Row>
struct raw_row {
  static constexpr instruction row = instruction_row<Row>::info;
  static constexpr bool has_signs = row.a == takes::iu8 || row.a == takes::iu4;
  static constexpr format a = static_cast<format>(first_of(row.a));
  static constexpr format b = static_cast<format>(first_of(row.b));
  static constexpr format with_sign = row.a == takes::iu8 ? format::i8 : format::i4;
  static constexpr format without = row.a == takes::iu8 ? format::u8 : format::u4;

  /// A float is converted, as for the real builtin's parameter.
  template <format F, class T>
  static auto operand(const T& given) {
    if constexpr (std::is_arithmetic_v<T> && (F == format::f32 || F == format::f64)) {
      return static_cast<type_of<F>>(given);
    } else {
      return given;
    }
  }

  template <class RA, class RB, class RC>
  static RC run(const RA& x, const RB& y, const RC& sums) {
    return issue_raw<Row, a, b>(operand<a>(x), operand<b>(y), sums);
  }

  static void require_zero(bool any) {
    if (!any) return;
    fail({this_lane().call_place, "the model has no clamp, cbsz, abid, blgp or negation",
          "Pass 0 for each."});
  }

  template <class RA, class RB, class RC>
  static RC run_with_signs(bool signed_a, const RA& x, bool signed_b, const RB& y, const RC& sums) {
    return signed_a ? (signed_b ? issue_raw<Row, with_sign, with_sign>(x, y, sums)
                                : issue_raw<Row, with_sign, without>(x, y, sums))
                    : (signed_b ? issue_raw<Row, without, with_sign>(x, y, sums)
                                : issue_raw<Row, without, without>(x, y, sums));
  }

  /// Calls `use` with the format that the scaled instructions know by this code.
  template <class Use>
  static auto with_format(int code, Use use) {
    const auto as = [&](auto index) {
      constexpr format all[] = {format::e4m3, format::e5m2, format::e2m3, format::e3m2,
                                format::e2m1};
      return use(std::integral_constant<format, all[decltype(index)::value]>{});
    };
    if (code < 0 || code > 4) {
      fail({this_lane().call_place, text("%d is not the code of a format", code), "Pass 0 to 4."});
    }
    return code == 0   ? as(constant<0>{})
           : code == 1 ? as(constant<1>{})
           : code == 2 ? as(constant<2>{})
           : code == 3 ? as(constant<3>{})
                       : as(constant<4>{});
  }

  template <class RA, class RB, class RC>
  static RC run_scaled(const RA& x, const RB& y, const RC& sums, int code_a, int code_b, int byte_a,
                       unsigned scale_a, int byte_b, unsigned scale_b) {
    // Two words of zero mean no scaling. The bit above the byte keeps other words from that.
    const unsigned mark = scale_a != 0 || scale_b != 0 ? 0x100 : 0;
    lane_scales scales{};
    scales.a = static_cast<decltype(scales.a)>(((scale_a >> (8 * (byte_a & 3))) & 0xFFU) | mark);
    scales.b = static_cast<decltype(scales.b)>(((scale_b >> (8 * (byte_b & 3))) & 0xFFU) | mark);
    return with_format(code_a, [&](auto of_a) {
      return with_format(code_b, [&](auto of_b) {
        return issue_raw<Row, decltype(of_a)::value, decltype(of_b)::value>(x, y, sums, scales);
      });
    });
  }

  /// The signatures that have more than the three operands. gfx1250's end in two hints for reuse.
  template <class T1, class T2, class T3, class T4, class T5, class T6, class... More>
  static auto run(const T1& first, const T2& second, const T3& third, const T4& fourth,
                  [[maybe_unused]] const T5& fifth, [[maybe_unused]] const T6& sixth,
                  [[maybe_unused]] const More&... more) {
    if constexpr (row.scales()) {
      return run_scaled(first, second, third, fourth, fifth, sixth, more...);
    } else if constexpr (has_signs) {
      const bool flags[] = {sixth != 0, (more != 0)...};
      require_zero(sizeof...(More) != 1 && flags[sizeof...(More)]);  // The clamp is last, if any.
      return run_with_signs(first, second, third, fourth, fifth);
    } else if constexpr (sizeof...(More) == 2) {
      require_zero(first != 0 || third != 0 || fifth != 0);
      return run(second, fourth, sixth);
    } else if constexpr (this_target().is(family::gfx1250)) {
      require_zero(third != 0);
      return run(first, second, fourth);
    } else {
      require_zero(fourth != 0 || fifth != 0 || sixth != 0);
      return run(first, second, third);
    }
  }
};

/// `name()` is the builtin's name after `__builtin_amdgcn_`.
template <class Name, class... Arguments>
auto matrix_builtin(Name name, call_site site, const Arguments&... arguments) {
  constexpr int row = row_named(name());
  static_assert(row >= 0 && (sizeof...(Arguments) == 3 || sizeof...(Arguments) >= 6),
                "The model of this target lacks this builtin: it has the dense ones that "
                "mma_sync uses.");
  const check::call call(name(), site);
  return raw_row<greater(row, 0)>::run(arguments...);
}

}  // namespace wavemma::detail::model
