// A `window` on rows that a table names. Each run then has an address of its own.
#pragma once

#include <wavemma/tile/engine/window.hpp>

namespace wavemma::detail {

/// Copies this thread's `count` runs, of which number j is at `place(j)` in a tile that starts at
/// column `col`. With `only_tails` it skips the whole ones.
template <class Shape, int Run, class T, class Place>
WAVEMMA_DEVICE void finish_gathered(typename Shape::tile& to, const gathered_view<T>& view, int col,
                                    bool only_tails, int count, Place place) {
  WAVEMMA_NO_UNROLL
  for (int j = 0; j < count; ++j) {
    const coord at = place(j);
    T* const start = view.rows() > 0 ? view.start_of(at.row, view.entry_of(at.row)) : nullptr;
    const int inside = start == nullptr ? 0 : view.cols() - col - at.col;
    if (inside > 0 && (!only_tails || inside < Run))
      detail::copy_run<Shape, Run>(to, at, start + col + at.col, inside);
  }
}

template <class Shape, int Run>
class gathered_window {
  using element = typename Shape::element;

 public:
  gathered_window() = default;
  WAVEMMA_DEVICE explicit gathered_window(const gathered_view<const element>& view) : view_(view) {}

  template <class Steps, class Runs>
  WAVEMMA_DEVICE void read(Runs& runs, coord lane) const {
    using run = plain<decltype(runs[0])>;
    const auto starts = detail::starts_of<Steps>(view_, lane.row);
    detail::unrolled<Steps::size>([&](int j) WAVEMMA_LAMBDA {
      const int col = lane.col + Steps::col(j);
      const bool is_whole = starts[j] != nullptr && col + Run <= view_.cols() && is_aligned();
      runs[j] = is_whole ? detail::read_run<run>(starts[j] + col) : run{};
    });
  }

  [[nodiscard]] WAVEMMA_DEVICE bool is_whole() const {
    return is_aligned() && lesser(view_.cols(), Shape::width) % Run == 0;
  }

  template <class Place>
  WAVEMMA_DEVICE void finish(typename Shape::tile& to, int count, Place place) const {
    detail::finish_gathered<Shape, Run>(to, view_, 0, is_aligned(), count, place);
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE bool is_aligned() const {
    return !needs_alignment || view_.is_aligned(Run * sizeof(element));
  }

  gathered_view<const element> view_;
};

}  // namespace wavemma::detail
