// A fragment's layout for a target, shape and type that are known only at run time.
#pragma once

#include <wavemma/layout/layout.hpp>
#include <wavemma/numeric/format.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace wavemma::picture {

using detail::coord;
using detail::format;

enum class use : uint8_t { matrix_a, matrix_b, accumulator };
enum class policy : uint8_t { default_k, wide_k, chained_k };

/// A target, and the arguments of `fragment`.
struct subject {
  std::string target;
  use role = use::matrix_a;
  int m = 0;
  int n = 0;
  int k = 0;
  format type = format::none;
  policy k_order = policy::default_k;
};

struct holder {
  int lane = 0;
  int element = 0;
};

class fragment_map {
 public:
  /// Throws if the library has no such fragment.
  explicit fragment_map(subject what);

  /// The matrix's rows and columns, without and with padding.
  [[nodiscard]] coord size() const;
  [[nodiscard]] coord padded_size() const { return extents(order_); }
  /// Which of M, N and K goes down, and which across.
  [[nodiscard]] char row_axis() const { return what_.role == use::matrix_b ? 'K' : 'M'; }
  [[nodiscard]] char col_axis() const { return what_.role == use::matrix_a ? 'K' : 'N'; }

  [[nodiscard]] int lanes() const { return order_.lane.size(); }
  [[nodiscard]] int elements() const { return order_.element.size(); }
  [[nodiscard]] int bits() const { return bits_of(what_.type); }

  [[nodiscard]] coord at(holder h) const { return order_.lane(h.lane) + order_.element(h.element); }
  [[nodiscard]] holder owner(coord c) const;
  [[nodiscard]] bool is_padding(coord c) const;
  /// The lane that `lane` is a copy of, or else itself.
  [[nodiscard]] int original(int lane) const { return lane & ~copy_bits(order_.lane); }

  [[nodiscard]] std::string title() const;
  /// What a picture does not show, a sentence each.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  subject what_;
  detail::layout order_;
  detail::digits by_row_;
  detail::digits by_col_;
};

}  // namespace wavemma::picture
