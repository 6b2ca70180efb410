// A matrix whose rows lie wherever a table says: a paged cache, or the tokens of one expert.
#pragma once

#include <wavemma/support/divisor.hpp>
#include <wavemma/tile/matrix_batch.hpp>

namespace wavemma {

/// Rows of global memory, reached through a table of indices there. A row whose index is out of
/// range reads as zeros and is never written. It owns nothing, and may pass from host to device.
template <class T>
class gathered_view {
 public:
  /// Its rows are always adjacent.
  static constexpr layout_t order = mem_row_major;

  /// An empty view.
  gathered_view() = default;
  /// `count` rows, of which number i is row `table[i]` of `matrix`.
  WAVEMMA_CONSTEXPR gathered_view(const matrix_view<T>& matrix, const int* table, int count)
      : gathered_view({{matrix.data, 1, matrix.cols, matrix.ld}, matrix.ld}, matrix.rows, table,
                      count) {}
  /// `count` rows in pages, of which number i is `table[i]` of the `page_count` in `pages`.
  WAVEMMA_CONSTEXPR gathered_view(const matrix_batch<T>& pages, int page_count, const int* table,
                                  int count)
      : pages_(pages),
        page_rows_(pages.view.rows),
        page_count_(detail::greater(page_count, 0)),
        table_(table),
        end_(count) {}

  /// Rows that exist.
  [[nodiscard]] WAVEMMA_CONSTEXPR int rows() const { return end_ - first_; }
  /// Columns that exist.
  [[nodiscard]] WAVEMMA_CONSTEXPR int cols() const { return pages_.view.cols; }

  /// Rows in a page; 1 for a view that was made of a matrix.
  [[nodiscard]] WAVEMMA_CONSTEXPR int page_rows() const { return pages_.view.rows; }

  /// The table.
  [[nodiscard]] WAVEMMA_CONSTEXPR const int* table() const { return table_; }
  /// The matrix that it was made of, unless that was pages.
  [[nodiscard]] WAVEMMA_CONSTEXPR matrix_view<T> matrix() const {
    return {pages_.view.data, page_count_, cols(), pages_.stride};
  }
  /// The same rows of another such matrix, which is taken to have as many.
  template <class U>
  [[nodiscard]] WAVEMMA_CONSTEXPR gathered_view<U> alike(matrix_view<U> other) const {
    other.rows = page_count_;
    return gathered_view<U>(other, table_, end_).from(first_, 0);
  }

  /// The part from (row, col) on, neither negative.
  [[nodiscard]] WAVEMMA_CONSTEXPR gathered_view from(int row, int col) const {
    gathered_view part = *this;
    part.first_ += row;
    part.pages_.view = pages_.view.from(0, col);
    return part;
  }

  /// Its first `count` rows, or all if it has fewer.
  [[nodiscard]] WAVEMMA_CONSTEXPR gathered_view up_to(int count) const {
    gathered_view part = *this;
    part.end_ = first_ + detail::lesser(count, rows());
    return part;
  }

  /// The table's entry for a row. The view must not be empty.
  [[nodiscard]] WAVEMMA_DEVICE uint32_t entry_of(int row) const {
    return static_cast<uint32_t>(table_[page_rows_.divide(detail::lesser(first_ + row, end_ - 1))]);
  }

  /// The first element of a row that has this entry, or null if there is none.
  [[nodiscard]] WAVEMMA_DEVICE T* start_of(int row, uint32_t entry) const {
    const int index = detail::lesser(first_ + row, end_ - 1);
    const auto line =
        static_cast<uint32_t>(index - (page_rows_.divide(index) * page_rows_.value()));
    const size_t offset = (entry * pages_.stride) + (line * pages_.view.ld);
    const bool exists = entry < (row < rows() ? static_cast<uint32_t>(page_count_) : 0);
    return exists ? pages_.view.data + offset : nullptr;
  }

  /// Whether every row starts at a multiple of `bytes`.
  [[nodiscard]] WAVEMMA_DEVICE bool is_aligned(uint32_t bytes) const {
    const size_t steps = (pages_.view.ld | pages_.stride) * sizeof(T);
    return (reinterpret_cast<size_t>(pages_.view.data) | steps) % bytes == 0;
  }

 private:
  matrix_batch<T> pages_;
  detail::divisor page_rows_;
  int page_count_ = 0;
  const int* table_ = nullptr;
  int first_ = 0;
  int end_ = 0;
};

namespace detail {

/// The starts of the rows at `first` + `Steps::row(j)`. Loads finish in order, so a lookup that
/// came after the load of a run would wait for that too.
template <class Steps, class T>
WAVEMMA_DEVICE array<T*, Steps::size> starts_of(const gathered_view<T>& view, int first) {
  array<T*, Steps::size> starts{};
  if (view.rows() <= 0) return starts;
  array<uint32_t, Steps::size> entries;
  detail::unrolled<Steps::size>(
      [&](int j) WAVEMMA_LAMBDA { entries[j] = view.entry_of(first + Steps::row(j)); });
  detail::unrolled<Steps::size>([&](int j) WAVEMMA_LAMBDA {
    pin(entries[j]);
    starts[j] = view.start_of(first + Steps::row(j), entries[j]);
  });
  return starts;
}

/// Calls `visit(j, address, count, is_whole)` for each of a lane's runs that has `count` elements
/// in the view, or none.
template <class Traits, class Access, class T, class Visit>
WAVEMMA_DEVICE void for_each_gathered_run(const gathered_view<T>& view, Visit visit) {
  static_assert(!Traits::packed && !Traits::shared,
                "gathered_view: this takes one wave's fragment, with elements of 8 bits or more.");
  const coord lane = Access::lanes::at(lane_index());
  const bool aligned = !needs_alignment || view.is_aligned(Access::width * sizeof(T));
  const auto starts = detail::starts_of<typename Access::offsets>(view, lane.row);
  detail::unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const coord at = lane + Access::offsets::at(j);
    T* const start = at.row < Traits::height ? starts[j] : nullptr;
    const int count = start == nullptr ? 0 : lesser(view.cols(), Traits::width) - at.col;
    visit(j, count > 0 ? start + at.col : start, count, aligned && count >= Access::width);
  });
}

}  // namespace detail

/// Loads the top left of a gathered view, with zeros past its edges. Every lane of the wave calls
/// this together.
template <class Fragment, class T, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, const gathered_view<T>& view,
                                     detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  using stored = detail::plain<T>;
  using plan = detail::widest_access<typename traits::order, stored>;
  using run = detail::array<detail::unsigned_of<sizeof(T)>, plan::width>;
  if constexpr (detail::check_pointee<traits, T>()) {
    const detail::check::call call("load_matrix_sync", site);
    typename traits::values values;
    detail::for_each_gathered_run<traits, plan>(
        view, [&](int j, const T* from, int count, bool is_whole) WAVEMMA_LAMBDA {
          run read{};
          if (is_whole) read = detail::read_run<run>(from);
          WAVEMMA_UNROLL
          for (int i = 0; i < plan::width; ++i) {
            if (!is_whole && i < count)
              read[i] = detail::read_run<detail::unsigned_of<sizeof(T)>>(from + i);
          }
          detail::place_run<plan, stored>(values, j, read);
        });
    detail::set_values(frag, values);
  }
}

/// Scatters a fragment to the top left of a gathered view, up to its edges. Every lane of the wave
/// calls this together.
template <class T, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(const gathered_view<T>& view, const Fragment& frag,
                                      detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  using plan = detail::widest_access<typename traits::order, T>;
  using run = detail::array<detail::unsigned_of<sizeof(T)>, plan::width>;
  static_assert(!detail::is_const<T>,
                "store_matrix_sync: the view is of const. Pass one that can be written.");
  if constexpr (!detail::is_const<T> && detail::check_pointee<traits, T>()) {
    const detail::check::call call("store_matrix_sync", site);
    detail::check::used(frag.x, traits::bytes, 0, "a fragment");
    if ((detail::lane_index() & detail::coordinates<typename traits::order>::copies) != 0) return;
    const auto values = detail::values_of(frag);
    detail::for_each_gathered_run<traits, plan>(
        view, [&](int j, T* to, int count, bool is_whole) WAVEMMA_LAMBDA {
          const auto own = detail::bit_cast<run>(detail::take_run<plan, T>(values, j));
          if (is_whole) return detail::write_run(to, own);
          WAVEMMA_UNROLL
          for (int i = 0; i < plan::width; ++i) {
            if (i < count) detail::write_run(to + i, own[i]);
          }
        });
  }
}

}  // namespace wavemma
