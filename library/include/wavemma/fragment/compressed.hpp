// Operands that are stored in fewer bits than they are multiplied in: quantised ones.
//
// Their bits are loaded as a matrix of 32-bit words, into a fragment whose layout follows from the
// operand's: each lane gets the words that hold its own elements. So unpacking moves nothing
// between lanes, on any target. Every lane of the wave calls these functions together.
#pragma once

#include <wavemma/fragment/cast.hpp>
#include <wavemma/fragment/vector.hpp>

namespace wavemma {

/// The places of eight 4-bit codes in a word, from its lowest bits up.
enum class nibble_order : uint8_t {
  plain,       ///< Codes 0 to 7.
  interleaved  ///< Codes 0, 2, 4, 6, 1, 3, 5 and 7, so that one mask takes two neighbours.
};

/// The words of `Operand` if each holds `PerWord` of its elements along K: M x K / `PerWord` for a
/// `matrix_a`, and K / `PerWord` x N for a `matrix_b`. It is a fragment of `uint32_t`.
template <class Operand, int PerWord, class Traits = detail::traits_of<Operand>>
using words_of = fragment<
    detail::runs_of<typename detail::veil<Traits>::type, PerWord>, Traits::m, Traits::n, Traits::k,
    uint32_t,
    detail::conditional<detail::is_same<typename Traits::use, matrix_a>, row_major, col_major>>;

/// A value of type T for each row of a `matrix_a`, or each column of a `matrix_b`.
template <class Operand, class T>
using per_line =
    detail::vector_of<detail::traits_of<Operand>,
                      detail::is_same<typename detail::traits_of<Operand>::use, matrix_a>, T>;

namespace detail {

/// Where element `i` of an operand is, as (line, K).
template <class Operand, int Groups = 1>
struct operand_places {
  using traits = traits_of<Operand>;
  static_assert(
      is_operand<typename traits::use> && !traits::shared && !traits::packed && !traits::padded,
      "dequantize, unpack_codes, sparse_fragment: the operand must be one wave's matrix_a or "
      "matrix_b, of whole 16 x 16 tiles and of elements of 8 bits or more.");
  static_assert(Groups == 1 || traits::k % (32 * Groups) == 0,
                "dequantize: a group must have a multiple of 32 elements. Pass fewer vectors.");
  using order = typename traits::whole::held;
  using place = coordinates<order>;
  uint32_t lane_k = place::lane::col(lane_index());

  /// Whether `within` is the same in all lanes.
  template <int Run>
  static constexpr bool has_whole_runs = place::lane::col(lane_count - 1) % Run == 0;

  /// Its place in a run of `Run`.
  template <int Run>
  [[nodiscard]] WAVEMMA_DEVICE uint32_t within(int i) const {
    return (lane_k % Run) + (place::element::col(i) % Run);
  }

  /// The word that holds it.
  template <int PerWord>
  WAVEMMA_DEVICE static uint32_t word(const words_of<Operand, PerWord>& words, int i) {
    const coord at = place::element::at(i);
    return words.x[owners<condensed_layout<order, PerWord>>::element({at.row, at.col / PerWord})];
  }

  /// Its line's value in the vector of its group.
  template <class Vector>
  [[nodiscard]] WAVEMMA_DEVICE auto of_group(const Vector (&vectors)[Groups], int i) const {
    constexpr int size = traits::k / Groups;
    constexpr int spread = place::lane::col(lane_count - 1);
    const coord at = place::element::at(i);
    const int slot = owners<projected_layout<order, true>>::element({at.row, 0});
    auto value = vectors[at.col / size].x[slot];
    // With long runs of K, the lanes of one register are in different groups.
    if constexpr (Groups > 1 && spread >= 32) {
      detail::unrolled<Groups>([&](int group) WAVEMMA_LAMBDA {
        const int distance = (group * size) - at.col;
        if (distance > 0 && distance <= spread && static_cast<int>(lane_k) >= distance)
          value = vectors[group].x[slot];
      });
    }
    return value;
  }
};

/// The first bit of code number `index` of a word.
template <int Bits, nibble_order Order>
WAVEMMA_DEVICE uint32_t place_of_code(uint32_t index) {
  const bool interleaved = Bits == 4 && Order == nibble_order::interleaved;
  return interleaved ? (index % 2 * 16) + (index / 2 * 4) : index * Bits;
}

template <int Bits, nibble_order Order>
WAVEMMA_DEVICE uint32_t code_at(uint32_t word, uint32_t index) {
  return word >> place_of_code<Bits, Order>(index) & ((1U << Bits) - 1);
}

/// That code and the next in the halves of a word, exclusive-ored with `flip`. `index` is even.
template <int Bits, nibble_order Order>
WAVEMMA_DEVICE uint32_t codes_at(uint32_t word, uint32_t index, uint32_t flip, bool overlaps) {
  if (Bits == 4 && Order == nibble_order::interleaved && this_target().is_nvidia())
    return masked_xor(word >> (2 * index), 0x000F000FU, flip);
  const uint32_t codes =
      Bits == 4 && Order == nibble_order::interleaved
          ? word >> (2 * index) & 0x000F000FU
          : code_at<Bits, Order>(word, index) | code_at<Bits, Order>(word, index + 1) << 16U;
  return overlaps ? codes ^ flip : codes | flip;
}

template <class Operand, class Make>
WAVEMMA_DEVICE Operand from_floats(Make make) {
  using traits = traits_of<Operand>;
  array<float, traits::count> values;
  unrolled<traits::count>([&](int i) WAVEMMA_LAMBDA { values[i] = make(i); });
  Operand result;
  detail::set_values(result, detail::round_quickly<typename traits::value_type>(values));
  return result;
}

/// The operand whose elements 2 i and 2 i + 1 are the halves of `make(i)`.
template <class Operand, class Make>
WAVEMMA_DEVICE Operand from_pairs(Make make) {
  using traits = traits_of<Operand>;
  array<uint32_t, traits::count / 2> pairs;
  unrolled<traits::count / 2>([&](int i) WAVEMMA_LAMBDA { pairs[i] = make(i); });
  Operand result;
  detail::set_values(result, detail::bit_cast<typename traits::values>(pairs));
  return result;
}

/// Makes code - zero in the operand's own arithmetic, two elements at a time, and passes each pair
/// through `change(pair, its first element)`.
template <class Operand, format Code, nibble_order Order, class Words, class Zeros, int Groups,
          class Change>
WAVEMMA_DEVICE Operand subtract_pairs(const operand_places<Operand, Groups>& places,
                                      const Words& words, const Zeros (&zeros)[Groups],
                                      Change change) {
  using traits = traits_of<Operand>;
  constexpr format own = traits::element_format;
  constexpr int bits = bits_of(Code);
  constexpr uint32_t bias = is_signed(Code) ? 1U << (bits - 1) : 0;
  // In the low bits of the float whose last place is 1, a code adds itself.
  constexpr uint32_t whole = own == format::f16 ? 0x6400 : 0x4300;
  constexpr uint32_t one = own == format::f16 ? 0x3C00 : 0x3F80;
  constexpr uint32_t both = 0x10001;
  constexpr bool in_place = own == format::f16 && Code == format::u4 &&
                            Order == nibble_order::interleaved &&
                            operand_places<Operand, Groups>::template has_whole_runs<8>;
  // In a register, since AMD's instruction for mask-and-or takes only one constant.
  uint32_t offset = (whole + bias) * both;
  detail::pin(offset);
  return detail::from_pairs<Operand>([&](int i) WAVEMMA_LAMBDA {
    const uint32_t word = places.template word<32 / bits>(words, 2 * i);
    const uint32_t index = places.template within<32 / bits>(2 * i);
    // An f16 has room for a byte's upper nibble where it is, which saves a shift.
    const bool raised = in_place && index % 4 != 0;
    const uint32_t codes = raised ? (word >> (2 * (index - 2)) & 0x00F000F0U) | offset
                                  : detail::codes_at<bits, Order>(word, index, offset, bias != 0);
    const uint32_t zero = bias + static_cast<uint32_t>(places.of_group(zeros, 2 * i));
    const uint32_t minus_zero = (0x8000 + (raised ? 0x5400 + (16 * zero) : whole + zero)) * both;
    return change(detail::fma_pairs<own>(codes, (raised ? 0x2C00 : one) * both, minus_zero), 2 * i);
  });
}

/// What `less_zeros` multiplies by, so that a `float` holds any sum of 128 products with T.
template <class T>
inline constexpr float code_unit = format_of<T> == format::bf16 ? 0x1p-11F : 1;

/// A line's zero as `less_zeros` takes it.
template <class T, class Code>
WAVEMMA_DEVICE int32_t prepared_zero(int32_t zero) {
  if constexpr (format_of<T> == format::bf16 && this_target().multiplies_pairs(format::bf16)) {
    constexpr uint32_t both = 0x10001;
    const uint32_t biased = zero + (is_signed(format_of<Code>) ? 8 : 0);
    return static_cast<int32_t>(
        detail::fma_pairs<format::bf16>(biased * both, 0xFC80 * both, 0x8000 * both));
  } else {
    return zero;
  }
}

/// Interleaved 4-bit codes less their zeros, in `code_unit`s. It is exact. A lane must have whole
/// words.
template <class Operand, class Code, class Zeros>
WAVEMMA_DEVICE Operand less_zeros(const words_of<Operand, 8>& words, const Zeros& zeros) {
  constexpr format own = traits_of<Operand>::element_format;
  const operand_places<Operand> places;
  const Zeros groups[] = {zeros};
  [[maybe_unused]] constexpr uint32_t bias = is_signed(format_of<Code>) ? 8 : 0;
  if constexpr (own == format::bf16 && this_target().multiplies_pairs(own)) {
    // As a bf16, a byte is that many times 2^-133. So neither of its nibbles needs a shift, but
    // only a factor of 2^122 or 2^118.
    constexpr uint32_t both = 0x10001;
    return detail::from_pairs<Operand>([&](int i) WAVEMMA_LAMBDA {
      const uint32_t index = places.template within<8>(2 * i);
      const uint32_t nibble = (index % 4 == 0 ? 1 : 16) * both;
      const uint32_t bytes = places.template word<8>(words, 2 * i) >> (index / 4 * 8);
      return detail::fma_pairs<own>((bytes ^ (bias * nibble)) & (15 * nibble),
                                    (index % 4 == 0 ? 0x7C80 : 0x7A80) * both,
                                    static_cast<uint32_t>(places.of_group(groups, 2 * i)));
    });
  } else if constexpr (this_target().multiplies_pairs(own)) {
    return detail::subtract_pairs<Operand, format_of<Code>, nibble_order::interleaved>(
        places, words, groups, [](uint32_t pair, int /*element*/) WAVEMMA_LAMBDA { return pair; });
  } else {
    constexpr float unit = code_unit<typename Operand::element_type>;
    uint32_t mask = 0x0F0F0F0F;
    detail::pin(mask);
    const auto value = [&](int i) WAVEMMA_LAMBDA {
      const uint32_t place =
          place_of_code<4, nibble_order::interleaved>(places.template within<8>(i));
      const uint32_t word = places.template word<8>(words, i) ^ (bias * 0x11111111);
      return detail::scale_small_byte(
          word >> place % 8 & mask, place / 8, unit,
          (static_cast<float>(places.of_group(groups, i)) + bias) * -unit);
    };
    if constexpr (own == format::bf16) {
      // There is nothing to round.
      return detail::from_pairs<Operand>([&](int i) WAVEMMA_LAMBDA {
        return pair_up({detail::bit_cast<uint32_t>(value(2 * i)), true},
                       {detail::bit_cast<uint32_t>(value((2 * i) + 1)), true});
      });
    } else {
      return detail::from_floats<Operand>(value);
    }
  }
}

}  // namespace detail

/// The operand whose elements are `decode(code, scale)`, for a format of your own. Codes have
/// `Bits` bits, in plain order. `scales` has a `per_line` vector for each of the equal groups along
/// K.
template <class Operand, int Bits, class Vector, int Groups, class Decode>
WAVEMMA_DEVICE Operand unpack_codes(const words_of<Operand, 32 / Bits>& words,
                                    const Vector (&scales)[Groups], Decode decode) {
  const detail::operand_places<Operand, Groups> places;
  return detail::from_floats<Operand>([&](int i) WAVEMMA_LAMBDA {
    const uint32_t word = places.template word<32 / Bits>(words, i);
    return decode(
        detail::code_at<Bits, nibble_order::plain>(word, places.template within<32 / Bits>(i)),
        places.of_group(scales, i));
  });
}

/// The operand, of a 16-bit float, whose elements are (code - zero) * scale. `Code` is an element
/// type of 4 or 8 bits. `scales`, of any float, and `zeros`, of an integer in the range of `Code`,
/// have a `per_line` vector for each of the equal groups along K. An integer's scale is below
/// 2^117.
template <class Operand, class Code, nibble_order Order = nibble_order::plain, class Scales,
          class Zeros, int Groups>
WAVEMMA_DEVICE Operand
dequantize(const words_of<Operand, 32 / detail::bits_of(detail::format_of<Code>)>& words,
           const Scales (&scales)[Groups], const Zeros (&zeros)[Groups]) {
  using detail::format;
  using traits = detail::traits_of<Operand>;
  constexpr format own = traits::element_format;
  constexpr format code = detail::format_of<Code>;
  constexpr int bits = detail::bits_of(code);
  static_assert((own == format::f16 || own == format::bf16) && (bits == 4 || bits == 8),
                "dequantize: it makes float16_t or bfloat16_t of codes of 4 or 8 bits.");
  [[maybe_unused]] constexpr uint32_t bias = detail::is_signed(code) ? 1U << (bits - 1) : 0;
  const detail::operand_places<Operand, Groups> places;
  [[maybe_unused]] const auto word = [&](int i) WAVEMMA_LAMBDA {
    return places.template word<32 / bits>(words, i);
  };
  [[maybe_unused]] const auto index = [&](int i) WAVEMMA_LAMBDA {
    return places.template within<32 / bits>(i);
  };

  if constexpr (!detail::is_float(code) && bits <= detail::describe(own).mantissa_bits &&
                detail::format_of<typename Scales::element_type> == own &&
                detail::this_target().multiplies_pairs(own)) {
    return detail::subtract_pairs<Operand, code, Order>(
        places, words, zeros, [&](uint32_t pair, int i) WAVEMMA_LAMBDA {
          const uint32_t scale = detail::bit_cast<uint16_t>(places.of_group(scales, i)) * 0x10001U;
          return detail::fma_pairs<own>(pair, scale, 0x80008000);
        });
  } else if constexpr (!detail::is_float(code)) {
    // One instruction converts any byte, so nibbles become bytes first. clang would undo that if it
    // knew the mask.
    uint32_t mask = bits == 4 ? 0x0F0F0F0F : 0xFFFFFFFF;
    if constexpr (bits == 4) detail::pin(mask);
    constexpr uint32_t signs = bias * (bits == 4 ? 0x11111111 : 0x01010101);
    return detail::from_floats<Operand>([&](int i) WAVEMMA_LAMBDA {
      const uint32_t place = detail::place_of_code<bits, Order>(index(i));
      const uint32_t bytes = (word(i) ^ signs) >> place % 8 & mask;
      const auto scale = wavemma::convert<float>(places.of_group(scales, i));
      // Both products are exact for a scale of 16 bits.
      const float offset = (static_cast<float>(places.of_group(zeros, i)) + bias) * -scale;
      // gfx942's multiplies take long enough to hide it all.
      [[maybe_unused]] constexpr bool in_pairs = !detail::this_target().is(detail::family::gfx942);
      if constexpr (bits == 4 && decltype(places)::template has_whole_runs<8>)
        return detail::scale_small_byte<in_pairs>(bytes, place / 8, scale, offset);
      return (static_cast<float>(static_cast<uint8_t>(bytes >> place / 8 * 8)) * scale) + offset;
    });
  } else {
    return detail::from_floats<Operand>([&](int i) WAVEMMA_LAMBDA {
      const auto own = static_cast<uint8_t>(detail::code_at<bits, Order>(word(i), index(i)));
      return wavemma::convert<float>(detail::bit_cast<Code>(own)) *
             wavemma::convert<float>(places.of_group(scales, i));
    });
  }
}

}  // namespace wavemma
