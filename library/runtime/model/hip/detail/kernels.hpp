// Attributes and occupancy of kernels.
#pragma once

#include <hip/detail/device.hpp>

enum hipFuncAttribute : int {
  hipFuncAttributeMaxDynamicSharedMemorySize = 8,
  hipFuncAttributePreferredSharedMemoryCarveout = 9
};
enum hipFuncCache_t : int {
  hipFuncCachePreferNone,
  hipFuncCachePreferShared,
  hipFuncCachePreferL1,
  hipFuncCachePreferEqual
};

/// The model allocates no registers and lays out no shared memory ahead of a launch, so the first
/// four are zero.
struct hipFuncAttributes {
  std::size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int numRegs, maxThreadsPerBlock, maxDynamicSharedSizeBytes;
};

namespace wavemma::detail::model {

/// A kernel's address, however the caller spells it. Null if the launch could not tell it.
struct kernel_id {
  const void* address = nullptr;

  kernel_id() = default;
  kernel_id(const void* kernel) : address(kernel) {}
  template <class... Parameters>
  kernel_id(void (*kernel)(Parameters...)) : address(reinterpret_cast<const void*>(kernel)) {}
};

/// The dynamic shared memory that each kernel has asked for.
class shared_limits {
 public:
  static void set(kernel_id kernel, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    entry* known = find(kernel);
    if (known == nullptr) known = latest_ = new entry{kernel.address, 0, latest_};
    known->bytes = bytes;
    highest_ = std::max(highest_, bytes);
  }

  static std::size_t of(kernel_id kernel) {
    // AMD's HIP takes the attribute as a hint.
    if (!this_target().is_nvidia()) return shared_memory::default_limit;
    const std::lock_guard lock(mutex_);
    if (kernel.address == nullptr) return highest_;  // It may be any of them.
    const entry* known = find(kernel);
    return known != nullptr ? known->bytes : shared_memory::default_limit;
  }

  /// Static and dynamic memory together stay within the default, unless the kernel has asked.
  static std::size_t total_of(kernel_id kernel) {
    const std::lock_guard lock(mutex_);
    const bool has_asked = kernel.address != nullptr ? find(kernel) != nullptr : latest_ != nullptr;
    return has_asked ? shared_memory::capacity : shared_memory::default_limit;
  }

 private:
  struct entry {
    const void* kernel;
    std::size_t bytes;
    entry* earlier;
  };

  static entry* find(kernel_id kernel) {
    entry* each = latest_;
    while (each != nullptr && each->kernel != kernel.address) each = each->earlier;
    return each;
  }

  static inline std::mutex mutex_;
  static inline entry* latest_ = nullptr;
  static inline std::size_t highest_ = shared_memory::default_limit;
};

}  // namespace wavemma::detail::model

inline hipError_t hipFuncSetAttribute(wavemma::detail::model::kernel_id kernel,
                                      hipFuncAttribute attribute, int value) {
  namespace model = wavemma::detail::model;
  if (kernel.address == nullptr) return model::noted(hipErrorInvalidDeviceFunction);
  if (attribute == hipFuncAttributePreferredSharedMemoryCarveout) {
    return model::require(value >= -1 && value <= 100);
  }
  const auto bytes = static_cast<std::size_t>(value);
  const bool valid = attribute == hipFuncAttributeMaxDynamicSharedMemorySize &&
                     bytes <= model::shared_memory::capacity;
  if (valid) model::shared_limits::set(kernel, bytes);
  return model::require(valid);
}

inline hipError_t hipFuncSetCacheConfig(wavemma::detail::model::kernel_id kernel,
                                        hipFuncCache_t /*preference*/) {
  return wavemma::detail::model::require(kernel.address != nullptr, hipErrorInvalidDeviceFunction);
}

inline hipError_t hipDeviceSetCacheConfig(hipFuncCache_t /*preference*/) { return hipSuccess; }

inline hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes,
                                       wavemma::detail::model::kernel_id kernel) {
  namespace model = wavemma::detail::model;
  const auto limit = static_cast<int>(model::shared_limits::of(kernel));
  return model::answer(attributes, hipFuncAttributes{0, 0, 0, 0, model::max_block_threads, limit});
}

/// A multiprocessor is a host thread, which runs one workgroup at a time.
inline hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(
    int* blocks, wavemma::detail::model::kernel_id kernel, int threads, std::size_t shared_bytes) {
  namespace model = wavemma::detail::model;
  if (threads <= 0) return model::noted(hipErrorInvalidValue);
  const bool fits = threads <= static_cast<int>(model::max_block_threads) &&
                    shared_bytes <= model::shared_limits::of(kernel);
  return model::answer(blocks, fits ? 1 : 0);
}

inline hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads,
                                                    wavemma::detail::model::kernel_id /*kernel*/,
                                                    std::size_t /*shared_bytes*/ = 0,
                                                    int most_threads = 0) {
  namespace model = wavemma::detail::model;
  constexpr int limit = model::max_block_threads;
  const int chosen = most_threads > 0 ? std::min(most_threads, limit) : limit;
  if (const hipError_t error = model::answer(threads, chosen)) return error;
  return hipDeviceGetAttribute(blocks, hipDeviceAttributeMultiprocessorCount, 0);
}
