// The two ways in which a pipeline's stages get filled. Each has a `depth`, `push` and `wait`.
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
    stage = is_power_of_two(Stages) ? (stage + 1) % Stages : (wraps ? 0 : stage + 1);
    lap ^= wraps ? 1 : 0;
  }
};

template <int Stages, class... Fills>
struct stage_memory {
  tuple<typename fill_of<Fills>::tile...> stages[Stages];
};

/// Through registers, which hold one push.
template <int Threads, int Stages, class Indices, class... Fills>
class staged_feed;
template <int Threads, int Stages, int... Index, class... Fills>
class staged_feed<Threads, Stages, sequence<Index...>, Fills...> {
 public:
  static constexpr int depth = 1;

  template <class Memory>
  WAVEMMA_DEVICE void push(Memory& /*memory*/, const typename fill_of<Fills>::argument&... from) {
    (get<Index>(copiers_).fetch(from), ...);
  }

  template <class Memory>
  WAVEMMA_DEVICE void wait(Memory& memory, ring_position<Stages> current, int /*outstanding*/,
                           call_site site) {
    if constexpr (Stages == 1) workgroup_barrier(site);
    (get<Index>(copiers_).deliver(get<Index>(memory.stages[current.stage])), ...);
    if ((get<Index>(copiers_).is_ragged() || ...)) {
      workgroup_barrier(site);
      (get<Index>(copiers_).mend(get<Index>(memory.stages[current.stage])), ...);
    }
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

}  // namespace wavemma::detail
