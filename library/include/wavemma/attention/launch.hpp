// Runs checked calls of attention: picks the device's shape, finds scratch memory, and launches.
#pragma once

#include <wavemma/attention/backward.hpp>
#include <wavemma/attention/checks.hpp>
#include <wavemma/attention/kernel.hpp>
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
  const attention_shape shape = attention_shape_at(made, index);
  const bool maps = shape.has(attention_trait::mapped);
  bool found = false;
  for (families each = 1; each <= family::last; each *= 2) {
    found =
        found || ((possible_targets & each) != 0 &&
                  attention_shape_for(made, {each, 0, may_have_tma}, shape.size, maps) == index);
  }
  return found && (compiled_size == 0 || padded_head(compiled_size) == shape.size);
}

/// Calls `go(type_is<attention_config>)` for the shape of that number.
template <class T, pass Made, int HeadSize, int Index = 0, class Go>
hipError_t with_config(int chosen, const Go& go) {
  if constexpr (attention_shape_at(Made, Index).threads == 0) {
    return hipErrorInvalidValue;
  } else {
    if constexpr (may_take(Made, Index, HeadSize)) {
      if (chosen == Index) return go(type_is<attention_config<T, Made, Index>>{});
    }
    return detail::with_config<T, Made, HeadSize, Index + 1>(chosen, go);
  }
}

template <class... T>
bool suit_tma(const attention_sizes& sizes, bool of_keys, const attention_tensor<T>&... tensors) {
  return (head_batch<T>(tensors, sizes, of_keys).suits_tma() && ...);
}

/// `arguments(order)` makes the kernel's argument. `is_regular` says that the mask alone decides
/// the length of a job.
template <class Config, class Arguments>
hipError_t launch_jobs(const attention_problem& problem, bool is_regular,
                       const device_facts& device, hipStream_t stream, const Arguments& arguments) {
  const int units = device.compute_units;
  block_order order = problem.order_of(Config::rows, Config::keeps_keys, false);
  if (order.places == 0) return hipSuccess;
  int workgroups = order.places;
  // With TMA the next job loads during this one's end. Jobs that cannot be dealt out evenly are
  // left to the GPU.
  const bool stays = Config::mapped && is_regular && !problem.is_packed();
  if (stays) {
    const bool slopes =
        problem.causal && (problem.window == 0 || problem.window > order.blocks * Config::rows / 2);
    const block_order even = problem.order_of(Config::rows, Config::keeps_keys, slopes);
    if (!slopes || order.places > 1.6 * round_up(even.places, units)) {
      order = even;
      workgroups = lesser(even.places, units);
    }
  }
  // Other jobs are found by reading memory, so they must not start before earlier kernels end.
  const auto made = arguments(order);
  const auto kernel = attention_kernel<Config, plain<decltype(made)>>;
  return detail::launch_kernel(kernel,
                               {workgroups, Config::stream::block_size(kernel),
                                sizeof(typename Config::memory), stream, 1, stays},
                               made);
}

template <int HeadSize, class T, class Functor>
hipError_t launch_forward(const attention_problem& problem, const attention_tensor<const T>& q,
                          const attention_tensor<const T>& k, const attention_tensor<const T>& v,
                          const attention_tensor<T>& o, const Functor& functor,
                          hipStream_t stream) {
  const device_facts* device = nullptr;
  if (const hipError_t error = find_device(device); error != hipSuccess) return error;
  const attention_sizes& sizes = problem.sizes;
  const bool maps = detail::suit_tma(sizes, false, q, o) && detail::suit_tma(sizes, true, k, v);
  return detail::with_config<T, pass::output, HeadSize>(
      attention_shape_for(pass::output, device->code, sizes.head_size, maps), [&](auto chosen) {
        using config = typename decltype(chosen)::type;
        const auto launch = [&](auto only_scales) {
          return detail::launch_jobs<config>(
              problem, !limits_keys<Functor>, *device, stream, [&](const block_order& order) {
                return forward_arguments<config, Functor, decltype(only_scales)::value != 0>{
                    {q, sizes, false},
                    {k, sizes, true},
                    {v, sizes, true},
                    {o, sizes, false},
                    {q, sizes},
                    problem,
                    order,
                    functor};
              });
        };
        // The soft cap's code has ptxas spill in the loop, even where it is skipped.
        if constexpr (config::mapped && is_same<Functor, plain_scores>) {
          if (problem.capped.is_plain()) return launch(constant<1>{});
        }
        return launch(constant<0>{});
      });
}

template <pass Made, int HeadSize, class T, class Mask>
hipError_t launch_gradients(const attention_problem& problem, const gradient_tensors<T>& all,
                            const Mask& mask, const query_numbers& numbers,
                            const device_facts& device, hipStream_t stream) {
  const attention_sizes& sizes = problem.sizes;
  const bool maps = detail::suit_tma(sizes, false, all.q, all.o, all.o_grad, all.q_grad) &&
                    detail::suit_tma(sizes, true, all.k, all.v, all.k_grad, all.v_grad);
  return detail::with_config<T, Made, HeadSize>(
      attention_shape_for(Made, device.code, sizes.head_size, maps), [&](auto chosen) {
        using config = typename decltype(chosen)::type;
        if constexpr (config::keeps_keys &&
                      config::shape.has(attention_trait::apart) == (Made == pass::both_grads)) {
          return hipSuccess;
        } else {
          return detail::launch_jobs<config>(
              problem, true, device, stream, [&](const block_order& order) {
                return backward_arguments<config, Mask>(all, numbers, problem, order, mask);
              });
        }
      });
}

template <int HeadSize, class T, class Mask>
hipError_t launch_backward(const attention_problem& problem, const gradient_tensors<T>& all,
                           const Mask& mask, const call_options& options, verdict& checks) {
  const device_facts* device = nullptr;
  hipError_t status = find_device(device);
  if (status != hipSuccess) return status;
  // The gradients of the scores are mostly that small.
  if (!checks.require(
          format_of<T> != format::f16 || !device->code.flushes_subnormals(format::f16), "This GPU",
          "takes subnormal f16 for 0, which would spoil the gradients. Use bfloat16_t.")) {
    return hipErrorInvalidValue;
  }
  query_numbers numbers(problem.sizes);
  if (scratch::is_query(options, numbers.bytes())) return hipSuccess;
  const scratch memory(options, numbers.bytes(), device->id);
  if (numbers.bytes() != 0 && memory.data() == nullptr) return hipErrorOutOfMemory;
  numbers.data = reinterpret_cast<float*>(memory.data());
  for (const auto launch : {launch_gradients<pass::query_grads, HeadSize, T, Mask>,
                            launch_gradients<pass::both_grads, HeadSize, T, Mask>,
                            launch_gradients<pass::key_grads, HeadSize, T, Mask>,
                            launch_gradients<pass::value_grads, HeadSize, T, Mask>}) {
    if (status == hipSuccess) status = launch(problem, all, mask, numbers, *device, options.stream);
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
  const bool overlaps = device->code.overlaps_launches();
  const hipError_t status = detail::launch_kernel(
      decode_kernel<T, Size>,
      {blocks * with.splits, decode_threads, decode_config<T, Size>::bytes_for(device->code),
       options.stream, 1, overlaps},
      with);
  if (status != hipSuccess || with.splits == 1) return status;
  const int threads = lesser(ceil_div(with.splits, merged_together) * Size, most_merge_threads);
  return detail::launch_kernel(merge_kernel<T, Size>,
                               {sizes.batch * sizes.heads, threads, 0, options.stream, 1, overlaps},
                               with);
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
