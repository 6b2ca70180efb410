// Times several GEMMs on one workload, all in the same way.
#pragma once

#include <vector>

#include "progress.hpp"
#include "workload.hpp"

namespace wavemma::bench {

double median(std::vector<double> values);

/// One GEMM, with a launcher for each copy of the weights.
using contender = std::vector<launcher>;

/// How long to time.
struct effort {
  int warmup;
  int iterations;
  /// The least that a graph should last, so that its own launch counts for little.
  double graph_ms = 1;
};

class stopwatch {
 public:
  /// Runs `sample` a few times, to learn whether graphs are needed and how long they must be.
  stopwatch(device& gpu, timing wanted, const launcher& sample, progress& status);

  /// Never `automatic`.
  timing method() const { return method_; }

  struct lap {
    double median_ms;  // For one GEMM.
    launcher again;    // Repeats what was timed, so that its result can be validated.
  };

  std::vector<lap> race(const std::vector<contender>& gemms, effort length);

 private:
  std::vector<double> take_turns(size_t count, effort length,
                                 const std::function<launcher(size_t)>& next);

  device* gpu_;
  progress* progress_;
  timing method_;
  double rough_ms_ = 0;
};

}  // namespace wavemma::bench
