// The host side of mirroring: launches get twice the threads, and queries report half.
#pragma once

#include <wavemma_warp32/mirror.hpp>

#include <cstdio>

namespace wavemma::detail::mirror {

/// Real threads for each of the program's. One binary may hold code for both wave sizes.
inline int copies_on(int device) {
  int lanes = 0;
  const hipError_t error = hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device);
  return error == hipSuccess && lanes == 64 ? 2 : 1;
}

inline int current_copies() {
  int device = 0;
  return hipGetDevice(&device) == hipSuccess ? copies_on(device) : 1;
}

/// The block to launch. HIP refuses one that is too large, but cannot say why.
inline dim3 real_block(dim3 size) {
  if (current_copies() == 1) return size;
  if (2.0 * size.x * size.y * size.z > most_real_threads) {
    std::fprintf(stderr,
                 "wavemma: with --warp32, a block has at most %u threads on a 64-lane GPU, not "
                 "%u x %u x %u. Launch smaller blocks.\n",
                 most_real_threads / 2, size.x, size.y, size.z);
  }
  return {2 * lesser(size.x, most_real_threads), size.y, size.z};
}

extern "C" hipError_t push_real_configuration(dim3, dim3, size_t,
                                              hipStream_t) __asm__("__hipPushCallConfiguration");

}  // namespace wavemma::detail::mirror

// <<<...>>> calls this function. The label sends this file's calls to our definition, and leaves
// the rest of the program with HIP's.
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t, hipStream_t) __asm__(
    "wavemma_push_mirrored_configuration");
extern "C" inline hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                                        hipStream_t stream) {
  namespace mirror = wavemma::detail::mirror;
  return mirror::push_real_configuration(grid, mirror::real_block(block), shared_bytes, stream);
}

template <class Kernel>
hipError_t wavemma_hipLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments,
                                   size_t shared_bytes = 0, hipStream_t stream = nullptr) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid,
                         wavemma::detail::mirror::real_block(block), arguments, shared_bytes,
                         stream);
}

inline hipError_t wavemma_hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block,
                                             void** arguments, size_t shared_bytes,
                                             hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                                             int flags) {
  return hipExtLaunchKernel(kernel, grid, wavemma::detail::mirror::real_block(block), arguments,
                            shared_bytes, stream, start, stop, flags);
}

template <class... Arguments, class Kernel = void (*)(Arguments...)>
void wavemma_hipExtLaunchKernelGGL(Kernel kernel, dim3 grid, dim3 block, unsigned shared_bytes,
                                   hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                                   unsigned flags, Arguments... arguments) {
  hipExtLaunchKernelGGL(kernel, grid, wavemma::detail::mirror::real_block(block), shared_bytes,
                        stream, start, stop, flags, arguments...);
}

inline hipError_t wavemma_hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t error = hipGetDeviceProperties(properties, device);
  if (error == hipSuccess && properties->warpSize == 64) {
    properties->warpSize /= 2;
    properties->maxThreadsPerBlock /= 2;
    properties->maxThreadsPerMultiProcessor /= 2;
    for (int& threads : properties->maxThreadsDim) threads /= 2;
  }
  return error;
}

inline hipError_t wavemma_hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute,
                                                int device) {
  const hipError_t error = hipDeviceGetAttribute(value, attribute, device);
  for (const auto in_threads :
       {hipDeviceAttributeWarpSize, hipDeviceAttributeMaxThreadsPerBlock,
        hipDeviceAttributeMaxThreadsPerMultiProcessor, hipDeviceAttributeMaxBlockDimX,
        hipDeviceAttributeMaxBlockDimY, hipDeviceAttributeMaxBlockDimZ}) {
    if (error == hipSuccess && attribute == in_threads) {
      *value /= wavemma::detail::mirror::copies_on(device);
    }
  }
  return error;
}

inline hipError_t wavemma_hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  const hipError_t error = hipFuncGetAttributes(attributes, kernel);
  if (error == hipSuccess) {
    attributes->maxThreadsPerBlock /= wavemma::detail::mirror::current_copies();
  }
  return error;
}

template <class Kernel>
hipError_t wavemma_active_blocks(int* blocks, Kernel kernel, int threads, size_t shared_bytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(
      blocks, kernel, threads * wavemma::detail::mirror::current_copies(), shared_bytes);
}

template <class Kernel>
hipError_t wavemma_potential_block(int* blocks, int* threads, Kernel kernel,
                                   size_t shared_bytes = 0, int limit = 0) {
  const int copies = wavemma::detail::mirror::current_copies();
  const hipError_t error =
      hipOccupancyMaxPotentialBlockSize(blocks, threads, kernel, shared_bytes, limit * copies);
  if (error == hipSuccess) *threads /= copies;
  return error;
}

#undef hipGetDeviceProperties
#define hipGetDeviceProperties wavemma_hipGetDeviceProperties
#define hipDeviceGetAttribute wavemma_hipDeviceGetAttribute
#define hipFuncGetAttributes wavemma_hipFuncGetAttributes
#define hipLaunchKernel wavemma_hipLaunchKernel
#define hipExtLaunchKernel wavemma_hipExtLaunchKernel
#define hipExtLaunchKernelGGL wavemma_hipExtLaunchKernelGGL
#define hipOccupancyMaxActiveBlocksPerMultiprocessor wavemma_active_blocks
#define hipOccupancyMaxPotentialBlockSize wavemma_potential_block
