// One wave's share of a product of tiles, by loads of fragments and `mma_sync`.
#pragma once

#include <wavemma/fragment/cast.hpp>
#include <wavemma/fragment/mma.hpp>
#include <wavemma/tile/shared_tile.hpp>

namespace wavemma::detail {

/// How much of K a wave holds at once: whole instructions, and 16 bytes a lane where that is wide.
template <int M, int N, int K, format A, format B, class Policy>
struct k_step {
  using shape = geometry<M, N, A == format::f64>;
  using way = route_for<shape, A, B, sum_format(A), K>;
  static constexpr int instruction =
      way::row < 0 ? 4 : instruction_table<>::rows[greater(way::row, 0)].k;
  static constexpr int wanted =
      is_same<Policy, halved_k>
          ? 16
          : greater(instruction, shape::shares* native_k_run(this_target(), bits_of(A)));
  static constexpr int value = K % wanted == 0 ? wanted : K;
  static constexpr int multiplies = shape::first /
                                    instruction_table<>::rows[greater(way::row, 0)].m *
                                    (shape::second / shape::side) * ceil_div(value, instruction);
};

/// An M x N block of the sums.
template <int M, int N, class TileA, class TileB>
class wave_product {
  using type_a = typename TileA::element_type;
  using type_b = typename TileB::element_type;
  static constexpr int k = TileA::num_cols;
  // Where f64 instructions multiply f32, the sums stay f64 from step to step.
  static constexpr bool widens = is_same<type_a, float> && this_target().has_fast_f64();
  using fed_a = conditional<widens, double, type_a>;
  using fed_b = conditional<widens, double, type_b>;
  using policy = conditional<is_same<type_a, double> && this_target().halves_f64_k() && k % 16 == 0,
                             halved_k, default_k>;
  using step = k_step<M, N, k, format_of<fed_a>, format_of<fed_b>, policy>;
  static constexpr int steps = k / step::value;
  using step_a = fragment<matrix_a, M, N, step::value, fed_a, void, policy>;
  using step_b = fragment<matrix_b, M, N, step::value, fed_b, void, policy>;
  /// A wave that has its operands goes ahead of those that copy, so the matrix unit stays busy. But
  /// f32 and f64 products take the vector unit too, and would leave the others no turn at it.
  static constexpr bool urgent = !is_same<type_a, float> && !is_same<type_a, double>;
  /// Emulation makes too much code to unroll.
  static constexpr bool unrolls = step::way::native;

 public:
  using part = fragment<accumulator, M, N, step::value, accumulator_t<type_a>>;
  using running = fragment<accumulator, M, N, step::value, accumulator_t<fed_a>>;
  /// Whether `add` returns before it has finished.
  static constexpr bool runs_on = false;
  static constexpr bool has_pieces = false;

  WAVEMMA_DEVICE static part to_part(const running& sums) { return fragment_cast<part>(sums); }
  WAVEMMA_DEVICE static running to_running(const part& sums) {
    return fragment_cast<running>(sums);
  }

  /// `origin` is the block's place. `a` is the tile, or the block's rows of it as a fragment.
  template <class A>
  WAVEMMA_DEVICE void add(running& sums, const A& a, const TileB& b, coord origin) const {
    const auto add_step = [&](int i) WAVEMMA_LAMBDA {
      const step_a from_a = read_a(a, origin, i);
      wavemma::mma_sync(sums, from_a, read_b(b, origin, i), sums);
    };
    if constexpr (unrolls || is_fragment<A>) {
      // A transposing read takes half as much.
      constexpr int reads =
          (is_fragment<A> ? 0 : ceil_div(sizeof(step_a), by_cols<TileA> ? 8 : 16)) +
          ceil_div(sizeof(step_b), by_cols<TileB> ? 16 : 8);
      // A wide step is read a piece ahead, as all of it would take too many registers.
      constexpr int pieces = reads >= 8 && reads % 4 == 0 && N >= 4 * M &&
                                     step::multiplies % greater(reads / 4, 1) == 0
                                 ? reads / 4
                                 : 1;
      if constexpr (!is_fragment<A>) set_urgent<urgent>();
      detail::unrolled<steps>(add_step);
      interleave<steps * pieces, reads / pieces, step::multiplies / pieces>();
      if constexpr (!is_fragment<A>) set_urgent<!urgent>();
    } else {
      WAVEMMA_NO_UNROLL
      for (int i = 0; i < steps; ++i) add_step(i);
    }
  }

  /// The same in two phases, with `between()` after the last read and before the first multiply,
  /// and `halfway()` among the multiplies.
  template <class Between, class Halfway>
  WAVEMMA_DEVICE void read_then_add(running& sums, const TileA& a, const TileB& b, coord origin,
                                    Between between, Halfway halfway) const {
    if constexpr (unrolls) {
      array<step_a, steps> from_a;
      array<step_b, steps> from_b;
      detail::unrolled<steps>([&](int i) WAVEMMA_LAMBDA {
        from_a[i] = read_a(a, origin, i);
        from_b[i] = read_b(b, origin, i);
      });
      between();
      set_urgent<urgent>();
      detail::unrolled<steps>([&](int i) WAVEMMA_LAMBDA {
        if (i == steps / 2) halfway();
        wavemma::mma_sync(sums, from_a[i], from_b[i], sums);
      });
      set_urgent<!urgent>();
    } else {
      add(sums, a, b, origin);
      between();
    }
  }

 private:
  template <class Operand, class Block>
  WAVEMMA_DEVICE static void read(Operand& operand, const Block& block) {
    wavemma::load_matrix_sync(operand, block);
    detail::keep_whole(operand.x);
  }

  template <class A>
  WAVEMMA_DEVICE static step_a read_a(const A& a, [[maybe_unused]] coord origin, int i) {
    if constexpr (is_fragment<A>) {
      using own = fragment<matrix_a, M, N, step::value, type_a>;
      return fragment_cast<step_a>(detail::part_of<own>(a, {0, i * step::value}));
    } else {
      step_a result;
      read(result, a.block(origin.row / M, i));
      return result;
    }
  }

  WAVEMMA_DEVICE static step_b read_b(const TileB& b, coord origin, int i) {
    step_b result;
    read(result, b.block(i, origin.col / N));
    return result;
  }
};

}  // namespace wavemma::detail
