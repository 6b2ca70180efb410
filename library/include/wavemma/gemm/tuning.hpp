// The GEMM's tile for each kind of GPU.
#pragma once

#include <wavemma/target/target.hpp>

namespace wavemma::detail {

struct gemm_shape {
  int m;
  int n;
  /// Bytes of K in a stage.
  int k_bytes;
  int stages;
};

inline constexpr int gemm_threads = 256;

/// It depends only on what every GPU that can run one code object has in common.
WAVEMMA_CONSTEXPR gemm_shape gemm_shape_for(target t, int element_bytes) {
  if (t.is_nvidia())
    return element_bytes == 8 ? gemm_shape{128, 128, 128, 3} : gemm_shape{128, 256, 128, 3};
  return {128, 128, 64, 2};
}

}  // namespace wavemma::detail
