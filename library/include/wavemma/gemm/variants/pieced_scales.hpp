// Scales for blocks along K, where a block is one stage of staggered waves.
#pragma once

#include <wavemma/gemm/variants/scale_reader.hpp>

namespace wavemma::detail {

/// Between their turns, staggered waves have time only to read and to copy. So a block's sums are
/// made in pieces, and a few elements of earlier pieces are added to the total after each multiply.
template <class Product, class TileA>
class pieced_scaled_product : public Product {
  using part = typename Product::part;
  /// Pieces are square, and each takes two instructions for a stage.
  static constexpr int side = 32;
  template <class Use, class T = typename TileA::element_type>
  using of_piece = fragment<Use, side, side, TileA::num_cols / 2, T>;
  using piece = of_piece<accumulator, float>;
  static constexpr int down = part::num_rows / side;
  static constexpr int across = part::num_cols / side;
  static constexpr int count = down * across;
  /// A piece is added so many pieces after it was begun, since any sooner the wave would wait.
  static constexpr int lag = 2;
  static constexpr int size = piece::num_elements;
  static_assert(count % (lag + 1) == 0);

 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, const job& j) {
    reader_.aim(scales, {j.row + this->row(), j.col + this->col()}, j.batch, j.first_step);
    reader_.fetch(scales, j.first_step);
    // As `product_access::settle` does.
    detail::unrolled<lag + 1>([&](int i) WAVEMMA_LAMBDA { detail::keep_apart(made_[i].x); });
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add(Stages& stages, const Scales& scales, const job& /*j*/, int block) {
    array<of_piece<matrix_a>, 2 * down> a;
    array<of_piece<matrix_b>, 2 * across> b;
    detail::unrolled<2 * down>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(
          a[i], stages.template tile<0>().block((this->row() / side) + (i / 2), i % 2));
    });
    detail::unrolled<2 * across>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(
          b[i], stages.template tile<1>().block(i % 2, (this->col() / side) + (i / 2)));
    });
    overlap_arithmetic<0, 0>();
    const per_row<part> earlier = factors_;
    factors_ = reader_.take_and_fetch(scales, block + 1);
    stages.release();

    // The multiplies leave vector cycles to spare, which the other half needs at once.
    set_urgent<false>();
    detail::for_each_constant<2 * count>([&](auto index) WAVEMMA_LAMBDA {
      constexpr int slot = decltype(index)::value;
      constexpr int i = slot / 2;
      piece& made = made_[i % (lag + 1)];
      if constexpr (slot % 2 == 0) made = piece{};
      wavemma::mma_sync(made, a[(i % down * 2) + (slot % 2)], b[(i / down * 2) + (slot % 2)], made);
      overlap_arithmetic<0, 0>();
      if constexpr (slot == middle) stages.half_turn(call_site::here());
      fold<folded_before(slot), folded_before(slot + 1)>(earlier, factors_);
      overlap_arithmetic<0, 0>();
    });
    set_urgent<true>();
    stages.end_turn(call_site::here());
  }

  /// Call it once.
  WAVEMMA_DEVICE part& wait() {
    fold<0, lag * size>(factors_, factors_);
    return Product::wait();
  }

 private:
  /// The other half's reads take longer than its copies.
  static constexpr int middle = count;

  /// The elements added before a step's multiply `slot`. The two that meet a barrier add none.
  WAVEMMA_CONSTEXPR static int folded_before(int slot) {
    constexpr int first = (middle + 1) * size / 2;
    constexpr int later = (2 * count) - 2 - middle;
    return slot <= middle
               ? slot * first / middle
               : first + (lesser(slot - middle - 1, later) * ((count * size) - first) / later);
  }

  /// Adds a step's elements from `First` to `End` to the total. Those of the first `lag` pieces
  /// were made in the step before.
  template <int First, int End>
  WAVEMMA_DEVICE void fold(const per_row<part>& earlier, const per_row<part>& now) {
    using places = typename coordinates<typename traits_of<piece>::order>::element;
    using slots = owners<typename traits_of<part>::order>;
    part& total = Product::wait();
    detail::for_each_constant<End - First>([&](auto index) WAVEMMA_LAMBDA {
      constexpr int at = First + decltype(index)::value;
      constexpr int i = ((at / size) + count - lag) % count;
      constexpr coord origin{i % down * side, i / down * side};
      const piece scaled =
          made_[i % (lag + 1)] *
          detail::part_of<per_row<piece>>(at < lag * size ? earlier : now, {origin.row, 0});
      float& sum = total.x[slots::element(places::at(at % size) + origin)];
      sum += scaled.x[at % size];
      detail::pin(sum);
    });
  }

  scale_reader<part> reader_;
  per_row<part> factors_{};
  array<piece, lag + 1> made_{};
};

}  // namespace wavemma::detail
