// A whole workgroup's product of two tiles. Each wave sums one block of it in a fragment.
#pragma once

#include <wavemma/fragment/sparse_mma.hpp>
#include <wavemma/tile/wave_product.hpp>
#include <wavemma/tile/wgmma_product.hpp>

namespace wavemma {

/// How a `group_product` deals its sums to the waves.
enum class split : uint8_t {
  /// In the blocks that need the fewest reads of shared memory.
  least_reads,
  /// In whole rows, so that a wave can reduce them, and make them the A of another product.
  by_rows
};

namespace detail {

/// Waves down the rows of an m x n product, so that each has whole 16 x 16 tiles; 0 if none can be.
WAVEMMA_CONSTEXPR int waves_down(int m, int n, int waves, split how) {
  int best = 0;
  for (int down = how == split::by_rows ? waves : 1; down <= waves; ++down) {
    const int across = waves / down;
    if (waves % down != 0 || m % (16 * down) != 0 || n % (16 * across) != 0) continue;
    if (best == 0 || (m / down) + (n / across) < (m / best) + (n * best / waves)) best = down;
  }
  return best;
}

struct product_access;

}  // namespace detail

/// The sum of products of `TileA` (M x K) and `TileB` (K x N), held by `Threads` threads, all of
/// which call each function together. `TileA` gives the shape even where A is in registers.
template <int Threads, class TileA, class TileB, split Split = split::least_reads>
class group_product {
  static constexpr int m = TileA::num_rows;
  static constexpr int n = TileB::num_cols;
  static constexpr int k = TileA::num_cols;
  static constexpr int waves = detail::greater(Threads / detail::lane_count, 1);
  static_assert(k == TileB::num_rows,
                "group_product: A's columns and B's rows must be the same K.");
  static_assert(
      Threads % 64 == 0 && detail::waves_down(m, n, detail::greater(Threads / 32, 1), Split) != 0,
      "group_product: use a multiple of 64 threads, and an M x N that splits into a block "
      "of whole 16 x 16 tiles for every 32 of them.");
  static_assert(!detail::splits_twins || Threads < 0,
                "group_product: --elementwise does not support this. Build the kernel without it.");
  using groups = detail::wgmma_split<Threads, TileA, TileB, Split == split::by_rows>;

 public:
  /// Whether it uses wgmma, so that `start` returns before the product has finished.
  static constexpr bool is_async = groups::possible;

 private:
  template <int Index, class Stages>
  WAVEMMA_DEVICE static const auto& tile_in(const Stages& stages, detail::call_site site) {
    if constexpr (is_async && Stages::uses_tma) {
      return stages.template tile_for_wgmma<Index>(site);
    } else {
      return stages.template tile<Index>(site);
    }
  }

  static constexpr bool swapped = is_async && groups::swapped;
  static constexpr int down = swapped ? groups::groups_across
                              : is_async
                                  ? m / 16
                                  : detail::greater(detail::waves_down(m, n, waves, Split), 1);
  static constexpr int across = waves / down;
  static constexpr int wave_m = m / down;
  static constexpr int wave_n = n / across;
  using unit = detail::conditional<is_async, detail::wgmma_product<groups, TileA, TileB>,
                                   detail::wave_product<wave_m, wave_n, TileA, TileB>>;
  using running = typename unit::running;

 public:
  /// One wave's block: an accumulator `fragment`. Its shape depends on the target.
  using part = typename unit::part;
  /// That block's rows of A, for a product whose `Split` is `by_rows`.
  using part_a = fragment<matrix_a, wave_m, wave_n, k, typename TileA::element_type>;
  /// That block's columns of B.
  using part_b = fragment<matrix_b, wave_m, wave_n, k, typename TileB::element_type>;

  /// Starts from zero.
  WAVEMMA_DEVICE group_product()
      : wave_(
            static_cast<uint32_t>(is_async ? detail::uniform_wave_index() : detail::wave_index())) {
    clear();
  }

  /// Starts from zero again.
  WAVEMMA_DEVICE void clear() {
    wavemma::fill_fragment(running_, 0);
    pin();
    handed_out_ = false;
  }

  /// Starts to add a x b. `a` is a `TileA`, a `part_a` or its `sparse_fragment`. Both stay
  /// untouched until `wait`.
  template <class A>
  WAVEMMA_DEVICE void start(const A& a, const TileB& b,
                            detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::start", site);
    if constexpr (is_async) detail::fence_proxy_async();
    start_counted<false>(a, b);
  }

  /// The same for tile `Index` of the current stage, which is a `TileB` or the transpose of one. It
  /// saves the fences that a tile needs if threads may have written or read it.
  template <int Index, class A, class Stages>
  WAVEMMA_DEVICE void start(const A& a, const Stages& stages,
                            detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::start", site);
    start_counted<false>(a, as_b(tile_in<Index>(stages, site)));
  }

  /// `clear` and that `start` in one, which wgmma does at no cost.
  template <int Index, class A, class Stages>
  WAVEMMA_DEVICE void restart(const A& a, const Stages& stages,
                              detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::restart", site);
    handed_out_ = false;
    if constexpr (!is_async) clear();
    start_counted<is_async>(a, as_b(tile_in<Index>(stages, site)));
  }

  /// Adds a x b. The calling wave has finished with both when this returns.
  template <class A>
  WAVEMMA_DEVICE void add(const A& a, const TileB& b,
                          detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add", site);
    start(a, b, site);
    if constexpr (is_async) detail::wait_for_wgmma<0>();
  }

  /// Starts to add the product of the first two tiles of the current stage of a `tile_stream` or a
  /// `pipeline`, and releases that stage.
  template <class Stages>
  WAVEMMA_DEVICE void add(Stages& stages, detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add", site);
    const TileA& a = tile_in<0>(stages, site);
    const TileB& b = tile_in<1>(stages, site);
    if constexpr (Stages::is_staggered) {
      resume();
      unit_.read_then_add(
          running_, a, b, {row(), col()}, [&]() WAVEMMA_LAMBDA { stages.release(site); },
          [&]() WAVEMMA_LAMBDA { stages.half_turn(site); });
      stages.end_turn(site);
    } else {
      issue(a, b);
      stages.template release<unit::runs_on ? 1 : 0>(site);
    }
  }

  /// The same, but each piece of that product first passes through `change(piece, row, col)`. A
  /// piece is an accumulator, which starts at those two constants in the wave's block. `prepare()`
  /// comes before the first `change`, while the first piece is being made if the product
  /// `is_async`.
  template <class Stages, class Change, class Prepare>
  WAVEMMA_DEVICE void add_changed(Stages& stages, Change change, Prepare prepare,
                                  detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add_changed", site);
    if constexpr (unit::has_pieces) {
      resume();
      unit::add_changed(running_, tile_in<0>(stages, site), tile_in<1>(stages, site),
                        {row(), col()}, change, prepare, stages, site);
    } else {
      WAVEMMA_INLINED prepare();
      group_product step;
      step.wave_ = wave_;
      step.add(stages, site);
      part& piece = step.wait(site);
      WAVEMMA_INLINED change(piece, detail::constant<0>{}, detail::constant<0>{});
      wait(site) += piece;
      detail::keep_apart(running_.x);
    }
  }

  /// Adds the product of the current stage's first tile and `b`, a `part_b` or its
  /// `sparse_fragment`, and releases the stage. It is not for a product that `is_async`.
  template <class Stages, class B>
  WAVEMMA_DEVICE void add_with(Stages& stages, const B& b,
                               detail::call_site site = detail::call_site::here()) {
    constexpr bool known =
        !is_async && (detail::is_same<B, part_b> || detail::is_same<B, sparse_fragment<part_b>>);
    static_assert(known,
                  "group_product: add_with takes a part_b or its sparse_fragment, in a product "
                  "that does not use wgmma.");
    const detail::check::call call("group_product::add_with", site);
    if constexpr (known) {
      resume();
      part_a a;
      wavemma::load_matrix_sync(a, stages.template tile<0>(site).block(row() / wave_m, 0));
      stages.release(site);
      // Sparse multiplies are too short to hide reads among them, so all start first if they fit.
      if constexpr (detail::this_target().is(detail::family::gfx950) &&
                    !detail::is_same<B, part_b> &&
                    sizeof(a) + sizeof(b) + sizeof(running_) <= 4 * 216)
        detail::overlap_arithmetic<0, 0>();
      using whole = fragment<accumulator, wave_m, wave_n, k, typename part::element_type>;
      auto sums = wavemma::fragment_cast<whole>(running_);
      if constexpr (Stages::is_staggered) detail::set_urgent<true>();
      wavemma::mma_sync(sums, a, b, sums);
      running_ = wavemma::fragment_cast<running>(sums);
      if constexpr (Stages::is_staggered) {
        detail::set_urgent<false>();
        stages.end_turn(site);
      }
    }
  }

  /// Waits for this product, and gives the calling wave's block, to read or change until the next
  /// `start`. `Later` counts the products started after this one that may run on.
  template <int Later = 0>
  WAVEMMA_DEVICE part& wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::wait", site);
    if constexpr (is_async) detail::wait_for_wgmma<Later>();
    pin();
    if constexpr (converts) {
      if (!handed_out_) converted_ = unit::to_part(running_);
      handed_out_ = true;
      return converted_;
    } else {
      return running_;
    }
  }

  /// The row at which that block starts.
  [[nodiscard]] WAVEMMA_DEVICE int row() const {
    return static_cast<int>((swapped ? wave_ / across : wave_) % down) * wave_m;
  }
  /// Its first column.
  [[nodiscard]] WAVEMMA_DEVICE int col() const {
    return static_cast<int>((swapped ? wave_ : wave_ / down) % across) * wave_n;
  }

 private:
  friend struct detail::product_access;

  static constexpr bool converts = swapped || !detail::is_same<running, part>;

  /// Keeps the compiler from moving a use of the sums to where wgmma has them.
  WAVEMMA_DEVICE void pin() {
    if constexpr (is_async) detail::pin_sums<running::num_elements>(&running_.x[0]);
  }

  /// Takes the sums back from the caller.
  WAVEMMA_DEVICE void resume() {
    detail::check::team(Threads);
    if constexpr (converts) {
      if (handed_out_) running_ = unit::to_running(converted_);
      handed_out_ = false;
    }
  }

  template <class Tile>
  WAVEMMA_DEVICE static const TileB& as_b(const Tile& tile) {
    if constexpr (detail::is_same<Tile, TileB>) {
      return tile;  // NOLINT(bugprone-return-const-ref-from-parameter): it is in shared memory.
    } else {
      return tile.transposed();
    }
  }

  template <bool Anew, class A>
  WAVEMMA_DEVICE void start_counted(const A& a, const TileB& b) {
    constexpr bool sparse = detail::is_same<A, sparse_fragment<part_a>>;
    constexpr bool known = detail::is_same<A, TileA> ||
                           ((detail::is_same<A, part_a> || sparse) && Split == split::by_rows);
    static_assert(known,
                  "group_product: A must be a TileA, or the part_a of a product that is split "
                  "by_rows. Use fragment_cast to make one.");
    if constexpr (known && sparse) {
      if constexpr (Anew) clear();
      issue_sparse(a, b);
    } else if constexpr (known) {
      issue<Anew>(a, b);
    }
    // Waits count products, so this one counts too.
    if constexpr (!is_async && detail::has_tma && Threads % 128 == 0) detail::commit_wgmma();
  }

  template <class A>
  WAVEMMA_DEVICE void issue_sparse(const A& a, const TileB& b) {
    if constexpr (is_async && A::is_native && detail::wgmma_width(wave_n) == wave_n) {
      resume();
      unit_.add_sparse(running_, a, b);
    } else {
      // The expanded operand must outlast the product.
      const part_a whole = wavemma::expand_sparse(a);
      issue(whole, b);
      if constexpr (is_async) detail::wait_for_wgmma<0>();
    }
  }

  template <bool Anew = false, class A>
  WAVEMMA_DEVICE void issue(const A& a, const TileB& b) {
    resume();
    if constexpr (Anew) {
      unit_.template add<true>(running_, a, b, {row(), col()});
    } else {
      unit_.add(running_, a, b, {row(), col()});
    }
  }

  /// The sums as the instruction keeps them, and as the caller gets them if that differs.
  running running_;
  detail::conditional<converts, part, detail::nothing> converted_;
  unit unit_;
  uint32_t wave_;
  bool handed_out_ = false;
};

namespace detail {

struct product_access {
  /// Makes a new product's zeros here. clang would make them after the caller's next wait, and
  /// once more for a loop that has no steps.
  template <int Threads, class TileA, class TileB, split Split>
  WAVEMMA_DEVICE static void settle(group_product<Threads, TileA, TileB, Split>* product) {
    detail::keep_apart(product->running_.x);
  }
  WAVEMMA_DEVICE static void settle(const void* /*another_product*/) {}
};

}  // namespace detail
}  // namespace wavemma
