// The three ways in which a pipeline's stages get filled. Each has a `depth`, `push` and `wait`.
#pragma once

#include <wavemma/tile/copier.hpp>

namespace wavemma::detail {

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

/// A place in a ring of stages, with the parity of the laps made. It starts just before the first.
template <int Stages>
struct ring_position {
  uint32_t stage = Stages - 1;
  uint32_t lap = 1;

  WAVEMMA_DEVICE void advance() {
    const bool wraps = stage + 1 == Stages;
    stage = wraps ? 0 : stage + 1;
    lap ^= wraps ? 1 : 0;
  }
};

template <int Stages, bool HasBarriers, class... Fills>
struct stage_memory {
  tuple<typename fill_of<Fills>::tile...> stages[Stages];
};
template <int Stages, class... Fills>
struct stage_memory<Stages, true, Fills...> : stage_memory<Stages, false, Fills...> {
  phase_barrier full[Stages];
  phase_barrier empty[Stages];
};

/// Through registers, which hold one push.
template <int Threads, int Stages, class Indices, class... Fills>
class staged_feed;
template <int Threads, int Stages, int... Index, class... Fills>
class staged_feed<Threads, Stages, sequence<Index...>, Fills...> {
 public:
  static constexpr int depth = 1;

  template <class Memory>
  WAVEMMA_DEVICE explicit staged_feed(Memory& /*memory*/) {}

  template <class Memory>
  WAVEMMA_DEVICE void push(Memory& /*memory*/, const typename fill_of<Fills>::argument&... from) {
    (get<Index>(copiers_).fetch(from), ...);
  }

  template <class Memory>
  WAVEMMA_DEVICE void wait(Memory& memory, ring_position<Stages> current, int /*outstanding*/,
                           call_site site) {
    if constexpr (Stages == 1) workgroup_barrier(site);
    (get<Index>(copiers_).deliver(get<Index>(memory.stages[current.stage]), site), ...);
    workgroup_barrier(site);
  }

 private:
  tuple<copier<Threads, Fills>...> copiers_;
};

/// By each thread's own copies, straight to the stages that are not being read.
template <int Threads, int Stages, class Indices, class... Fills>
class direct_feed;
template <int Threads, int Stages, int... Index, class... Fills>
class direct_feed<Threads, Stages, sequence<Index...>, Fills...> {
 public:
  // AMD has no groups of copies to wait for, only all of them.
  static constexpr int depth = this_target().is_nvidia() ? Stages - 1 : 1;

  template <class Memory>
  WAVEMMA_DEVICE explicit direct_feed(Memory& /*memory*/) {}

  template <class Memory>
  WAVEMMA_DEVICE void push(Memory& memory, const typename fill_of<Fills>::argument&... from) {
    newest_.advance();
    (copier<Threads, Fills>::send(get<Index>(memory.stages[newest_.stage]), from), ...);
    commit_copies();
  }

  template <class Memory>
  WAVEMMA_DEVICE void wait(Memory& /*memory*/, ring_position<Stages> /*current*/, int outstanding,
                           call_site site) {
    if (depth == 1 || outstanding == depth) {
      wait_for_copies<depth - 1>();
    } else {
      wait_for_copies<0>();
    }
    workgroup_barrier(site);
  }

 private:
  ring_position<Stages> newest_;
};

/// By the copy engine. Waves do not wait for each other, only for a stage to be full; thread 0
/// also waits for one to be empty before it has it refilled.
///
/// A group multiply may go on reading a stage while the next is current, so a stage is given up one
/// `wait` late, and the push that needs it is held back until then.
template <int Threads, int Stages, class Indices, class... Fills>
class bulk_feed;
template <int Threads, int Stages, int... Index, class... Fills>
class bulk_feed<Threads, Stages, sequence<Index...>, Fills...> {
  using memory_type = stage_memory<Stages, true, Fills...>;
  static constexpr bool shared_in_cluster = ((fill_of<Fills>::sharers > 1) || ...);

 public:
  static constexpr int depth = Stages - 1;

  WAVEMMA_DEVICE explicit bulk_feed(memory_type& memory) {
    if (thread_index() < Stages) {
      set_up(memory.full[thread_index()], 1);
      set_up(memory.empty[thread_index()], Threads / lane_count * readers());
    }
    cluster_barrier();
  }
  bulk_feed(const bulk_feed&) = delete;
  bulk_feed(bulk_feed&&) = delete;
  bulk_feed& operator=(const bulk_feed&) = delete;
  bulk_feed& operator=(bulk_feed&&) = delete;
  // The others may still be arriving at this workgroup's barriers.
  WAVEMMA_DEVICE ~bulk_feed() {
    if constexpr (shared_in_cluster) cluster_barrier();
  }

  WAVEMMA_DEVICE void push(memory_type& memory, const typename fill_of<Fills>::argument&... from) {
    check::team(Threads);
    flush(memory);
    ((get<Index>(held_) = from), ...);
    holding_ = true;
  }

  WAVEMMA_DEVICE void wait(memory_type& memory, ring_position<Stages> current, int /*outstanding*/,
                           call_site site) {
    if (multiplied_) {
      wait_for_group_mma<1>();
    } else {
      wait_for_group_mma<0>();
    }
    multiplied_ = false;
    wave_barrier(site);
    if (waits_ == 2 && lane_index() < readers()) {
      arrive(memory.empty[current.stage + (current.stage < 2 ? Stages : 0) - 2],
             shared_in_cluster ? lane_index() : cluster_rank());
    }
    waits_ = lesser(waits_ + 1, 2);
    flush(memory);
    wait_for_phase(memory.full[current.stage], current.lap);
    wave_barrier(site);
  }

  /// The last group multiply to be committed reads the current stage.
  WAVEMMA_DEVICE void note_multiply() { multiplied_ = true; }

 private:
  WAVEMMA_DEVICE static int readers() { return shared_in_cluster ? cluster_size() : 1; }

  WAVEMMA_DEVICE void flush(memory_type& memory) {
    if (!holding_) return;
    holding_ = false;
    newest_.advance();
    if (thread_index() != 0) return;
    constexpr int bytes = (0 + ... +
                           (fill_of<Fills>::tile::num_rows * fill_of<Fills>::tile::num_cols *
                            sizeof(typename fill_of<Fills>::tile::element_type)));
    phase_barrier& full = memory.full[newest_.stage];
    wait_for_phase(memory.empty[newest_.stage], newest_.lap ^ 1U);
    arrive_expecting(full, bytes);
    (fill_of<Fills>::fetch(get<Index>(memory.stages[newest_.stage]), get<Index>(held_), full), ...);
  }

  tuple<typename fill_of<Fills>::argument...> held_{};
  ring_position<Stages> newest_;
  int waits_ = 0;
  bool holding_ = false;
  bool multiplied_ = false;
};

}  // namespace wavemma::detail
