// Runs a checked GEMM: makes a plan, finds its scratch memory, and launches its kernels.
#pragma once

#include <wavemma/gemm/checks.hpp>
#include <wavemma/gemm/kernel.hpp>
#include <wavemma/gemm/plan.hpp>
#include <wavemma/gemm/repack.hpp>
#include <wavemma/host/device.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class T, class LayoutA, class LayoutB>
struct gemm_operands {
  matrix_batch<const T, LayoutA> a;
  matrix_batch<const T, LayoutB> b;
};

/// A plan with all that its launch needs.
struct gemm_launch {
  gemm_plan plan;
  gemm_jobs jobs;
  const device_facts* device;
  hipStream_t stream;
};

template <class Source, class Matrices>
Source source_of(const Matrices& matrices, [[maybe_unused]] int batches,
                 [[maybe_unused]] bool shared) {
  if constexpr (is_same<Source, Matrices>) {
    return matrices;
  } else {
    return Source(matrices.view, batches, matrices.stride, shared);
  }
}

template <int Shape, class T, class LayoutA, class LayoutB, class Epilogue>
hipError_t launch_shape(const gemm_operands<T, LayoutA, LayoutB>& in, const Epilogue& epilogue,
                        const gemm_launch& with) {
  using config = gemm_config<Shape, T, LayoutA, LayoutB, discards_edges<Epilogue>>;
  const auto kernel = gemm_kernel<config, Epilogue>;
  const dense_settings& s = with.plan.settings;
  return detail::launch_kernel(
      kernel,
      {with.jobs.schedule.workgroups(), config::stream::block_size(kernel),
       sizeof(gemm_memory<config, Epilogue>), with.stream, s.cluster_down * s.cluster_across,
       with.device->code.overlaps_launches()},
      detail::source_of<typename config::source_a>(in.a, s.batches, s.cluster_across > 1),
      detail::source_of<typename config::source_b>(in.b, s.batches, s.cluster_down > 1), with.jobs,
      epilogue);
}

/// Multiplies operands of type T as `Fed`, which is T or its three xf32 parts.
template <class Fed, class T, class LayoutA, class LayoutB, class Epilogue>
class gemm_runner {
  static constexpr bool in_parts = !is_same<Fed, T>;
  static constexpr bool repacks = needs_alignment || in_parts;
  template <class Layout>
  using with_k_across = conditional<repacks && sizeof(T) != 2, row_major, Layout>;
  using job_a = repack_job<T, LayoutA, Fed, with_k_across<LayoutA>>;
  using job_b = repack_job<T, flipped_order<LayoutB>, Fed, with_k_across<flipped_order<LayoutB>>>;
  using ready = gemm_operands<Fed, with_k_across<LayoutA>,
                              flipped_order<with_k_across<flipped_order<LayoutB>>>>;
  static constexpr bool strided_b = sizeof(T) == 2 && is_same<LayoutB, row_major>;
  static constexpr shape_set compiled =
      shapes_of<Epilogue> &
      shapes_on({possible_targets, 1 << 20, may_have_tma}, format_of<Fed>, strided_b);

 public:
  gemm_runner(const gemm_operands<T, LayoutA, LayoutB>& given, const Epilogue& epilogue,
              const gemm_options& options, const device_facts& device)
      : given_(&given),
        epilogue_(&epilogue),
        options_(&options),
        device_(&device),
        a_(given.a, options.batch.count),
        b_(given.b.transposed(), options.batch.count) {}

  /// hipErrorOutOfMemory means that nothing was queued.
  hipError_t run(int out_bytes, gemm_verdict& checks) {
    const gemm_options& options = *options_;
    const gemm_work work{given_->a.view.rows,
                         given_->b.view.cols,
                         job_a::parts * given_->a.view.cols,
                         options.batch.count,
                         format_of<Fed>,
                         out_bytes,
                         sizeof(T) == 2 && is_same<LayoutA, col_major>,
                         strided_b,
                         a_.bytes() + b_.bytes()};
    gemm_demands demands{compiled & shapes_on(device_->code, work.in, strided_b), options.band,
                         options.splits};
    if (options.shape >= 0)
      demands.shapes &= options.shape < gemm_shape_count ? shape_set{1} << options.shape : 0;
    checks.require(demands.shapes != 0, "shape", "is not one that this GPU has for this call.");
    const gemm_plan plan = plan_gemm(work, demands, *device_);
    if (!checks.require(plan.shape >= 0, "The result", "has more tiles than one launch can take."))
      return hipErrorInvalidValue;
    hipError_t status = hipSuccess;
    if (try_plan(plan, work, status)) return status;

    // Without scratch memory nothing is split, and the first shape takes any operand.
    const gemm_plan plain_plan =
        plan_gemm(work, {work.repacked_bytes == 0 ? demands.shapes : 1, options.band, 1}, *device_);
    return plain_plan.shape >= 0 && try_plan(plain_plan, work, status) ? status
                                                                       : hipErrorOutOfMemory;
  }

 private:
  /// False if there is no scratch memory for it.
  bool try_plan(const gemm_plan& plan, const gemm_work& work, hipError_t& status) {
    const dense_schedule schedule(plan.settings);
    const size_t slot_bytes =
        join_memory::slot_size<accumulator_t<Fed>>(plan.settings.tile_m, plan.settings.tile_n);
    const size_t repacked = in_parts || !gemm_shapes[plan.shape].has(shape_trait::any_operand)
                                ? work.repacked_bytes
                                : 0;
    const size_t bytes = repacked + (slot_bytes * schedule.slots());
    if (scratch::is_query(*options_, bytes)) return true;
    if (repacked != 0 && a_.tiles() + b_.tiles() >= (wide_int{1} << 32) / repack_threads)
      return false;
    const scratch memory(*options_, bytes, device_->id);
    if (bytes != 0 && memory.data() == nullptr) return false;
    if (repacked != 0) status = repack(memory.data());
    const gemm_launch launch{plan,
                             {schedule, {memory.data() + repacked, slot_bytes}, {work.m, work.n}},
                             device_,
                             options_->stream};
    if (status == hipSuccess) status = launch_from<0>(launch);
    return true;
  }

  hipError_t repack([[maybe_unused]] char* memory) {
    if constexpr (repacks) {
      a_.to.view.data = reinterpret_cast<Fed*>(memory);
      b_.to.view.data = reinterpret_cast<Fed*>(memory + a_.bytes());
      return detail::launch_kernel(
          repack_kernel<job_a, job_b>,
          {static_cast<int>(a_.tiles() + b_.tiles()), repack_threads, sizeof(typename job_a::tile),
           options_->stream, 1, device_->code.overlaps_launches()},
          a_, b_);
    }
    return hipSuccess;
  }

  template <int Shape>
  hipError_t launch_from(const gemm_launch& launch) const {
    if constexpr (Shape == gemm_shape_count) {
      return hipErrorInvalidValue;
    } else {
      constexpr bool is_compiled = (compiled >> Shape & 1U) != 0;
      if constexpr (is_compiled && gemm_shapes[Shape].has(shape_trait::any_operand) && !in_parts) {
        if (launch.plan.shape == Shape)
          return detail::launch_shape<Shape>(*given_, *epilogue_, launch);
      } else if constexpr (is_compiled) {
        if (launch.plan.shape == Shape) {
          return detail::launch_shape<Shape>(ready{a_.ready(), b_.ready().transposed()}, *epilogue_,
                                             launch);
        }
      }
      return launch_from<Shape + 1>(launch);
    }
  }

  const gemm_operands<T, LayoutA, LayoutB>* given_;
  const Epilogue* epilogue_;
  const gemm_options* options_;
  const device_facts* device_;
  job_a a_;
  job_b b_;
};

template <class Fed, class T, class LayoutA, class LayoutB, class Epilogue>
hipError_t launch_gemm(const gemm_operands<T, LayoutA, LayoutB>& in, const Epilogue& epilogue,
                       int out_bytes, const gemm_options& options, gemm_verdict& checks) {
  if (in.a.view.rows == 0 || in.b.view.cols == 0 || options.batch.count == 0) return hipSuccess;
  const device_facts* device = nullptr;
  if (const hipError_t error = find_device(device); error != hipSuccess) return error;
  return gemm_runner<Fed, T, LayoutA, LayoutB, Epilogue>(in, epilogue, options, *device)
      .run(out_bytes, checks);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
