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
  using unpacked = typename Format::template unpacked<operand_type>;
  static constexpr bool is_alone = Shape::per_unit == 1;
  // A product of 8-bit floats has ended when it returns, and needs the registers.
  static constexpr bool runs_on = is_alone && (sizeof(T) == 2 || !is_float(format_of<T>));

 public:
  template <class Stages>
  WAVEMMA_DEVICE void add_job(Stages& stages, const Format& weights, const job& j) {
    int k = j.first_step * Shape::k;
    const int end = k + (j.steps * Shape::k);
    const auto step = [&](const auto& format, unpacked& operand) WAVEMMA_LAMBDA {
      stages.wait();
      operand = format.template read<operand_type>(tile<1>(stages), tile<2>(stages),
                                                   own_.row() / operand_type::num_rows, k);
      if constexpr (is_alone) {
        stages.in_turn([&]() WAVEMMA_LAMBDA { own_.template start<0>(operand, stages); });
        stages.template release<1>();
      } else {
        own_.template start<0>(operand, stages);
        stages.release();
        own_.wait();
      }
      k += Shape::k;
      return k < end;
    };
    const auto all_steps = [&](const auto& format) WAVEMMA_LAMBDA {
      // With no other workgroup to fill the gaps, a step unpacks while the one before multiplies.
      // Other instructions then run at half their rate, so it must not have to copy its operand.
      unpacked even;
      unpacked odd;
      WAVEMMA_NO_UNROLL
      while (step(format, even) && (!runs_on || step(format, odd))) {
      }
      own_.wait();
    };
    weights.template for_steps<Shape::k>(all_steps);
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
  /// A release needs no fence after loads that a product has taken.
  template <int Index, class Stages>
  WAVEMMA_DEVICE static const auto& tile(const Stages& stages) {
    if constexpr (Stages::uses_tma) {
      return stages.template tile_for_wgmma<Index>(call_site::here());
    } else {
      return stages.template tile<Index>();
    }
  }

  inner own_;
  transposed_t<typename inner::part> turned_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
