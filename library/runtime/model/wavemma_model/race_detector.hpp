// Remembers who last used each byte of shared memory. Two waves' accesses are ordered only if a
// barrier lies between them, so a race is found whichever wave happened to run first.
#pragma once

#include <wavemma_model/lanes.hpp>

namespace wavemma::detail::model {

[[noreturn]] inline void report_unfinished_copy(const call_site& started) {
  fail({this_lane().call_place,
        text("%s uses shared memory that the copy started at %s has not finished writing",
             this_lane().call_name, place(started).c_str()),
        "Call wait() before using a tile, and use only the stage that it gives."});
}

class race_detector {
 public:
  static race_detector& of_this_thread() {
    static thread_local race_detector detector;
    return detector;
  }

  /// Records an access by the running lane to `bytes` at `offset` in the LDS.
  void access(std::size_t offset, int bytes, bool writes) {
    const use mine = this_use();
    for (history& byte : range(offset, bytes)) {
      if (byte.copy_lands == workgroup::workgroups_run)
        report_unfinished_copy(sites_[byte.write.site]);
      if (conflicts(byte.write, mine)) report(writes, "wrote", byte.write);
      if (writes) {
        for (const use& read : byte.reads) {
          if (conflicts(read, mine)) report(writes, "read", read);
        }
        byte.write = mine;
      } else {
        // Two waves are enough: one of them is not the writer.
        byte.reads[conflicts(byte.reads[0], mine) ? 1 : 0] = mine;
      }
    }
  }

  /// An asynchronous copy may write at any time from its start to the end of its wait.
  void set_in_flight(std::size_t offset, int bytes, bool in_flight) {
    for (history& byte : range(offset, bytes)) {
      byte.copy_lands = in_flight ? workgroup::workgroups_run : 0;
      byte.write.epoch = workgroup::epoch;
    }
  }

 private:
  struct use {
    std::uint32_t epoch = 0;
    std::uint16_t wave = 0;
    std::uint16_t site = 0;
  };

  struct history {
    use write;
    std::array<use, 2> reads;
    std::uint32_t copy_lands = 0;  // The workgroup that has a copy on its way here.
  };

  struct span {
    history* first;
    history* last;
    [[nodiscard]] history* begin() const { return first; }
    [[nodiscard]] history* end() const { return last; }
  };

  span range(std::size_t offset, int bytes) {
    const std::size_t end = offset + static_cast<std::size_t>(bytes);
    if (bytes_.size() < end) bytes_.resize(end);
    return {&bytes_[offset], bytes_.data() + end};
  }

  use this_use() {
    const call_site site = this_lane().call_place;
    std::size_t index = 0;
    while (index < sites_.size() && !same_place(sites_[index], site)) ++index;
    if (index == sites_.size()) sites_.push_back(site);
    return {workgroup::epoch, static_cast<std::uint16_t>(this_wave().id),
            static_cast<std::uint16_t>(index)};
  }

  static bool conflicts(const use& earlier, const use& mine) {
    return earlier.epoch == mine.epoch && earlier.wave != mine.wave;
  }

  [[noreturn]] void report(bool writes, const char* other_did, const use& other) const {
    fail({this_lane().call_place,
          text("%s %s shared memory that wave %d %s at %s, with no barrier between",
               this_lane().call_name, writes ? "writes" : "reads", other.wave, other_did,
               place(sites_[other.site]).c_str()),
          "Call synchronize_workgroup() between the two."});
  }

  std::vector<history> bytes_;
  std::vector<call_site> sites_;
};

/// Where `address` is in the workgroup's LDS, or -1.
inline long shared_offset(const void* address) {
  const shared_memory::region* region = shared_memory::of_this_thread().find(address);
  if (region == nullptr) return -1;
  return static_cast<long>(region->offset) + (static_cast<const char*>(address) - region->first);
}

}  // namespace wavemma::detail::model
