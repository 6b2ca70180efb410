// HIP finds a kernel by its address, and would launch a mirrored one with half its lanes. So such a
// kernel is registered under an alias, which only mirrored sources use. That also shows them which
// of another library's kernels are mirrored. The address itself finds a message.
//
// The linker keeps one copy of a kernel template's stub. If that may be the copy of a source with
// other warps, the program stops before main.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

// Before glibc 2.34 these are in a library that only HIP links.
#pragma weak dladdr
#pragma weak dlsym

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

inline const void* stub_of(const void* kernel) { return *static_cast<const void* const*>(kernel); }

static inline bool is_own_stub(const void* stub) {
  const auto address = reinterpret_cast<size_t>(stub);
  return reinterpret_cast<size_t>(__start_wavemma_mirrored) <= address &&
         address < reinterpret_cast<size_t>(__stop_wavemma_mirrored);
}

/// Whether a mirrored source of this program or library defines the kernel.
static inline bool is_own(const void* kernel) { return is_own_stub(stub_of(kernel)); }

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

static inline void* in_later_library(const char* symbol) {
  return &dlsym != nullptr && symbol != nullptr ? dlsym(RTLD_NEXT, symbol) : nullptr;
}

/// Whether any library has the stub from a mirrored source. Each has this, and asks the next.
extern "C" __attribute__((weak, visibility("default"))) bool wavemma_is_mirrored(const void* stub) {
  const auto next = reinterpret_cast<bool (*)(const void*)>(in_later_library(__func__));
  return is_own_stub(stub) || (next != nullptr && next(stub));
}

// dladdr would give the first stub the name of the section's start.
__asm__(".pushsection wavemma_mirrored, \"ax\", @progbits\n.byte 0\n.popsection");

/// Whether a later library has a copy of the kernel with other warps, which gives way to this one.
static inline bool hides_other_copy(const void* kernel, const char* name) {
  Dl_info own{};
  // The first test spares most kernels the second, which is slow.
  if (in_later_library(name) == nullptr || dladdr(stub_of(kernel), &own) == 0) return false;
  const void* const other = in_later_library(own.dli_sname);
  return other != nullptr && !wavemma_is_mirrored(other);
}

// <cxxabi.h> would take the global name `abi`.
extern "C" char* wavemma_demangle(const char*, char*, size_t*, int*) __asm__("__cxa_demangle");

[[noreturn]] inline void refuse_two_copies(const char* name) {
  const char* const readable = wavemma_demangle(name, nullptr, nullptr, nullptr);
  std::fprintf(stderr,
               "wavemma: a source with 32-lane warps and a source without them both instantiate "
               "the kernel %s, and the linker keeps only one copy. Make it static, or build both "
               "with --warp32.\n",
               readable != nullptr ? readable : name);
  std::_Exit(EXIT_FAILURE);
}

// The compiler's code registers a file's device code, and then each of its kernels. It calls the
// functions here, which reach HIP's of the same names through their symbol version.
extern "C" void** wavemma_register_code_with_hip(const void*);
extern "C" void wavemma_register_with_hip(void**, const void*, const char*, const char*, int, void*,
                                          void*, void*, void*, int*);
__asm__(".symver wavemma_register_code_with_hip, __hipRegisterFatBinary@hip_4.2");
__asm__(".symver wavemma_register_with_hip, __hipRegisterFunction@hip_4.2");

#if defined(__CLANG_RDC__)
// The files' device code is all one, so only a function of the file's own can tell its kernels.
// agreement.hpp compares these files' warps.
#define WAVEMMA_REGISTRAR __attribute__((used)) static
static inline bool is_mirrored_code(void** /*code*/) { return true; }
#else
// This one takes the kernels of the other sources in this program or library too.
#define WAVEMMA_REGISTRAR __attribute__((weak, visibility("hidden")))

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
__attribute__((visibility("hidden"))) inline void** latest_mirrored_code = nullptr;
static inline bool is_mirrored_code(void** code) { return code == latest_mirrored_code; }

static void** register_code(const void*) __asm__("__hipRegisterFatBinary");
__attribute__((used)) static void** register_code(const void* binary) {
  return latest_mirrored_code = wavemma_register_code_with_hip(binary);
}
#endif

WAVEMMA_REGISTRAR int register_kernel(void**, const void*, const char*, const char*, int, void*,
                                      void*, void*, void*, int*) __asm__("__hipRegisterFunction");
WAVEMMA_REGISTRAR int register_kernel(void** code, const void* kernel, const char* /*function*/,
                                      const char* name, int limit, void* thread, void* block,
                                      void* block_size, void* grid_size, int* lanes) {
  const auto add = [=](const void* address, const char* symbol) {
    wavemma_register_with_hip(code, address, symbol, symbol, limit, thread, block, block_size,
                              grid_size, lanes);
  };
  const bool has_mirrored_stub = is_own(kernel) || wavemma_is_mirrored(stub_of(kernel));
  if (has_mirrored_stub != is_mirrored_code(code)) refuse_two_copies(name);
  if (!has_mirrored_stub) return add(kernel, name), 0;
  if (hides_other_copy(kernel, name)) refuse_two_copies(name);
  add(alias_of(kernel), name);
  has_aliases = true;
  // HIP prints a name that it cannot find, and stops. Unless loading is deferred, it looks at once.
  const char* const defers = std::getenv("HIP_ENABLE_DEFERRED_LOADING");
  if (is_own(kernel) && (defers == nullptr || std::strtol(defers, nullptr, 10) != 0)) {
    add(kernel,
        "wavemma: this kernel has 32-lane warps, and the source that gave its address to HIP does "
        "not. Launch it with <<<...>>>, or move the call to a CUDA source.");
  }
  return 0;
}
#undef WAVEMMA_REGISTRAR

#endif

}  // namespace wavemma::detail::mirror
