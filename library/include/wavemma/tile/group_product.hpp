// A whole workgroup's product of two shared tiles. Each wave sums one block of it in a fragment.
#pragma once

#include <wavemma/fragment/mma.hpp>
#include <wavemma/fragment/wave.hpp>
#include <wavemma/tile/shared_tile.hpp>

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
  static constexpr bool by_vectors = way::row < 0;
};

}  // namespace detail

/// The sum of products of `TileA` (M x K) and `TileB` (K x N), held by a workgroup of `Threads`
/// threads, all of which call each function together.
template <int Threads, class TileA, class TileB>
class group_product {
  static constexpr int m = TileA::num_rows;
  static constexpr int n = TileB::num_cols;
  static constexpr int k = TileA::num_cols;
  static constexpr int waves = Threads / detail::lane_count;
  static_assert(k == TileB::num_rows,
                "group_product: A's columns and B's rows must be the same K.");
  static_assert(
      Threads % 64 == 0 && detail::waves_down(m, n, Threads / 32) != 0,
      "group_product: use a multiple of 64 threads, and an M x N that splits into a block "
      "of whole 16 x 16 tiles for every 32 of them.");
  using type_a = typename TileA::element_type;
  using type_b = typename TileB::element_type;
  static constexpr int down = detail::greater(detail::waves_down(m, n, waves), 1);
  static constexpr int wave_m = m / down;
  static constexpr int wave_n = n * down / waves;
  using step =
      detail::k_step<wave_m, wave_n, k, detail::format_of<type_a>, detail::format_of<type_b>>;

 public:
  /// One wave's block. Its shape depends on the target.
  using part = fragment<accumulator, wave_m, wave_n, step::value, accumulator_t<type_a>>;

  /// Starts from zero.
  WAVEMMA_DEVICE group_product() : wave_(static_cast<uint32_t>(wave_id())) {
    fill_fragment(sums_, 0);
  }

  /// Adds a x b.
  WAVEMMA_DEVICE void add(const TileA& a, const TileB& b,
                          detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("group_product::add", site);
    detail::check::team(Threads);
    const auto add_step = [&](int i) WAVEMMA_LAMBDA {
      fragment<matrix_a, wave_m, wave_n, step::value, type_a> from_a;
      fragment<matrix_b, wave_m, wave_n, step::value, type_b> from_b;
      load_matrix_sync(from_a, a.block(row() / wave_m, i), site);
      load_matrix_sync(from_b, b.block(i, col() / wave_n), site);
      mma_sync(sums_, from_a, from_b, sums_, site);
    };
    if constexpr (step::by_vectors) {
      WAVEMMA_NO_UNROLL
      for (int i = 0; i < k / step::value; ++i) add_step(i);
    } else {
      detail::unrolled<k / step::value>(add_step);
    }
  }

  /// Waits for every `add`, and gives the calling wave's block.
  WAVEMMA_DEVICE part& wait() { return sums_; }

  /// Where that block starts.
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return static_cast<int>(wave_ % down) * wave_m; }
  [[nodiscard]] WAVEMMA_DEVICE int col() const {
    return static_cast<int>(wave_ / down % (waves / down)) * wave_n;
  }

 private:
  part sums_;
  uint32_t wave_;
};

}  // namespace wavemma
