// The product of up to 32 rows of A and 4-bit integer weights. With so few rows, unpacking takes
// longer than multiplying, and there are fewer sums than weights. So a group's scale goes on its
// sums.
#pragma once

#include <wavemma/gemm/variants/code_products.hpp>
#include <wavemma/gemm/variants/placed_block.hpp>

namespace wavemma::detail {

/// It makes the transpose, in which a lane's sums and its weights belong to the same channels. A
/// stage has a slice of 128 along K for each row of waves, and `wait` gives only the wave's own.
/// Where there are more rows than slices, they form teams, which take the stages in turn.
template <class Shape, class T, class Code, class Scale>
class few_rows_product {
  static constexpr int slices = Shape::k / 128;
  static constexpr int waves = Shape::threads / lane_count;
  static constexpr int across = Shape::persistent ? slicing(Shape::shape).across : waves;
  static constexpr int lines = Shape::n / across;
  template <int K>
  using sums_of = fragment<accumulator, lines, Shape::m, K, float>;
  using result_type = fragment<accumulator, Shape::m, lines, 128, float>;
  template <int K>
  using codes_of = code_product<lines, Shape::m, K, T, Code>;
  template <int K>
  using entries_of = as_stored<per_row<typename codes_of<K>::weights, uint32_t>>;

  template <class Stages, int Index>
  using turned = plain<decltype(declared<Stages&>().template tile<Index>().transposed())>;

  template <class Codes>
  struct group_terms {
    per_row<typename Codes::weights, int32_t> zeros;
    per_row<typename Codes::weights, float> scales;

    template <class Entries>
    WAVEMMA_DEVICE explicit group_terms(const Entries& entries) {
      detail::unrolled<Entries::num_elements>([&](int i) WAVEMMA_LAMBDA {
        zeros.x[i] = detail::prepared_zero<T, Code>(static_cast<int32_t>(entries.x[i]) >> 16);
        scales.x[i] =
            wavemma::convert<float>(detail::bit_cast<Scale>(static_cast<uint16_t>(entries.x[i])));
      });
    }
  };

 public:
  static constexpr int teams = Shape::persistent ? slicing(Shape::shape).teams : 1;

  /// All of a job's steps, so that the loop has no choice to make.
  template <class Stages, class Source>
  WAVEMMA_DEVICE void add_job(Stages& stages, const Source& b, const job& j) {
    const int size = b.weights.group.value();
    // Whether a slice lies in one group, which has the same place in every stage.
    const bool whole =
        size >= b.weights.end || size % Shape::k == 0 || (size % 128 == 0 && Shape::k % size == 0);
    if constexpr (Shape::persistent) {
      if (WAVEMMA_LIKELY(whole)) {
        add_in_halves(stages, b.weights.side_at(128 * slice()), j);
      } else {
        add_in_quarters(stages, b.weights, j);
      }
    } else if (WAVEMMA_LIKELY(whole)) {
      add_fetched<128>(stages, b, j);
    } else {
      add_fetched<32>(stages, b, j);
    }
    sums_ *= 1 / code_unit<T>;
  }

  using transposed_type = as_stored<sums_of<128>>;
  [[nodiscard]] WAVEMMA_DEVICE auto transposed() const {
    return detail::bit_cast<transposed_type>(sums_);
  }
  /// Its block, if the waves that have the same channels lay their `transposed` sums side by side.
  [[nodiscard]] WAVEMMA_DEVICE coord place() const {
    return {block(), static_cast<int>(wave_ / across)};
  }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return 0; }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return block() * lines; }

  WAVEMMA_DEVICE auto& wait() {
    using order = typename traits_of<transposed_type>::order;
    result_ = detail::rearranged<result_type, transposed_layout<order>>(detail::values_of(sums_));
    return result_;
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE int slice() const { return wave_ / across % slices; }
  [[nodiscard]] WAVEMMA_DEVICE int block() const {
    return across == waves ? wave_ : wave_ % across;
  }

  /// The scales and zeros are a stage's third tile.
  template <int K, class Stages>
  [[nodiscard]] WAVEMMA_DEVICE entries_of<K> entries_in(const Stages& stages, int group) const {
    entries_of<K> entries;
    wavemma::load_matrix_sync(entries,
                              stages.template tile<2>().transposed().block(block(), group));
    return entries;
  }

  /// Calls `use` with each of the team's steps.
  template <class Stages, class Use>
  WAVEMMA_DEVICE void for_own_steps(Stages& stages, const job& j, Use use) const {
    wait_for_earlier_kernels();
    WAVEMMA_NO_UNROLL
    for (int i = teams == 1 ? 0 : wave_ / (across * slices); i < j.steps; i += teams) {
      stages.wait();
      use(j.first_step + i);
      if constexpr (Stages::uses_tma) stages.release();
    }
  }

  /// The first half starts sooner than a whole slice would.
  template <class Stages>
  WAVEMMA_DEVICE void add_in_halves(Stages& stages, int group, const job& j) {
    using halves = codes_of<64>;
    const placed_block<typename halves::inputs_type, turned<Stages, 0>> inputs_at({2 * slice(), 0});
    const placed_block<typename halves::codes_type, turned<Stages, 1>> codes_at(
        {block(), 2 * slice()});
    const placed_block<entries_of<64>, turned<Stages, 2>> entries_at({block(), group});
    for_own_steps(stages, j, [&](int /*step*/) WAVEMMA_LAMBDA {
      entries_of<64> entries;
      array<typename halves::codes_type, 2> codes;
      array<typename halves::inputs_type, 2> inputs;
      entries_at.load(entries, stages.template tile<2>().transposed());
      codes_at.load(codes[0], stages.template tile<1>().transposed());
      inputs_at.load(inputs[0], stages.template tile<0>().transposed());
      codes_at.template load<0, 1>(codes[1], stages.template tile<1>().transposed());
      inputs_at.template load<1, 0>(inputs[1], stages.template tile<0>().transposed());
      const group_terms<halves> terms(entries);
      typename halves::sums_type part{};
      detail::unrolled<2>([&](int half) WAVEMMA_LAMBDA {
        halves::add(part, codes[half], terms.zeros, inputs[half]);
      });
      add_scaled(part, terms);
    });
  }

  template <class Stages, class Format>
  WAVEMMA_DEVICE void add_in_quarters(Stages& stages, const Format& weights, const job& j) {
    for_own_steps(stages, j, [&](int step) WAVEMMA_LAMBDA {
      const int k = step * Shape::k;
      WAVEMMA_NO_UNROLL
      for (int i = 4 * slice(); i < 4 * (slice() + 1); ++i) {
        add_part(codes_of<32>{}, stages, i,
                 entries_in<32>(stages, weights.side_at(k + (32 * i)) - weights.side_at(k)));
      }
    });
  }

  /// Where waves start their own copies, a third one costs a tenth of a step. So each lane reads
  /// its scales and zeros into registers, a step ahead.
  template <int K, class Stages, class Source>
  WAVEMMA_DEVICE void add_fetched(Stages& stages, const Source& b, const job& j) {
    static_assert(slices == 1);
    const matrix_view<const uint32_t> side = b.side.from(0, j.col, 0);
    const codes_of<K> codes;
    entries_of<K> offsets;
    wavemma::for_each_element(offsets, [&](uint32_t& offset, int line, int /*col*/) WAVEMMA_LAMBDA {
      offset = 4 * ((block() * lines) + line);
    });
    array<entries_of<K>, 128 / K> next;
    const auto fetch = [&](int step) WAVEMMA_LAMBDA {
      detail::unrolled<128 / K>([&](int i) WAVEMMA_LAMBDA {
        const int row = b.weights.side_at((128 * step) + (K * i));
        const uint32_t limit = row < side.rows ? 4 * lesser(side.cols, Shape::n) : 0;
        next[i] = wavemma::map_elements(
            [&](uint32_t offset) WAVEMMA_LAMBDA {
              return detail::read_below<uint32_t>(side.data + (row * side.ld), offset, limit);
            },
            offsets);
      });
    };
    int step = j.first_step;
    const auto add_step = [&]() WAVEMMA_LAMBDA {
      auto entries = next;
      // Or clang would wait for these after the next copies have started, and so for those too.
      detail::unrolled<128 / K>([&](int i) WAVEMMA_LAMBDA { detail::keep_apart(entries[i].x); });
      // Starting the copies takes scalar instructions, which run beside other waves' unpacking.
      set_urgent<true>();
      stages.wait();
      fetch(++step);
      set_urgent<false>();
      detail::unrolled<128 / K>([&](int i) WAVEMMA_LAMBDA {
        add_part(codes, stages, i, entries[i]);
        // Parts that overlapped would take too many registers.
        if constexpr (K < 128) {
          detail::keep_apart(sums_.x);
          overlap_arithmetic<0, 0>();
        }
      });
      return step < j.first_step + j.steps;
    };
    fetch(step);
    // With two steps in a round, each has its stage at a fixed address.
    constexpr bool twice = K == 128 && Shape::stages == 2;
    if (j.steps == 0) return;
    WAVEMMA_NO_UNROLL
    while (add_step() && (!twice || add_step())) {
    }
  }

  /// Adds part `index` of the stage, which lies in one group.
  template <class Codes, class Stages, class Entries>
  WAVEMMA_DEVICE void add_part(const Codes& codes, const Stages& stages, int index,
                               const Entries& entries) {
    const group_terms<Codes> terms(entries);
    add_scaled(codes.multiply(stages.template tile<1>().transposed().block(block(), index),
                              terms.zeros, stages.template tile<0>(), index),
               terms);
  }

  template <class Part, class Terms>
  WAVEMMA_DEVICE void add_scaled(Part part, const Terms& terms) {
    part *= wavemma::fragment_cast<per_row<Part>>(terms.scales);
    sums_ += wavemma::fragment_cast<sums_of<128>>(part);
  }

  uint32_t wave_ = uniform_wave_index();
  sums_of<128> sums_{};
  result_type result_;
};

}  // namespace wavemma::detail
