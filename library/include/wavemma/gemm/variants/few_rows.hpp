// The product of 16 rows of A and 4-bit integer weights. With so few rows, unpacking takes longer
// than multiplying, and there are fewer sums than weights. So a group's scale goes on its sums.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

/// It makes the transpose, in which a lane's sums and its weights belong to the same channels. A
/// stage has a slice of 128 along K for each row of waves.
template <class Shape, class T, class Code, class Scale>
class few_rows_product {
  static constexpr int slices = Shape::k / 128;
  static constexpr int across = Shape::threads / lane_count / slices;
  static constexpr int lines = Shape::n / across;
  template <int K>
  using sums_of = fragment<accumulator, lines, 16, K, float>;

 public:
  /// All of a job's steps, so that the loop has no choice to make. The last stage stays held.
  template <class Stages, class Format>
  WAVEMMA_DEVICE void add_job(Stages& stages, const Format& weights, const job& j) {
    const int size = weights.group.value();
    // Whether a slice lies in one group, which has the same place in every stage.
    const bool whole =
        size >= weights.end || size % Shape::k == 0 || (size % 128 == 0 && Shape::k % size == 0);
    if (WAVEMMA_LIKELY(whole)) {
      const int group = slices == 1 ? 0 : weights.side_at(128 * slice());
      WAVEMMA_NO_UNROLL
      for (int left = j.steps; left > 0; --left) {
        stages.wait();
        add_part<128>(stages, slice(), group);
      }
    } else {
      WAVEMMA_NO_UNROLL
      for (int k = j.first_step * Shape::k; k < (j.first_step + j.steps) * Shape::k;
           k += Shape::k) {
        stages.wait();
        WAVEMMA_NO_UNROLL
        for (int i = 4 * slice(); i < 4 * (slice() + 1); ++i)
          add_part<32>(stages, i, weights.side_at(k + (32 * i)) - weights.side_at(k));
      }
    }
    if constexpr (slices > 1) gather(stages);
  }

  WAVEMMA_DEVICE auto& wait() {
    result_ = wavemma::transpose(sums_);
    return result_;
  }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return 0; }
  /// Only the first slice's waves have a result.
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return slice() == 0 ? block() * lines : 1 << 30; }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int slice() const { return slices == 1 ? 0 : wave_ / across; }
  [[nodiscard]] WAVEMMA_DEVICE int block() const { return slices == 1 ? wave_ : wave_ % across; }

  /// Each wave leaves its sums where its codes were, which is just the room that they need.
  template <class Stages>
  WAVEMMA_DEVICE void gather(Stages& stages) {
    using room = shared_tile<float, Shape::n, 16 * slices, col_major>;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    auto& all = const_cast<room&>(reinterpret_cast<const room&>(stages.template tile<1>()));
    wave_barrier(call_site::here());
    if (slice() != 0) wavemma::store_matrix_sync(all.block(block(), slice()), sums_);
    stages.synchronize();
    if (slice() != 0) return;
    detail::unrolled<slices - 1>([&](int i) WAVEMMA_LAMBDA {
      sums_of<128> other;
      wavemma::load_matrix_sync(other, all.block(block(), i + 1));
      sums_ += other;
    });
  }

  /// Adds part `index` of the stage, which lies in the stage's group number `group`.
  template <int K, class Stages>
  WAVEMMA_DEVICE void add_part(const Stages& stages, int index, int group) {
    using weights_type = fragment<matrix_a, lines, 16, K, T, void, word_k>;
    words_of<weights_type, 8> codes;
    per_row<weights_type, uint32_t> entries;
    fragment<matrix_b, lines, 16, K, T, void, word_k> inputs;
    wavemma::load_matrix_sync(codes, stages.template tile<1>().transposed().block(block(), index));
    wavemma::load_matrix_sync(entries,
                              stages.template tile<2>().transposed().block(block(), group));
    wavemma::load_matrix_sync(inputs, stages.template tile<0>().transposed().block(index, 0));
    per_row<weights_type, int32_t> zeros;
    per_row<weights_type, Scale> scales;
    detail::unrolled<decltype(entries)::num_elements>([&](int i) WAVEMMA_LAMBDA {
      zeros.x[i] = static_cast<int32_t>(entries.x[i]) >> 16;
      scales.x[i] = detail::bit_cast<Scale>(static_cast<uint16_t>(entries.x[i]));
    });

    sums_of<K> part{};
    wavemma::mma_sync(part, detail::less_zeros<weights_type, Code>(codes, zeros), inputs, part);
    part *= wavemma::fragment_cast<per_row<sums_of<K>>>(scales);
    sums_ += wavemma::fragment_cast<sums_of<128>>(part);
  }

  uint32_t wave_ = uniform_wave_index();
  sums_of<128> sums_{};
  transposed_t<sums_of<128>> result_;
};

}  // namespace wavemma::detail
