// The door to the kernels, which are slow to compile and so are defined apart, in kernels.hpp.
#pragma once

#include <hip/hip_runtime.h>

#include <map>
#include <string>

#include "host/device.hpp"

namespace wavemma::bench {

/// What a GEMM is given besides its call.
struct gemm_resources {
  hipStream_t stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

using kernel = hipError_t (*)(const gemm_call&, const gemm_resources&);

/// The kernels of this build, by their `kernel_name`.
inline std::map<std::string, kernel>& kernel_table() {
  static std::map<std::string, kernel> table;
  return table;
}

}  // namespace wavemma::bench
