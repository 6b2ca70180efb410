// An AMD instruction of 16 x 16 on registers that lie as they do for NVIDIA's mma.sync.
//
// There, thread 4g + t has a quarter of K for rows g and g + 8 of A, and for those columns of B.
// Of the sums it has those rows, at columns 2t and 2t + 1 and the two that are 8 further on:
//
//   operand register   2 * (place along K) + (whether it is of row g + 8)
//   sum                (column & 1) + 2 * (row / 8) + 4 * (column / 8)
//
// K may come in any order that A and B share, and so may rows and columns if the sums agree.
#pragma once

#include <wavemma/target/amd.hpp>

namespace wavemma::detail {

#if defined(WAVEMMA_AMD_DEVICE)

/// The half of an operand's registers that is of row g + 8 if `lower`, and otherwise of row g.
template <format F, class Registers>
WAVEMMA_DEVICE auto half_of(const Registers& registers, bool lower) {
  constexpr int count = sizeof(Registers) / 8;
  constexpr int run = F == format::f64 ? 2 : 1;
  const auto words = detail::bit_cast<array<uint32_t, 2 * count>>(registers);
  array<uint32_t, count> result;
  WAVEMMA_UNROLL
  for (int i = 0; i < count; ++i) {
    const int upper = (i / run * 2 * run) + (i % run);
    // Given a select, clang selects between the addresses of two loads, and keeps each in a
    // register.
    result[i] = __builtin_constant_p(lower)
                    ? words[upper + (lower ? run : 0)]
                    : __builtin_amdgcn_perm(words[upper + run], words[upper],
                                            lower ? 0x07060504 : 0x03020100);
  }
  return result;
}

template <class T>
WAVEMMA_DEVICE T add_sums(T a, T b) {
  using sum = conditional<is_same<T, int32_t>, uint32_t, T>;  // Integers wrap.
  return static_cast<T>(static_cast<sum>(a) + static_cast<sum>(b));
}

/// The row that is `row` with the formats of its operands swapped.
WAVEMMA_CONSTEXPR int with_swapped_formats(const instruction_list& rows, int row) {
  const instruction& own = rows[row];
  for (int i = 0;; ++i) {
    if (rows[i].targets == own.targets && rows[i].m == own.m && rows[i].k == own.k &&
        rows[i].a == own.b && rows[i].b == own.a && rows[i].c == own.c) {
      return i;
    }
  }
}

/// With the lanes of mirror.hpp, B's columns are MFMA's first operand if each twin gives one half
/// of them. Eight rows of A, as the second, then leave both twins with their thread's four sums.
/// `Narrow` says that only eight columns count. Each twin then gives eight rows of A instead.
template <int Row, format A, format B, bool Narrow, class RA, class RB, class T>
WAVEMMA_DEVICE array<T, 8> mfma_as_mma_sync(const RA& a, const RB& b, array<T, 8> sums) {
  using row = instruction_row<with_swapped_formats(instruction_table<>::rows, Row)>;
  mirror::require_own_wave();
  const uint32_t lane = mirror::real_lane();
  const bool is_twin = (lane & 2U) != 0;
  auto columns = detail::half_of<B>(b, !Narrow && is_twin);
  if constexpr (B == format::f64) {
    // This instruction's sums step four rows in a lane, and one from lane to lane.
    const auto source = static_cast<int>((lane & 48U) | (lane & 3U) << 2U | (lane >> 2U & 3U));
    for (uint32_t& word : columns.items) word = permute_word(word, source);
  }

  if constexpr (Narrow && B != format::f64) {
    const auto own =
        row::template issue<B, A>(columns, detail::half_of<A>(a, is_twin), array<T, 4>{}, {});
    WAVEMMA_UNROLL
    for (int i = 0; i < 2; ++i) {
      const auto word = detail::bit_cast<uint32_t>(own[i]);
      // quad_perm:[0,1,0,1] and [2,3,2,3]
      sums[i] = detail::add_sums(sums[i], detail::bit_cast<T>(move_within_row<0x44>(word)));
      sums[2 + i] = detail::add_sums(sums[2 + i], detail::bit_cast<T>(move_within_row<0xEE>(word)));
    }
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < 4; i += 2) {
      const auto four = row::template issue<B, A>(
          columns, detail::half_of<A>(a, i != 0),
          array<T, 4>{{sums[i], sums[i + 1], sums[i + 4], sums[i + 5]}}, {});
      WAVEMMA_UNROLL
      for (int j = 0; j < 4; ++j) sums[i + (j % 2) + (j / 2 * 4)] = four[j];
    }
  }
  return sums;
}

/// Swaps the bit that tells two registers apart with one bit of the lane's number.
WAVEMMA_DEVICE void trade(uint32_t& low, uint32_t& high, int bit) {
  const bool is_set = (mirror::real_lane() & static_cast<uint32_t>(bit)) != 0;
  const uint32_t others_low = exchange_real_word(low, bit);
  const uint32_t others_high = exchange_real_word(high, bit);
  low = is_set ? others_high : low;
  high = is_set ? high : others_low;
}

/// WMMA wants one row in a lane. After a trade, lane 4g + 2h + s has half h of K for row g + 8s.
/// `Steps` say how far that lane is moved by each of the low four bits of the lane that wants it.
template <int... Steps, class Registers>
WAVEMMA_DEVICE auto wmma_operand(const Registers& registers) {
  constexpr bool repeats = this_target().borrows(family::gfx11);
  constexpr int count = sizeof(Registers) / 4;
  auto words = detail::bit_cast<array<uint32_t, count>>(registers);
  const auto lane = static_cast<int>(mirror::real_lane());
  const int source = [=] {
    int bit = 0;
    int sum = 0;
    ((sum += (lane >> bit++ & 1) * Steps), ...);
    return sum;
  }();
  array<uint32_t, repeats ? 2 * count : count> result;
  WAVEMMA_UNROLL
  for (int i = 0; i < count; ++i) {
    if (i % 2 == 0) trade(words[i], words[i + 1], 1);
    result[i] = permute_word(words[i], source + (repeats ? 0 : lane / 16 * 2));
    if constexpr (repeats) result[count + i] = permute_word(words[i], source + 2);
  }
  return result;
}

/// Rows and columns are dealt out so that two trades bring the product to NVIDIA's places. Adding
/// it there is cheaper than bringing the sums to WMMA's.
template <int Row, format A, format B, class RA, class RB, class T>
WAVEMMA_DEVICE array<T, 8> wmma_as_mma_sync(const RA& a, const RB& b, array<T, 8> sums) {
  const auto left = [&] {
    if constexpr (this_target().borrows(family::gfx11)) {
      return detail::wmma_operand<16, 4, 1, 8>(a);
    } else {
      return detail::wmma_operand<4, 1, 8, 16>(a);
    }
  }();
  auto words = detail::bit_cast<array<uint32_t, 8>>(instruction_row<Row>::template issue<A, B>(
      left, detail::wmma_operand<8, 16, 4, 1>(b), array<T, 8>{}, {}));
  WAVEMMA_UNROLL
  for (int i = 0; i < 4; ++i) trade(words[i], words[i + 4], 8);
  WAVEMMA_UNROLL
  for (int i = 0; i < 8; ++i) {
    if (i % 2 == 0) trade(words[i], words[i + 1], 4);
    sums[i] = detail::add_sums(sums[i], detail::bit_cast<T>(words[i]));
  }
  return sums;
}

#endif

template <int Row, format A, format B, bool Narrow, class RA, class RB, class RC>
WAVEMMA_DEVICE RC issue([[maybe_unused]] const RA& a, [[maybe_unused]] const RB& b,
                        [[maybe_unused]] const RC& c, [[maybe_unused]] lane_scales scales) {
#if defined(WAVEMMA_AMD_DEVICE)
  if constexpr (sizeof(RC) != 0 && this_target().borrows(family::cdna)) {
    return detail::mfma_as_mma_sync<Row, A, B, Narrow>(a, b, c);
  } else if constexpr (sizeof(RC) != 0 && this_target().borrows()) {
    return detail::wmma_as_mma_sync<Row, A, B>(a, b, c);
  } else {
    if constexpr (splits_twins) mirror::require_own_wave();
    return instruction_row<Row>::template issue<A, B>(a, b, c, scales);
  }
#else
  __builtin_trap();
#endif
}

}  // namespace wavemma::detail
