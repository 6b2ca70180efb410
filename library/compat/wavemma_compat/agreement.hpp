// With -fgpu-rdc, any source's device code can call any other's, so all must have the same warps
// and fragments. Any sources can share a struct, so its members must have one alignment.
// wavemma-cxx gives each source a macro for those that it depends on, and a program whose sources
// disagree stops before main.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace wavemma::detail::agreement {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
// Each library's device code is linked alone.
[[gnu::visibility("hidden")]] inline int warps = 0;
[[gnu::visibility("hidden")]] inline int slots = 0;
[[gnu::visibility("default")]] inline int vectors = 0;  // Structs pass between libraries too.
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

inline bool require(int& agreed, int own, const char* message) noexcept {
  if (agreed == 0) agreed = own;
  if (agreed == own) return true;
  static_cast<void>(std::fprintf(stderr, "wavemma: %s\n", message));
  std::_Exit(EXIT_FAILURE);
}

#if defined(WAVEMMA_LINKED_WARPS)
[[maybe_unused]] static const bool on_warps =
    require(warps, WAVEMMA_LINKED_WARPS,
            "-fgpu-rdc has linked device code whose warps differ. Build every source with "
            "--warp32 and without --elementwise, or drop -fgpu-rdc.");
#endif

#if defined(WAVEMMA_LINKED_SLOTS)
[[maybe_unused]] static const bool on_slots =
    require(slots, WAVEMMA_LINKED_SLOTS,
            "-fgpu-rdc has linked device code whose fragments differ. Include <mma.h> in every "
            "source that has fragments and drop --elementwise, or drop -fgpu-rdc.");
#endif

#if defined(WAVEMMA_LINKED_VECTORS)
[[maybe_unused]] static const bool on_vectors =
    require(vectors, WAVEMMA_LINKED_VECTORS,
            "a CUDA source and a HIP source both use double4, long4 or their kin, which CUDA "
            "aligns to 16 bytes and HIP to 32. Include <cuda_runtime.h> and <hip/hip_runtime.h> "
            "in the CUDA source, which then has HIP's vectors.");
#endif

}  // namespace wavemma::detail::agreement
