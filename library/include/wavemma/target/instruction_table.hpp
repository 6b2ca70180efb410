// All rows as one table, and the choice of a row for a product.
#pragma once

#include <wavemma/target/instruction.hpp>

#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wc2y-extensions"  // __COUNTER__, which numbers the rows.
#endif

namespace wavemma::detail {
#if defined(__CUDACC_RTC__)
// NVRTC has no __COUNTER__. Each row declares an overload that fits better than the last one's.
// That counts to 190, and NVRTC nests templates 200 deep.
template <int Count>
struct at_least : at_least<Count - 1> {};
template <>
struct at_least<0> {};
constant<0> rows_so_far(at_least<0>*);
#define WAVEMMA_NEXT_ROW decltype(rows_so_far(static_cast<at_least<190>*>(nullptr)))::value
#define WAVEMMA_COUNT_ROW \
  constant<WAVEMMA_NEXT_ROW + 1> rows_so_far(at_least<WAVEMMA_NEXT_ROW + 1>*);
#else
static constexpr int first_row = __COUNTER__ + 1;
#define WAVEMMA_NEXT_ROW (__COUNTER__ - first_row)
#define WAVEMMA_COUNT_ROW
#endif
}  // namespace wavemma::detail

#define WAVEMMA_ROW(issue, ...)                     \
  template <>                                       \
  struct instruction_row<WAVEMMA_NEXT_ROW> {        \
    static constexpr instruction info{__VA_ARGS__}; \
    issue                                           \
  };                                                \
  WAVEMMA_COUNT_ROW
#include <wavemma/target/amd_instructions.hpp>
#include <wavemma/target/nvidia_instructions.hpp>
#include <wavemma/target/nvidia_wgmma.hpp>
#undef WAVEMMA_ROW

namespace wavemma::detail {

inline constexpr int instruction_count = WAVEMMA_NEXT_ROW;
#undef WAVEMMA_NEXT_ROW
#undef WAVEMMA_COUNT_ROW

#if defined(__clang__)
#pragma clang diagnostic pop
#endif

using instruction_list = array<instruction, instruction_count>;

template <class = make_sequence<instruction_count>>
struct instruction_table;
template <int... I>
struct instruction_table<sequence<I...>> {
  static constexpr instruction_list rows{{instruction_row<I>::info...}};
};

/// A product as the hardware sees it, after any swap of the operands.
struct product {
  format a = format::none;
  format b = format::none;
  /// The format that the caller would like the sums in.
  format sum = format::none;
  int side = 0;
  /// Rows of the first operand.
  int height = 0;
  int k = 0;
  bool scaled = false;
  /// Waves that multiply together.
  int waves = 1;
};

/// How to do a product. With no row, it is vector code.
struct route {
  int row = -1;
  /// The formats that the instruction is given.
  format a = format::none;
  format b = format::none;
  format sum = format::none;
  /// Whether those are the caller's.
  bool native = false;
};

/// The format of `set` to give `f` as: itself, or else the first that holds it. u8 can also be
/// given as i8, less an offset.
WAVEMMA_CONSTEXPR format format_to_feed(formats set, format f, target t) {
  if ((set & set_of(f)) != 0) return f;
  for (format wide = format::f64; wide != format::b1;
       wide = static_cast<format>(static_cast<int>(wide) + 1)) {
    if ((set & set_of(wide)) != 0 && holds(wide, f, t.flushes_subnormals(wide))) return wide;
  }
  return f == format::u8 && set == takes::i8 ? format::i8 : format::none;
}

/// Peak operations per CU and clock with these formats.
WAVEMMA_CONSTEXPR int rate_of(const instruction& row, format a, format b) {
  return row.scales() && bits_of(a) < 8 && bits_of(b) < 8 ? 2 * row.rate : row.rate;
}

/// Whether a row suits the tiles of a product. One that is borrowed gives a thread a quarter of K,
/// in whole registers, and sums of at least a register each.
WAVEMMA_CONSTEXPR bool fits_tiles(const instruction& row, target t, int side) {
  if (!t.borrows()) return row.n == side;
  const bool is_nibbles = row.a == takes::iu4;
  return row.n == 16 && !row.scales() && bits_of(row.c) >= 32 && (!is_nibbles || row.k >= 32);
}

/// Prefers, in this order: no widening of operands, then of sums, the least time, the least
/// padding, the fewest instructions.
WAVEMMA_CONSTEXPR route choose_route(const instruction_list& rows, target t, const product& p) {
  const format full_sum = sum_format(p.a);
  route best{-1, full_sum, full_sum, full_sum, false};
  wide_uint best_cost = ~wide_uint{0};
  for (int i = 0; i < instruction_count; ++i) {
    const instruction& row = rows[i];
    if (!t.runs(row.targets) || !fits_tiles(row, t, p.side) || row.waves != p.waves) continue;
    if (p.scaled && !row.scales()) continue;
    const bool via_f64 = row.c == format::f64 && p.a == format::f32 && t.has_fast_f64();
    if (row.c != p.sum && row.c != full_sum && !via_f64) continue;
    const format a = format_to_feed(row.a, p.a, t);
    const format b = format_to_feed(row.b, p.b, t);
    if (a == format::none || b == format::none) continue;

    const int issues = ceil_div(p.height, row.m) * ceil_div(p.k, row.k);
    const int work = issues * row.m * row.k;
    const int rate = rate_of(row, a, b);
    const int time = rate == 0 ? issues : work * (32768 / rate) / 16;
    const int widened = (a != p.a || b != p.b ? 2 : 0) + (row.c != p.sum ? 1 : 0);
    const wide_uint cost = (static_cast<wide_uint>(widened) << 62) +
                           (static_cast<wide_uint>(time) << 38) +
                           (static_cast<wide_uint>(work) << 16) + static_cast<wide_uint>(issues);
    if (cost < best_cost) {
      best = {i, a, b, row.c, widened == 0};
      best_cost = cost;
    }
  }
  return best;
}

/// The row of the wgmma that takes these formats as they are, or -1.
WAVEMMA_CONSTEXPR int wgmma_row(const instruction_list& rows, target t, format a, format b) {
  const route way = choose_route(rows, t, {a, b, sum_format(a), 8, 64, 32, false, 4});
  return t.has_tma && way.native ? way.row : -1;
}

template <format A, format B>
struct wgmma_row_for : constant<wgmma_row(instruction_table<>::rows, this_target(), A, B)> {};

}  // namespace wavemma::detail
