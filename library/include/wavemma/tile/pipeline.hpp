// A queue of shared tiles, filled ahead of the work on them.
//
//   for (int i = 0; i < pipe.depth && i < steps; ++i) pipe.push(a.from(0, i * k), b.from(i * k,
//   0)); for (int i = 0; i < steps; ++i) {
//     pipe.wait();
//     if (const int next = i + pipe.depth; next < steps) pipe.push(a.from(0, next * k), ...);
//     multiply(pipe.tile<0>(), pipe.tile<1>());
//   }
#pragma once

#include <wavemma/tile/tile_copy.hpp>

namespace wavemma {
namespace detail {

// Nested, since a cast to a base class tests for null.
template <class First, class... Rest>
struct tuple {
  First first;
  tuple<Rest...> rest;
};
template <class First>
struct tuple<First> {
  First first;
};

template <int Index, class Tuple>
WAVEMMA_DEVICE auto& get(Tuple& from) {
  if constexpr (Index == 0) {
    return from.first;
  } else {
    return get<Index - 1>(from.rest);
  }
}

}  // namespace detail

/// `Stages` sets of tiles, each a `shared_tile` or `filled_from` one, for a workgroup of `Threads`
/// threads. All of those call `push` and `wait` together.
template <int Threads, int Stages, class... Fills>
class pipeline {
  static_assert(Stages >= 1 && Stages <= 8 && sizeof...(Fills) > 0,
                "pipeline: give it from 1 to 8 stages, and at least one tile.");
  using tiles = detail::tuple<typename detail::fill_of<Fills>::tile...>;
  using indices = detail::make_sequence<sizeof...(Fills)>;
  // With one stage there is no spare tile to copy into, so the data waits in registers.
  static constexpr bool direct =
      Stages > 1 && (detail::copier<Threads, Fills>::can_go_direct && ...);

 public:
  /// The shared memory that it needs. Its size is the same on every target.
  struct storage {
    tiles stages[Stages];
  };

  /// How many pushes may be outstanding. It depends on the target.
  static constexpr int depth = direct ? Stages - 1 : 1;

  WAVEMMA_DEVICE explicit pipeline(storage& memory) : memory_(&memory) {}

  /// Starts to copy the top left of each view to the next stage, with zeros past their edges.
  WAVEMMA_DEVICE void push(const typename detail::copier<Threads, Fills>::view_type&... views,
                           detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::push", site);
    detail::check::require(outstanding_ < depth, "would overwrite a stage that is in use",
                           "Keep at most pipeline::depth pushes ahead of wait().");
    start(indices{}, views...);
    ++outstanding_;
  }

  /// Makes the oldest push the current stage, and gives up the one before. It is a workgroup
  /// barrier too.
  WAVEMMA_DEVICE void wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::wait", site);
    detail::check::require(outstanding_ > 0, "has no push to wait for",
                           "Call push() once for each wait().");
    current_ = following(current_);
    if constexpr (direct) {
      if (depth == 1 || outstanding_ == depth) {
        detail::wait_for_copies<depth - 1>();
      } else {
        detail::wait_for_copies<0>();
      }
    } else {
      if constexpr (Stages == 1) detail::workgroup_barrier(site);
      deliver(indices{});
    }
    --outstanding_;
    waited_ = true;
    detail::workgroup_barrier(site);
  }

  /// Tile `Index` of the current stage, until the next `wait`.
  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(
      detail::call_site site = detail::call_site::here()) const {
    const detail::check::call call("pipeline::tile", site);
    detail::check::require(waited_, "gives a stage before its wait",
                           "Call wait() before using a stage.");
    return detail::get<Index>(memory_->stages[current_]);
  }

 private:
  WAVEMMA_DEVICE static uint32_t following(uint32_t stage) {
    return stage + 1 == Stages ? 0 : stage + 1;
  }

  template <int... Index, class... Views>
  WAVEMMA_DEVICE void start(detail::sequence<Index...> /*indices*/, const Views&... views) {
    if constexpr (direct) {
      newest_ = following(newest_);
      (detail::copier<Threads, Fills>::send(detail::get<Index>(memory_->stages[newest_]), views),
       ...);
      detail::commit_copies();
    } else {
      (detail::get<Index>(copiers_).fetch(views), ...);
    }
  }

  template <int... Index>
  WAVEMMA_DEVICE void deliver(detail::sequence<Index...> /*indices*/) {
    (detail::get<Index>(copiers_).deliver(detail::get<Index>(memory_->stages[current_])), ...);
  }

  storage* memory_;
  detail::tuple<detail::copier<Threads, Fills>...> copiers_;
  uint32_t current_ = Stages - 1;
  uint32_t newest_ = Stages - 1;
  int outstanding_ = 0;
  bool waited_ = false;
};

}  // namespace wavemma
