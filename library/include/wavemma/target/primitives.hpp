// All that the algorithms ask of a back end. amd.hpp, nvidia.hpp and model.hpp each define these.
#pragma once

#include <wavemma/support/call_site.hpp>
#include <wavemma/target/instruction_table.hpp>

#if !defined(WAVEMMA_MODEL) && !defined(__HIP__) && !defined(WAVEMMA_CUDA)
// A host compiler gets no definitions, and g++ has no switch for the warning that says so.
#pragma GCC system_header
#endif

namespace wavemma::detail {

/// The calling lane's place in its wave, and the thread's and the wave's in their workgroup.
WAVEMMA_DEVICE int lane_index();
WAVEMMA_DEVICE int thread_index();
WAVEMMA_DEVICE int wave_index();

/// Each also orders the memory accesses of those that it joins.
WAVEMMA_DEVICE void workgroup_barrier(call_site site);
WAVEMMA_DEVICE void wave_barrier(call_site site);
/// A workgroup barrier that orders only shared memory, so that loads stay in flight across it.
WAVEMMA_DEVICE void shared_barrier(call_site site);

/// Lane `source`'s `word`. That lane's number differs from the caller's only in `differing` bits.
WAVEMMA_DEVICE uint32_t shuffle_word(uint32_t word, int source, int differing);
/// The `word` of the lane whose number differs in one bit, a constant.
WAVEMMA_DEVICE uint32_t exchange_word(uint32_t word, int bit);

/// Whether any lane passes true.
WAVEMMA_DEVICE bool vote(bool answer);

/// These fold to a constant wherever the compiler can see where the pointer came from.
WAVEMMA_DEVICE bool in_shared(const void* address);
WAVEMMA_DEVICE bool in_global(const void* address);

/// A value that is the same in every lane, in scalar registers where there are such.
WAVEMMA_DEVICE const void* wave_uniform(const void* address);
WAVEMMA_DEVICE int wave_uniform(int number);

/// One access of up to 16 bytes, aligned to its size if the target `needs_alignment`.
template <class Run>
WAVEMMA_DEVICE Run read_run(const void* address);
template <class Run>
WAVEMMA_DEVICE void write_run(void* address, const Run& run);

/// On a target that `has_buffer_loads`: a global pointer that is the same in every lane, and an
/// access at two offsets from it, of which the second is the same in every lane too. At `no_offset`
/// and 0 it touches nothing, and a read gives zeros. So it does from `limit` on.
inline constexpr uint32_t no_offset = 0xFFFFFFE0;  // Adding an access to it cannot wrap.
template <class Run>
WAVEMMA_DEVICE Run read_from_base(const void* base, uint32_t own, uint32_t common,
                                  uint32_t limit = no_offset);
template <class Run>
WAVEMMA_DEVICE void write_from_base(const void* base, uint32_t own, uint32_t common,
                                    const Run& run);
/// There too, `lane_index` for an epilogue. If that shares values with the loop before it, clang
/// holds them through the loop, and computes them once more in a branch for when it does not run.
WAVEMMA_DEVICE int lane_index_anew(bool to_store);

struct half_of_word {
  uint32_t word;
  bool upper;
};
/// Two halves as one word, in one instruction.
WAVEMMA_DEVICE uint32_t pair_up(half_of_word low, half_of_word high);
/// The bytes of the upper halves of two words, or of the lower, taken in turn.
WAVEMMA_DEVICE uint32_t zip_bytes(uint32_t first, uint32_t second, bool upper);

/// a * b + c for each half, on a target that `multiplies_pairs` of format F.
template <format F>
WAVEMMA_DEVICE uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c);

/// The dealing load of this rank for elements of type `Bits`; see tilings.hpp.
template <class Bits, int Rank, class Run>
WAVEMMA_DEVICE Run read_dealt(const void* address);

/// Starts up to four copies of 16 aligned bytes from global memory to places in shared memory that
/// are `Step` apart, on a target that `copies_async`. The lanes of a wave write side by side, from
/// `wave_start` on. They have one `base` and `limit`, and an offset that is not below it gives
/// zeros.
template <int Step, int Count>
WAVEMMA_DEVICE void start_copies(char* to, char* wave_start, const void* base,
                                 const array<uint32_t, Count>& offsets, uint32_t limit);
/// Closes the group of copies that this thread has started.
WAVEMMA_DEVICE void commit_copies();
/// Waits until at most `Pending` of this thread's groups are unfinished. Each group has at
/// least `PerGroup` copies.
template <int Pending, int PerGroup = 0>
WAVEMMA_DEVICE void wait_for_copies();

/// For `float`, `double`, `int32_t` and `uint32_t`.
template <class T>
WAVEMMA_DEVICE void atomic_add(T* address, T value);
/// Replaces an unsigned integer by `update` of it, atomically.
template <class Bits, class Update>
WAVEMMA_DEVICE void atomic_update(Bits* address, Update update);

/// Two to the power `x`, in one instruction.
WAVEMMA_DEVICE float quick_exp2(float x);
/// Likewise the logarithm to base 2, and 1 / `x`.
WAVEMMA_DEVICE float quick_log2(float x);
WAVEMMA_DEVICE float quick_inverse(float x);

/// A hint that the wave should now go ahead of others, or no longer. Nothing moves across it.
template <bool Urgent>
WAVEMMA_DEVICE void set_urgent();
/// A hint, to follow `Steps` products that each take `Reads` reads of shared memory and
/// `Multiplies` matrix instructions.
template <int Steps, int Reads, int Multiplies>
WAVEMMA_DEVICE void interleave();
/// A hint, to follow `Multiplies` matrix instructions and `Others` vector instructions that use the
/// result of the product before. Nothing moves across it.
template <int Multiplies, int Others>
WAVEMMA_DEVICE void overlap_arithmetic();

/// Ends the kernel with an error if it `has_twins`, but was launched with too many threads for
/// them.
WAVEMMA_DEVICE void require_own_wave();

/// Runs a row of the instruction table on operands of formats A and B. `Narrow` says that only the
/// first eight columns of the sums count.
template <int Row, format A, format B, bool Narrow, class RA, class RB, class RC>
WAVEMMA_DEVICE RC issue(const RA& a, const RB& b, const RC& c, lane_scales scales);

/// `atomic_update` for a GPU, which can compare and swap only whole registers.
template <class Bits, class Update, class Swap>
WAVEMMA_DEVICE void update_within_word(Bits* address, Update update, Swap compare_and_swap) {
  using word = conditional<sizeof(Bits) == 8, wide_uint, uint32_t>;
  const auto skew = static_cast<uint32_t>(reinterpret_cast<size_t>(address) % sizeof(word));
  word* const whole = reinterpret_cast<word*>(reinterpret_cast<char*>(address) - skew);
  for (word seen = *whole;;) {
    const auto old = static_cast<Bits>(seen >> (8 * skew));
    const word change = static_cast<word>(old ^ update(old)) << (8 * skew);
    const word found = compare_and_swap(whole, seen, seen ^ change);
    if (found == seen) return;
    seen = found;
  }
}

}  // namespace wavemma::detail
