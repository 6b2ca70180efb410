// Asynchronous copies arrive as late as the hardware allows: at the wait.
#pragma once

#include <wavemma_model/race_detector.hpp>

namespace wavemma::detail::model {

inline void set_in_flight(const pending_copy& copy, bool in_flight) {
  const long offset = settings().checks ? shared_offset(copy.to) : -1;
  if (offset < 0) return;
  race_detector::of_this_thread().set_in_flight(static_cast<std::size_t>(offset), copy.bytes,
                                                in_flight);
}

inline void start_copy(void* to, const void* from, int bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  require_aligned(to, size);
  require_aligned(from, size);
  std::memset(to, 0xFF, size);
  lane& self = this_lane();
  set_in_flight(self.copies.emplace_back(pending_copy{to, from, bytes, self.copy_groups}), true);
}

/// Delivers all but the last `pending` committed groups of the running lane.
inline void finish_copies(int pending) {
  lane& self = this_lane();
  auto copy = self.copies.begin();
  for (; copy != self.copies.end() && copy->group < self.copy_groups - pending; ++copy) {
    std::memcpy(copy->to, copy->from, static_cast<std::size_t>(copy->bytes));
    set_in_flight(*copy, false);
  }
  self.copies.erase(self.copies.begin(), copy);
}

}  // namespace wavemma::detail::model
