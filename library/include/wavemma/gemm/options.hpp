// What a caller may tell the GEMM besides its matrices.
#pragma once

#include <hip/hip_runtime.h>

#include <wavemma/support/utility.hpp>

namespace wavemma {

/// `count` products at once. The strides are the elements from one matrix to the next; 0 gives
/// every product the same A, B or C.
struct gemm_batch {
  int count = 1;
  size_t a_stride = 0;
  size_t b_stride = 0;
  size_t c_stride = 0;
  size_t d_stride = 0;
};

struct gemm_options {
  hipStream_t stream = nullptr;
  gemm_batch batch;

  /// Device memory for split sums and repacked operands, aligned to 256 bytes. A call that needs
  /// more than this has takes its own from `hipMallocAsync`.
  void* workspace = nullptr;
  size_t workspace_bytes = 0;

  /// For tuning: an index into the table of tile shapes, or -1 for the tuned one.
  int shape = -1;
  /// For tuning: the rows of tiles that are worked on together, or 0 for the tuned number.
  int band = 0;
  /// How many workgroups share a tile's K, at most 64; 0 to let the GEMM choose.
  int splits = 0;

  gemm_options() = default;
  /// So that a stream can be passed where options are wanted.
  gemm_options(hipStream_t on) : stream(on) {}
  gemm_options(decltype(nullptr)) {}
};

}  // namespace wavemma
