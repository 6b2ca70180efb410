#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "attention_reference.hpp"

namespace wavemma::bench {
namespace {

using slots = std::initializer_list<slot>;

constexpr slots input_slots{slot::a, slot::a_scales, slot::q};
constexpr slots weight_slots{slot::b, slot::b_side, slot::k, slot::v};
constexpr slots index_slots{slot::ends, slot::table, slot::lengths};
constexpr slots result_slots{slot::d,      slot::o,      slot::log_sum_exp,
                             slot::q_grad, slot::k_grad, slot::v_grad};

size_t bytes_of(const problem& p, slot which) {
  return static_cast<size_t>(extent_of(p, which).bytes());
}

// As if each had been allocated by itself, but for the two parts of compressed weights.
size_t room_for(const problem& p, slot which, size_t start) {
  const size_t end = start + bytes_of(p, which);
  return which == slot::b && is_compressed(p.op) ? end : (end + 511) / 512 * 512;
}

size_t room_for(const problem& p, slots arrays) {
  size_t end = 0;
  for (const slot which : arrays) end = room_for(p, which, end);
  return end;
}

workload::placement place(const problem& p, size_t cache_bytes) {
  // A round of the copies is one graph, so its length is bounded.
  constexpr size_t most_of_weights_alone = 256;
  constexpr size_t most_copies = 2048;

  workload::placement result;
  const size_t weights = room_for(p, weight_slots);
  size_t input_step = 0;
  if (cache_bytes != 0) {
    // A cache does not evict strictly by age, so a round reads three times its size.
    const size_t round = 3 * cache_bytes;
    if (weights * most_of_weights_alone < round) input_step = room_for(p, input_slots);
    const size_t needed = (round - 1) / (input_step + weights) + 1;
    result.cold = needed <= most_copies;
    result.copies = result.cold ? needed : 1;
  }

  const auto append = [&](slots arrays, size_t step) {
    const workload::region whole{result.end, step};
    for (const slot which : arrays) {
      result.slots.at(static_cast<size_t>(which)) = {result.end, step};
      result.end = room_for(p, which, result.end);
    }
    result.end += (result.copies - 1) * step;
    return whole;
  };
  result.inputs = append(input_slots, input_step);
  result.weights = append(weight_slots, weights);
  append({slot::c, slot::o_grad}, 0);
  append(index_slots, 0);
  result.results = append(result_slots, 0).start;
  return result;
}

struct demand {
  double on_device = 0, results = 0, reference = 0;
};

demand demand_of(const problem& p, size_t cache_bytes) {
  demand bytes;
  for (size_t i = 0; i < slot_count; ++i)
    bytes.on_device += extent_of(p, static_cast<slot>(i)).bytes();
  bytes.results = bytes.on_device;
  // Only now is it known that the sizes stay below 2^64.
  if (bytes.on_device < 0x1p50) {
    const workload::placement places = place(p, cache_bytes);
    bytes.on_device = static_cast<double>(places.end);
    bytes.results = static_cast<double>(places.end - places.results);
  }
  bytes.reference =
      is_attention(p.op) ? 2 * extent_of(p, slot::log_sum_exp).bytes() : reference::bytes(p);
  return bytes;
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

arena::arena(device& gpu, const device_info& properties, const options& settings, double host_bytes)
    : gpu_(&gpu),
      cache_bytes_(settings.cold ? properties.cache_bytes : 0),
      seed_(settings.seed),
      has_blas_(!properties.blas.empty()) {
  demand most;
  for (const problem& p : settings.problems) {
    const demand own = demand_of(p, cache_bytes_);
    const demand peer = needs_dense_peer(p) ? demand_of(dense_peer(p), cache_bytes_) : demand{};
    const double on_device = own.on_device + peer.on_device;
    const double results = std::max(own.results, peer.results);
    require(p, "device", on_device, static_cast<double>(properties.free_bytes));
    require(p, "host",
            results + own.reference + peer.reference + (properties.model ? on_device : 0),
            host_bytes);
    most = {std::max(most.on_device, on_device), std::max(most.results, results)};
  }
  on_device_ = gpu.allocate(static_cast<size_t>(most.on_device));
  on_host_ = gpu.allocate_on_host(static_cast<size_t>(most.results));
}

const operands& arena::operands_for(const problem& p) {
  operands& found = data_.try_emplace({p.op, p.type, p.output, p.weights}, p, seed_).first->second;
  found.cover(p);
  return found;
}

workload::workload(arena& memory, const problem& p) : workload(memory, p, 0) {
  if (!memory.needs_dense_peer(p)) return;
  dense_ = std::make_unique<workload>(workload(memory, dense_peer(p), places_.end));
}

workload::workload(arena& memory, const problem& p, size_t start)
    : arena_(&memory),
      start_(memory.on_device_.get() + start),
      problem_(p),
      places_(place(p, memory.cache_bytes_)),
      inputs_(&memory.operands_for(p)) {
  if (!is_attention(p.op)) reference_.emplace(p, *inputs_);
  // The gaps that alignment leaves are poison, and so is a C that must not be read.
  arena_->gpu_->fill(start_, poison, places_.results);
  for (size_t i = 0; i < random_slots; ++i) lay_out(static_cast<slot>(i));
  for (const slot which : index_slots) {
    const std::vector<int> indices = indices_of(p, which);
    if (!indices.empty()) arena_->gpu_->copy(at(which), indices.data(), bytes_of(p, which));
  }
  for (const region& part : {places_.inputs, places_.weights}) {
    repeat(at(part.start), part.step, places_.copies * part.step);
  }
}

std::byte* workload::at(slot which, size_t copy) const {
  const region& own = places_.slots.at(static_cast<size_t>(which));
  return at(own.start + copy * own.step);
}

void workload::repeat(std::byte* data, size_t filled, size_t bytes) {
  for (; filled < bytes; filled *= 2) {
    arena_->gpu_->copy(data + filled, data, std::min(filled, bytes - filled));
  }
}

void workload::lay_out(slot which) {
  const size_t bytes = bytes_of(problem_, which);
  if (bytes == 0 || !is_read(problem_, which)) return;
  const std::vector<std::byte>& values = (*inputs_)[which].bytes();
  const size_t once = std::min(bytes, values.size());
  arena_->gpu_->copy(at(which), values.data(), once);
  repeat(at(which), once, bytes);
}

gemm_call workload::gemm_call_of(size_t copy) const {
  gemm_call result;
  static_cast<problem&>(result) = with_row_major_d(problem_);
  result.a_data = at(slot::a, copy);
  result.b_data = at(slot::b, copy);
  result.c_data = at(slot::c);
  result.d_data = at(slot::d);
  if (problem_.layout.d == order::cols) std::swap(result.a_data, result.b_data);
  return result;
}

operator_call workload::operator_call_of(size_t copy) const {
  operator_call result;
  static_cast<problem&>(result) = problem_;
  for (size_t i = 0; i < slot_count; ++i) result.arrays[i] = at(static_cast<slot>(i), copy);
  return result;
}

const std::byte* workload::results_of(const launcher& launch) {
  arena_->gpu_->time({launch});
  arena_->gpu_->copy(arena_->on_host_.get(), at(places_.results), places_.end - places_.results);
  return arena_->on_host_.get();
}

verdict workload::validate(const launcher& launch) {
  arena_->gpu_->fill(at(places_.results), poison, places_.end - places_.results);
  if (problem_.op == operation::attention_backward) {
    operator_call forward = operator_call_of(0);
    forward.op = operation::attention;
    arena_->gpu_->wavemma_operator(forward)();
  }
  const std::byte* const on_host = results_of(launch);
  if (reference_) return reference_->check(on_host);

  result_arrays results{};
  for (const slot which : result_slots) {
    results.at(static_cast<size_t>(which)) = on_host + (at(which) - at(places_.results));
  }
  return check_attention(problem_, *inputs_, results);
}

verdict workload::validate_blas(const launcher& gemm) {
  if (!reference_) throw std::logic_error("a BLAS has no attention");
  arena_->gpu_->copy(at(slot::d), at(slot::c), bytes_of(problem_, slot::d));
  return reference_->check(results_of(gemm), rounding::partial_sums, problem_.beta != 0);
}

}  // namespace wavemma::bench
