// A problem's matrices in device memory, and the check of a result.
#pragma once

#include <map>
#include <utility>

#include "device.hpp"
#include "options.hpp"
#include "reference.hpp"

namespace wavemma::bench {

/// The memory and the random data that all problems of a run share, so that each starts at once.
class arena {
 public:
  /// Throws if the device or the host has too little memory for one of the problems.
  arena(device& gpu, const device_info& properties, const options& settings, double host_bytes);

 private:
  friend class workload;

  device* gpu_;
  size_t cache_bytes_;  // 0 unless the weights are to be cold.
  uint64_t seed_;
  buffer on_device_, on_host_;
  std::map<std::pair<element, element>, operands> data_;
};

/// An arena holds one of these at a time.
class workload {
 public:
  workload(arena& memory, const problem& p);

  const problem& task() const { return problem_; }

  /// Equal copies of the weights, for launches to take in turn.
  size_t copies() const { return places_.copies; }
  /// Whether a copy has left the cache when its turn comes again.
  bool is_cold() const { return places_.cold; }
  gemm_call call(size_t copy) const;

  /// Poisons D, runs `gemm`, and checks D.
  verdict validate(const launcher& gemm);
  /// The same for a BLAS, which reads C from D.
  verdict validate_blas(const launcher& gemm);

  /// Offsets in bytes. An operand that is not copied has a step of 0.
  struct placement {
    size_t copies = 1;
    bool cold = false;
    size_t a = 0, a_step = 0, b = 0, b_step = 0, c = 0, d = 0, end = 0;
  };

 private:
  std::byte* at(size_t offset) const { return arena_->on_device_.get() + offset; }
  size_t d_bytes() const;
  void repeat(size_t offset, size_t filled, size_t bytes);
  void lay_out(size_t offset, const pattern& values, size_t bytes);
  const std::byte* result_of(const launcher& gemm);

  arena* arena_;
  problem problem_;
  placement places_;
  const operands* inputs_;
  reference reference_;
};

}  // namespace wavemma::bench
