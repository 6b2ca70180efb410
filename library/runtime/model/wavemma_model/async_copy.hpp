// Asynchronous copies arrive as late as the hardware allows: at the wait.
#pragma once

#include <wavemma_model/race_detector.hpp>

namespace wavemma::detail::model {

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

/// Delivers all but the last `pending` committed groups of the running lane.
inline void finish_copies(int pending) {
  lane& self = this_lane();
  const own_accesses own;
  auto copy = self.copies.begin();
  for (; copy != self.copies.end() && copy->group < self.copy_groups - pending; ++copy) {
    std::memcpy(copy->to, copy->from, static_cast<std::size_t>(copy->bytes));
    race_detector::finish_copy(copy->to, static_cast<std::size_t>(copy->bytes), this_wave().id);
  }
  self.copies.erase(self.copies.begin(), copy);
}

}  // namespace wavemma::detail::model
