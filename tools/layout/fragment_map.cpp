#include "fragment_map.hpp"

#include <wavemma/fragment/mma.hpp>

#include <array>
#include <stdexcept>
#include <utility>

namespace wavemma::picture {
namespace {

using std::to_string;

std::string name_of(format f) { return describe(f).name; }
std::string name_of(coord size) { return to_string(size.row) + " x " + to_string(size.col); }
std::string counted(int count, const std::string& noun) {
  return to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

detail::target gpu_of(const subject& s) { return detail::parse_target(s.target.c_str()); }

detail::tiled_product product_of(const subject& s) {
  return tile_product(gpu_of(s), s.m, s.n, s.type == format::f64);
}

/// The value form of `detail::arrangement`.
detail::layout order_of(const subject& s) {
  const detail::tiled_product product = product_of(s);
  if (s.role == use::accumulator) {
    return product.swapped ? transposed(order_of_sums(product)) : order_of_sums(product);
  }
  const auto k_run = s.k_order == policy::wide_k      ? detail::k_run<wide_k>
                     : s.k_order == policy::chained_k ? detail::k_run<chained_k>
                                                      : detail::k_run<default_k>;
  const bool is_a = s.role == use::matrix_a;
  const int depth = k_depth(product, s.k, s.type);
  const detail::layout operand = order_of_operand(product, is_a != product.swapped, depth,
                                                  k_run(gpu_of(s), depth, s.type), granule(s.type));
  return is_a ? operand : transposed(operand);
}

/// An accumulator does not say what is multiplied, so take the usual operands for it.
format operands_of(const subject& s) {
  if (s.role != use::accumulator) return s.type;
  return s.type == format::f32 ? format::f16 : s.type == format::i32 ? format::i8 : s.type;
}

std::string instruction_note(const subject& s) {
  const format given = operands_of(s);
  const format sum = s.role == use::accumulator ? s.type : sum_format(given);
  if (!can_multiply(given, given) || !can_sum(given, sum)) {
    return "No product takes this fragment.";
  }
  const auto& rows = detail::instruction_table<>::rows;
  const detail::tiled_product product = product_of(s);
  const detail::route way = choose_route(
      rows, gpu_of(s), {given, given, sum, product.tile.side, product.first, s.k, false});

  const std::string types = name_of(given) + " x " + name_of(given) + " + " + name_of(sum);
  if (way.row < 0) return types + " uses vector code, and no matrix instruction.";
  return types + " uses " + (gpu_of(s).is_nvidia() ? "mma.sync.aligned." : "") +
         rows[way.row].name + (way.native ? "" : " (emulated)") +
         (product.swapped ? ", with B given first." : ".");
}

}  // namespace

fragment_map::fragment_map(subject what) : what_(std::move(what)) {
  if (size().row * size().col > detail::largest_fragment) {
    throw std::invalid_argument("this fragment is " + name_of(size()) + ", but one has at most " +
                                counted(detail::largest_fragment, "element"));
  }
  if (what_.role == use::accumulator && is_packed(what_.type)) {
    throw std::invalid_argument("an accumulator cannot be " + name_of(what_.type) +
                                ": products of it are summed in " +
                                name_of(sum_format(what_.type)));
  }
  order_ = order_of(what_);
  by_row_ = invert(order_, {1, 0});
  by_col_ = invert(order_, {0, 1});
}

coord fragment_map::size() const {
  return {row_axis() == 'K' ? what_.k : what_.m, col_axis() == 'K' ? what_.k : what_.n};
}

holder fragment_map::owner(coord c) const {
  const auto [lane, element] = by_row_(c.row) + by_col_(c.col);
  return {lane, element};
}

bool fragment_map::is_padding(coord c) const { return c.row >= size().row || c.col >= size().col; }

std::string fragment_map::title() const {
  constexpr std::array uses{"matrix_a", "matrix_b", "accumulator"};
  constexpr std::array policies{"", ", wide_k", ", chained_k"};
  return what_.target + ": " + uses.at(static_cast<size_t>(what_.role)) + " of " +
         to_string(what_.m) + 'x' + to_string(what_.n) + 'x' + to_string(what_.k) + ", " +
         name_of(what_.type) + policies.at(static_cast<size_t>(what_.k_order));
}

std::vector<std::string> fragment_map::notes() const {
  std::vector<std::string> lines{"The matrix is " + name_of(size()) + " (" + row_axis() + " x " +
                                     col_axis() + "). Each of " + to_string(lanes()) +
                                     " lanes holds " + counted(elements(), "element") + ", in " +
                                     counted(elements() * bits() / 32, "register") + " of 32 bits.",
                                 instruction_note(what_)};
  if (padded_size() != size()) {
    lines.push_back("It is padded to " + name_of(padded_size()) +
                    ". Padding loads as zero, and is never stored.");
  }
  if (const int owners = original(lanes() - 1) + 1; owners != lanes()) {
    lines.push_back("Lanes " + to_string(owners) + " to " + to_string(lanes() - 1) +
                    " are copies: lane n holds what lane n % " + to_string(owners) + " does.");
  }
  if (is_packed(what_.type)) {
    lines.push_back("Elements are packed: element i is the " + counted(bits(), "bit") +
                    " from bit " + to_string(bits()) + " * i of x, an array of 32-bit words.");
  }
  return lines;
}

}  // namespace wavemma::picture
