// Scales for blocks along K, where a block is two stages.
#pragma once

#include <wavemma/gemm/variants/scale_reader.hpp>

namespace wavemma::detail {

/// Staggered waves have no time for arithmetic between their turns. So a block's sums are made in
/// two halves, left and right, and each is added to the total while the other is multiplied.
template <class Product, class TileA>
class halved_scaled_product : public Product {
  using part = typename Product::part;
  static constexpr int k = TileA::num_cols;
  static constexpr int width = part::num_cols / 2;
  template <class Use, class T = typename TileA::element_type>
  using of_half = fragment<Use, part::num_rows, width, k, T>;
  using half = of_half<accumulator, float>;
  static constexpr format in = format_of<typename TileA::element_type>;
  using pace_of_k = k_step<part::num_rows, width, k, in, in, default_k>;
  static constexpr int multiplies = pace_of_k::multiplies * k / pace_of_k::value;

 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, const job& j) {
    reader_.aim(scales, {j.row + this->row(), j.col + this->col()}, j.batch, j.first_step / 2);
    reader_.fetch(scales, j.first_step / 2);
    // As `product_access::settle` does.
    detail::keep_apart(halves_[1].x);
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add(Stages& stages, const Scales& scales, const job& /*j*/, int step) {
    take_turn(stages, [&](const auto& a, const auto& b) WAVEMMA_LAMBDA {
      fold<1>();
      wavemma::mma_sync(halves_[0], a, b[0], half{});
      overlap_arithmetic<multiplies, half::num_elements>();
      wavemma::mma_sync(halves_[1], a, b[1], half{});
    });
    stages.wait();
    take_turn(stages, [&](const auto& a, const auto& b) WAVEMMA_LAMBDA {
      factors_ = reader_.take_and_fetch(scales, (step / 2) + 1);
      wavemma::mma_sync(halves_[0], a, b[0], halves_[0]);
      overlap_arithmetic<multiplies, multiplies>();
      wavemma::mma_sync(halves_[1], a, b[1], halves_[1]);
      fold<0>();
      overlap_arithmetic<multiplies, half::num_elements>();
    });
  }

  /// Call it once.
  WAVEMMA_DEVICE part& wait() {
    fold<1>();
    return Product::wait();
  }

 private:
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
    const half scaled = halves_[Half] * detail::part_of<per_row<half>>(factors_, {0, 0});
    part& total = Product::wait();
    detail::unrolled<half::num_elements>([&](int i) WAVEMMA_LAMBDA {
      float& sum = total.x[slots::element(places::at(i) + coord{0, Half * width})];
      sum += scaled.x[i];
      detail::pin(sum);
    });
  }

  scale_reader<part> reader_;
  per_row<part> factors_{};
  array<half, 2> halves_{};
};

}  // namespace wavemma::detail
