// Scales for blocks along K, where a block is one stage of staggered waves.
#pragma once

#include <wavemma/gemm/variants/scales.hpp>

namespace wavemma::detail {

/// The square pieces of a wave's `Part`, each of which takes two instructions for a stage.
template <class Part, class TileA>
struct pieces_of {
  static constexpr int side = 32;
  static constexpr int k = TileA::num_cols / 2;
  template <class Use, class T = typename TileA::element_type>
  using of = fragment<Use, side, side, k, T>;
  using sums = of<accumulator, float>;
  static constexpr format in = format_of<typename TileA::element_type>;
  /// Each lane's sums must be just its elements of the pieces, and converted operands take too many
  /// registers.
  static constexpr bool exist =
      k_step<side, side, k, in, in, default_k>::way::native &&
      relayout_plan<typename traits_of<Part>::order, typename traits_of<sums>::order,
                    sizeof(float)>::only_picks;
};

/// Between their turns, staggered waves have time only to read and to copy. So a block's sums are
/// made in pieces, and a few elements of earlier pieces are added to the total after each multiply.
/// A wave's part must lie within one block of columns.
template <class Product, class TileA>
class pieced_scaled_product : public Product {
  using part = typename Product::part;
  using pieces = pieces_of<part, TileA>;
  using piece = typename pieces::sums;
  static constexpr int side = pieces::side;
  static constexpr int down = part::num_rows / side;
  static constexpr int across = part::num_cols / side;
  static constexpr int count = down * across;
  /// A piece is added so many pieces after it was begun, since any sooner the wave would wait.
  static constexpr int lag = 2;
  static constexpr int size = piece::num_elements;
  static constexpr uint32_t outside = 1U << 31U;
  static_assert(count % (lag + 1) == 0 && 128 % part::num_cols == 0);

 public:
  template <class Scales>
  WAVEMMA_DEVICE void find_scales(const Scales& scales, const job& j) {
    const int top = j.row + this->row();
    const int shift = scales.of_a.lines == 1 ? 0 : 7;
    const auto pitch = static_cast<uint32_t>(scales.of_a.stride * sizeof(float));
    wavemma::for_each_element(offsets_, [&](uint32_t& offset, int own, int /*col*/) WAVEMMA_LAMBDA {
      const int line = ((top + own) >> shift) - (top >> shift);
      offset = top + own < scales.a.rows ? line * pitch : outside;
    });
    const int col = lesser(j.col + this->col(), scales.cols - 1);
    of_a_ = scales.of_a.data + ((top >> shift) * scales.of_a.stride) +
            (j.first_step * scales.of_a.k_stride);
    of_b_ = scales.of_b.data + (j.batch * scales.of_b.expert_stride) +
            (col / 128 * scales.of_b.stride) + (j.first_step * scales.of_b.k_stride);
    fetch(scales, j.first_step);
  }

  template <class Stages, class Scales>
  WAVEMMA_DEVICE void add(Stages& stages, const Scales& scales, const job& /*j*/, int block) {
    array<typename pieces::template of<matrix_a>, 2 * down> a;
    array<typename pieces::template of<matrix_b>, 2 * across> b;
    detail::unrolled<2 * down>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(
          a[i], stages.template tile<0>().block((this->row() / side) + (i / 2), i % 2));
    });
    detail::unrolled<2 * across>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(
          b[i], stages.template tile<1>().block(i % 2, (this->col() / side) + (i / 2)));
    });
    const per_row<part> earlier = factors_;
    factors_ = of_rows_ * of_cols_;
    // Or clang would put that after the copies, and wait for those too.
    detail::keep_apart(factors_.x);
    fetch(scales, block + 1);
    stages.release();

    // The multiplies leave vector cycles to spare, which the other half needs at once.
    set_urgent<false>();
    detail::for_each_constant<2 * count>([&](auto index) WAVEMMA_LAMBDA {
      constexpr int i = decltype(index)::value / 2;
      constexpr int half = decltype(index)::value % 2;
      piece& made = made_[i % (lag + 1)];
      if constexpr (half == 0) made = piece{};
      wavemma::mma_sync(made, a[(i % down * 2) + half], b[(i / down * 2) + half], made);
      overlap_arithmetic<0, 0>();
      // The other half's reads take longer than its copies.
      if constexpr (i == count / 2 && half == 0) stages.half_turn(call_site::here());
      fold<(i + count - lag) % count>(i < lag ? earlier : factors_, half);
      overlap_arithmetic<0, 0>();
    });
    set_urgent<true>();
    stages.end_turn(call_site::here());
  }

  /// Call it once.
  WAVEMMA_DEVICE part& wait() {
    detail::for_each_constant<2 * lag>([&](auto index) WAVEMMA_LAMBDA {
      fold<count - lag + (decltype(index)::value / 2)>(factors_, decltype(index)::value % 2);
    });
    return Product::wait();
  }

 private:
  /// Reads the scales of `block`, and moves on to the next. Those that do not exist are 0.
  template <class Scales>
  WAVEMMA_DEVICE void fetch(const Scales& scales, int block) {
    const uint32_t limit = block <= scales.last_block ? outside : 0;
    detail::unrolled<per_row<part>::num_elements>([&](int i) WAVEMMA_LAMBDA {
      of_rows_.x[i] = detail::read_below<float>(of_a_, offsets_.x[i], limit);
    });
    of_cols_ = detail::read_below<float>(of_b_, 0, limit);
    of_a_ += scales.of_a.k_stride;
    of_b_ += scales.of_b.k_stride;
  }

  /// Adds a half of piece `Index` to the total.
  template <int Index>
  WAVEMMA_DEVICE void fold(const per_row<part>& factors, int half) {
    using places = typename coordinates<typename traits_of<piece>::order>::element;
    using slots = owners<typename traits_of<part>::order>;
    constexpr coord origin{Index % down * side, Index / down * side};
    const piece scaled =
        made_[Index % (lag + 1)] * detail::part_of<per_row<piece>>(factors, {origin.row, 0});
    part& total = Product::wait();
    detail::unrolled<size / 2>([&](int i) WAVEMMA_LAMBDA {
      const int slot = (half * size / 2) + i;
      float& sum = total.x[slots::element(places::at(slot) + origin)];
      sum += scaled.x[slot];
      detail::pin(sum);
    });
  }

  const float* of_a_ = nullptr;
  const float* of_b_ = nullptr;
  per_row<part, uint32_t> offsets_{};
  per_row<part> of_rows_{};
  float of_cols_ = 0;
  per_row<part> factors_{};
  array<piece, lag + 1> made_{};
};

}  // namespace wavemma::detail
