// Weights are quantised to save memory, so a large layer is never expanded whole. It may be
// multiplied in slabs of columns, which take turns in the same scratch memory.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

struct slab_limits {
  shape_set shapes = ~shape_set{0};
  /// The weights that may be expanded at a time.
  int room = 1 << 26;
  /// As in `gemm_options`.
  int splits = 0;
};

struct slab_plan {
  /// Only AMD has slabs, and its tiles' widths divide this. So no transform meets a column twice.
  static constexpr int unit = 256;

  int width;
  shape_set shapes;
};

/// For a layer that does not fit the room.
inline slab_plan plan_slabs(const gemm_work& work, const slab_limits& limits,
                            const device_facts& device) {
  constexpr shape_set unpacking = shapes_with(shape_trait::for_weights);
  const int unlimited = plan_gemm(work, {limits.shapes}, device).shape;
  if (unlimited < 0 || (unpacking >> unlimited & 1U) != 0) return {work.n, limits.shapes};

  const auto cost = [&](int cols, shape_set shapes) {
    gemm_work slab = work;
    slab.n = cols;
    const gemm_plan plan = cheapest_plan(slab, {shapes}, device.code, device.compute_units);
    // Users may build with -ffast-math, which has no infinity.
    return plan.shape < 0 ? 0x1p100 : cost_of(plan, slab, device.code, device.compute_units);
  };
  slab_plan best{work.n, limits.shapes & unpacking};
  double least = cost(best.width, best.shapes);
  // Each slab has a last round of tiles, which a narrower one may fill better.
  const int widest = limits.room / work.k / slab_plan::unit;
  for (int units = widest; 2 * units > widest; units -= ceil_div(widest, 32)) {
    const int width = units * slab_plan::unit;
    const int whole = (work.n - 1) / width;
    const double sum = (whole * cost(width, limits.shapes & ~unpacking)) +
                       cost(work.n - (whole * width), limits.shapes);
    if (sum < least) {
      best = {width, limits.shapes};
      least = sum;
    }
  }
  return best;
}

/// Calls `multiply(first column, work, shapes)` for each slab, until one fails.
template <class Variant, class Multiply>
hipError_t for_each_slab(const gemm_work& work, slab_limits limits, Multiply multiply) {
  slab_plan plan{work.n, limits.shapes};
  if (Variant::always_prepared != 0 && work.m != 0 && work.n > limits.room / work.k) {
    const device_facts* device = nullptr;
    if (const hipError_t error = find_device(device); error != hipSuccess) return error;
    limits.shapes &= shapes_for<Variant>(device->code);
    plan = detail::remembered([&] { return plan_slabs(work, limits, *device); }, work,
                              limits.shapes, limits.room, device);
  }
  hipError_t status = hipSuccess;
  for (int first = 0; status == hipSuccess && first < work.n; first += plan.width) {
    gemm_work slab = work;
    slab.n = lesser(plan.width, work.n - first);
    status = multiply(first, slab, plan.shapes);
  }
  return status;
}

/// Gives a transform the columns of the whole result.
template <class Transform>
struct in_slab {
  static constexpr bool is_elementwise = discards_edges<then_stored<Transform, void>>;
  Transform transform;
  int first_col;

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& sums, int row, int col, int batch) const {
    detail::check_functor<Transform, returns_a_value<Transform, Part>,
                          takes_copy<Transform, Part, int, int, int>>();
    WAVEMMA_INLINED transform(sums, row, first_col + col, batch);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
