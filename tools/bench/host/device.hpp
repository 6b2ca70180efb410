// All that the host code asks of a GPU. No HIP type and no element type crosses this interface.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "problem.hpp"

namespace wavemma::bench {

/// A GEMM on tightly packed matrices in device memory. C and D are always row-major, which halves
/// the number of kernels to compile.
struct gemm_call : problem {
  order a_order, b_order;
  const void *a, *b, *c;
  void* d;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
  tiling tiles{};

  int lda() const { return a_order == order::rows ? size.k : size.m; }
  int ldb() const { return b_order == order::rows ? size.n : size.k; }
};

/// Enqueues one GEMM without waiting for it.
using launcher = std::function<void()>;

/// What a launcher throws if the library does not take its call, such as another GPU's shape.
struct refused_call : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using device_buffer = std::unique_ptr<void, void (*)(void*)>;

struct device_info {
  std::string name;
  bool model = false;
  std::string blas;  // The vendor's BLAS; empty if the program was built without one.
  size_t free_bytes = 0;
  int compute_units = 1;
  int chiplets = 1;  // As the library's table has it.
};

/// Failures are thrown as std::runtime_error.
class device {
 public:
  device() = default;
  device(const device&) = delete;
  device(device&&) = delete;
  device& operator=(const device&) = delete;
  device& operator=(device&&) = delete;
  virtual ~device() = default;

  /// Unlike the other calls, these two work without a GPU.
  virtual bool is_model() const = 0;
  virtual bool has_kernels(element type) const = 0;

  virtual device_info open() = 0;

  virtual device_buffer allocate(size_t bytes) = 0;
  virtual void upload(void* to, const std::vector<std::byte>& from) = 0;
  virtual void download(std::vector<std::byte>& to, const void* from) = 0;

  virtual launcher wavemma_gemm(const gemm_call& call) = 0;
  /// Empty if the vendor has no such GEMM. As in every BLAS it works in place, reading C from D.
  virtual launcher blas_gemm(const gemm_call& call) = 0;

  /// Runs `launches` back to back, waits, and returns the milliseconds that each took.
  virtual std::vector<double> time(const std::vector<launcher>& launches) = 0;
};

}  // namespace wavemma::bench
