// A layout says which (row, column) each (lane, element) holds.
//
// An index is read as digits, lowest first, and each digit moves the coordinate by its own step.
// The result of a 16x16 MFMA is
//
//   layout{/*element*/ rows(1, 4), /*lane*/ cols(1, 16) + rows(4, 16)}
//
// so lane 17 = 1 + 16 starts at column 1 of row 4, and its elements go down from there.
//
// Every digit is one bit, except that the top digit of an axis may be odd, as in a tile of 48
// rows. So steps are powers of two, and the parts of a coordinate can be mapped apart and added.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

struct coord {
  int row = 0;
  int col = 0;
};

WAVEMMA_CONSTEXPR coord operator+(coord a, coord b) { return {a.row + b.row, a.col + b.col}; }
WAVEMMA_CONSTEXPR coord operator*(coord a, int n) { return {a.row * n, a.col * n}; }
WAVEMMA_CONSTEXPR bool operator==(coord a, coord b) { return a.row == b.row && a.col == b.col; }
WAVEMMA_CONSTEXPR bool operator!=(coord a, coord b) { return !(a == b); }
WAVEMMA_CONSTEXPR coord transposed(coord c) { return {c.col, c.row}; }

struct digit {
  int extent = 1;
  coord step;
};

/// A map from an index to a coordinate.
struct digits {
  static constexpr int capacity = 16;
  int count = 0;
  digit items[capacity] = {};

  WAVEMMA_CONSTEXPR void push(digit d) { items[count++] = d; }
  WAVEMMA_CONSTEXPR digit& operator[](int i) { return items[i]; }
  WAVEMMA_CONSTEXPR const digit& operator[](int i) const { return items[i]; }

  /// How far the index moves for one unit of digit `i`.
  [[nodiscard]] WAVEMMA_CONSTEXPR int weight(int i) const {
    int product = 1;
    while (i-- > 0) product *= items[i].extent;
    return product;
  }
  [[nodiscard]] WAVEMMA_CONSTEXPR int size() const { return weight(count); }

  /// The digit with this step, or -1.
  [[nodiscard]] WAVEMMA_CONSTEXPR int find(coord step) const {
    for (int i = 0; i < count; ++i) {
      if (items[i].step == step) return i;
    }
    return -1;
  }

  WAVEMMA_CONSTEXPR coord operator()(int index) const {
    coord sum;
    for (int i = 0; i < count; index /= items[i++].extent) {
      sum = sum + items[i].step * (index % items[i].extent);
    }
    return sum;
  }
};

/// Digits that go `extent` steps of `step`.
WAVEMMA_CONSTEXPR digits walk(coord step, int extent) {
  digits result;
  for (; extent > 1 && extent % 2 == 0; extent /= 2, step = step * 2) result.push({2, step});
  if (extent > 1) result.push({extent, step});
  return result;
}

/// The digits that count rows in steps of `first`, below `end`: rows(4, 16) gives 0, 4, 8 and 12.
WAVEMMA_CONSTEXPR digits rows(int first, int end) { return walk({first, 0}, end / first); }
WAVEMMA_CONSTEXPR digits cols(int first, int end) { return walk({0, first}, end / first); }
/// Digits that go nowhere, so that `copies` indices hold the same thing.
WAVEMMA_CONSTEXPR digits repeated(int copies) { return walk({}, copies); }

WAVEMMA_CONSTEXPR digits operator+(digits low, const digits& high) {
  for (int i = 0; i < high.count; ++i) low.push(high[i]);
  return low;
}

WAVEMMA_CONSTEXPR bool operator==(const digits& a, const digits& b) {
  for (int i = 0; i < a.count; ++i) {
    if (a[i].extent != b[i].extent || a[i].step != b[i].step) return false;
  }
  return a.count == b.count;
}

WAVEMMA_CONSTEXPR digits slice(const digits& all, int first, int end = digits::capacity) {
  digits result;
  for (int i = first; i < lesser(end, all.count); ++i) result.push(all[i]);
  return result;
}

WAVEMMA_CONSTEXPR int log2_of(int power) {
  int bits = 0;
  for (; power > 1; power /= 2) ++bits;
  return bits;
}

/// Multiplies row steps by `factor.row` and column steps by `factor.col`.
WAVEMMA_CONSTEXPR digits scaled(digits all, coord factor) {
  for (int i = 0; i < all.count; ++i) {
    all[i].step = {all[i].step.row * factor.row, all[i].step.col * factor.col};
  }
  return all;
}

/// The digits that go somewhere.
WAVEMMA_CONSTEXPR digits moving(const digits& all) {
  digits result;
  for (int i = 0; i < all.count; ++i) {
    if (all[i].step != coord{}) result.push(all[i]);
  }
  return result;
}

/// The bits of the index that go nowhere. An index with none of them set owns what it holds.
WAVEMMA_CONSTEXPR int copy_bits(const digits& all) {
  int bits = 0;
  for (int i = 0; i < all.count; ++i) {
    if (all[i].step == coord{}) bits |= all[i].extent == 2 ? 1 << i : -(1 << i);
  }
  return bits;
}

WAVEMMA_CONSTEXPR digits transposed(digits all) {
  for (int i = 0; i < all.count; ++i) all[i].step = transposed(all[i].step);
  return all;
}

struct layout {
  digits element;
  /// For a layout that several waves share, the index runs on through the waves.
  digits lane;
};

WAVEMMA_CONSTEXPR bool operator==(const layout& a, const layout& b) {
  return a.element == b.element && a.lane == b.lane;
}

WAVEMMA_CONSTEXPR layout transposed(const layout& l) {
  return {transposed(l.element), transposed(l.lane)};
}

/// The rows and columns that a layout covers.
WAVEMMA_CONSTEXPR coord extents(const layout& l) {
  return l.element(l.element.size() - 1) + l.lane(l.lane.size() - 1) + coord{1, 1};
}

/// The inverse of a layout along one axis: maps a row (`unit` = {1, 0}) or a column ({0, 1}) to
/// its share of {lane, element}.
WAVEMMA_CONSTEXPR digits invert(const layout& l, coord unit) {
  digits result;
  for (coord step = unit;; step = step * result[result.count - 1].extent) {
    const int in_lane = l.lane.find(step);
    const int in_element = l.element.find(step);
    if (in_lane >= 0) {
      result.push({l.lane[in_lane].extent, {l.lane.weight(in_lane), 0}});
    } else if (in_element >= 0) {
      result.push({l.element[in_element].extent, {0, l.element.weight(in_element)}});
    } else {
      return result;
    }
  }
}

/// One lane's elements as a small dense matrix: renumbers the rows and the columns that the digits
/// reach as 0, 1, 2..., in the order of the digits.
WAVEMMA_CONSTEXPR layout lane_local(digits element) {
  coord next{1, 1};
  for (int i = 0; i < element.count; ++i) {
    const bool is_row = element[i].step.row != 0;
    element[i].step = is_row ? coord{next.row, 0} : coord{0, next.col};
    (is_row ? next.row : next.col) *= element[i].extent;
  }
  return {element, {}};
}

}  // namespace wavemma::detail
