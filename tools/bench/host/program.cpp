#include "program.hpp"

#include <unistd.h>

#include <new>
#include <set>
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
    status.announce("  FAIL: " + (r.kind == trial::planned ? "" : to_string(r.tiles) + ": ") +
                    r.ours.validation.failure);
  }
  if (r.kind == trial::planned && r.blas && !r.blas->validation.passed()) {
    status.announce("  " + device.blas + " is wrong: " + r.blas->validation.failure);
  }
}

int measure_all(const options& settings, device& gpu, const device_info& device, logbook& log,
                std::ostream& err) {
  arena memory(gpu, device, settings, host_memory());
  const std::string total = std::to_string(settings.problems.size());
  progress status(err);
  size_t started = 0;
  int outcome = all_passed;
  for (const problem& p : settings.problems) {
    status.announce('[' + std::to_string(++started) + '/' + total + "] " + to_string(p));
    workload work(memory, p);
    examiner judge(gpu, work, settings, status);
    const auto rows = settings.tune ? judge.tune() : std::vector{judge.measure()};
    log.add(rows);
    for (const row& r : rows) {
      announce_failures(r, device, status);
      if (!r.ours.validation.passed()) outcome = wrong_result;
    }
  }
  return outcome;
}

void require_kernels(const options& settings, const device& gpu) {
  std::set<std::string> missing;
  for (const problem& p : settings.problems) {
    if (!gpu.has_kernels(p)) missing.insert(kernel_name(p));
  }
  if (missing.empty()) return;
  std::string words;
  for (const std::string& word : missing) words += (words.empty() ? "" : ";") + word;
  throw std::invalid_argument("this build lacks kernels: add " + words +
                              " to CMake's WAVEMMA_BENCH_TYPES, or use scripts/run");
}

int benchmark(const options& settings, device& gpu, std::ostream& out, std::ostream& err) {
  if (settings.list) {
    out << to_list(settings.problems) << std::flush;
    if (!out) throw std::runtime_error("cannot write to standard output");
    return all_passed;
  }
  logbook log(settings, out, err);
  require_kernels(settings, gpu);
  const device_info device = gpu.open();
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
