// Remembers who has used shared memory since the last barrier. Two waves' accesses are ordered only
// if a barrier lies between them, so a race is found whichever wave happened to run first.
#pragma once

#include <wavemma/target/checks.hpp>
#include <wavemma_model/lanes.hpp>

namespace wavemma::detail::model {

[[noreturn, gnu::cold]] inline void report_unfinished_copy(const call_site& started) {
  fail({this_lane().call_place,
        text("%s uses shared memory that the copy started at %s:%d has not finished writing",
             this_lane().call_name, started.file, started.line),
        "Call wait() before using a tile, and use only the stage that it gives."});
}

/// The running lane is about to read here.
inline void require_held(const void* address) {
  const lane& self = this_lane();
  for (const released_stage& stage : self.released) {
    if (address < stage.first || address >= stage.end) continue;
    fail({self.call_place,
          text("%s reads a tile after its release at %s:%d", self.call_name, stage.site.file,
               stage.site.line),
          "Release a stage after its last use. The next wait() releases it too."});
  }
}

class race_detector {
 public:
  static race_detector& of_this_thread() {
    static thread_local race_detector detector;
    return detector;
  }

  /// Records an access by the running lane to `bytes` at `offset` in the LDS.
  void access(std::size_t offset, int bytes, check::access kind) {
    for_each_chunk(offset, bytes, [&](chunk& at, unsigned mask) { record(at, mask, kind); });
  }
  void access(std::size_t offset, int bytes, bool writes) {
    access(offset, bytes, writes ? check::access::write : check::access::read);
  }

  /// An asynchronous copy may write at any time from its start to the end of its wait.
  void set_in_flight(std::size_t offset, int bytes, bool in_flight) {
    for_each_chunk(offset, bytes, [&](chunk& at, unsigned mask) {
      if (in_flight) {
        at.in_flight |= mask;
        at.copy_site = this_lane().call_place;
        at.copy_wave = this_wave().id;
      } else if ((at.in_flight & mask) != 0) {
        at.in_flight &= ~mask;
        at.last_write = {at.copy_site, epoch_, at.copy_wave, this_wave().proxy_fences};
        add(at, {at.copy_site, at.copy_wave, mask, check::access::write});
      }
    });
  }

  /// The running wave's proxy fence covers its own writes, and all from before the last barrier.
  void publish() {
    ++this_wave().proxy_fences;
    published_epoch_ = workgroup::epoch;
  }

  void require_published(std::size_t offset, int bytes) {
    for_each_chunk(offset, bytes, [&](const chunk& at, unsigned /*mask*/) {
      const thread_write& last = at.last_write;
      if (last.epoch < std::max(published_epoch_, workgroup::first_epoch) ||
          last.proxy_fences != this_workgroup().wave_at(last.wave).proxy_fences) {
        return;
      }
      fail({this_lane().call_place,
            text("%s has TMA or wgmma read shared memory that wave %d wrote at %s:%d, with no "
                 "proxy fence between",
                 this_lane().call_name, last.wave, last.site.file, last.site.line),
            "Fence the writes (fence.proxy.async) before the barrier that follows them."});
    });
  }

  void note_bulk_write(std::size_t offset, int bytes) {
    for_each_chunk(offset, bytes, [](chunk& at, unsigned /*mask*/) { at.last_write = {}; });
  }

 private:
  static constexpr std::size_t chunk_bytes = 16;

  struct use {
    call_site site;
    int wave;
    unsigned mask;  // A bit for each byte of the chunk.
    check::access kind;
    int earlier = -1;
  };

  struct thread_write {
    call_site site;
    std::uint64_t epoch = 0;
    int wave = 0;
    int proxy_fences = 0;  // That the wave had made by then.
  };

  struct chunk {
    thread_write last_write;
    std::uint64_t epoch = 0;
    int latest = -1;  // Its list of uses in that epoch.
    unsigned in_flight = 0;
    call_site copy_site;
    int copy_wave = 0;
  };

  template <class Visit>
  void for_each_chunk(std::size_t offset, int bytes, Visit visit) {
    const std::size_t end = offset + static_cast<std::size_t>(bytes);
    if (epoch_ != workgroup::epoch) uses_.clear();
    epoch_ = workgroup::epoch;
    while (offset < end) {
      const std::size_t skipped = offset % chunk_bytes;
      const std::size_t count = std::min(end - offset, chunk_bytes - skipped);
      chunk& at = chunks_.at(offset / chunk_bytes);
      if (at.epoch < workgroup::first_epoch) at.in_flight = 0;
      if (at.epoch != epoch_) at.latest = -1;
      at.epoch = epoch_;
      visit(at, ((1U << count) - 1) << skipped);
      offset += count;
    }
  }

  void record(chunk& at, unsigned mask, check::access kind) {
    if ((at.in_flight & mask) != 0) report_unfinished_copy(at.copy_site);
    const use mine{this_lane().call_place, this_wave().id, mask, kind};
    if (kind != check::access::read) {
      at.last_write = {mine.site, epoch_, mine.wave, this_wave().proxy_fences};
    }
    use* repeated = nullptr;
    for (int i = at.latest; i >= 0; i = uses_[i].earlier) {
      use& other = uses_[i];
      if (other.wave == mine.wave) {
        if (other.kind == kind && same_place(other.site, mine.site)) repeated = &other;
      } else if ((other.mask & mask) != 0 && (other.kind != kind || kind == check::access::write)) {
        report(kind, other, (chunk_bytes * (&at - chunks_.data())) + first_of(other.mask & mask));
      }
    }
    if (repeated != nullptr) {
      repeated->mask |= mask;
    } else {
      add(at, mine);
    }
  }

  void add(chunk& at, use added) {
    added.earlier = std::exchange(at.latest, static_cast<int>(uses_.size()));
    uses_.push_back(added);
  }

  [[noreturn, gnu::cold]] static void report(check::access kind, const use& other,
                                             std::size_t offset) {
    const lane& self = this_lane();
    fail(
        {self.call_place,
         text("%s %s byte %zu of shared memory, which wave %d %s at %s:%d, with no barrier between",
              self.call_name, kind == check::access::read ? "reads" : "writes", offset, other.wave,
              other.kind == check::access::read ? "read" : "wrote", other.site.file,
              other.site.line),
         "Call synchronize_workgroup() between the two."});
  }

  std::vector<chunk> chunks_ = std::vector<chunk>(shared_memory::capacity / chunk_bytes);
  std::vector<use> uses_;
  std::uint64_t epoch_ = 0;
  std::uint64_t published_epoch_ = 0;
};

/// Where `address` is in the workgroup's LDS, or -1.
inline long shared_offset(const void* address) {
  const shared_memory::region* region = shared_memory::of_this_thread().find(address);
  if (region == nullptr) return -1;
  return static_cast<long>(region->offset) + (static_cast<const char*>(address) - region->first);
}

/// TMA or wgmma is about to read here.
inline void require_published(const void* address, int bytes) {
  const long offset = settings().checks ? shared_offset(address) : -1;
  if (offset >= 0) race_detector::of_this_thread().require_published(offset, bytes);
}

inline void note_bulk_write(const void* address, int bytes) {
  const long offset = settings().checks ? shared_offset(address) : -1;
  if (offset >= 0) race_detector::of_this_thread().note_bulk_write(offset, bytes);
}

}  // namespace wavemma::detail::model
