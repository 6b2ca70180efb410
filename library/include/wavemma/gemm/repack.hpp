// Copies a GEMM's operands to scratch memory, aligned and perhaps transposed, in one launch.
//
// NVIDIA's copies want aligned rows, and its multiplies want K adjacent unless the elements are
// 16-bit. A pass that makes them so costs less than doing without. AMD needs neither.
#pragma once

#include <wavemma/host/scratch.hpp>
#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

inline constexpr int repack_threads = 256;

/// One operand, seen with K across. As xf32 it becomes three parts side by side.
template <class T, class From, class U, class To>
struct repack_job {
  static constexpr int side = sizeof(T) == 1 ? 128 : 64;
  static constexpr int parts = is_same<T, U> ? 1 : 3;
  using tile = shared_tile<T, side, side, To>;

  matrix_batch<const T, From> from;
  matrix_batch<U, To> to;
  /// 0 if it can be used where it is.
  int matrices = 0;

  repack_job(const matrix_batch<const T, From>& given, int batches) : from(given) {
    const auto [rows, cols] = static_cast<bounds>(given.view);
    const bool fine = parts == 1 && is_same<From, To> &&
                      tile_source<shared_tile<T, 64, 64, From>>::accepts(given.view, given.stride);
    if (fine || rows == 0 || cols == 0) return;
    matrices = given.stride == 0 ? 1 : batches;
    to.view = {nullptr, rows, parts * cols};
    const coord size = detail::size_in_memory(to.view);
    to.view.ld = round_up(size.col, size.col * sizeof(T) > 64 ? 128 / sizeof(T) : 16 / sizeof(T));
    to.stride = to.view.ld * size.row;
  }

  [[nodiscard]] size_t bytes() const {
    const size_t exact = matrices * to.stride * sizeof(U);
    return (exact + scratch::alignment - 1) / scratch::alignment * scratch::alignment;
  }

  [[nodiscard]] WAVEMMA_HOST_DEVICE wide_int tiles() const {
    return wide_int{ceil_div(from.view.rows, side)} * ceil_div(from.view.cols, side) * matrices;
  }

  /// The operand as the GEMM reads it.
  [[nodiscard]] matrix_batch<const U, To> ready() const {
    if (matrices != 0) return {to.view, matrices == 1 ? 0 : to.stride};
    return {{reinterpret_cast<const U*>(from.view.data), from.view.rows, parts * from.view.cols,
             from.view.ld},
            from.stride};
  }
};

/// Part 0 is x rounded to xf32, and part 1 what that leaves. Part 2 is part 0 where it meets the
/// other operand's part 1, and there an infinity would make a NaN.
WAVEMMA_DEVICE float xf32_part(float x, int part) {
  constexpr uint32_t exponent = 0x7F800000;
  const auto rounded = [](float y) WAVEMMA_LAMBDA {
    const uint32_t up = detail::bit_cast<uint32_t>(y) + 0x1000;
    return detail::bit_cast<float>(((up & exponent) == exponent ? up - 0x1000 : up) & ~0x1FFFU);
  };
  if ((detail::bit_cast<uint32_t>(x) & exponent) == exponent) return part == 0 ? x + x : 0;
  return part == 1 ? rounded(x - rounded(x)) : rounded(x);
}

/// Small products come first along K, so that the large ones do not swamp them.
template <bool IsA, class T, class From, class U, class To>
WAVEMMA_DEVICE void repack_tile(const repack_job<T, From, U, To>& task, uint32_t index) {
  using job_type = repack_job<T, From, U, To>;
  constexpr int side = job_type::side;
  const int k = task.from.view.cols;
  const uint32_t across = ceil_div(k, side);
  const uint32_t down = ceil_div(task.from.view.rows, side);
  const auto row = static_cast<int>(index / across % down * side);
  const auto col = static_cast<int>(index % across * side);
  const auto batch = static_cast<int>(index / across / down);

  fragment<matrix_a, side, side, side, T, To, cooperative<repack_threads, To>> share;
  if constexpr (is_same<From, To>) {
    wavemma::load_matrix_sync(share, task.from.from(row, col, batch));
  } else {
    auto& tile = wavemma::dynamic_shared<typename job_type::tile>();
    tile_copy<repack_threads, filled_from<typename job_type::tile, From>> copy;
    copy.start(tile, task.from.from(row, col, batch));
    copy.wait();
    wavemma::load_matrix_sync(share, tile.block(0, 0));
  }
  if constexpr (job_type::parts == 1) {
    wavemma::store_matrix_sync(task.to.from(row, col, batch), share);
  } else {
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < 3; ++i) {
      const matrix_view<U, To> place = task.to.from(row, (i * k) + col, batch);
      wavemma::store_matrix_sync(
          matrix_view<T, To>{reinterpret_cast<T*>(place.data), place.rows, k - col, place.ld},
          wavemma::map_elements([](float x, int part) WAVEMMA_LAMBDA { return xf32_part(x, part); },
                                share, i == 2 ? 0 : (IsA ? 1 + i : 2 - i)));
    }
  }
}

template <class JobA, class JobB>
__global__ void __launch_bounds__(repack_threads)
    repack_kernel([[maybe_unused]] JobA a, [[maybe_unused]] JobB b) {
  if constexpr (is_device_pass) {
    wait_for_earlier_kernels();
    let_later_kernels_start();
    const auto tiles_of_a = static_cast<uint32_t>(a.tiles());
    if (workgroup_index() < tiles_of_a) {
      detail::repack_tile<true>(a, workgroup_index());
    } else {
      detail::repack_tile<false>(b, workgroup_index() - tiles_of_a);
    }
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
