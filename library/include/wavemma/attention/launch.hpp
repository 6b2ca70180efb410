// Runs checked calls of attention: picks the device's shape, finds scratch memory, and launches.
#pragma once

#include <wavemma/attention/backward.hpp>
#include <wavemma/attention/checks.hpp>
#include <wavemma/host/device.hpp>
#include <wavemma/host/scratch.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

inline float scale_of(const attention_options& options, int head_size) {
  return std::isnan(options.scale) ? 1 / std::sqrt(static_cast<float>(head_size)) : options.scale;
}

inline score_scale capped_scale_of(const attention_options& options, int head_size) {
  const float cap = options.soft_cap;
  return {scale_of(options, head_size) / (cap == 0 ? 1 : cap), cap};
}

inline attention_problem problem_of(const attention_sizes& sizes,
                                    const attention_options& options) {
  return {sizes,
          divisor(sizes.heads / sizes.key_heads),
          options.causal || options.window != 0,
          options.corner == mask_corner::bottom_right,
          lesser(options.window, 2 * longest_sequence),
          scale_of(options, sizes.head_size),
          capped_scale_of(options, sizes.head_size),
          options.log_sum_exp};
}

/// Whether this program may hold code that takes that shape.
constexpr bool may_take(pass made, int index, int compiled_size) {
  const int size = attention_shape_at(made, index).size;
  bool found = false;
  for (families each = 1; each <= family::last; each *= 2) {
    found = found ||
            ((possible_targets & each) != 0 && attention_shape_for(made, {each}, size) == index);
  }
  return found && (compiled_size == 0 || padded_head(compiled_size) == size);
}

/// Calls `go(type_is<attention_config>)` for the shape that the device takes. The kernel will
/// stream `first` and `second`.
template <pass Made, int HeadSize, int Index = 0, class T, class Go>
hipError_t with_config(const device_facts& device, const attention_sizes& sizes,
                       const attention_tensor<const T>& first,
                       const attention_tensor<const T>& second, const Go& go) {
  constexpr attention_shape shape = attention_shape_at(Made, Index);
  if constexpr (shape.threads == 0) {
    return hipErrorInvalidValue;
  } else {
    if constexpr (may_take(Made, Index, HeadSize)) {
      if (attention_shape_for(Made, device.code, sizes.head_size) == Index) {
        if constexpr (shape.has(attention_trait::mapped) && may_have_tma) {
          using config = attention_config<T, Made, Index, true>;
          constexpr bool of_keys = Made == pass::output || Made == pass::query_grads;
          if (device.code.has_tma && config::first_source::accepts(first, sizes, of_keys) &&
              config::second_source::accepts(second, sizes, of_keys)) {
            return go(type_is<config>{});
          }
        }
        return go(type_is<attention_config<T, Made, Index, false>>{});
      }
    }
    return detail::with_config<Made, HeadSize, Index + 1>(device, sizes, first, second, go);
  }
}

template <class Config, class Arguments>
hipError_t launch_jobs(void (*kernel)(Arguments), wide_int workgroups, hipStream_t stream,
                       const Arguments& arguments) {
  if (workgroups == 0) return hipSuccess;
  return detail::launch_kernel(kernel,
                               {static_cast<int>(workgroups), Config::stream::block_size(kernel),
                                sizeof(typename Config::memory), stream},
                               arguments);
}

template <int HeadSize, class T, class Functor>
hipError_t launch_forward(const attention_problem& problem, const attention_tensor<const T>& q,
                          const attention_tensor<const T>& k, const attention_tensor<const T>& v,
                          const attention_tensor<T>& o, const Functor& functor,
                          hipStream_t stream) {
  const device_facts* device = nullptr;
  if (const hipError_t error = find_device(device); error != hipSuccess) return error;
  return detail::with_config<pass::output, HeadSize>(
      *device, problem.sizes, k, v, [&](auto chosen) {
        using config = typename decltype(chosen)::type;
        wide_int workgroups = problem.jobs(config::rows, false);
        // With TMA the next job loads during this one's end. Jobs of unequal lengths are left to
        // the GPU.
        if (config::mapped && !problem.causal && !limits_keys<Functor>) {
          workgroups = lesser<wide_int>(workgroups, device->compute_units);
        }
        return detail::launch_jobs<config>(
            attention_kernel<config, Functor>, workgroups, stream,
            forward_arguments<config, Functor>{
                {k, problem.sizes, true}, {v, problem.sizes, true}, q, o, problem, functor});
      });
}

template <pass Made, int HeadSize, class T>
hipError_t launch_gradients(const attention_problem& problem, const gradient_tensors<T>& all,
                            const device_facts& device, hipStream_t stream) {
  constexpr bool keeps_keys = Made != pass::query_grads;
  const auto& first = keeps_keys ? all.q : all.k;
  const auto& second = keeps_keys ? all.o_grad : all.v;
  return detail::with_config<Made, HeadSize>(
      device, problem.sizes, first, second, [&](auto chosen) {
        using config = typename decltype(chosen)::type;
        if constexpr (keeps_keys &&
                      config::shape.has(attention_trait::apart) == (Made == pass::both_grads)) {
          return hipSuccess;
        } else {
          return detail::launch_jobs<config>(
              attention_backward_kernel<config>, problem.jobs(config::rows, keeps_keys), stream,
              backward_arguments<config>{{first, problem.sizes, !keeps_keys},
                                         {second, problem.sizes, !keeps_keys},
                                         all,
                                         problem});
        }
      });
}

template <int HeadSize, class T>
hipError_t launch_backward(const attention_problem& problem, gradient_tensors<T> all, size_t rows,
                           const call_options& options, verdict& checks) {
  const device_facts* device = nullptr;
  hipError_t status = find_device(device);
  if (status != hipSuccess) return status;
  // The gradients of the scores are mostly that small.
  if (!checks.require(
          format_of<T> != format::f16 || !device->code.flushes_subnormals(format::f16), "This GPU",
          "takes subnormal f16 for 0, which would spoil the gradients. Use bfloat16_t.")) {
    return hipErrorInvalidValue;
  }
  if (scratch::is_query(options, rows * sizeof(float))) return hipSuccess;
  const scratch memory(options, rows * sizeof(float), device->id);
  if (rows != 0 && memory.data() == nullptr) return hipErrorOutOfMemory;
  all.row_sums = reinterpret_cast<float*>(memory.data());
  for (const auto launch : {launch_gradients<pass::query_grads, HeadSize, T>,
                            launch_gradients<pass::both_grads, HeadSize, T>,
                            launch_gradients<pass::key_grads, HeadSize, T>,
                            launch_gradients<pass::value_grads, HeadSize, T>}) {
    if (status == hipSuccess) status = launch(problem, all, *device, options.stream);
  }
  return status;
}

template <int Size, class T>
hipError_t launch_decode(decode_arguments<T> with, const attention_options& options) {
  const device_facts* device = nullptr;
  if (const hipError_t error = find_device(device); error != hipSuccess) return error;
  const paged_sizes& sizes = with.sizes;
  const int blocks =
      sizes.batch * sizes.key_heads * ceil_div(sizes.heads / sizes.key_heads, decode_heads);
  int longest = sizes.table_width * sizes.page_tokens;
  if (with.window != 0) longest = lesser(longest, with.window);
  // Enough workgroups to keep memory busy, each with enough keys to be worth its share of the
  // merge.
  const int wanted = lesser(6 * device->compute_units / blocks, longest / 256);
  with.splits = clamp(options.splits != 0 ? options.splits : wanted, 1,
                      lesser(most_decode_splits, (1 << 24) / blocks));

  const size_t lines = with.splits == 1 ? 0 : size_t{1} * sizes.batch * sizes.heads * with.splits;
  const size_t bytes = lines * (Size + 1) * sizeof(float);
  if (scratch::is_query(options, bytes)) return hipSuccess;
  const scratch memory(options, bytes, device->id);
  if (memory.data() == nullptr) {
    with.splits = 1;
  } else {
    with.split_outputs = reinterpret_cast<float*>(memory.data());
    with.split_log_sums = with.split_outputs + (lines * Size);
  }
  using storage = typename decode_config<T, Size>::stream::storage;
  const hipError_t status = detail::launch_kernel(
      decode_kernel<T, Size>,
      {blocks * with.splits, decode_threads, sizeof(storage), options.stream}, with);
  if (status != hipSuccess || with.splits == 1) return status;
  return detail::launch_kernel(merge_kernel<T, Size>,
                               {sizes.batch * sizes.heads, Size, 0, options.stream}, with);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
