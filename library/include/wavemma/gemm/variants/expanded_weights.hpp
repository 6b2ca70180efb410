// Quantised weights, unpacked into scratch memory for the dense GEMM. With thousands of rows, that
// can be quicker than unpacking them again for each row of tiles.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class T, class Format>
struct expansion {
  static constexpr int threads = 256;
  /// A workgroup unpacks so many channels, and so much of K.
  static constexpr int side_length = 128;
  struct memory {
    shared_tile<uint32_t, side_length / Format::per_word, side_length> main;
    shared_tile<uint32_t, side_length / 32, side_length> side;
  };

  matrix_batch<const uint32_t> main;
  matrix_batch<const uint32_t> side;
  Format weights;
  matrix_view<T, col_major> to;

  [[nodiscard]] WAVEMMA_CONSTEXPR int across() const { return ceil_div(to.cols, side_length); }
  hipError_t launch(hipStream_t stream) const;
};

template <class T, class Format>
__global__ void __launch_bounds__((expansion<T, Format>::threads))
    expand_kernel([[maybe_unused]] expansion<T, Format> task) {
  if constexpr (is_device_pass) {
    using own = expansion<T, Format>;
    constexpr int lines = own::side_length * lane_count / own::threads;
    auto& staged = wavemma::dynamic_shared<typename own::memory>();
    const int k = static_cast<int>(workgroup_index()) / task.across() * own::side_length;
    const int col = static_cast<int>(workgroup_index()) % task.across() * own::side_length;
    tile_copy<own::threads, decltype(staged.main)> codes;
    tile_copy<own::threads, decltype(staged.side)> scales;
    codes.start(staged.main, task.main.from(k / Format::per_word, col, 0));
    scales.start(staged.side, task.side.from(task.weights.side_at(k), col, 0));
    codes.wait();
    scales.wait();
    using part = fragment<matrix_b, 16, lines, own::side_length, T, void, wide_k>;
    wavemma::store_matrix_sync(
        task.to.from(k, col + (wave_index() * lines)),
        task.weights.template read<part>(staged.main, staged.side, wave_index(), k));
  }
}

template <class T, class Format>
hipError_t expansion<T, Format>::launch(hipStream_t stream) const {
  const int workgroups = across() * ceil_div(to.rows, side_length);
  return detail::launch_kernel(expand_kernel<T, Format>,
                               {workgroups, threads, sizeof(memory), stream}, *this);
}

/// The config of a dense shape, for a variant whose `expanded` is B.
template <int Shape, class T, bool Discards,
          class Dense = gemm_config<Shape, T, row_major, col_major, Discards>>
struct expanded_config : Dense {
  template <class Variant>
  static gemm_jobs jobs_for(const Variant& /*all*/, const gemm_jobs& dense,
                            const dense_settings& /*settings*/) {
    return dense;
  }
  template <class Variant>
  static auto first_of(const Variant& all, bool shared) {
    return detail::source_of<typename Dense::source_a>(all.a, 1, shared);
  }
  template <class Variant>
  static auto second_of(const Variant& all, bool shared) {
    return detail::source_of<typename Dense::source_b>(
        matrix_batch<const T, col_major>{all.expanded}, 1, shared);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
