// A queue of shared tiles, filled ahead of the work on them.
//
//     for (int i = 0; i < pipe.depth; ++i) push step i, if there is one
//     for (int i = 0; i < steps; ++i) {
//       pipe.wait();
//       push step i + pipe.depth, if there is one
//       work on pipe.tile<0>(), pipe.tile<1>()...
//     }
#pragma once

#include <wavemma/tile/feeds.hpp>

namespace wavemma {
namespace detail {

// Not in the class: after a failed assertion there, clang reports each use of a member too.
template <int Stages, int Tiles>
WAVEMMA_CONSTEXPR auto checked_stages() {
  static_assert(Stages >= 1 && Stages <= 8 && Tiles > 0,
                "pipeline: give it from 1 to 8 stages, and at least one tile.");
  return constant<clamp(Stages, 1, 8)>{};
}

}  // namespace detail

/// `Stages` sets of tiles for a workgroup of `Threads` threads, all of which call
/// `push` and `wait` together. Each of the `Fills` is a `shared_tile`, `filled_from` one, or a
/// `tile_source` for one.
template <int Threads, int Stages, class... Fills>
class pipeline {
  static constexpr int stages = decltype(detail::checked_stages<Stages, sizeof...(Fills)>())::value;

  // With one stage there is no spare tile to copy into, so the data waits in registers.
  static constexpr bool direct =
      Stages > 1 && (detail::copier<Threads, Fills>::can_go_direct && ...);
  using indices = detail::make_sequence<sizeof...(Fills)>;
  using feed = detail::conditional<direct, detail::direct_feed<Threads, stages, indices, Fills...>,
                                   detail::staged_feed<Threads, stages, indices, Fills...>>;

 public:
  /// The shared memory that it needs. Its size is the same on all of a vendor's targets.
  using storage = detail::stage_memory<stages, Fills...>;

  /// How many pushes may be outstanding. It depends on the target.
  static constexpr int depth = feed::depth;

  /// Starts empty. `memory` is shared memory, and needs no initialisation.
  WAVEMMA_DEVICE explicit pipeline(storage& memory) : memory_(&memory) {}

  /// Starts to copy into the next stage, with zeros past the matrices' edges. Takes for each tile a
  /// `matrix_view` of global memory, whose top left is copied, or a `tile_source`'s `from`.
  WAVEMMA_DEVICE void push(const typename detail::fill_of<Fills>::argument&... from,
                           detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::push", site);
    detail::check::require(outstanding_ < depth, "would overwrite a stage that is in use",
                           "Keep at most pipeline::depth pushes ahead of wait().");
    feed_.push(*memory_, from...);
    ++outstanding_;
  }

  /// Makes the oldest push the current stage, and gives up the one before. It is a workgroup
  /// barrier too. Wait for every push.
  WAVEMMA_DEVICE void wait(detail::call_site site = detail::call_site::here()) {
    const detail::check::call call("pipeline::wait", site);
    detail::check::require(outstanding_ > 0, "has no push to wait for",
                           "Call push() once for each wait().");
    current_.advance();
    feed_.wait(*memory_, current_, outstanding_--, site);
    waited_ = true;
  }

  /// Tile `Index` of the current stage, until the next `wait`.
  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(
      detail::call_site site = detail::call_site::here()) const {
    const detail::check::call call("pipeline::tile", site);
    detail::check::require(waited_, "gives a stage before its wait",
                           "Call wait() before using a stage.");
    return detail::get<Index>(memory_->stages[current_.stage]);
  }

 private:
  storage* memory_;
  feed feed_;
  detail::ring_position<stages> current_;
  int outstanding_ = 0;
  bool waited_ = false;
};

/// The launch's dynamic shared memory as a T, such as a pipeline's `storage`, aligned for any tile.
template <class T>
WAVEMMA_DEVICE T& dynamic_shared() {
#if defined(__HIP__) || defined(WAVEMMA_CUDA) || defined(WAVEMMA_MODEL)
  extern __shared__ __attribute__((aligned(1024))) unsigned char wavemma_dynamic_memory[];
#else
  extern unsigned char wavemma_dynamic_memory[];
#endif
  return *reinterpret_cast<T*>(&wavemma_dynamic_memory[0]);
}

}  // namespace wavemma
