// The boundary between the operator and the kernel. It names nothing of PyTorch's, so the kernel
// builds without it, and nothing of a GPU vendor's, so the operator is the same for both.
#pragma once

#include <cstddef>

namespace sample {

/// Y = gelu(X x W^T + bias), for dense row-major matrices in the current device's memory.
struct linear_gelu_call {
  /// Whether the elements are bf16 rather than f16.
  bool bf16;
  /// X is m x k, W is n x k, the bias has n elements and Y is m x n.
  int m;
  int n;
  int k;
  const void* x;
  const void* w;
  const void* bias;
  void* y;
  /// As in `wavemma::gemm_options`.
  void* stream;
  void* workspace;
  std::size_t workspace_bytes;
};

/// Queues the work. Returns null, or the GPU runtime's description of an error.
[[nodiscard]] const char* launch(const linear_gelu_call& call);

}  // namespace sample
