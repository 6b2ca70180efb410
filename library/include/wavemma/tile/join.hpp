// Adds up the shares of a tile that several workgroups have summed.
//
// Nobody has to wait: each wave leaves its block in memory, and the last to arrive adds them all.
// It adds in the order of K, so the bits do not depend on who that is. Many shares meet in a tree.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/target/counters.hpp>
#include <wavemma/tile/job.hpp>

namespace wavemma {

/// Global memory in which shares meet, a slot for each. It is aligned to 16 bytes, needs no
/// initialisation, and serves one kernel at a time.
struct join_memory {
  void* data = nullptr;   ///< The first slot.
  size_t slot_bytes = 0;  ///< What `slot_size` gives.

  /// The size of a slot for a tile of `m` x `n` sums of type `Sum`.
  template <class Sum>
  WAVEMMA_CONSTEXPR static size_t slot_size(int m, int n) {
    return counter_bytes + (sizeof(Sum) * m * n);
  }

  /// A slot starts with a counter for each wave, 32 bytes apart.
  static constexpr size_t counter_bytes = 1024;
};

namespace detail {

/// Counts the waves that have arrived. Any value without the tag means none, so that the memory
/// needs no clearing; the last wave takes the tag away again.
class arrivals {
 public:
  WAVEMMA_DEVICE explicit arrivals(void* place)
      : counter_(static_cast<wide_uint*>(place)), seen_(swap_counter(counter_, 0, tag)) {}

  /// Whether so many had arrived at the start. The wave may then read what they wrote.
  [[nodiscard]] WAVEMMA_DEVICE bool found(int count) const {
    if (!first_lane_says(seen_ == tag + count)) return false;
    acquire_after_swap();
    return true;
  }

  /// Looks again, at most so many `times`, until so many have arrived.
  WAVEMMA_DEVICE void linger(int count, int times) {
    WAVEMMA_NO_UNROLL
    for (; times > 0 && !first_lane_says(seen_ == tag + count); --times)
      seen_ = swap_counter(counter_, 0, tag);
  }

  /// Publishes the wave's writes, and says whether so many arrived before it.
  [[nodiscard]] WAVEMMA_DEVICE bool arrive_after(int count, call_site site) const {
    if (first_lane_says(seen_ != 0 && seen_ - tag > most)) swap_counter(counter_, seen_, tag);
    wave_barrier(site);
    return first_lane_says(step_counter(counter_) == tag + count);
  }

  /// For the last wave, before it reads what the others wrote.
  WAVEMMA_DEVICE void close(call_site site) const {
    wave_barrier(site);
    if (lane_index() == 0) *counter_ = 0;
  }

 private:
  // Two NaNs with payloads that no arithmetic makes.
  static constexpr wide_uint tag = 0xFFB7'A5C3'7F9E'6D00;
  static constexpr wide_uint most = 0xFF;

  wide_uint* counter_;
  wide_uint seen_;
};

/// A wave's blocks in a row of slots, in the order of its registers and 16 bytes a lane.
template <class Part>
class share_slots {
  using sum = typename Part::element_type;
  static constexpr int width = 16 / sizeof(sum);
  static constexpr int runs = Part::num_elements / width;
  using run = array<sum, width>;

 public:
  /// Blocks that are read at once, so that small ones overlap their latencies.
  static constexpr int together = runs <= 2 ? 8 : (runs <= 4 ? 4 : (runs <= 8 ? 2 : 1));

  WAVEMMA_DEVICE share_slots(char* first, size_t distance)
      : first_(first + join_memory::counter_bytes +
               (16 * ((wave_index() * runs * lane_count) + lane_index()))),
        distance_(distance) {}

  WAVEMMA_DEVICE void write(const Part& sums, int slot) const {
    WAVEMMA_UNROLL
    for (int i = 0; i < runs; ++i) {
      run own;
      WAVEMMA_UNROLL
      for (int j = 0; j < width; ++j) own[j] = sums.x[(i * width) + j];
      detail::write_aligned(place(slot, i), own);
    }
  }

  /// Leaves the total of `count` slots in `sums`, which holds slot `own`.
  WAVEMMA_DEVICE void add_up(Part& sums, int own, int count) const {
    // The first two commute, so either can stay in the registers. Adding -0 changes nothing.
    const int kept = own < 2 ? own : count;
    if (own >= 2) wavemma::fill_fragment(sums, -0.0F);
    const int others = own < 2 ? count - 1 : count;
    WAVEMMA_NO_UNROLL
    for (int done = 0; done < others; done += together) {
      WAVEMMA_UNROLL
      for (int i = 0; i < together; ++i) {
        const int next = lesser(done + i, others - 1);
        add(sums, next + (next >= kept ? 1 : 0), together == 1 || done + i < others);
      }
    }
  }

 private:
  WAVEMMA_DEVICE void add(Part& sums, int slot, bool wanted) const {
    // Integer sums wrap, as they do in the matrix units.
    using term = conditional<is_same<sum, int32_t>, uint32_t, sum>;
    WAVEMMA_UNROLL
    for (int i = 0; i < runs; ++i) {
      // With all the reads of a large block on their way, clang may spill.
      if (i == 20) overlap_arithmetic<0, 0>();
      const run other = detail::read_aligned<run>(place(slot, i));
      WAVEMMA_UNROLL
      for (int j = 0; j < width; ++j) {
        sum& total = sums.x[(i * width) + j];
        const auto more = static_cast<sum>(static_cast<term>(total) + static_cast<term>(other[j]));
        total = wanted ? more : total;
      }
    }
  }

  [[nodiscard]] WAVEMMA_DEVICE char* place(int slot, int i) const {
    return first_ + (slot * distance_) + (16 * lane_count * i);
  }

  char* first_;
  size_t distance_;
};

/// A wave with `patience` looks for the others so many times before it arrives, in order to be the
/// last. It then goes on without them, as they may not have started.
template <class Part>
WAVEMMA_DEVICE bool join_after(int patience, Part& sums, const job& j, const join_memory& memory,
                               call_site site = call_site::here()) {
  using slots_type = share_slots<Part>;
  constexpr int fan_bits = log2_of(4 * slots_type::together);
  constexpr size_t wave_bytes = sizeof(sums.x) * lane_count;
  const check::call call("join", site);
  bool last = true;
  // At each level, neighbours that are 2^`level` shares apart meet, and go on as the first.
  // A loop that ended on `last` would cost ptxas its uniform registers in the whole kernel.
  WAVEMMA_NO_UNROLL
  for (int level = 0; (j.shares - 1) >> level != 0; level += fan_bits) {
    const size_t needed = join_memory::counter_bytes + ((wave_index() + 1) * wave_bytes);
    const bool fits = memory.data != nullptr && memory.slot_bytes >= needed;
    check::require(fits, "has too little memory",
                   "Give it the schedule's slots(), each of slot_size() bytes.");
    const int first = j.share >> (level + fan_bits) << (level + fan_bits);
    const int count = lesser(((j.shares - 1 - first) >> level) + 1, 1 << fan_bits);
    if (count == 1 || !last) continue;
    const int own = (j.share - first) >> level;
    // With slots that are too small it faults, which takes no branch.
    char* const start =
        fits ? static_cast<char*>(memory.data) + ((j.slot + first) * memory.slot_bytes) : nullptr;
    const size_t distance = memory.slot_bytes << level;
    const slots_type slots(start, distance);
    // The second's counters serve no other meeting.
    arrivals counter(start + distance + (32 * wave_index()));
    // A late share need not write its block, which is worth a wait for the counter.
    const bool late = j.late || patience > 0;
    if (own < 2) counter.linger(count - 1, patience);
    if (!late || own >= 2 || !counter.found(count - 1)) {
      slots.write(sums, own);
      if (own >= 2) counter.linger(count - 1, patience);
      last = counter.arrive_after(count - 1, site);
    }
    if (!last) continue;
    counter.close(site);
    slots.add_up(sums, own, count);
  }
  return last;
}

}  // namespace detail

/// Joins one wave's block of a job's sums, a `group_product`'s `part`, with those of the tile's
/// other shares. It returns true in one of them, whose `sums` then hold the total; for a tile that
/// is not shared, at once. Every lane of the wave calls this together.
template <class Part, detail::if_fragment<Part> = 0>
WAVEMMA_DEVICE bool join(Part& sums, const job& j, const join_memory& memory,
                         detail::call_site site = detail::call_site::here()) {
  return detail::join_after(0, sums, j, memory, site);
}

}  // namespace wavemma
