// The product with compressed weights for wgmma, which takes only A from registers. It makes the
// transpose, with the weights as A.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Shape, class T, class Format>
class transposed_unpacking_product {
  using inner = group_product<Shape::threads, shared_tile<T, Shape::n, Shape::k>,
                              shared_tile<T, Shape::k, Shape::m, col_major>, split::by_rows>;
  using operand_type = typename inner::part_a;
  using sums_type = typename inner::part;
  template <int Rows, int Cols>
  using block_of = fragment<accumulator, Rows, Cols, 16, typename sums_type::element_type>;
  static constexpr bool is_alone = Shape::per_unit == 1;
  /// A wave sums 16 channels, which are too few to store well. So waves trade their sums.
  static constexpr bool trades = is_alone && inner::is_async;
  using result_type = conditional<trades, block_of<Shape::m / 4, 64>, transposed_t<sums_type>>;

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
        if (left > 1) stages.template release<1>();
      } else {
        own_.template start<0>(unpacked, stages);
        stages.release();
        own_.wait();
      }
    }
    if constexpr (trades) {
      trade(own_.wait(), stages);
    } else {
      result_ = wavemma::transpose(own_.wait());
    }
  }

  WAVEMMA_DEVICE auto& wait() { return result_; }
  [[nodiscard]] WAVEMMA_DEVICE int row() const {
    return trades ? wave() % 4 * result_type::num_rows : own_.col();
  }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return trades ? wave() / 4 * 64 : own_.row(); }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int wave() const { return own_.row() / 16; }

  /// The last stage's A has room for a quarter of the sums at a time.
  template <class Stages>
  WAVEMMA_DEVICE void trade(const sums_type& sums, Stages& stages) {
    using room = shared_tile<typename sums_type::element_type, Shape::n, Shape::m / 4, col_major>;
    static_assert(sizeof(room) == sizeof(stages.template tile<0>()) && Shape::threads == 256);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    auto& all = const_cast<room&>(reinterpret_cast<const room&>(stages.template tile<0>()));
    constexpr int strips = room::num_cols / 16;
    // Strips of 16 rows go to the four rows of waves in turn.
    detail::unrolled<4>([&](int pass) WAVEMMA_LAMBDA {
      const int down = pass * strips / 4 * 16;
      const int first = pass * strips % 4;
      stages.synchronize();
      detail::unrolled<strips>([&](int i) WAVEMMA_LAMBDA {
        const coord start{0, ((first + i) * result_type::num_rows) + down};
        wavemma::store_matrix_sync(all.block(wave(), i),
                                   detail::part_of<block_of<16, 16>>(sums, start));
      });
      stages.synchronize();
      if (strips < 4 && wave() % 4 / strips != first / strips) return;
      block_of<16, 64> strip;
      wavemma::load_matrix_sync(strip, all.transposed().block(wave() % strips, wave() / 4));
      detail::set_part(result_, strip, {down, 0});
    });
  }

  inner own_;
  typename Format::template unpacked<operand_type> running_;
  result_type result_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
