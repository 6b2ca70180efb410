// The host calls about devices and kernels whose answers or parameters differ from HIP's.
#pragma once

#include <wavemma_cuda/names.hpp>

#include <cstdio>

namespace wavemma::detail::cuda_device {

/// Programs choose a kernel by the capability, so an AMD GPU reports that of `__CUDA_ARCH__`.
#if defined(WAVEMMA_MODEL)
inline constexpr bool is_amd = WAVEMMA_MODEL[0] == 'g';
#else
inline constexpr bool is_amd = true;
#endif
inline constexpr int major_version = 8;
inline constexpr int minor_version = 0;

/// What that capability lets a block have.
inline constexpr int promised_shared_bytes = 163 * 1024;

/// Programs often raise the limit far above what they launch with. So a limit that the capability
/// allows is lowered to the GPU's, if warps have 32 lanes: only then does a launch explain itself.
static inline cudaError_t set_shared_limit(const void* kernel, int bytes) {
  const auto set = [=](int limit) {
    return hipFuncSetAttribute(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, limit);
  };
  int device = 0;
  int most = 0;
  const auto limit =
      is_amd ? hipDeviceAttributeMaxSharedMemoryPerBlock : hipDeviceAttributeSharedMemPerBlockOptin;
  if (hipGetDevice(&device) != hipSuccess ||
      hipDeviceGetAttribute(&most, limit, device) != hipSuccess) {
    return set(bytes);
  }
  hipFuncAttributes attributes{};
  if (is_amd && assumes_32_lanes && bytes <= promised_shared_bytes &&
      hipFuncGetAttributes(&attributes, kernel) == hipSuccess) {
    return set(lesser(bytes, most - static_cast<int>(attributes.sharedSizeBytes)));
  }
  const cudaError_t error = set(bytes);
  if (bytes <= most) return error;
  std::fprintf(stderr,
               "wavemma: a kernel asks for more shared memory than the GPU has: %d bytes of %d. "
               "Use smaller tiles or fewer stages.\n",
               bytes, most);
  return cudaErrorInvalidValue;
}

}  // namespace wavemma::detail::cuda_device

// Those that depend on the source's kind of warp are static, since a program may have both kinds.

static inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  namespace own = wavemma::detail::cuda_device;
  const cudaError_t error = hipGetDeviceProperties(properties, device);
  if (own::is_amd && error == cudaSuccess) {
    properties->major = own::major_version;
    properties->minor = own::minor_version;
    // HIP leaves these to NVIDIA. A block has all of a unit's shared memory without asking.
    properties->sharedMemPerBlockOptin = properties->sharedMemPerBlock;
    properties->sharedMemPerMultiprocessor = properties->sharedMemPerBlock;
  }
  return error;
}

static inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  namespace own = wavemma::detail::cuda_device;
  if (own::is_amd && (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ||
                      attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor)) {
    attribute = cudaDevAttrMaxSharedMemoryPerBlock;
  }
  const cudaError_t error = hipDeviceGetAttribute(value, attribute, device);
  if (own::is_amd && error == cudaSuccess) {
    if (attribute == cudaDevAttrComputeCapabilityMajor) *value = own::major_version;
    if (attribute == cudaDevAttrComputeCapabilityMinor) *value = own::minor_version;
  }
  return error;
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = cudaEventDefault) {
  return hipEventCreateWithFlags(event, flags);
}

// HIP takes these kernels only as void pointers.
template <class Kernel>
static cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  const auto* const address = reinterpret_cast<const void*>(kernel);
  return attribute == cudaFuncAttributeMaxDynamicSharedMemorySize
             ? wavemma::detail::cuda_device::set_shared_limit(address, value)
             : hipFuncSetAttribute(address, attribute, value);
}
template <class Kernel>
static cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return hipFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}
template <class Kernel>
static cudaError_t cudaFuncSetCacheConfig(Kernel* kernel, cudaFuncCache preference) {
  return hipFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), preference);
}

template <class Kernel>
static cudaError_t cudaLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
#if defined(WAVEMMA_MODEL)
  static_assert(
      std::is_function_v<Kernel>,
      "cudaLaunchKernel: the CPU model needs the kernel's type. Remove the cast to void*.");
  return hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
#else
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments,
                         shared_bytes, stream);
#endif
}
