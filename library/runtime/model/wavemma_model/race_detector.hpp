// Checks each access against the shadow of its bytes, and then records it there.
#pragma once

#include <wavemma_model/pattern.hpp>
#include <wavemma_model/polls.hpp>
#include <wavemma_model/replay.hpp>

namespace wavemma::detail::model {

class race_detector {
 public:
  /// Checks and records what the running lane is about to do in `memory` or in global memory.
  WAVEMMA_UNWATCHED static void check(const access& made, shared_memory& memory) {
    const own_accesses own;
    shadow_range range = shadow_of(made, memory);
    if (range.pages == nullptr) return;
    workgroup& group = this_workgroup();
    group.deferred().acquire_now();
    if (!is_read(made.kind) && group.running_lane().kept.kinds != 0) {
      group.refuse_kept("writes to memory");
    }
    replay& runs = replay::of_this_thread();
    runs.note(made, range.block != nullptr);
    // The shadow of global memory still has the accesses of the workgroup's first run.
    if (runs.is_repeating() && range.block != nullptr) return;
    if (!is_read(made.kind)) begin_store(group, made);
    if (range.block != nullptr && !is_read(made.kind) && made.bytes >= sizeof(void*) &&
        !range.block->kernels_stored_words) {
      __atomic_store_n(&range.block->kernels_stored_words, true, __ATOMIC_RELAXED);
    }
    if (made.kind == use::read && !group.running_lane().in_transfer &&
        has_pattern(made.address, made.bytes)) {
      group.note_pattern_as_data();
    }
    if (range.block == nullptr && is_volatile(made.kind)) doubt_volatile(made, range);
    finding found{};
    const std::size_t end = range.offset + made.bytes;
    constexpr std::size_t size = shadow_page::size;
    for (std::size_t at = range.offset; at < end; at += size - (at % size)) {
      shadow_page& page = range.pages[at / size];
      const std::size_t start = at / size * size;
      if (range.block != nullptr) page.lock();
      check_page(group, made, range, start, at - start, end - start < size ? end - start : size,
                 found);
      if (range.block != nullptr) page.unlock();
    }
    if (found.other.group != 0) {
      range.offset = found.offset;
      handle_conflict(made, range, found.other);
    } else if (!found.written && reads_value(made.kind)) {
      check_unwritten(made, range);
    }
  }

  /// A copy that was recorded as `use::copying` has arrived, and counts as a write by `wave`.
  WAVEMMA_UNWATCHED static void finish_copy(const void* to, std::size_t bytes, int wave) {
    if (!this_workgroup().checks()) return;
    const ordering& order = this_workgroup().order();
    const access all{static_cast<const char*>(to), bytes, use::write, 0, 0};
    const shadow_range range = shadow_of(all, this_workgroup().memory());
    for (std::size_t at = range.offset; range.pages != nullptr && at < range.offset + bytes;) {
      const shadow_page& page = range.pages[at / shadow_page::size];
      record& cell = page.writes()[at % shadow_page::size >> page.shift()];
      cell = {order.group(),        order.now(), cell.where, static_cast<std::uint8_t>(wave),
              ordering::whole_wave, use::write};
      at += std::size_t{1} << page.shift();
    }
  }

  /// TMA or wgmma reads shared memory. What threads wrote there needs a proxy fence first.
  WAVEMMA_UNWATCHED static void check_async_read(const void* from, std::size_t bytes, place where) {
    workgroup& group = this_workgroup();
    if (!group.checks()) return;
    const access made{static_cast<const char*>(from), bytes, use::atomic_read, where,
                      ordering::whole_wave};
    check(made, group.memory());
    const shadow_range range = shadow_of(made, group.memory());
    for (std::size_t at = range.offset; range.pages != nullptr && at < range.offset + bytes;) {
      const shadow_page& page = range.pages[at / shadow_page::size];
      if (page.writes() != nullptr) {
        const record& last = page.writes()[at % shadow_page::size >> page.shift()];
        if (last.group != 0 && last.wave != tma_wave &&
            last.time >= group.order().published().of(last.group, last.wave)) {
          report_unpublished(made, last);
        }
      }
      at += std::size_t{1} << page.shift();
    }
  }

 private:
  struct finding {
    record other;  // An access that conflicts.
    std::size_t offset;
    bool written;
  };

  /// A store that races with another, which is harmless if it leaves the bytes as they are.
  struct doubt {
    access made;
    shadow_range range;
    record other;
    std::string before;
    std::uint64_t undoings;
  };

  /// The latest store that a thread has recorded, and may not have made yet.
  struct alignas(64) store_in_progress {
    const char* address;
    const char* end;  // Null once it is known to repeat another store.
    bool is_doubted;
  };

  [[gnu::always_inline]] static bool is_store(use kind) {
    return kind == use::write || kind == use::volatile_write;
  }
  [[gnu::always_inline]] static bool is_volatile(use kind) {
    return kind == use::volatile_read || kind == use::volatile_write;
  }
  [[gnu::always_inline]] static bool reads_value(use kind) {
    return kind == use::read || kind == use::volatile_read || kind == use::atomic ||
           kind == use::atomic_bound;
  }

  /// Whether two unordered accesses, of which one writes, are a race.
  [[gnu::always_inline]] static bool clash(const record& a, const record& b, bool is_shared) {
    if (a.kind == use::write || b.kind == use::write) return true;
    if (a.kind == use::copying || b.kind == use::copying) return true;
    if (a.kind == use::read || b.kind == use::read) {
      const use writer = a.kind == use::read ? b.kind : a.kind;
      return writer != use::atomic_swap && (is_shared || writer != use::atomic_bound);
    }
    // Between waves, volatile makes a flag. Within one, it shows a reliance on lockstep.
    return is_shared && is_volatile(a.kind) && is_volatile(b.kind) && a.wave == b.wave;
  }

  /// How far apart their makers are: lanes, waves or workgroups.
  [[gnu::always_inline]] static int distance(const record& a, const record& b) {
    return a.group != b.group ? 2 : (a.wave != b.wave ? 1 : 0);
  }

  /// Before a launch first writes a page that another stream may have written too.
  [[gnu::always_inline]] static void keep_for_streams(shadow_page& page, const shadow_range& range,
                                                      std::size_t start, bool reading) {
    if (!reading && page.writes() == nullptr && page.queued() != nullptr)
      page.keep(range.block->first + start, range.block->bytes - start);
  }

  /// `first` and `end` count from `start`, which is the page's.
  [[gnu::always_inline]] static void check_page(workgroup& group, const access& made,
                                                const shadow_range& range, std::size_t start,
                                                std::size_t first, std::size_t end,
                                                finding& found) {
    const ordering& order = group.order();
    const int wave = group.running_wave().id;
    const record mine{order.group(),
                      order.now(),
                      made.where,
                      static_cast<std::uint8_t>(wave),
                      static_cast<std::uint8_t>(made.lane),
                      made.kind};
    const bool reading = is_read(made.kind);
    shadow_page& page = range.pages[start / shadow_page::size];
    keep_for_streams(page, range, start, reading);
    page.prepare(first, end, reading, *range.in_use);
    if (reads_value(made.kind) && !found.written) found.written = page.written().any(first, end);
    if (!reading) page.written().set(first, end);

    for (std::size_t i = first >> page.shift(); i < end >> page.shift(); ++i) {
      const record* other = nullptr;
      if (page.writes() != nullptr && page.writes()[i].group != 0) {
        const record& last = page.writes()[i];
        if (conflicts_with_write(order, last, mine, range)) other = &last;
        if (made.kind == use::atomic_read && last.kind > use::volatile_write) seen_ = {last, mine};
      }
      for (std::size_t j = 2 * i; !reading && page.reads() != nullptr && j < 2 * (i + 1); ++j) {
        const record& read = page.reads()[j];
        if (other == nullptr && read.group != 0 && races(order, read, mine, range)) other = &read;
      }
      if (remarks::are_wanted) doubt_order(page, i, mine, range);
      // A conflict that no value can excuse comes first.
      if (other != nullptr && (found.other.group == 0 || !is_store(other->kind))) {
        found.other = *other;
        found.offset = start + (i << page.shift());
      }
      if (reading) {
        add_read(order, &page.reads()[2 * i], mine);
      } else {
        add_write(page, i, mine, other);
      }
    }
  }

  [[gnu::always_inline]] static bool conflicts_with_write(const ordering& order, const record& last,
                                                          const record& mine,
                                                          const shadow_range& range) {
    const bool may_be_own = last.lane == record::waves_agreed ||
                            (last.lane == record::lanes_agreed && distance(last, mine) == 0);
    return last.kind == use::copying ||
           (!(is_read(mine.kind) && may_be_own) && races(order, last, mine, range) &&
            !was_observed(order, last, mine));
  }

  [[gnu::always_inline]] static bool races(const ordering& order, const record& earlier,
                                           const record& mine, const shadow_range& range) {
    return clash(earlier, mine, range.block == nullptr) &&
           !order.precedes(earlier, mine.wave, mine.lane);
  }

  /// An atomic comes before whatever follows a load that saw it, such as the reset of a lock.
  [[gnu::cold]] static bool was_observed(const ordering& order, const record& write,
                                         const record& mine) {
    const auto& [atomic, load] = seen_;
    return atomic.group == write.group && atomic.time == write.time && atomic.wave == write.wave &&
           atomic.where == write.where && order.precedes(load, mine.wave, mine.lane);
  }

  /// A shuffle or a fragment's load or store brings lanes together, but promises no order.
  [[gnu::cold]] static void doubt_order(const shadow_page& page, std::size_t cell,
                                        const record& read, const shadow_range& range) {
    if (!is_read(read.kind) || range.block != nullptr || page.writes() == nullptr) return;
    const record& write = page.writes()[cell];
    if (write.group == read.group && write.wave == read.wave && write.kind == use::write &&
        write.time >= this_wave().synchronized_at && write.lane <= ordering::whole_wave &&
        (write.lane != read.lane || read.lane == ordering::whole_wave) &&
        this_workgroup().order().precedes(write, read.wave, read.lane)) {
      remarks::add(
          read.where,
          "reads shared memory that its wave wrote, with no __syncwarp between. That works "
          "on today's GPUs, but CUDA does not promise it");
    }
  }

  /// Where one instruction writes neighbouring elements, they may be data and not flags.
  [[gnu::cold]] WAVEMMA_UNWATCHED static void doubt_volatile(const access& made,
                                                             const shadow_range& range) {
    const auto record_at = [&](std::size_t at, int read) WAVEMMA_UNWATCHED {
      if (at >= shared_memory::capacity) return record{};
      const shadow_page& page = range.pages[at / shadow_page::size];
      const record* const cells = read < 0 ? page.writes() : page.reads();
      const std::size_t cell = at % shadow_page::size >> page.shift();
      return cells == nullptr ? record{} : cells[read < 0 ? cell : (2 * cell) + read];
    };
    const int wave = this_wave().id;
    const bool reading = is_read(made.kind);
    for (int read = -1; read < (reading ? 0 : 2); ++read) {
      const record other = record_at(range.offset, read);
      if (other.group == 0 || !is_volatile(other.kind) || other.wave == wave ||
          this_workgroup().order().precedes(other, wave, made.lane)) {
        continue;
      }
      for (const std::size_t at : {range.offset - made.bytes, range.offset + made.bytes}) {
        const record next = record_at(at, -1);
        if (next.group != 0 && next.where == (reading ? other.where : made.where)) {
          replay::of_this_thread().suspect(made, range, other);
        }
      }
    }
  }

  /// Keeps the two unordered reads that are furthest apart: any writer is far from one of them.
  [[gnu::always_inline]] static void add_read(const ordering& order, record* reads,
                                              const record& mine) {
    if (reads[0].group == 0 || order.precedes(reads[0], mine.wave, mine.lane)) {
      reads[0] = mine;
    } else if (reads[1].group == 0 || distance(reads[0], mine) >= distance(reads[0], reads[1]) ||
               order.precedes(reads[1], mine.wave, mine.lane)) {
      reads[1] = mine;
    }
  }

  [[gnu::always_inline]] static void add_write(shadow_page& page, std::size_t cell, record mine,
                                               const record* other) {
    if (other != nullptr && is_store(mine.kind)) {
      const bool across = distance(*other, mine) > 0 || other->lane == record::waves_agreed;
      mine.lane = across ? record::waves_agreed : record::lanes_agreed;
    }
    page.writes()[cell] = mine;
    if (mine.kind == use::write && page.reads() != nullptr) {
      page.reads()[2 * cell].group = page.reads()[(2 * cell) + 1].group = 0;
    }
  }

  [[gnu::cold]] static void check_unwritten(const access& made, const shadow_range& range) {
    if (!sees_plain_accesses || (range.block != nullptr && !range.block->device_only)) return;
    // Code that was built without the hooks may have written it.
    const char fresh = range.block != nullptr ? range.block->fresh_byte : shared_memory::fresh_byte;
    if (!is_made_of(made.address, made.bytes, static_cast<unsigned char>(fresh))) return;
    if (!replay::of_this_thread().suspect(made, range) && !this_workgroup().is_failing()) {
      // The write may yet come from another wave, and the race is then the better report.
      this_workgroup().fail_at_barrier(unwritten_read(made, range, places::calls_so_far()));
    }
  }

  /// The hooks run before a store, so its value is known only at the lane's next store or pause.
  [[gnu::always_inline]] static void begin_store(workgroup& group, const access& made) {
    store_in_progress& own = stores_[group.worker() % most_workers];
    if (own.is_doubted && own.address != made.address) end_store();
    __atomic_store_n(&own.address, made.address, __ATOMIC_RELEASE);
    __atomic_store_n(&own.end, made.address + made.bytes, __ATOMIC_RELEASE);
    group.deferred().call_before_pause(end_store);
  }

  WAVEMMA_UNWATCHED static void end_store() {
    store_in_progress& own = stores_[this_workgroup().worker() % most_workers];
    __atomic_store_n(&own.end, nullptr, __ATOMIC_RELEASE);
    if (!own.is_doubted) return;
    own.is_doubted = false;
    const doubt& last = doubted();
    if (std::memcmp(last.before.data(), last.made.address, last.made.bytes) != 0 &&
        (last.range.block == nullptr || replay::was_quiet_since(last.undoings))) {
      report_race(last.made, last.range, last.other);
    }
  }

  static doubt& doubted() {
    static thread_local doubt last;
    return last;
  }

  [[gnu::cold]] static void handle_conflict(const access& made, const shadow_range& range,
                                            const record& other) {
    store_in_progress& own = stores_[this_workgroup().worker() % most_workers];
    if (!is_store(made.kind) || !is_store(other.kind)) {
      own.is_doubted = false;
      report_race(made, range, other);
    }
    if (own.is_doubted) return;
    __atomic_store_n(&own.end, nullptr, __ATOMIC_RELEASE);
    if (range.block != nullptr) await_first_store(made);
    const std::uint64_t undoings = replay::undoings();
    doubted() = {made, range, other, {made.address, made.bytes}, undoings};
    own.is_doubted = true;
  }

  /// Another thread may have recorded its store to these bytes, and be about to make it.
  WAVEMMA_UNWATCHED static void await_first_store(const access& made) {
    for (int worker = 0; worker < most_workers && worker < polls::workers(); ++worker) {
      const store_in_progress& other = stores_[worker];
      // Bounded, since that lane may compute for long before it stores again.
      for (int i = 0; i < 20000 && __atomic_load_n(&other.end, __ATOMIC_ACQUIRE) > made.address &&
                      __atomic_load_n(&other.address, __ATOMIC_ACQUIRE) < made.address + made.bytes;
           ++i) {
        usleep(50);
      }
    }
  }

  struct observation {
    record atomic;
    record load;
  };

  static inline store_in_progress stores_[most_workers];
  static inline thread_local observation seen_;
};

/// Where the running lane is, inside a call to the library.
[[gnu::always_inline]] inline place this_call() {
  const lane& self = this_lane();
  return places::of_call(self.call_name != nullptr ? self.call_name : "a call", self.call_place);
}

/// An access that the library or a builtin makes for the whole wave.
WAVEMMA_UNWATCHED inline void check_in_call(const void* address, std::size_t bytes, use kind) {
  workgroup& group = this_workgroup();
  if (!group.checks()) return;
  polls::note_progress();
  const place where = this_call();
  if (kind == use::read && shared_memory::holds(address)) require_held(address, where);
  race_detector::check(
      {static_cast<const char*>(address), bytes, kind, where, ordering::whole_wave},
      group.memory());
}

/// The same, unless the library tells of it separately.
[[gnu::always_inline]] inline void check_untold(const void* address, std::size_t bytes, use kind) {
  if (!this_lane().in_transfer) check_in_call(address, bytes, kind);
}

}  // namespace wavemma::detail::model
