// The door to the kernels, which are slow to compile and so are defined apart, in kernels.hpp.
#pragma once

#include <hip/hip_runtime.h>

#include "host/device.hpp"

namespace wavemma::bench {

/// Weak, so that its address is null for a type that the build leaves out.
template <element Type>
__attribute__((weak)) hipError_t launch_gemm(const gemm_call& call);

}  // namespace wavemma::bench
