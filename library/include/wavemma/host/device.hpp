// The facts of the current device, asked for once: reading them can take longer than a GEMM.
#pragma once

#include <wavemma/host/device_facts.hpp>
#include <wavemma/target/host_runtime.hpp>

#include <map>
#include <mutex>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// The facts last as long as the program.
inline hipError_t find_device(const device_facts*& found) {
  thread_local const device_facts* latest = nullptr;
  int id = 0;
  if (const hipError_t error = hipGetDevice(&id); error != hipSuccess) return error;
  if (latest == nullptr || latest->id != id) {
    static std::mutex mutex;
    // Never destroyed, so that a static object's destructor may still multiply.
    // NOLINTNEXTLINE(cppcoreguidelines-owning-memory)
    static auto* const known = new std::map<int, device_facts>;
    const std::lock_guard<std::mutex> lock(mutex);
    if (known->count(id) == 0) {
      hipDeviceProp_t device{};
      target code;
      hipError_t error = hipGetDeviceProperties(&device, id);
      if (error == hipSuccess) error = find_code_target(code);
      if (error != hipSuccess) return error;
      code.shared_bytes = target_of(device).shared_bytes;
      const std::string architecture = &device.gcnArchName[0];
      (*known)[id] = {id, &device.name[0], architecture.substr(0, architecture.find(':')), code,
                      device.multiProcessorCount};
    }
    latest = &known->at(id);
  }
  found = latest;
  return hipSuccess;
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
