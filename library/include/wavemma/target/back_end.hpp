// The primitives and the checks of whichever back end this is. A host compiler gets declarations.
#pragma once

#include <wavemma/layout/indexing.hpp>
#include <wavemma/target/checks.hpp>
#include <wavemma/target/hopper_primitives.hpp>

#if defined(WAVEMMA_MODEL)
#include <wavemma/target/model.hpp>
#include <wavemma/target/model_hopper.hpp>
#include <wavemma_model/checks.hpp>
#elif defined(__HIP__)
#include <wavemma/target/amd_mma_sync.hpp>
#elif defined(WAVEMMA_CUDA)
#include <wavemma/target/nvidia_hopper.hpp>
#endif

namespace wavemma::detail {

/// Has clang compute a value by this point, and forget what it knew of it.
template <class T>
WAVEMMA_DEVICE void pin([[maybe_unused]] T& value) {
#if defined(WAVEMMA_AMD_DEVICE)
  if constexpr (is_built_in<T> && sizeof(T) >= 4) asm volatile("" : "+v"(value));
#endif
}

/// For the results of arithmetic. clang would pack it in pairs, which on CDNA cannot run beside a
/// matrix instruction.
template <class T, int Count>
WAVEMMA_DEVICE void keep_apart([[maybe_unused]] T (&results)[Count]) {
  if constexpr (this_target().is(family::cdna)) {
    WAVEMMA_UNROLL
    for (T& result : results) pin(result);
  }
}

#if defined(WAVEMMA_AMD_DEVICE)
using four_floats = clang_vector<float, 4>;
/// Gives its argument back. Unlike an empty `asm`, it does not wait for the load of that.
__device__ four_floats fenced(four_floats) __asm("llvm.arithmetic.fence.v4f32");
using two_floats = clang_vector<float, 2>;
__device__ two_floats fenced(two_floats) __asm("llvm.arithmetic.fence.v2f32");
#endif

/// For an operand that has come from shared memory. Where an instruction takes 8 of a load's 16
/// bytes, clang would read the upper ones again.
template <class T, int Count>
WAVEMMA_DEVICE void keep_whole([[maybe_unused]] T (&elements)[Count]) {
#if defined(WAVEMMA_AMD_DEVICE)
  if constexpr (sizeof(T) == 1 && Count % 16 == 0 &&
                this_target().is(family::gfx942 | family::gfx9_4_generic)) {
    using words __attribute__((may_alias, aligned(1))) = four_floats;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; i += 16) {
      words& run = *reinterpret_cast<words*>(&elements[i]);
      run = fenced(run);
    }
  }
#endif
}

/// Four of the eight bytes of two words. Each byte of `choices` has the number of one.
WAVEMMA_DEVICE uint32_t pick_bytes(uint32_t first, uint32_t second, uint32_t choices) {
#if defined(WAVEMMA_AMD_DEVICE)
  return __builtin_amdgcn_perm(second, first, choices);
#else
  uint32_t picked = 0;
  for (uint32_t bit = 0; bit < 32; bit += 8) {
    const uint32_t choice = choices >> bit & 7U;
    picked |= ((choice < 4 ? first : second) >> (choice % 4 * 8) & 0xFFU) << bit;
  }
  return picked;
#endif
}

/// `byte` * `scale` + `offset`, for a byte of `word`, all of whose bytes are below 16.
/// `InPairs` takes fewer instructions, but on CDNA those cannot run beside a matrix instruction.
template <bool InPairs = true>
WAVEMMA_DEVICE float scale_small_byte(uint32_t word, uint32_t byte, float scale, float offset) {
#if defined(WAVEMMA_AMD_DEVICE)
  // As an 8-bit float, such a byte is that many subnormal steps.
  if constexpr (constexpr format f = this_target().widens_pairs_of(); f != format::f32) {
    const two_floats steps = byte < 2 ? __builtin_amdgcn_cvt_pk_f32_fp8(word, false)
                                      : __builtin_amdgcn_cvt_pk_f32_fp8(word, true);
    const float factor = scale * (f == format::e4m3 ? 512 : 1024);
    // Left to itself, clang may choose either way.
    if constexpr (InPairs) return fenced((steps * factor) + offset)[byte % 2];
    float alone = (steps[byte % 2] * factor) + offset;
    pin(alone);
    return alone;
  }
#endif
  return (static_cast<float>(static_cast<uint8_t>(word >> 8 * byte)) * scale) + offset;
}

/// clang turns two `if`s that exclude each other into an if-else, and then keeps what the second
/// needs in registers of its own throughout the first. This hides the second's condition.
WAVEMMA_DEVICE bool opaque(bool condition) {
  int flag = condition ? 1 : 0;
  pin(flag);
  return flag != 0;
}

/// Keeps what follows within its branch. clang would compute it beforehand, to save the branch.
WAVEMMA_DEVICE void keep_branch() {
#if defined(WAVEMMA_AMD_DEVICE)
  asm volatile("");
#endif
}

/// `trap`, for code that a stream's working waves may run. With a trap among them, ptxas would not
/// use the registers that they claim, so on sm_90a they fault instead.
WAVEMMA_HOST_DEVICE void trap_in_work() {
#if defined(WAVEMMA_NVIDIA_DEVICE) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
  asm volatile("{ again: st.volatile.global.u32 [%0], 0; bra again; }" ::"l"(0ULL));
#else
  trap();
#endif
}

/// `bit_cast` from an array of elements to 32-bit words.
template <class Words, class T, int Count>
WAVEMMA_DEVICE Words as_words(const T (&elements)[Count]) {
#if defined(WAVEMMA_AMD_DEVICE)
  // Built as vectors, clang finds packing instructions, or sees that the words were whole already.
  // Left to itself it masks and shifts each half.
  if constexpr (sizeof(T) == 2) {
    array<uint32_t, Count / 2> words;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      using half = conditional<is_same<T, _Float16>, T, uint16_t>;
      words[i] = detail::bit_cast<uint32_t>(clang_vector<half, 2>{
          detail::bit_cast<half>(elements[2 * i]), detail::bit_cast<half>(elements[(2 * i) + 1])});
    }
    return detail::bit_cast<Words>(words);
  }
#endif
  return detail::bit_cast<Words>(elements);
}

/// `read_run` and `write_run` at a multiple of the run's size. Unless it is told so, clang splits
/// a 16-byte access to LDS in two on RDNA, and the halves conflict.
template <class Run>
WAVEMMA_DEVICE Run read_aligned(const void* address) {
#if defined(WAVEMMA_AMD_DEVICE)
  using whole __attribute__((may_alias)) = decltype(unaligned<Run>::bits);
  return detail::bit_cast<Run>(*static_cast<const whole*>(address));
#else
  return detail::read_run<Run>(address);
#endif
}

template <class Run>
WAVEMMA_DEVICE void write_aligned(void* address, const Run& run) {
#if defined(WAVEMMA_AMD_DEVICE)
  using whole __attribute__((may_alias)) = decltype(unaligned<Run>::bits);
  *static_cast<whole*>(address) = detail::bit_cast<whole>(run);
#else
  detail::write_run(address, run);
#endif
}

/// (word & mask) ^ flip. ptxas would take two instructions for it if both are constants.
WAVEMMA_DEVICE uint32_t masked_xor(uint32_t word, uint32_t mask, uint32_t flip) {
#if defined(WAVEMMA_NVIDIA_DEVICE)
  asm("lop3.b32 %0, %0, %1, %2, 0x6A;" : "+r"(word) : "r"(mask), "r"(flip));
  return word;
#else
  return (word & mask) ^ flip;
#endif
}

/// The run at `offset` from a `base` that the wave shares, or zeros if that is not below `limit`.
template <class Run>
WAVEMMA_DEVICE Run read_below(const void* base, uint32_t offset, uint32_t limit) {
  if constexpr (sizeof(Run) != 0 && this_target().has_buffer_loads()) {
#if defined(WAVEMMA_AMD_DEVICE)
    limit = __builtin_amdgcn_readfirstlane(limit);
#endif
    return read_from_base<Run>(wave_uniform(base), offset, 0, limit);
  } else {
    return offset < limit ? detail::read_run<Run>(static_cast<const char*>(base) + offset) : Run{};
  }
}

/// A number that all lanes read, and that no thread of the kernel writes. After any store, clang
/// would otherwise not use AMD's scalar cache for it.
WAVEMMA_DEVICE int read_constant(const int* address) {
#if defined(WAVEMMA_AMD_DEVICE)
  return *in_address_space<const int, 4>(address);
#else
  return *address;
#endif
}

/// Moves a value of up to 8 bytes between lanes, with `move` called for each 32-bit word.
template <class T, class Move>
WAVEMMA_DEVICE T by_words(const T& value, Move move) {
  using bits = unsigned_of<sizeof(T)>;
  if constexpr (sizeof(T) == 8) {
    const auto words = detail::bit_cast<array<uint32_t, 2>>(value);
    return detail::bit_cast<T>(array<uint32_t, 2>{{move(words[0]), move(words[1])}});
  } else {
    return detail::bit_cast<T>(static_cast<bits>(move(detail::bit_cast<bits>(value))));
  }
}

template <class T>
WAVEMMA_DEVICE T shuffle(const T& value, int source, int differing) {
  return detail::by_words(
      value, [=](uint32_t word) WAVEMMA_LAMBDA { return shuffle_word(word, source, differing); });
}

/// Read from one lane, ptxas knows it to be the same in all, as it must be for TMA and wgmma.
/// Every lane of the wave calls this together.
WAVEMMA_DEVICE int uniform_wave_index(call_site site = call_site::here()) {
  const check::call call("a workgroup's start", site);
  return detail::shuffle(wave_index(), 0, lane_count - 1);
}

template <class T>
WAVEMMA_DEVICE T exchange(const T& value, int bit) {
  return detail::by_words(value,
                          [=](uint32_t word) WAVEMMA_LAMBDA { return exchange_word(word, bit); });
}

}  // namespace wavemma::detail
