// The one device: the limits of the modelled GPU, and the size of this machine.
#pragma once

#include <hip/hip_version.h>
#include <hip/detail/errors.hpp>
#include <wavemma_model/device_memory.hpp>
#include <wavemma_model/grid.hpp>

#include <cstdio>
#include <cstring>

enum hipComputeMode : int {
  hipComputeModeDefault,
  hipComputeModeExclusive,
  hipComputeModeProhibited
};

using hipDevice_t = int;

/// What the model has of the features that HIP asks about.
struct hipDeviceArch_t {
  bool hasGlobalInt32Atomics, hasGlobalFloatAtomicExch, hasSharedInt32Atomics;
  bool hasSharedFloatAtomicExch, hasFloatAtomicAdd, hasGlobalInt64Atomics, hasSharedInt64Atomics;
  bool hasDoubles, hasWarpVote, hasWarpBallot, hasWarpShuffle, hasFunnelShift;
  bool hasThreadFenceSystem, hasSyncThreadsExt, has3dGrid, hasSurfaceFuncs, hasDynamicParallelism;
};

struct hipDeviceProp_t {
  hipDeviceArch_t arch;
  char name[256];
  char gcnArchName[256];
  std::size_t totalGlobalMem, totalConstMem;
  std::size_t sharedMemPerBlock, sharedMemPerBlockOptin;
  std::size_t sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor;
  int major, minor, warpSize, multiProcessorCount;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int regsPerBlock, regsPerMultiprocessor, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int computeMode, integrated, canMapHostMemory, managedMemory, concurrentKernels;
  int cooperativeLaunch, pciDomainID, pciBusID, pciDeviceID;
  int unifiedAddressing, concurrentManagedAccess, asyncEngineCount, deviceOverlap, ECCEnabled;
  int maxBlocksPerMultiProcessor, kernelExecTimeoutEnabled, isMultiGpuBoard;
  std::size_t memPitch, textureAlignment, reservedSharedMemPerBlock;
};

#define WAVEMMA_ATTRIBUTES(X)                                     \
  X(ComputeCapabilityMajor, major)                                \
  X(ComputeCapabilityMinor, minor)                                \
  X(WarpSize, warpSize)                                           \
  X(MultiprocessorCount, multiProcessorCount)                     \
  X(MaxThreadsPerBlock, maxThreadsPerBlock)                       \
  X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)     \
  X(MaxBlockDimX, maxThreadsDim[0])                               \
  X(MaxBlockDimY, maxThreadsDim[1])                               \
  X(MaxBlockDimZ, maxThreadsDim[2])                               \
  X(MaxGridDimX, maxGridSize[0])                                  \
  X(MaxGridDimY, maxGridSize[1])                                  \
  X(MaxGridDimZ, maxGridSize[2])                                  \
  X(MaxSharedMemoryPerBlock, sharedMemPerBlock)                   \
  X(SharedMemPerBlockOptin, sharedMemPerBlockOptin)               \
  X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) \
  X(TotalConstantMemory, totalConstMem)                           \
  X(MaxRegistersPerBlock, regsPerBlock)                           \
  X(ClockRate, clockRate)                                         \
  X(MemoryClockRate, memoryClockRate)                             \
  X(MemoryBusWidth, memoryBusWidth)                               \
  X(L2CacheSize, l2CacheSize)                                     \
  X(ComputeMode, computeMode)                                     \
  X(Integrated, integrated)                                       \
  X(CanMapHostMemory, canMapHostMemory)                           \
  X(ManagedMemory, managedMemory)                                 \
  X(ConcurrentKernels, concurrentKernels)                         \
  X(CooperativeLaunch, cooperativeLaunch)

enum hipDeviceAttribute_t : int {
#define WAVEMMA_ATTRIBUTE(name, member) hipDeviceAttribute##name,
  WAVEMMA_ATTRIBUTES(WAVEMMA_ATTRIBUTE)
#undef WAVEMMA_ATTRIBUTE
};

namespace wavemma::detail::model {

/// The major and minor version in a name: sm_90a is 9.0, gfx90a 9.0 and gfx1151 11.5.
inline std::pair<int, int> version_in(const char* name) {
  if (this_target().is_nvidia()) {
    const auto capability = static_cast<int>(std::strtol(name + 3, nullptr, 10));
    return {capability / 10, capability % 10};
  }
  const char* digit = name + 3;
  int major = *digit++ - '0';
  if (major == 1 && *digit != '\0') major = 10 + (*digit++ - '0');
  if (*digit == '-') ++digit;
  return {major, *digit >= '0' && *digit <= '9' ? *digit - '0' : 0};
}

inline hipDeviceProp_t device_properties() {
  hipDeviceProp_t p{};
  const char* const model = WAVEMMA_MODEL;
  const char* const suffix = std::strstr(model, "-w64");
  std::snprintf(p.name, sizeof p.name, "CPU model of %s", model);
  std::snprintf(p.gcnArchName, sizeof p.gcnArchName, "%.*s",
                static_cast<int>(suffix != nullptr ? suffix - model : std::strlen(model)), model);
  const auto [major, minor] = version_in(p.gcnArchName);
  p.arch = {true, true, true, true, true, true, true,  true, true,
            true, true, true, true, true, true, false, false};
  p.major = major;
  p.minor = minor;
  p.warpSize = lane_count;
  p.totalGlobalMem = device_memory::capacity();
  p.sharedMemPerBlock = shared_memory::default_limit;
  p.sharedMemPerBlockOptin = shared_memory::capacity;
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor = shared_memory::capacity;
  p.maxThreadsPerBlock = p.maxThreadsPerMultiProcessor = max_block_threads;
  std::memcpy(p.maxThreadsDim, &max_block, sizeof p.maxThreadsDim);
  std::memcpy(p.maxGridSize, &max_grid, sizeof p.maxGridSize);
  // So many workgroups of any size run at once, which persistent kernels rely on.
  p.multiProcessorCount = std::min(omp_get_max_threads(), 16);
  p.maxBlocksPerMultiProcessor = 1;
  p.canMapHostMemory = p.managedMemory = p.unifiedAddressing = p.concurrentManagedAccess = 1;
  p.memPitch = p.totalGlobalMem;
  p.textureAlignment = 256;
  // Nominal, but not zero: programs divide by these. clock64 counts nanoseconds.
  p.totalConstMem = p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.clockRate = p.memoryClockRate = 1000000;
  p.memoryBusWidth = 64;
  p.l2CacheSize = 1 << 20;
  return p;
}

}  // namespace wavemma::detail::model

inline hipError_t hipInit(unsigned flags) { return wavemma::detail::model::require(flags == 0); }
inline hipError_t hipGetDeviceCount(int* count) { return wavemma::detail::model::answer(count, 1); }
inline hipError_t hipGetDevice(int* device) { return wavemma::detail::model::answer(device, 0); }
inline hipError_t hipSetDevice(int device) {
  return wavemma::detail::model::require(device == 0, hipErrorInvalidDevice);
}
inline hipError_t hipDeviceSynchronize() {
  wavemma::detail::model::queues::host_waits_for_all();
  return wavemma::detail::model::synchronize();
}
inline hipError_t hipDeviceReset() {
  wavemma::detail::model::queues::host_waits_for_all();
  wavemma::detail::model::kernel_failed = false;
  wavemma::detail::model::last_error = hipSuccess;
  return hipSuccess;
}
inline hipError_t hipRuntimeGetVersion(int* version) {
  return wavemma::detail::model::answer(version, HIP_VERSION);
}
inline hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  if (const hipError_t error = hipSetDevice(device)) return error;
  return wavemma::detail::model::answer(properties, wavemma::detail::model::device_properties());
}

inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  namespace model = wavemma::detail::model;
  hipDeviceProp_t properties{};
  if (const hipError_t error = hipGetDeviceProperties(&properties, device)) return error;
  switch (attribute) {
#define WAVEMMA_ATTRIBUTE(name, member) \
  case hipDeviceAttribute##name: return model::answer(value, static_cast<int>(properties.member));
    WAVEMMA_ATTRIBUTES(WAVEMMA_ATTRIBUTE)
#undef WAVEMMA_ATTRIBUTE
  }
  return model::noted(hipErrorInvalidValue);
}
#undef WAVEMMA_ATTRIBUTES
