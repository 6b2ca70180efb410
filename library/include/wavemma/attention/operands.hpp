// How a kernel holds its block of rows, and how it streams the others.
#pragma once

#include <wavemma/attention/jobs.hpp>
#include <wavemma/attention/shapes.hpp>

#include <numeric>

namespace wavemma::detail {

/// A tensor that the threads read and write themselves. Its blocks go into a `Tile`.
template <class T, class Tile>
struct plain_tensor {
  using fill = filled_from<Tile, row_major>;
  attention_tensor<T> tensor;

  plain_tensor(const attention_tensor<T>& given, const attention_sizes& /*sizes*/, bool /*of_keys*/)
      : tensor(given) {}

  [[nodiscard]] WAVEMMA_DEVICE matrix_view<T> from(const attention_problem& problem, int batch,
                                                   int head, row_span rows, int row) const {
    return problem.view_of(tensor, batch, head, rows, row);
  }

  template <class Writer, class Sums>
  WAVEMMA_DEVICE void store(const Writer& writer, const Sums& sums,
                            const attention_problem& problem, const attention_job& j, row_span rows,
                            int row) const {
    writer.store(from(problem, j.batch, j.head, rows, row), sums);
  }
};

/// All of a tensor's heads as one batch of matrices, whose stride divides all of the tensor's.
///
/// TMA must stop at the end of a packed sequence, as 0 x NaN is not 0. So the batch then has a
/// matrix that ends at each row.
template <class T>
struct head_batch {
  matrix_view<T> first;
  size_t stride;
  size_t per_batch;
  size_t per_head;
  size_t per_row;
  size_t count;

  head_batch(const attention_tensor<T>& tensor, const attention_sizes& sizes, bool of_keys)
      : first(tensor.data, of_keys ? sizes.keys : sizes.queries, sizes.head_size,
              tensor.row_stride) {
    const size_t packed_stride = sizes.query_starts != nullptr ? tensor.row_stride : 0;
    if (packed_stride != 0) first = detail::ending_at_each_row(first).view;
    stride = std::gcd(std::gcd(tensor.batch_stride, tensor.head_stride), packed_stride);
    per_batch = tensor.batch_stride / greater<size_t>(stride, 1);
    per_head = tensor.head_stride / greater<size_t>(stride, 1);
    per_row = packed_stride / greater<size_t>(stride, 1);
    count = ((sizes.batch - 1) * per_batch) + (first.rows * per_row) +
            (((of_keys ? sizes.key_heads : sizes.heads) - 1) * per_head) + 1;
  }

  [[nodiscard]] bool suits_tma() const {
    // See `block_reader`: no box of columns may lie wholly outside either.
    if (per_row != 0 && padded_head(first.cols) - first.cols >= 64) return false;
    return count < size_t{1} << 31U && first.ld >= static_cast<size_t>(first.cols) &&
           tile_source<shared_tile<plain<T>, 64, 64>>::accepts(first, stride);
  }
};

/// A tensor that TMA reads, if it is const, or writes.
template <class T, class Tile>
struct mapped_tensor {
  using fill = tile_source<Tile>;
  head_batch<T> heads;
  conditional<is_const<T>, fill, tile_sink<plain<T>>> matrices;

  mapped_tensor(const attention_tensor<T>& tensor, const attention_sizes& sizes, bool of_keys)
      : heads(tensor, sizes, of_keys),
        matrices(heads.first, static_cast<int>(heads.count), heads.stride) {}

  [[nodiscard]] WAVEMMA_DEVICE auto from(const attention_problem& /*problem*/, int batch, int head,
                                         row_span rows, int row) const {
    return matrices.from(heads.first.rows - rows.count + row, 0, index_of(batch, head, rows));
  }

  template <class Writer, class Sums>
  WAVEMMA_DEVICE void store(Writer& writer, const Sums& sums, const attention_problem& /*problem*/,
                            const attention_job& j, row_span rows, int row) const {
    writer.store(matrices, sums, heads.first.rows - rows.count + row, 0,
                 index_of(j.batch, j.head, rows));
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int index_of(int batch, int head, row_span rows) const {
    return static_cast<int>((batch * heads.per_batch) + (head * heads.per_head) +
                            ((rows.first + rows.count) * heads.per_row));
  }
};

/// Gives a tensor's blocks for a push.
///
/// For a box that is wholly outside, TMA still touches the start of its map, which for packed
/// sequences lies before the tensor. So the zeros past a sequence's end come from another map.
template <class T, class Tile, bool Mapped>
class block_reader {
 public:
  block_reader([[maybe_unused]] const attention_tensor<const T>& any,
               [[maybe_unused]] const attention_sizes& sizes)
      : one_row_(source_of(matrix_view(any.data, 1, sizes.head_size))) {}

  template <class Tensor>
  WAVEMMA_DEVICE auto operator()(const Tensor& tensor, const attention_problem& problem, int batch,
                                 int head, row_span rows, int row) const {
    auto place = tensor.from(problem, batch, head, rows, row);
    if constexpr (Mapped) place.map = row < rows.count ? place.map : one_row_.from(0, 0).map;
    return place;
  }

 private:
  using source = conditional<Mapped, tile_source<Tile>, nothing>;
  static source source_of([[maybe_unused]] const matrix_view<const T>& row) {
    if constexpr (Mapped) {
      return source(row);
    } else {
      return {};
    }
  }
  source one_row_;
};

template <class Rest, class Tile, int Count>
struct with_parked_tiles : Rest {
  Tile parked[Count];
};

/// The types that all of a shape's kernels share.
template <class T, pass Made, int Index>
struct attention_config {
  static constexpr attention_shape shape = attention_shape_at(Made, Index);
  static constexpr int threads = shape.threads;
  static constexpr int rows = shape.rows;
  static constexpr int cols = shape.cols;
  static constexpr int size = shape.size;
  static constexpr pass made = Made;
  static constexpr bool keeps_keys = Made != pass::output && Made != pass::query_grads;
  static constexpr bool mapped = shape.has(attention_trait::mapped);
  static constexpr bool stages_numbers =
      keeps_keys && (mapped || shape.has(attention_trait::with_numbers));
  static constexpr bool parks = shape.has(attention_trait::parked);
  static constexpr pace wave_pace =
      shape.has(attention_trait::staggered) ? pace::alternating : pace::together;
  static constexpr bool compiled_here =
      is_device_pass && attention_shape_for(Made, this_target(), size, mapped) == Index;
  /// With TMA a job's own rows come through its first stages, while the job before still runs.
  static constexpr int leading_steps = mapped ? ceil_div(rows, cols) : 0;
  /// A wait costs little with TMA, so K and V then have a stage each, and are released sooner.
  static constexpr bool single_tiles = mapped && Made == pass::output;

  using element = T;
  using row_tile = shared_tile<T, rows, size>;
  using first_tile = shared_tile<T, cols, size>;
  using second_tile =
      shared_tile<T, cols, size,
                  conditional<shape.has(attention_trait::turns_v), col_major, row_major>>;
  /// Two numbers for each query.
  using number_tile = word_tile<float, 2, greater(cols, 64)>;
  using number_source = conditional<mapped, tile_source<number_tile>, matrix_batch<const float>>;
  using number_fill = conditional<mapped, number_source, number_tile>;

  template <class Element, class Tile = first_tile>
  using tensor = conditional<mapped, mapped_tensor<Element, Tile>, plain_tensor<Element, Tile>>;
  using reader = block_reader<T, first_tile, mapped>;
  template <class... More>
  using stream_with = tile_stream<threads, shape.stages, typename tensor<const T>::fill, More...>;
  using second_fill = typename tensor<const T, second_tile>::fill;
  using stream = conditional<
      single_tiles, stream_with<>,
      conditional<stages_numbers, stream_with<second_fill, number_fill>, stream_with<second_fill>>>;
  using writer = tile_writer<shape.buffers == 0 ? 0 : threads, T, greater(shape.buffers, 1)>;

  /// What stores a job's results, after its last step.
  template <class Stages>
  WAVEMMA_DEVICE static decltype(auto) writer_after(Stages& stages, [[maybe_unused]] writer& own) {
    if constexpr (mapped) {
      return own;
    } else {
      return stages.finish();
    }
  }

  /// Rows times the transpose of a streamed tile; and weights of that shape times such a tile.
  using scores =
      group_product<threads, row_tile, shared_tile<T, size, cols, col_major>, split::by_rows>;
  using sums = group_product<threads, shared_tile<T, rows, cols>, second_tile, split::by_rows>;

  /// Base classes, so that an empty one takes no room.
  struct stages_and_writer : stream::storage, writer::storage {};
  using memory =
      conditional<parks,
                  with_parked_tiles<stages_and_writer, row_tile, Made == pass::output ? 1 : 2>,
                  stages_and_writer>;
};

/// Waits for the stages that bring a job's rows. In the one that has this wave's, which start at
/// `wave_row` in the job, it calls `take(where they start in the stage)`.
template <class Config, class Stages, class Take>
WAVEMMA_DEVICE void take_own_rows(Stages& stages, int wave_row, Take take) {
  WAVEMMA_UNROLL
  for (int step = 0; step < Config::leading_steps; ++step) {
    stages.wait();
    const int own = wave_row - (step * Config::cols);
    if (own >= 0 && own < Config::cols) take(own);
  }
  stages.release();
}

/// A workgroup's block of rows of `Count` tensors, each as the A of `Config::scores`.
template <class Config, int Count>
class kept_rows {
  using part = typename Config::scores::part_a;

 public:
  /// `wave_row` is where this wave's rows start in the block. `view(constant<i>)` gives the block
  /// of tensor i, unless TMA brings it.
  template <class Stages, class View>
  WAVEMMA_DEVICE kept_rows(Stages& stages, [[maybe_unused]] int wave_row,
                           [[maybe_unused]] View view) {
    if constexpr (Config::parks) stages.synchronize();
    if constexpr (Config::mapped) {
      detail::take_own_rows<Config>(stages, wave_row, [&](int own) WAVEMMA_LAMBDA {
        take(0, stages.template tile<0>(), own, wave_row);
        if constexpr (Count > 1) take(1, stages.template tile<1>(), own, wave_row);
      });
      if constexpr (Config::parks) stages.synchronize();
    } else {
      copy(0, view(constant<0>{}), wave_row);
      if constexpr (Count > 1) copy(1, view(constant<1>{}), wave_row);
    }
  }

  [[nodiscard]] WAVEMMA_DEVICE const auto& operator[](int i) const {
    if constexpr (Config::parks) {
      return parked(i);
    } else {
      return own_[i];
    }
  }

 private:
  WAVEMMA_DEVICE static auto& parked(int i) {
    return wavemma::dynamic_shared<typename Config::memory>().parked[i];
  }

  template <class Tile>
  WAVEMMA_DEVICE void take(int i, const Tile& tile, int from, [[maybe_unused]] int to) {
    part rows;
    wavemma::load_matrix_sync(rows, tile.block(from / part::num_rows, 0));
    if constexpr (Config::parks) {
      wavemma::store_matrix_sync(parked(i).block(to / part::num_rows, 0), rows);
    } else {
      own_[i] = rows;
    }
  }

  WAVEMMA_DEVICE void copy(int i, const matrix_view<const typename Config::element>& view,
                           [[maybe_unused]] int wave_row) {
    if constexpr (Config::parks) {
      tile_copy<Config::threads, typename Config::row_tile> copy;
      copy.start(parked(i), view);
      copy.wait();
    } else {
      wavemma::load_matrix_sync(own_[i], view.from(wave_row, 0));
    }
  }

  conditional<Config::parks, nothing, array<part, Count>> own_;
};

}  // namespace wavemma::detail
