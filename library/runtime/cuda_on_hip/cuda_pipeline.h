// CUDA's pipeline primitives. On AMD each copy has finished when it returns. The model delivers it
// at its wait, as late as NVIDIA may.
#pragma once

#include <cuda_runtime.h>

#if defined(WAVEMMA_MODEL)

inline void __pipeline_memcpy_async(
    void* to, const void* from, size_t bytes, size_t zeros = 0,
    wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  wavemma::detail::model::start_lane_copy(to, from, bytes, zeros, site);
}
inline void __pipeline_commit() { ++wavemma::detail::model::this_lane().copy_groups; }
inline void __pipeline_wait_prior(size_t pending) {
  wavemma::detail::model::finish_copies(static_cast<int>(pending));
}

#else

/// Copies `bytes`, of which the last `zeros` are zero. Both addresses are multiples of `bytes`,
/// which is 4, 8 or 16.
WAVEMMA_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t bytes,
                                            size_t zeros = 0) {
  __builtin_memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4),
                   bytes - zeros);
  __builtin_memset(static_cast<char*>(to) + bytes - zeros, 0, zeros);
}

WAVEMMA_DEVICE void __pipeline_commit() {}
WAVEMMA_DEVICE void __pipeline_wait_prior(size_t /*pending*/) {}

#endif
