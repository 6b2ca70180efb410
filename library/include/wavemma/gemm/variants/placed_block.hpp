// A fragment's place in a shared tile, with each lane's addresses worked out beforehand. nvcc
// would work them out again at each use, which a kernel of a few microseconds cannot hide.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// The same word, from a shuffle. nvcc then keeps it in a register, and does not compute it again.
WAVEMMA_DEVICE uint32_t worked_out(uint32_t word) { return shuffle_word(word, lane_index(), 0); }

/// Each access may be some whole fragments further on, if that is a multiple of the swizzle's
/// period: 8 rows of memory, and a panel.
template <class Fragment, class Tile>
class placed_block {
  using traits = traits_of<Fragment>;
  using view = oriented<traits, by_cols<Tile>>;
  using element = typename Tile::element_type;
  using addresses = tile_access::addresses<Tile>;
  using runs = widest_access<typename view::order, element>;
  using run = run_for<runs, element, typename traits::values>;

 public:
  /// `index` is as for the tile's `block`.
  WAVEMMA_DEVICE explicit placed_block(coord index) {
    const coord own = start_of(index) + runs::lanes::at(lane_index());
    detail::unrolled<runs::offsets::size>([&](int i) WAVEMMA_LAMBDA {
      const coord at = runs::offsets::at(i);
      offsets_[i] = leader_of(i) == i ? worked_out(offset_of(own + at)) - offset_of(whole_of(at))
                                      : offsets_[leader_of(i)];
    });
  }

  template <int Down = 0, int Across = 0>
  WAVEMMA_DEVICE void load(Fragment& frag, const Tile& tile) const {
    typename traits::values values;
    for_each_run<Down, Across>(tile, check::access::read, [&](int i, auto* from) WAVEMMA_LAMBDA {
      detail::place_run<runs, element>(values, i, detail::read_aligned<run>(from));
    });
    copy_bytes<traits::bytes>(frag.x, &values);
    check::filled(frag.x, traits::bytes);
  }

  WAVEMMA_DEVICE void store(Tile& tile, const Fragment& frag) const {
    for_each_run<0, 0>(tile, check::access::write, [&](int i, auto* to) WAVEMMA_LAMBDA {
      detail::write_aligned(to, detail::take_run<runs, element>(detail::values_of(frag), i));
    });
  }

 private:
  WAVEMMA_CONSTEXPR static coord start_of(coord index) {
    const coord at{index.row * traits::height, index.col * traits::width};
    return by_cols<Tile> ? transposed(at) : at;
  }
  WAVEMMA_CONSTEXPR static uint32_t offset_of(coord at) {
    return addresses::panel(at) + addresses::in_panel(at);
  }
  /// The part of a distance that is whole periods, and so the same in bytes from anywhere.
  WAVEMMA_CONSTEXPR static coord whole_of(coord at) {
    constexpr int cols = addresses::pitch / sizeof(element);
    return {at.row / 8 * 8, at.col / cols * cols};
  }
  /// The first run that is whole periods away from run `i`.
  WAVEMMA_CONSTEXPR static int leader_of(int i) {
    const auto rest = [](coord at) { return offset_of(at) - offset_of(whole_of(at)); };
    int first = 0;
    while (rest(runs::offsets::at(first)) != rest(runs::offsets::at(i))) ++first;
    return first;
  }

  template <int Down, int Across, class Memory, class Use>
  WAVEMMA_DEVICE void for_each_run(Memory& tile, check::access kind, Use use) const {
    constexpr coord shift = start_of({Down, Across});
    static_assert(offset_of(shift) == offset_of(whole_of(shift)));
    const check::call call("a placed block's transfer", call_site::here());
    check::begin(tile_access::memory(tile).describe({}), kind);
    auto* const bytes =
        reinterpret_cast<conditional<is_const<Memory>, const char, char>*>(tile_access::data(tile));
    detail::unrolled<runs::offsets::size>([&](int i) WAVEMMA_LAMBDA {
      auto* const place = bytes + offsets_[i] + offset_of(shift + whole_of(runs::offsets::at(i)));
      check::touch(place, sizeof(run), i, kind);
      use(i, place);
    });
    check::end();
  }

  array<uint32_t, runs::offsets::size> offsets_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
