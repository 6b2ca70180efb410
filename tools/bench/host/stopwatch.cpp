#include "stopwatch.hpp"

#include <algorithm>
#include <map>

namespace wavemma::bench {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

stopwatch::stopwatch(device& gpu, timing wanted, const launcher& sample, progress& status)
    : gpu_(&gpu), progress_(&status), method_(wanted) {
  if (method_ == timing::automatic && gpu.is_model()) method_ = timing::events;
  if (method_ != timing::automatic && method_ != timing::graph) return;
  rough_ms_ = median(gpu.time({sample, sample, sample}));
  // The gap between two launches, a few microseconds, is nothing beside a millisecond.
  if (method_ == timing::automatic) method_ = rough_ms_ < 1 ? timing::graph : timing::events;
}

// GPUs slow down as they heat, so the GEMMs take turns, and also take turns to go first. Rounds are
// queued in batches, which keeps the GPU busy and launch latency out of the times.
std::vector<double> stopwatch::take_turns(size_t count, effort length,
                                          const std::function<launcher(size_t)>& next) {
  constexpr double batch_ms = 500;
  constexpr double max_batch = 200;
  const size_t warmup = length.warmup;
  const size_t rounds = warmup + length.iterations;
  const auto turn = [&](size_t launch) { return (launch + launch / count) % count; };

  std::vector<double> times;
  for (size_t done = 0, batch = 1; done < rounds; done = times.size() / count) {
    progress_->update("run " + std::to_string(done + 1) + " of " + std::to_string(rounds));
    std::vector<launcher> launches;
    for (size_t i = times.size(); i < std::min(done + batch, rounds) * count; ++i) {
      launches.push_back(next(turn(i)));
    }
    const std::vector<double> taken =
        method_ == timing::wait ? gpu_->time_with_waits(launches) : gpu_->time(launches);
    times.insert(times.end(), taken.begin(), taken.end());
    const double round_ms = median(taken) * static_cast<double>(count);
    batch = static_cast<size_t>(std::clamp(batch_ms / round_ms, 1.0, max_batch));
  }

  std::vector<std::vector<double>> by_gemm(count);
  for (size_t i = warmup * count; i < times.size(); ++i) by_gemm[turn(i)].push_back(times[i]);
  std::vector<double> medians(count);
  std::transform(by_gemm.begin(), by_gemm.end(), medians.begin(), median);
  return medians;
}

std::vector<stopwatch::lap> stopwatch::race(const std::vector<contender>& gemms, effort length) {
  std::vector<lap> laps;
  if (gemms.empty()) return laps;

  if (method_ != timing::graph) {
    // GEMMs with the same copies share one count, so that none finds the copy that another has just
    // read.
    std::map<size_t, size_t> launches;
    const auto next = [&](size_t i) {
      const size_t copies = gemms[i].size();
      return gemms[i][launches[copies]++ % copies];
    };
    const std::vector<double> medians = take_turns(gemms.size(), length, next);
    for (size_t i = 0; i < gemms.size(); ++i) laps.push_back({medians[i], gemms[i].back()});
    return laps;
  }

  // A graph holds whole rounds of the copies, so the next one starts with the coldest.
  const auto wanted = static_cast<size_t>(std::clamp(length.graph_ms / rough_ms_, 1.0, 256.0));
  const auto launches_of = [wanted](const contender& gemm) {
    return (wanted + gemm.size() - 1) / gemm.size() * gemm.size();
  };
  for (const contender& gemm : gemms) {
    laps.push_back({0, gpu_->capture([gemm, launches = launches_of(gemm)] {
                      for (size_t i = 0; i < launches; ++i) gemm[i % gemm.size()]();
                    })});
  }
  const std::vector<double> medians =
      take_turns(gemms.size(), length, [&](size_t i) { return laps[i].again; });
  for (size_t i = 0; i < laps.size(); ++i) {
    laps[i].median_ms = medians[i] / static_cast<double>(launches_of(gemms[i]));
  }
  return laps;
}

}  // namespace wavemma::bench
