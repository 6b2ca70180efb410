// The GEMM's kernels: one source for all targets, on the public API.
#pragma once

#include <hip/hip_runtime.h>

#include <wavemma/gemm/epilogue.hpp>
#include <wavemma/gemm/schedule.hpp>
#include <wavemma/gemm/tuning.hpp>
#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

template <int Shape, class T, class LayoutA, class LayoutB>
struct gemm_config {
  static constexpr gemm_shape shape = gemm_shapes[Shape];
  static constexpr bool compiled_here = this_target().is(shape.targets);
  static constexpr int threads = shape.threads;
  static constexpr int cluster = shape.cluster;
  static constexpr bool persistent = shape.persistent;
  static constexpr int m = shape.m;
  static constexpr int n = shape.n / (sizeof(T) == 8 ? 2 : 1);
  static constexpr int k = shape.k_bytes / sizeof(T);
  // Otherwise the copy makes K adjacent, once, and no wave has to.
  static constexpr bool keeps_layout = shape.keeps_layout && sizeof(T) == 2;

  using sum = accumulator_t<T>;
  using tile_a = shared_tile<T, m, k, conditional<keeps_layout, LayoutA, row_major>>;
  using tile_b = shared_tile<T, k, n, conditional<keeps_layout, LayoutB, col_major>>;
  using source_a = tile_source<tile_a, LayoutA>;
  using source_b = tile_source<tile_b, LayoutB, cluster>;
  using stream = tile_stream<threads, shape.stages, source_a, source_b>;
  using product = group_product<threads, tile_a, tile_b>;
};

/// One cache line each, so that arrivals at different tiles do not contend.
struct alignas(128) arrival_counter {
  int arrivals;
};

struct split_workspace {
  /// One for every 32 threads of every tile, zero at the start.
  arrival_counter* counters;
  /// A tile of sums for every piece.
  void* sums;
};

/// Leaves this wave's sums for the others that share its block. Returns true in the last to arrive,
/// with the total in `sums`. That adds them in the order of K, so the result is repeatable.
template <class Config, class Part>
WAVEMMA_DEVICE bool join_splits(Part& sums, const split_workspace& workspace,
                                const gemm_piece& piece, int splits) {
  using sum = typename Config::sum;
  // In the order of the registers, 16 bytes a lane.
  struct alignas(16) run {
    sum values[16 / sizeof(sum)];
  };
  constexpr int width = 16 / sizeof(sum);
  constexpr int runs = Part::num_elements / width;
  run* const first = static_cast<run*>(workspace.sums) +
                     (static_cast<size_t>(piece.tile) * splits * runs * Config::threads) +
                     threadIdx.x;
  const auto place = [&](int split, int i) WAVEMMA_LAMBDA {
    return first + (((split * runs) + i) * Config::threads);
  };

  WAVEMMA_UNROLL
  for (int i = 0; i < runs; ++i) {
    run own;
    WAVEMMA_UNROLL
    for (int j = 0; j < width; ++j) own.values[j] = sums.x[(i * width) + j];
    *place(piece.split, i) = own;
  }
  __threadfence();
  synchronize_wave();
  arrival_counter& counter = workspace.counters[(piece.tile * (Config::threads / 32)) + wave_id()];
  if (__any(lane_id() == 0 && atomicAdd(&counter.arrivals, 1) == splits - 1) == 0) return false;
  __threadfence();

  fill_fragment(sums, 0);
  WAVEMMA_NO_UNROLL
  for (int split = 0; split < splits; ++split) {
    WAVEMMA_UNROLL
    for (int i = 0; i < runs; ++i) {
      const run other = *place(split, i);
      WAVEMMA_UNROLL
      for (int j = 0; j < width; ++j) {
        // Integer sums wrap, as they do in the matrix units.
        using term = conditional<is_same<sum, int32_t>, uint32_t, sum>;
        sum& total = sums.x[(i * width) + j];
        total = static_cast<sum>(static_cast<term>(total) + static_cast<term>(other.values[j]));
      }
    }
  }
  return true;
}

template <class Config, class Epilogue>
using runner_for = epilogue_runner<Epilogue, Config::threads, Config::persistent>;

/// Base classes, so that an empty one takes no room.
template <class Config, class Epilogue>
struct gemm_memory : Config::stream::storage, runner_for<Config, Epilogue>::storage {};

template <class Config, class Epilogue>
WAVEMMA_DEVICE void run_gemm(const typename Config::source_a& a, const typename Config::source_b& b,
                             const gemm_schedule& schedule, const split_workspace& workspace,
                             const Epilogue& epilogue) {
  using stream = typename Config::stream;
  a.prefetch();
  b.prefetch();
  auto& memory = dynamic_shared<gemm_memory<Config, Epilogue>>();
  const uint32_t first = schedule.first_piece(blockIdx.x, gridDim.x);
  const auto advance = [&](uint32_t& index) WAVEMMA_LAMBDA {
    const bool more =
        Config::persistent && index + gridDim.x < static_cast<uint32_t>(schedule.pieces());
    if (more) index += gridDim.x;
    return more;
  };

  const auto feed = [&, index = first, piece = schedule.piece(first), step = 0](auto push)
                        WAVEMMA_LAMBDA mutable {
                          if (step == schedule.steps) {
                            if (step == 0 || !advance(index)) return false;
                            piece = schedule.piece(index);
                            step = 0;
                          }
                          const int k = ((piece.split * schedule.steps) + step++) * Config::k;
                          push(a.from(piece.row * Config::m, k, piece.batch),
                               b.from(k, piece.col * Config::n, piece.batch));
                          return true;
                        };

  const auto work = [&](auto& stages) WAVEMMA_LAMBDA {
    runner_for<Config, Epilogue> finish(epilogue, memory);
    uint32_t index = first;
    for (bool more = true; more; more = advance(index)) {
      typename Config::product product;
      WAVEMMA_NO_UNROLL
      for (int left = schedule.steps; left > 0; --left) {
        stages.wait();
        product.add(stages);
      }
      // Its divisions run while the last multiplies do.
      const gemm_piece piece = schedule.piece(index);
      auto& sums = product.wait();
      if (schedule.splits == 1 || join_splits<Config>(sums, workspace, piece, schedule.splits)) {
        finish.run(epilogue, sums, (piece.row * Config::m) + product.row(),
                   (piece.col * Config::n) + product.col(), piece.batch);
      }
    }
  };
  stream::run(memory, feed, work);
}

template <class Config, class Epilogue>
__global__ void __launch_bounds__(Config::stream::block_threads, 1) WAVEMMA_CLUSTER(Config::cluster)
    gemm_kernel([[maybe_unused]] const WAVEMMA_IN_PLACE typename Config::source_a a,
                [[maybe_unused]] const WAVEMMA_IN_PLACE typename Config::source_b b,
                [[maybe_unused]] const gemm_schedule schedule,
                [[maybe_unused]] const split_workspace workspace,
                [[maybe_unused]] const WAVEMMA_IN_PLACE Epilogue epilogue) {
  if constexpr (Config::compiled_here) run_gemm<Config>(a, b, schedule, workspace, epilogue);
}

inline constexpr int repack_threads = 256;
template <class T>
inline constexpr int repack_side = sizeof(T) == 1 ? 128 : 64;

/// Copies matrices to another alignment or layout, a square tile a workgroup.
template <class T, class From, class To>
__global__ void __launch_bounds__(repack_threads)
    repack_kernel(matrix_view<const T, From> from, size_t from_stride, matrix_view<T, To> to,
                  size_t to_stride) {
  constexpr int side = repack_side<T>;
  using tile_type = shared_tile<T, side, side, To>;
  const uint32_t across = ceil_div(from.cols, side);
  const uint32_t down = ceil_div(from.rows, side);
  const auto row = static_cast<int>(blockIdx.x / across % down * side);
  const auto col = static_cast<int>(blockIdx.x % across * side);
  from.data += blockIdx.x / across / down * from_stride;
  to.data += blockIdx.x / across / down * to_stride;

  fragment<matrix_a, side, side, side, T, To, cooperative<repack_threads, To>> share;
  if constexpr (is_same<From, To>) {
    load_matrix_sync(share, from.from(row, col));
  } else {
    __shared__ tile_type tile;
    tile_copy<repack_threads, filled_from<tile_type, From>> copy;
    copy.start(tile, from.from(row, col));
    copy.wait();
    load_matrix_sync(share, tile.block(0, 0));
  }
  store_matrix_sync(to.from(row, col), share);
}

}  // namespace wavemma::detail
