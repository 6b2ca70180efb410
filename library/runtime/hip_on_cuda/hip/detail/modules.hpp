// HIP's modules are the libraries of CUDA's runtime, so a program need not link the driver.
#pragma once

#include <cuda_runtime.h>

#if CUDART_VERSION >= 12080

using hipModule_t = cudaLibrary_t;
using hipFunction_t = cudaKernel_t;

inline cudaError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return cudaLibraryLoadData(module, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

inline cudaError_t hipModuleUnload(hipModule_t module) { return cudaLibraryUnload(module); }

inline cudaError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module,
                                        const char* name) {
  return cudaLibraryGetKernel(function, module, name);
}

inline cudaError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                         unsigned grid_z, unsigned block_x, unsigned block_y,
                                         unsigned block_z, unsigned shared_bytes,
                                         cudaStream_t stream, void** arguments, void** extra) {
  if (extra != nullptr) return cudaErrorNotSupported;
  return cudaLaunchKernel(static_cast<const void*>(function), dim3(grid_x, grid_y, grid_z),
                          dim3(block_x, block_y, block_z), arguments, shared_bytes, stream);
}

#endif
