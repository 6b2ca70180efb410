// Moves one layout between memory and registers. Coordinates are memory's: columns are adjacent.
#pragma once

#include <wavemma/fragment/memory.hpp>
#include <wavemma/layout/access.hpp>
#include <wavemma/numeric/packing.hpp>
#include <wavemma/target/back_end.hpp>

namespace wavemma::detail {

/// How much of a layout may lie outside the matrix.
enum class edge : uint8_t { none, whole_runs, any };

/// The access plan of `Layout` for elements of `Bits` bits: with plain accesses of `Width`
/// elements, or if `Width` is 0 with the dealing load of `Rank`.
template <class Layout, int Width, int Bits = 0, int Rank = 0>
struct access {
  static constexpr layout deal = Width != 0 ? plain_access(Width, Layout::value.lane.size())
                                            : dealing_load_of(this_target(), Bits, Rank).deal;
  static constexpr access_plan plan = plan_access(Layout::value, deal);
  static constexpr int width = deal.element.size();
  WAVEMMA_INDEX_MAP(lanes, plan.lanes);
  WAVEMMA_INDEX_MAP(offsets, plan.offsets);
  WAVEMMA_INDEX_MAP(slots, plan.slots);
};

template <class Layout, class T>
struct widest_run : constant<adjacent_elements(Layout::value, 16 / sizeof(T))> {};

/// The rank of the best dealing load that suits the layout, or -1.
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

/// How many elements from `at` on, along its row, are within `limit`; perhaps less than 0.
WAVEMMA_CONSTEXPR int elements_inside(coord at, coord limit) {
  return at.row < limit.row ? limit.col - at.col : 0;
}

/// Calls `whole(j, lane, offset)` for each run j that lies within `limit`, and otherwise
/// `part(j, lane, offset, n)`, where the first n elements do.
template <class Access, edge Edge, class Whole, class Part>
WAVEMMA_DEVICE void for_each_run(int thread, [[maybe_unused]] coord limit, Whole whole,
                                 [[maybe_unused]] Part part) {
  const coord lane = Access::lanes::at(thread);
  unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const coord offset = Access::offsets::at(j);
    if constexpr (Edge != edge::none) {
      const int inside = elements_inside(lane + offset, limit);
      if (inside < Access::width) {
        part(j, lane, offset, Edge == edge::any && Access::width > 1 ? inside : 0);
        return;
      }
    }
    whole(j, lane, offset);
  });
}

/// Element `i` of a run is instruction number this, apart from all whole runs.
WAVEMMA_CONSTEXPR int single_access(int run, int i) { return -1 - (16 * run) - i; }

/// The first `count` elements at `from`, and zeros. This is run number `j`.
template <int Width, class T>
WAVEMMA_DEVICE auto read_part(const T* from, int count, int j) {
  using bits = unsigned_of<sizeof(T)>;
  array<bits, Width> run{};
  WAVEMMA_UNROLL
  for (int i = 0; i < Width; ++i) {
    if (i >= count) continue;
    check::touch(from + i, sizeof(T), single_access(j, i), check::access::read);
    run[i] = read_run<bits>(from + i);
  }
  return run;
}

template <class Access, class Stored, class T, int Count, class Run>
WAVEMMA_DEVICE void place_run(array<T, Count>& values, int j, const Run& run) {
  WAVEMMA_UNROLL
  for (int i = 0; i < Access::width; ++i) {
    values[Access::slots::row((j * Access::width) + i)] = convert<T>(bit_cast<Stored>(run[i]));
  }
}

template <class Access, edge Edge, class T, int Count, class Memory>
WAVEMMA_DEVICE void read_runs(array<T, Count>& values, const Memory& memory, int thread,
                              coord limit) {
  using stored = typename Memory::element;
  using run = array<unsigned_of<sizeof(stored)>, Access::width>;
  for_each_run<Access, Edge>(
      thread, limit,
      [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
        const stored* from = memory.at(lane, offset);
        check::touch(from, sizeof(run), j, check::access::read);
        place_run<Access, stored>(values, j, read_run<run>(from));
      },
      [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
        place_run<Access, stored>(values, j,
                                  read_part<Access::width>(memory.at(lane, offset), count, j));
      });
}

template <class Layout, int Rank, class T, int Count, class Memory>
WAVEMMA_DEVICE void read_dealt_runs(array<T, Count>& values, const Memory& memory, int thread) {
  using stored = typename Memory::element;
  using bits = unsigned_of<sizeof(stored)>;
  using plan = access<Layout, 0, 8 * sizeof(stored), Rank>;
  const coord lane = plan::lanes::at(thread);
  unrolled<plan::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const stored* from = memory.at(lane, plan::offsets::at(j));
    // The last lanes of a short ldmatrix only repeat addresses.
    constexpr int bytes = dealing_choice<Layout, 8 * sizeof(stored)>::alignment == 8 ? 8 : 16;
    if (thread * bytes < lane_count * plan::width * static_cast<int>(sizeof(stored))) {
      check::touch(from, bytes, j, check::access::read);
    }
    place_run<plan, stored>(values, j, read_dealt<bits, Rank, plan::width>(from));
  });
}

template <class T>
WAVEMMA_DEVICE void add_atomically(T* to, T value) {
  if constexpr (is_same<T, float> || is_same<T, double> || is_same<T, int32_t> ||
                is_same<T, uint32_t>) {
    atomic_add(to, value);
  } else {
    using bits = unsigned_of<sizeof(T)>;
    atomic_update(reinterpret_cast<bits*>(to), [=](bits old) WAVEMMA_LAMBDA {
      return bit_cast<bits>(convert<T>(value_of(bit_cast<T>(old)) + value_of(value)));
    });
  }
}

template <class Access, edge Edge, check::access Kind, class T, int Count, class Memory>
WAVEMMA_DEVICE void write_runs(const array<T, Count>& values, const Memory& memory, int thread,
                               coord limit) {
  using stored = typename Memory::element;
  const auto gather = [&](int j) WAVEMMA_LAMBDA {
    array<stored, Access::width> run;
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) {
      run[i] = convert<stored>(values[Access::slots::row((j * Access::width) + i)]);
    }
    return run;
  };
  for_each_run<Access, Edge>(
      thread, limit,
      [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
        stored* to = memory.at(lane, offset);
        check::touch(to, Access::width * sizeof(stored), j, Kind);
        if constexpr (Kind == check::access::atomic) {
          add_atomically(to, gather(j)[0]);
        } else {
          write_run(to, gather(j));
        }
      },
      [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
        const auto run = gather(j);
        WAVEMMA_UNROLL
        for (int i = 0; i < Access::width; ++i) {
          if (i >= count) continue;
          stored* to = memory.at(lane, offset) + i;
          check::touch(to, sizeof(stored), single_access(j, i), Kind);
          write_run(to, run[i]);
        }
      });
}

/// Calls `go(constant<width>)` with the widest run that the layout and the address allow.
template <class Layout, class Memory, class Go>
WAVEMMA_DEVICE void with_widest_run([[maybe_unused]] const Memory& memory, Go go) {
  constexpr int width = widest_run<Layout, typename Memory::element>::value;
  if constexpr (constant<this_target().needs_alignment()>::value && width > 1 &&
                Memory::alignment < 16) {
    if (!memory.aligned(width * sizeof(typename Memory::element))) {
      go(constant<1>{});
      return;
    }
  }
  go(constant<width>{});
}

/// Calls `go(constant<edge>, limit)` for a matrix of Height x Width, cut down by `given` bounds.
/// Tiles that the bounds do not cut take a path with no tests in it.
template <class Layout, int Height, int Width, class T, class Limit, class Go>
WAVEMMA_DEVICE void with_edge([[maybe_unused]] Limit given, Go go) {
  if constexpr (is_same<Limit, coord>) {
    if (given.row < Height || given.col < Width) {
      go(constant<static_cast<int>(edge::any)>{}, given);
      return;
    }
  }
  constexpr bool padded =
      coordinates<Layout>::height > Height || coordinates<Layout>::width > Width;
  constexpr edge fixed = !padded                                     ? edge::none
                         : Width % widest_run<Layout, T>::value == 0 ? edge::whole_runs
                                                                     : edge::any;
  go(constant<static_cast<int>(fixed)>{}, coord{Height, Width});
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

/// Reads a Height x Width matrix into `Layout`, with zeros outside it. `limit` is `unbounded`, or
/// a `coord` from `within`.
template <class Layout, int Height, int Width, class T, int Count, class Memory, class Limit>
WAVEMMA_DEVICE void read_matrix(array<T, Count>& values, const Memory& memory, int thread,
                                Limit limit) {
  using stored = typename Memory::element;
  with_edge<Layout, Height, Width, stored>(limit, [&](auto cut, coord size) WAVEMMA_LAMBDA {
    constexpr auto kind = static_cast<edge>(decltype(cut)::value);
    using dealing = dealing_choice<Layout, 8 * sizeof(stored)>;
    if constexpr (kind == edge::none && dealing::rank >= 0) {
      if ((dealing::from_shared ? memory.is_shared() : memory.is_global()) &&
          memory.aligned(dealing::alignment)) {
        read_dealt_runs<Layout, dealing::rank>(values, memory, thread);
        return;
      }
    }
    with_widest_run<Layout>(memory, [&](auto width) WAVEMMA_LAMBDA {
      read_runs<access<Layout, decltype(width)::value>, kind>(values, memory, thread, size);
    });
  });
}

template <class Layout, int Height, int Width, check::access Kind, class T, int Count, class Memory,
          class Limit>
WAVEMMA_DEVICE void write_matrix(const array<T, Count>& values, const Memory& memory, int thread,
                                 Limit limit) {
  if ((thread & coordinates<Layout>::copies) != 0) return;
  with_edge<Layout, Height, Width, typename Memory::element>(
      limit, [&](auto cut, coord size) WAVEMMA_LAMBDA {
        constexpr auto kind = static_cast<edge>(decltype(cut)::value);
        if constexpr (Kind == check::access::atomic) {
          write_runs<access<Layout, 1>, kind, Kind>(values, memory, thread, size);
        } else {
          with_widest_run<Layout>(memory, [&](auto width) WAVEMMA_LAMBDA {
            write_runs<access<Layout, decltype(width)::value>, kind, Kind>(values, memory, thread,
                                                                           size);
          });
        }
      });
}

}  // namespace wavemma::detail
