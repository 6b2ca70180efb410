// A copy that needs no registers: cp.async, or a load to LDS. AMD's write a wave's runs side by
// side, so threads take the tile's runs in the order of its bytes, and the source is swizzled.
#pragma once

#include <wavemma/tile/engine/registers.hpp>

namespace wavemma::detail {

template <int Threads, class Fill>
class direct_copy {
  using shape = copy_shape<Threads, Fill>;
  using addresses = tile_access::addresses<typename shape::tile>;
  static constexpr int size = sizeof(typename shape::element);
  /// What the threads copy with one instruction each.
  static constexpr int pass = 16 * Threads;
  static constexpr int passes = ceil_div(shape::bytes, pass);

 public:
  static constexpr bool is_direct = true;
  /// Every wave issues at least so many for each copy.
  static constexpr int direct_loads = shape::bytes / pass;
  static constexpr int most_loads = passes;

  /// The first waves issue one more, if the tile ends within a pass.
  [[nodiscard]] WAVEMMA_DEVICE int own_loads() const {
    return passes > direct_loads && wave_ < shape::bytes % pass ? passes : direct_loads;
  }

  WAVEMMA_DEVICE void start(typename shape::tile& to, const view_of<Fill>& view) {
    const auto from = window_on(view);
    auto* const bytes = reinterpret_cast<char*>(tile_access::data(to));
    const uint32_t own = 16 * (static_cast<uint32_t>(thread_index()) % Threads);
    const coord lane = addresses::coord_at(own);
    const int count = own_loads();
    check::begin(tile_access::memory(to).describe({}), check::access::write);
    from.begin_reading();
    const auto start_passes = [&](int j, auto together) WAVEMMA_LAMBDA {
      array<uint32_t, decltype(together)::value> offsets;
      detail::unrolled<decltype(together)::value>([&](int i) WAVEMMA_LAMBDA {
        check::touch(bytes + (pass * (j + i)) + own, 16, j + i, check::access::write);
        offsets[i] = offset(from, own, lane, j + i);
      });
      char* const first = bytes + (pass * j);
      detail::start_copies<pass>(first + own, first + wave_, from.base(), offsets, from.limit());
    };
    detail::unrolled<direct_loads / 4>([&](int j)
                                           WAVEMMA_LAMBDA { start_passes(4 * j, constant<4>{}); });
    if constexpr (direct_loads % 4 != 0)
      start_passes(direct_loads / 4 * 4, constant<direct_loads % 4>{});
    if (passes > direct_loads && count > direct_loads) start_passes(direct_loads, constant<1>{});
    check::end();
    if (!WAVEMMA_LIKELY(from.is_whole())) {
      // The zeros must be there before what replaces them.
      commit_copies();
      wait_for_copies<0>();
      from.finish(to, count, [=](int j) WAVEMMA_LAMBDA {
        // Or parts of the addresses would wait in registers, which the caller may not have.
        uint32_t place = own + (pass * j);
        pin(place);
        return addresses::coord_at(place);
      });
    }
  }

  WAVEMMA_DEVICE void deliver(typename shape::tile& /*to*/) const {}

 private:
  WAVEMMA_DEVICE auto window_on(const view_of<Fill>& view) {
    if constexpr (shape::lists) {
      listed_.aim(view, [](uint32_t thread, int j) WAVEMMA_LAMBDA {
        return addresses::coord_at((thread % Threads * 16) + (pass * j));
      });
      return listed_;
    } else {
      return window<shape, 16 / size, true>(view);
    }
  }

  template <class Window>
  WAVEMMA_DEVICE static uint32_t offset(const Window& from, [[maybe_unused]] uint32_t own,
                                        [[maybe_unused]] coord lane, int j) {
    if constexpr (is_power_of_two(Threads) && is_power_of_two(addresses::pitch) &&
                  (is_power_of_two(shape::height) || addresses::panel_bytes % pass == 0)) {
      // Within 128 bytes both have been swizzled, so there they combine as swizzles do.
      constexpr coord inner{127 / addresses::pitch, (addresses::pitch / size) - 1};
      const coord step = addresses::coord_at(pass * j);
      return from.offset({lane.row ^ (step.row & inner.row), lane.col ^ (step.col & inner.col)},
                         {step.row & ~inner.row, step.col & ~inner.col}, j);
    } else {
      return from.offset(addresses::coord_at(own + (pass * j)), {}, j);
    }
  }

  /// Where this wave's runs start in a pass. Found once, since clang would not hoist it.
  int wave_ = 16 * lane_count * wave_index();
  conditional<shape::lists, listed_window<shape, 16 / size, passes>, nothing> listed_{};
};

/// The best copy that threads can make. A direct one needs the tile to be `Free` from its start.
template <int Threads, class Fill, bool Free, class Shape = copy_shape<Threads, Fill>>
using thread_copy = conditional<Free && this_target().copies_async() && !Shape::transposes &&
                                    !Shape::gathers && Shape::bytes % (16 * lane_count) == 0,
                                direct_copy<Threads, Fill>, register_copy<Threads, Fill>>;

}  // namespace wavemma::detail
