// The jobs of products that share the rows of one A and one result, and have a B each.
#pragma once

#include <wavemma/tile/dense_schedule.hpp>

namespace wavemma {

/// Runs of rows, one for each expert, whose lengths are read on the device.
struct row_groups {
  int count = 0;              ///< Groups.
  const int* ends = nullptr;  ///< In device memory: one past each group's last row. They rise.
  size_t b_stride = 0;        ///< Elements from one group's B to the next.

  /// Where group `i` starts, or the one before it ends, kept within `rows`.
  [[nodiscard]] WAVEMMA_DEVICE int start(int i, int rows) const {
    return i == 0 ? 0 : detail::clamp(ends[i - 1], 0, rows);
  }
};

/// Made on the host and passed to the kernel, whose grid is `workgroups()` along x. A job's `batch`
/// is its group. Its tile may reach into the next group, so clip what it stores.
class grouped_schedule {
 public:
  /// For host code. Of `settings` it takes the sizes, with `m` for all groups, `resident` and
  /// `persistent`.
  WAVEMMA_CONSTEXPR grouped_schedule(const dense_settings& settings, const row_groups& groups)
      : groups_(groups),
        rows_(settings.m),
        tile_m_(settings.tile_m),
        tile_n_(settings.tile_n),
        steps_(detail::ceil_div(settings.k, settings.tile_k)),
        across_(detail::ceil_div(settings.n, settings.tile_n)),
        // No groups have more tiles than this.
        tiles_(((settings.m / settings.tile_m) + groups.count) * across_.value()),
        units_(settings.persistent ? detail::lesser(tiles_, settings.resident) : tiles_),
        walks_(settings.persistent && groups.count <= 1024) {}

  /// The size of the grid.
  [[nodiscard]] WAVEMMA_CONSTEXPR int workgroups() const { return units_; }

  /// Gives the calling workgroup's next job. If it has no more, it gives one with no steps that
  /// lies past the last row, and returns false.
  WAVEMMA_DEVICE bool next(job& result) {
    for (int tile = static_cast<int>(detail::workgroup_index()) + taken_; tile < tiles_;
         tile += units_) {
      taken_ += units_;
      const int group = walks_ ? walk_to(tile) : search_for(tile);
      // Tiles go down a group first, so that its B is read from memory once.
      const int first = groups_.start(group, rows_);
      const int down = lines_of(group);
      const int own = tile - (walks_ ? passed_ : first_line(group) * across_.value());
      if (walks_ && own >= down * across_.value()) break;
      if (own < 0 || own >= down * across_.value()) continue;
      result = {first + (own % down * tile_m_.value()), own / down * tile_n_, group, 0, steps_};
      return true;
    }
    result = {rows_};
    return false;
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int lines_of(int group) const {
    const int rows = groups_.start(group + 1, rows_) - groups_.start(group, rows_);
    return tile_m_.divide(detail::greater(rows, 0) + tile_m_.value() - 1);
  }

  /// Counts the tiles exactly, so that workgroups which stay get equal numbers of them.
  WAVEMMA_DEVICE int walk_to(int tile) {
    for (; group_ + 1 < groups_.count; ++group_) {
      const int end = passed_ + (lines_of(group_) * across_.value());
      if (tile < end) break;
      passed_ = end;
    }
    return group_;
  }

  /// Gives each group one more row of tiles, so that no sum of their lengths is needed.
  [[nodiscard]] WAVEMMA_DEVICE int search_for(int tile) const {
    const int line = across_.divide(tile);
    int group = 0;
    for (int end = groups_.count; end - group > 1;) {
      const int middle = (group + end) / 2;
      const bool is_later = first_line(middle) <= line;
      group = is_later ? middle : group;
      end = is_later ? end : middle;
    }
    return group;
  }

  [[nodiscard]] WAVEMMA_DEVICE int first_line(int group) const {
    return tile_m_.divide(groups_.start(group, rows_)) + group;
  }

  row_groups groups_;
  int rows_;
  detail::divisor tile_m_;
  int tile_n_;
  int steps_;
  detail::divisor across_;
  int tiles_;
  int units_;
  bool walks_;
  int taken_ = 0;
  /// Where the walk stands, and the tiles before that group.
  int group_ = 0;
  int passed_ = 0;
};

}  // namespace wavemma
