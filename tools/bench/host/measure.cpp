#include "measure.hpp"

#include <wavemma/gemm/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <stdexcept>

namespace wavemma::bench {
namespace {

size_t input_bytes(const problem& p, int extent) { return info(p.type).bytes * extent * p.size.k; }

size_t output_bytes(const problem& p) {
  return info(accumulator_of(p.type)).bytes * p.size.m * p.size.n;
}

void require(const problem& p, const char* memory, double needed, double available) {
  if (needed <= available) return;
  constexpr double mib = 1 << 20;
  std::ostringstream text;
  text << std::fixed << std::setprecision(0) << to_string(p) << " needs " << std::ceil(needed / mib)
       << " MiB of " << memory << " memory, and there are only " << std::floor(available / mib);
  throw std::runtime_error(text.str());
}

}  // namespace

void require_memory(const problem& p, const device_info& device, double host_bytes) {
  // In double, because the sums can pass 2^64.
  const auto a = static_cast<double>(input_bytes(p, p.size.m));
  const auto b = static_cast<double>(input_bytes(p, p.size.n));
  const auto d = static_cast<double>(output_bytes(p));
  const double on_device = a + b + 2 * d;
  require(p, "device", on_device, static_cast<double>(device.free_bytes));

  const double m = p.size.m;
  const double values = (m + p.size.n) * p.size.k + (p.beta == 0 ? 0 : m * p.size.n);
  const double on_host = values * sizeof(double) + std::max({a, b, d}) + reference::bytes(p.size);
  require(p, "host", on_host + (device.model ? on_device : 0), host_bytes);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

workload::workload(device& gpu, const problem& p, const options& settings, progress& status)
    : gpu_(gpu),
      problem_(p),
      settings_(settings),
      progress_(status),
      a_(gpu.allocate(input_bytes(p, p.size.m))),
      b_(gpu.allocate(input_bytes(p, p.size.n))),
      c_(gpu.allocate(output_bytes(p))),
      d_(gpu.allocate(output_bytes(p))),
      inputs_(random_operands(p, settings.seed)),
      reference_(p, inputs_) {}

std::vector<std::byte> workload::poisoned_output() const {
  std::vector<std::byte> bytes(output_bytes(problem_), poison);
  return bytes;
}

gemm_call workload::upload(gemm_layout layout) {
  gpu_.upload(a_.get(), pack(inputs_.a, layout.a));
  gpu_.upload(b_.get(), pack(inputs_.b_transposed, flipped(layout.b)));
  gpu_.upload(c_.get(), problem_.beta == 0 ? poisoned_output() : pack(inputs_.c, layout.d));

  gemm_call call{problem_, layout.a, layout.b, a_.get(), b_.get(), c_.get(), d_.get()};
  if (layout.d == order::cols) {
    // A column-major D is the row-major transpose: B^T * A^T.
    std::swap(call.size.m, call.size.n);
    std::swap(call.a, call.b);
    call.a_order = flipped(layout.b);
    call.b_order = flipped(layout.a);
  }
  return call;
}

// GPUs slow down as they heat, so the GEMMs take turns, and also take turns to go first. Rounds are
// queued in batches, which keeps the GPU busy and launch latency out of the times.
std::vector<double> workload::time_in_turns(const std::vector<launcher>& gemms) {
  constexpr double batch_ms = 500;
  constexpr double max_batch = 200;
  const size_t count = gemms.size();
  const size_t warmup = settings_.warmup;
  const size_t rounds = warmup + settings_.iterations;
  const auto turn = [&](size_t launch) { return (launch + launch / count) % count; };

  std::vector<double> times;
  for (size_t done = 0, batch = 1; done < rounds; done = times.size() / count) {
    progress_.update("run " + std::to_string(done + 1) + " of " + std::to_string(rounds));
    std::vector<launcher> launches;
    for (size_t i = times.size(); i < std::min(done + batch, rounds) * count; ++i) {
      launches.push_back(gemms[turn(i)]);
    }
    const std::vector<double> taken = gpu_.time(launches);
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

verdict workload::validate(const launcher& gemm, gemm_layout layout, bool d_holds_c) {
  progress_.update("validating");
  std::vector<std::byte> d = d_holds_c ? pack(inputs_.c, layout.d) : poisoned_output();
  gpu_.upload(d_.get(), d);
  gpu_.time({gemm});
  gpu_.download(d, d_.get());
  return reference_.check(d, layout.d);
}

row workload::measure(gemm_layout layout) {
  const gemm_call call = upload(layout);
  std::vector gemms{gpu_.wavemma_gemm(call)};
  row result{problem_, layout, {validate(gemms[0], layout), {}}, {}};
  if (!result.ours.validation.passed()) return result;

  if (const launcher blas = gpu_.blas_gemm(call)) {
    result.blas = {validate(blas, layout, problem_.beta != 0), {}};
    if (result.blas->validation.passed()) gemms.push_back(blas);
  }
  const std::vector<double> medians = time_in_turns(gemms);

  // State that one launch leaves for the next shows only now.
  result.ours.validation = validate(gemms[0], layout);
  if (result.ours.validation.passed()) {
    result.ours.median_ms = medians[0];
    if (result.blas && medians.size() > 1) result.blas->median_ms = medians[1];
  }
  return result;
}

std::vector<row> workload::tune(gemm_layout layout) {
  gemm_call call = upload(layout);
  std::vector<row> rows;
  std::vector<launcher> gemms;  // Of the rows that passed.
  for (int shape = 0; shape < detail::gemm_shape_count; ++shape) {
    for (const int band : {2, 4, 8, 16}) {
      call.tiles = {shape, band};
      const launcher gemm = gpu_.wavemma_gemm(call);
      try {
        rows.push_back({problem_, layout, {validate(gemm, layout), {}}, {}, call.tiles});
      } catch (const refused_call&) {
        break;
      }
      if (rows.back().ours.validation.passed()) gemms.push_back(gemm);
    }
  }
  if (rows.empty()) throw std::runtime_error("no tile shape takes " + to_string(problem_));
  if (gemms.empty()) return rows;

  const std::vector<double> medians = time_in_turns(gemms);
  size_t timed = 0;
  for (row& r : rows) {
    if (!r.ours.validation.passed()) continue;
    r.ours.validation = validate(gemms[timed], layout);
    if (r.ours.validation.passed()) r.ours.median_ms = medians[timed];
    ++timed;
  }
  return rows;
}

}  // namespace wavemma::bench
