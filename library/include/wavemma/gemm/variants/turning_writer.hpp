// Stores a tile whose sums are transposed. A wave has 16 of its columns, which are too few to store
// well, so the waves put the tile together in shared memory.
#pragma once

#include <wavemma/gemm/epilogue.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// It has the memory of a `tile_writer` with `Shape::buffers`, and takes as many rows at a time as
/// fit there.
template <class Shape, class T>
class turning_writer {
  static constexpr int waves = Shape::n / 16;
  static constexpr int box_cols = 128 / sizeof(T);
  static constexpr int height = lesser(Shape::buffers * box_cols, lowest_bit(Shape::m));
  static constexpr int strip = lesser(height, 64);
  using tile_type = shared_tile<T, height, Shape::n>;

 public:
  struct storage {
    tile_type turned;
  };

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
    static_assert(Sums::num_rows == 16 && Sums::num_cols == Shape::m);
    const auto& sink = epilogue.d.sink_;
    // Otherwise each wave keeps to its own columns.
    const bool together = has_tma && sink.mapped && j.shares == 1;
    detail::unrolled<Shape::m / height>([&](int pass) WAVEMMA_LAMBDA {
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
        wavemma::store_matrix_sync(tile->block((top / 8) + i, wave),
                                   detail::part_of<eight>(sums, {8 * i, 0}));
      });
    }
  };

  WAVEMMA_DEVICE static void synchronize(bool all, call_site site = call_site::here()) {
    if (all) {
      team_barrier<Shape::threads>(site);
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
      constexpr int down = height / 16;
      WAVEMMA_NO_UNROLL
      for (int i = wave_; i < down * Shape::n / box_cols; i += waves) {
        detail::store_box(sink.map, at + coord{i % down * 16, i / down * box_cols}, 0,
                          tile_access::data(*tile_) + (i * 16 * box_cols));
      }
    }
  }

  tile_type* tile_;
  int wave_ = uniform_wave_index();
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
