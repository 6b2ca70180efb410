// rocWMMA's schedulers are the core's teams: they say which waves share a fragment.
#pragma once

#include <rocwmma/internal/utility.hpp>
#include <wavemma/fragment/fragment.hpp>

namespace wavemma::detail::roc {

/// rocWMMA sees a workgroup as a grid of waves: along x, then y.
struct wave_place {
  static constexpr uint32_t size = rocwmma::Constants::AMDGCN_WAVE_SIZE;

  WAVEMMA_DEVICE static uint32_t x() { return threadIdx.x / size; }
  WAVEMMA_DEVICE static uint32_t y() { return threadIdx.y; }
  WAVEMMA_DEVICE static uint32_t index() { return (x() * blockDim.y) + y(); }
  WAVEMMA_DEVICE static uint32_t count() { return blockDim.x / size * blockDim.y; }
};

// At least 1, since a host pass takes 64 lanes whatever the block was sized for.
template <uint32_t ThreadsX>
inline constexpr uint32_t waves_along_x = greater<uint32_t>(ThreadsX / wave_place::size, 1);

/// `Waves` waves, in which wave (x, y) has the index x * StepX + y * StepY.
template <uint32_t Waves, uint32_t StepX, uint32_t StepY>
struct wave_team {
  static constexpr int waves = Waves;
  static constexpr bool deals_to_all = true;
  WAVEMMA_CONSTEXPR static uint32_t waveCount() { return Waves; }
  WAVEMMA_DEVICE static uint32_t waveIndex() {
    return (wave_place::x() * StepX) + (wave_place::y() * StepY);
  }
  // The remainder changes nothing, but tells the compiler that the wave takes part.
  WAVEMMA_DEVICE static int index() { return static_cast<int>(waveIndex() % Waves); }
};

using own_wave = wave_team<1, 0, 0>;

}  // namespace wavemma::detail::roc

/// The template arguments are the workgroup's size in threads.
namespace rocwmma::fragment_scheduler {

struct default_schedule : wavemma::detail::roc::own_wave {};

template <uint32_t TBlockX, uint32_t TBlockY>
struct coop_row_major_2d
    : wavemma::detail::roc::wave_team<wavemma::detail::roc::waves_along_x<TBlockX> * TBlockY,
                                      TBlockY, 1> {};

template <uint32_t TBlockX, uint32_t TBlockY>
struct coop_col_major_2d
    : wavemma::detail::roc::wave_team<wavemma::detail::roc::waves_along_x<TBlockX> * TBlockY, 1,
                                      wavemma::detail::roc::waves_along_x<TBlockX>> {};

template <uint32_t TBlockX, uint32_t TBlockY>
struct coop_row_slice_2d : wavemma::detail::roc::wave_team<TBlockY, 0, 1> {};

template <uint32_t TBlockX, uint32_t TBlockY>
struct coop_col_slice_2d
    : wavemma::detail::roc::wave_team<wavemma::detail::roc::waves_along_x<TBlockX>, 1, 0> {};

template <uint32_t TBlockX, uint32_t TBlockY, uint32_t WaveIdx = 0>
struct single : wavemma::detail::roc::own_wave {
  WAVEMMA_DEVICE static int index() {
    return coop_row_major_2d<TBlockX, TBlockY>::waveIndex() == WaveIdx ? 0 : -1;
  }
};

}  // namespace rocwmma::fragment_scheduler

namespace wavemma::detail::roc {

/// The scheduler of a fragment that was dealt out for memory in `Order` and then given the other
/// layout. Data cannot move between waves, so the type has to remember.
template <class Scheduler, class Order>
struct dealt_for : Scheduler {};

template <class Layout>
using order_or_rows = conditional<is_same<Layout, col_major>, col_major, row_major>;

template <class Scheduler, class Layout>
struct policy_for : type_is<shared_by<Scheduler, order_or_rows<Layout>>> {};
template <class Scheduler, class Order, class Layout>
struct policy_for<dealt_for<Scheduler, Order>, Layout> : type_is<shared_by<Scheduler, Order>> {};
template <class Layout>
struct policy_for<rocwmma::fragment_scheduler::default_schedule, Layout> : type_is<distinct_lanes> {
};

/// The inverse.
template <class Policy, class Layout>
struct scheduler_for : type_is<rocwmma::fragment_scheduler::default_schedule> {};
template <class Scheduler, class Order, class Layout>
struct scheduler_for<shared_by<Scheduler, Order>, Layout>
    : choose<is_same<Order, order_or_rows<Layout>>, Scheduler, dealt_for<Scheduler, Order>> {};

}  // namespace wavemma::detail::roc
