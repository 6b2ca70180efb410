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
RC issue_raw(const RA& a, const RB& b, RC sums) {
  constexpr instruction row = instruction_row<Row>::info;
  constexpr auto bits = [](const layout& held, format f) {
    return static_cast<std::size_t>(held.element.size()) * bits_of(f);
  };
  static_assert(8 * sizeof(RA) >= bits(operand_layout(this_target(), row, true, A), A) &&
                    8 * sizeof(RB) >= bits(operand_layout(this_target(), row, false, B), B) &&
                    8 * sizeof(RC) == bits(accumulator_layout(this_target(), row), row.c),
                "A vector has the wrong size for this builtin.");
  static const matrix_unit unit(row, matrix_unit::types<type_of<A>, type_of<B>, type_of<row.c>>{});
  unit.issue(&a, &b, &sums, {});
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

  template <class T1, class T2, class T3, class T4, class T5, class T6>
  static auto run(const T1& first, const T2& second, const T3& third, const T4& fourth,
                  const T5& fifth, const T6& sixth) {
    const auto require_zero = [](bool any) {
      if (!any) return;
      fail({this_lane().call_place, "the model has no clamp, cbsz, abid or blgp",
            "Pass 0 for each."});
    };
    if constexpr (has_signs) {
      require_zero(sixth != 0);
      return first ? (third ? issue_raw<Row, with_sign, with_sign>(second, fourth, fifth)
                            : issue_raw<Row, with_sign, without>(second, fourth, fifth))
                   : (third ? issue_raw<Row, without, with_sign>(second, fourth, fifth)
                            : issue_raw<Row, without, without>(second, fourth, fifth));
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
  static_assert(row >= 0 && (sizeof...(Arguments) == 3 || sizeof...(Arguments) == 6),
                "The model of this target lacks this builtin: it has the dense ones that "
                "mma_sync uses, without scales or modifiers.");
  const check::call call(name(), site);
  return raw_row<greater(row, 0)>::run(arguments...);
}

}  // namespace wavemma::detail::model
