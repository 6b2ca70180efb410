// How a kernel holds its block of rows, and how it streams the others.
#pragma once

#include <wavemma/attention/jobs.hpp>
#include <wavemma/attention/shapes.hpp>

#include <numeric>

namespace wavemma::detail {

/// A tensor whose blocks go into tiles, by the threads' own copies.
template <class Tile, bool Mapped, class T = typename Tile::element_type>
struct streamed {
  using fill = filled_from<Tile, row_major>;
  attention_tensor<const T> tensor;

  streamed(const attention_tensor<const T>& given, const attention_sizes& /*sizes*/,
           bool /*of_keys*/)
      : tensor(given) {}

  [[nodiscard]] WAVEMMA_DEVICE matrix_view<const T> from(const attention_problem& problem,
                                                         int batch, int head, row_span rows,
                                                         int row) const {
    return problem.view_of(tensor, batch, head, rows, row);
  }
};

/// All of a tensor's heads as one batch of matrices, whose stride divides both of the tensor's.
struct head_numbering {
  size_t stride;
  size_t per_batch;
  size_t per_head;
  size_t count;

  template <class T>
  head_numbering(const attention_tensor<T>& tensor, const attention_sizes& sizes, bool of_keys)
      : stride(std::gcd(tensor.batch_stride, tensor.head_stride)),
        per_batch(tensor.batch_stride / greater<size_t>(stride, 1)),
        per_head(tensor.head_stride / greater<size_t>(stride, 1)),
        count(((sizes.batch - 1) * per_batch) +
              (((of_keys ? sizes.key_heads : sizes.heads) - 1) * per_head) + 1) {}
};

/// The same by TMA.
template <class Tile, class T>
struct streamed<Tile, true, T> {
  using fill = tile_source<Tile>;
  head_numbering heads;
  fill source;

  static matrix_view<const T> first_head(const attention_tensor<const T>& tensor,
                                         const attention_sizes& sizes, bool of_keys) {
    return {tensor.data, of_keys ? sizes.keys : sizes.queries, sizes.head_size, tensor.row_stride};
  }

  /// TMA would read on into the next of packed sequences, and 0 x NaN is not 0.
  static bool accepts(const attention_tensor<const T>& tensor, const attention_sizes& sizes,
                      bool of_keys) {
    const head_numbering heads(tensor, sizes, of_keys);
    return sizes.query_starts == nullptr && heads.count < size_t{1} << 31U &&
           tensor.row_stride >= static_cast<size_t>(sizes.head_size) &&
           fill::accepts(first_head(tensor, sizes, of_keys), heads.stride);
  }

  streamed(const attention_tensor<const T>& tensor, const attention_sizes& sizes, bool of_keys)
      : heads(tensor, sizes, of_keys),
        source(first_head(tensor, sizes, of_keys), static_cast<int>(heads.count), heads.stride) {}

  [[nodiscard]] WAVEMMA_DEVICE auto from(const attention_problem& /*problem*/, int batch, int head,
                                         row_span /*rows*/, int row) const {
    return source.from(row, 0,
                       static_cast<int>((batch * heads.per_batch) + (head * heads.per_head)));
  }
};

template <class Tile, int Count>
struct parked_tiles {
  Tile parked[Count];
};

/// The types that all of a shape's kernels share. `Count` blocks of rows are kept.
template <class T, pass Made, int Index, bool Mapped>
struct attention_config {
  static constexpr attention_shape shape = attention_shape_at(Made, Index);
  static constexpr int threads = shape.threads;
  static constexpr int rows = shape.rows;
  static constexpr int cols = shape.cols;
  static constexpr int size = shape.size;
  static constexpr pass made = Made;
  static constexpr bool mapped = Mapped;
  static constexpr bool parks = shape.has(attention_trait::parked);
  static constexpr pace wave_pace =
      shape.has(attention_trait::staggered) ? pace::alternating : pace::together;
  static constexpr bool compiled_here =
      is_device_pass && attention_shape_for(Made, this_target(), size) == Index;

  using element = T;
  using row_tile = shared_tile<T, rows, size>;
  using first_tile = shared_tile<T, cols, size>;
  using second_tile =
      shared_tile<T, cols, size,
                  conditional<shape.has(attention_trait::turns_v), col_major, row_major>>;
  using first_source = streamed<first_tile, Mapped>;
  using second_source = streamed<second_tile, Mapped>;
  using stream =
      tile_stream<threads, shape.stages, typename first_source::fill, typename second_source::fill>;

  /// Rows times the transpose of a streamed tile; and weights of that shape times such a tile.
  using scores =
      group_product<threads, row_tile, shared_tile<T, size, cols, col_major>, split::by_rows>;
  using sums = group_product<threads, shared_tile<T, rows, cols>, second_tile, split::by_rows>;

  /// Base classes, so that an empty one takes no room.
  struct memory
      : stream::storage,
        conditional<parks, parked_tiles<row_tile, Made == pass::output ? 1 : 2>, nothing> {};
};

/// A workgroup's block of rows, as the A of `Config::scores`. `Slot` tells two such blocks apart.
template <class Config, int Slot = 0>
class kept_rows {
 public:
  /// `wave_row` is where this wave's rows start in the block.
  template <class Stages>
  WAVEMMA_DEVICE kept_rows(const matrix_view<const typename Config::element>& view,
                           [[maybe_unused]] int wave_row, [[maybe_unused]] Stages& stages) {
    if constexpr (Config::parks) {
      stages.synchronize();
      tile_copy<Config::threads, typename Config::row_tile> copy;
      copy.start(wavemma::dynamic_shared<typename Config::memory>().parked[Slot], view);
      copy.wait();
    } else {
      wavemma::load_matrix_sync(own_, view.from(wave_row, 0));
    }
  }

  [[nodiscard]] WAVEMMA_DEVICE const auto& get() const {
    if constexpr (Config::parks) {
      return wavemma::dynamic_shared<typename Config::memory>().parked[Slot];
    } else {
      return own_;
    }
  }

 private:
  conditional<Config::parks, nothing, typename Config::scores::part_a> own_;
};

}  // namespace wavemma::detail
