#include "program.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <stdexcept>

#include "common/output_file.hpp"
#include "report.hpp"
#include "tunings.hpp"

namespace wavemma::bench {
namespace {

double host_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

void announce_failures(const row& r, const device_info& device, progress& status) {
  if (!r.ours.validation.passed()) {
    status.announce("  FAIL: " + (r.tiles ? to_string(*r.tiles) + ": " : "") +
                    r.ours.validation.failure);
  }
  if (r.blas && !r.blas->validation.passed()) {
    status.announce("  " + device.blas + " is wrong: " + r.blas->validation.failure);
  }
}

void measure_all(device& gpu, report& results, std::ostream& err) {
  const options& settings = results.settings;
  const std::string total = std::to_string(settings.problems.size() * settings.layouts.size());
  progress status(err);
  size_t started = 0;
  for (const problem& p : settings.problems) {
    std::optional<workload> work;
    for (const gemm_layout layout : settings.layouts) {
      status.announce('[' + std::to_string(++started) + '/' + total + "] " + to_string(p) + ' ' +
                      to_string(layout));
      if (!work) work.emplace(gpu, p, settings, status);
      for (const row& r : settings.tune ? work->tune(layout) : std::vector{work->measure(layout)}) {
        results.rows.push_back(r);
        announce_failures(r, results.device, status);
      }
    }
  }
}

int benchmark(const options& settings, device& gpu, std::ostream& out, std::ostream& err) {
  const std::optional<tools::output_file> csv(settings.csv);
  const std::optional<tools::output_file> json(settings.json);
  if (csv && json && csv->overwrites(*json)) {
    throw std::invalid_argument("--csv and --json name the same file");
  }
  for (const problem& p : settings.problems) {
    if (!gpu.has_kernels(p.type)) {
      throw std::invalid_argument("this build leaves out " + std::string(name(p.type)) +
                                  ": add it to CMake's WAVEMMA_BENCH_TYPES");
    }
  }
  report results{gpu.open(), settings, {}};
  if (settings.tune) results.device.blas.clear();
  for (const problem& p : settings.problems) require_memory(p, results.device, host_memory());

  try {
    measure_all(gpu, results, err);
  } catch (...) {
    if (!results.rows.empty()) out << to_table(results) << std::flush;
    throw;
  }
  out << to_table(results) << (settings.tune ? '\n' + to_tunings(results) : "") << std::flush;
  if (csv) csv->write(to_csv(results));
  if (json) json->write(to_json(results));
  if (!out) throw std::runtime_error("cannot write to standard output");

  const auto passed = [](const row& r) { return r.ours.validation.passed(); };
  return std::all_of(results.rows.begin(), results.rows.end(), passed) ? all_passed : wrong_result;
}

}  // namespace

int run(int argc, const char* const* argv, device& gpu, std::ostream& out, std::ostream& err) {
  try {
    const auto settings = parse_options(argc, argv, gpu.is_model(), out);
    return settings ? benchmark(*settings, gpu, out, err) : all_passed;
  } catch (const std::bad_alloc&) {
    err << "wavemma-bench: out of host memory\n";
  } catch (const std::exception& error) {
    err << "wavemma-bench: " << error.what() << '\n';
  }
  return not_run;
}

}  // namespace wavemma::bench
