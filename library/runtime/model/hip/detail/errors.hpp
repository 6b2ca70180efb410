// Error codes, and the last error of each host thread.
#pragma once

#include <atomic>
#include <utility>

#define WAVEMMA_ERRORS(X)                                                     \
  X(hipSuccess, 0, "no error")                                                \
  X(hipErrorInvalidValue, 1, "invalid argument")                              \
  X(hipErrorOutOfMemory, 2, "out of memory")                                  \
  X(hipErrorNotInitialized, 3, "not initialized")                             \
  X(hipErrorInvalidConfiguration, 9, "invalid launch configuration")          \
  X(hipErrorInvalidPitchValue, 12, "invalid pitch")                           \
  X(hipErrorInvalidSymbol, 13, "invalid symbol")                              \
  X(hipErrorInvalidDevicePointer, 17, "invalid device pointer")               \
  X(hipErrorInvalidMemcpyDirection, 21, "invalid direction of copy")          \
  X(hipErrorInsufficientDriver, 35, "the driver is too old")                  \
  X(hipErrorInvalidDeviceFunction, 98, "invalid device function")             \
  X(hipErrorNoDevice, 100, "no device")                                       \
  X(hipErrorInvalidDevice, 101, "invalid device number")                      \
  X(hipErrorNoBinaryForGpu, 209, "no code for this device")                   \
  X(hipErrorInvalidHandle, 400, "invalid stream or event")                    \
  X(hipErrorNotReady, 600, "not ready")                                       \
  X(hipErrorIllegalAddress, 700, "illegal memory access")                     \
  X(hipErrorLaunchOutOfResources, 701, "the launch needs too many resources") \
  X(hipErrorLaunchFailure, 719, "the kernel failed")                          \
  X(hipErrorNotSupported, 801, "not supported")                               \
  X(hipErrorUnknown, 999, "unknown error")

enum hipError_t : int {
#define WAVEMMA_ERROR(name, code, text) name = (code),
  WAVEMMA_ERRORS(WAVEMMA_ERROR)
#undef WAVEMMA_ERROR
      hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle
};

namespace wavemma::detail::model {

inline std::pair<const char*, const char*> name_and_text(hipError_t error) {
  switch (error) {
#define WAVEMMA_ERROR(name, code, text) \
  case name: return {#name, text};
    WAVEMMA_ERRORS(WAVEMMA_ERROR)
#undef WAVEMMA_ERROR
  }
  return {"hipErrorUnknown", "unknown error"};
}
#undef WAVEMMA_ERRORS

inline thread_local hipError_t last_error = hipSuccess;

/// Whether a kernel has failed and no call has said so yet.
inline std::atomic<bool> kernel_failed{false};

/// Every result passes through here, so that hipGetLastError sees it.
inline hipError_t noted(hipError_t result) {
  if (result != hipSuccess) last_error = result;
  return result;
}

inline hipError_t require(bool condition, hipError_t otherwise = hipErrorInvalidValue) {
  return noted(condition ? hipSuccess : otherwise);
}

/// Ends a call that answers through a pointer.
template <class T, class Value>
hipError_t answer(T* out, const Value& value) {
  if (out != nullptr) *out = value;
  return require(out != nullptr);
}

/// The result of a call that waits for the device.
inline hipError_t synchronize() {
  return require(!kernel_failed.exchange(false), hipErrorLaunchFailure);
}

}  // namespace wavemma::detail::model

inline const char* hipGetErrorName(hipError_t error) {
  return wavemma::detail::model::name_and_text(error).first;
}
inline const char* hipGetErrorString(hipError_t error) {
  return wavemma::detail::model::name_and_text(error).second;
}

inline hipError_t hipPeekAtLastError() { return wavemma::detail::model::last_error; }

inline hipError_t hipGetLastError() {
  namespace model = wavemma::detail::model;
  if (model::last_error == hipErrorLaunchFailure) model::kernel_failed = false;
  return std::exchange(model::last_error, hipSuccess);
}
