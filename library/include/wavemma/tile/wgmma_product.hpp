// One wave's share of a product of tiles, by wgmma. Four waves multiply 64 lines of one operand,
// the first, by up to 256 of the other. The first is A, or with few rows B, to give the transpose.
#pragma once

#include <wavemma/fragment/sparse_mma.hpp>
#include <wavemma/tile/shared_tile.hpp>

namespace wavemma::detail {

/// A tile as wgmma reads it. `IsB` says that its rows, not its columns, are K.
template <class Tile, bool IsB>
struct wgmma_operand {
  using addresses = tile_access::addresses<Tile>;
  static constexpr format element_format = format_of<typename Tile::element_type>;
  static constexpr int size = sizeof(typename Tile::element_type);
  static constexpr bool strided = by_cols<Tile> != IsB;
  static constexpr bool possible =
      addresses::pitch == 128 && addresses::height % 8 == 0 && (!strided || size == 2);
  /// An instruction starts at a multiple of this many lines.
  static constexpr int line_step = strided ? 64 : 8;

  /// From row `line` of A (column, of B) and from `k` on.
  WAVEMMA_DEVICE static shared_operand at(const Tile& tile, int line, int k) {
    const coord first = strided ? coord{k, line} : coord{line, k};
    // The hardware swizzles the addresses that it makes from this one.
    const uint32_t offset = addresses::panel(first) + (first.row * 128) + (first.col * size % 128);
    return {tile_access::data(tile), offset, addresses::panel_bytes};
  }
};

/// How groups of four waves share an M x N product.
template <int Threads, class TileA, class TileB, bool WholeRows>
struct wgmma_split {
  static constexpr bool swapped = TileA::num_rows < 64 && !WholeRows;
  using a = wgmma_operand<TileA, false>;
  using b = wgmma_operand<TileB, true>;
  using first = conditional<swapped, b, a>;
  using second = conditional<swapped, a, b>;
  static constexpr int first_lines = swapped ? TileB::num_cols : TileA::num_rows;
  static constexpr int second_lines = swapped ? TileA::num_rows : TileB::num_cols;
  static constexpr int groups_down = greater(first_lines / 64, 1);
  static constexpr int groups_across = greater(Threads / 128 / groups_down, 1);
  /// Lines of the second operand for each group.
  static constexpr int width = second_lines / groups_across;

  static constexpr bool possible =
      wgmma_row_for<first::element_format, second::element_format>::value >= 0 &&
      Threads == 2 * first_lines * groups_across && first_lines % 64 == 0 &&
      (!WholeRows || groups_across == 1) && width * groups_across == second_lines &&
      width % second::line_step == 0 && width <= 256 && TileA::num_cols * a::size % 32 == 0 &&
      second::possible && (first::possible || !swapped);
};

template <class Split, class TileA, class TileB>
class wgmma_product {
  using first = typename Split::first;
  using second = typename Split::second;
  using sum = accumulator_t<typename TileA::element_type>;
  static constexpr int k = TileA::num_cols;
  static constexpr int k_step = 32 / first::size;
  static constexpr int width = Split::width;
  static constexpr int side = lesser(lowest_bit(width), 128);
  // wgmma keeps only 14 bits of a sum of 8-bit floats, so each tile's is added to the total apart.
  static constexpr bool promotes = first::size == 1 && is_float(first::element_format);

 public:
  using running = fragment<accumulator, 16, width, k_step, sum>;
  using part = conditional<Split::swapped, transposed_t<running>, running>;
  using piece = fragment<accumulator, 16, side, k_step, sum>;
  static constexpr bool runs_on = !promotes;
  static constexpr bool has_pieces = !Split::swapped && first::possible && width % 32 == 0;

  WAVEMMA_DEVICE static part to_part(const running& sums) { return wavemma::transpose(sums); }
  WAVEMMA_DEVICE static running to_running(const part& sums) { return wavemma::transpose(sums); }

  /// Starts one group of instructions. Its arguments are those of `wave_product::add`. `Anew` has
  /// it replace the sums.
  template <bool Anew = false, class A>
  WAVEMMA_DEVICE void add(running& sums, const A& a, const TileB& b, coord origin) {
    check::multiplies("wgmma", true);
    if constexpr (Split::swapped) {
      add_lines<Anew>(sums, b, a, transposed(origin));
    } else if constexpr (is_fragment<A> || first::possible) {
      add_lines<Anew>(sums, a, b, origin);
    } else {
      wait_for_wgmma<0>();
      wavemma::load_matrix_sync(own_a_, a.block(origin.row / 16, 0));
      add_lines<Anew>(sums, own_a_, b, origin);
    }
  }

  /// The same for a sparse A that `is_native`, if one instruction spans the product.
  template <class A>
  WAVEMMA_DEVICE void add_sparse(running& sums, const sparse_fragment<A>& a, const TileB& b) {
    constexpr int steps = k / k_step / 2;
    check::multiplies("wgmma", true);
    array<uint32_t, steps> indices;
    detail::unrolled<steps>(
        [&](int i) WAVEMMA_LAMBDA { indices[i] = detail::instruction_indices(a, i * k_step); });
    detail::pin_sums<steps>(&indices[0]);
    begin_wgmma();
    detail::unrolled<steps>([&](int i) WAVEMMA_LAMBDA {
      detail::start_sparse_wgmma<width, first::element_format, second::strided>(
          &sums.x[0], &a.values.x[4 * i], indices[i], second::at(b, 0, 2 * i * k_step));
    });
    commit_wgmma();
  }

  /// Adds the product in pieces that pass through `change`, and releases the stage. Narrower pieces
  /// could overlap, but would read A more often, and shared memory has no time to spare.
  template <class Change, class Prepare, class Stages>
  WAVEMMA_DEVICE static void add_changed(running& sums, const TileA& a, const TileB& b,
                                         coord origin, Change& change, Prepare& prepare,
                                         Stages& stages, call_site site) {
    piece fresh;
    detail::for_each_constant<width / side>([&](auto index) WAVEMMA_LAMBDA {
      constexpr int col = decltype(index)::value * side;
      start_piece(fresh, a, b, {origin.row, origin.col + col}, col > 0);
      if constexpr (col == 0) WAVEMMA_INLINED prepare();
      wait_for_piece(fresh);
      if constexpr (col + side == width) stages.release(site);
      auto changed = fresh;
      WAVEMMA_INLINED change(changed, constant<0>{}, constant<col>{});
      add_piece(sums, changed, col);
    });
  }

  /// `follows` says that `fresh` has held another.
  WAVEMMA_DEVICE static void start_piece(piece& fresh, const TileA& a, const TileB& b, coord origin,
                                         bool follows) {
    check::multiplies("wgmma", true);
    // That is never so. But if ptxas knew, it would give each piece registers of its own, and
    // spill.
    const bool continues = follows && cluster_size() == 0;
    begin_wgmma();
    start<side>(&fresh.x[0], a, b, {origin.row / 64 * 64, origin.col}, continues);
    commit_wgmma();
  }

  WAVEMMA_DEVICE static void wait_for_piece(piece& fresh) {
    wait_for_wgmma<0>();
    detail::pin_sums<side / 2>(&fresh.x[0]);
  }

  WAVEMMA_DEVICE static void add_piece(running& sums, const piece& more, int col) {
    WAVEMMA_UNROLL
    for (int e = 0; e < side / 2; ++e) sums.x[(col / 2) + e] += more.x[e];
    detail::pin_sums<side / 2>(&sums.x[col / 2]);
  }

 private:
  template <int Count, class First, class Second>
  WAVEMMA_DEVICE static void multiply(sum* product, const First& x, const Second& y, coord lines) {
    begin_wgmma();
    start<Count>(product, x, y, lines, false);
    commit_wgmma();
    wait_for_wgmma<0>();
    detail::pin_sums<Count / 2>(product);
  }

  template <bool Anew, int Done = 0, class First, class Second>
  WAVEMMA_DEVICE static void add_lines(running& sums, const First& x, const Second& y,
                                       coord origin) {
    constexpr int count = wgmma_width(lesser(width - Done, promotes ? 128 : 256));
    constexpr bool last = Done + count == width;
    const coord lines{origin.row / 64 * 64, origin.col + Done};
    sum* const total = &sums.x[Done / 2];
    if constexpr (promotes) {
      array<sum, count / 2> fresh;
      multiply<count>(&fresh[0], x, y, lines);
      WAVEMMA_UNROLL
      for (int i = 0; i < count / 2; ++i) total[i] = Anew ? fresh[i] : total[i] + fresh[i];
    } else {
      if constexpr (Done == 0) begin_wgmma();
      start<count>(total, x, y, lines, !Anew);
      if constexpr (last) commit_wgmma();
    }
    if constexpr (!last) add_lines<Anew, Done + count>(sums, x, y, origin);
  }

  template <int Count, class First, class Second>
  WAVEMMA_DEVICE static void start(sum* sums, const First& x, const Second& y, coord lines,
                                   bool accumulate) {
    constexpr format fa = first::element_format;
    constexpr format fb = second::element_format;
    WAVEMMA_UNROLL
    for (int i = 0; i < k; i += k_step) {
      if constexpr (is_fragment<First>) {
        detail::start_wgmma<Count, fa, fb, second::strided>(
            sums, reinterpret_cast<const uint32_t*>(&x.x[0]) + (4 * i / k_step),
            second::at(y, lines.col, i), accumulate || i != 0);
      } else {
        detail::start_wgmma<Count, fa, fb, first::strided, second::strided>(
            sums, first::at(x, lines.row, i), second::at(y, lines.col, i), accumulate || i != 0);
      }
    }
  }

  /// An A that wgmma cannot read from its tile.
  conditional<first::possible, nothing,
              fragment<matrix_a, 16, width, k, typename TileA::element_type>>
      own_a_;
};

}  // namespace wavemma::detail
