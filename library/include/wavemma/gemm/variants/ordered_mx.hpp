// The MX product of staggered waves. In the given scales, each row takes a line of the cache in
// every step. So a kernel first stores them as the waves' registers will hold them.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// One operand of a wave's product, in steps of K that have two halves.
template <class Use, class T, int K>
struct mx_part {
  static constexpr bool is_a = is_same<Use, matrix_a>;
  static constexpr int lines = is_a ? 64 : 128;
  /// Of a step's scales, for all lanes.
  static constexpr int bytes = lines * K / 32;
  using half = fragment<Use, 64, 128, K / 2, T>;
  using scales = array<block_scales<half>, 2>;
  /// A lane's scales are stored in runs that are as long for A as for B, and so have one offset.
  using run = array<uint32_t, K / 128>;
  static constexpr int runs = lines / 64;

  /// Half `index` of part `part`, in a tile that has a row for each line.
  template <class Tile>
  WAVEMMA_DEVICE static auto block(const Tile& tile, int part, int index) {
    if constexpr (is_a) {
      return tile.block(part, index);
    } else {
      return tile.transposed().block(index, part);
    }
  }
};

/// An operand's scales, and their copy: a `mx_part`'s for each step, and then the next part's.
struct mx_scales {
  matrix_view<const scale8_t> given;
  int steps = 0;
  char* ordered = nullptr;

  /// Tiles have 256 lines, and all their waves read scales.
  [[nodiscard]] WAVEMMA_CONSTEXPR int lines() const { return round_up(given.rows, 256); }

  template <class Part>
  [[nodiscard]] WAVEMMA_DEVICE char* at(int line, int step) const {
    return ordered + (((size_t{1} * (line / Part::lines) * steps) + step) * Part::bytes);
  }
};

/// A wave orders so many scales of each of a part's lines.
inline constexpr int mx_run = 32;

template <class Part>
WAVEMMA_CONSTEXPR int waves_to_order(const mx_scales& scales) {
  return scales.lines() / Part::lines * ceil_div(scales.given.cols, mx_run);
}

template <class Part>
WAVEMMA_DEVICE void order_mx(const mx_scales& scales, int wave) {
  using tile = shared_tile<scale8_t, Part::lines, mx_run>;
  constexpr int steps = mx_run * Part::lines / Part::bytes;
  const int across = ceil_div(scales.given.cols, mx_run);
  const int line = wave / across * Part::lines;
  const int first = wave % across * steps;
  auto& staged = wavemma::dynamic_shared<tile>();
  tile_copy<64, tile> copy;
  copy.start(staged, scales.given.from(line, wave % across * mx_run));
  copy.wait();
  for (int step = 0; step < lesser(steps, scales.steps - first); ++step) {
    typename Part::scales found;
    detail::unrolled<2>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(found[i], Part::block(staged, 0, (2 * step) + i));
    });
    const auto runs = detail::bit_cast<array<typename Part::run, Part::runs>>(found);
    detail::unrolled<Part::runs>([&](int i) WAVEMMA_LAMBDA {
      char* const to = scales.at<Part>(line, first + step);
      detail::write_run(to + (((64 * i) + lane_id()) * sizeof(runs[i])), runs[i]);
    });
  }
}

template <class A, class B, int K>
__global__ void __launch_bounds__(64)
    order_mx_kernel([[maybe_unused]] mx_scales a, [[maybe_unused]] mx_scales b) {
  if constexpr (is_device_pass && this_target().is(family::gfx950)) {
    const int wave = static_cast<int>(workgroup_index());
    const int of_a = waves_to_order<mx_part<matrix_a, A, K>>(a);
    if (wave < of_a) {
      detail::order_mx<mx_part<matrix_a, A, K>>(a, wave);
    } else {
      detail::order_mx<mx_part<matrix_b, B, K>>(b, wave - of_a);
    }
  }
}

/// Reads a wave's operand from the stages, and its scales from their copy, a step ahead.
template <class Part>
class mx_reader {
 public:
  WAVEMMA_DEVICE void aim(const mx_scales& scales, int line, int step) {
    next_ = scales.at<Part>(line, step);
    fetch(step < scales.steps);
  }

  /// `part` counts the tile's parts.
  template <class Tile>
  WAVEMMA_DEVICE void read(const Tile& tile, int part) {
    detail::unrolled<2>([&](int i) WAVEMMA_LAMBDA {
      wavemma::load_matrix_sync(halves_[i], Part::block(tile, part, i));
    });
  }

  /// Takes the scales that were fetched.
  WAVEMMA_DEVICE void take() {
    now_ = coming_;
    // Or clang would wait for them after the next copies have started, and so for those too.
    detail::unrolled<Part::runs>([&](int i) WAVEMMA_LAMBDA { detail::keep_apart(now_[i].items); });
  }

  [[nodiscard]] WAVEMMA_DEVICE const auto& half(int i) const { return halves_[i]; }
  [[nodiscard]] WAVEMMA_DEVICE auto scales(int i) const {
    return detail::bit_cast<typename Part::scales>(now_)[i];
  }

  WAVEMMA_DEVICE void fetch(bool exists) {
    detail::unrolled<Part::runs>([&](int i) WAVEMMA_LAMBDA {
      coming_[i] = detail::read_below<run>(next_, ((64 * i) + lane_id()) * sizeof(run),
                                           exists ? Part::bytes : 0);
    });
    next_ = static_cast<const char*>(wave_uniform(next_ + Part::bytes));
  }

 private:
  using run = typename Part::run;

  const char* next_ = nullptr;
  array<typename Part::half, 2> halves_;
  array<run, Part::runs> now_{};
  array<run, Part::runs> coming_{};
};

/// Eight waves in two columns.
template <class PartA, class PartB>
class ordered_mx_product {
 public:
  WAVEMMA_DEVICE void find_scales(const mx_scales& a, const mx_scales& b, const job& j) {
    a_.aim(a, j.row + row(), j.first_step);
    b_.aim(b, j.col + col(), j.first_step);
  }

  template <class Stages, class SourceA, class SourceB>
  WAVEMMA_DEVICE void add(Stages& stages, const SourceA& a, const SourceB& /*b*/, const job& /*j*/,
                          int step) {
    a_.read(stages.template tile<0>(), wave_ / 2);
    b_.read(stages.template tile<1>(), wave_ % 2);
    overlap_arithmetic<0, 0>();
    a_.take();
    b_.take();
    const auto fetch = [&]() WAVEMMA_LAMBDA {
      a_.fetch(step + 1 < a.scales.steps);
      b_.fetch(step + 1 < a.scales.steps);
    };
    // The scales of a long step would take the registers that the copies need.
    constexpr bool early = traits_of<typename PartA::half>::k == 64;
    if constexpr (early) fetch();
    stages.release();
    stages.in_turn([&]() WAVEMMA_LAMBDA {
      if constexpr (!early) fetch();
      detail::unrolled<2>([&](int i) WAVEMMA_LAMBDA {
        if (i == 1) stages.half_turn(call_site::here());
        wavemma::mma_sync(sums_, a_.half(i), a_.scales(i), b_.half(i), b_.scales(i), sums_);
      });
    });
    stages.end_turn(call_site::here());
  }

  WAVEMMA_DEVICE auto& wait() { return sums_; }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return wave_ / 2 * PartA::lines; }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return wave_ % 2 * PartB::lines; }

 private:
  mx_reader<PartA> a_;
  mx_reader<PartB> b_;
  fragment<accumulator, PartA::lines, PartB::lines, traits_of<typename PartA::half>::k, float>
      sums_{};
  uint32_t wave_ = wave_index();
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
