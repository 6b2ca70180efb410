// A copy of A's scales in which neighbouring rows' are adjacent. Where K runs fastest in them, or
// the rows are gathered, each row's scale takes a line of the cache in every step, and CDNA's large
// tiles lose a third of their speed.
#pragma once

#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Rows>
struct ordered_scales {
  /// The rows, and the blocks along K, that a workgroup copies.
  static constexpr int height = 32;
  static constexpr int width = 8;
  static constexpr int threads = height * width;

  scale_tiles<Rows, false> given;
  int rows;
  float* to = nullptr;

  [[nodiscard]] WAVEMMA_CONSTEXPR size_t pitch() const { return round_up(rows, 64); }
  [[nodiscard]] WAVEMMA_CONSTEXPR int across() const { return (given.last_block / width) + 1; }
  [[nodiscard]] size_t bytes() const { return pitch() * (given.last_block + 1) * sizeof(float); }

  /// For rows in place: whether their scales lie apart, and are enough to repay a launch.
  [[nodiscard]] bool pay(const gemm_shape& shape) const {
    const double blocks = given.last_block + 1;
    // Workgroups that share a CU hide most of the wait.
    const bool is_long = shape.per_unit == 1 ? blocks >= 16 : blocks * rows * given.cols >= 1 << 27;
    return given.of_a.lines == 1 && given.of_a.stride > 1 && is_long;
  }

  /// Queues the copy into `memory`, and makes `scales` name it.
  hipError_t make(tile_scales& scales, char* memory, hipStream_t stream);
};

template <class Rows>
__global__ void __launch_bounds__(ordered_scales<Rows>::threads)
    order_scales_kernel([[maybe_unused]] ordered_scales<Rows> task) {
  if constexpr (is_device_pass) {
    const tile_scales& from = task.given.of_a;
    const int group = static_cast<int>(workgroup_index());
    const int row = (group / task.across() * task.height) + (thread_index() / task.width);
    const int block = (group % task.across() * task.width) + (thread_index() % task.width);
    if (row >= task.rows || block > task.given.last_block) return;
    const int source = detail::source_row(task.given.a, row);
    task.to[(block * task.pitch()) + row] =
        source < 0 ? 0 : from.data[(source / from.lines * from.stride) + (block * from.k_stride)];
  }
}

template <class Rows>
hipError_t ordered_scales<Rows>::make(tile_scales& scales, char* memory, hipStream_t stream) {
  to = reinterpret_cast<float*>(memory);
  scales = {to, 1, 1, pitch()};
  return detail::launch_kernel(order_scales_kernel<Rows>,
                               {ceil_div(rows, height) * across(), threads, 0, stream}, *this);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
