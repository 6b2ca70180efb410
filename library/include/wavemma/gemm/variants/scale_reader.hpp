// Scales for blocks along K, as AMD reads them: from a base that the wave shares, at offsets that
// never change. Vector arithmetic on addresses would take the matrix unit's time.
#pragma once

#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {

/// For a wave's `Part` of rows that are in place, which lies within one block of columns.
template <class Part>
class scale_reader {
  static_assert(128 % Part::num_cols == 0);
  static constexpr uint32_t outside = 1U << 31U;
  static constexpr int count = per_row<Part>::num_elements;

 public:
  /// `corner` is the part's place in the result.
  template <class Scales>
  WAVEMMA_DEVICE void aim(const Scales& scales, coord corner, int expert, int block) {
    const int shift = scales.of_a.lines == 1 ? 0 : 7;
    const int top = corner.row >> shift;
    const auto pitch = static_cast<uint32_t>(scales.of_a.stride * sizeof(float));
    detail::unrolled<count>([&](int i) WAVEMMA_LAMBDA {
      const int row = corner.row + wavemma::coord_of(of_rows_, i).row;
      offsets_[i] = row < scales.a.rows ? ((row >> shift) - top) * pitch : outside;
    });
    of_a_ = scales.of_a.data + (top * scales.of_a.stride) + (block * scales.of_a.k_stride);
    of_b_ = scales.of_b.data + (expert * scales.of_b.expert_stride) +
            (lesser(corner.col, scales.cols - 1) / 128 * scales.of_b.stride) +
            (block * scales.of_b.k_stride);
  }

  /// Starts to read the scales of `block`, and moves on to the next. Those that do not exist are 0.
  template <class Scales>
  WAVEMMA_DEVICE void fetch(const Scales& scales, int block) {
    const uint32_t limit = block <= scales.last_block ? outside : 0;
    detail::unrolled<count>([&](int i) WAVEMMA_LAMBDA {
      of_rows_.x[i] = detail::read_below<float>(of_a_, offsets_[i], limit);
    });
    of_cols_ = detail::read_below<float>(of_b_, 0, limit);
    // Or clang would add at the start of the step, which delays its reads of the stage.
    of_a_ = static_cast<const float*>(wave_uniform(of_a_ + scales.of_a.k_stride));
    of_b_ = static_cast<const float*>(wave_uniform(of_b_ + scales.of_b.k_stride));
  }

  /// What the last block that was fetched multiplies each row by.
  [[nodiscard]] WAVEMMA_DEVICE per_row<Part> factors() const { return of_rows_ * of_cols_; }

  /// Those, before it fetches `block`.
  template <class Scales>
  WAVEMMA_DEVICE per_row<Part> take_and_fetch(const Scales& scales, int block) {
    per_row<Part> taken = factors();
    // Or clang would put that after the next copies, and wait for those too.
    detail::keep_apart(taken.x);
    fetch(scales, block);
    return taken;
  }

 private:
  const float* of_a_ = nullptr;
  const float* of_b_ = nullptr;
  array<uint32_t, count> offsets_{};
  per_row<Part> of_rows_{};
  float of_cols_ = 0;
};

/// Where workgroups share a CU, one can wait for its scales while the others multiply.
template <class Product>
class late_scaled_product : public Product {
 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, const job& j) {
    reader_.aim(scales, {j.row + this->row(), j.col + this->col()}, j.batch, j.first_step);
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add(Stages& stages, const Scales& scales, const job& /*j*/, int block) {
    this->add_changed(
        stages,
        [&](auto& sums, auto /*row*/, auto /*col*/) WAVEMMA_LAMBDA { sums *= reader_.factors(); },
        [&]() WAVEMMA_LAMBDA { reader_.fetch(scales, block); });
  }

 private:
  scale_reader<typename Product::part> reader_;
};

}  // namespace wavemma::detail
