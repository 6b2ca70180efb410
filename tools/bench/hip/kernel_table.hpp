// The door to the kernels, which are slow to compile and so are defined apart, in *kernels.hpp.
#pragma once

#include <hip/hip_runtime.h>

#include <map>
#include <string>
#include <wavemma/host/call.hpp>

#include "host/device.hpp"

namespace wavemma::bench {

template <class Call>
using kernel = hipError_t (*)(const Call&, const call_options&);

/// The kernels of this build, by their `kernel_name`.
template <class Call>
std::map<std::string, kernel<Call>>& kernel_table() {
  static std::map<std::string, kernel<Call>> table;
  return table;
}

inline bool add_operator(const char* name, kernel<operator_call> launch) noexcept {
  kernel_table<operator_call>()[name] = launch;
  return true;
}

}  // namespace wavemma::bench
