// The GEMM's host side: choose a shape, prepare the operands, and launch.
#pragma once

#include <wavemma/gemm/kernels.hpp>
#include <wavemma/gemm/options.hpp>

#include <map>
#include <mutex>

namespace wavemma::detail {

template <class = void>
__global__ void empty_kernel() {}

/// The current device, asked for once: reading properties can take longer than a GEMM.
inline hipError_t find_gemm_device(gemm_device& found) {
  struct entry {
    hipDeviceProp_t properties;
    target code;
  };
  static std::mutex mutex;
  static std::map<int, entry> known;
  int id = 0;
  if (const hipError_t error = hipGetDevice(&id); error != hipSuccess) return error;
  const std::lock_guard lock(mutex);
  if (known.count(id) == 0) {
    entry fresh{};
    if (const hipError_t error = hipGetDeviceProperties(&fresh.properties, id); error != hipSuccess)
      return error;
    fresh.code = target_of(fresh.properties);
#if defined(WAVEMMA_CUDA)
    // The program may hold only PTX for an older GPU.
    hipFuncAttributes attributes{};
    const hipError_t error =
        hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(empty_kernel<>));
    if (error != hipSuccess) return error;
    fresh.code = nvidia_target(attributes.ptxVersion);
#endif
    known[id] = fresh;
  }
  const entry& device = known[id];
  found = {&device.properties.name[0], &device.properties.gcnArchName[0], device.code,
           device.properties.multiProcessorCount};
  return hipSuccess;
}

/// Hands out the caller's workspace, and then memory that is freed in the stream's order.
class gemm_scratch {
 public:
  explicit gemm_scratch(const gemm_options& options)
      : stream_(options.stream),
        next_(static_cast<char*>(options.workspace)),
        left_(options.workspace_bytes) {}
  gemm_scratch(const gemm_scratch&) = delete;
  gemm_scratch(gemm_scratch&&) = delete;
  gemm_scratch& operator=(const gemm_scratch&) = delete;
  gemm_scratch& operator=(gemm_scratch&&) = delete;
  ~gemm_scratch() {
    for (int i = 0; i < count_; ++i) static_cast<void>(hipFreeAsync(owned_[i], stream_));
  }

  /// Null if there is no memory.
  void* take(size_t bytes) {
    bytes = (bytes + 255) / 256 * 256;
    if (bytes <= left_) {
      left_ -= bytes;
      next_ += bytes;
      return next_ - bytes;
    }
    return hipMallocAsync(&owned_[count_], bytes, stream_) == hipSuccess ? owned_[count_++]
                                                                         : nullptr;
  }

 private:
  hipStream_t stream_;
  char* next_;
  size_t left_;
  array<void*, 3> owned_{};  // A, B and the split sums.
  int count_ = 0;
};

template <class T, class Layout>
struct gemm_operand {
  matrix_view<const T, Layout> view;
  size_t stride;
};

/// NVIDIA's copy engine wants aligned rows, and its multiplies want K adjacent unless the elements
/// are 16-bit. A pass that makes them so costs less than doing without. AMD needs neither.
template <class T, class Layout, class AlongK>
using gemm_layout = conditional<needs_alignment && sizeof(T) != 2, AlongK, Layout>;

template <class T, class From, class To>
hipError_t repack_if_needed(gemm_operand<T, To>& result, const gemm_operand<T, From>& given,
                            const gemm_options& options, gemm_scratch& scratch) {
  const auto [data, rows, cols, ld] = given.view;
  result = {{data, rows, cols, ld}, given.stride};
  if constexpr (needs_alignment) {
    const bool fine = is_same<From, To> &&
                      tile_source<shared_tile<T, 64, 64, From>>::accepts(given.view, given.stride);

    if (fine || rows == 0 || cols == 0) return hipSuccess;

    const int matrices = given.stride == 0 ? 1 : options.batch.count;
    const auto new_ld =
        static_cast<uint32_t>(round_up(is_same<To, row_major> ? cols : rows, 128 / sizeof(T)));
    const size_t stride = size_t{new_ld} * (is_same<To, row_major> ? rows : cols);
    T* const copy = static_cast<T*>(scratch.take(matrices * stride * sizeof(T)));
    if (copy == nullptr) return hipErrorOutOfMemory;
    const uint32_t tiles =
        ceil_div(rows, repack_side<T>) * ceil_div(cols, repack_side<T>) * matrices;
    repack_kernel<T, From, To><<<tiles, repack_threads, 0, options.stream>>>(
        given.view, given.stride, matrix_view<T, To>{copy, rows, cols, new_ld}, stride);
    result = {{copy, rows, cols, new_ld}, matrices == 1 ? 0 : stride};
  }
  return hipSuccess;
}

inline constexpr int most_splits = 64;

template <class Config>
gemm_schedule make_schedule(int m, int n, int k, const gemm_options& options,
                            const gemm_tuning& tuning, int compute_units) {
  gemm_schedule schedule{round_up(ceil_div(m, Config::m), Config::cluster), ceil_div(n, Config::n),
                         options.batch.count};
  const int steps = ceil_div(k, Config::k);
  // A split pays for a trip of its sums through memory, so each must have some depth.
  const int idle_share = compute_units / schedule.pieces();
  schedule.splits =
      options.splits != 0 ? options.splits : clamp(lesser(idle_share, steps / 16), 1, 16);
  schedule.steps = ceil_div(steps, schedule.splits);
  schedule.band = round_up(options.band != 0 ? options.band : tuning.band, Config::cluster);
  schedule.chiplets = Config::persistent ? 1 : tuning.chiplets;
  return schedule;
}

template <class Config, class T, class LayoutA, class LayoutB, class Epilogue>
hipError_t launch_shape(const gemm_operand<T, LayoutA>& a, const gemm_operand<T, LayoutB>& b,
                        const Epilogue& epilogue, const gemm_options& options,
                        const gemm_tuning& tuning, int compute_units, gemm_scratch& scratch) {
  const gemm_schedule schedule =
      make_schedule<Config>(a.view.rows, b.view.cols, a.view.cols, options, tuning, compute_units);
  split_workspace workspace{};
  if (schedule.splits > 1) {
    const size_t counters =
        static_cast<size_t>(schedule.pieces() / schedule.splits) * (Config::threads / 32);
    const size_t sums = static_cast<size_t>(schedule.pieces()) * Config::m * Config::n *
                        sizeof(typename Config::sum);
    workspace.counters =
        static_cast<arrival_counter*>(scratch.take((counters * sizeof(arrival_counter)) + sums));
    if (workspace.counters == nullptr) return hipErrorOutOfMemory;
    workspace.sums = workspace.counters + counters;
    const hipError_t error =
        hipMemsetAsync(workspace.counters, 0, counters * sizeof(arrival_counter), options.stream);
    if (error != hipSuccess) return error;
  }

  constexpr int bytes = sizeof(gemm_memory<Config, Epilogue>);
  const hipError_t error =
      hipFuncSetAttribute(reinterpret_cast<const void*>(gemm_kernel<Config, Epilogue>),
                          hipFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (error != hipSuccess) return error;
  const int resident = greater(compute_units / Config::cluster, 1) * Config::cluster;
  // The fewest that finish in as many rounds: idle units leave their power and cache to the rest.
  const int rounds = Config::persistent ? ceil_div(schedule.pieces(), resident) : 1;
  const int workgroups = round_up(ceil_div(schedule.pieces(), rounds), Config::cluster);
  gemm_kernel<Config, Epilogue>
      <<<workgroups, Config::stream::block_size(gemm_kernel<Config, Epilogue>), bytes,
         options.stream>>>(typename Config::source_a(a.view, options.batch.count, a.stride),
                           typename Config::source_b(b.view, options.batch.count, b.stride),
                           schedule, workspace, epilogue);
  return hipGetLastError();
}

/// The targets whose code this program may hold.
inline constexpr families possible_targets =
#if defined(WAVEMMA_MODEL)
    this_target().isa;
#else
    this_target().is_nvidia() ? family::nvidia : ~family::nvidia;
#endif

template <class T, class LayoutA, class LayoutB, int Shape = 0, class... Arguments>
hipError_t launch_any_shape(int shape, Arguments&... arguments) {
  if constexpr (Shape == gemm_shape_count) {
    return hipErrorInvalidValue;
  } else {
    if constexpr ((gemm_shapes[Shape].targets & possible_targets) != 0) {
      if (shape == Shape)
        return launch_shape<gemm_config<Shape, T, LayoutA, LayoutB>>(arguments...);
    }
    return launch_any_shape<T, LayoutA, LayoutB, Shape + 1>(shape, arguments...);
  }
}

/// Far above any real size, and low enough that no coordinate overflows.
inline constexpr int largest_gemm_extent = 1 << 30;

/// Whether the sizes are in range, and a tile's 256 rows or columns span less than 4 GiB.
template <class T, class Layout>
bool is_usable(const matrix_view<T, Layout>& view) {
  const int lines = is_same<Layout, row_major> ? view.rows : view.cols;
  const int length = is_same<Layout, row_major> ? view.cols : view.rows;
  if (lesser(lines, length) < 0 || greater(lines, length) > largest_gemm_extent) return false;
  if (lines == 0 || length == 0) return true;
  const size_t span = ((size_t{view.ld} * (lesser(lines, 256) - 1)) + 256) * sizeof(T);
  return view.data != nullptr && (lines == 1 || view.ld >= static_cast<uint32_t>(length)) &&
         span < no_offset;
}

template <class T, class LayoutA, class LayoutB, class Epilogue>
hipError_t launch_gemm(const gemm_operand<T, LayoutA>& a, const gemm_operand<T, LayoutB>& b,
                       const Epilogue& epilogue, const gemm_options& options) {
  if (!is_usable(a.view) || !is_usable(b.view) || a.view.cols != b.view.rows ||
      options.batch.count < 0 || options.band < 0 || options.band > largest_gemm_extent ||
      options.splits < 0 || options.splits > most_splits || options.shape >= gemm_shape_count) {
    return hipErrorInvalidValue;
  }
  // Pieces are counted in an int; the smallest tile is 64 x 32.
  const double pieces = 1.0 * ceil_div(a.view.rows, 64) * ceil_div(b.view.cols, 32) *
                        options.batch.count * greater(options.splits, 1);
  if (pieces > largest_gemm_extent) return hipErrorInvalidValue;
  if (pieces == 0) return hipSuccess;

  gemm_device device{};
  hipError_t error = find_gemm_device(device);
  if (error != hipSuccess) return error;
  const gemm_tuning tuning = choose_tuning(
      gemm_tunings, device, sizeof(T), wide_int{a.view.rows} * b.view.cols * options.batch.count);
  const int shape = options.shape >= 0 ? options.shape : tuning.shape;
  if (!device.code.is(gemm_shapes[shape].targets)) return hipErrorInvalidValue;

  using layout_a = gemm_layout<T, LayoutA, row_major>;
  using layout_b = gemm_layout<T, LayoutB, col_major>;
  gemm_scratch scratch(options);
  gemm_operand<T, layout_a> ready_a{};
  gemm_operand<T, layout_b> ready_b{};
  error = repack_if_needed(ready_a, a, options, scratch);
  if (error == hipSuccess) error = repack_if_needed(ready_b, b, options, scratch);
  if (error != hipSuccess) return error;
  return launch_any_shape<T, layout_a, layout_b>(shape, ready_a, ready_b, epilogue, options, tuning,
                                                 device.compute_units, scratch);
}

}  // namespace wavemma::detail
