// Stores a kernel's results while it goes on to other work. On sm_90a each wave passes its fragment
// through shared memory to the copy engine, which writes whole cache lines; elsewhere, and for a
// matrix that the engine cannot take, this is an ordinary store.
#pragma once

#include <wavemma/fragment/relayout.hpp>
#include <wavemma/tile/tile_source.hpp>

namespace wavemma {

/// One row-major matrix in global memory, or a batch of them, for a `tile_writer`. Like a
/// `tile_source`, it is made on the host and passed `WAVEMMA_IN_PLACE`.
template <class T>
class tile_sink {
 public:
#if !defined(__HIPCC_RTC__) && !defined(__CUDACC_RTC__)
  /// For host code. The matrices of a batch are `batch_stride` elements apart.
  explicit tile_sink(const matrix_view<T>& view, int batches = 1, size_t batch_stride = 0)
      : view_(view), batch_stride_(batch_stride) {
    if constexpr (has_map) {
      // The engine writes in units of 16 bytes, so a row must end on one too.
      mapped_ = view.cols * sizeof(T) % 16 == 0 && tile_source<box>::accepts(view, batch_stride) &&
                encode_tensor_map(map_, {view.data,
                                         sizeof(T),
                                         {view.rows, view.cols},
                                         batches,
                                         view.ld * sizeof(T),
                                         batch_stride * sizeof(T),
                                         {box::num_rows, box::num_cols}});
    }
  }
#endif

  /// A hint, for the start of a kernel, that shortens its first store.
  WAVEMMA_DEVICE void prefetch() const {
    if constexpr (detail::has_bulk_units && has_map) {
      if (mapped_ && detail::thread_index() == 0) detail::prefetch(map_);
    }
  }

 private:
  template <int, class>
  friend class tile_writer;
  using box = shared_tile<T, 16, 128 / sizeof(T)>;

  // It depends on T so that g++ does not check the branch that is discarded.
  static constexpr bool has_map = detail::vendor_has_bulk_units && sizeof(T) != 0;

  detail::conditional<has_map, detail::tensor_map, detail::nothing> map_{};
  matrix_view<T> view_;
  size_t batch_stride_;
  bool mapped_ = false;
};

/// Writes fragments to a `tile_sink<T>` from a workgroup with `Threads` working threads. They are
/// in memory when the kernel ends. Every lane of a wave constructs and uses it together.
/// With `Threads` = 0 it takes no shared memory, and makes ordinary stores.
template <int Threads, class T>
class tile_writer {
  using box = typename tile_sink<T>::box;
  struct boxes {
    box of_wave[detail::greater(Threads / 32, 1)][2];
  };
  static constexpr bool staged = detail::vendor_has_bulk_units && Threads != 0;
  static constexpr bool bulk = staged && detail::has_bulk_units;

 public:
  /// The shared memory that it needs: 4 KiB a wave on NVIDIA, and none (an empty class) on AMD.
  using storage = detail::conditional<staged, boxes, detail::nothing>;

  /// `memory` is shared memory, and needs no initialisation.
  WAVEMMA_DEVICE explicit tile_writer(storage& memory) : memory_(&memory) {}
  tile_writer(const tile_writer&) = delete;
  tile_writer(tile_writer&&) = delete;
  tile_writer& operator=(const tile_writer&) = delete;
  tile_writer& operator=(tile_writer&&) = delete;
  WAVEMMA_DEVICE ~tile_writer() {
    if constexpr (bulk) detail::wait_for_box_stores<0>();
  }

  /// Stores `frag` at (row, col), neither negative, of matrix `batch`, up to its edges.
  template <class Fragment>
  WAVEMMA_DEVICE void store(const tile_sink<T>& to, const Fragment& frag, int row, int col,
                            int batch = 0, detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("tile_writer::store", site);
    if constexpr (bulk && Fragment::num_rows == box::num_rows &&
                  Fragment::num_cols % (2 * box::num_cols) == 0) {
      if (to.mapped_) {
        store_in_boxes(to, frag, {row, col}, batch, site);
        return;
      }
    }
    matrix_view<T> part = to.view_.from(row, col);
    part.data += static_cast<size_t>(batch) * to.batch_stride_;
    store_matrix_sync(part, frag);
  }

 private:
  template <class Fragment>
  WAVEMMA_DEVICE void store_in_boxes(const tile_sink<T>& to, const Fragment& frag, detail::coord at,
                                     int batch, detail::call_site site) {
    using traits = detail::traits_of<Fragment>;
    using slice =
        fragment<accumulator, box::num_rows, box::num_cols, traits::k, typename traits::value_type>;
    detail::check::used(frag.x, traits::bytes, 0, "a fragment");
    const auto values = detail::values_of(frag);
    const int wave = detail::uniform_wave_index();
    WAVEMMA_UNROLL
    for (int i = 0; i < Fragment::num_cols / box::num_cols; ++i) {
      const detail::coord offset{0, i * box::num_cols};
      box& buffer = memory_->of_wave[wave][i % 2];
      slice part;
      detail::set_values(
          part, detail::relayout<typename traits::order, typename detail::traits_of<slice>::order>(
                    values, offset));
      detail::wait_for_box_stores<1>();
      detail::wave_barrier(site);
      store_matrix_sync(buffer.block(0, 0), part);
      detail::publish_to_bulk_units();
      detail::wave_barrier(site);
      detail::store_box(to.map_, at + offset, batch, &buffer);
    }
  }

  storage* memory_;
};

}  // namespace wavemma
