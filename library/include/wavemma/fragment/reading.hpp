// Reads one layout from memory. Coordinates are memory's: columns are adjacent.
#pragma once

#include <wavemma/fragment/memory.hpp>
#include <wavemma/fragment/runs.hpp>
#include <wavemma/numeric/packing.hpp>
#include <wavemma/numeric/promotion.hpp>

namespace wavemma::detail {

/// The first `count` elements at `from`, and zeros. This is run number `j`.
template <int Width, class T>
WAVEMMA_DEVICE auto read_part(const T* from, int count, int j) {
  using bits = unsigned_of<sizeof(T)>;
  array<bits, Width> run{};
  WAVEMMA_UNROLL
  for (int i = 0; i < Width; ++i) {
    if (i >= count) continue;
    check::touch(from + i, sizeof(T), single_access(j, i), check::access::read);
    run[i] = detail::read_run<bits>(from + i);
  }
  return run;
}

template <class Access, class Stored, class T, int Count, class Run>
WAVEMMA_DEVICE void place_run(array<T, Count>& values, int j, const Run& run) {
  if constexpr (moves_whole<Access, Stored, T>) {
    copy_bytes<sizeof(Run)>(&values[Access::slot(j, 0)], &run);
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) {
      values[Access::slot(j, i)] = wavemma::convert<T>(detail::bit_cast<Stored>(run[i]));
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
    const auto read = wavemma::convert<common_type<type, Stored>>(detail::bit_cast<Stored>(run[i]));
    value = wavemma::convert<type>(into.combine(value, read));
    if (into.at_once) pin(value);
  }
}

// Bytes that move whole are read as words: the compilers return an array of bytes one to a
// register, and then put them together again late or never.
template <class Access, class Stored, class Values>
inline constexpr bool reads_words = false;
template <class Access, class Stored, class T, int Count>
inline constexpr bool reads_words<Access, Stored, array<T, Count>> =
    sizeof(T) == 1 && Access::width >= 4 && moves_whole<Access, Stored, T>;

template <class Access, class Stored, class Values,
          class Unit = conditional<reads_words<Access, Stored, Values>, uint32_t,
                                   unsigned_of<sizeof(Stored)>>>
using run_for = array<Unit, Access::width * sizeof(Stored) / sizeof(Unit)>;

/// Whether 16-bit neighbours in memory go to different registers, and clang would do that badly.
/// That matters for operands, whose lanes repeat there; an accumulator's halves are used one by
/// one.
/// Pairing needs spare registers, which a larger operand does not leave.
template <class Access, class Stored, class Values>
inline constexpr bool pairs_anew = false;
template <class Access, class Stored, class T, int Count>
inline constexpr bool pairs_anew<Access, Stored, array<T, Count>> =
    this_target().moves_halves() && sizeof(T) == 2 && format_of<Stored> == format_of<T> &&
    Access::width > 1 && Access::slot(0, 1) > 1 &&
    copy_bits(Access::plan.lanes) != 0 && Count <= 64;

template <class Access, class T, int Count, class Memory>
WAVEMMA_DEVICE void read_and_pair(array<T, Count>& values, const Memory& memory, int thread) {
  using run = array<uint32_t, Access::width / 2>;
  array<half_of_word, Count> halves;
  const coord lane = Access::lanes::at(thread);
  unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const coord offset = Access::offsets::at(j);
    check::touch(memory.at(lane, offset), sizeof(run), j, check::access::read);
    const run words = memory.template read<run>(lane, offset);
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) halves[Access::slot(j, i)] = {words[i / 2], i % 2 != 0};
  });
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; i += 2) {
    const uint32_t word = pair_up(halves[i], halves[i + 1]);
    copy_bytes<4>(&values[i], &word);
  }
}

template <class Access, edge Edge, class Values, class Memory>
WAVEMMA_DEVICE void read_runs(Values& values, const Memory& memory, int thread, reach limit) {
  using stored = typename Memory::element;
  if constexpr (Edge == edge::none && pairs_anew<Access, stored, Values>) {
    read_and_pair<Access>(values, memory, thread);
  } else {
    using run = run_for<Access, stored, Values>;
    for_each_run<Access, Edge>(
        thread, limit,
        [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
          check::touch(memory.at(lane, offset), sizeof(run), j, check::access::read);
          detail::place_run<Access, stored>(values, j, memory.template read<run>(lane, offset));
        },
        [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
          detail::place_run<Access, stored>(
              values, j, read_part<Access::width>(memory.at(lane, offset), count, j));
        });
  }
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
    detail::place_run<plan, stored>(values, j,
                                    read_dealt<bits, Rank, run_for<plan, stored, Values>>(from));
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
    if (memory.is_global() && !memory.is_near(plan::last_offset())) {
      read_runs<plan, edge::none>(values, memory.based(), thread, {});
      return;
    }
  }
  read_runs<plan, edge::none>(values, memory, thread, {});
}

/// Reads a Height x Width matrix into `Layout`, with zeros outside it. `limit` is `unbounded`, or
/// a `coord` from `within`.
template <class Layout, int Height, int Width, class Values, class Memory, class Limit>
WAVEMMA_DEVICE void read_matrix(Values& values, const Memory& given, int thread, Limit limit) {
  using plan = widest_access<Layout, typename Memory::element>;
  const Memory memory = given.template reaching<Height, Width>(within<Height, Width>(limit));
  with_edge<Layout, Height, Width, plan::width>(
      memory, limit, [&](auto cut, reach part) WAVEMMA_LAMBDA {
        if constexpr (decltype(cut)::value == edge::none) {
          detail::read_interior<Layout>(values, memory, thread);
        } else {
          read_runs<plan, decltype(cut)::value>(values, memory, thread, part);
        }
      });
}

}  // namespace wavemma::detail
