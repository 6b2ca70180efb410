// Stores a wave's one result. It works out the addresses beforehand, as nothing would hide that
// work at the end of a short kernel.
#pragma once

#include <wavemma/gemm/variants/placed_block.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Part, class T>
class placed_writer {
  using runs = widest_access<typename traits_of<Part>::order, T>;

 public:
  /// For the result at (row, col), which may be past the edge.
  WAVEMMA_DEVICE placed_writer(const tile_sink<T>& to, int row, int col) {
    const matrix_view<T>& view = to.sink_.matrices.view;
    const coord own = coord{row, col} + runs::lanes::at(lane_index());
    const size_t bits = reinterpret_cast<size_t>(view.data) | (view.ld * sizeof(T));
    const bool whole = col + Part::num_cols <= view.cols && bits % (runs::width * sizeof(T)) == 0;
    first_ = whole && row < view.rows ? view.data + (own.row * view.ld) + own.col : nullptr;
    ld_ = static_cast<uint32_t>(view.ld);
    rows_ = static_cast<int>(worked_out(view.rows - own.row));
  }

  WAVEMMA_DEVICE void store(const tile_sink<T>& to, const Part& sums, int row, int col,
                            int /*batch*/) const {
    if (!WAVEMMA_LIKELY(first_ != nullptr)) {
      wavemma::store_matrix_sync(to.sink_.matrices.from(row, col, 0), sums);
      return;
    }
    detail::unrolled<runs::offsets::size>([&](int i) WAVEMMA_LAMBDA {
      const coord at = runs::offsets::at(i);
      if (at.row < rows_) {
        detail::write_run(first_ + (at.row * ld_) + at.col,
                          detail::take_run<runs, T>(detail::values_of(sums), i));
      }
    });
  }

 private:
  T* first_;
  uint32_t ld_;
  int rows_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
