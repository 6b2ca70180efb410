// Stores a kernel's results while it goes on to other work. On sm_90a each wave passes its fragment
// through shared memory to TMA, which writes whole cache lines; elsewhere this is an ordinary
// store.
#pragma once

#include <wavemma/fragment/cast.hpp>
#include <wavemma/tile/mapped_matrix.hpp>
#include <wavemma/tile/shared_tile.hpp>

namespace wavemma {
namespace detail {
WAVEMMA_BEGIN_MODE
template <int M, int N, int Buffers, class T>
class turning_writer;
template <class Part, class T>
class placed_writer;
WAVEMMA_END_MODE
}  // namespace detail

/// One row-major matrix in global memory, or a batch of them, for a `tile_writer`. Like a
/// `tile_source`, it is made on the host and passed `WAVEMMA_IN_PLACE`.
template <class T>
class tile_sink {
 public:
#if !defined(WAVEMMA_RTC)
  /// For host code. The matrices of a batch are `batch_stride` elements apart.
  explicit tile_sink(const matrix_view<T>& view, int batches = 1, size_t batch_stride = 0)
      : sink_{{}, {view, batch_stride}} {
    // TMA writes in units of 16 bytes, so a row must end on one too.
    if (view.cols * sizeof(T) % 16 == 0) sink_.encode(batches, {box::num_rows, box::num_cols});
  }
#endif

  /// A hint, for the start of a kernel, that shortens its first store.
  WAVEMMA_DEVICE void prefetch() const { sink_.prefetch_map(); }

 private:
  template <int, class, int>
  friend class tile_writer;
  template <int>
  friend class last_writer;
  template <int, int, int, class>
  friend class detail::turning_writer;
  template <class, class>
  friend class detail::placed_writer;
  using box = shared_tile<T, 16, 128 / sizeof(T)>;

  detail::mapped_matrix<T, row_major, detail::vendor_has_tma> sink_;
};

/// Writes fragments to a `tile_sink<T>` from a workgroup with `Threads` working threads. They are
/// in memory when the kernel ends. Every lane of a wave constructs and uses it together.
/// With `Threads` = 0 it takes no shared memory, and makes ordinary stores.
template <int Threads, class T, int Buffers = 2>
class tile_writer {
  using box = typename tile_sink<T>::box;
  struct boxes {
    box of_wave[detail::greater(Threads / 32, 1)][Buffers];
  };
  static constexpr bool staged = detail::vendor_has_tma && Threads != 0;

 public:
  /// Whether it stores by TMA, as it then does the whole 128 bytes of fragments with 16 rows.
  static constexpr bool uses_tma = staged && detail::has_tma;

  /// The shared memory that it needs: on NVIDIA 2 KiB for each of a wave's `Buffers`, and none (an
  /// empty class) on AMD.
  using storage = detail::conditional<staged, boxes, detail::nothing>;

  /// `memory` is shared memory, and needs no initialisation.
  WAVEMMA_DEVICE explicit tile_writer(storage& memory) : memory_(&memory) {
    // Where it is a base class, nvcc would forget that it is shared, and store more slowly.
    if constexpr (uses_tma) memory_ = &detail::at_kept_address(memory);
  }
  tile_writer(const tile_writer&) = delete;
  tile_writer(tile_writer&&) = delete;
  tile_writer& operator=(const tile_writer&) = delete;
  tile_writer& operator=(tile_writer&&) = delete;
  WAVEMMA_DEVICE ~tile_writer() {
    if constexpr (uses_tma) detail::wait_for_box_stores<0>();
  }

  /// Stores `frag` at (row, col), neither negative, of matrix `batch`, up to its edges.
  template <class Fragment>
  WAVEMMA_DEVICE void store(const tile_sink<T>& to, const Fragment& frag, int row, int col,
                            int batch = 0, detail::call_site site = detail::call_site::here()) {
    using traits = detail::traits_of<Fragment>;
    const detail::check::call call("tile_writer::store", site);
    constexpr int whole = Fragment::num_cols / box::num_cols;
    constexpr int rest = Fragment::num_cols % box::num_cols;
    if constexpr (uses_tma && Fragment::num_rows == box::num_rows && !traits::shared && whole > 0 &&
                  detail::is_power_of_two(rest) && rest % 8 == 0) {
      detail::check::used(frag.x, traits::bytes, 0, "a fragment");
      const int wave = detail::uniform_wave_index();
      WAVEMMA_UNROLL
      for (int i = 0; i < whole; ++i) {
        store_box(to, columns<box::num_cols>(frag, i * box::num_cols), wave,
                  {row, col + (i * box::num_cols)}, batch, site);
      }
      if constexpr (rest != 0) {
        constexpr int done = whole * box::num_cols;
        wavemma::store_matrix_sync(to.sink_.matrices.from(row, col + done, batch),
                                   columns<rest>(frag, done));
      }
    } else {
      wavemma::store_matrix_sync(to.sink_.matrices.from(row, col, batch), frag);
    }
  }

 private:
  template <int Count, class Fragment>
  WAVEMMA_DEVICE static auto columns(const Fragment& frag, int first) {
    using slice = fragment<accumulator, box::num_rows, Count, 16, typename Fragment::element_type>;
    return detail::part_of<slice>(frag, {0, first});
  }

  template <class Slice>
  WAVEMMA_DEVICE void store_box(const tile_sink<T>& to, const Slice& slice, int wave,
                                detail::coord at, int batch, detail::call_site site) {
    box& buffer = memory_->of_wave[wave][turn_++ % Buffers];
    // Stores by threads are not counted, so nothing may be left behind them.
    if (to.sink_.mapped) {
      detail::wait_for_box_stores<Buffers - 1>();
    } else {
      detail::wait_for_box_stores<0>();
    }
    detail::wave_barrier(site);
    wavemma::store_matrix_sync(buffer.block(0, 0), slice);
    detail::fence_proxy_async();
    detail::wave_barrier(site);
    if (to.sink_.mapped) {
      detail::store_box(to.sink_.map, at, to.sink_.layer(batch), &buffer);
    } else {
      copy_out(to.sink_.matrices.from(at.row, at.col, batch), buffer);
    }
  }

  /// For a matrix that TMA cannot take. Neighbouring lanes still write neighbouring elements.
  WAVEMMA_DEVICE static void copy_out(const matrix_view<T>& to, const box& from) {
    constexpr int lanes = detail::lesser(box::num_cols, detail::lane_count);
    const int lane = detail::lane_index();
    const int rows = lane < lanes ? detail::lesser(to.rows, box::num_rows) : 0;
    WAVEMMA_NO_UNROLL
    for (int row = 0; row < rows; ++row) {
      WAVEMMA_UNROLL
      for (int first = 0; first < box::num_cols; first += lanes) {
        if (first + lane < to.cols) to.data[(row * to.ld) + first + lane] = from(row, first + lane);
      }
    }
  }

  storage* memory_;
  uint32_t turn_ = 0;
};

}  // namespace wavemma
