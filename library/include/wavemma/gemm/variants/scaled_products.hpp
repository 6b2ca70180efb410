// Products that sum each block of 128 along K apart, and add it to the total with its scales.
#pragma once

#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {

/// A block is `Pushes` stages.
template <class Product, pace Pace, int Pushes>
class scaled_product : public Product {
  static constexpr int together = Product::is_async ? 4 : 1;
  using reader = scale_reader<typename Product::part, together>;
  /// Whether scales are read ahead of their step. Only where workgroups share a CU can they be
  /// late.
  static constexpr bool early = Product::is_async || Pace != pace::together;

 public:
  template <class Scales>
  WAVEMMA_DEVICE void begin(const Scales& scales, const job& j) {
    scales_.find(scales, {j.row + this->row(), j.col + this->col()}, j.batch,
                 j.first_step / Pushes);
    if constexpr (early) scales_.fetch(scales);
  }

  template <class Stages, class Rows, bool ByCols>
  WAVEMMA_DEVICE void add(Stages& stages, const scale_tiles<Rows, ByCols>& scales, const job& j,
                          int step) {
    const int block = step / Pushes;
    typename reader::factors factors;
    const auto prepare = [&]() WAVEMMA_LAMBDA {
      const uint32_t turn = static_cast<uint32_t>(step - j.first_step) % together;
      if constexpr (early) {
        if (turn == 0) {
          scales_.combine(scales, block);
          scales_.pin();
        }
        factors = scales_.combined(turn);
      }
      // A step later, or ptxas would load into other registers first, and wait to move them.
      if (turn == 1 % together) scales_.fetch(scales);
    };
    const auto scale = [&](auto& piece, auto row, auto col) WAVEMMA_LAMBDA {
      using piece_type = plain<decltype(piece)>;
      constexpr int first = decltype(col)::value;
      if constexpr (ByCols) {
        per_col<piece_type> own;
        wavemma::load_matrix_sync(
            own, matrix_view<const float, col_major>(
                     scales_.of_column(scales.of_b, first) + (block * scales.of_b.k_stride), 1,
                     scales.cols - j.col - this->col() - first, scales.of_b.stride));
        piece *= own;
      }
      piece *=
          detail::part_of<per_row<piece_type>>(factors[first / 128], {decltype(row)::value, 0});
    };
    this->add_changed(
        stages,
        [&](auto& piece, auto row, auto col) WAVEMMA_LAMBDA {
          if constexpr (!early) {
            scales_.combine(scales, block);
            factors = scales_.combined();
          }
          scale(piece, row, col);
        },
        prepare);
    if constexpr (Pushes == 2) {
      stages.wait();
      this->add_changed(stages, scale, []() WAVEMMA_LAMBDA {});
    }
  }

 private:
  reader scales_;
};

/// The same where a block is two stages, for staggered waves, which have no time for arithmetic
/// between their turns. A block's sums are made in two halves, left and right, and each is added to
/// the total while the other is multiplied.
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
  /// Each lane's sums must be just its elements of the halves, and converted operands take too many
  /// registers.
  static constexpr bool possible =
      pace_of_k::way::native && relayout_plan<typename traits_of<part>::order,
                                              typename traits_of<half>::order, 4>::only_picks;

  template <class Scales>
  WAVEMMA_DEVICE void begin(const Scales& scales, const job& j) {
    scales_.find(scales, {j.row + this->row(), j.col + this->col()}, j.batch, j.first_step / 2);
    scales_.fetch(scales);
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
      scales_.combine(scales, step / 2);
      scales_.pin();
      scales_.fetch(scales);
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
    const half scaled = halves_[Half] * detail::part_of<per_row<half>>(scales_.combined()[0], {});
    part& total = Product::wait();
    detail::unrolled<half::num_elements>([&](int i) WAVEMMA_LAMBDA {
      float& sum = total.x[slots::element(places::at(i) + coord{0, Half * width})];
      sum += scaled.x[i];
      detail::pin(sum);
    });
  }

  scale_reader<part, 1> scales_;
  array<half, 2> halves_{};
};

template <class Product, class TileA, pace Pace, int Pushes, class = void>
struct scaled_product_for : type_is<scaled_product<Product, Pace, Pushes>> {};
template <class Product, class TileA, pace Pace>
struct scaled_product_for<Product, TileA, Pace, 2,
                          conditional<halved_scaled_product<Product, TileA>::possible, void, int>>
    : type_is<halved_scaled_product<Product, TileA>> {};

}  // namespace wavemma::detail
