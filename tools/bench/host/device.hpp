// All that the host code asks of a GPU. No HIP type and no element type crosses this interface.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "slots.hpp"

namespace wavemma::bench {

/// A GEMM on matrices in device memory. C and D are always row-major, which halves the number of
/// kernels to compile.
struct gemm_call : problem {
  const void *a_data = nullptr, *b_data = nullptr, *c_data = nullptr;
  void* d_data = nullptr;
  /// Otherwise the library finds its own scratch memory, as in a default call.
  bool given_workspace = true;
  tiling tiles;
};

/// A call of any other operator.
struct operator_call : problem {
  std::array<std::byte*, slot_count> arrays{};
  bool given_workspace = true;

  template <class T>
  T* data(slot which) const {
    return reinterpret_cast<T*>(arrays.at(static_cast<size_t>(which)));
  }
};

/// Enqueues work without waiting for it.
using launcher = std::function<void()>;

/// What a launcher throws if the library does not take its call, such as another GPU's shape.
struct refused_call : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using buffer = std::shared_ptr<std::byte>;

struct device_info {
  std::string name;
  bool model = false;
  std::string blas;  // The vendor's BLAS; empty if the program was built without one.
  size_t free_bytes = 0;
  std::string architecture;  // Such as gfx942 or sm_90.
  int multiprocessors = 1;
  double clock_hz = 0;
  size_t cache_bytes = 0;  // Of the last level.
};

/// All work goes in order through one queue. Failures are thrown as std::runtime_error.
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
  virtual bool has_kernels(const problem& p) const = 0;

  virtual device_info open() = 0;

  virtual buffer allocate(size_t bytes) = 0;
  /// Host memory that the device copies to at full speed.
  virtual buffer allocate_on_host(size_t bytes) = 0;
  /// Either side may be on the host. Returns when the copy is done.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void fill(void* to, std::byte value, size_t bytes) = 0;

  virtual launcher wavemma_gemm(const gemm_call& call) = 0;
  virtual launcher wavemma_operator(const operator_call& call) = 0;
  /// If the vendor has no such GEMM, this is empty or throws `refused_call` when it is run. As in
  /// every BLAS it works in place, reading C from D.
  virtual launcher blas_gemm(const gemm_call& call) = 0;

  /// Records what `work` enqueues as a graph, and returns what replays it. The model has none.
  virtual launcher capture(const launcher& work) = 0;

  /// Runs `launches` back to back, waits, and returns the milliseconds that each took.
  virtual std::vector<double> time(const std::vector<launcher>& launches) = 0;
  /// The same by the host's clock, with a wait after each.
  virtual std::vector<double> time_with_waits(const std::vector<launcher>& launches) = 0;
};

}  // namespace wavemma::bench
