// Refuses a kernel whose lanes meet at `_sync` calls in different branches, which a wave cannot do.
//
// A call that names an absent lane proves nothing, since that lane may have left for good. But if
// two lanes each miss the other, both were waiting. So each lane notes whom it has missed, with no
// branch, and the lanes compare notes when they have come together again.
//
// tools/cxx/meetings/ adds what is in capitals to the functions that need it:
//
//   void kernel() { RECORD; WATCH;
//     if (odd) __shfl_sync(WATCH <<= mask, x, 0);
//     else     helper(WATCH, (WATCH >>= tile).shfl(x, 1));
//   }
#pragma once

#include <wavemma_cuda/warp.hpp>

namespace wavemma::detail::groups {
template <unsigned Size>
class lanes;
}  // namespace wavemma::detail::groups
namespace wavemma_cooperative_groups {
class thread_group;
}  // namespace wavemma_cooperative_groups

namespace wavemma::detail::warp {

/// The lanes that this one has missed. The function that owns it is checked as it ends.
class meeting_record {
 public:
  WAVEMMA_DEVICE explicit meeting_record(int line) : line_(line) {}
  meeting_record(const meeting_record&) = delete;
  meeting_record(meeting_record&&) = delete;
  meeting_record& operator=(const meeting_record&) = delete;
  meeting_record& operator=(meeting_record&&) = delete;

  WAVEMMA_DEVICE ~meeting_record() {
    if (__builtin_expect(!holds_in_any((low_ | high_) != 0), true)) return;
    // Of two lanes one is the higher, and the lanes of a tail miss only higher ones.
    const unsigned missed = missed_threads();
    const unsigned lower = missed & ((1U << lane()) - 1);
    if (holds_in_any(lower != 0) && is_mutual(missed, lower)) refuse();
  }

  /// To put the running lanes in the threads' order at each call would be slow. So the mask gets
  /// the order of half a wave, which is free for a full one, and moves out of loops for others.
  WAVEMMA_DEVICE void note(unsigned mask) {
    using mirror::swap_index_bits;
    const wide_uint idle = ~__builtin_amdgcn_ballot_w64(true);
    const unsigned spread =
        swap_index_bits<0, 4>(swap_index_bits<2, 4>(swap_index_bits<3, 4>(mask)));
    const unsigned named = mirror::is_spread() ? spread : mask;
    low_ |= named & static_cast<unsigned>(idle);
    if constexpr (mirror::real_lanes > size) high_ |= named & static_cast<unsigned>(idle >> size);
  }

 private:
  WAVEMMA_DEVICE static bool holds_in_any(bool holds) {
    return __builtin_amdgcn_ballot_w64(holds) != 0;
  }

  /// Of a spread thread's twins, this takes the one whose lane has equal bits 1 and 5.
  [[nodiscard]] WAVEMMA_DEVICE unsigned missed_threads() const {
    using mirror::swap_index_bits;
    const unsigned spread = (low_ & 0x33333333U) | (high_ & 0xCCCCCCCCU);
    const bool is_high = mirror::shares_wave() ? mirror::real_lane() >= size : base() != 0;
    const unsigned in_order = is_high ? high_ : low_;
    return mirror::is_spread()
               ? swap_index_bits<3, 4>(swap_index_bits<2, 4>(swap_index_bits<0, 4>(spread)))
               : in_order;
  }

  /// Whether one of `others` has missed this lane.
  WAVEMMA_DEVICE static bool is_mutual(unsigned missed, unsigned others) {
    bool found = false;
    others &= ballot("", ~0U, missed != 0, {});
    for (; holds_in_any(others != 0); others &= others - 1) {
      const auto other = static_cast<unsigned>(__builtin_ctz(others | 1U << 31U));
      const unsigned theirs = read("", ~0U, missed, other, {});
      found |= others != 0 && (theirs >> lane() & 1U) != 0;
    }
    return found;
  }

  WAVEMMA_DEVICE void refuse() const {
#if WAVEMMA_WARP32
    // There may be no flag in a graph, or if another source launches the kernel by its address.
    if (int* const flag = mirror::refusal_flag; flag != nullptr) {
      __scoped_atomic_store_n(flag, -line_, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
      return;
    }
#endif
    __builtin_trap();
  }

  unsigned low_ = 0;  // For each half of the wave.
  unsigned high_ = 0;
  [[maybe_unused]] int line_;
};

/// A mask that is noted when a call takes it.
struct watched_mask {
  meeting_record* record;
  unsigned mask;

  /// For a call that needs only some of the lanes that it names.
  WAVEMMA_DEVICE unsigned among(unsigned lanes) const {
    if (record != nullptr) record->note(mask & lanes);
    return mask;
  }
  WAVEMMA_DEVICE operator unsigned() const { return among(~0U); }
};

/// Carries a record, or none, to the calls. Its operators bind least tightly, so each takes the
/// whole argument that it is put before.
struct watch {
  meeting_record* record = nullptr;

  WAVEMMA_DEVICE watched_mask operator<<=(unsigned mask) const { return {record, mask}; }

  /// Anything but a cooperative group only passes through.
  template <class T>
  WAVEMMA_DEVICE T&& operator>>=(T&& group) const {
    if constexpr (std::is_pointer_v<std::remove_reference_t<T>>) {
      note(group);
    } else {
      note(__builtin_addressof(group));
    }
    return static_cast<T&&>(group);
  }

 private:
  template <unsigned Size>
  WAVEMMA_DEVICE void note(const groups::lanes<Size>* group) const {
    (*this <<= group->mask()).among(~0U);
  }
  template <class Group>
  WAVEMMA_DEVICE auto note(const Group* group) const
      -> std::enable_if_t<std::is_same_v<Group, wavemma_cooperative_groups::thread_group>> {
    (*this <<= group->mask()).among(~0U);
  }
  WAVEMMA_DEVICE void note(bool /*any_other_pointer*/) const {}
};

/// The caller's lanes, if the warp is cut into segments of this width.
WAVEMMA_DEVICE unsigned segment(int given) {
  const auto width = static_cast<unsigned>(given);
  return width - 1 < size - 1 ? ((1U << width) - 1) << (lane() & ~(width - 1)) : ~0U;
}

}  // namespace wavemma::detail::warp

// A shuffle stays within its width, so the segments of a warp may be in different branches.
#define WAVEMMA_SHUFFLE(name, Operand, leaves_segment)                                     \
  template <class T>                                                                       \
  WAVEMMA_DEVICE T wavemma_##name(wavemma::detail::warp::watched_mask mask, T value,       \
                                  Operand operand, int width = 32) {                       \
    const unsigned lanes = (leaves_segment) ? ~0U : wavemma::detail::warp::segment(width); \
    return wavemma_##name<T>(mask.among(lanes), value, operand, width);                    \
  }
WAVEMMA_SHUFFLE(shfl_sync, int, false)
WAVEMMA_SHUFFLE(shfl_up_sync, unsigned, false)
WAVEMMA_SHUFFLE(shfl_down_sync, unsigned, false)
WAVEMMA_SHUFFLE(shfl_xor_sync, int, (operand & 31) >= width)
#undef WAVEMMA_SHUFFLE
