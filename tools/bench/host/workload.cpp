#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace wavemma::bench {
namespace {

size_t bytes_of(const matrix_layout& layout, element type) {
  return layout.elements() * info(type).bytes;
}

// As if each had been allocated by itself.
size_t aligned(size_t bytes) { return (bytes + 511) / 512 * 512; }

workload::placement place(const problem& p, size_t cache_bytes) {
  // A round of the copies is one graph, so its length is bounded.
  constexpr size_t most_of_b_alone = 256;
  constexpr size_t most_copies = 2048;
  const size_t a = aligned(bytes_of(p.a(), p.type));
  const size_t b = aligned(bytes_of(p.b(), p.type));
  const size_t d = aligned(bytes_of(p.d(), p.output));

  workload::placement result;
  result.b_step = b;
  if (cache_bytes != 0) {
    // A cache does not evict strictly by age, so a round reads three times its size.
    const size_t round = 3 * cache_bytes;
    if (b * most_of_b_alone < round) result.a_step = a;
    const size_t needed = (round - 1) / (result.a_step + b) + 1;
    result.cold = needed <= most_copies;
    result.copies = result.cold ? needed : 1;
  }
  result.b = a + (result.copies - 1) * result.a_step;
  result.c = result.b + result.copies * b;
  result.d = result.c + d;
  result.end = result.d + d;
  return result;
}

void require(const problem& p, const char* memory, double needed, double available) {
  if (needed <= available) return;
  constexpr double mib = 1 << 20;
  std::ostringstream text;
  text << std::fixed << std::setprecision(0) << to_string(p) << " needs " << std::ceil(needed / mib)
       << " MiB of " << memory << " memory, and there are only " << std::floor(available / mib);
  throw std::runtime_error(text.str());
}

void require_memory(const problem& p, const device_info& device, size_t cache_bytes,
                    double host_bytes) {
  // First in double, because the sizes can pass 2^64.
  const auto size = [&](const matrix_layout& layout, element type) {
    return static_cast<double>(layout.stride()) * p.batch * static_cast<double>(info(type).bytes);
  };
  const double d = size(p.d(), p.output);
  double on_device = size(p.a(), p.type) + size(p.b(), p.type) + 2 * d;
  if (on_device < 0x1p50) on_device = static_cast<double>(place(p, cache_bytes).end);
  require(p, "device", on_device, static_cast<double>(device.free_bytes));
  require(p, "host", d + reference::bytes(p) + (device.model ? on_device : 0), host_bytes);
}

const operands& operands_for(std::map<std::pair<element, element>, operands>& data,
                             const problem& p, uint64_t seed) {
  operands& found = data.try_emplace({p.type, p.output}, p.type, p.output, seed).first->second;
  found.cover(p);
  return found;
}

}  // namespace

arena::arena(device& gpu, const device_info& properties, const options& settings, double host_bytes)
    : gpu_(&gpu), cache_bytes_(settings.cold ? properties.cache_bytes : 0), seed_(settings.seed) {
  size_t on_device = 0;
  size_t on_host = 0;
  for (const problem& p : settings.problems) {
    require_memory(p, properties, cache_bytes_, host_bytes);
    on_device = std::max(on_device, place(p, cache_bytes_).end);
    on_host = std::max(on_host, bytes_of(p.d(), p.output));
  }
  on_device_ = gpu.allocate(on_device);
  on_host_ = gpu.allocate_on_host(on_host);
}

workload::workload(arena& memory, const problem& p)
    : arena_(&memory),
      problem_(p),
      places_(place(p, memory.cache_bytes_)),
      inputs_(&operands_for(memory.data_, p, memory.seed_)),
      reference_(p, *inputs_) {
  // The gaps that alignment leaves are poison, and so is a C that must not be read.
  arena_->gpu_->fill(at(0), poison, places_.d);
  lay_out(places_.a, inputs_->a, bytes_of(p.a(), p.type));
  lay_out(places_.b, inputs_->b, bytes_of(p.b(), p.type));
  if (p.beta != 0) lay_out(places_.c, inputs_->c, d_bytes());
  repeat(places_.a, places_.a_step, places_.copies * places_.a_step);
  repeat(places_.b, places_.b_step, places_.copies * places_.b_step);
}

size_t workload::d_bytes() const { return bytes_of(problem_.d(), problem_.output); }

void workload::repeat(size_t offset, size_t filled, size_t bytes) {
  for (; filled < bytes; filled *= 2) {
    arena_->gpu_->copy(at(offset + filled), at(offset), std::min(filled, bytes - filled));
  }
}

void workload::lay_out(size_t offset, const pattern& values, size_t bytes) {
  const size_t once = std::min(bytes, values.bytes().size());
  arena_->gpu_->copy(at(offset), values.bytes().data(), once);
  repeat(offset, once, bytes);
}

gemm_call workload::call(size_t copy) const {
  gemm_call result;
  static_cast<problem&>(result) = with_row_major_d(problem_);
  result.a_data = at(places_.a + copy * places_.a_step);
  result.b_data = at(places_.b + copy * places_.b_step);
  result.c_data = at(places_.c);
  result.d_data = at(places_.d);
  if (problem_.layout.d == order::cols) std::swap(result.a_data, result.b_data);
  return result;
}

const std::byte* workload::result_of(const launcher& gemm) {
  arena_->gpu_->time({gemm});
  arena_->gpu_->copy(arena_->on_host_.get(), at(places_.d), d_bytes());
  return arena_->on_host_.get();
}

verdict workload::validate(const launcher& gemm) {
  arena_->gpu_->fill(at(places_.d), poison, d_bytes());
  return reference_.check(result_of(gemm));
}

verdict workload::validate_blas(const launcher& gemm) {
  arena_->gpu_->copy(at(places_.d), at(places_.c), d_bytes());
  return reference_.check(result_of(gemm), rounding::partial_sums, problem_.beta != 0);
}

}  // namespace wavemma::bench
