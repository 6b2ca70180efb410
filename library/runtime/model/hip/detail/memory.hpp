// Allocating, copying and filling memory. Every range is checked against the list of allocations.
#pragma once

#include <hip/detail/streams.hpp>
#include <wavemma_model/transfer.hpp>

#include <cstdint>
#include <cstring>

enum hipMemcpyKind : int {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};

enum hipPointer_attribute : int { HIP_POINTER_ATTRIBUTE_BUFFER_ID = 7 };

inline constexpr unsigned hipHostMallocDefault = 0;
inline constexpr unsigned hipHostMallocPortable = 1;
inline constexpr unsigned hipHostMallocMapped = 2;
inline constexpr unsigned hipHostMallocWriteCombined = 4;
inline constexpr unsigned hipHostAllocDefault = hipHostMallocDefault;
inline constexpr unsigned hipHostAllocPortable = hipHostMallocPortable;
inline constexpr unsigned hipHostAllocMapped = hipHostMallocMapped;
inline constexpr unsigned hipHostAllocWriteCombined = hipHostMallocWriteCombined;
inline constexpr int hipCpuDeviceId = -1;
inline constexpr unsigned hipHostRegisterDefault = 0;
inline constexpr unsigned hipHostRegisterPortable = 1;
inline constexpr unsigned hipHostRegisterMapped = 2;
inline constexpr unsigned hipMemAttachGlobal = 1;
inline constexpr unsigned hipMemAttachHost = 2;

namespace wavemma::detail::model {

/// Whether a call may touch `height` rows of `width` bytes, both above zero. Host memory that the
/// model did not allocate is taken on trust.
inline bool may_touch(const void* first, std::size_t pitch, std::size_t width, std::size_t height,
                      bool on_device) {
  std::size_t bytes = 0;
  if (first == nullptr || __builtin_mul_overflow(pitch, height - 1, &bytes) ||
      __builtin_add_overflow(bytes, width, &bytes)) {
    return false;
  }
  on_device = on_device || device_memory::holds(first);
  const auto block = device_memory::instance().at_or_before(first);
  if (!block) return !on_device;
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(block->first);
  if (offset >= block->bytes || !(block->owned || on_device)) return !on_device;
  return !block->freed && bytes <= block->bytes - offset;
}

/// The address of a `__device__` variable, which from now on counts as device memory.
template <class T>
char* symbol_address(T& symbol) {
  // HIP would take it for the symbol's address, and the model for the symbol.
  static_assert(!std::is_same_v<std::remove_const_t<T>, const void*>,
                "The CPU model needs a symbol's size. Pass the variable itself, not its address.");
  void* const first = const_cast<void*>(static_cast<const volatile void*>(std::addressof(symbol)));
  device_memory::instance().adopt(first, sizeof(T));
  return static_cast<char*>(first);
}

/// Null, which every call refuses, if the range leaves the variable.
template <class T>
char* symbol_range(T& symbol, std::size_t offset, std::size_t bytes) {
  const bool inside = offset <= sizeof(T) && bytes <= sizeof(T) - offset;
  return inside ? symbol_address(symbol) + offset : nullptr;
}

inline hipError_t then_synchronize(hipError_t result) {
  return result == hipSuccess ? hipStreamSynchronize(nullptr) : result;
}

template <class T>
hipError_t allocate(T** pointer, std::size_t bytes, bool for_host_too) {
  if (pointer == nullptr) return noted(hipErrorInvalidValue);
  void* const first =
      bytes == 0 ? nullptr : device_memory::instance().allocate(bytes, for_host_too);
  *pointer = static_cast<T*>(first);
  return require(bytes == 0 || first != nullptr, hipErrorOutOfMemory);
}

}  // namespace wavemma::detail::model

template <class T>
hipError_t hipMalloc(T** pointer, std::size_t bytes) {
  return wavemma::detail::model::allocate(pointer, bytes, false);
}
template <class T>
hipError_t hipHostMalloc(T** pointer, std::size_t bytes, unsigned /*flags*/ = 0) {
  return wavemma::detail::model::allocate(pointer, bytes, true);
}
template <class T>
hipError_t hipHostAlloc(T** pointer, std::size_t bytes, unsigned flags = 0) {
  return hipHostMalloc(pointer, bytes, flags);
}
template <class T>
hipError_t hipMallocManaged(T** pointer, std::size_t bytes, unsigned /*flags*/ = 1) {
  return wavemma::detail::model::allocate(pointer, bytes, true);
}
template <class T>
hipError_t hipMallocAsync(T** pointer, std::size_t bytes, hipStream_t stream) {
  if (const hipError_t error = wavemma::detail::model::check_stream(stream)) return error;
  return hipMalloc(pointer, bytes);
}
template <class T>
hipError_t hipMallocPitch(T** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  namespace model = wavemma::detail::model;
  const std::size_t padded = (width + 255) / 256 * 256;
  std::size_t bytes = 0;
  if (padded < width || __builtin_mul_overflow(padded, height, &bytes)) {
    return model::noted(hipErrorOutOfMemory);
  }
  if (const hipError_t error = model::answer(pitch, padded)) return error;
  return hipMalloc(pointer, bytes);
}

inline hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  model::device_memory& memory = model::device_memory::instance();
  const auto block = memory.at_or_before(pointer);
  return model::require(pointer == nullptr || (block && block->owned && memory.release(pointer)));
}
inline hipError_t hipFree(void* pointer) {
  wavemma::detail::model::queues::host_waits_for_all();
  return wavemma::detail::model::then_synchronize(hipFreeAsync(pointer, nullptr));
}
inline hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

inline hipError_t hipHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  namespace model = wavemma::detail::model;
  if (pointer == nullptr || bytes == 0) return model::noted(hipErrorInvalidValue);
  model::device_memory::instance().adopt(pointer, bytes);
  return hipSuccess;
}
inline hipError_t hipHostUnregister(void* pointer) {
  namespace model = wavemma::detail::model;
  model::device_memory& memory = model::device_memory::instance();
  const auto block = memory.at_or_before(pointer);
  return model::require(block && !block->owned && memory.release(pointer));
}
template <class T>
hipError_t hipHostGetDevicePointer(T** on_device, void* on_host, unsigned /*flags*/) {
  namespace model = wavemma::detail::model;
  if (!model::may_touch(on_host, 1, 1, 1, true)) return model::noted(hipErrorInvalidValue);
  return model::answer(on_device, static_cast<T*>(on_host));
}

/// The id has 64 bits. A failure is an answer, and so does not become the last error.
inline hipError_t hipPointerGetAttribute(void* id, hipPointer_attribute attribute,
                                         const void* pointer) {
  namespace model = wavemma::detail::model;
  if (id == nullptr || attribute != HIP_POINTER_ATTRIBUTE_BUFFER_ID ||
      !model::may_touch(pointer, 1, 1, 1, true)) {
    return hipErrorInvalidValue;
  }
  const auto block = model::device_memory::instance().at_or_before(pointer);
  if (block) std::memcpy(id, &block->id, sizeof block->id);
  return block ? hipSuccess : hipErrorInvalidValue;
}

inline hipError_t hipMemPrefetchAsync(const void* first, std::size_t bytes, int /*device*/,
                                      hipStream_t stream = nullptr) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  return model::require(model::may_touch(first, bytes, bytes, 1, true));
}

inline hipError_t hipMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  using wavemma::detail::model::device_memory;
  if (free_bytes != nullptr) *free_bytes = device_memory::instance().available();
  if (total_bytes != nullptr) *total_bytes = device_memory::capacity();
  return hipSuccess;
}

inline hipError_t hipMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                                   std::size_t from_pitch, std::size_t width, std::size_t height,
                                   hipMemcpyKind kind, hipStream_t stream = nullptr) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  if (kind < 0 || kind > hipMemcpyDefault) return model::noted(hipErrorInvalidMemcpyDirection);
  if (width == 0 || height == 0) return hipSuccess;
  if (width > to_pitch || width > from_pitch) return model::noted(hipErrorInvalidPitchValue);
  const bool both = kind == hipMemcpyDeviceToDevice;
  if (!model::may_touch(to, to_pitch, width, height, both || kind == hipMemcpyHostToDevice) ||
      !model::may_touch(from, from_pitch, width, height, both || kind == hipMemcpyDeviceToHost)) {
    return model::noted(hipErrorInvalidValue);
  }
  const model::transfer work(model::queue_of(stream));
  for (std::size_t row = 0; row < height; ++row) {
    work.copy(static_cast<char*>(to) + row * to_pitch,
              static_cast<const char*>(from) + row * from_pitch, width);
  }
  return hipSuccess;
}
inline hipError_t hipMemcpy2D(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              hipMemcpyKind kind) {
  return wavemma::detail::model::then_synchronize(
      hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind));
}
inline hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind,
                                 hipStream_t stream = nullptr) {
  return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
inline hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind) {
  return hipMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

inline hipError_t hipMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width,
                                   std::size_t height, hipStream_t stream = nullptr) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  if (width == 0 || height == 0) return hipSuccess;
  if (width > pitch || !model::may_touch(to, pitch, width, height, true)) {
    return model::noted(hipErrorInvalidValue);
  }
  const model::transfer work(model::queue_of(stream));
  for (std::size_t row = 0; row < height; ++row) {
    work.fill(static_cast<char*>(to) + row * pitch, value, width);
  }
  return hipSuccess;
}
inline hipError_t hipMemset2D(void* to, std::size_t pitch, int value, std::size_t width,
                              std::size_t height) {
  namespace model = wavemma::detail::model;
  const hipError_t result = hipMemset2DAsync(to, pitch, value, width, height);
  model::queues::host_waits_for(model::queues::enqueue({}));
  return result;
}
inline hipError_t hipMemsetAsync(void* to, int value, std::size_t bytes,
                                 hipStream_t stream = nullptr) {
  return hipMemset2DAsync(to, bytes, value, bytes, 1, stream);
}
inline hipError_t hipMemset(void* to, int value, std::size_t bytes) {
  return hipMemset2D(to, bytes, value, bytes, 1);
}

// A symbol is the variable itself, never its address, so that its size is known.
template <class T>
hipError_t hipGetSymbolAddress(void** address, T& symbol) {
  return wavemma::detail::model::answer(address, wavemma::detail::model::symbol_address(symbol));
}
template <class T>
hipError_t hipGetSymbolSize(std::size_t* bytes, T& /*symbol*/) {
  return wavemma::detail::model::answer(bytes, sizeof(T));
}
template <class T>
hipError_t hipMemcpyToSymbolAsync(T& symbol, const void* from, std::size_t bytes,
                                  std::size_t offset = 0,
                                  hipMemcpyKind kind = hipMemcpyHostToDevice,
                                  hipStream_t stream = nullptr) {
  static_assert(!std::is_const_v<T>, "hipMemcpyToSymbol: remove const from the variable.");
  void* const to = wavemma::detail::model::symbol_range(symbol, offset, bytes);
  return hipMemcpyAsync(to, from, bytes, kind, stream);
}
template <class T>
hipError_t hipMemcpyToSymbol(T& symbol, const void* from, std::size_t bytes, std::size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return wavemma::detail::model::then_synchronize(
      hipMemcpyToSymbolAsync(symbol, from, bytes, offset, kind));
}
template <class T>
hipError_t hipMemcpyFromSymbolAsync(void* to, T& symbol, std::size_t bytes, std::size_t offset = 0,
                                    hipMemcpyKind kind = hipMemcpyDeviceToHost,
                                    hipStream_t stream = nullptr) {
  const void* const from = wavemma::detail::model::symbol_range(symbol, offset, bytes);
  return hipMemcpyAsync(to, from, bytes, kind, stream);
}
template <class T>
hipError_t hipMemcpyFromSymbol(void* to, T& symbol, std::size_t bytes, std::size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return wavemma::detail::model::then_synchronize(
      hipMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind));
}
