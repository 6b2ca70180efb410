// The product with compressed weights for wgmma, which takes only A from registers. It makes the
// transpose, with the weights as A.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// A workgroup that has its CU to itself leaves its sums transposed, for a `turning_writer`.
template <class Shape, class T, class Format>
class transposed_unpacking_product {
  using inner = group_product<Shape::threads, shared_tile<T, Shape::n, Shape::k>,
                              shared_tile<T, Shape::k, Shape::m, col_major>, split::by_rows>;
  using operand_type = typename inner::part_a;
  static constexpr bool is_alone = Shape::per_unit == 1;

 public:
  template <class Stages>
  WAVEMMA_DEVICE void add_job(Stages& stages, const Format& weights, const job& j) {
    WAVEMMA_NO_UNROLL
    for (int left = j.steps; left > 0; --left) {
      stages.wait();
      const auto unpacked = weights.template read<operand_type>(
          stages.template tile<1>(), stages.template tile<2>(), own_.row() / operand_type::num_rows,
          (j.first_step + j.steps - left) * Shape::k);
      if constexpr (is_alone) {
        // With no other workgroup to fill the gaps, a step unpacks while the one before multiplies.
        own_.wait();
        running_ = unpacked;
        stages.in_turn([&]() WAVEMMA_LAMBDA { own_.template start<0>(running_, stages); });
        stages.template release<1>();
      } else {
        own_.template start<0>(unpacked, stages);
        stages.release();
        own_.wait();
      }
    }
  }

  WAVEMMA_DEVICE auto& wait() {
    if constexpr (is_alone) {
      return own_.wait();
    } else {
      return turned_ = wavemma::transpose(own_.wait());
    }
  }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return own_.col(); }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return own_.row(); }

 private:
  inner own_;
  typename Format::template unpacked<operand_type> running_;
  transposed_t<typename inner::part> turned_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
