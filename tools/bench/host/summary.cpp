#include "summary.hpp"

#include <algorithm>
#include <cmath>

namespace wavemma::bench {
namespace {

summary sum_up(const std::string& family, const std::vector<const row*>& rows) {
  summary result;
  result.family = family;
  double logarithms = 0;
  for (const row* r : rows) {
    if (family != "all" && r->task.family != family) continue;
    ++result.products;
    if (!r->ours.validation.passed()) ++result.failed;
    const figure value = ratio(*r);
    if (!value) continue;
    logarithms += std::log(*value);
    result.geometric_mean = std::exp(logarithms / ++result.compared);
    if (!result.worst_ratio || *value < *result.worst_ratio) {
      result.worst_ratio = value;
      result.worst_product = to_string(r->task);
    }
  }
  return result;
}

}  // namespace

figure tflops(const problem& p, const std::optional<measurement>& m) {
  if (!m || !m->median_ms || *m->median_ms <= 0) return std::nullopt;
  return 1e-9 * p.operations() / *m->median_ms;
}

figure bandwidth(const problem& p, const std::optional<measurement>& m) {
  if (!m || !m->median_ms || *m->median_ms <= 0) return std::nullopt;
  return 1e-6 * bytes_moved(p) / *m->median_ms;
}

figure ratio(const row& r) {
  const figure ours = tflops(r.task, r.ours);
  const figure blas = tflops(r.task, r.blas);
  return ours && blas ? figure(*ours / *blas) : std::nullopt;
}

std::vector<summary> summarize(const std::vector<row>& rows, bool tuned) {
  std::vector<const row*> counted;
  std::vector<std::string> families;
  for (const row& r : rows) {
    if (r.kind == trial::planned) counted.push_back(&r);
    if (r.kind == trial::best && tuned) counted.back() = &r;
    const std::string& family = r.task.family;
    if (!family.empty() && std::count(families.begin(), families.end(), family) == 0) {
      families.push_back(family);
    }
  }
  families.emplace_back("all");
  std::vector<summary> result(families.size());
  std::transform(families.begin(), families.end(), result.begin(),
                 [&](const std::string& family) { return sum_up(family, counted); });
  return result;
}

}  // namespace wavemma::bench
