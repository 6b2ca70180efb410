// The primitives on the CPU model, which stands in for the builtins and for nothing above them.
#pragma once

#include <wavemma/target/primitives.hpp>
#include <wavemma_model/async_copy.hpp>
#include <wavemma_model/matrix_unit.hpp>

namespace wavemma::detail {

inline int lane_index() { return model::this_lane().id; }
inline int lane_index_anew(bool /*to_store*/) { return lane_index(); }
inline int wave_index() { return model::this_wave().id; }
inline int thread_index() { return (wave_index() * lane_count) + lane_index(); }

inline void workgroup_barrier(call_site site) { model::barrier("a barrier", site); }
inline void shared_barrier(call_site site) { workgroup_barrier(site); }
inline void wave_barrier(call_site site) {
  model::this_workgroup().suspend({"synchronize_wave", site});
}

inline uint32_t shuffle_word(uint32_t word, int source, int differing) {
  const int own = lane_index();
  const auto from = static_cast<size_t>(own ^ ((own ^ source) & differing));
  return static_cast<uint32_t>(model::gather_in_call(word).values.at(from));
}

inline uint32_t exchange_word(uint32_t word, int bit) {
  return shuffle_word(word, lane_index() ^ bit, bit);
}

inline bool vote(bool answer) {
  const auto& answers = model::gather_in_call(answer ? 1 : 0).values;
  for (int lane = 0; lane < lane_count; ++lane) answer = answer || answers.at(lane) != 0;
  return answer;
}

inline bool in_shared(const void* address) { return model::shared_memory::holds(address); }
inline bool in_global(const void* address) { return !detail::in_shared(address); }

template <class Run>
WAVEMMA_UNWATCHED inline Run read_run(const void* address) {
  if constexpr (this_target().needs_alignment()) model::require_aligned(address, sizeof(Run));
  model::check_untold(address, sizeof(Run), model::use::read);
  Run run;
  __builtin_memcpy(&run, address, sizeof(Run));
  return run;
}

template <class Run>
WAVEMMA_UNWATCHED inline void write_run(void* address, const Run& run) {
  if constexpr (this_target().needs_alignment()) model::require_aligned(address, sizeof(Run));
  model::check_untold(address, sizeof(Run), model::use::write);
  __builtin_memcpy(address, &run, sizeof(Run));
}

inline const void* wave_uniform(const void* address) { return address; }
inline int wave_uniform(int number) { return number; }

template <class Run>
inline Run read_from_base(const void* base, uint32_t own, uint32_t common, uint32_t limit) {
  return own >= limit ? Run{}
                      : detail::read_run<Run>(static_cast<const char*>(base) + own + common);
}

template <class Run>
inline void write_from_base(const void* base, uint32_t own, uint32_t common, const Run& run) {
  if (own != no_offset) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a base is only an address.
    detail::write_run(static_cast<char*>(const_cast<void*>(base)) + own + common, run);
  }
}

inline uint32_t zip_bytes(uint32_t first, uint32_t second, bool upper) {
  const auto spread = [=](uint32_t word) {
    const uint32_t half = upper ? word >> 16 : word;
    return (half & 0xFFU) | (half & 0xFF00U) << 8;
  };
  return spread(first) | spread(second) << 8;
}

inline uint32_t pair_up(half_of_word low, half_of_word high) {
  return (low.upper ? low.word >> 16 : low.word & 0xFFFFU) |
         (high.upper ? high.word & 0xFFFF0000U : high.word << 16);
}

template <format F>
inline uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t result = 0;
  for (const uint32_t shift : {0U, 16U}) {
    const auto half = [=](uint32_t word) {
      return double{decode_float<F>(word >> shift & 0xFFFFU)};
    };
    result |= uint32_t{detail::bit_cast<uint16_t>(
                  wavemma::convert<type_of<F>>((half(a) * half(b)) + half(c)))}
              << shift;
  }
  return result;
}

template <class Bits, int Rank>
struct deal_of {
  static constexpr dealing_load load = dealing_load_of(this_target(), 8 * sizeof(Bits), Rank);
  static constexpr layout value = load.deal;
};

template <class Bits, int Rank, class Run>
inline Run read_dealt(const void* address) {
  constexpr int count = sizeof(Run) / sizeof(Bits);
  using deal = coordinates<deal_of<Bits, Rank>>;
  model::require_aligned(address, deal_of<Bits, Rank>::load.alignment);
  const auto& addresses = model::gather_in_call(reinterpret_cast<size_t>(address)).values;
  const coord lane = deal::lane::at(lane_index());
  array<Bits, count> result;
  for (int i = 0; i < count; ++i) {
    const coord source = lane + deal::element::at(i);
    const auto* from = reinterpret_cast<const Bits*>(addresses[source.row]) + source.col;
    __builtin_memcpy(&result[i], from, sizeof(Bits));
  }
  return detail::bit_cast<Run>(result);
}

template <int Step, int Count>
inline void start_copies(char* to, char* /*wave_start*/, const void* base,
                         const array<uint32_t, Count>& offsets, uint32_t limit) {
  alignas(16) static constexpr array<char, 16> zeros{};
  for (const uint32_t offset : offsets.items) {
    model::start_copy(to, offset < limit ? static_cast<const char*>(base) + offset : &zeros[0], 16);
    to += Step;
  }
}
inline void commit_copies() { ++model::this_lane().copy_groups; }

template <int Pending, int PerGroup>
inline void wait_for_copies() {
  model::finish_copies(Pending);
}

template <class Bits, class Update>
inline void atomic_update(Bits* address, Update update) {
  Bits seen = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(address, &seen, update(seen), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

template <class T>
inline void atomic_add(T* address, T value) {
  using bits = unsigned_of<sizeof(T)>;
  using sum = conditional<is_float(format_of<T>), T, bits>;  // Integers wrap.
  atomic_update(reinterpret_cast<bits*>(address), [=](bits old) {
    return detail::bit_cast<bits>(detail::bit_cast<sum>(old) + detail::bit_cast<sum>(value));
  });
}

inline float quick_exp2(float x) { return x < -126 ? 0 : __builtin_exp2f(x); }
inline float quick_log2(float x) { return __builtin_log2f(x); }
inline float quick_inverse(float x) { return 1 / x; }

template <bool Urgent>
inline void set_urgent() {}
template <int Steps, int Reads, int Multiplies>
inline void interleave() {}
template <int Multiplies, int Others>
inline void overlap_arithmetic() {}

inline void require_own_wave() {
  if (!has_twins || blockDim.x * blockDim.y * blockDim.z <= 512) return;
  model::fail({model::this_lane().call_place,
               "a kernel with matrix calls has a block of over 512 threads",
               "Each 32-thread warp takes a whole wave of this GPU: launch smaller blocks."});
}

template <int Row, format A, format B, bool Narrow, class RA, class RB, class RC>
inline RC issue(const RA& a, const RB& b, const RC& c, lane_scales scales) {
  require_own_wave();
  using types = model::matrix_unit::types<type_of<A>, type_of<B>, plain<decltype(c[0])>>;
  static const model::matrix_unit unit(instruction_row<Row>::info, types{});
  RC d = c;
  unit.issue(&a, &b, &d, scales);
  return d;
}

}  // namespace wavemma::detail
