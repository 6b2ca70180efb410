#include "measure.hpp"

#include <algorithm>
#include <limits>

namespace wavemma::bench {
namespace {

double time_of(const row& r) {
  return r.ours.median_ms.value_or(std::numeric_limits<double>::infinity());
}

bool faster(const row& x, const row& y) { return time_of(x) < time_of(y); }

/// Ties keep their order. Clang 22 warns of a deprecated call inside libstdc++ 12's stable_sort.
void sort_by_time(std::vector<row>& rows, std::ptrdiff_t first) {
  const auto begin = rows.begin() + first;
  for (auto next = begin; next != rows.end(); ++next) {
    std::rotate(std::upper_bound(begin, next, *next, faster), next, next + 1);
  }
}

/// The `count` fastest tilings, each with each of `values` in its `field`.
std::vector<tiling> vary(const std::vector<row>& sorted, size_t count, int tiling::* field,
                         const std::vector<int>& values) {
  std::vector<tiling> tilings;
  for (size_t i = 0; i < std::min(count, sorted.size()) && sorted[i].ours.median_ms; ++i) {
    for (const int value : values) {
      tilings.push_back(sorted[i].tiles);
      tilings.back().*field = value;
    }
  }
  return tilings;
}

}  // namespace

launcher examiner::ours(size_t copy, tiling tiles) const {
  if (work_->task().op != operation::gemm) {
    operator_call call = work_->operator_call_of(copy);
    call.given_workspace = gives_workspace();
    return gpu_->wavemma_operator(call);
  }
  gemm_call call = work_->gemm_call_of(copy);
  call.given_workspace = gives_workspace();
  call.tiles = tiles;
  return gpu_->wavemma_gemm(call);
}

launcher examiner::blas(size_t copy) const {
  if (work_->of_blas() == nullptr) return {};
  gemm_call call = work_->of_blas()->gemm_call_of(copy);
  call.given_workspace = gives_workspace();
  return gpu_->blas_gemm(call);
}

contender examiner::ours(tiling tiles) const {
  contender gemm;
  for (size_t i = 0; i < work_->copies(); ++i) gemm.push_back(ours(i, tiles));
  return gemm;
}

row examiner::validated(tiling tiles) {
  progress_->update("validating");
  row result;
  result.task = work_->task();
  result.method = settings_->method;
  result.cold = work_->is_cold();
  result.tiles = tiles;
  result.ours.validation = work_->validate(ours(0, tiles));
  return result;
}

std::optional<measurement> examiner::validated_blas() {
  const launcher gemm = blas(0);
  if (!gemm) return std::nullopt;
  try {
    return measurement{work_->of_blas()->validate_blas(gemm), {}};
  } catch (const refused_call&) {
    return std::nullopt;
  }
}

stopwatch examiner::make_stopwatch() { return {*gpu_, settings_->method, ours(0, {}), *progress_}; }

void examiner::time_beside_blas(stopwatch& clock, std::vector<row>& rows) {
  std::vector<contender> gemms;
  gemms.reserve(rows.size() + 1);
  for (const row& r : rows) gemms.push_back(ours(r.tiles));

  std::optional<measurement> peer = validated_blas();
  if (peer && peer->validation.passed()) {
    contender& gemm = gemms.emplace_back();
    for (size_t i = 0; i < work_->of_blas()->copies(); ++i) gemm.push_back(blas(i));
  }
  const auto laps = clock.race(gemms, {settings_->warmup, settings_->iterations});
  if (peer && peer->validation.passed()) peer->median_ms = laps.back().median_ms;

  // State that one launch leaves for the next shows only now.
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].method = clock.method();
    rows[i].blas = peer;
    rows[i].ours = {work_->validate(laps[i].again), {}};
    if (rows[i].ours.validation.passed()) rows[i].ours.median_ms = laps[i].median_ms;
  }
}

row examiner::measure() {
  std::vector rows{validated({})};
  if (rows[0].ours.validation.passed()) {
    stopwatch clock = make_stopwatch();
    time_beside_blas(clock, rows);
  }
  return rows[0];
}

// Adds a row for each tiling that the library takes, timed briefly, and sorts all by time.
void examiner::screen(stopwatch& clock, const std::vector<tiling>& tilings,
                      std::vector<row>& tried) {
  std::vector<size_t> right;
  std::vector<contender> gemms;
  for (const tiling tiles : tilings) {
    try {
      tried.push_back(validated(tiles));
    } catch (const refused_call&) {
      continue;
    }
    tried.back().kind = trial::other;
    tried.back().method = clock.method();
    if (!tried.back().ours.validation.passed()) continue;
    right.push_back(tried.size() - 1);
    gemms.push_back(ours(tiles));
  }
  const auto laps =
      clock.race(gemms, {std::min(settings_->warmup, 1), std::min(settings_->iterations, 3), 0.25});
  for (size_t i = 0; i < laps.size(); ++i) tried[right[i]].ours.median_ms = laps[i].median_ms;
  sort_by_time(tried, 0);
}

std::vector<row> examiner::tune() {
  const row planned = validated({});
  if (!planned.ours.validation.passed()) return {planned};
  stopwatch clock = make_stopwatch();

  std::vector<row> tried;
  constexpr int shapes = 64;  // The library refuses the numbers that it does not have.
  std::vector<tiling> each_shape(shapes);
  for (int i = 0; i < shapes; ++i) each_shape[i].shape = i;
  screen(clock, each_shape, tried);
  screen(clock, vary(tried, 3, &tiling::splits, {1, 2, 3, 4, 8}), tried);
  screen(clock, vary(tried, 2, &tiling::band, {2, 4, 8, 16}), tried);

  // The fastest of many brief times owes something to luck, so the best few are timed anew. The
  // library's choice runs twice among them, and the gap between its two times measures the noise.
  std::vector finals{planned, planned};
  while (finals.size() < 5 && !tried.empty() && tried[0].ours.median_ms) {
    finals.push_back(tried[0]);
    tried.erase(tried.begin());
  }
  time_beside_blas(clock, finals);
  sort_by_time(finals, 2);
  // Of the two, the slower is kept, since a wrong result counts as the slowest.
  if (faster(finals[0], finals[1])) std::swap(finals[0], finals[1]);
  const double quicker = time_of(finals[1]);
  const double noise = std::max(0.02 * quicker, 2 * (time_of(finals[0]) - quicker));
  if (finals.size() > 2 && time_of(finals[2]) < quicker - noise) finals[2].kind = trial::best;
  finals.erase(finals.begin() + 1);
  finals.insert(finals.end(), tried.begin(), tried.end());
  return finals;
}

}  // namespace wavemma::bench
