// Measured choices that override the GEMM's cost model. `wavemma-bench --tune` prints rows.
#pragma once

#include <initializer_list>

namespace wavemma::detail {

struct gemm_tuning {
  /// A device's name or its architecture.
  const char* gpu;
  int element_bytes;
  int m, n, k, batch;
  /// As in `gemm_options`.
  int shape, band, splits;
};

inline const std::initializer_list<gemm_tuning> gemm_tunings = {
    // {"gfx942", 2, 4096, 4096, 4096, 1, 1, 4, 1},
};

}  // namespace wavemma::detail
