// Whether batches of matrices share a byte. It is exact, so blocks of one matrix may interleave.
#pragma once

#include <wavemma/tile/matrix_batch.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace wavemma::detail {

/// Runs of `length` bytes at first + i * line_step + j * batch_step + k * group_step. All are below
/// 2^60.
struct footprint {
  wide_int first, length, lines, line_step, batches, batch_step, groups = 1, group_step = 0;
};

template <class T, class Layout>
footprint footprint_of(const matrix_batch<T, Layout>& matrices, int count) {
  const coord size = detail::size_in_memory(matrices.view);
  const auto bytes = [](size_t elements) {
    return static_cast<wide_int>(elements) * int{sizeof(T)};
  };
  // Some systems keep a tag in a pointer's top byte.
  return {static_cast<wide_int>(reinterpret_cast<size_t>(matrices.view.data) << 8U >> 8U),
          bytes(size.col),
          size.row,
          bytes(matrices.view.ld),
          count,
          bytes(matrices.stride)};
}

/// Searches for whole multiples of a few steps whose sum lies in a range.
class sum_search {
 public:
  struct term {
    wide_int step, least, most;
  };

  explicit sum_search(const std::array<term, 6>& terms) : terms_(terms) {
    std::sort(terms_.begin(), terms_.end(), [](term x, term y) { return x.step > y.step; });
    for (size_t i = 1; i < terms_.size(); ++i) {
      if (terms_[i].step != terms_[i - 1].step) continue;
      terms_[i].least += terms_[i - 1].least;
      terms_[i].most += terms_[i - 1].most;
      terms_[i - 1] = {};
    }
  }

  /// Also true if it has to give up, which takes strides that no real layout has.
  // NOLINTNEXTLINE(misc-no-recursion): six deep.
  bool reaches(wide_int low, wide_int high, size_t index = 0) {
    if (index == terms_.size()) return low <= 0 && high >= 0;
    const term own = terms_[index];
    if (own.step == 0) return reaches(low, high, index + 1);
    wide_int from = low;
    wide_int to = high;
    for (size_t i = index + 1; i < terms_.size(); ++i) {
      from -= terms_[i].most * terms_[i].step;
      to -= terms_[i].least * terms_[i].step;
    }
    const auto floor_of = [&](wide_int x) { return (x / own.step) - (x % own.step < 0 ? 1 : 0); };
    const wide_int last = lesser(own.most, floor_of(to));
    for (wide_int x = greater(own.least, -floor_of(-from)); x <= last; ++x) {
      if (--tries_ < 0 || reaches(low - (x * own.step), high - (x * own.step), index + 1))
        return true;
    }
    return false;
  }

 private:
  std::array<term, 6> terms_;
  int tries_ = 1 << 24;
};

inline bool overlap(const footprint& x, const footprint& y) {
  const auto end_of = [](const footprint& f) {
    return f.first + ((f.lines - 1) * f.line_step) + ((f.batches - 1) * f.batch_step) +
           ((f.groups - 1) * f.group_step) + f.length;
  };
  if (lesser(lesser(x.length, x.lines), lesser(y.length, y.lines)) == 0) return false;
  if (end_of(x) <= y.first || end_of(y) <= x.first) return false;
  const wide_int apart = y.first - x.first;
  return sum_search({{{x.line_step, 0, x.lines - 1},
                      {x.batch_step, 0, x.batches - 1},
                      {x.group_step, 0, x.groups - 1},
                      {y.group_step, 1 - y.groups, 0},
                      {y.line_step, 1 - y.lines, 0},
                      {y.batch_step, 1 - y.batches, 0}}})
      .reaches(apart - x.length + 1, apart + y.length - 1);
}

/// Whether two of its runs overlap.
inline bool overlaps_itself(footprint x) {
  for (const auto& [count, step] :
       {std::pair{&footprint::groups, x.group_step}, std::pair{&footprint::batches, x.batch_step},
        std::pair{&footprint::lines, x.line_step}}) {
    footprint rest = x;
    rest.first += step;
    --(rest.*count);
    x.*count = 1;
    if (rest.*count > 0 && overlap(x, rest)) return true;
  }
  return false;
}

}  // namespace wavemma::detail
