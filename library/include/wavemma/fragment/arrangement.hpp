// Which layout a fragment has, from its use, shape, format and policy.
#pragma once

#include <wavemma/fragment/tags.hpp>
#include <wavemma/layout/indexing.hpp>
#include <wavemma/numeric/format.hpp>
#include <wavemma/target/tilings.hpp>

namespace wavemma::detail {

/// An M x N product as the hardware does it: `first` rows of one operand by `second` of the other.
struct tiled_product {
  bool swapped = false;
  tiling tile;
  int first = 0;
  int second = 0;
};

/// The same tiles, with K shared among lanes that would otherwise repeat one another.
WAVEMMA_CONSTEXPR tiled_product without_copies(tiled_product p) {
  const digits own = moving(p.tile.operand_lanes);
  p.tile.operand_lanes = own + cols(1, p.tile.operand_lanes.size() / own.size());
  return p;
}

WAVEMMA_CONSTEXPR tiled_product tile_product(target t, int m, int n, bool f64) {
  const bool swapped = swaps_operands(t, m, n);
  const int side = tile_side(t, m, n, f64);
  return {swapped, tiling_of(t, side, f64), round_up(swapped ? n : m, side),
          round_up(swapped ? m : n, side)};
}

/// The hardware's first or second operand, as rows x K.
WAVEMMA_CONSTEXPR layout order_of_operand(const tiled_product& p, bool first, int depth, int run,
                                          int unit) {
  const int height = first ? p.first : p.second;
  const int pair_after = first && p.tile.side == 8 ? greater(run, unit) : 0;
  return reorder_rows(operand_layout(p.tile, height, depth, run, pair_after), p.tile, height);
}

/// The sums, as first x second.
WAVEMMA_CONSTEXPR layout order_of_sums(const tiled_product& p) {
  const layout by_rows =
      reorder_rows(accumulator_layout(p.tile, p.first, p.second), p.tile, p.first);
  return transposed(reorder_rows(transposed(by_rows), p.tile, p.second));
}

/// A lane's share of K fills whole registers; the rest is padding.
WAVEMMA_CONSTEXPR int k_depth(const tiled_product& p, int k, format f) {
  return round_up(ceil_div(k, k_shares(p.tile)), granule(f));
}

namespace exposed {
/// The policy of an operand whose K is in the order of a sparse instruction's values.
struct sparse_k {};
/// NVIDIA reads 16 columns of f64 from a swizzled tile without bank conflicts only in this order.
struct halved_k {};
/// A lane has whole words of 4-bit codes. NVIDIA's has two adjacent ones, or banks would conflict.
struct word_k {};
}  // namespace exposed

/// How many of a lane's `depth` elements of K are adjacent.
template <class Policy>
WAVEMMA_CONSTEXPR int k_run(target t, int depth, format f) {
  const int longest = is_same<Policy, wide_k>     ? wide_k_run(bits_of(f))
                      : is_same<Policy, halved_k> ? in_halves
                      : is_same<Policy, word_k>   ? (t.is_nvidia() ? 16 : 8)
                      : is_same<Policy, sparse_k> ? sparse_k_run(t, bits_of(f))
                      : is_same<Policy, chained_k> && !is_packed(f)
                          ? (t.has_nvidia_layouts() ? 2 : 8)
                          : native_k_run(t, bits_of(f));
  return lesser(lowest_bit(depth), longest);
}

// The same as types, for the target being compiled for.

template <int M, int N, bool F64>
struct geometry {
  static constexpr tiled_product value = tile_product(this_target(), M, N, F64);
  static constexpr bool swapped = value.swapped;
  static constexpr int side = value.tile.side;
  static constexpr int shares = k_shares(value.tile);
  static constexpr int first = value.first;
  static constexpr int second = value.second;
};

namespace exposed {
/// rocWMMA's policy: no two lanes hold the same element of an operand.
struct distinct_lanes {};
/// nvcuda::wmma's: `x` has at least as many slots as NVIDIA's. The others repeat the first ones.
struct wmma_slots {};
}  // namespace exposed

template <class Geometry>
struct distinct_geometry {
  static constexpr tiled_product value = without_copies(Geometry::value);
};

/// The geometry in which a fragment holds an operand. `mma_sync` moves it to the instruction's.
template <class Geometry, class Policy>
using held_geometry = conditional<is_same<Policy, distinct_lanes> && Geometry::shares == 1,
                                  distinct_geometry<Geometry>, Geometry>;

template <class Geometry, bool First, int Depth, int Run, int Granule>
struct operand_order {
  static constexpr int depth = Depth;
  static constexpr int run = Run;
  static constexpr layout value = order_of_operand(Geometry::value, First, Depth, Run, Granule);
};

template <class Geometry>
struct sum_order {
  static constexpr layout value = order_of_sums(Geometry::value);
};

template <class Geometry, bool First, int K, format F, class Policy,
          int Depth = k_depth(Geometry::value, K, F)>
using operand_order_for =
    operand_order<Geometry, First, Depth, k_run<Policy>(this_target(), Depth, F), granule(F)>;

/// K elements of its own row for each lane.
template <int K>
struct row_per_lane {
  static constexpr layout value{cols(1, K), rows(1, lane_count)};
};

/// Has the `height` and `width` of the matrix, and its `order`, which may add padding to both.
template <class Use, int M, int N, int K, format F, class Policy>
struct arrangement;

template <int M, int N, int K, format F, class Policy>
struct arrangement<matrix_a, M, N, K, F, Policy> {
  using product = geometry<M, N, F == format::f64>;
  using operand = operand_order_for<product, !product::swapped, K, F, Policy>;
  using held = operand_order_for<held_geometry<product, Policy>, !product::swapped, K, F, Policy>;
  using order = held;
  static constexpr int height = M;
  static constexpr int width = K;
};

template <int M, int N, int K, format F, class Policy>
struct arrangement<matrix_b, M, N, K, F, Policy> {
  using product = geometry<M, N, F == format::f64>;
  using operand = operand_order_for<product, product::swapped, K, F, Policy>;
  using tiled = operand_order_for<held_geometry<product, Policy>, product::swapped, K, F, Policy>;
  // rocWMMA programs view any K registers as a B of this shape, so it must not be padded.
  static constexpr bool is_file = is_same<Policy, distinct_lanes> && M == 1 && N == lane_count &&
                                  K == lowest_bit(K) && K % granule(F) == 0;
  using held = conditional<is_file && tiled::value.element.size() != K, row_per_lane<K>, tiled>;
  using order = transposed_layout<held>;
  static constexpr int height = K;
  static constexpr int width = N;
};

template <int M, int N, int K, format F, class Policy>
struct arrangement<accumulator, M, N, K, F, Policy> {
  using product = geometry<M, N, F == format::f64>;
  using order = transposed_if<sum_order<product>, product::swapped>;
  static constexpr int height = M;
  static constexpr int width = N;
};

namespace exposed {
/// The use of a fragment that has a scale for every 32 elements along an operand's K.
template <class Operand>
struct scales_of {};
}  // namespace exposed

inline constexpr int scale_block = 32;

template <class Operand, int M, int N, int K, format F, class Policy>
struct arrangement<scales_of<Operand>, M, N, K, F, Policy> {
  static constexpr bool is_a = is_same<Operand, matrix_a>;
  static constexpr int blocks = ceil_div(K, scale_block);
  using product = geometry<M, N, false>;
  using operand =
      operand_order<product, is_a != product::swapped, ceil_div(blocks, product::shares), 1, 1>;
  using order = transposed_if<operand, !is_a>;
  static constexpr int height = is_a ? M : blocks;
  static constexpr int width = is_a ? blocks : N;
};

/// `Layout` with one axis dropped: the lanes that differed only along it repeat one another.
template <class Layout, bool KeepRows>
struct projected_layout {
  static constexpr coord kept = KeepRows ? coord{1, 0} : coord{0, 1};
  static constexpr layout value{moving(scaled(Layout::value.element, kept)),
                                scaled(Layout::value.lane, kept)};
};

namespace exposed {
/// The use of a fragment that has a value for each row, or each column, of another.
template <class Parent, bool PerRow>
struct lines_of {};
}  // namespace exposed

template <class Parent, bool PerRow, int M, int N, int K, format F, class Policy>
struct arrangement<lines_of<Parent, PerRow>, M, N, K, F, Policy> {
  using parent = typename Parent::veiled;
  using order = projected_layout<typename parent::order, PerRow>;
  static constexpr int height = PerRow ? parent::height : 1;
  static constexpr int width = PerRow ? 1 : parent::width;
};

/// `Layout` with each `Run` of adjacent columns as one: the lanes that shared a run repeat it.
template <class Layout, int Run>
struct condensed_layout {
  WAVEMMA_CONSTEXPR static digits in_runs(digits all) {
    for (int i = 0; i < all.count; ++i) all[i].step.col /= Run;
    return all;
  }
  static constexpr layout value{moving(in_runs(Layout::value.element)),
                                in_runs(Layout::value.lane)};
};

namespace exposed {
/// The use of a fragment that has a value for every `Run` elements along an operand's K.
template <class Operand, int Run>
struct runs_of {};
}  // namespace exposed

template <class Operand, int Run, int M, int N, int K, format F, class Policy>
struct arrangement<runs_of<Operand, Run>, M, N, K, F, Policy> {
  static_assert(K % Run == 0, "words_of: K must fill whole words.");
  static constexpr bool is_a = is_same<typename Operand::veiled::use, matrix_a>;
  using order = transposed_if<condensed_layout<typename Operand::veiled::whole::held, Run>, !is_a>;
  static constexpr int height = is_a ? M : K / Run;
  static constexpr int width = is_a ? K / Run : N;
};

/// A row-major tile of format F, dealt out to `Threads` threads in runs of 16 bytes. With `ToAll`,
/// the runs are shorter if threads would otherwise repeat each other.
template <int Height, int Width, format F, int Threads, bool AdjacentRows, bool ToAll = false>
struct dealt_layout {
  static constexpr int each = greater(lowest_bit(Height * Width) / lowest_bit(Threads), 1);
  static constexpr int widest = wide_k_run(bits_of(F));
  static constexpr layout value =
      coalesced_layout(Height, Width, Threads, ToAll ? lesser(each, widest) : widest, AdjacentRows);
};

namespace exposed {
/// The policy of a fragment that the waves of a `Team` share, dealt out for memory in `Order`.
/// A team has `waves`, and the calling wave's `index()` among them, or -1 if it takes no part.
/// With `deals_to_all`, a program may sum `x` over the team: a lane that is left over loads zeros.
template <class Team, class Order>
struct shared_by {};
}  // namespace exposed

template <class Whole, format F, class Policy>
struct shared_arrangement : Whole {};

namespace exposed {
/// The policy that numbers NVIDIA's rows anew, so that a lane has adjacent ones and loads a
/// col_major matrix wide. A product of an A with such rows has them too.
struct adjacent_rows {};
}  // namespace exposed

template <class Whole, format F>
struct shared_arrangement<Whole, F, adjacent_rows> : Whole {
  struct order {
    static constexpr layout value =
        with_rows_in(Whole::order::value, rows(8, lowest_bit(Whole::height)) + rows(1, 8));
  };
};

template <class Whole, format F, class Team, class Order>
struct shared_arrangement<Whole, F, shared_by<Team, Order>> {
  static constexpr int height = Whole::height;
  static constexpr int width = Whole::width;
  static constexpr bool by_cols = is_same<Order, col_major>;
  using order = transposed_if<dealt_layout<by_cols ? width : height, by_cols ? height : width, F,
                                           Team::waves * lane_count, true, Team::deals_to_all>,
                              by_cols>;
};

}  // namespace wavemma::detail
