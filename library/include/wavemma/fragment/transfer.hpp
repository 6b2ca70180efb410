// Moves one layout between memory and registers. Coordinates are memory's: columns are adjacent.
#pragma once

#include <wavemma/fragment/memory.hpp>
#include <wavemma/fragment/runs.hpp>
#include <wavemma/numeric/packing.hpp>

namespace wavemma::detail {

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

// A run that stays as it is moves in one piece: compilers do not always see that taking registers
// apart and putting them together again changes nothing.
template <class Access, class Stored, class T>
inline constexpr bool moves_whole = Access::in_order && format_of<Stored> == format_of<T>;

template <class Access, class Stored, class T, int Count, class Run>
WAVEMMA_DEVICE void place_run(array<T, Count>& values, int j, const Run& run) {
  if constexpr (moves_whole<Access, Stored, T>) {
    copy_bytes<sizeof(Run)>(&values[Access::slot(j, 0)], &run);
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) {
      values[Access::slot(j, i)] = convert<T>(bit_cast<Stored>(run[i]));
    }
  }
}

/// Values to be replaced, as each run arrives, by `combine` of the old one and the one read.
template <class Values, class Combine>
struct combining {
  Values& values;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members): never assigned.
  Combine combine;
  /// Among branches, clang otherwise keeps all that was read until the end, and spills it.
  bool at_once;
};

template <class Access, class Stored, class Values, class Combine, class Run>
WAVEMMA_DEVICE void place_run(const combining<Values, Combine>& into, int j, const Run& run) {
  WAVEMMA_UNROLL
  for (int i = 0; i < Access::width; ++i) {
    auto& value = into.values[Access::slot(j, i)];
    using type = plain<decltype(value)>;
    value = convert<type>(into.combine(value, convert<type>(bit_cast<Stored>(run[i]))));
    if (into.at_once) pin(value);
  }
}

template <class Access, class Stored, class T, int Count>
WAVEMMA_DEVICE auto take_run(const array<T, Count>& values, int j) {
  array<unsigned_of<sizeof(Stored)>, Access::width> run;
  if constexpr (moves_whole<Access, Stored, T>) {
    copy_bytes<sizeof(run)>(&run, &values[Access::slot(j, 0)]);
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) {
      run[i] = bit_cast<unsigned_of<sizeof(Stored)>>(convert<Stored>(values[Access::slot(j, i)]));
    }
  }
  return run;
}

// Bytes that move whole are read as words: clang returns an array of bytes one to a register, and
// then fails to put them together again.
template <class Access, class Stored, class Values>
inline constexpr bool reads_words = false;
template <class Access, class Stored, class T, int Count>
inline constexpr bool reads_words<Access, Stored, array<T, Count>> =
    sizeof(T) == 1 && Access::width >= 4 && moves_whole<Access, Stored, T>;

template <class Access, edge Edge, class Values, class Memory>
WAVEMMA_DEVICE void read_runs(Values& values, const Memory& memory, int thread, reach limit) {
  using stored = typename Memory::element;
  using unit =
      conditional<reads_words<Access, stored, Values>, uint32_t, unsigned_of<sizeof(stored)>>;
  using run = array<unit, Access::width * sizeof(stored) / sizeof(unit)>;
  for_each_run<Access, Edge>(
      thread, limit,
      [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
        check::touch(memory.at(lane, offset), sizeof(run), j, check::access::read);
        place_run<Access, stored>(values, j, memory.template read<run>(lane, offset));
      },
      [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
        place_run<Access, stored>(values, j,
                                  read_part<Access::width>(memory.at(lane, offset), count, j));
      });
}

template <class Layout, int Rank, class Values, class Memory>
WAVEMMA_DEVICE void read_dealt_runs(Values& values, const Memory& memory, int thread) {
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

/// Reads a layout that lies wholly within the matrix, by the best means that the memory has.
template <class Layout, class Values, class Memory>
WAVEMMA_DEVICE void read_interior(Values& values, const Memory& memory, int thread) {
  using stored = typename Memory::element;
  using dealing = dealing_choice<Layout, 8 * sizeof(stored)>;
  using plan = widest_access<Layout, stored>;
  if constexpr (dealing::rank >= 0) {
    if ((dealing::from_shared ? memory.is_shared() : memory.is_global()) &&
        memory.aligned(dealing::alignment)) {
      read_dealt_runs<Layout, dealing::rank>(values, memory, thread);
      return;
    }
  }
  if constexpr (Memory::can_be_based && plan::spans_rows) {
    if (memory.is_global() && !memory.is_near(plan::offsets::at(plan::offsets::size - 1))) {
      read_runs<plan, edge::none>(values, memory.based(), thread, {});
      return;
    }
  }
  read_runs<plan, edge::none>(values, memory, thread, {});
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
                               reach limit) {
  using stored = typename Memory::element;
  const auto write = [](stored* to, const auto& run, int instruction) WAVEMMA_LAMBDA {
    check::touch(to, sizeof(run), instruction, Kind);
    if constexpr (Kind == check::access::atomic) {
      add_atomically(to, bit_cast<stored>(run));
    } else {
      write_run(to, run);
    }
  };
  for_each_run<Access, Edge>(
      thread, limit,
      [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
        write(memory.at(lane, offset), take_run<Access, stored>(values, j), j);
      },
      [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
        const auto run = take_run<Access, stored>(values, j);
        WAVEMMA_UNROLL
        for (int i = 0; i < Access::width; ++i) {
          if (i < count) write(memory.at(lane, offset) + i, run[i], single_access(j, i));
        }
      });
}

/// Reads a Height x Width matrix into `Layout`, with zeros outside it. `limit` is `unbounded`, or
/// a `coord` from `within`.
template <class Layout, int Height, int Width, class Values, class Memory, class Limit>
WAVEMMA_DEVICE void read_matrix(Values& values, const Memory& memory, int thread, Limit limit) {
  using plan = widest_access<Layout, typename Memory::element>;
  with_edge<Layout, Height, Width, plan::width>(
      memory, limit, [&](auto cut, reach part) WAVEMMA_LAMBDA {
        if constexpr (decltype(cut)::value == edge::none) {
          read_interior<Layout>(values, memory, thread);
        } else {
          read_runs<plan, decltype(cut)::value>(values, memory, thread, part);
        }
      });
}

template <class Layout, int Height, int Width, check::access Kind, class T, int Count, class Memory,
          class Limit>
WAVEMMA_DEVICE void write_matrix(const array<T, Count>& values, const Memory& memory, int thread,
                                 Limit limit) {
  using plan = conditional<Kind == check::access::atomic, access<Layout, 1>,
                           widest_access<Layout, typename Memory::element>>;
  if ((thread & coordinates<Layout>::copies) != 0) return;
  with_edge<Layout, Height, Width, plan::width>(
      memory, limit, [&](auto cut, reach part) WAVEMMA_LAMBDA {
        write_runs<plan, decltype(cut)::value, Kind>(values, memory, thread, part);
      });
}

}  // namespace wavemma::detail
