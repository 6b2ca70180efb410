// What host code needs of the runtime where HIP, CUDA and the model spell it differently.
#pragma once

#include <wavemma/support/attributes.hpp>  // It notes whether HIP's headers came before ours.

#include <hip/hip_runtime.h>

#include <wavemma/target/kernel.hpp>

#if defined(WAVEMMA_AMD_DEVICE) && !defined(__OPTIMIZE__)
#error \
    "wavemma: the GEMM's AMD kernels need optimisation. Add -Xarch_device -O1, which leaves host code as it is."
#endif

namespace wavemma::detail {

/// The targets whose code this program may hold.
inline constexpr families possible_targets = is_model                    ? this_target().isa
                                             : this_target().is_nvidia() ? family::nvidia
                                                                         : ~family::nvidia;
inline constexpr bool may_have_tma = is_model ? has_tma : this_target().is_nvidia();

struct launch_settings {
  int workgroups = 1;
  int threads = 1;
  int shared_bytes = 0;
  hipStream_t stream = nullptr;
  int cluster = 1;
  /// Whether it may start before the kernel ahead of it has ended; see `wait_for_earlier_kernels`.
  bool overlaps = false;
};

inline hipError_t allow_shared_memory(const void* kernel, int bytes) {
#if defined(WAVEMMA_CUDA)
  // The runtime's own call would forget an earlier error that the program has yet to ask for.
  if (cudaPeekAtLastError() != cudaSuccess) {
    static const auto set =
        driver_function<int (*)(cudaFunction_t, int, int)>("cuFuncSetAttribute");
    cudaFunction_t function = nullptr;
    if (set != nullptr && cudaGetFuncBySymbol(&function, kernel) == cudaSuccess &&
        set(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) == 0) {
      return cudaSuccess;
    }
  }
#endif
  return hipFuncSetAttribute(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

WAVEMMA_BEGIN_MODE

/// Unlike `<<<>>>` and hipGetLastError, it gives the status of this launch alone.
template <class... Parameters>
hipError_t launch_kernel(void (*kernel)(Parameters...), const launch_settings& with,
                         const typename type_is<Parameters>::type&... arguments) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the runtimes only read them.
  void* addresses[] = {const_cast<Parameters*>(&arguments)...};
  const auto* const address = reinterpret_cast<const void*>(kernel);
  if (this_target().is_nvidia() && with.shared_bytes > 48 * 1024) {
    const hipError_t error = allow_shared_memory(address, with.shared_bytes);
    if (error != hipSuccess) return error;
  }
  const dim3 grid(with.workgroups);
  const dim3 block(with.threads);
#if defined(WAVEMMA_MODEL)
  return model::launch_in_clusters(with.cluster, kernel, grid, block, &addresses[0],
                                   with.shared_bytes, with.stream);
#elif defined(WAVEMMA_CUDA)
  cudaLaunchAttribute attributes[2]{};
  unsigned count = 0;
  if (with.cluster > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(with.cluster), 1, 1};
  }
  if (with.overlaps) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{grid,        block,      static_cast<size_t>(with.shared_bytes),
                                  with.stream, attributes, count};
  return cudaLaunchKernelExC(&config, address, addresses);
#else
  return hipLaunchKernel(address, grid, block, &addresses[0], with.shared_bytes, with.stream);
#endif
}

// A device may run code that was made for another target, such as PTX or a generic one. This
// kernel's launch bound tells the host which: the family's bit, or one more for sm_90a.
inline constexpr int target_bound =
    32 * (1 + log2_of(static_cast<int>(this_target().isa)) + (has_tma ? 1 : 0));
template <class = void>
__global__ void __launch_bounds__(target_bound) target_kernel() {}

/// The target of the code that the current device runs.
inline hipError_t find_code_target(target& found) {
  found = this_target();
  if constexpr (is_model) return hipSuccess;
  hipFuncAttributes attributes{};
  const hipError_t error =
      hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(target_kernel<>));
  if (error != hipSuccess) return error;
  const families bit = 1U << ((attributes.maxThreadsPerBlock / 32) - 1);
  found.isa = lesser(bit, family::sm_90);
  found.has_tma = bit > family::sm_90;
  return hipSuccess;
}

WAVEMMA_END_MODE

/// A number that no other allocation of the process has, or 0 if there is none at that address.
inline wide_uint allocation_id(void* address) {
  wide_uint id = 0;
#if defined(WAVEMMA_CUDA)
  static const auto ask = driver_function<int (*)(void*, int, void*)>("cuPointerGetAttribute");
  constexpr int buffer_id = 7;
  return ask != nullptr && ask(&id, buffer_id, address) == 0 ? id : 0;
#else
  return hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, address) == hipSuccess ? id
                                                                                             : 0;
#endif
}

/// The graph that a stream is being captured into, if any.
class stream_capture {
 public:
  explicit stream_capture([[maybe_unused]] hipStream_t stream) {
#if !defined(WAVEMMA_MODEL)
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    usable_ = hipStreamIsCapturing(stream, &status) == hipSuccess;
    if (!usable_ || status == hipStreamCaptureStatusNone) return;
#if defined(WAVEMMA_CUDA)
    usable_ = cudaStreamGetCaptureInfo(stream, &status, &id_, &graph_) == hipSuccess;
#else
    usable_ = hipStreamGetCaptureInfo_v2(stream, &status, &id_, &graph_) == hipSuccess;
#endif
    usable_ = usable_ && status == hipStreamCaptureStatusActive;
#endif
  }

  /// Whether the stream takes work.
  [[nodiscard]] bool is_usable() const { return usable_; }
  [[nodiscard]] bool is_active() const { return graph_ != nullptr; }
  [[nodiscard]] wide_uint id() const { return id_; }

  /// Has `end(object)` called, on any thread, once the graph and all that was made of it are gone.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): only on the model.
  bool on_end([[maybe_unused]] void* object, [[maybe_unused]] void (*end)(void*)) const {
#if defined(WAVEMMA_MODEL)
    return false;
#elif defined(WAVEMMA_CUDA)
    cudaUserObject_t owner = nullptr;
    return cudaUserObjectCreate(&owner, object, end, 1, cudaUserObjectNoDestructorSync) == 0 &&
           cudaGraphRetainUserObject(graph_, owner, 1, cudaGraphUserObjectMove) == 0;
#else
    hipUserObject_t owner = nullptr;
    return hipUserObjectCreate(&owner, object, end, 1, hipUserObjectNoDestructorSync) == 0 &&
           hipGraphRetainUserObject(graph_, owner, 1, hipGraphUserObjectMove) == 0;
#endif
  }

 private:
#if defined(WAVEMMA_MODEL)
  void* graph_ = nullptr;
#else
  hipGraph_t graph_ = nullptr;
#endif
  wide_uint id_ = 0;
  bool usable_ = true;
};

/// While it lives, this thread may allocate during any capture, and a call that fails leaves no
/// error for the program to find.
class quiet_calls {
 public:
  quiet_calls() { exchange_mode(); }
  quiet_calls(const quiet_calls&) = delete;
  quiet_calls(quiet_calls&&) = delete;
  quiet_calls& operator=(const quiet_calls&) = delete;
  quiet_calls& operator=(quiet_calls&&) = delete;
  ~quiet_calls() {
    exchange_mode();
    if (was_clean_) static_cast<void>(hipGetLastError());
  }

 private:
#if defined(WAVEMMA_MODEL)
  static void exchange_mode() {}
#else
  void exchange_mode() {
#if defined(WAVEMMA_CUDA)
    cudaThreadExchangeStreamCaptureMode(&mode_);
#else
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode_));
#endif
  }
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
#endif
  bool was_clean_ = hipPeekAtLastError() == hipSuccess;
};

}  // namespace wavemma::detail
