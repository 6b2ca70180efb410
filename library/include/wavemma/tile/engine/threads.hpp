// Fills a ring by the working threads' own copies, each tile by the best engine that it can have.
#pragma once

#include <wavemma/tile/engine/direct.hpp>
#include <wavemma/tile/ring.hpp>

namespace wavemma::detail {

template <int Threads, int Stages, class Indices, class... Fills>
class thread_filler_of;

template <int Threads, int Stages, int... Index, class... Fills>
class thread_filler_of<Threads, Stages, sequence<Index...>, Fills...> {
  // With one stage there is no spare tile to copy into, so the data waits in registers.
  template <class Fill>
  using copy = thread_copy<Threads, Fill, (Stages > 1)>;

 public:
  static constexpr bool any_direct = (copy<Fills>::is_direct || ...);
  using storage = stage_memory<Stages, Fills...>;
  static constexpr bool all_direct = (copy<Fills>::is_direct && ...);
  /// Pushes that may be outstanding. Registers hold the newest, and so serve as one more stage.
  static constexpr int depth = any_direct ? storage::count - 1 : storage::count;

  WAVEMMA_DEVICE void start(storage& memory, const position_of<Fills>&... from) {
    started_.advance();
    auto& to = memory.stages[started_.stage];
    (detail::get<Index>(copies_).start(detail::get<Index>(to), detail::view_at(from)), ...);
    if constexpr (any_direct) commit_copies();
  }

  /// Writes what the registers hold to the next stage.
  WAVEMMA_DEVICE void deliver(storage& memory) {
    delivered_.advance();
    (detail::get<Index>(copies_).deliver(detail::get<Index>(memory.stages[delivered_.stage])), ...);
  }

  [[nodiscard]] WAVEMMA_DEVICE bool holds_any() const {
    return started_.stage != delivered_.stage || started_.lap != delivered_.lap;
  }

  /// Waits for this thread's direct copies of the oldest of the `outstanding` pushes, which are
  /// `Usual` until the last ones.
  template <int Usual = depth>
  WAVEMMA_DEVICE void land([[maybe_unused]] int outstanding) const {
    if constexpr (any_direct) {
      if (Usual > 1 && !WAVEMMA_LIKELY(outstanding >= Usual)) wait_for_copies<0>();
      constexpr int least = (0 + ... + copy<Fills>::direct_loads);
      constexpr int most = (0 + ... + copy<Fills>::most_loads);
      if constexpr (Usual > 1 && most > least && this_target().is(family::gfx950)) {
        // With too low a count, a wave would wait for the start of a later push too.
        const int own = (0 + ... + detail::get<Index>(copies_).own_loads());
        detail::for_each_constant<most - least + 1>([&](auto extra) WAVEMMA_LAMBDA {
          constexpr int loads = least + decltype(extra)::value;
          if (own == loads) wait_for_copies<Usual - 1, loads>();
        });
      } else {
        wait_for_copies<Usual - 1, least>();
      }
    }
    if constexpr (has_tma) fence_proxy_async();
  }

 private:
  tuple<copy<Fills>...> copies_;
  ring_position<storage::count> started_;
  ring_position<storage::count> delivered_;
};

template <int Threads, int Stages, class... Fills>
using thread_filler = thread_filler_of<Threads, Stages, make_sequence<sizeof...(Fills)>, Fills...>;

}  // namespace wavemma::detail
