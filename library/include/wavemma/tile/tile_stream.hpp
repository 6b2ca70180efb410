// A pipeline that fills itself. The kernel says what to load and what to do with it, in two
// functions, and the target decides who runs the first: on sm_90a, extra waves that drive the copy
// engine, so that the others do nothing but multiply; elsewhere the same threads, at each wait.
#pragma once

#include <wavemma/tile/pipeline.hpp>

namespace wavemma {
namespace detail {

/// The stages of a pipeline that is topped up at each wait.
template <class Pipeline, class Feed>
class self_filling_stages {
 public:
  static constexpr bool holds_stages = false;

  WAVEMMA_DEVICE self_filling_stages(typename Pipeline::storage& memory, Feed& feed, call_site site)
      : pipe_(memory), feed_(&feed), site_(site) {
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < Pipeline::depth; ++i) top_up();
  }

  WAVEMMA_DEVICE void wait(call_site site = call_site::here()) {
    pipe_.wait(site);
    top_up();
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(call_site site = call_site::here()) const {
    return pipe_.template tile<Index>(site);
  }

 private:
  WAVEMMA_DEVICE void top_up() {
    WAVEMMA_INLINED (*feed_)([this](const auto&... from)
                                 WAVEMMA_LAMBDA { pipe_.push(from..., site_); });
  }

  Pipeline pipe_;
  Feed* feed_;
  call_site site_;
};

template <class Tiles, int Stages>
struct bulk_memory : Tiles {
  phase_barrier full[Stages];
  /// Every wave of every workgroup that shares the stage arrives here when it is done with it.
  phase_barrier empty[Stages];
};

/// Stages that the copy engine fills. Waves wait only for those, never for each other.
template <class Memory, int Stages>
class bulk_stages {
 public:
  static constexpr bool holds_stages = true;

  /// `readers` workgroups from `first_reader` on hear when a stage is given up.
  WAVEMMA_DEVICE bulk_stages(Memory& memory, int first_reader, int readers)
      : memory_(&at_kept_address(memory)),
        first_empty_(
            lane_index() < readers ? address_in(memory.empty[0], first_reader + lane_index()) : 0) {
  }

  WAVEMMA_DEVICE void wait(call_site site = call_site::here()) {
    const check::call call("tile_stream's wait", site);
    release(site);
    current_.advance();
    wait_for_phase(memory_->full[current_.stage], current_.lap);
    holding_ = true;
  }

  template <int Index>
  [[nodiscard]] WAVEMMA_DEVICE const auto& tile(call_site site = call_site::here()) const {
    const check::call call("tile_stream's tile", site);
    check::require(holding_, "gives a stage before its wait", "Call wait() before using a stage.");
    return get<Index>(memory_->stages[current_.stage]);
  }

  /// For a multiply that goes on in the background: takes over the duty to give up the stage. Gives
  /// the barrier that this lane must then arrive at, or 0.
  WAVEMMA_DEVICE barrier_address hand_over() {
    holding_ = false;
    return first_empty_ == 0 ? 0
                             : first_empty_ + (current_.stage * uint32_t{sizeof(phase_barrier)});
  }

 private:
  WAVEMMA_DEVICE void release(call_site site) {
    if (!holding_) return;
    wave_barrier(site);
    if (const barrier_address empty = hand_over(); empty != 0) arrive(empty);
  }

  Memory* memory_;
  ring_position<Stages> current_;
  barrier_address first_empty_;
  bool holding_ = false;
};

}  // namespace detail

/// `Stages` sets of tiles, as in a `pipeline`, for `Threads` working threads. It uses TMA on sm_90a
/// if every fill is a `tile_source` in its tile's layout and `Threads` is a multiple of 128.
template <int Threads, int Stages, class... Fills>
class tile_stream {
  using plain_pipeline = pipeline<Threads, Stages, Fills...>;
  static constexpr bool in_boxes = detail::vendor_has_bulk_units && Stages > 1 &&
                                   Threads % 128 == 0 && Threads < 1024 &&
                                   (detail::fill_of<Fills>::in_boxes && ...);
  static constexpr bool bulk = in_boxes && detail::has_bulk_units;
  static constexpr bool clustered = ((detail::fill_of<Fills>::sharers > 1) || ...);

 public:
  /// The shared memory that it needs. Its size is the same on all of a vendor's targets.
  using storage =
      detail::conditional<in_boxes, detail::bulk_memory<typename plain_pipeline::storage, Stages>,
                          typename plain_pipeline::storage>;

  /// For the kernel's `__launch_bounds__(block_threads, 1)`. It depends on the target.
  static constexpr int block_threads = Threads + (bulk ? 128 : 0);

#if !defined(__HIPCC_RTC__) && !defined(__CUDACC_RTC__)
  /// For host code: the block size to launch such a kernel with, along x.
  template <class... Arguments>
  static int block_size([[maybe_unused]] void (*kernel)(Arguments...)) {
#if defined(WAVEMMA_CUDA)
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernel);  // On an error, so will the launch fail.
    return attributes.maxThreadsPerBlock;
#else
    return block_threads;
#endif
  }
#endif

  /// Every thread of the block calls this, as the last thing in the kernel.
  ///
  /// `feed(push)` calls `push` once, with `pipeline::push`'s arguments, and returns true; or it has
  /// no more steps and returns false, then and whenever it is called again. It may keep state of
  /// its own, but must share none with `work`.
  ///
  /// `work(stages)` runs in the first `Threads` threads. It calls `stages.wait()` once for each
  /// step, and then uses `stages.tile<i>()`. It must not synchronize the workgroup.
  template <class Feed, class Work>
  WAVEMMA_DEVICE static void run(
      storage& memory, Feed feed, Work work,
      [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
    if constexpr (bulk) {
      run_apart(memory, feed, work, site);
    } else {
      detail::self_filling_stages<plain_pipeline, Feed> stages(memory, feed, site);
      WAVEMMA_INLINED work(stages);
    }
  }

 private:
  template <class Feed, class Work>
  WAVEMMA_DEVICE static void run_apart(storage& memory, Feed& feed, Work& work,
                                       detail::call_site site) {
    const int thread = detail::thread_index();
    const int readers = clustered ? detail::cluster_size() : 1;
    {
      const detail::check::call call("tile_stream::run", site);
      detail::check::team(block_threads);
    }
    if (thread < Stages) {
      detail::set_up(memory.full[thread], 1);
      detail::set_up(memory.empty[thread], Threads / detail::lane_count * readers);
    }
    detail::cluster_barrier();
    // With two working groups of four waves, those can use what the third does not need.
    if (detail::uniform_wave_index(site) >= Threads / detail::lane_count) {
      if constexpr (Threads == 256) detail::limit_registers<40>();
      if (thread == Threads) fill(memory, feed, site, detail::make_sequence<sizeof...(Fills)>{});
    } else {
      if constexpr (Threads == 256) detail::claim_registers<232>();
      detail::bulk_stages<storage, Stages> stages(memory, clustered ? 0 : detail::cluster_rank(),
                                                  readers);
      work(stages);
    }
    // The others may still be arriving at this workgroup's barriers.
    if constexpr (clustered) detail::cluster_barrier();
  }

  template <class Feed, int... Index>
  WAVEMMA_DEVICE static void fill(storage& memory, Feed& feed, detail::call_site site,
                                  detail::sequence<Index...> /*tiles*/) {
    const detail::check::call call("tile_stream's push", site);
    constexpr int bytes = (0 + ... + detail::fill_of<Fills>::bytes);
    detail::ring_position<Stages> newest;
    const auto push = [&](const typename detail::fill_of<Fills>::argument&... from) WAVEMMA_LAMBDA {
      newest.advance();
      detail::phase_barrier& full = memory.full[newest.stage];
      detail::wait_for_phase(memory.empty[newest.stage], newest.lap ^ 1U);
      detail::arrive_expecting(full, bytes);
      (detail::fill_of<Fills>::fetch(detail::get<Index>(memory.stages[newest.stage]), from, full),
       ...);
    };
    while (feed(push)) {
    }
  }
};

}  // namespace wavemma
