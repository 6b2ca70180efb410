// A ring that fills itself. The kernel says what to load and what to do with it, in two functions,
// and the target decides who runs the first: on sm_90a an extra thread that drives TMA, so that the
// others do nothing but multiply; elsewhere the working threads, at each wait.
#pragma once

#include <wavemma/target/kernel.hpp>
#include <wavemma/tile/thread_stages.hpp>
#include <wavemma/tile/tma_stages.hpp>

namespace wavemma {
namespace detail {

/// Work that calls `line_up` itself, so that it can get ready while the first copies are under way.
template <class Work>
struct lining_up : Work {};
template <class Work>
inline constexpr bool lines_up = false;
template <class Work>
inline constexpr bool lines_up<lining_up<Work>> = true;

}  // namespace detail

/// `Stages` sets of tiles, as in a `pipeline`, for `Threads` working threads.
template <int Threads, int Stages, class... Fills>
class tile_stream {
  using filler = detail::thread_filler<Threads, Stages, Fills...>;
  static constexpr bool suits_tma =
      Stages > 1 && Threads % 128 == 0 && Threads < 1024 && (detail::can_use_tma<Fills> || ...) &&
      ((detail::can_use_tma<Fills> || (detail::is_listed<Fills> && Threads > 128)) && ...);

 public:
  /// Whether TMA fills it: on sm_90a, if there are two stages or more, `Threads` is a multiple of
  /// 128, and every fill is a `tile_source` in its tile's layout.
  static constexpr bool uses_tma = suits_tma && detail::has_tma;

  /// The shared memory that it needs. Its size is the same on all of a vendor's targets.
  using storage = detail::conditional<suits_tma, detail::tma_memory<Stages, Fills...>,
                                      typename filler::storage>;

  /// For the kernel's `__launch_bounds__(block_threads, 1)`. It depends on the target.
  static constexpr int block_threads =
      Threads +
      (uses_tma ? detail::register_trade<detail::greater(Threads, 128), 1>::extra_threads : 0);

#if !defined(WAVEMMA_RTC)
  /// For host code: the block size to launch such a kernel with, along x.
  template <class... Arguments>
  static int block_size(void (*kernel)(Arguments...)) {
    return detail::launch_bound_of(kernel, block_threads);
  }
#endif

  /// Every thread of the block calls this, as the last thing in the kernel. `PerUnit` is the second
  /// of the kernel's launch bounds: how many workgroups share a CU.
  ///
  /// `feed(push)` calls `push` once, with `pipeline::push`'s arguments, and returns true; or it has
  /// no more steps and returns false, then and whenever it is called again. It may keep state of
  /// its own, but must share none with `work`.
  ///
  /// `work(stages)` runs in the first `Threads` threads. `stages` has a pipeline's calls, but for
  /// `push`. Its `wait` is no barrier: use its `synchronize`, and no other. Its `in_turn(f)` calls
  /// `f`, which starts products, when `Pace` gives this wave the matrix units. After the last step,
  /// all may call its `finish()` for a `last_writer`.
  template <pace Pace = pace::together, int PerUnit = 1, class Feed, class Work>
  WAVEMMA_DEVICE static void run(storage& memory, Feed feed, Work work,
                                 detail::call_site site = detail::call_site::here()) {
    if constexpr (uses_tma) {
      detail::run_with_tma<Threads, PerUnit, Pace>(memory, feed, work, site);
    } else {
      constexpr bool staggered = Pace != pace::together && detail::this_target().can_stagger() &&
                                 Threads == 512 &&
                                 (Pace == pace::staggered ? Stages : filler::depth) > 1 &&
                                 filler::any_direct == filler::all_direct;
      detail::wait_for_earlier_kernels();
      detail::thread_stages<Threads, filler, Feed, staggered ? Pace : pace::together> stages(
          memory, feed, site);
      if constexpr (!detail::lines_up<Work>) stages.line_up(site);
      WAVEMMA_INLINED work(stages);
      stages.release(site);
      stages.end_turn(site);
    }
  }
};

namespace detail {

/// A stream whose stages have an `Aside` where it `uses_tma`. See `with_aside`.
template <int Threads, class Stream, class Aside>
struct stream_with_aside : Stream {
  using storage = with_aside<typename Stream::storage, Aside>;

  template <pace Pace, int PerUnit, class Feed, class Work>
  WAVEMMA_DEVICE static void run(storage& memory, Feed feed, Work work) {
    if constexpr (Stream::uses_tma) {
      detail::run_with_tma<Threads, PerUnit, Pace>(memory, feed, work, call_site::here());
    } else {
      Stream::template run<Pace, PerUnit>(memory, feed, work);
    }
  }
};

}  // namespace detail
}  // namespace wavemma
