// Moves elements of fewer than 8 bits. Where K is adjacent and rows are whole bytes, they move as a
// matrix of bytes; otherwise one at a time, and stores are then atomic, as lanes share bytes.
#pragma once

#include <wavemma/fragment/reading.hpp>
#include <wavemma/fragment/writing.hpp>

namespace wavemma::detail {

/// The layout of the bytes, given that the first `Run` elements are adjacent.
template <class Layout, int Bits, int Run>
struct byte_layout {
  WAVEMMA_CONSTEXPR static digits in_bytes(digits all) {
    for (int i = 0; i < all.count; ++i) all[i].step.col = all[i].step.col * Bits / 8;
    return all;
  }
  static constexpr layout value{
      walk({0, 1}, Run* Bits / 8) + in_bytes(slice(Layout::value.element, log2_of(Run))),
      in_bytes(Layout::value.lane)};
};

template <class Layout, int Height, int Width, int Bits, class Byte, int Alignment>
struct packed_transfer {
  using place = coordinates<Layout>;
  static constexpr int count = place::element::size;
  static constexpr int run = Layout::value.element[0].step == coord{0, 1}
                                 ? adjacent_elements(Layout::value, wide_k_run(Bits))
                                 : 1;
  static constexpr bool has_bytes = run > 1 && Width* Bits % 8 == 0;
  using words = array<uint32_t, count * Bits / 32>;
  using bytes = array<uint8_t, count * Bits / 8>;

  Byte* data;
  size_t ldm;
  coord size;

  [[nodiscard]] WAVEMMA_DEVICE check::matrix describe() const {
    return {data, ldm, size, Bits, Alignment == as_accessed ? 1 : Alignment, {}, false};
  }

  template <class Limit>
  [[nodiscard]] WAVEMMA_DEVICE words read(Limit limit) const {
    if constexpr (has_bytes) {
      if (in_whole_bytes()) {
        bytes result;
        read_matrix<byte_layout<Layout, Bits, run>, Height, Width * Bits / 8>(
            result, as_bytes(), lane_index(), as_bytes(limit));
        return detail::bit_cast<words>(result);
      }
    }
    words result{};
    for_each([&](int i, Byte* first, int shift) WAVEMMA_LAMBDA {
      check::touch(first, shift + Bits > 8 ? 2 : 1, i, check::access::read);
      uint32_t code = first[0];
      if (shift + Bits > 8) code |= static_cast<uint32_t>(first[1]) << 8;
      put_bits<Bits>(result.items, i, (code >> shift) & mask);
    });
    return result;
  }

  template <class Limit>
  WAVEMMA_DEVICE void write(const words& values, Limit limit) const {
    if constexpr (has_bytes) {
      if (in_whole_bytes()) {
        write_matrix<byte_layout<Layout, Bits, run>, Height, Width * Bits / 8,
                     check::access::write>(detail::bit_cast<bytes>(values), as_bytes(),
                                           lane_index(), as_bytes(limit));
        return;
      }
    }
    if ((lane_index() & place::copies) != 0) return;
    for_each([&](int i, Byte* first, int shift) WAVEMMA_LAMBDA {
      const uint32_t code = get_bits<Bits>(values.items, i) << shift;
      for (int part = 0; 8 * part < shift + Bits; ++part) {
        check::touch(first + part, 1, i, check::access::atomic);
        atomic_update(first + part, [=](uint8_t old) WAVEMMA_LAMBDA {
          return static_cast<uint8_t>((old & ~(mask << shift >> (8 * part))) | code >> (8 * part));
        });
      }
    });
  }

 private:
  static constexpr uint32_t mask = (1U << Bits) - 1;

  [[nodiscard]] WAVEMMA_DEVICE bool in_whole_bytes() const {
    return static_cast<uint32_t>(ldm | static_cast<uint32_t>(size.col)) * Bits % 8 == 0;
  }
  [[nodiscard]] WAVEMMA_DEVICE strided_memory<Byte, Alignment> as_bytes() const {
    return {data, ldm * Bits / 8};
  }
  WAVEMMA_DEVICE static coord as_bytes(coord limit) { return {limit.row, limit.col * Bits / 8}; }
  WAVEMMA_DEVICE static unbounded as_bytes(unbounded limit) { return limit; }

  /// Calls `visit(i, first byte, first bit)` for each of the lane's elements that is in the matrix.
  template <class Visit>
  WAVEMMA_DEVICE void for_each(Visit visit) const {
    const coord lane = place::lane::at(lane_index());
    unrolled<count>([&](int i) WAVEMMA_LAMBDA {
      const coord at = lane + place::element::at(i);
      const size_t bit = ((static_cast<size_t>(at.row) * ldm) + static_cast<size_t>(at.col)) * Bits;
      if (at.row < size.row && at.col < size.col) {
        visit(i, data + (bit / 8), static_cast<int>(bit % 8) & -lowest_bit(Bits));
      }
    });
  }
};

}  // namespace wavemma::detail
