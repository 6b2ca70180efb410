// Writes one layout to memory. Coordinates are memory's: columns are adjacent.
#pragma once

#include <wavemma/fragment/memory.hpp>
#include <wavemma/fragment/runs.hpp>
#include <wavemma/numeric/packing.hpp>

namespace wavemma::detail {

/// Whether a run's neighbouring bytes have the same place in different words.
template <class Access, class Stored, class T>
inline constexpr bool transposes_bytes =
    !this_target().is_nvidia() && sizeof(T) == 1 && format_of<Stored> == format_of<T> &&
    Access::width >= 4 && Access::slot(0, 1) % 4 == 0;

template <class Access, class Stored, class T, int Count>
WAVEMMA_DEVICE auto take_run(const array<T, Count>& values, int j) {
  array<unsigned_of<sizeof(Stored)>, Access::width> run;
  if constexpr (moves_whole<Access, Stored, T> && sizeof(T) == 2 && Access::width > 1) {
    array<T, Access::width> part;
    copy_bytes<sizeof(part)>(&part, &values[Access::slot(j, 0)]);
    return detail::as_words<array<uint32_t, Access::width / 2>>(part.items);
  } else if constexpr (moves_whole<Access, Stored, T>) {
    copy_bytes<sizeof(run)>(&run, &values[Access::slot(j, 0)]);
    return run;
  } else if constexpr (!this_target().is_nvidia() && format_of<Stored> == format_of<T> &&
                       sizeof(T) == 2 && Access::width > 1) {
    // Left to itself, clang takes five instructions for two words.
    const auto words = detail::bit_cast<array<uint32_t, Count / 2>>(values);
    const auto half = [&](int i) WAVEMMA_LAMBDA {
      return half_of_word{words[Access::slot(j, i) / 2], Access::slot(j, i) % 2 != 0};
    };
    array<uint32_t, Access::width / 2> pairs;
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width / 2; ++i) pairs[i] = pair_up(half(2 * i), half((2 * i) + 1));
    return pairs;
  } else if constexpr (transposes_bytes<Access, Stored, T>) {
    // Each zip serves two words, so four words take eight instructions.
    const auto words = detail::bit_cast<array<uint32_t, Count / 4>>(values);
    const auto two = [&](int i) WAVEMMA_LAMBDA {
      const int slot = Access::slot(j, i);
      return half_of_word{
          zip_bytes(words[slot / 4], words[Access::slot(j, i + 1) / 4], slot % 4 >= 2),
          slot % 2 != 0};
    };
    array<uint32_t, Access::width / 4> fours;
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width / 4; ++i) fours[i] = pair_up(two(4 * i), two((4 * i) + 2));
    return fours;
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < Access::width; ++i) {
      run[i] = detail::bit_cast<unsigned_of<sizeof(Stored)>>(
          wavemma::convert<Stored>(values[Access::slot(j, i)]));
    }
    return run;
  }
}

template <class T>
WAVEMMA_DEVICE void add_atomically(T* to, T value) {
  if constexpr (is_same<T, float> || is_same<T, double> || is_same<T, int32_t> ||
                is_same<T, uint32_t>) {
    atomic_add(to, value);
  } else {
    using bits = unsigned_of<sizeof(T)>;
    atomic_update(reinterpret_cast<bits*>(to), [=](bits old) WAVEMMA_LAMBDA {
      return detail::bit_cast<bits>(wavemma::convert<T>(detail::value_of(detail::bit_cast<T>(old)) +
                                                        detail::value_of(value)));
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
      add_atomically(to, detail::bit_cast<stored>(run));
    } else if constexpr (Memory::is_tile) {
      detail::write_aligned(to, run);
    } else {
      detail::write_run(to, run);
    }
  };
  for_each_run<Access, Edge>(
      thread, limit,
      [&](int j, coord lane, coord offset) WAVEMMA_LAMBDA {
        write(memory.at(lane, offset), detail::take_run<Access, stored>(values, j), j);
      },
      [&](int j, coord lane, coord offset, int count) WAVEMMA_LAMBDA {
        const auto run = detail::bit_cast<array<unsigned_of<sizeof(stored)>, Access::width>>(
            detail::take_run<Access, stored>(values, j));
        WAVEMMA_UNROLL
        for (int i = 0; i < Access::width; ++i) {
          if (i < count) write(memory.at(lane, offset) + i, run[i], single_access(j, i));
        }
      });
}

/// `write_runs` from a base. At an edge it needs no branch for each run, nor an address of 64 bits.
template <class Access, edge Edge, class T, int Count, class Memory>
WAVEMMA_DEVICE void write_based_runs(const array<T, Count>& values, const Memory& memory,
                                     int thread, reach limit) {
  using stored = typename Memory::element;
  using bits = unsigned_of<sizeof(stored)>;
  const coord lane = Access::lanes::at(thread);
  const auto write_if = [&](bool wanted, coord at, const auto& run,
                            int instruction) WAVEMMA_LAMBDA {
    if (wanted) check::touch(memory.at(at, {}), sizeof(run), instruction, check::access::write);
    memory.write_if(wanted, at, run);
  };
  unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
    const coord offset = Access::offsets::at(j);
    const auto run = detail::take_run<Access, stored>(values, j);
    if constexpr (Edge == edge::none) {
      check::touch(memory.at(lane, offset), sizeof(run), j, check::access::write);
      memory.write(lane, offset, run);
    } else {
      write_if(limit.inside(lane + offset) >= Access::width, lane + offset, run, j);
    }
  });
  if constexpr (Edge == edge::any && Access::width > 1) {
    if (limit.size.col % Access::width == 0) return;
    unrolled<Access::offsets::size>([&](int j) WAVEMMA_LAMBDA {
      const coord at = lane + Access::offsets::at(j);
      const int inside = limit.inside(at);
      const auto run =
          detail::bit_cast<array<bits, Access::width>>(detail::take_run<Access, stored>(values, j));
      unrolled<Access::width - 1>([&](int i) WAVEMMA_LAMBDA {
        write_if(i < inside && inside < Access::width, at + coord{0, i}, run[i],
                 single_access(j, i));
      });
    });
  }
}

/// Writes by the best means that the memory has.
template <class Access, edge Edge, check::access Kind, class Values, class Memory>
WAVEMMA_DEVICE void write_part(const Values& values, const Memory& memory, int thread,
                               reach limit) {
  constexpr bool pays = Edge == edge::any || (Access::spans_rows && !adds_addresses_at_once);
  if constexpr (Memory::can_be_based && Kind != check::access::atomic && pays) {
    if (memory.is_global() && (Edge == edge::any || !memory.is_near(Access::last_offset()))) {
      write_based_runs<Access, Edge>(values, memory.based(), thread, limit);
      return;
    }
  }
  write_runs<Access, Edge, Kind>(values, memory, thread, limit);
}

/// Writes the part of `Layout` that lies in a Height x Width matrix, and within `limit`.
template <class Layout, int Height, int Width, check::access Kind, class T, int Count, class Memory,
          class Limit>
WAVEMMA_DEVICE void write_matrix(const array<T, Count>& values, const Memory& given, int thread,
                                 Limit limit) {
  using plan = conditional<Kind == check::access::atomic, access<Layout, 1>,
                           widest_access<Layout, typename Memory::element>>;
  const Memory memory = given.template reaching<Height, Width>(within<Height, Width>(limit));
  if ((thread & coordinates<Layout>::copies) != 0) return;
  with_edge<Layout, Height, Width, plan::width>(
      memory, limit, [&](auto cut, reach part) WAVEMMA_LAMBDA {
        write_part<plan, decltype(cut)::value, Kind>(values, memory, thread, part);
      });
}

}  // namespace wavemma::detail
