// Validates and times one problem on a device.
#pragma once

#include <optional>
#include <vector>

#include "device.hpp"
#include "options.hpp"
#include "progress.hpp"
#include "reference.hpp"

namespace wavemma::bench {

struct measurement {
  verdict validation;
  std::optional<double> median_ms;  // Only a right result has a time.
};

struct row {
  problem task;
  gemm_layout layout;
  measurement ours;
  std::optional<measurement> blas;
  // NOLINTNEXTLINE(readability-redundant-member-init): it lets an initializer leave this out.
  std::optional<tiling> tiles{};  // Only when tuning.
};

/// Throws if the device or the host has too little memory for `p`.
void require_memory(const problem& p, const device_info& device, double host_bytes);

double median(std::vector<double> values);

/// Holds a problem's data and reference, which all its layouts share.
class workload {
 public:
  workload(device& gpu, const problem& p, const options& settings, progress& status);
  workload(const workload&) = delete;
  workload(workload&&) = delete;
  workload& operator=(const workload&) = delete;
  workload& operator=(workload&&) = delete;
  ~workload() = default;

  row measure(gemm_layout layout);
  /// A row for each band of each shape that the device takes.
  std::vector<row> tune(gemm_layout layout);

 private:
  gemm_call upload(gemm_layout layout);
  std::vector<std::byte> poisoned_output() const;
  verdict validate(const launcher& gemm, gemm_layout layout, bool d_holds_c = false);
  std::vector<double> time_in_turns(const std::vector<launcher>& gemms);

  device& gpu_;
  problem problem_;
  const options& settings_;
  progress& progress_;
  device_buffer a_, b_, c_, d_;
  operands inputs_;
  reference reference_;
};

}  // namespace wavemma::bench
