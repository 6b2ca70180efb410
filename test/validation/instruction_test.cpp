// Every row of the instruction table, at its own shape: a new row is tested by being there.
// Those of several waves are in group_test.cpp.
#include "support/level.hpp"
#include "validation/few_lanes.hpp"
#include "validation/product_kernel.hpp"

namespace test {
namespace {

namespace detail = wavemma::detail;

/// A binary for GPUs may hold code for any of its vendor's.
constexpr detail::families compiled_for() {
#if defined(WAVEMMA_MODEL)
  return detail::this_target().isa;
#else
  return detail::this_target().is_nvidia() ? detail::family::nvidia : ~detail::family::nvidia;
#endif
}

constexpr void add_row(spec_list& list, int index, format a, format b) {
  const detail::instruction row = detail::instruction_table<>::rows[index];
  // AMD's instructions are given B first.
  const bool swapped = (row.targets & detail::family::nvidia) == 0;
  product_spec spec{
      row.m, row.n, row.k, swapped ? b : a, swapped ? a : b, row.c, row.c, product_kind::plain,
      index};
  list.add(spec);
  spec.kind = product_kind::scaled;
  if (row.scales()) list.add(spec);
}

struct rows {
  static constexpr spec_list value = [] {
    spec_list list;
    for (int index = 0; index < detail::instruction_count; ++index) {
      const detail::instruction row = detail::instruction_table<>::rows[index];
      if ((row.targets & compiled_for()) == 0 || row.waves > 1) continue;
      int pair = 0;
      for (detail::formats as = row.a; as != 0; as &= as - 1) {
        for (detail::formats bs = row.b; bs != 0; bs &= bs - 1, ++pair) {
          // Of the 25 pairs of f8f6f4, every seventh has each format on each side or the other.
          if (row.scales() && test_level != level::extended && pair % 7 != 2) continue;
          const auto lowest = [](detail::formats set) {
            return static_cast<format>(detail::log2_of(detail::lowest_bit(static_cast<int>(set))));
          };
          add_row(list, index, lowest(as), lowest(bs));
        }
      }
    }
    return list;
  }();
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): tests are registered before main.
[[maybe_unused]] const bool registered = add_all<rows>() && add_few_lanes<rows>();

}  // namespace
}  // namespace test
