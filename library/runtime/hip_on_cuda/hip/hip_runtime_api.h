// HIP's host API for nvcc: the calls that differ from CUDA's by more than their names.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_version.h>
#include <hip/detail/modules.hpp>
#include <hip/detail/names.hpp>

#include <cstdio>
#include <utility>

#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__ 1
#endif

using hipDevice_t = int;

/// Adds HIP's own members, and those that CUDA 13 removed.
struct hipDeviceProp_t : cudaDeviceProp {
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  int clockRate, memoryClockRate, computeMode;
};

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  if (const hipError_t error = cudaGetDeviceProperties(properties, device)) return error;
  hipDeviceProp_t& p = *properties;
  std::snprintf(p.gcnArchName, sizeof p.gcnArchName, "sm_%d%d", p.major, p.minor);
  p.maxSharedMemoryPerMultiProcessor = p.sharedMemPerMultiprocessor;
  for (const auto& [value, attribute] : {std::pair{&p.clockRate, cudaDevAttrClockRate},
                                         std::pair{&p.memoryClockRate, cudaDevAttrMemoryClockRate},
                                         std::pair{&p.computeMode, cudaDevAttrComputeMode}}) {
    if (const hipError_t error = cudaDeviceGetAttribute(value, attribute, device)) return error;
  }
  return hipSuccess;
}

inline hipError_t hipInit(unsigned flags) {
  return flags == 0 ? cudaFree(nullptr) : hipErrorInvalidValue;
}

template <class T>
hipError_t hipHostMalloc(T** pointer, size_t bytes, unsigned flags = hipHostMallocDefault) {
  return cudaHostAlloc(pointer, bytes, flags);
}
