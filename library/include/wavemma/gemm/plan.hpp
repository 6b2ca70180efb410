// Chooses a GEMM's tile shape and schedule: the cheapest by the cost model.
#pragma once

#include <wavemma/gemm/cost.hpp>
#include <wavemma/gemm/tunings.hpp>
#include <wavemma/host/device_facts.hpp>

#include <array>
#include <tuple>

namespace wavemma::detail {

/// What the caller has decided, as in `gemm_options`.
struct gemm_demands {
  shape_set shapes = 0;
  int band = 0;
  int splits = 0;
  /// Whether workgroups may go in pairs.
  bool pairs = true;
};

/// Jobs are counted in an int, and AMD's grid ends at 2^32 threads.
inline double most_jobs(const gemm_shape& shape, target gpu) {
  const bool any_grid = shape.has(shape_trait::persistent) || !gpu.limits_grid_threads();
  return any_grid ? 0x1p30 : (0x1p32 / shape.threads) - 0x1p16;
}

/// Calls `offer(workgroups on a CU, how, splits)` with each way to share out the tiles, or only
/// with the splits that are `demanded`.
template <class Offer>
void for_each_cut(const gemm_shape& shape, int demanded, double tiles, int steps, int units,
                  Offer offer) {
  if (shape.is_sliced()) {
    const int members = slicing(shape).members;
    const int wanted = demanded != 0 ? demanded : static_cast<int>(units * shape.per_unit / tiles);
    // Past one cluster, a tile has whole ones.
    for (int splits = clamp(wanted, 1, steps); splits > 0; --splits) {
      if (splits > members && splits % members != 0) continue;
      offer(shape.per_unit, cut::every_tile, splits);
      if (demanded != 0) break;
    }
    return;
  }
  if (shape.has(shape_trait::in_two)) {
    if (steps > 1) offer(1, cut::every_tile, 2);
    return;
  }
  offer(shape.per_unit, cut::every_tile, greater(demanded, 1));
  for (int held = 1; demanded == 0 && steps > 1 && held <= shape.per_unit; ++held) {
    const int resident = units * held;
    // After many rounds, the last hardly counts.
    const int rest = tiles < 8.0 * resident ? static_cast<int>(tiles) % resident : 0;
    if (rest == 0) continue;
    const int most = lesser(resident / rest, steps);
    for (int splits = most; splits > 1; splits = splits > 4 ? splits / 2 : splits - 1) {
      offer(held, cut::last_round, splits);
    }
    if (shape.has(shape_trait::persistent)) offer(held, cut::evenly, 1);
  }
}

/// The band with which neighbouring workgroups read the least between them.
inline int band_for(const dense_settings& s, const gemm_work& work, const gpu_speeds& speeds,
                    int units) {
  const int tallest = greater(speeds.band_rows / s.tile_m, 1);
  const double down = ceil_div(s.m, s.tile_m * s.cluster_down);
  const double across = ceil_div(s.n, s.tile_n * s.cluster_across);
  const double cluster = s.cluster_down * s.cluster_across;
  // Each short band reads all of B, which must then stay in the cache.
  const bool stays = 1.0 * s.n * s.k * bits_of(work.in) / 8 <= 12 << 20;
  if (speeds.neighbours == 1 || (!stays && down * across * cluster > units)) return tallest;
  const auto reads = [&](int band) {
    const double group = speeds.neighbours / cluster;
    const double height = std::fmin(ceil_div(band, s.cluster_down), down);
    // Lines that few tiles share come mostly from memory, and B's more often than A's.
    return (std::fmax(std::fmin(height, group), std::fmin(group / across, down)) * s.tile_m *
            s.cluster_down / s.cluster_across * (1 + (8 / across))) +
           (std::fmin(std::fmax(group / height, 1), across) * s.tile_n * s.cluster_across /
            s.cluster_down * (1 + (12 / down)));
  };
  int best = tallest;
  for (const int band : {1, 2, 4}) best = reads(band) < reads(best) ? band : best;
  return best;
}

/// Calls `consider` with each schedule of one shape that may be the best.
template <class Consider>
void for_each_schedule(const gemm_work& work, const gemm_demands& demands, target gpu, int units,
                       int index, Consider consider) {
  const gemm_shape& shape = gemm_shapes[index];
  gemm_plan plan{index, {work.m, work.n, work.k, work.batches}};
  dense_settings& s = plan.settings;
  s.tile_m = shape.m;
  s.tile_n = tile_cols(shape, work.in, gpu);
  s.tile_k = shape.k_bytes * 8 / bits_of(work.in);
  s.persistent = shape.has(shape_trait::persistent);
  s.chiplets = speeds_of(gpu).chiplets;
  const int steps = ceil_div(s.k, s.tile_k);
  const int down = ceil_div(s.m, s.tile_m);
  const int across = ceil_div(s.n, s.tile_n);
  const bool pairs = demands.pairs && shape.has(shape_trait::pairs) && gpu.has_tma && units > 1;
  for (const coord cluster : {coord{1, 1}, coord{2, 1}, coord{1, 2}}) {
    if (cluster.row * cluster.col > 1 && !pairs) break;
    if (cluster.row > down || cluster.col > across) continue;
    s.cluster_down = cluster.row;
    s.cluster_across = cluster.col;
    s.band = demands.band != 0 ? demands.band : band_for(s, work, speeds_of(gpu), units);
    const double tiles =
        1.0 * round_up(down, cluster.row) * round_up(across, cluster.col) * s.batches;
    // A pair's start costs more than its shared copies save in one short job.
    if (cluster.row * cluster.col > 1 && tiles <= units && steps <= 60) continue;
    const auto offer = [&](int held, cut how, int splits) {
      s.resident = units * held;
      s.how = how;
      s.splits = splits;
      if (tiles * (how == cut::every_tile ? splits : 1) <= most_jobs(shape, gpu)) consider(plan);
    };
    for_each_cut(shape, demands.splits, tiles, steps, units, offer);
  }
}

/// Its shape is -1 if none can take the work.
inline gemm_plan cheapest_plan(const gemm_work& work, const gemm_demands& demands, target gpu,
                               int units) {
  gemm_plan best;
  double least = 0;
  for (int index = 0; index < gemm_shape_count; ++index) {
    if ((demands.shapes >> index & 1U) == 0) continue;
    for_each_schedule(work, demands, gpu, units, index, [&](const gemm_plan& plan) {
      const double cost = cost_of(plan, work, gpu, units);
      if (best.shape < 0 || cost < least) {
        best = plan;
        least = cost;
      }
    });
  }
  return best;
}

/// Fills in what the caller has left open from a measured row, if there is one.
inline gemm_demands tuned(gemm_demands demands, const gemm_work& work, const device_facts& device,
                          std::initializer_list<gemm_tuning> rows) {
  for (const gemm_tuning& row : rows) {
    const shape_set shape = shape_set{1} << row.shape;
    if ((device.name != row.gpu && device.architecture != row.gpu) ||
        8 * row.element_bytes != bits_of(work.in) || (demands.shapes & shape) == 0 ||
        std::tie(row.m, row.n, row.k, row.batch) !=
            std::tie(work.m, work.n, work.k, work.batches)) {
      continue;
    }
    return {shape, demands.band != 0 ? demands.band : row.band,
            demands.splits != 0 ? demands.splits : row.splits, demands.pairs};
  }
  return demands;
}

/// What `search` gives. Each thread remembers its latest results, since a search takes as long as a
/// small product. `rest` is all that it depends on besides the work.
template <class Search, class... Rest>
auto remembered(Search search, const gemm_work& work, Rest... rest) {
  const auto key =
      std::make_tuple(work.m, work.n, work.k, work.batches, work.in, work.out_bytes, work.strided_a,
                      work.strided_b, work.repacked_bytes, work.b_share, work.sparse, rest...);
  struct entry {
    plain<decltype(key)> asked;
    decltype(search()) found;
  };
  thread_local std::array<entry, 64> latest{};
  uint32_t hash = 0;
  for (const int part : {work.m, work.n, work.k, work.batches}) hash = (hash + part) * 0x9E3779B1U;
  entry& place = latest[hash >> 26U];
  if (place.asked != key) place = {key, search()};
  return place.found;
}

inline gemm_plan plan_gemm(const gemm_work& work, const gemm_demands& demands,
                           const device_facts& device) {
  const auto search = [&] {
    return cheapest_plan(work, tuned(demands, work, device, gemm_tunings), device.code,
                         device.compute_units);
  };
  return detail::remembered(search, work, demands.shapes, demands.band, demands.splits,
                            demands.pairs, &device);
}

}  // namespace wavemma::detail
