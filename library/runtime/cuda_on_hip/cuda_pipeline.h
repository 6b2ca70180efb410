// CUDA's pipeline primitives. Each copy has finished when it returns, so there is nothing to await.
#pragma once

#include <cuda_runtime.h>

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
