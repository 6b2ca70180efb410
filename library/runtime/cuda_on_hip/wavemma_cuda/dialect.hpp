// What nvcc accepts and other compilers do not. tools/cxx/dialect.py has the rest.
#pragma once

#include <wavemma_ptx/addresses.hpp>

// nvcc at most warns of these.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wregister"
#endif

#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __maxnreg__(registers)

template <class = void>
[[noreturn]] WAVEMMA_DEVICE void __brkpt() {
  __builtin_trap();
}

// Programs declare this themselves.
extern "C" WAVEMMA_DEVICE unsigned __nvvm_get_smem_pointer(void* pointer) {
  return wavemma::detail::ptx::shared_address(pointer);
}
