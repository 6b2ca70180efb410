// The C interface of a kernel's library. _launch.py writes these structs, and gives each source its
// types as macros. Nothing here knows PyTorch, so one source serves CUDA, ROCm and the CPU model.
#pragma once

#include <hip/hip_runtime.h>
#include <wavemma/host/call.hpp>
#include <wavemma/wavemma.hpp>

#include <cstdint>

namespace binding {

namespace wm = wavemma;

inline constexpr int most_operands = 12;

/// Every operand has four dimensions, of at most 2^30 each. Strides count elements.
struct extents {
  int64_t size[4];
  int64_t stride[4];
};

/// What is the same in all calls with one signature.
struct plan {
  int64_t device;
  int64_t inputs;  ///< The operands after these are results.
  double numbers[5];
  extents operands[most_operands];
};

/// What changes from call to call. An operand that was left out is null.
struct addresses {
  hipStream_t stream;
  void* workspace;
  size_t workspace_bytes;
  size_t* workspace_needed;
  void* operands[most_operands];
};

template <class T>
struct tensor {
  T* data;
  extents shape;

  [[nodiscard]] int size(int dim) const { return static_cast<int>(shape.size[dim]); }
  [[nodiscard]] size_t stride(int dim) const { return static_cast<size_t>(shape.stride[dim]); }

  /// The last two dimensions, at this index of the first.
  template <class Layout = wm::row_major>
  [[nodiscard]] wm::matrix_view<T, Layout> matrix(int outer = 0) const {
    constexpr bool by_rows = wm::matrix_view<T, Layout>::order == wm::mem_row_major;
    return {data + (outer * stride(0)), size(2), size(3), stride(by_rows ? 2 : 3)};
  }
};

class call {
 public:
  call(const plan& fixed, const addresses& now) : fixed_(&fixed), now_(&now) {}

  /// In the order of the operator's arguments.
  template <class T>
  [[nodiscard]] tensor<const T> input(int index) const {
    return operand<const T>(index);
  }

  template <class T>
  [[nodiscard]] tensor<T> result(int index) const {
    return operand<T>(fixed_->inputs + index);
  }

  template <class T>
  [[nodiscard]] T number(int index) const {
    return static_cast<T>(fixed_->numbers[index]);
  }

  template <class Options = wm::call_options>
  [[nodiscard]] Options options() const {
    Options all;
    static_cast<wm::call_options&>(all) = {now_->stream, now_->workspace, now_->workspace_bytes,
                                           now_->workspace_needed};
    return all;
  }

 private:
  template <class T>
  [[nodiscard]] tensor<T> operand(int64_t index) const {
    return {static_cast<T*>(now_->operands[index]), fixed_->operands[index]};
  }

  const plan* fixed_;
  const addresses* now_;
};

/// Each source defines this.
hipError_t launch(const call& with);

}  // namespace binding

/// Returns null, or what went wrong.
// NOLINTNEXTLINE(misc-definitions-in-headers): a library has one source.
extern "C" __attribute__((visibility("default"))) const char* wavemma_launch(
    const binding::plan* fixed, const binding::addresses* now) {
  // Even if the device is the current one: a thread of autograd may have no context yet.
  hipError_t status = hipSetDevice(static_cast<int>(fixed->device));
  if (status != hipSuccess) return hipGetErrorString(status);
  status = binding::launch({*fixed, *now});
  if (status == hipSuccess) return nullptr;
  return *wavemma::last_refusal() != '\0' ? wavemma::last_refusal() : hipGetErrorString(status);
}
