// A `window` on rows that a table names, for pushes that move along the same rows. Each thread
// reads the table once and keeps its runs' offsets, so no later copy waits for the table.
#pragma once

#include <wavemma/tile/engine/gathered_window.hpp>

namespace wavemma::detail {

/// A thread has `Runs` runs.
template <class Shape, int Run, int Runs>
class listed_window {
  using element = typename Shape::element;
  static constexpr uint32_t outside = 1U << 31U;

 public:
  /// A thread's run j is at `place_of(thread, j)`.
  template <class Place>
  WAVEMMA_DEVICE void aim(const listed_rows<const element>& next, Place place_of) {
    col_ = next.col;
    if (WAVEMMA_LIKELY(!next.are_new)) return;
    view_ = next.view;
    // Or the table's addresses would wait in registers throughout the caller's loop.
    int thread = thread_index();
    pin(thread);
    const auto place = [&](int j) WAVEMMA_LAMBDA { return place_of(thread, j); };
    const matrix_view<const element> all = view_.matrix();
    ragged_from_ = !is_near() ? 0 : (all.cols % Run == 0 ? all.cols : all.cols - Shape::width);
    const auto rows = static_cast<uint32_t>(is_near() ? all.rows : 0);
    detail::unrolled<Runs>([&](int j)
                               WAVEMMA_LAMBDA { offsets_[j] = view_.entry_of(place(j).row); });
    detail::unrolled<Runs>([&](int j) WAVEMMA_LAMBDA {
      const uint32_t index = (offsets_[j] * static_cast<uint32_t>(all.ld)) + place(j).col;
      const bool exists = offsets_[j] < rows && place(j).row < view_.rows();
      offsets_[j] = exists ? index * uint32_t{sizeof(element)} : outside;
      // Or clang would wait for the table where they are used, and so for the other copies.
      pin(offsets_[j]);
    });
  }

  [[nodiscard]] WAVEMMA_DEVICE const void* base() const { return view_.matrix().data + col_; }
  [[nodiscard]] WAVEMMA_DEVICE static uint32_t limit() { return outside; }
  [[nodiscard]] WAVEMMA_DEVICE uint32_t offset(coord lane, coord step, int j) const {
    return lane.col + step.col + Run <= view_.cols() - col_ ? offsets_[j] : outside;
  }

  WAVEMMA_DEVICE void begin_reading() const {}

  template <class Steps, class All>
  WAVEMMA_DEVICE void read(All& runs, coord lane) const {
    detail::unrolled<Runs>([&](int j) WAVEMMA_LAMBDA {
      runs[j] = detail::read_below<plain<decltype(runs[0])>>(base(), offset(lane, Steps::at(j), j),
                                                             limit());
    });
  }

  [[nodiscard]] WAVEMMA_DEVICE bool is_whole() const { return col_ < ragged_from_; }

  template <class Place>
  WAVEMMA_DEVICE void finish(typename Shape::tile& to, int count, Place place) const {
    detail::finish_gathered<Shape, Run>(to, view_, col_, is_near(), count, place);
  }

 private:
  /// Whether offsets reach the whole matrix.
  [[nodiscard]] WAVEMMA_DEVICE bool is_near() const {
    return view_.matrix().rows * view_.matrix().ld <= outside / sizeof(element);
  }

  gathered_view<const element> view_;
  int col_ = 0;
  /// The first `col_` that leaves runs to `finish`.
  int ragged_from_ = 0;
  array<uint32_t, Runs> offsets_{};
};

}  // namespace wavemma::detail
