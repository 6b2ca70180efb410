#include "program.hpp"

#include <unistd.h>

#include <new>
#include <stdexcept>

#include "interruption.hpp"
#include "logbook.hpp"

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

int measure_all(const options& settings, device& gpu, const device_info& device, logbook& log,
                std::ostream& err) {
  const std::string total = std::to_string(settings.problems.size() * settings.layouts.size());
  progress status(err);
  size_t started = 0;
  int outcome = all_passed;
  for (const problem& p : settings.problems) {
    std::optional<workload> work;
    for (const gemm_layout layout : settings.layouts) {
      status.announce('[' + std::to_string(++started) + '/' + total + "] " + to_string(p) + ' ' +
                      to_string(layout));
      if (!work) work.emplace(gpu, p, settings, status);
      const auto rows = settings.tune ? work->tune(layout) : std::vector{work->measure(layout)};
      log.add(rows);
      for (const row& r : rows) {
        announce_failures(r, device, status);
        if (!r.ours.validation.passed()) outcome = wrong_result;
      }
    }
  }
  return outcome;
}

int benchmark(const options& settings, device& gpu, std::ostream& out, std::ostream& err) {
  logbook log(settings, out, err);
  for (const problem& p : settings.problems) {
    if (!gpu.has_kernels(p.type)) {
      throw std::invalid_argument("this build leaves out " + std::string(name(p.type)) +
                                  ": add it to CMake's WAVEMMA_BENCH_TYPES");
    }
  }
  device_info device = gpu.open();
  if (settings.tune) device.blas.clear();
  for (const problem& p : settings.problems) require_memory(p, device, host_memory());

  log.begin(device);
  const on_interruption guard([&] { log.abandon(); });
  try {
    const int outcome = measure_all(settings, gpu, device, log, err);
    log.finish();
    return outcome;
  } catch (...) {
    log.abandon();
    throw;
  }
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
