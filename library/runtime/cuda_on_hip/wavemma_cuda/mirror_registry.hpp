// HIP finds a kernel by its address, and would launch a mirrored one with half its lanes. So such a
// kernel is registered under an alias, which only mirrored sources use. That also shows them which
// of another library's kernels are mirrored. The address itself finds a message.
#pragma once

#include <cstdlib>

// The stubs of mirrored kernels get a section of their own, whose ends the linker names.
#if !defined(__HIP_DEVICE_COMPILE__)
#undef __global__
#define __global__ __attribute__((global, section("wavemma_mirrored")))
#endif
extern "C" __attribute__((weak, visibility("hidden"))) const char __start_wavemma_mirrored[],
    __stop_wavemma_mirrored[];

namespace wavemma::detail::mirror {

/// A kernel's address is that of a pointer to its stub, so the next byte is no other kernel's.
inline const void* alias_of(const void* kernel) { return static_cast<const char*>(kernel) + 1; }

/// Whether a mirrored source of this program or library defines the kernel.
static inline bool is_own(const void* kernel) {
  const size_t stub = *static_cast<const size_t*>(kernel);
  return reinterpret_cast<size_t>(__start_wavemma_mirrored) <= stub &&
         stub < reinterpret_cast<size_t>(__stop_wavemma_mirrored);
}

/// Whether this program or library has registered a kernel under its alias.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
__attribute__((visibility("hidden"))) inline bool has_aliases = false;

/// The address by which HIP knows the kernel. It is another only if the kernel is mirrored.
static inline const void* known_as(const void* kernel) {
  if (kernel == nullptr) return nullptr;
  if (is_own(kernel)) return has_aliases ? alias_of(kernel) : kernel;
  // Only HIP knows the kernels of other libraries.
  const bool was_clean = hipPeekAtLastError() == hipSuccess;
  hipFuncAttributes attributes{};
  if (hipFuncGetAttributes(&attributes, alias_of(kernel)) == hipSuccess) return alias_of(kernel);
  if (was_clean) static_cast<void>(hipGetLastError());
  return kernel;
}

#if !defined(__HIP_DEVICE_COMPILE__)

// The compiler's code registers each kernel by calling __hipRegisterFunction, which here is the
// file's own. HIP's function of that name is reached through its symbol version.
static int register_from_file(void**, const void*, const char*, const char*, int, void*, void*,
                              void*, void*, int*) __asm__("__hipRegisterFunction");
extern "C" void wavemma_register_with_hip(void**, const void*, const char*, const char*, int, void*,
                                          void*, void*, void*, int*);
__asm__(".symver wavemma_register_with_hip, __hipRegisterFunction@hip_4.2");

__attribute__((used)) static int register_from_file(void** code, const void* kernel,
                                                    const char* /*function*/, const char* name,
                                                    int limit, void* thread, void* block,
                                                    void* block_size, void* grid_size, int* lanes) {
  const auto add = [=](const void* address, const char* symbol) {
    wavemma_register_with_hip(code, address, symbol, symbol, limit, thread, block, block_size,
                              grid_size, lanes);
  };
  add(alias_of(kernel), name);
  has_aliases = true;
  // HIP prints a name that it cannot find, and stops. Unless loading is deferred, it looks at once.
  const char* const defers = std::getenv("HIP_ENABLE_DEFERRED_LOADING");
  if (is_own(kernel) && (defers == nullptr || std::strtol(defers, nullptr, 10) != 0)) {
    add(kernel,
        "wavemma: this kernel has 32-lane warps, and the source that gave its address to HIP does "
        "not. Launch it with <<<...>>>, or move the call to a CUDA source. If both sources "
        "instantiate the kernel, make it static.");
  }
  return 0;
}

#endif

}  // namespace wavemma::detail::mirror
