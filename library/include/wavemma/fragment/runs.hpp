// Cuts a layout into runs, each one lane's part in one memory instruction, and stops them at the
// matrix's edges. Coordinates are memory's: columns are adjacent.
#pragma once

#include <wavemma/fragment/memory.hpp>
#include <wavemma/layout/access.hpp>

namespace wavemma::detail {

/// The access plan of `Layout`: with plain accesses of `Width` elements, or if `Width` is 0 with
/// the dealing load of `Rank` for elements of `Bits` bits.
template <class Layout, int Width, int Bits = 0, int Rank = 0>
struct access {
  static constexpr layout deal = Width != 0 ? plain_access(Width, Layout::value.lane.size())
                                            : dealing_load_of(this_target(), Bits, Rank).deal;
  static constexpr access_plan plan = plan_access(Layout::value, deal);
  static constexpr int width = deal.element.size();
  /// Whether a run's elements are neighbours in the registers too.
  static constexpr bool in_order = slice(plan.slots, 0, log2_of(width)) == rows(1, width);
  static constexpr bool spans_rows = plan.offsets(plan.offsets.size() - 1).row != 0;
  WAVEMMA_INDEX_MAP(lanes, plan.lanes);
  WAVEMMA_INDEX_MAP(offsets, plan.offsets);
  WAVEMMA_INDEX_MAP(slots, plan.slots);

  WAVEMMA_CONSTEXPR static coord last_offset() { return offsets::at(offsets::size - 1); }

  /// The lane's element that is number `i` of run `j`.
  WAVEMMA_CONSTEXPR static int slot(int j, int i) { return slots::row((j * width) + i); }
};

template <class Layout, class T>
struct widest_run : constant<adjacent_elements(Layout::value, 16 / sizeof(T))> {};

template <class Layout, class T>
using widest_access = access<Layout, widest_run<Layout, T>::value>;

/// The rank of the best dealing load that suits the layout and beats a plain one, or -1.
WAVEMMA_CONSTEXPR int best_dealing_load(const layout& l, int bits) {
  for (int rank = 0; l.lane.size() == lane_count; ++rank) {
    const dealing_load load = dealing_load_of(this_target(), bits, rank);
    if (load.op == dealing_load::opcode::none) break;
    if (load.deal.element.size() > adjacent_elements(l, 128 / bits) &&
        plan_access(l, load.deal).possible) {
      return rank;
    }
  }
  return -1;
}

template <class Layout, int Bits>
struct dealing_choice {
  static constexpr int rank = best_dealing_load(Layout::value, Bits);
  static constexpr bool from_shared =
      dealing_load_of(this_target(), Bits, greater(rank, 0)).from_shared;
  static constexpr int alignment = dealing_load_of(this_target(), Bits, greater(rank, 0)).alignment;
};

/// Element `i` of a run is instruction number this, apart from all whole runs.
WAVEMMA_CONSTEXPR int single_access(int run, int i) { return -1 - (16 * run) - i; }

// A run that stays as it is moves in one piece: compilers do not always see that taking registers
// apart and putting them together again changes nothing.
template <class Access, class Stored, class T>
inline constexpr bool moves_whole = Access::in_order && format_of<Stored> == format_of<T>;

/// How runs may lie outside the matrix.
enum class edge : uint8_t { none, whole_runs, any };

template <edge Edge>
struct edge_is {
  static constexpr edge value = Edge;
};

/// What may be accessed: a part of the matrix, and in whole runs only if they are aligned.
struct reach {
  coord size;
  bool aligned = true;

  /// How many elements from `at` on, along its row, are inside; perhaps less than 0.
  [[nodiscard]] WAVEMMA_CONSTEXPR int inside(coord at) const {
    return at.row < size.row ? size.col - at.col : 0;
  }
};

/// Calls `whole(j, lane, offset)` for each run j that can be accessed at once, and otherwise
/// `part(j, lane, offset, n)`, where the first n elements can be, one by one.
template <class Access, edge Edge, class Whole, class Part>
WAVEMMA_DEVICE void for_each_run(int thread, [[maybe_unused]] reach limit, Whole whole,
                                 [[maybe_unused]] Part part) {
  const coord lane = Access::lanes::at(thread);
  unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const coord offset = Access::offsets::at(j);
    if constexpr (Edge != edge::none) {
      const int inside = limit.inside(lane + offset);
      if (inside < Access::width || !limit.aligned) {
        part(j, lane, offset, Edge == edge::any && Access::width > 1 ? inside : 0);
        return;
      }
    }
    whole(j, lane, offset);
  });
}

/// The part of a Height x Width matrix that the limit leaves.
template <int Height, int Width>
WAVEMMA_DEVICE coord within(coord limit) {
  return {clamp(limit.row, 0, Height), clamp(limit.col, 0, Width)};
}
template <int Height, int Width>
WAVEMMA_DEVICE coord within(unbounded /*limit*/) {
  return {Height, Width};
}

inline constexpr bool needs_alignment = this_target().needs_alignment();
inline constexpr bool adds_addresses_at_once = this_target().adds_addresses_at_once();

/// Calls `go(edge_is<...>, reach)` for a Height x Width matrix in `Layout`, cut down by `limit`.
/// An aligned tile that nothing cuts takes a path with no tests in it.
template <class Layout, int Height, int Width, int Run, class Memory, class Limit, class Go>
WAVEMMA_DEVICE void with_edge([[maybe_unused]] const Memory& memory, [[maybe_unused]] Limit limit,
                              Go go) {
  constexpr bool may_be_misaligned = needs_alignment && Run > 1 && Memory::alignment < 16;
  if constexpr (is_same<Limit, coord> || may_be_misaligned) {
    const reach part{within<Height, Width>(limit),
                     !may_be_misaligned || memory.aligned(Run * sizeof(typename Memory::element))};
    if (part.size != coord{Height, Width} || !part.aligned) {
      go(edge_is<edge::any>{}, part);
      return;
    }
  }
  constexpr bool padded =
      coordinates<Layout>::height > Height || coordinates<Layout>::width > Width;
  go(edge_is<!padded ? edge::none : (Width % Run == 0 ? edge::whole_runs : edge::any)>{},
     reach{{Height, Width}});
}

}  // namespace wavemma::detail
