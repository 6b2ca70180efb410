// A problem's arrays in device memory, and the check of a result.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>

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

  bool needs_dense_peer(const problem& p) const { return has_blas_ && is_compressed(p.op); }
  const operands& operands_for(const problem& p);

  device* gpu_;
  size_t cache_bytes_;  // 0 unless the weights are to be cold.
  uint64_t seed_;
  bool has_blas_;
  buffer on_device_, on_host_;
  std::map<std::tuple<operation, element, element, code>, operands> data_;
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
  gemm_call gemm_call_of(size_t copy) const;
  operator_call operator_call_of(size_t copy) const;

  /// What the BLAS multiplies: this, a dense product of its size, or nothing.
  workload* of_blas() { return problem_.op == operation::gemm ? this : dense_.get(); }

  /// Poisons the results, runs `launch`, and checks them.
  verdict validate(const launcher& launch);
  /// The same for a BLAS, which reads C from D.
  verdict validate_blas(const launcher& gemm);

  /// Neighbouring arrays that are copied together. Offsets are in bytes.
  struct region {
    size_t start = 0;
    size_t step = 0;  // 0 if it is not copied.
  };
  struct placement {
    size_t copies = 1;
    bool cold = false;
    std::array<region, slot_count> slots;
    region inputs, weights;
    size_t results = 0, end = 0;
  };

 private:
  workload(arena& memory, const problem& p, size_t start);

  std::byte* at(size_t offset) const { return start_ + offset; }
  std::byte* at(slot which, size_t copy = 0) const;
  void repeat(std::byte* data, size_t filled, size_t bytes);
  void lay_out(slot which);
  const std::byte* results_of(const launcher& launch);

  arena* arena_;
  std::byte* start_;
  problem problem_;
  placement places_;
  const operands* inputs_;
  std::optional<reference> reference_;  // Of a product.
  std::unique_ptr<workload> dense_;
};

}  // namespace wavemma::bench
