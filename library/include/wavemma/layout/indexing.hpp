// Carries layouts into device code. Looping over a constexpr layout there would put it on the
// stack under nvcc, so each digit becomes a term whose numbers are template constants. The same
// code then serves a lane number, known at run time, and an element number in an unrolled loop.
#pragma once

#include <wavemma/layout/layout.hpp>

namespace wavemma::detail {

/// The same map in fewer digits, so that neighbouring bits cost one shift and mask.
WAVEMMA_CONSTEXPR digits merged(const digits& all) {
  digits result;
  for (int i = 0; i < all.count; ++i) {
    const int last = result.count - 1;
    if (last >= 0 && result[last].step * result[last].extent == all[i].step) {
      result[last].extent *= all[i].extent;
    } else {
      result.push(all[i]);
    }
  }
  return result;
}

template <uint32_t Weight, uint32_t Extent, int Row, int Col>
struct term {
  static constexpr uint32_t weight = Weight;
  static constexpr uint32_t extent = Extent;
  static constexpr int row = Row;
  static constexpr int col = Col;
};

template <class... Terms>
struct index_map {
  static constexpr int size = (1 * ... * Terms::extent);

  WAVEMMA_CONSTEXPR static int row([[maybe_unused]] uint32_t index) {
    return (0 + ... + (static_cast<int>(index / Terms::weight % Terms::extent) * Terms::row));
  }
  WAVEMMA_CONSTEXPR static int col([[maybe_unused]] uint32_t index) {
    return (0 + ... + (static_cast<int>(index / Terms::weight % Terms::extent) * Terms::col));
  }
  WAVEMMA_CONSTEXPR static coord at(uint32_t index) { return {row(index), col(index)}; }
};

template <const digits& Digits, class = make_sequence<Digits.count>>
struct map_for;
template <const digits& Digits, int... I>
struct map_for<Digits, sequence<I...>>
    : type_is<index_map<term<Digits.weight(I), Digits.items[I].extent, Digits.items[I].step.row,
                             Digits.items[I].step.col>...>> {};

/// Declares `name` as the index_map of a constant expression of type `digits`.
#define WAVEMMA_INDEX_MAP(name, ...)                           \
  static constexpr digits name##_digits = merged(__VA_ARGS__); \
  using name = typename map_for<name##_digits>::type

/// From indices to coordinates. A layout travels as a class whose `value` it is.
template <class Layout>
struct coordinates {
  WAVEMMA_INDEX_MAP(element, Layout::value.element);
  WAVEMMA_INDEX_MAP(lane, Layout::value.lane);
  static constexpr int height = extents(Layout::value).row;
  static constexpr int width = extents(Layout::value).col;
  static constexpr int copies = copy_bits(Layout::value.lane);
};

/// From coordinates to the lane that owns each, and its element.
template <class Layout>
struct owners {
  WAVEMMA_INDEX_MAP(by_row, invert(Layout::value, {1, 0}));
  WAVEMMA_INDEX_MAP(by_col, invert(Layout::value, {0, 1}));

  WAVEMMA_CONSTEXPR static bool covers(coord c) {
    return c.row < by_row::size && c.col < by_col::size;
  }
  WAVEMMA_CONSTEXPR static int lane(coord c) { return by_row::row(c.row) + by_col::row(c.col); }
  WAVEMMA_CONSTEXPR static int element(coord c) { return by_row::col(c.row) + by_col::col(c.col); }
};

template <class Layout>
struct transposed_layout {
  static constexpr layout value = transposed(Layout::value);
};

template <class Layout, bool Transpose>
using transposed_if = conditional<Transpose, transposed_layout<Layout>, Layout>;

}  // namespace wavemma::detail
