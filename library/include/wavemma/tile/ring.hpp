// What every ring of stages has, whoever fills it: the memory, and a wave's hold on one stage.
#pragma once

#include <wavemma/support/tuple.hpp>
#include <wavemma/tile/tile_source.hpp>

namespace wavemma {

/// How a stream's waves keep time.
enum class pace : uint8_t {
  /// All work on the same stage.
  together,
  /// On CDNA, with 512 threads and two stages or more: half the waves multiply, after a release,
  /// while the others read and copy. Elsewhere it means `together`.
  staggered,
  /// The same for waves that multiply before a release, and have other work after it. On gfx950 it
  /// needs three stages. With TMA, each four waves take their turn at the stages' `in_turn`.
  alternating
};

namespace detail {

// Not in a class: after a failed assertion there, clang reports each use of a member too.
template <int Stages, int Tiles>
WAVEMMA_CONSTEXPR auto checked_stages() {
  static_assert(Stages >= 1 && Stages <= 16 && Tiles > 0,
                "pipeline: give it from 1 to 16 stages, and at least one tile.");
  return constant<clamp(Stages, 1, 16)>{};
}

template <int Stages, class... Fills>
struct stage_memory {
  static constexpr int count = decltype(checked_stages<Stages, sizeof...(Fills)>())::value;
  tuple<tile_of<Fills>...> stages[count];
};

/// A place in a ring of stages, with the parity of the laps made. It starts just before the first.
template <int Stages>
struct ring_position {
  uint32_t stage = Stages - 1;
  uint32_t lap = 1;

  WAVEMMA_DEVICE void advance() {
    const bool wraps = stage + 1 == Stages;
    stage = is_power_of_two(Stages) ? (stage + 1) % Stages : (wraps ? 0 : stage + 1);
    lap ^= wraps ? 1 : 0;
  }
};

/// A barrier for the working threads, which on sm_90a may not be all. wgmma then sees what they
/// wrote.
template <int Threads>
WAVEMMA_DEVICE void team_barrier(call_site site) {
  if constexpr (has_tma) {
    fence_proxy_async();
    workers_barrier(Threads, site);
  } else {
    workgroup_barrier(site);
  }
}

/// Waits until at most `Running` of this wave's products are unfinished.
template <int Threads, int Running>
WAVEMMA_DEVICE void wait_for_products() {
  if constexpr (has_tma && Threads % 128 == 0) wait_for_wgmma<Running>();
}

/// The stage that a wave works on.
template <class Memory>
class current_stage {
 public:
  WAVEMMA_DEVICE explicit current_stage(Memory& memory) : memory_(&memory) {}

  [[nodiscard]] WAVEMMA_DEVICE Memory& memory() const { return *memory_; }
  [[nodiscard]] WAVEMMA_DEVICE ring_position<Memory::count> position() const { return position_; }
  [[nodiscard]] WAVEMMA_DEVICE bool is_held() const { return held_; }

  WAVEMMA_DEVICE void take_next() {
    position_.advance();
    hold(true);
  }

  WAVEMMA_DEVICE void hold(bool held) {
    if (held || held_) check::hold(&tiles(), sizeof(tiles()), held);
    held_ = held;
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile() const {
    check::require(held_, "gives a stage before its wait, or after its release",
                   "Use a stage between wait() and release(). A product's add(stages) releases.");
    return detail::get<Index>(tiles());
  }

 private:
  [[nodiscard]] WAVEMMA_DEVICE auto& tiles() const { return memory_->stages[position_.stage]; }

  Memory* memory_;
  ring_position<Memory::count> position_;
  bool held_ = false;
};

}  // namespace detail
}  // namespace wavemma
