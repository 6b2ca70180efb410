// Asynchronous copies arrive as late as the hardware allows: at the wait.
#pragma once

#include <wavemma_model/race_detector.hpp>

namespace wavemma::detail::model {

/// For the global side of a copy that no hook sees.
inline void require_not_on_host(const access& made) {
  const own_accesses own;
  Dl_info image;  // A static variable may be a `__device__` one.
  if (device_memory::holds(made.address) || device_memory::block_near(made.address) != nullptr ||
      shared_memory::holds(made.address) || this_lane().stack.holds(made.address) ||
      replay::has_unchecked_memory() || dladdr(made.address, &image) != 0) {
    return;
  }
  refuse_unallocated(made);
}

inline void start_copy(void* to, const void* from, int bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  require_aligned(to, size);
  require_aligned(from, size);
  check_in_call(to, size, use::copying);
  const own_accesses own;
  std::memset(to, 0xFF, size);
  lane& self = this_lane();
  self.copies.push_back({to, from, bytes, self.copy_groups});
}

/// CUDA's `__pipeline_memcpy_async`, whose last `zeros` bytes are not read.
inline void start_lane_copy(void* to, const void* from, std::size_t bytes, std::size_t zeros,
                            call_site site, const char* name = "__pipeline_memcpy_async") {
  lane& self = this_lane();
  const place where = places::of_call(name, site);
  const access read{static_cast<const char*>(from), bytes - zeros, use::read, where, self.id};
  const access write{static_cast<const char*>(to), bytes, use::copying, where, self.id};
  require_aligned(read, bytes);
  require_aligned(write, bytes);
  if (workgroup& group = this_workgroup(); group.checks()) {
    if (zeros < bytes) {
      require_not_on_host(read);
      race_detector::check(read, group.memory());
    }
    race_detector::check(write, group.memory());
  }
  const own_accesses own;
  std::memset(to, 0xFF, bytes);
  self.copies.push_back(
      {to, from, static_cast<int>(bytes), self.copy_groups, static_cast<int>(zeros)});
}

/// Delivers all but the last `pending` committed groups of the running lane.
inline void finish_copies(int pending) {
  lane& self = this_lane();
  const own_accesses own;
  auto copy = self.copies.begin();
  for (; copy != self.copies.end() && copy->group < self.copy_groups - pending; ++copy) {
    std::memset(copy->to, 0, static_cast<std::size_t>(copy->bytes));
    std::memcpy(copy->to, copy->from, static_cast<std::size_t>(copy->bytes - copy->zeros));
    race_detector::finish_copy(copy->to, static_cast<std::size_t>(copy->bytes), this_wave().id);
  }
  self.copies.erase(self.copies.begin(), copy);
}

}  // namespace wavemma::detail::model
