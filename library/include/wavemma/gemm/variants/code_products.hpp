// Two ways to multiply a block of a stage's inputs by 4-bit codes less their zeros, in
// `code_unit`s. Both are exact, and make the transpose of a product of `Rows` x K and K x `Lines`.
// Each zero is a `prepared_zero`.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

/// The same registers, with the rows that they have in memory. Any order of the channels serves,
/// so a lane takes adjacent ones. AMD's layouts have that already.
template <class Fragment, class Traits = traits_of<Fragment>>
using as_stored = conditional<
    this_target().has_nvidia_layouts(),
    fragment<typename Traits::use, Traits::m, Traits::n, Traits::k, typename Traits::element_type,
             typename Traits::memory_order, adjacent_rows>,
    Fragment>;

template <int Lines, int Rows, int K, class T, class Code>
struct paired_codes {
  using weights = fragment<matrix_a, Lines, Rows, K, T, void, word_k>;
  using words = words_of<weights, 8>;
  using sums_type = fragment<accumulator, Lines, Rows, K, float>;

  using codes_type = as_stored<words>;
  using inputs_type = fragment<matrix_b, Lines, Rows, K, T, void, word_k>;

  WAVEMMA_DEVICE static void add(sums_type& sums, const codes_type& codes,
                                 const per_row<weights, int32_t>& zeros,
                                 const inputs_type& inputs) {
    wavemma::mma_sync(sums,
                      detail::less_zeros<weights, Code>(detail::bit_cast<words>(codes), zeros),
                      inputs, sums);
  }

  template <class Block, class Tile>
  [[nodiscard]] WAVEMMA_DEVICE auto multiply(const Block& block,
                                             const per_row<weights, int32_t>& zeros,
                                             const Tile& tile, int index) const {
    codes_type codes;
    inputs_type inputs;
    wavemma::load_matrix_sync(codes, block);
    wavemma::load_matrix_sync(inputs, tile.transposed().block(index, 0));
    sums_type sums{};
    add(sums, codes, zeros, inputs);
    return sums;
  }
};

/// For bf16 where zeros can be subtracted only in `float`. A small whole `float` is a bf16 in its
/// upper half, and packing those halves would be a quarter of the work. So the floats serve as an
/// operand of twice the K, and the inputs as a sparse one that meets only the upper halves.
template <int Lines, int Rows, int K, class T, class Code>
class float_codes {
 public:
  using weights = fragment<matrix_a, Lines, Rows, 2 * K, T>;
  using inputs = sparse_fragment<fragment<matrix_b, Lines, Rows, 2 * K, T>>;

  WAVEMMA_DEVICE float_codes() {
    // Or clang would make them again in each step.
    detail::pin(own_bytes_);
    detail::pin(mask_);
  }

  template <class Block, class Tile>
  [[nodiscard]] WAVEMMA_DEVICE auto multiply(const Block& block,
                                             const per_row<weights, int32_t>& zeros,
                                             const Tile& tile, int index) const {
    using pairs = shared_tile<uint32_t, Tile::num_cols / 2, Tile::num_rows, col_major>;
    words_of<weights, 16> codes;
    inputs sparse;
    wavemma::load_matrix_sync(codes, block);
    wavemma::load_matrix_sync(sparse.values, reinterpret_cast<const pairs&>(tile).block(index, 0));
    overlap_arithmetic<0, 0>();
    wavemma::fill_fragment(sparse.indices, 0xDDDDDDDDU);
    fragment<accumulator, Lines, Rows, 2 * K, float> sums{};
    wavemma::mma_sync(sums, less_zeros(codes, zeros), sparse, sums);
    // Left to itself, clang unpacks so far ahead that it spills.
    overlap_arithmetic<Lines * K / 512, 3 * Lines * K / 128>();
    return sums;
  }

 private:
  /// A lane has four codes of each word, and takes those of two words at once.
  [[nodiscard]] WAVEMMA_DEVICE weights less_zeros(const words_of<weights, 16>& codes,
                                                  const per_row<weights, int32_t>& zeros) const {
    constexpr uint32_t bias = is_signed(format_of<Code>) ? 8 : 0;
    const operand_places<weights> places;
    const per_row<weights, int32_t> groups[] = {zeros};
    return detail::from_pairs<weights>([&](int i) WAVEMMA_LAMBDA {
      const uint32_t eight =
          pick_bytes(places.template word<16>(codes, i / 8 * 16),
                     places.template word<16>(codes, (i / 8 * 16) + 8), own_bytes_);
      const float zero = static_cast<float>(places.of_group(groups, 2 * i)) + bias;
      return detail::bit_cast<uint32_t>(
          detail::scale_small_byte((eight ^ (bias * 0x11111111)) >> (i % 4 / 2 * 4) & mask_,
                                   (i % 8 / 4 * 2) + (i % 2), code_unit<T>, zero * -code_unit<T>));
    });
  }

  uint32_t own_bytes_ =
      operand_places<weights>{}.template within<16>(0) == 0 ? 0x06040200 : 0x07050301;
  uint32_t mask_ = 0x0F0F0F0F;
};

/// On RDNA, reading each word twice would cost more than the packing.
template <int Lines, int Rows, int K, class T, class Code>
using code_product =
    conditional<this_target().is(family::cdna) && !this_target().multiplies_pairs(format_of<T>) &&
                    sparse_route<fragment<matrix_b, Lines, Rows, 2 * K, T>>::native,
                float_codes<Lines, Rows, K, T, Code>, paired_codes<Lines, Rows, K, T, Code>>;

}  // namespace wavemma::detail
