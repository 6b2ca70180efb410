// A matrix in shared memory, swizzled so that fragments and copies use all the banks at once.
//
// It is cut into panels at most 128 bytes wide. Within one, some bits of an offset flip others:
// that moves whole 16-byte chunks, so accesses stay wide, and needs no padding.
#pragma once

#include <wavemma/fragment/load_store.hpp>
#include <wavemma/target/memory_rules.hpp>

namespace wavemma {
namespace detail {

/// Where each element of a Height x Width tile is, with columns adjacent.
template <int Height, int Width, int Size, bool Swizzled>
struct tile_addresses {
  static constexpr int height = Height;
  static constexpr int width = Width;
  static constexpr uint32_t pitch = Swizzled ? lesser(lowest_bit(Width * Size), 128) : Width * Size;
  static constexpr uint32_t panel_bytes = Height * pitch;
  static constexpr uint32_t pattern = Swizzled ? swizzle_of(this_target(), pitch) : 0;
  /// The bits that the swizzle can flip.
  static constexpr uint32_t flipped = Swizzled ? 0x70 : 0;

  /// The bits of an offset that are flipped by those `distance` above them.
  WAVEMMA_CONSTEXPR static uint32_t flipped_from(int distance) {
    uint32_t bits = 0;
    for (int chunk_bit = 0; chunk_bit < 3; ++chunk_bit) {
      const int digit = chunk_bit + distance - 3;
      if (digit >= 0 && digit < 8) bits |= (pattern >> (4 * digit) & 1U << chunk_bit) << 4;
    }
    return bits;
  }

  template <int... Distance>
  WAVEMMA_CONSTEXPR static uint32_t swizzled(uint32_t offset, sequence<Distance...> /*all*/) {
    return (offset ^ ... ^ (offset >> Distance & constant<flipped_from(Distance)>::value));
  }

  /// The offset within the panel. It is linear under exclusive or.
  WAVEMMA_CONSTEXPR static uint32_t in_panel(coord at) {
    return swizzled(
        (static_cast<uint32_t>(at.row) * pitch) + (static_cast<uint32_t>(at.col) * Size % pitch),
        make_sequence<11>{});
  }
  WAVEMMA_CONSTEXPR static uint32_t panel(coord at) {
    return static_cast<uint32_t>(at.col) * Size / pitch * panel_bytes;
  }

  /// The element at an offset in the tile. The swizzle is its own inverse.
  WAVEMMA_CONSTEXPR static coord coord_at(uint32_t offset) {
    const uint32_t plain_offset = swizzled(offset % panel_bytes, make_sequence<11>{});
    return {static_cast<int>(plain_offset / pitch),
            static_cast<int>(((offset / panel_bytes * pitch) + (plain_offset % pitch)) / Size)};
  }
};

/// A tile from `origin` on, as the transfers want it. `Disjoint` says that the origin, a lane's
/// coordinate and an offset have no bits in common, so that only the flipped bits of the offset
/// need an instruction: the rest is a constant in the access.
template <class T, class Addresses, bool Disjoint>
struct tile_memory {
  using element = plain<T>;
  static constexpr int alignment = 16;
  static constexpr bool can_be_based = false;
  static constexpr bool is_tile = true;
  T* data;
  coord origin;

  [[nodiscard]] WAVEMMA_DEVICE bool aligned(uint32_t /*bytes*/) const { return true; }
  template <int Height, int Width>
  [[nodiscard]] WAVEMMA_DEVICE tile_memory reaching(coord /*size*/) const {
    return *this;
  }
  [[nodiscard]] WAVEMMA_DEVICE bool is_shared() const { return true; }
  [[nodiscard]] WAVEMMA_DEVICE bool is_global() const { return false; }

  [[nodiscard]] WAVEMMA_DEVICE T* at(coord lane, coord offset) const {
    using byte = conditional<is_const<T>, const char, char>;
    constexpr uint32_t flipped = Addresses::flipped;
    const auto added = [](coord part) WAVEMMA_LAMBDA {
      return Addresses::panel(part) + (Addresses::in_panel(part) & ~flipped);
    };
    auto* const bytes = reinterpret_cast<byte*>(data);
    if constexpr (Disjoint) {
      const uint32_t flips = (Addresses::in_panel(origin) ^ Addresses::in_panel(offset)) & flipped;
      const uint32_t own = (Addresses::panel(lane) + Addresses::in_panel(lane)) ^ flips;
      return reinterpret_cast<T*>(bytes + added(origin) + own + added(offset));
    } else {
      const coord sum = origin + lane + offset;
      return reinterpret_cast<T*>(bytes + Addresses::panel(sum) + Addresses::in_panel(sum));
    }
  }

  template <class Run>
  [[nodiscard]] WAVEMMA_DEVICE Run read(coord lane, coord offset) const {
    return detail::read_aligned<Run>(at(lane, offset));
  }

  [[nodiscard]] WAVEMMA_DEVICE check::matrix describe(coord size) const {
    check::inside_tile(origin, size, {Addresses::height, Addresses::width});
    constexpr int count = Addresses::height * Addresses::width;
    return {data, 0, {1, count}, 8 * sizeof(T), alignment, origin, true};
  }
};

namespace exposed {
/// Block (row, col) of a tile, counted in whatever fragment it is loaded into or stored from.
template <class Tile>
struct tile_block {
  Tile* tile;
  coord index;
};
}  // namespace exposed

WAVEMMA_CONSTEXPR bool is_power_of_two(int value) { return value == lowest_bit(value); }

struct tile_access {
  template <class Tile>
  WAVEMMA_DEVICE static auto* data(Tile& tile) {
    using element = typename Tile::element_type;
    return reinterpret_cast<conditional<is_const<Tile>, const element, element>*>(&tile.bytes_[0]);
  }

  template <class Tile>
  using addresses = typename Tile::addresses;

  template <bool Disjoint = true, class Tile>
  WAVEMMA_DEVICE static auto memory(Tile& tile, coord origin = {}) {
    using element =
        conditional<is_const<Tile>, const typename Tile::element_type, typename Tile::element_type>;
    return tile_memory<element, addresses<Tile>, Disjoint>{data(tile), origin};
  }
};

template <class Tile>
inline constexpr bool by_cols = is_same<typename Tile::layout_type, col_major>;

template <class Traits, class Tile>
WAVEMMA_CONSTEXPR bool check_block() {
  constexpr int bytes =
      oriented<Traits, by_cols<Tile>>::width * sizeof(typename Tile::element_type);
  constexpr int fault = Traits::packed                                                      ? 1
                        : Traits::height > Tile::num_rows || Traits::width > Tile::num_cols ? 2
                        : bytes % 16 != 0 && !is_power_of_two(bytes)                        ? 3
                                                                                            : 0;
  static_assert(fault != 1,
                "shared_tile: fragments of fewer than 8 bits need a plain shared array. Only those "
                "of 4 bits load from a tile, of uint8_t with K adjacent.");
  static_assert(fault != 2,
                "shared_tile: the fragment is larger than the tile. Make the tile larger.");
  static_assert(
      fault != 3,
      "shared_tile: the fragment's rows (columns, in a col_major tile) must be a multiple "
      "of 16 bytes long. Round its shape up.");
  if constexpr (fault == 0) {
    return check_pointee<Traits, typename Tile::element_type>();
  } else {
    return false;
  }
}

template <class Traits, class Tile>
WAVEMMA_DEVICE auto memory_of(tile_block<Tile> block) {
  const coord origin{block.index.row * Traits::height, block.index.col * Traits::width};
  constexpr bool disjoint = is_power_of_two(Traits::height) && is_power_of_two(Traits::width);
  return tile_access::memory<disjoint>(*block.tile, by_cols<Tile> ? transposed(origin) : origin);
}

/// Whether a tile's bytes are pairs of an operand's 4-bit elements.
template <class Traits, class Tile>
inline constexpr bool is_packed_in =
    Traits::bits == 4 && !Traits::padded && is_power_of_two(Traits::height) &&
    is_power_of_two(Traits::width) && is_same<typename Tile::element_type, uint8_t> &&
    by_cols<Tile> == is_same<typename Traits::use, matrix_b>;

template <class Fragment, class Tile>
WAVEMMA_DEVICE void load_packed(Fragment& frag, tile_block<Tile> block) {
  using traits = traits_of<Fragment>;
  using view = oriented<traits, by_cols<Tile>>;
  using transfer = packed_transfer_for<traits, by_cols<Tile>, const uint8_t, 16>;
  const coord index = by_cols<Tile> ? transposed(block.index) : block.index;
  const auto memory =
      tile_access::memory(*block.tile, {index.row * view::height, index.col * view::width / 2});
  typename transfer::bytes bytes;
  check::begin(memory.describe({view::height, view::width / 2}), check::access::read);
  detail::read_matrix<byte_layout<typename view::order, 4, transfer::run>, view::height,
                      view::width / 2>(bytes, memory, lane_index(), unbounded{});
  check::end();
  copy_bytes<traits::bytes>(frag.x, &bytes);
  check::filled(frag.x, traits::bytes);
}

}  // namespace detail

/// A Rows x Cols matrix to declare `__shared__`. `Layout` says which elements are adjacent.
/// Its order in memory is private: reach it through `block`, `operator()` and copies. Leave
/// `Swizzled` as it is.
template <class T, int Rows, int Cols, class Layout = row_major, bool Swizzled = true>
class shared_tile {
  static constexpr bool by_cols = detail::is_same<Layout, col_major>;
  static_assert(
      detail::format_of<T> != detail::format::none && !detail::is_packed(detail::format_of<T>) &&
          detail::is_order<Layout> && Rows > 0 && Cols > 0 &&
          (by_cols ? Rows : Cols) * sizeof(T) % 16 == 0 && Rows * Cols * sizeof(T) % 256 == 0,
      "shared_tile: use an element type of 8 bits or more, row_major or col_major, rows "
      "(columns, if col_major) of a multiple of 16 bytes, and a multiple of 256 bytes in all.");
  using addresses =
      detail::tile_addresses<by_cols ? Cols : Rows, by_cols ? Rows : Cols, sizeof(T), Swizzled>;
  friend detail::tile_access;

 public:
  using element_type = T;                ///< `T`.
  using layout_type = Layout;            ///< `Layout`.
  static constexpr int num_rows = Rows;  ///< `Rows`.
  static constexpr int num_cols = Cols;  ///< `Cols`.

  /// For `load_matrix_sync` and `store_matrix_sync`: the block that is `row` fragments down and
  /// `col` fragments across.
  [[nodiscard]] WAVEMMA_DEVICE detail::tile_block<shared_tile> block(int row, int col) {
    return {this, {row, col}};
  }
  /// The same, to load from.
  [[nodiscard]] WAVEMMA_DEVICE detail::tile_block<const shared_tile> block(int row, int col) const {
    return {this, {row, col}};
  }

  /// The same memory as the transposed tile.
  [[nodiscard]] WAVEMMA_DEVICE const auto& transposed() const {
    using flipped =
        shared_tile<T, Cols, Rows, detail::conditional<by_cols, row_major, col_major>, Swizzled>;
    return *reinterpret_cast<const flipped*>(this);
  }

  /// One element.
  WAVEMMA_DEVICE T& operator()(int row, int col) { return element(*this, row, col); }
  /// One element, to read.
  WAVEMMA_DEVICE const T& operator()(int row, int col) const { return element(*this, row, col); }

 private:
  template <class Self>
  WAVEMMA_DEVICE static auto& element(Self& self, int row, int col) {
    return *detail::tile_access::memory(self).at(
        by_cols ? detail::coord{col, row} : detail::coord{row, col}, {});
  }

  // TMA swizzles by address, in a pattern that repeats every 8 rows.
  alignas(detail::needs_alignment ? (Swizzled ? 8 * addresses::pitch : 128)
                                  : 16) unsigned char bytes_[sizeof(T) * Rows * Cols];
};

namespace detail {

/// For TMA to fill, and for loads that take one row at a time and so need no swizzle. Their
/// addresses are then cheaper, and it may have fewer than 8 rows. TMA takes 64 to 256 `Cols`.
template <class T, int Rows, int Cols>
using word_tile = shared_tile<T, Rows, Cols, row_major, false>;

}  // namespace detail

/// Loads a block of a shared tile, converting its elements if the types differ. Every lane of the
/// wave calls this together.
template <class Fragment, class Tile, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(
    Fragment& frag, detail::tile_block<Tile> block,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  if constexpr (detail::is_packed_in<traits, Tile>) {
    const detail::check::call call("load_matrix_sync", site);
    detail::load_packed(frag, block);
  } else if constexpr (detail::check_block<traits, Tile>()) {
    const detail::check::call call("load_matrix_sync", site);
    detail::load_from<detail::by_cols<Tile>>(frag, detail::memory_of<traits>(block),
                                             detail::unbounded{});
  }
}

/// Stores to a block of a shared tile. Every lane of the wave calls this together.
template <class Tile, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(
    detail::tile_block<Tile> block, const Fragment& frag,
    [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  using traits = detail::traits_of<Fragment>;
  if constexpr (detail::check_block<traits, Tile>()) {
    const detail::check::call call("store_matrix_sync", site);
    detail::store_to<detail::by_cols<Tile>, detail::check::access::write>(
        detail::memory_of<traits>(block), frag, detail::unbounded{});
  }
}

}  // namespace wavemma
