// PTX's state spaces, and CUDA's functions that convert their addresses. A shared address is a
// 32-bit number: the offset in the LDS, or on the model in the workgroup's range of addresses.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/support/call_site.hpp>
#include <wavemma/support/utility.hpp>

// NOLINTBEGIN(performance-no-int-to-ptr): PTX keeps its addresses in integer registers.
namespace wavemma::detail::ptx {

enum class space : uint8_t { generic, global, shared };

#if defined(WAVEMMA_MODEL)

inline bool is_shared(const void* pointer) { return model::shared_memory::holds(pointer); }
inline bool is_local(const void* pointer) { return model::this_lane().stack.holds(pointer); }

inline size_t shared_origin() {
  return reinterpret_cast<size_t>(model::this_workgroup().memory().origin());
}

inline uint32_t shared_address(const void* pointer) {
  // Any other pointer gives an address far outside every variable.
  const size_t offset =
      is_shared(pointer) ? reinterpret_cast<size_t>(pointer) - shared_origin() : 0;
  if (offset >> 32U != 0) {
    model::fail({model::places::users_line({}),
                 "the model has 32-bit addresses for only 4095 __shared__ variables",
                 "Build the program with fewer kernels."});
  }
  return static_cast<uint32_t>(offset);
}

template <space Space>
char* pointer_to(wide_uint address) {
  // On a GPU the low half of a generic address is the shared one, and programs rely on that.
  const bool is_generic = Space != space::shared || is_shared(reinterpret_cast<char*>(address));
  return reinterpret_cast<char*>(is_generic ? address
                                            : shared_origin() + static_cast<uint32_t>(address));
}

#else

using global_byte = __attribute__((address_space(1))) char;
using shared_byte = __attribute__((address_space(3))) char;

WAVEMMA_DEVICE bool is_shared(const void* pointer) {
  return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void*)pointer);
}
WAVEMMA_DEVICE bool is_local(const void* pointer) {
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void*)pointer);
}

// Only a C cast can change the address space.
WAVEMMA_DEVICE uint32_t shared_address(const void* pointer) {
  __builtin_assume(pointer != nullptr);
  return static_cast<uint32_t>(reinterpret_cast<size_t>((const shared_byte*)pointer));
}

/// The way through the address space lets the compiler choose that space's instructions.
template <space Space>
WAVEMMA_DEVICE char* pointer_to(wide_uint address) {
  if constexpr (Space == space::generic) {
    return reinterpret_cast<char*>(address);
  } else {
    using byte = conditional<Space == space::shared, shared_byte, global_byte>;
    return (char*)reinterpret_cast<byte*>(address);
  }
}

#endif

WAVEMMA_DEVICE bool is_global(const void* pointer) {
  return !is_shared(pointer) && !is_local(pointer);
}

}  // namespace wavemma::detail::ptx

WAVEMMA_DEVICE size_t __cvta_generic_to_shared(const void* pointer) {
  return wavemma::detail::ptx::shared_address(pointer);
}
WAVEMMA_DEVICE void* __cvta_shared_to_generic(size_t address) {
  return wavemma::detail::ptx::pointer_to<wavemma::detail::ptx::space::shared>(address);
}
WAVEMMA_DEVICE size_t __cvta_generic_to_global(const void* pointer) {
  return reinterpret_cast<size_t>(pointer);
}
WAVEMMA_DEVICE void* __cvta_global_to_generic(size_t address) {
  return reinterpret_cast<void*>(address);
}
// NOLINTEND(performance-no-int-to-ptr)

WAVEMMA_DEVICE unsigned __isShared(const void* pointer) {
  return wavemma::detail::ptx::is_shared(pointer) ? 1 : 0;
}
WAVEMMA_DEVICE unsigned __isGlobal(const void* pointer) {
  return wavemma::detail::ptx::is_global(pointer) ? 1 : 0;
}
WAVEMMA_DEVICE unsigned __isLocal(const void* pointer) {
  return wavemma::detail::ptx::is_local(pointer) ? 1 : 0;
}
