// The primitives on AMD GPUs, from clang's builtins.
#pragma once

#include <wavemma/target/mirror.hpp>
#include <wavemma/target/primitives.hpp>

// A host pass parses device functions but never runs them, and may not know the builtins.
#if defined(WAVEMMA_AMD_DEVICE)
#define WAVEMMA_ON_DEVICE(...) __VA_ARGS__
#else
#define WAVEMMA_ON_DEVICE(...) __builtin_trap();
#endif

namespace wavemma::detail {

// A multiple of the wave size changes nothing, but keeps clang from seeing that.
template <int Offset>
WAVEMMA_DEVICE int count_lanes_below() {
  uint32_t lane = __builtin_amdgcn_mbcnt_lo(~0U, Offset);
  if constexpr (lane_count == 64) lane = __builtin_amdgcn_mbcnt_hi(~0U, lane);
  return static_cast<int>(lane % lane_count);
}

/// Whether the lanes that the algorithms see are the threads of mirror.hpp.
inline constexpr bool hides_twins = has_twins && this_target().borrows();

WAVEMMA_DEVICE void require_own_wave() { mirror::require_own_wave(); }

WAVEMMA_DEVICE int lane_index() {
  if constexpr (hides_twins) return static_cast<int>(mirror::lane());
  if constexpr (splits_twins) require_own_wave();
  return count_lanes_below<0>();
}

/// Whether the lane is the one that does what its thread must do once.
WAVEMMA_DEVICE bool acts() { return !hides_twins || mirror::is_original(); }

WAVEMMA_DEVICE int lane_index_anew(bool to_store) {
  // On gfx12 that would put a small loop's counter in a register that needs a wait on every pass.
  if (to_store && this_target().is(family::gfx12_w32)) return lane_index();
  return count_lanes_below<64>();
}

WAVEMMA_DEVICE int thread_index() {
  if constexpr (hides_twins) return static_cast<int>((32 * mirror::warp()) + mirror::lane());
  return static_cast<int>(mirror::real_thread());
}

// In a scalar register, so that addresses made from it are too.
WAVEMMA_DEVICE int wave_index() {
  if constexpr (hides_twins) return static_cast<int>(mirror::warp());
  return __builtin_amdgcn_readfirstlane(
      static_cast<int>(static_cast<uint32_t>(thread_index()) / lane_count));
}

WAVEMMA_DEVICE void workgroup_barrier(call_site /*site*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

WAVEMMA_DEVICE void shared_barrier([[maybe_unused]] call_site site) {
#if __clang_major__ >= 19
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
#else
  workgroup_barrier(site);
#endif
}

WAVEMMA_DEVICE void wave_barrier(call_site /*site*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define WAVEMMA_RDNA 1
#endif

// Before gfx12, RDNA runs a wave64 as two halves that ds_bpermute cannot cross.
#if defined(WAVEMMA_RDNA) && !defined(__GFX12__)
inline constexpr bool permutes_within_halves = lane_count == 64;
#else
inline constexpr bool permutes_within_halves = false;
#endif

WAVEMMA_DEVICE uint32_t permute_word(uint32_t word, int source) {
  // With one source for all lanes, clang would read it from the lower half for the upper too.
  if constexpr (permutes_within_halves) asm("" : "+v"(source));
  return static_cast<uint32_t>(__builtin_amdgcn_ds_bpermute(4 * source, static_cast<int>(word)));
}

WAVEMMA_DEVICE uint32_t exchange_halves(uint32_t word) {
#if defined(__GFX11__) || defined(__GFX12__)
  return from_whole_wave(__builtin_amdgcn_permlane64(word));
#elif defined(WAVEMMA_RDNA)
  uint32_t result = 0;
  WAVEMMA_NO_UNROLL
  for (int source = 0; source < 64; ++source) {
    const auto value = static_cast<uint32_t>(__builtin_amdgcn_readlane(word, source));
    if (source == (lane_index() ^ 32)) result = value;
  }
  return result;
#elif defined(__gfx950__)
  const auto both = from_whole_wave(__builtin_amdgcn_permlane32_swap(word, word, false, false));
  return lane_index() < 32 ? both[1] : both[0];
#else
  return permute_word(word, lane_index() ^ 32);
#endif
}

template <int Control>
WAVEMMA_DEVICE uint32_t move_within_row(uint32_t word) {
  return static_cast<uint32_t>(
      __builtin_amdgcn_update_dpp(0, static_cast<int>(word), Control, 0xF, 0xF, true));
}

// DPP and permlane are vector instructions, with none of the latency of the LDS crossbar.
WAVEMMA_DEVICE uint32_t exchange_real_word(uint32_t word, int bit) {
  if (bit == 1) return move_within_row<0xB1>(word);   // quad_perm:[1,0,3,2]
  if (bit == 2) return move_within_row<0x4E>(word);   // quad_perm:[2,3,0,1]
  if (bit == 8) return move_within_row<0x128>(word);  // row_ror:8
  if (bit == 32) return exchange_halves(word);
#if defined(WAVEMMA_RDNA)
  if (bit == 4) return move_within_row<0x164>(word);  // row_xmask:4
  // Fetching from idle lanes too tells the compiler that the old value is never needed.
  return from_whole_wave(
      __builtin_amdgcn_permlanex16(word, word, 0x76543210, 0xFEDCBA98, true, false));
#else
  return permute_word(word, lane_index() ^ bit);
#endif
}

WAVEMMA_DEVICE uint32_t exchange_word(uint32_t word, int bit) {
  if constexpr (hides_twins) return mirror::read(word, lane_index() ^ bit);
  return exchange_real_word(word, bit);
}

WAVEMMA_DEVICE uint32_t shuffle_word(uint32_t word, int source, int differing) {
  if constexpr (hides_twins) return mirror::read(word, source);
  [[maybe_unused]] const int changed = (source ^ lane_index()) & differing;
#if defined(WAVEMMA_RDNA)
  if (differing == 16) {
    const uint32_t other = exchange_word(word, 16);
    return changed != 0 ? other : word;
  }
#endif
  const uint32_t own_half = permute_word(word, source);
  if (!permutes_within_halves || differing < 32) return own_half;
  const uint32_t other_half = permute_word(exchange_halves(word), source);
  return changed >= 32 ? other_half : own_half;
}

WAVEMMA_DEVICE bool vote(bool answer) {
  return hides_twins ? mirror::ballot(answer) != 0 : __builtin_amdgcn_ballot_w64(answer) != 0;
}

WAVEMMA_DEVICE bool in_shared([[maybe_unused]] const void* address) {
  WAVEMMA_ON_DEVICE(return __builtin_amdgcn_is_shared(address);)
}

WAVEMMA_DEVICE bool in_global([[maybe_unused]] const void* address) {
  WAVEMMA_ON_DEVICE(return !detail::in_shared(address) && !__builtin_amdgcn_is_private(address);)
}

// The hardware takes any address. Claiming none keeps an LDS access whole: told of 4 or 8 bytes
// of alignment, the compiler splits it.
template <class Run>
struct __attribute__((packed, may_alias)) unaligned {
  conditional<(sizeof(Run) < 4), unsigned_of<sizeof(Run)>,
              clang_vector<uint32_t, greater<int>(sizeof(Run) / 4, 1)>>
      bits;
};

template <class Run>
WAVEMMA_DEVICE Run read_run(const void* address) {
  const auto bits = static_cast<const unaligned<Run>*>(address)->bits;
  return detail::bit_cast<Run>(bits);
}

template <class Run>
WAVEMMA_DEVICE void write_run(void* address, const Run& run) {
  static_cast<unaligned<Run>*>(address)->bits =
      detail::bit_cast<decltype(unaligned<Run>::bits)>(run);
}

WAVEMMA_DEVICE int wave_uniform(int number) { return __builtin_amdgcn_readfirstlane(number); }

WAVEMMA_DEVICE const void* wave_uniform(const void* address) {
  auto halves = detail::bit_cast<clang_vector<int, 2>>(address);
  halves.x = __builtin_amdgcn_readfirstlane(halves.x);
  halves.y = __builtin_amdgcn_readfirstlane(halves.y);
  return detail::bit_cast<const void*>(halves);
}

#if defined(WAVEMMA_AMD_DEVICE)
using buffer = clang_vector<uint32_t, 4>;

/// A raw buffer of 32-bit data.
WAVEMMA_DEVICE buffer buffer_at(const void* base, uint32_t bytes = no_offset) {
  constexpr int flags = this_target().is(family::cdna) ? 0x00020000 : 0x31004000;
  const auto address = detail::bit_cast<clang_vector<uint32_t, 2>>(base);
  return buffer{address.x, address.y, bytes, flags};
}

// LLVM's accesses by a descriptor in four words. The builtins need make_buffer_rsrc, which clears
// the address's top 16 bits, 0 in any user address, with two instructions on every pass of a loop.
#define WAVEMMA_BUFFER_ACCESS(name, ...)                                                           \
  __attribute__((device)) __VA_ARGS__ load_##name(                                                 \
      buffer, uint32_t, uint32_t, uint32_t) __asm("llvm.amdgcn.raw.buffer.load." #name);           \
  __attribute__((device)) void buffer_store(                                                       \
      __VA_ARGS__, buffer, uint32_t, uint32_t,                                                     \
      uint32_t) __asm("llvm.amdgcn.raw.buffer.store." #name);                                      \
  WAVEMMA_DEVICE __VA_ARGS__ buffer_load(constant<sizeof(__VA_ARGS__)>, buffer from, uint32_t own, \
                                         uint32_t common) {                                        \
    return load_##name(from, own, common, 0);                                                      \
  }
WAVEMMA_BUFFER_ACCESS(i8, uint8_t)
WAVEMMA_BUFFER_ACCESS(i16, uint16_t)
WAVEMMA_BUFFER_ACCESS(i32, uint32_t)
WAVEMMA_BUFFER_ACCESS(v2i32, clang_vector<uint32_t, 2>)
WAVEMMA_BUFFER_ACCESS(v4i32, clang_vector<uint32_t, 4>)
#undef WAVEMMA_BUFFER_ACCESS
#endif

template <class Run>
WAVEMMA_DEVICE Run read_from_base([[maybe_unused]] const void* base, [[maybe_unused]] uint32_t own,
                                  [[maybe_unused]] uint32_t common,
                                  [[maybe_unused]] uint32_t limit) {
  WAVEMMA_ON_DEVICE(return detail::bit_cast<Run>(buffer_load(constant<sizeof(Run)>{},
                                                             buffer_at(base, limit), own, common));)
}

template <class Run>
WAVEMMA_DEVICE void write_from_base([[maybe_unused]] const void* base,
                                    [[maybe_unused]] uint32_t own, [[maybe_unused]] uint32_t common,
                                    [[maybe_unused]] const Run& run) {
#if defined(WAVEMMA_AMD_DEVICE)
  using bits = decltype(buffer_load(constant<sizeof(Run)>{}, buffer{}, 0, 0));
  buffer_store(detail::bit_cast<bits>(run), buffer_at(base), own, common, 0);
#endif
}

WAVEMMA_DEVICE uint32_t pair_up(half_of_word low, half_of_word high) {
  const uint32_t bytes = (low.upper ? 0x0302 : 0x0100) | (high.upper ? 0x07060000 : 0x05040000);
  return __builtin_amdgcn_perm(high.word, low.word, bytes);
}

WAVEMMA_DEVICE uint32_t zip_bytes(uint32_t first, uint32_t second, bool upper) {
  return __builtin_amdgcn_perm(second, first, upper ? 0x07030602 : 0x05010400);
}

template <format F>
WAVEMMA_DEVICE uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c) {
  using pair = clang_vector<_Float16, 2>;
  return detail::bit_cast<uint32_t>(__builtin_elementwise_fma(
      detail::bit_cast<pair>(a), detail::bit_cast<pair>(b), detail::bit_cast<pair>(c)));
}

template <class Vector, int Space>
WAVEMMA_DEVICE auto in_address_space(const void* address) {
  using pointer = Vector __attribute__((address_space(Space)))*;
  return (pointer)address;  // Only this kind of cast may change the address space.
}

template <class Bits, int Rank, class Run>
WAVEMMA_DEVICE Run read_dealt([[maybe_unused]] const void* address) {
  using vector =
      conditional<sizeof(Bits) == 2, clang_vector<short, sizeof(Run) / 2>, clang_vector<int, 2>>;
  if constexpr (!dealing_load_of(this_target(), 8 * sizeof(Bits), Rank).from_shared) {
    return detail::bit_cast<Run>(
        __builtin_amdgcn_global_load_tr_b128_v8i16(in_address_space<vector, 1>(address)));
  } else if constexpr (sizeof(Bits) == 2) {
    return detail::bit_cast<Run>(
        __builtin_amdgcn_ds_read_tr16_b64_v4i16(in_address_space<vector, 3>(address)));
  } else {
    return detail::bit_cast<Run>(
        __builtin_amdgcn_ds_read_tr8_b64_v2i32(in_address_space<vector, 3>(address)));
  }
}

// In assembly, since clang follows its builtin with a wait before any read of LDS, whichever tile
// that is from. A scalar register that a vector instruction wrote needs five idle cycles, and
// a new M0 needs one.
template <int Step, int Count>
WAVEMMA_DEVICE void start_copies(char* /*to*/, [[maybe_unused]] char* wave_start,
                                 [[maybe_unused]] const void* base,
                                 [[maybe_unused]] const array<uint32_t, Count>& offsets,
                                 [[maybe_unused]] uint32_t limit) {
#if defined(__gfx950__)
#define WAVEMMA_NEXT_COPY(i)                \
  ".if %7 >= " #i                           \
  "\n\ts_add_u32 m0, m0, %6\n\ts_nop 0\n\t" \
  "buffer_load_dwordx4 %" #i ", %5, 0 offen lds\n.endif\n"
  int place = __builtin_amdgcn_readfirstlane(reinterpret_cast<size_t>(wave_start));
  asm volatile("s_nop 4\n\tbuffer_load_dwordx4 %1, %5, 0 offen lds\n" WAVEMMA_NEXT_COPY(2)
                   WAVEMMA_NEXT_COPY(3) WAVEMMA_NEXT_COPY(4)
               : "+{m0}"(place)
               : "v"(offsets[0]), "v"(offsets[1 % Count]), "v"(offsets[2 % Count]),
                 "v"(offsets[3 % Count]),
                 "s"(buffer_at(wave_uniform(base), __builtin_amdgcn_readfirstlane(limit))),
                 "n"(Step), "n"(Count)
               : "memory", "scc");
#undef WAVEMMA_NEXT_COPY
#endif
}

WAVEMMA_DEVICE void commit_copies() {}

// Loads finish in order, so they can be counted. clang must see the wait, or it puts its own for
// earlier loads into the caller's loop; and it may drop one that it takes for needless.
template <int Pending, int PerGroup>
WAVEMMA_DEVICE void wait_for_copies() {
#if defined(__gfx950__)
  constexpr int loads = lesser(Pending * PerGroup, 63);
  asm volatile("s_waitcnt vmcnt(%0)" ::"n"(loads) : "memory");
  if constexpr (loads == 0) __builtin_amdgcn_s_waitcnt(0x0F70);
#endif
}

// On gfx90a and gfx11 the float instructions do nothing in managed or pinned memory, which a clang
// that has this attribute otherwise assumes away.
template <class T>
WAVEMMA_DEVICE void atomic_add(T* address, T value) {
  if (!acts()) return;
#if __has_extension(clang_atomic_attributes)
  [[clang::atomic(fine_grained_memory, remote_memory)]]
#endif
  {
    __scoped_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }
}

template <class Bits, class Update>
WAVEMMA_DEVICE void atomic_update(Bits* address, Update update) {
  if (!acts()) return;
  update_within_word(address, update, [](auto* word, auto expected, auto desired) {
    __scoped_atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    return expected;
  });
}

WAVEMMA_DEVICE float quick_exp2(float x) { return __builtin_amdgcn_exp2f(x); }
WAVEMMA_DEVICE float quick_log2(float x) { return __builtin_amdgcn_logf(x); }
WAVEMMA_DEVICE float quick_inverse(float x) { return __builtin_amdgcn_rcpf(x); }

template <bool Urgent>
WAVEMMA_DEVICE void set_urgent() {
  __builtin_amdgcn_sched_barrier(0);
  __builtin_amdgcn_s_setprio(Urgent ? 1 : 0);
}

// Each step's reads go among the multiplies of the step before, and at least four are on their way.
// Left to itself, clang puts them just ahead of their use, and the wave then waits for them.
template <int Steps, int Reads, int Multiplies>
WAVEMMA_DEVICE void interleave() {
  constexpr int read = 0x100;
  constexpr int multiply = 0x8;
  constexpr int mixed = lesser(Reads, Multiplies);
  __builtin_amdgcn_sched_group_barrier(read, greater(Reads, 4), 0);
  unrolled<Steps - 1>([](int /*step*/) WAVEMMA_LAMBDA {
    unrolled<mixed>([](int /*i*/) WAVEMMA_LAMBDA {
      __builtin_amdgcn_sched_group_barrier(multiply, 1, 0);
      __builtin_amdgcn_sched_group_barrier(read, ceil_div(Reads, mixed), 0);
    });
    if constexpr (Multiplies > mixed)
      __builtin_amdgcn_sched_group_barrier(multiply, Multiplies - mixed, 0);
  });
  __builtin_amdgcn_sched_group_barrier(multiply, Multiplies, 0);
}

// The first gap gets half a share, as the wait states for the product before also fall in it.
template <int Multiplies, int Others>
WAVEMMA_DEVICE void overlap_arithmetic() {
  if constexpr (Multiplies > 1) {
    constexpr int vector = 0x2;
    constexpr int multiply = 0x8;
    constexpr int first = Others / Multiplies / 2;
    __builtin_amdgcn_sched_group_barrier(multiply, 1, 0);
    __builtin_amdgcn_sched_group_barrier(vector, first, 0);
    unrolled<Multiplies - 1>([](int /*i*/) WAVEMMA_LAMBDA {
      __builtin_amdgcn_sched_group_barrier(multiply, 1, 0);
      __builtin_amdgcn_sched_group_barrier(vector, ceil_div(Others - first, Multiplies - 1), 0);
    });
  }
  __builtin_amdgcn_sched_barrier(0);
}

}  // namespace wavemma::detail

#undef WAVEMMA_ON_DEVICE
#undef WAVEMMA_RDNA
