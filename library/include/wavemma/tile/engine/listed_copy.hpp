// Gathered rows, which TMA cannot fetch, copied by the spare waves of a stream that it fills.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

/// In a spare wave's loop, nvcc would work out what depends on this beforehand, and spill it.
template <class T>
WAVEMMA_DEVICE T unhoisted(T value) {
  detail::pin_sums<1>(&value);
  return value;
}

/// The share of one of so many `Lanes`. For a tile that TMA fills, that is nothing.
template <class Fill, int Lanes>
struct listed_copy {
  WAVEMMA_DEVICE void start(int /*own*/, tile_of<Fill>& /*to*/, const position_of<Fill>& /*from*/,
                            mbarrier& /*full*/) const {}
};

/// A lane has the same 16 bytes of every few rows. They must be less than 4 GiB apart.
template <class Tile, int Lanes>
class listed_copy<listed_into<Tile>, Lanes> {
  using element = typename Tile::element_type;
  static constexpr int run = 16 / sizeof(element);
  static constexpr int across = Tile::num_cols / run;
  static constexpr int down = Lanes / across;
  static constexpr int passes = ceil_div(Tile::num_rows, down);
  static_assert(Lanes % across == 0 && 2 * down % 8 == 0 && across == 8);

 public:
  WAVEMMA_DEVICE void start(int lane, Tile& to, const listed_rows<const element>& from,
                            mbarrier& full) {
    const uint32_t own = unhoisted(lane);
    const coord first{static_cast<int>(own / across), static_cast<int>(own % across * run)};
    if (!WAVEMMA_LIKELY(!from.are_new)) aim(first.row, from.view);
    const matrix_view<const element> all = from.view.matrix();
    const int col = from.col + first.col;
    const int left = all.cols - col;
    if (!WAVEMMA_LIKELY(left >= run || left <= 0)) {
      store_short_runs(to, from.view.from(0, from.col), first, left);
      return;
    }
    const auto pitch = static_cast<uint32_t>(all.ld * sizeof(element));
    const auto* const base = reinterpret_cast<const char*>(all.data + col);
    const auto rows = static_cast<uint32_t>(left > 0 ? all.rows : 0);
    detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
      if ((i + 1) * down > Tile::num_rows && first.row + (i * down) >= Tile::num_rows) return;
      // The swizzle repeats every 8 rows.
      element* const place = tile_access::memory<false>(to).at(first, {i % 2 * down, 0}) +
                             (i / 2 * 2 * down * Tile::num_cols);
      detail::copy_run<16>(place, base + (size_t{entries_[i]} * pitch), entries_[i] < rows, full);
    });
  }

 private:
  /// cp.async can take part of a run, but memcheck then reports a read past the matrix's end.
  WAVEMMA_DEVICE static void store_short_runs(Tile& to, const gathered_view<const element>& view,
                                              coord at, int count) {
    WAVEMMA_NO_UNROLL
    for (; at.row < Tile::num_rows; at.row += down) {
      const element* const row = view.start_of(at.row, view.entry_of(at.row));
      array<element, run> read{};
      detail::unrolled<run - 1>([&](int i) WAVEMMA_LAMBDA {
        if (row != nullptr && i < count) read[i] = row[at.col + i];
      });
      detail::write_aligned(tile_access::memory<false>(to).at(at, {}), read);
    }
    fence_stored_runs();
  }

  WAVEMMA_DEVICE void aim(int top, const gathered_view<const element>& view) {
    detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
      const int row = top + (i * down);
      entries_[i] = row < view.rows() ? view.entry_of(row) : ~0U;
    });
  }

  array<uint32_t, passes> entries_{};
};

}  // namespace wavemma::detail
