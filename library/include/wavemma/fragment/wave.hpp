// Where a thread stands in its wave and workgroup, and the barriers.
#pragma once

#include <wavemma/target/back_end.hpp>

namespace wavemma {

/// Lanes in a wave: 32 or 64, a constant in device code.
///
/// One program may hold code for both sizes, so host code must ask the device instead: see
/// `hipDeviceProp_t::warpSize`. Both give 32 in a source that is built with 32-lane warps.
WAVEMMA_DEVICE constexpr int wave_size() { return detail::has_twins ? 32 : detail::lane_count; }

/// The calling lane's index in its wave, for a block of any shape.
WAVEMMA_DEVICE int lane_id() {
  return detail::splits_twins ? detail::lane_index() % 32 : detail::lane_index();
}

/// The calling wave's index in its workgroup, for a block of any shape.
WAVEMMA_DEVICE int wave_id() { return detail::wave_index(); }

/// Whether any lane of the wave passes true. Every lane calls this together.
WAVEMMA_DEVICE bool any_lane(bool answer, detail::call_site site = detail::call_site::here()) {
  const detail::check::call call("any_lane", site);
  return detail::vote(answer);
}

/// Waits for every thread of the workgroup, and makes their writes visible to each other.
WAVEMMA_DEVICE void synchronize_workgroup(detail::call_site site = detail::call_site::here()) {
  detail::workgroup_barrier(site);
}

/// The same for one wave. Call it between a wave's store and its own load of that memory.
WAVEMMA_DEVICE void synchronize_wave(detail::call_site site = detail::call_site::here()) {
  detail::wave_barrier(site);
}

}  // namespace wavemma
