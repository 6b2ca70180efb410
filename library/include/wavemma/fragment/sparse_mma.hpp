// Operands of which at most two in every four elements along K are not zero.
//
// Every lane of the wave calls these functions together.
#pragma once

#include <wavemma/fragment/compressed.hpp>
#include <wavemma/fragment/mma.hpp>
#include <wavemma/target/sparse_instructions.hpp>

namespace wavemma {
namespace detail {

template <class Operand, class Traits = traits_of<Operand>>
struct sparse_route {
  using shape = typename Traits::whole::product;
  using row = sparse_row<this_target().isa, shape::side, Traits::element_format>;
  static constexpr bool is_first = is_same<typename Traits::use, matrix_b> == shape::swapped;
  /// The instruction's rows of this operand.
  static constexpr int height = greater(shape::side, 16);
  static constexpr bool native = row::k != 0 && is_first && shape::first % height == 0 &&
                                 !this_target().borrows() && Traits::k % greater(row::k, 1) == 0;
  /// The operand with K in the order in which its values are held.
  using expanded = conditional<native,
                               fragment<typename Traits::use, Traits::m, Traits::n, Traits::k,
                                        typename Traits::element_type, void, sparse_k>,
                               Operand>;
};

}  // namespace detail

/// The compressed form of `Operand`, a `matrix_a` or `matrix_b` of 16 or 8 bits whose K is a
/// multiple of 32. Load both members as matrices of words.
template <class Operand>
struct sparse_fragment {
  static_assert(detail::traits_of<Operand>::bits == 16 || detail::traits_of<Operand>::bits == 8,
                "sparse_fragment: elements have 16 or 8 bits.");

  /// Whether the target multiplies it as it is. Otherwise `mma_sync` expands it first.
  static constexpr bool is_native = detail::sparse_route<Operand>::native;
  /// The two elements that are kept of every four.
  words_of<typename detail::sparse_route<Operand>::expanded,
           8 / sizeof(typename Operand::element_type)>
      values;
  /// Four bits for those four: the place of the first value, and above it the later place of the
  /// second.
  words_of<typename detail::sparse_route<Operand>::expanded, 32> indices;
};

namespace detail {

/// The indices from those of element `i` on, in the low bits.
template <class Expanded>
WAVEMMA_DEVICE uint32_t indices_from(const words_of<Expanded, 32>& indices, int i) {
  const operand_places<Expanded> places;
  const uint32_t own =
      places.template word<32>(indices, i) >> (places.template within<32>(i) / 4 * 4);
  check::require(own % 4 < own / 4 % 4 || own % 16 == 0, "is given indices that do not rise",
                 "In each four bits, put the smaller place in the low two.");
  return own;
}

/// A lane's indices for the instruction whose values start at element `first`.
template <class Operand>
WAVEMMA_DEVICE uint32_t instruction_indices(const sparse_fragment<Operand>& sparse, int first) {
  using route = sparse_route<Operand>;
  using expanded = typename route::expanded;
  constexpr int run = traits_of<expanded>::whole::held::run;
  if constexpr (this_target().is_nvidia()) {
    // Lanes give the indices of rows 8 apart for one another. The zeros past a matrix's edge are
    // not valid indices, and all valid words are at least this one.
    const auto word = [&](int i) WAVEMMA_LAMBDA {
      static_cast<void>(indices_from<expanded>(sparse.indices, first + (i * run)));
      return greater(operand_places<expanded>::template word<32>(sparse.indices, first + (i * run)),
                     0x44444444U);
    };
    const bool odd = (lane_index() & 1) != 0;
    if constexpr (traits_of<expanded>::bits == 16) {
      return odd ? pair_up({word(0), true}, {word(1), true})
                 : pair_up({word(0), false}, {word(1), false});
    } else {
      return (lane_index() & 2) != 0 ? (odd ? word(3) : word(2)) : (odd ? word(1) : word(0));
    }
  } else {
    // The instruction ignores the bits past its own.
    const uint32_t own = indices_from<expanded>(sparse.indices, first);
    if constexpr (route::row::k / route::shape::shares > run)
      return (own % (1U << run)) | indices_from<expanded>(sparse.indices, first + run) << run;
    return own;
  }
}

/// An operand's registers have all of one tile's K, and then the next tile's.
template <class Sums, class Operand, class Dense>
WAVEMMA_DEVICE void issue_sparse(Sums& sums, const sparse_fragment<Operand>& first,
                                 const Dense& second) {
  using route = sparse_route<Operand>;
  using shape = typename route::shape;
  using traits = traits_of<typename route::expanded>;
  using whole_c = local_layout<sum_order<shape>>;
  using block_c = local_layout<sum_order<geometry<route::height, shape::side, false>>>;
  constexpr int steps = traits::k / route::row::k;
  constexpr int down = shape::first / route::height;
  constexpr int across = shape::second / shape::side;
  constexpr int depth = route::row::k / shape::shares;
  constexpr int elements = depth * route::height / shape::side;
  using kept = array<uint32_t, elements * traits::bits / 64>;
  using whole = array<uint32_t, depth * traits::bits / 32>;
  const auto a = detail::bit_cast<array<kept, down * steps>>(first.values.x);
  const auto b = detail::bit_cast<array<whole, across * steps>>(
      prepare<traits::element_format,
              operand_order_for<shape, false, traits::k, traits::element_format, default_k>,
              traits::k>(second)
          .units);

  written_out<steps * down * across>([&](int n) WAVEMMA_LAMBDA {
    const int step = n / (down * across);
    const coord tile{n / across % down, n % across};
    const int own = (tile.row * steps) + step;
    const uint32_t indices = detail::instruction_indices(first, own * elements);
    const auto block = route::row::issue(a[own], indices, b[(tile.col * steps) + step],
                                         gather_block<whole_c, block_c, 1>(sums, tile));
    for_each_in_block<whole_c, block_c, 1>(
        tile, [&](int i, int index) WAVEMMA_LAMBDA { sums[index] = block[i]; });
  });
}

}  // namespace detail

/// The whole operand, zeros included.
template <class Operand>
WAVEMMA_DEVICE Operand expand_sparse(const sparse_fragment<Operand>& sparse,
                                     detail::call_site site = detail::call_site::here()) {
  using expanded = typename detail::sparse_route<Operand>::expanded;
  using traits = detail::traits_of<expanded>;
  using four = detail::unsigned_of<traits::bits / 2>;
  constexpr int per_word = 64 / traits::bits;
  constexpr int per_register = 32 / traits::bits;
  constexpr uint32_t mask = (1U << traits::bits) - 1;
  const detail::check::call call("a sparse_fragment", site);
  const detail::operand_places<expanded> places;
  detail::array<uint32_t, traits::count / per_register> registers;
  detail::unrolled<traits::count / per_register>([&](int r) WAVEMMA_LAMBDA {
    const int i = r * per_register;
    const uint32_t two = places.template word<per_word>(sparse.values, i) >>
                         (places.template within<per_word>(i) / 4 * 16);
    const uint32_t where = detail::indices_from<expanded>(sparse.indices, i);
    const four all = four{two & mask} << (where % 4 * traits::bits) |
                     four{two >> traits::bits & mask} << (where / 4 % 4 * traits::bits);
    registers[r] = static_cast<uint32_t>(all >> (places.template within<4>(i) * traits::bits));
  });
  expanded result;
  detail::set_values(result, detail::bit_cast<typename traits::values>(registers));
  return wavemma::fragment_cast<Operand>(result);
}

namespace detail {

template <class D, class A, class B, class C, class Operand, class Dense>
WAVEMMA_DEVICE void multiply_sparse(D& d, const sparse_fragment<Operand>& sparse,
                                    const Dense& dense, const C& c) {
  if constexpr (check_product<D, A, B, C>()) {
    auto sums = detail::convert_all<type_of<sum_format(traits_of<Operand>::element_format)>>(
        detail::values_of(c));
    detail::issue_sparse(sums, sparse, detail::as_operand(dense));
    multiplication<D, A, B, C>::end(d, sums);
  }
}

template <class Operand, class Dense>
inline constexpr bool issues_sparse =
    sparse_fragment<Operand>::is_native && !is_model &&
    traits_of<Operand>::element_format == traits_of<Dense>::element_format;

}  // namespace detail

/// d = a x b + c, for a sparse b. AMD's sparse instructions serve this form.
template <class D, class A, class B, class C, detail::if_fragments<D, A, B, C> = 0>
WAVEMMA_DEVICE void mma_sync(D& d, const A& a, const sparse_fragment<B>& b, const C& c,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::issues_sparse<B, A>) {
    detail::multiply_sparse<D, A, B>(d, b, a, c);
  } else {
    wavemma::mma_sync(d, a, wavemma::expand_sparse(b, site), c, site);
  }
}

/// The same for a sparse a. NVIDIA's sparse instructions serve this form.
template <class D, class A, class B, class C, detail::if_fragments<D, A, B, C> = 0>
WAVEMMA_DEVICE void mma_sync(D& d, const sparse_fragment<A>& a, const B& b, const C& c,
                             [[maybe_unused]] detail::call_site site = detail::call_site::here()) {
  if constexpr (detail::issues_sparse<A, B>) {
    detail::multiply_sparse<D, A, B>(d, a, b, c);
  } else {
    wavemma::mma_sync(d, wavemma::expand_sparse(a, site), b, c, site);
  }
}

}  // namespace wavemma
