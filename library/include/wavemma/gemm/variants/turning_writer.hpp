// Stores a tile whose sums are transposed. A wave has 16 of its columns, which are too few to store
// well, so the waves put the tile together in shared memory.
#pragma once

#include <wavemma/gemm/epilogue.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// The most rows that fit in `room`, and cut a tile of `rows` into equal passes of whole blocks.
WAVEMMA_CONSTEXPR int pass_height(int rows, int room) {
  while (rows % room != 0) room -= 16;
  return room;
}

/// It has the memory of a `tile_writer` with as many `Buffers`, and takes as many rows at a time as
/// fit there.
template <int M, int N, int Buffers, class T>
class turning_writer {
  static constexpr int waves = N / 16;
  static constexpr int box_cols = 128 / sizeof(T);
  static constexpr int height = pass_height(M, Buffers* box_cols);
  static constexpr int strip = lesser(lowest_bit(height), 64);
  using tile_type = shared_tile<T, height, N>;

 public:
  struct storage {
    tile_type turned;
  };

  /// For host code: gives a sink boxes as high as a pass. Waves would queue to start smaller ones.
  static void fit(tile_sink<T>& to) {
    if (to.sink_.mapped) to.sink_.encode(1, {height, box_cols});
  }

  WAVEMMA_DEVICE explicit turning_writer(storage& memory)
      : tile_(&detail::at_kept_address(memory).turned) {}
  turning_writer(const turning_writer&) = delete;
  turning_writer(turning_writer&&) = delete;
  turning_writer& operator=(const turning_writer&) = delete;
  turning_writer& operator=(turning_writer&&) = delete;
  WAVEMMA_DEVICE ~turning_writer() {
    if constexpr (has_tma) detail::wait_for_box_stores<0>();
  }

  /// All waves call this. In a tile that workgroups share, any of them may have no total.
  template <class Transform, class Sums>
  WAVEMMA_DEVICE void store_tile(const then_stored<Transform, T>& epilogue, const Sums& sums,
                                 const job& j, bool has_total) const {
    static_assert(Sums::num_rows == 16 && Sums::num_cols == M);
    const auto& sink = epilogue.d.sink_;
    // Otherwise each wave keeps to its own columns.
    const bool together = has_tma && sink.mapped && j.shares == 1;
    detail::unrolled<M / height>([&](int pass) WAVEMMA_LAMBDA {
      const int row = j.row + (pass * height);
      const int rows = sink.matrices.view.rows - row;
      if (rows <= 0) return;
      if constexpr (has_tma) detail::wait_for_box_stores<0>();
      synchronize(together || pass == 0);
      detail::unrolled<height / strip>([&](int i) WAVEMMA_LAMBDA {
        if (!has_total) return;
        put<strip - 8>(epilogue, sums, j, (pass * height) + (i * strip));
        put<8>(epilogue, sums, j, (pass * height) + ((i + 1) * strip) - 8);
      });
      synchronize(together);
      if (together) {
        store_boxes(sink, {row, j.col});
      } else if (has_total) {
        WAVEMMA_NO_UNROLL
        for (int top = 0; top < lesser(rows, height); top += strip) {
          // nvcc would split a longer run into words, each of which fills little of its sector.
          detail::copy_from_tile<strip, 16, greater<int>(sizeof(T), 4)>(
              sink.matrices.from(row + top, j.col + (16 * wave_), 0), *tile_, {top, 16 * wave_});
        }
      }
    });
  }

 private:
  /// The writer that the epilogue sees, for the rows from `top` on.
  struct place {
    tile_type* tile;
    int top;
    int wave;

    template <class Part>
    WAVEMMA_DEVICE void store(const tile_sink<T>& /*to*/, const Part& sums, int /*row*/,
                              int /*col*/, int /*batch*/) const {
      detail::unrolled<Part::num_rows / 8>([&](int i) WAVEMMA_LAMBDA {
        using eight = fragment<accumulator, 8, 16, 16, typename Part::element_type>;
        put_eight(detail::part_of<eight>(sums, {8 * i, 0}), (top / 8) + i);
      });
    }

    template <class Eight>
    WAVEMMA_DEVICE void put_eight(const Eight& sums, int index) const {
      if constexpr (has_tma && sizeof(T) == 2) {
        // A plain store would write each element apart.
        const check::call call("the store of a tile", call_site::here());
        const auto memory = tile_access::memory(*tile, {8 * index, 16 * wave});
        const int lane = lane_index();
        T* const row = memory.at({lane % 8, lane & 8}, {});
        const auto words =
            detail::bit_cast<array<uint32_t, 2>>(detail::convert_all<T>(detail::values_of(sums)));
        check::begin(memory.describe({8, 16}), check::access::write);
        if (lane < 16) check::touch(row, 16, 0, check::access::write);
        store_by_columns(row, words[0], words[1]);
        check::end();
      } else {
        wavemma::store_matrix_sync(tile->block(index, wave), sums);
      }
    }
  };

  WAVEMMA_DEVICE static void synchronize(bool all, call_site site = call_site::here()) {
    if (all) {
      team_barrier<waves * lane_count>(site);
    } else {
      wave_barrier(site);
    }
  }

  /// With an odd multiple of 8 rows, NVIDIA's layout is the transposed one, and nothing moves.
  template <int Rows, class Epilogue, class Sums>
  WAVEMMA_DEVICE void put(const Epilogue& epilogue, const Sums& sums, const job& j, int top) const {
    static_assert(Rows % 16 == 8);
    using part = fragment<accumulator, 16, Rows, 16, typename Sums::element_type>;
    auto turned = wavemma::transpose(detail::part_of<part>(sums, {0, top}));
    const place to{tile_, top % height, wave_};
    if (j.row + top < epilogue.d.sink_.matrices.view.rows)
      epilogue.store(to, turned, j.row + top, j.col + (16 * wave_), 0);
  }

  template <class Sink>
  WAVEMMA_DEVICE void store_boxes([[maybe_unused]] const Sink& sink,
                                  [[maybe_unused]] coord at) const {
    if constexpr (has_tma) {
      if (wave_ < N / box_cols) {
        detail::store_box(sink.map, at + coord{0, wave_ * box_cols}, 0,
                          tile_access::data(*tile_) + (wave_ * height * box_cols));
      }
    }
  }

  tile_type* tile_;
  int wave_ = uniform_wave_index();
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
