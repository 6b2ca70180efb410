// A whole workgroup's product of two shared tiles. Each wave sums one block of it in a fragment.
#pragma once

#include <wavemma/fragment/mma.hpp>
#include <wavemma/fragment/wave.hpp>
#include <wavemma/tile/tile_stream.hpp>

namespace wavemma {
namespace detail {

/// Waves down the rows of an m x n product: the split that reads the least from shared memory and
/// leaves whole tiles. 0 if there is none.
WAVEMMA_CONSTEXPR int waves_down(int m, int n, int waves) {
  int best = 0;
  for (int down = 1; down <= waves; ++down) {
    const int across = waves / down;
    if (waves % down != 0 || m % (16 * down) != 0 || n % (16 * across) != 0) continue;
    if (best == 0 || (m / down) + (n / across) < (m / best) + (n * best / waves)) best = down;
  }
  return best;
}

/// How much of K a wave holds at once: whole instructions, and 16 bytes a lane where that is wide.
template <int M, int N, int K, format A, format B>
struct k_step {
  using shape = geometry<M, N, A == format::f64>;
  using way = route_for<shape, A, B, sum_format(A), K>;
  static constexpr int instruction =
      way::row < 0 ? 4 : instruction_table<>::rows[greater(way::row, 0)].k;
  static constexpr int wanted =
      greater(instruction, shape::shares* native_k_run(this_target(), bits_of(A)));
  static constexpr int value = K % wanted == 0 ? wanted : K;
  static constexpr int multiplies = shape::first /
                                    instruction_table<>::rows[greater(way::row, 0)].m *
                                    (shape::second / shape::side) * ceil_div(value, instruction);
  /// Emulation makes too much code to unroll.
  static constexpr bool is_long = !way::native;
};

/// A tile as the group multiply reads it. `IsB` says that its rows, not its columns, are K.
template <class Tile, bool IsB>
struct group_operand {
  using geometry = tile_access::geometry<Tile>;
  static constexpr format element_format = format_of<typename Tile::element_type>;
  static constexpr int size = sizeof(typename Tile::element_type);
  static constexpr bool strided = by_cols<Tile> != IsB;
  static constexpr bool possible =
      geometry::pitch == 128 && geometry::height % 8 == 0 && (!strided || size == 2);

  /// From row `line` of A (column, of B) and from `k` on.
  WAVEMMA_DEVICE static shared_operand at(const Tile& tile, int line, int k) {
    const coord first = strided ? coord{k, line} : coord{line, k};
    // The hardware swizzles the addresses that it makes from this one.
    const uint32_t offset = geometry::panel(first) + (first.row * 128) + (first.col * size % 128);
    return {tile_access::data(tile), offset, geometry::panel_bytes};
  }
};

}  // namespace detail

/// The sum of products of `TileA` (M x K) and `TileB` (K x N), held by a workgroup of `Threads`
/// threads, all of which call each function together.
///
/// On sm_90a it uses wgmma if `Threads` is 2 x M, a multiple of 128; N is 64, 128 or 256; the
/// tiles' rows are multiples of 128 bytes; and K is adjacent in both, or the elements are 16-bit.
template <int Threads, class TileA, class TileB>
class group_product {
  static constexpr int m = TileA::num_rows;
  static constexpr int n = TileB::num_cols;
  static constexpr int k = TileA::num_cols;
  static constexpr int waves = detail::greater(Threads / detail::lane_count, 1);
  static_assert(k == TileB::num_rows,
                "group_product: A's columns and B's rows must be the same K.");
  static_assert(
      Threads % 64 == 0 && detail::waves_down(m, n, Threads / 32) != 0,
      "group_product: use a multiple of 64 threads, and an M x N that splits into a block "
      "of whole 16 x 16 tiles for every 32 of them.");
  static_assert(!detail::mirrors_lanes || Threads < 0,
                "group_product: --warp32 does not support this. Build the kernel without it.");
  using type_a = typename TileA::element_type;
  using type_b = typename TileB::element_type;
  using operand_a = detail::group_operand<TileA, false>;
  using operand_b = detail::group_operand<TileB, true>;
  static constexpr bool bulk =
      detail::has_bulk_units && Threads % 128 == 0 && Threads == 2 * m &&
      (n == 64 || n == 128 || n == 256) && k * sizeof(type_a) % 32 == 0 && operand_a::possible &&
      operand_b::possible &&
      detail::has_group_mma(operand_a::element_format, operand_b::element_format);
  // wgmma keeps only 14 bits of a sum of 8-bit floats, so each tile's is added to the total apart.
  static constexpr bool promotes =
      sizeof(type_a) == 1 && detail::is_float(operand_a::element_format);
  // The first wgmma can ignore the sums, so they need no zeros.
  static constexpr bool starts_lazily = bulk && !promotes;
  static constexpr int down = bulk ? waves : detail::greater(detail::waves_down(m, n, waves), 1);
  static constexpr int wave_m = m / down;
  static constexpr int wave_n = n * down / waves;
  using step =
      detail::k_step<wave_m, wave_n, k, operand_a::element_format, operand_b::element_format>;

 public:
  /// One wave's block: an accumulator `fragment`. Its shape depends on the target.
  using part = fragment<accumulator, wave_m, wave_n, step::value, accumulator_t<type_a>>;

  /// Starts from zero.
  WAVEMMA_DEVICE group_product()
      : wave_(static_cast<uint32_t>(bulk ? detail::uniform_wave_index() : wave_id())) {
    if constexpr (!starts_lazily) fill_fragment(sums_, 0);
  }

  /// Adds a x b. The calling wave has finished with the tiles when this returns.
  WAVEMMA_DEVICE void add(const TileA& a, const TileB& b,
                          detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add", site);
    detail::check::team(Threads);
    if constexpr (bulk) detail::publish_to_bulk_units();
    add_now(a, b);
  }

  /// Adds the product of the first two tiles of a `tile_stream`'s current stage, as the last use of
  /// that stage. It may go on in the background.
  template <class Stages>
  WAVEMMA_DEVICE void add(Stages& stages, detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add", site);
    const TileA& a = stages.template tile<0>();
    const TileB& b = stages.template tile<1>();
    if constexpr (!Stages::holds_stages) {
      add(a, b);
    } else if constexpr (bulk && !promotes) {
      start(a, b);
      detail::wait_for_group_mma<1>();
      give_up_stage();
      reading_ = stages.hand_over();

    } else {
      add_now(a, b);
    }
  }

  /// Waits for every `add`, and gives the calling wave's block, to use until the next one.
  WAVEMMA_DEVICE part& wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::wait", site);
    if constexpr (bulk) {
      detail::wait_for_group_mma<0>();
      detail::pin_sums<part::num_elements>(&sums_.x[0]);
      give_up_stage();
      if (starts_lazily && !started_) fill_fragment(sums_, 0);
      started_ = true;
    }
    return sums_;
  }

  /// The row at which that block starts.
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return static_cast<int>(wave_ % down) * wave_m; }
  /// Its first column.
  [[nodiscard]] WAVEMMA_DEVICE int col() const {
    return static_cast<int>(wave_ / down % (waves / down)) * wave_n;
  }

 private:
  WAVEMMA_DEVICE void give_up_stage() {
    if (reading_ != 0) detail::arrive(reading_);
    reading_ = 0;
  }

  WAVEMMA_DEVICE void add_now(const TileA& a, const TileB& b) {
    if constexpr (bulk) {
      start(a, b);
      detail::wait_for_group_mma<0>();
    } else {
      add_by_fragments(a, b);
    }
  }

  WAVEMMA_DEVICE void add_by_fragments(const TileA& a, const TileB& b) {
    using part_a = fragment<matrix_a, wave_m, wave_n, step::value, type_a>;
    using part_b = fragment<matrix_b, wave_m, wave_n, step::value, type_b>;
    const auto add_step = [&](int i) WAVEMMA_LAMBDA {
      part_a from_a;
      part_b from_b;
      load_matrix_sync(from_a, a.block(row() / wave_m, i));
      load_matrix_sync(from_b, b.block(i, col() / wave_n));
      mma_sync(sums_, from_a, from_b, sums_);
    };
    if constexpr (step::is_long) {
      WAVEMMA_NO_UNROLL
      for (int i = 0; i < k / step::value; ++i) add_step(i);
    } else {
      // A transposing read takes half as much.
      constexpr int reads = detail::ceil_div(sizeof(part_a), operand_a::strided ? 8 : 16) +
                            detail::ceil_div(sizeof(part_b), operand_b::strided ? 8 : 16);
      detail::begin_multiplying();
      detail::unrolled<k / step::value>(add_step);
      detail::end_multiplying<k / step::value, reads, step::multiplies>();
    }
  }

  /// `Width` columns from `first` on.
  template <int Width, class Sum>
  WAVEMMA_DEVICE void start_columns(Sum* sums, const TileA& a, const TileB& b, int first,
                                    bool accumulate) const {
    constexpr int depth = 32 / sizeof(type_a);
    detail::check::multiplies("wgmma", true);
    detail::begin_group_mma();
    WAVEMMA_UNROLL
    for (int i = 0; i < k; i += depth) {
      detail::start_group_mma<Width, operand_a::element_format, operand_b::element_format,
                              operand_a::strided, operand_b::strided>(
          sums, operand_a::at(a, static_cast<int>(wave_ / 4) * 64, i), operand_b::at(b, first, i),
          accumulate || i != 0);
    }
    detail::commit_group_mma();
  }

  WAVEMMA_DEVICE void start(const TileA& a, const TileB& b) {
    if constexpr (promotes) {
      constexpr int width = detail::lesser(n, 128);
      WAVEMMA_UNROLL
      for (int first = 0; first < n; first += width) {
        float fresh[width / 2];
        start_columns<width>(&fresh[0], a, b, first, false);
        detail::wait_for_group_mma<0>();
        detail::pin_sums<width / 2>(&fresh[0]);
        WAVEMMA_UNROLL
        for (int i = 0; i < width / 2; ++i) sums_.x[(first / 2) + i] += fresh[i];
      }
    } else {
      start_columns<n>(&sums_.x[0], a, b, 0, started_);
      started_ = true;
    }
  }

  part sums_;
  uint32_t wave_;
  /// Where this lane arrives once the last multiply has finished with its stage, or 0.
  detail::barrier_address reading_ = 0;
  bool started_ = false;
};

}  // namespace wavemma
