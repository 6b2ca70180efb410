// The product of 8 or 16 rows of A and 4-bit integer weights. With so few rows, unpacking takes
// longer than multiplying, and there are fewer sums than weights. So a group's scale goes on its
// sums.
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
  using sums_of = fragment<accumulator, lines, Shape::m, K, float>;
  using result_type = transposed_t<sums_of<128>>;

  /// The same registers, with the rows that they have in memory. Any order of the channels serves,
  /// so a lane takes adjacent ones. AMD's layouts have that already.
  template <class Fragment, class Traits = traits_of<Fragment>>
  using stored = conditional<
      this_target().has_nvidia_layouts(),
      fragment<typename Traits::use, Traits::m, Traits::n, Traits::k, typename Traits::element_type,
               typename Traits::memory_order, adjacent_rows>,
      Fragment>;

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
    sums_ *= 1 / code_unit<T>;
    if constexpr (slices > 1) {
      gather(stages);
    } else {
      using order = typename traits_of<stored<sums_of<128>>>::order;
      result_ = detail::rearranged<result_type, transposed_layout<order>>(detail::values_of(sums_));
    }
  }

  WAVEMMA_DEVICE auto& wait() { return result_; }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return 0; }
  /// Only the first slice's waves have a result.
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return slice() == 0 ? block() * lines : 1 << 30; }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int slice() const { return slices == 1 ? 0 : wave_ / across; }
  [[nodiscard]] WAVEMMA_DEVICE int block() const { return slices == 1 ? wave_ : wave_ % across; }

  /// Each wave leaves its sums where its codes were, which is room enough.
  template <class Stages>
  WAVEMMA_DEVICE void gather(Stages& stages) {
    using room = shared_tile<float, Shape::n, 16 * slices, col_major>;
    constexpr int apart = 16 / Shape::m;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    auto& all = const_cast<room&>(reinterpret_cast<const room&>(stages.template tile<1>()));
    wave_barrier(call_site::here());
    wavemma::store_matrix_sync(all.block(block(), apart * slice()),
                               detail::bit_cast<stored<sums_of<128>>>(sums_));
    stages.synchronize();
    if (slice() != 0) return;
    wavemma::load_matrix_sync(result_, all.transposed().block(0, block()));
    detail::unrolled<slices - 1>([&](int i) WAVEMMA_LAMBDA {
      result_type other;
      wavemma::load_matrix_sync(other, all.transposed().block(apart * (i + 1), block()));
      result_ += other;
    });
  }

  /// Adds part `index` of the stage, which lies in the stage's group number `group`.
  template <int K, class Stages>
  WAVEMMA_DEVICE void add_part(const Stages& stages, int index, int group) {
    using weights_type = fragment<matrix_a, lines, Shape::m, K, T, void, word_k>;
    using words_type = words_of<weights_type, 8>;
    stored<words_type> codes;
    stored<per_row<weights_type, uint32_t>> entries;
    fragment<matrix_b, lines, Shape::m, K, T, void, word_k> inputs;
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
    const auto weights =
        detail::less_zeros<weights_type, Code>(detail::bit_cast<words_type>(codes), zeros);
    wavemma::mma_sync(part, weights, inputs, part);
    part *= wavemma::fragment_cast<per_row<sums_of<K>>>(scales);
    sums_ += wavemma::fragment_cast<sums_of<128>>(part);
  }

  uint32_t wave_ = uniform_wave_index();
  sums_of<128> sums_{};
  result_type result_;
};

}  // namespace wavemma::detail
