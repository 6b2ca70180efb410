// What a caller may tell the GEMM besides its matrices.
#pragma once

#include <hip/hip_runtime.h>

#include <wavemma/support/utility.hpp>

namespace wavemma {

/// `count` products at once. The strides are the elements from one matrix to the next; 0 gives
/// every product the same A, B or C.
struct gemm_batch {
  int count = 1;        ///< Products.
  size_t a_stride = 0;  ///< Between the matrices of A.
  size_t b_stride = 0;  ///< Of B.
  size_t c_stride = 0;  ///< Of C.
  size_t d_stride = 0;  ///< Of D. It must not be 0 if `count` is over 1.
};

/// The last argument of `gemm`. A stream converts to it.
struct gemm_options {
  hipStream_t stream = nullptr;  ///< Where the work is queued.
  gemm_batch batch;              ///< One product, by default.

  /// Device memory for split sums and repacked operands, aligned to 256 bytes. A call that needs
  /// more than this has takes its own from `hipMallocAsync`.
  void* workspace = nullptr;
  /// The size of `workspace`.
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
  /// The same for the null stream.
  gemm_options(decltype(nullptr)) {}
};

}  // namespace wavemma
