// The host side of mirroring: launches get twice the threads, and queries report half.
#pragma once

#include <wavemma/target/mirror.hpp>
#include <wavemma_cuda/mirror_registry.hpp>
#include <wavemma_cuda/refusals.hpp>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace wavemma::detail::mirror {

/// Real threads for each of the program's. One binary may hold code for both wave sizes.
inline int copies_on(int device) {
  int lanes = 0;
  const hipError_t error = hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device);
  return error == hipSuccess && lanes == 64 ? 2 : 1;
}

inline int current_device() {
  int device = 0;
  return hipGetDevice(&device) == hipSuccess ? device : 0;
}

/// A kernel as HIP's calls need it.
struct known_kernel {
  const void* address;
  int copies;  // On the current device.
};

static inline known_kernel find(const void* kernel) {
  const void* const address = known_as(kernel);
  return {address, address == kernel ? 1 : copies_on(current_device())};
}

/// Tells this file's kernels where to say that they are refused. A kernel that can trap in its
/// place is not worth a copy in a captured graph.
static inline hipError_t lend_refusal_flag(hipStream_t stream, bool can_trap = false) {
  static std::atomic<unsigned> generations[64];
  std::atomic<unsigned>& lent = generations[current_device() % 64];
  const unsigned generation = refusals::all().generation();
  if (lent == generation) return hipSuccess;
  void* address = nullptr;
  hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
  hipError_t error = hipStreamIsCapturing(stream, &capture);
  if (can_trap && capture != hipStreamCaptureStatusNone) return error;
  if (error == hipSuccess) error = hipGetSymbolAddress(&address, HIP_SYMBOL(refusal_flag));
  if (error != hipSuccess) return error;
  if (capture == hipStreamCaptureStatusNone) lent = generation;
  return hipMemcpyAsync(address, &refusals::all().flag(), sizeof(int*), hipMemcpyHostToDevice,
                        stream);
}

/// Launches the block that mirror.hpp describes.
static inline hipError_t launch(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                size_t shared_bytes, hipStream_t stream, hipEvent_t start = nullptr,
                                hipEvent_t stop = nullptr, int flags = 0) {
  if (!has_aliases && kernel != nullptr && is_own(kernel)) {
    std::fputs(
        "wavemma: the linker has registered a CUDA source's kernels, so they cannot be given "
        "32-lane warps. Build with --no-offload-new-driver.\n",
        stderr);
    std::abort();
  }
  const auto [address, copies] = find(kernel);
  const double threads = 1.0 * block.x * block.y * block.z;
  hipFuncAttributes attributes{};
  hipError_t error = hipSuccess;
  if (threads > most_real_threads || copies == 1) {
    // HIP refuses the first, and the others need nothing.
  } else if (2 * threads <= most_real_threads) {
    block.x *= 2;
  } else if (block.z > most_layers) {
    block = {0, 0, 0};  // As CUDA does, HIP then refuses it.
  } else {
    error = hipFuncGetAttributes(&attributes, address);
    if (error == hipSuccess) error = lend_refusal_flag(stream);
    shared_bytes += (block.z - 1 - attributes.sharedSizeBytes - shared_bytes) % most_layers;
    block = {1, block.x, block.y * block.z};
  }
#if defined(WAVEMMA_MEETINGS)
  if (error == hipSuccess) error = lend_refusal_flag(stream, /*can_trap=*/true);
#endif
  if (error == hipSuccess) {
    error = hipExtLaunchKernel(address, grid, block, arguments, shared_bytes, stream, start, stop,
                               flags);
  }
  if (error != hipSuccess) refusals::all().explain(address, shared_bytes, error);
  return error;
}

// A kernel's stub calls the function of this symbol. This one is the file's own, so that a kernel
// is launched as it was built, whichever file the launch is in.
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define WAVEMMA_LAUNCH_SYMBOL "hipLaunchKernel_spt"
#define WAVEMMA_DEFAULT_STREAM hipStreamPerThread
#else
#define WAVEMMA_LAUNCH_SYMBOL "hipLaunchKernel"
#define WAVEMMA_DEFAULT_STREAM nullptr
#endif
static hipError_t launch_from_stub(const void*, dim3, dim3, void**, size_t,
                                   hipStream_t) __asm__(WAVEMMA_LAUNCH_SYMBOL);
__attribute__((used)) static hipError_t launch_from_stub(const void* kernel, dim3 grid, dim3 block,
                                                         void** arguments, size_t shared_bytes,
                                                         hipStream_t stream) {
  return launch(kernel, grid, block, arguments, shared_bytes,
                stream != nullptr ? stream : WAVEMMA_DEFAULT_STREAM);
}
#undef WAVEMMA_LAUNCH_SYMBOL
#undef WAVEMMA_DEFAULT_STREAM

}  // namespace wavemma::detail::mirror

static inline hipError_t wavemma_hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block,
                                                    void** arguments, size_t shared_bytes,
                                                    hipStream_t stream, hipEvent_t start,
                                                    hipEvent_t stop, int flags) {
  return wavemma::detail::mirror::launch(kernel, grid, block, arguments, shared_bytes, stream,
                                         start, stop, flags);
}

template <class... Parameters, class... Arguments>
static void wavemma_hipExtLaunchKernelGGL(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                          unsigned shared_bytes, hipStream_t stream,
                                          hipEvent_t start, hipEvent_t stop, unsigned flags,
                                          Arguments... arguments) {
  [&](Parameters... converted) {
    void* addresses[] = {&converted..., nullptr};
    static_cast<void>(wavemma_hipExtLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block,
                                                 addresses, shared_bytes, stream, start, stop,
                                                 static_cast<int>(flags)));
  }(arguments...);
}

inline hipError_t wavemma_hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t error = hipGetDeviceProperties(properties, device);
  if (error == hipSuccess && properties->warpSize == 64) {
    properties->warpSize /= 2;
    properties->maxThreadsPerMultiProcessor /= 2;
  }
  return error;
}

inline hipError_t wavemma_hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute,
                                                int device) {
  const hipError_t error = hipDeviceGetAttribute(value, attribute, device);
  if (error == hipSuccess && (attribute == hipDeviceAttributeWarpSize ||
                              attribute == hipDeviceAttributeMaxThreadsPerMultiProcessor)) {
    *value /= wavemma::detail::mirror::copies_on(device);
  }
  return error;
}

/// It gives the most threads that the kernel takes even if it makes matrix calls.
static inline hipError_t wavemma_hipFuncGetAttributes(hipFuncAttributes* attributes,
                                                      const void* kernel) {
  const auto [address, copies] = wavemma::detail::mirror::find(kernel);
  const hipError_t error = hipFuncGetAttributes(attributes, address);
  if (error == hipSuccess) attributes->maxThreadsPerBlock /= copies;
  return error;
}

static inline hipError_t wavemma_hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute,
                                                     int value) {
  return hipFuncSetAttribute(wavemma::detail::mirror::known_as(kernel), attribute, value);
}

static inline hipError_t wavemma_hipFuncSetCacheConfig(const void* kernel, hipFuncCache_t config) {
  return hipFuncSetCacheConfig(wavemma::detail::mirror::known_as(kernel), config);
}

template <class Kernel>
static hipError_t wavemma_active_blocks(int* blocks, Kernel kernel, int threads,
                                        size_t shared_bytes) {
  namespace mirror = wavemma::detail::mirror;
  const auto [address, copies] = mirror::find(reinterpret_cast<const void*>(kernel));
  const int real = 2U * threads <= mirror::most_real_threads ? threads * copies : threads;
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, address, real, shared_bytes);
}

template <class Kernel>
static hipError_t wavemma_potential_block(int* blocks, int* threads, Kernel kernel,
                                          size_t shared_bytes = 0, int limit = 0) {
  const auto [address, copies] =
      wavemma::detail::mirror::find(reinterpret_cast<const void*>(kernel));
  const hipError_t error =
      hipOccupancyMaxPotentialBlockSize(blocks, threads, address, shared_bytes, limit * copies);
  if (error == hipSuccess) *threads /= copies;
  return error;
}

#undef hipGetDeviceProperties
#define hipGetDeviceProperties wavemma_hipGetDeviceProperties
#define hipDeviceGetAttribute wavemma_hipDeviceGetAttribute
#define hipFuncGetAttributes wavemma_hipFuncGetAttributes
#define hipFuncSetAttribute wavemma_hipFuncSetAttribute
#define hipFuncSetCacheConfig wavemma_hipFuncSetCacheConfig
#define hipExtLaunchKernel wavemma_hipExtLaunchKernel
#define hipExtLaunchKernelGGL wavemma_hipExtLaunchKernelGGL
#define hipOccupancyMaxActiveBlocksPerMultiprocessor wavemma_active_blocks
#define hipOccupancyMaxPotentialBlockSize wavemma_potential_block
