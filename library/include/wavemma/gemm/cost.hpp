// An estimate of the time that a GEMM takes with a given shape and schedule.
//
// It only has to rank plans. Its constants are a fit to an H100's times on 326 products with about
// a hundred plans each, so a rate here need not be the hardware's. Times are in nanoseconds.
#pragma once

#include <wavemma/gemm/shapes.hpp>
#include <wavemma/tile/dense_schedule.hpp>

#include <cmath>
#include <initializer_list>

namespace wavemma::detail {

struct gemm_work {
  int m = 0;
  int n = 0;
  int k = 0;
  int batches = 1;
  format in = format::f16;
  int out_bytes = 4;
  /// Whether K is the operand's strided direction in its tiles.
  bool strided_a = false;
  bool strided_b = false;
  /// What a shape that does not take `any_operand` must have copied beforehand.
  size_t repacked_bytes = 0;
  /// The part of B's bytes that compression leaves.
  double b_share = 1;
  bool sparse = false;
};

struct gemm_plan {
  int shape = -1;
  dense_settings settings;

  /// The shares of a tile that meet in a cluster, and so need no scratch memory.
  [[nodiscard]] int shares_in_cluster(target gpu) const {
    const gemm_shape& row = gemm_shapes[shape];
    if (!gpu.has_tma || !row.is_clustered()) return 1;
    return row.is_sliced() ? lesser(settings.splits, slicing(row).members) : 2;
  }
  [[nodiscard]] int cluster_size(target gpu) const {
    return shares_in_cluster(gpu) * settings.cluster_down * settings.cluster_across;
  }
};

/// What the busiest workgroup does.
struct gemm_load {
  double workgroups = 0;
  /// Of those, how many share its CU.
  double neighbours = 1;
  double jobs = 0;
  double steps = 0;
  /// Workgroups that share one tile.
  double shares = 1;
  /// Steps that it takes at other places along K than its neighbours, and so shares no reads.
  double lone_steps = 0;

  gemm_load(const dense_settings& s, int units) {
    const double cluster = s.cluster_down * s.cluster_across;
    const double round = std::fmax(std::floor(s.resident / cluster), 1);
    const double length = ceil_div(s.k, s.tile_k);
    const double tiles = 1.0 * ceil_div(s.m, s.tile_m * s.cluster_down) *
                         ceil_div(s.n, s.tile_n * s.cluster_across) * s.batches;
    const double rounds = std::floor(tiles / round);
    const double rest = tiles - (rounds * round);
    if (s.how == cut::every_tile) {
      shares = s.splits;
      jobs = std::ceil(tiles * shares / round);
      workgroups =
          s.persistent ? std::ceil(tiles * shares / jobs) : std::fmin(tiles * shares, round);
      steps = jobs * std::ceil(length / shares);
    } else {
      const bool even = s.how == cut::evenly;
      const double span = std::ceil(even ? rest * length / round : length / s.splits);
      shares = even ? (length / span) + 1 : s.splits;
      jobs = rounds + (even ? 2 : 1);
      workgroups = rounds > 0 ? round : (even ? std::ceil(rest * length / span) : rest * shares);
      steps = (rounds * length) + span;
      lone_steps = even ? span : 0;
    }
    workgroups *= cluster;
    neighbours = std::ceil(workgroups / units);
    if (!s.persistent && s.how == cut::every_tile) {
      // The GPU hands each out when a CU has room, so a last round is as short as it is small.
      const double filled = std::ceil(tiles * shares / units) / (neighbours * jobs);
      jobs *= filled;
      steps *= filled;
    }
  }
};

/// A little more than the longest, as things that go on side by side never overlap perfectly.
inline double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

/// Multiply-adds that a CU does in a nanosecond.
inline double multiply_rate(const gpu_speeds& speeds, format f) {
  if (f == format::f32 || f == format::f64) return speeds.wide_multiplies;
  return speeds.multiplies * (bits_of(f) == 8 ? speeds.byte_gain : 16.0 / bits_of(f));
}

/// Whether wgmma multiplies weights that a stage holds packed.
inline bool unpacks_for_wgmma(const gemm_plan& plan, const gemm_work& work) {
  return plan.settings.persistent && work.b_share < 1;
}

/// The least time of such a step, which reads its weights and then waits for its product.
inline double unpacking_step(const gemm_shape& shape, const gemm_work& work, double neighbours) {
  const bool alone = shape.per_unit == 1;
  if (work.b_share < 0.5) return alone ? 400 : 340;
  // These are fits to 128 products each, with sparse and with 8-bit weights.
  if (alone) return work.sparse ? 189 + (0.8 * shape.m) : 527 + (0.47 * shape.m);
  return work.sparse ? 107 + (121 * neighbours) : 433 + (262 * neighbours);
}

/// Whether wgmma waits for each step's product, to scale it.
inline bool scales_for_wgmma(const gemm_plan& plan) {
  return plan.settings.persistent && gemm_shapes[plan.shape].has(shape_trait::for_scales);
}

/// The time of a step that has nothing to multiply.
inline double least_step_of(const gemm_plan& plan, const gemm_work& work,
                            const gpu_speeds& speeds) {
  const gemm_shape& shape = gemm_shapes[plan.shape];
  // A thread reads an unaligned operand 16 bytes at a time, and waits for each read. A small one
  // is mostly in the cache.
  const double read = work.repacked_bytes != 0 && work.repacked_bytes < 1U << 19U ? 450 : 900;
  if (shape.has(shape_trait::any_operand) && (work.repacked_bytes != 0 || plan.shape != 0))
    return read * (shape.m + shape.n) * shape.k_bytes / (16 * shape.threads);
  return scales_for_wgmma(plan) ? 150 : speeds.least_step;
}

/// Shares meet about eight at a time, and the last to arrive reads the others'.
inline double join_time(double shares, double tile_bytes, const gpu_speeds& speeds) {
  const double block = tile_bytes / 75.2;
  const double reads = std::fmin(shares - 1, 7) + std::fmin(std::fdim(shares / 8, 1), 7);
  const double time =
      (std::ceil(std::log2(shares) / 3) * (speeds.meeting + block)) + (reads * block);
  // Chiplets have a cache each, so their shares meet in memory.
  return speeds.chiplets > 1 ? 2 * time : time;
}

inline double meeting_time(const gemm_plan& plan, const gemm_work& work, const gemm_load& load,
                           const gpu_speeds& speeds) {
  const dense_settings& s = plan.settings;
  const gemm_shape& shape = gemm_shapes[plan.shape];
  // Two in a cluster swap their sums in about this time.
  if (shape.has(shape_trait::in_two)) return 2000 * load.jobs;
  const double bytes = (work.in == format::f64 ? 8.0 : 4.0) * s.tile_m * s.tile_n;
  const bool is_slow = work.sparse && s.persistent && shape.per_unit == 1;
  return join_time(load.shares, bytes, speeds) * (is_slow ? 1.3 : 1);
}

/// For a shape that `is_sliced`. It is a fit to 177 products with 4 to 128 rows.
inline double sliced_cost(const gemm_plan& plan, const gemm_work& work, target gpu, int units) {
  const dense_settings& s = plan.settings;
  const gemm_shape& shape = gemm_shapes[plan.shape];
  const gpu_speeds speeds = speeds_of(gpu);
  const double workgroups = 1.0 * ceil_div(s.m, s.tile_m) * ceil_div(s.n, s.tile_n) * s.splits;
  // A cluster needs neighbouring CUs, which leaves some over.
  const int members = plan.shares_in_cluster(gpu);
  const double usable = units * (members <= 2 ? 1 : (members % 4 == 0 ? 0.91 : 0.82));
  const double steps = ceil_div(ceil_div(s.k, s.tile_k), s.splits);
  const int teams = slicing(shape).teams;
  // Eight waves give each scheduler two, which hide each other's waits.
  const double alone =
      steps * s.tile_k * (s.tile_n + 5) * (s.tile_m + 23) / (shape.threads == 256 ? 2526 : 2094);
  const double bytes = 2 * ((work.b_share * s.n * s.k) + (1.0 * s.m * (s.n + s.k)));
  const double memory = 1.06 * bytes / (speeds.memory_bytes * units) / workgroups;
  // Weights that are not in the cache come only as fast as there are free stages to ask for them.
  const double uncached =
      bytes > 1.1 * slicing::short_bytes ? 1 - (slicing::early_bytes / bytes) : 0;
  const double latency = 1270 * uncached * steps / (shape.stages + 1 - teams);
  // Two on a CU leave the next kernel no room to start in. Without TMA, they hide each other's
  // waits, and there is no early start.
  const double late_start = s.tile_n > 64 ? 850 : 565;
  const auto round = [&](double count) {
    const bool crowded = count > usable;
    if (!gpu.has_tma) return overlapped({alone * (crowded ? 1.8 : 1.6), memory * count});
    return overlapped({alone * (crowded ? 1.77 : 1), memory * count, latency}) +
           (crowded ? late_start : 0);
  };
  const double full = std::ceil(workgroups / (2 * usable)) - 1;
  const double join = join_time(1.0 * s.splits / members, 4.0 * s.tile_m * s.tile_n, speeds);
  const double meeting = members == 1 ? join : 153 + (4 * members) + (0.64 * join);
  return (full * (round(2 * usable) + 290)) + round(workgroups - (full * 2 * usable)) + meeting;
}

inline double kernel_cost(const gemm_plan& plan, const gemm_work& work, target gpu, int units) {
  const dense_settings& s = plan.settings;
  const gemm_shape& shape = gemm_shapes[plan.shape];
  const gpu_speeds speeds = speeds_of(gpu);
  const gemm_load load(s, units);
  const bool paired = s.cluster_down * s.cluster_across > 1;

  // A tile's rows and columns that lie inside the result, on average.
  const double down = round_up(ceil_div(s.m, s.tile_m), s.cluster_down);
  const double across = round_up(ceil_div(s.n, s.tile_n), s.cluster_across);
  const double rows = s.m / down;
  const double cols = s.n / across;
  // Packed weights are fewer bytes to copy.
  const bool unpacks = unpacks_for_wgmma(plan, work);
  const double lines = unpacks ? cols * work.b_share : cols;
  const double area = 1.0 * s.tile_m * s.tile_n;
  // Only a source that is neither shared nor strided is spared its padding.
  const double padded = (s.cluster_across > 1 || work.strided_a ? (down * s.tile_m) - s.m : 0) +
                        (s.cluster_down > 1 || work.strided_b ? (across * s.tile_n) - s.n : 0);

  // The clock falls as more of the GPU multiplies.
  const double heat = 1 + (0.333 * load.workgroups / load.neighbours / units * rows * cols / area);
  const bool copies_aside = s.persistent || shape.has(shape_trait::staggered);
  const double rate = multiply_rate(speeds, work.in) * (unpacks && work.sparse ? 2 : 1);
  const double multiply =
      load.neighbours * ((area * s.tile_k / rate * heat) + (copies_aside ? 0 : speeds.copying));
  const double shared = load.neighbours * shape.k_bytes *
                        ((2.0 * s.tile_m) + (s.tile_n * (1 + (shape.threads / 128.0)))) /
                        speeds.shared_bytes;
  // Two CUs share a port to the cache.
  const double on_port = paired ? 2 * load.neighbours : std::ceil(2 * load.workgroups / units);
  // Padding slows only the last tiles, which the fit for these weights takes into account.
  const double per_padded = unpacks && work.b_share >= 0.5
                                ? 11 / std::pow(s.cluster_across > 1 ? down : across, 0.7)
                                : 2.67;
  // TMA also takes as long for a short line as for a whole one.
  const double idle = (per_padded * padded) + (work.strided_a && s.tile_m < 64 ? 64 : 0);
  const double port =
      on_port * shape.k_bytes * (rows + lines + (gpu.has_tma ? idle : 0)) / speeds.port_bytes;
  const double cache = load.workgroups / units * shape.k_bytes *
                       ((rows / s.cluster_across) + (lines / s.cluster_down)) / speeds.cache_bytes;
  const double latency = speeds.latency / greater(shape.stages - 1, 1);
  const double least =
      unpacks ? unpacking_step(shape, work, load.neighbours) : least_step_of(plan, work, speeds);
  const double step = overlapped({multiply, shared, port, cache, latency, least});

  const double stored = work.out_bytes * ((2 * rows * cols) + area) / 3;
  const double job = (543 + (stored / 30)) * (1 + (0.366 * (load.neighbours - 1)));
  const double busy = (load.steps * step) + (0.884 * load.lone_steps * cache) + (load.jobs * job);

  // Memory reaches its rate only with enough bytes on their way.
  const double memory_rate = speeds.memory_bytes * units;
  const double in_flight = load.workgroups * shape.stages * shape.k_bytes * (rows + cols);
  const double bytes = s.batches * ((s.k * (s.m + (work.b_share * s.n)) * bits_of(work.in) / 8) +
                                    (1.0 * s.m * s.n * work.out_bytes));
  const double memory = bytes * ((1 / memory_rate) + (68 / in_flight));

  const double join = meeting_time(plan, work, load, speeds);
  // With no cache of their own, all tiles queue for the few lines of a narrow B.
  const double crowd = gpu.has_tma && across == 1 ? 7 * down : 0;
  // Two that share A also wait for each other's B, which a low result reads from memory. Packed
  // weights are too few bytes to be worth sharing. A strided A of few rows comes in lines that are
  // too short.
  const bool disfavoured = (unpacks ? s.cluster_down > 1 : s.cluster_across > 1 && down <= 8) ||
                           (gpu.has_tma && work.strided_a && s.tile_m < 64);

  // No read overlaps the last store. Only the fit of the shapes for scales needs that.
  const double ends = (paired ? 173 : 0) + (scales_for_wgmma(plan) ? 0.6 * job : 0);

  const double time = (overlapped({busy, memory, crowd}) * (disfavoured ? 1.15 : 1)) + join + ends;
  if (work.repacked_bytes == 0 || shape.has(shape_trait::any_operand)) return time;
  return time + 4000 + (3 * static_cast<double>(work.repacked_bytes) / memory_rate);
}

/// A dense shape takes quantised weights only after they have been expanded.
inline double cost_of(const gemm_plan& plan, gemm_work work, target gpu, int units) {
  const gpu_speeds speeds = speeds_of(gpu);
  if (gemm_shapes[plan.shape].is_sliced()) return sliced_cost(plan, work, gpu, units);
  if (work.b_share == 1) return kernel_cost(plan, work, gpu, units);
  if (gemm_shapes[plan.shape].has(shape_trait::for_weights)) {
    const double slowed = work.in == format::f16 ? speeds.unpacking : speeds.unpacking_bf16;
    return kernel_cost(plan, work, gpu, units) * (work.m < 512 ? 1 : slowed);
  }
  const double bytes = 2.0 * work.n * work.k * (1 + work.b_share);
  work.b_share = 1;
  return kernel_cost(plan, work, gpu, units) + 4000 +
         (bytes / (0.75 * speeds.memory_bytes * units));
}

}  // namespace wavemma::detail
