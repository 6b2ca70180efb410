// Validates and times one problem on a device: as the library would run it, or in many tilings.
#pragma once

#include <optional>
#include <vector>

#include "stopwatch.hpp"

namespace wavemma::bench {

struct measurement {
  verdict validation;
  std::optional<double> median_ms;  // Only a right result has a time.
};

/// What a row of --tune stands for.
enum class trial : uint8_t {
  planned,  // The library's own choice, as in every row without --tune.
  best,     // Faster than that by more than noise. It directly follows that row.
  other
};

struct row {
  problem task;
  timing method = timing::events;
  bool cold = false;
  measurement ours;
  std::optional<measurement> blas;
  trial kind = trial::planned;
  tiling tiles;
};

class examiner {
 public:
  examiner(device& gpu, workload& work, const options& settings, progress& status)
      : gpu_(&gpu), work_(&work), settings_(&settings), progress_(&status) {}

  row measure();
  /// The library's own choice, and then a row for each tiling that was tried.
  std::vector<row> tune();

 private:
  bool gives_workspace() const { return settings_->method != timing::wait; }
  launcher ours(size_t copy, tiling tiles) const;
  launcher blas(size_t copy) const;
  contender ours(tiling tiles) const;
  row validated(tiling tiles);
  std::optional<measurement> validated_blas();
  stopwatch make_stopwatch();
  void time_beside_blas(stopwatch& clock, std::vector<row>& rows);
  void screen(stopwatch& clock, const std::vector<tiling>& tilings, std::vector<row>& tried);

  device* gpu_;
  workload* work_;
  const options* settings_;
  progress* progress_;
};

}  // namespace wavemma::bench
