// Scales for blocks along K, where a block is two stages.
#pragma once

#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {

/// Staggered waves have no time for arithmetic between their turns. So a block's sums are made in
/// two halves, left and right, and each is added to the total while the other is multiplied.
template <class Product, class TileA>
class halved_scaled_product : public scaled_product<Product, pace::staggered> {
  using base = scaled_product<Product, pace::staggered>;
  using part = typename Product::part;
  static constexpr int k = TileA::num_cols;
  static constexpr int width = part::num_cols / 2;
  template <class Use, class T = typename TileA::element_type>
  using of_half = fragment<Use, part::num_rows, width, k, T>;
  using half = of_half<accumulator, float>;
  static constexpr format in = format_of<typename TileA::element_type>;
  using pace_of_k = k_step<part::num_rows, width, k, in, in, default_k>;
  static constexpr int multiplies = pace_of_k::multiplies * k / pace_of_k::value;
  /// Each lane's sums must be just its elements of the halves, and converted operands take too many
  /// registers.
  static constexpr bool overlaps =
      pace_of_k::way::native && relayout_plan<typename traits_of<part>::order,
                                              typename traits_of<half>::order, 4>::only_picks;

 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, job j) {
    j.first_step /= 2;
    base::find_scales(scales, j);
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add(Stages& stages, const Scales& scales, const job& j, int step) {
    if constexpr (overlaps) {
      add_in_halves(stages, scales, step / 2);
    } else {
      base::add(stages, scales, j, step / 2);
      stages.wait();
      const auto scale = [&](auto& piece, auto row, auto /*col*/) WAVEMMA_LAMBDA {
        piece *= factors_for<plain<decltype(piece)>>(decltype(row)::value);
      };
      this->add_changed(stages, scale, []() WAVEMMA_LAMBDA {});
    }
  }

  /// Call it once.
  WAVEMMA_DEVICE part& wait() {
    if constexpr (overlaps) fold<1>();
    return Product::wait();
  }

 private:
  template <class Piece>
  [[nodiscard]] WAVEMMA_DEVICE per_row<Piece> factors_for(int row) const {
    return detail::part_of<per_row<Piece>>(this->factors_of(0)[0], {row, 0});
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add_in_halves(Stages& stages, const Scales& scales, int block) {
    take_turn(stages, [&](const auto& a, const auto& b) WAVEMMA_LAMBDA {
      fold<1>();
      wavemma::mma_sync(halves_[0], a, b[0], half{});
      overlap_arithmetic<multiplies, half::num_elements>();
      wavemma::mma_sync(halves_[1], a, b[1], half{});
    });
    stages.wait();
    take_turn(stages, [&](const auto& a, const auto& b) WAVEMMA_LAMBDA {
      this->combine(scales, block);
      this->template fetch<false>();
      wavemma::mma_sync(halves_[0], a, b[0], halves_[0]);
      overlap_arithmetic<multiplies, multiplies>();
      wavemma::mma_sync(halves_[1], a, b[1], halves_[1]);
      fold<0>();
      overlap_arithmetic<multiplies, half::num_elements>();
    });
  }

  template <class Stages, class Multiply>
  WAVEMMA_DEVICE void take_turn(Stages& stages, Multiply multiply) {
    of_half<matrix_a> a;
    array<of_half<matrix_b>, 2> b;
    read(a, stages.template tile<0>().block(this->row() / part::num_rows, 0));
    detail::unrolled<2>([&](int i) WAVEMMA_LAMBDA {
      read(b[i], stages.template tile<1>().block(0, (this->col() / width) + i));
    });
    stages.release();
    stages.in_turn([&]() WAVEMMA_LAMBDA { multiply(a, b); });
    stages.end_turn(call_site::here());
  }

  template <class Operand, class Block>
  WAVEMMA_DEVICE static void read(Operand& operand, const Block& block) {
    wavemma::load_matrix_sync(operand, block);
    detail::keep_whole(operand.x);
  }

  template <int Half>
  WAVEMMA_DEVICE void fold() {
    using places = typename coordinates<typename traits_of<half>::order>::element;
    using slots = owners<typename traits_of<part>::order>;
    const half scaled = halves_[Half] * factors_for<half>(0);
    part& total = Product::wait();
    detail::unrolled<half::num_elements>([&](int i) WAVEMMA_LAMBDA {
      float& sum = total.x[slots::element(places::at(i) + coord{0, Half * width})];
      sum += scaled.x[i];
      detail::pin(sum);
    });
  }

  array<half, 2> halves_{};
};

}  // namespace wavemma::detail
