// A transposed copy of A's scales. Where K runs fastest in them, each row's scale takes a line of
// the cache in every step, and CDNA's large tiles lose a third of their speed.
#pragma once

#include <wavemma/gemm/repack.hpp>
#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// A template, so that only programs that use it have its kernel.
template <class T = float>
class turned_scales {
  using job_type = repack_job<T, row_major, T, col_major>;
  /// Fewer blocks would not repay a launch.
  static constexpr int least_blocks = 16;

 public:
  template <class Rows>
  turned_scales(const scale_tiles<Rows, false>& given, int rows)
      : job_({{given.of_a.data, pays(given.of_a, given.last_block + 1) ? rows : 0,
               given.last_block + 1, given.of_a.stride}},
             1) {}

  /// 0 if the scales serve as they are.
  [[nodiscard]] size_t bytes() const { return job_.bytes(); }

  /// Queues the copy into `memory`, and makes `scales` name it.
  hipError_t make(tile_scales& scales, char* memory, hipStream_t stream) {
    job_.to.view.data = reinterpret_cast<T*>(memory);
    scales = {job_.to.view.data, 1, 1, job_.to.view.ld};
    return detail::launch_kernel(
        repack_kernel<job_type, job_type>,
        {static_cast<int>(job_.tiles()), repack_threads, sizeof(typename job_type::tile), stream},
        job_, job_);
  }

 private:
  static bool pays(const tile_scales& scales, int blocks) {
    return scales.lines == 1 && scales.k_stride == 1 && blocks >= least_blocks &&
           scales.stride >= static_cast<size_t>(blocks);
  }

  job_type job_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
