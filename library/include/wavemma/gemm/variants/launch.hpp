// Runs a variant of the GEMM. A variant has the tile `shapes` that suit it, and for each a `config`
// for the GEMM's kernel, which says what a step pushes and how it is multiplied.
#pragma once

#include <wavemma/gemm/launch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// A transform that changes nothing.
struct as_summed {
  static constexpr bool is_elementwise = true;

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& /*sums*/, int /*row*/, int /*col*/, int /*batch*/) const {}
};

class variant_verdict : public gemm_verdict {
 public:
  using gemm_verdict::gemm_verdict;

  template <class T, class Layout>
  matrix_batch<const T, Layout> unaligned_input(const char* name,
                                                const matrix_view<T, Layout>& view, int count = 1,
                                                size_t stride = 0) {
    const auto matrices = operand<const T, Layout>(name, view, stride, count);
    if (passed()) inputs_.at(count_++) = detail::footprint_of(matrices, count);
    return matrices;
  }

  template <class T, class Layout>
  matrix_batch<const T, Layout> input(const char* name, const matrix_view<T, Layout>& view,
                                      int count = 1, size_t stride = 0) {
    const auto matrices = unaligned_input(name, view, count, stride);
    require(matrices.stride * sizeof(T) % 16 == 0, "groups.b_stride",
            "must be a multiple of 16 bytes.");
    const size_t bits = reinterpret_cast<size_t>(view.data) | (matrices.view.ld * sizeof(T));
    require(
        bits % 16 == 0 || view.rows == 0 || view.cols == 0, name,
        "must start, and have its rows (columns, if it is col_major), at multiples of 16 bytes.");
    return matrices;
  }

  /// After the inputs.
  template <class D>
  matrix_view<D> result(const matrix_view<D>& view, int rows, int cols) {
    const auto d = operand("D", view, 0, 1);
    require(view.rows == rows && view.cols == cols, "D", "must have A's rows and B's columns.");
    require(d.view.ld * sizeof(D) < 1U << 24U, "D", "has rows that are 16 MiB apart, or more.");
    for (size_t i = 0; passed() && i < count_; ++i) {
      require(!overlap(inputs_.at(i), detail::footprint_of(d, 1)), "D",
              "overlaps an input. Give it memory of its own.");
    }
    return d.view;
  }

  void length(int of_a, int of_b, int multiple) {
    require(of_a == of_b, "A", "must have as many columns as B has rows.");
    require(of_a > 0 && of_a % multiple == 0, "K",
            multiple == 1 ? "must be positive." : "must be a positive multiple of 32.");
  }

 private:
  std::array<footprint, 4> inputs_{};
  size_t count_ = 0;
};

/// For a place in an operand that `variant_verdict::input` has passed. Copies then need not test
/// its address in each step.
template <class Place>
WAVEMMA_DEVICE Place known_aligned(const Place& place) {
  return place;
}
template <class T, class Layout>
WAVEMMA_DEVICE matrix_view<const T, Layout> known_aligned(matrix_view<const T, Layout> view) {
  view.data = static_cast<const T*>(__builtin_assume_aligned(view.data, 16));
  return view;
}

/// The shapes that have this trait.
constexpr shape_set shapes_with(uint32_t trait) {
  shape_set found = 0;
  for (int i = 0; i < gemm_shape_count; ++i)
    found |= shape_set{gemm_shapes[i].has(trait) ? 1U : 0U} << i;
  return found;
}

/// Those of a variant's shapes that code for `gpu` has. They may include the dense GEMM's.
template <class Variant>
constexpr shape_set shapes_for(target gpu) {
  return Variant::shapes & (shapes_on(gpu, Variant::in, Variant::strided_b, Variant::traits) |
                            shapes_on(gpu, Variant::in, Variant::strided_b));
}

template <int Shape = 0, class Variant, class Epilogue>
hipError_t launch_chosen(const Variant& variant, const Epilogue& epilogue,
                         const gemm_launch& with) {
  constexpr shape_set compiled = shapes_for<Variant>({possible_targets, 1 << 20, may_have_tma});
  if constexpr (Shape == gemm_shape_count) {
    return hipErrorInvalidValue;
  } else {
    if constexpr ((compiled >> Shape & 1U) != 0) {
      if (with.plan.shape == Shape) {
        using config = typename Variant::template config<Shape, discards_edges<Epilogue>>;
        const auto kernel = gemm_kernel<config, Epilogue>;
        const dense_settings& s = with.plan.settings;
        const auto jobs = config::jobs_for(variant, with.jobs, s);
        // Other schedules read memory, and so must not start before earlier kernels have ended.
        const bool overlaps =
            config::persistent &&
            (is_same<typename config::jobs, gemm_jobs> || config::shape.is_clustered()) &&
            with.device->code.has_tma;
        Epilogue fitted = epilogue;
        if constexpr (config::stores_together) gemm_writer<config, Epilogue>::fit(fitted.d);
        return detail::launch_kernel(
            kernel,
            {jobs.schedule.workgroups(), config::stream::block_size(kernel),
             sizeof(gemm_memory<config, Epilogue>), with.stream,
             with.plan.cluster_size(with.device->code), overlaps},
            config::first_of(variant, s.cluster_across > 1),
            config::second_of(variant, s.cluster_down > 1), jobs, fitted);
      }
    }
    return detail::launch_chosen<Shape + 1>(variant, epilogue, with);
  }
}

/// Before some shapes, a variant `prepare`s scratch memory with a kernel of its own. Those that are
/// `always_prepared` cannot do without it.
template <class Variant, class Epilogue>
hipError_t launch_variant(Variant variant, const Epilogue& epilogue, const gemm_work& work,
                          gemm_demands demands, const call_options& options, verdict& checks) {
  if (!checks.passed()) return hipErrorInvalidValue;
  if (work.m == 0 || work.n == 0) return hipSuccess;
  const device_facts* device = nullptr;
  if (const hipError_t error = find_device(device); error != hipSuccess) return error;
  demands.pairs = Variant::pairs;
  demands.shapes &= shapes_for<Variant>(device->code);
  // Without scratch memory nothing is split or prepared.
  for (bool first = true;;
       first = false, demands.splits = 1, demands.shapes &= ~Variant::always_prepared) {
    const gemm_plan plan = plan_gemm(work, demands, *device);
    if (!checks.require(plan.shape >= 0, "The result", "has more tiles than one launch can take."))
      return hipErrorInvalidValue;
    const dense_schedule schedule(plan.settings);
    const size_t slot_bytes =
        join_memory::slot_size<float>(plan.settings.tile_m, plan.settings.tile_n);
    const size_t prepared = first ? variant.bytes_to_prepare(gemm_shapes[plan.shape]) : 0;
    const int together = plan.shares_in_cluster(device->code);
    const bool joins = together == 1 || together < plan.settings.splits;
    const int slots = joins ? schedule.slots() / together : 0;
    const size_t bytes = prepared + (slot_bytes * slots);
    if (scratch::is_query(options, bytes)) return hipSuccess;
    const scratch memory(options, bytes, device->id);
    if (bytes != 0 && memory.data() == nullptr) continue;
    const hipError_t error =
        prepared == 0 ? hipSuccess : variant.prepare(memory.data(), options.stream);
    if (error != hipSuccess) return error;
    const gemm_jobs jobs{schedule, {memory.data() + prepared, slot_bytes}, {work.m, work.n}};
    return detail::launch_chosen(variant, epilogue, {plan, jobs, device, options.stream});
  }
}

/// What a variant's config has unless it says otherwise.
template <int Shape, class T, uint32_t Traits, bool StridedB = false>
struct variant_config : shape_config<Shape, T, StridedB, Traits> {
  static constexpr int buffers = shape_table::rows[Shape].buffers;
  static constexpr bool has_sources = shape_table::rows[Shape].has(shape_trait::persistent);
  static constexpr int sharers = shape_table::rows[Shape].has(shape_trait::pairs) ? 2 : 1;

  template <class Variant>
  static gemm_jobs jobs_for(const Variant& /*variant*/, const gemm_jobs& dense,
                            const dense_settings& /*settings*/) {
    return dense;
  }

  template <class Tile, class Layout = typename Tile::layout_type, padding Padding = padding::zeros>
  using source = conditional<has_sources, tile_source<Tile, Layout, sharers, Padding>,
                             matrix_batch<const typename Tile::element_type, Layout>>;
  template <class Tile, class Layout = typename Tile::layout_type, padding Padding = padding::zeros>
  using fill = conditional<has_sources, tile_source<Tile, Layout, sharers, Padding>,
                           filled_from<Tile, Layout>>;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
