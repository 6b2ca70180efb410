// Gathered rows, which TMA cannot fetch, copied by the spare waves of a stream that it fills.
#pragma once

#include <wavemma/tile/tile_source.hpp>

namespace wavemma::detail {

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
  WAVEMMA_DEVICE void start(uint32_t own, Tile& to, const listed_rows<const element>& from,
                            mbarrier& full) {
    const coord first{static_cast<int>(own / across), static_cast<int>(own % across * run)};
    if (!WAVEMMA_LIKELY(!from.are_new)) aim(first.row, from.view);
    const matrix_view<const element> all = from.view.matrix();
    const int col = from.col + first.col;
    const int left = all.cols - col;
    const auto pitch = static_cast<uint32_t>(all.ld * sizeof(element));
    const auto* const base = reinterpret_cast<const char*>(all.data + col);
    const auto rows = static_cast<uint32_t>(left > 0 ? all.rows : 0);
    const auto for_each_run = [&](auto copy) WAVEMMA_LAMBDA {
      detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
        if ((i + 1) * down > Tile::num_rows && first.row + (i * down) >= Tile::num_rows) return;
        // The swizzle repeats every 8 rows.
        element* const place = tile_access::memory<false>(to).at(first, {i % 2 * down, 0}) +
                               (i / 2 * 2 * down * Tile::num_cols);
        copy(place, base + (size_t{entries_[i]} * pitch), entries_[i] < rows);
      });
    };
    if (WAVEMMA_LIKELY(left >= run || left <= 0)) {
      for_each_run([&](void* place, const void* source, bool exists)
                       WAVEMMA_LAMBDA { detail::copy_run<16>(place, source, exists, full); });
    } else {
      for_each_run([&](void* place, const void* source, bool exists) WAVEMMA_LAMBDA {
        copy_short_run(place, source, exists ? left * int{sizeof(element)} : 0, full);
      });
    }
  }

 private:
  WAVEMMA_DEVICE void aim(int top, const gathered_view<const element>& view) {
    detail::unrolled<passes>([&](int i) WAVEMMA_LAMBDA {
      const int row = top + (i * down);
      entries_[i] = row < view.rows() ? view.entry_of(row) : ~0U;
    });
  }

  array<uint32_t, passes> entries_{};
};

}  // namespace wavemma::detail
