// CUDA's integer functions that HIP lacks, most of which work on the bytes or halves of a word.
#pragma once

#include <wavemma/numeric/format.hpp>

#include "../../common/supply.hpp"

namespace wavemma::detail::packed {

template <int Bits, bool Signed>
WAVEMMA_CONSTEXPR int part(unsigned word, int index) {
  const unsigned raised = word << (32 - (Bits * (index + 1)));
  return Signed ? static_cast<int>(raised) >> (32 - Bits) : static_cast<int>(raised >> (32 - Bits));
}

/// The word whose parts are `operation(a's, b's, least, most)`.
template <int Bits, bool Signed, class Operation>
WAVEMMA_CONSTEXPR unsigned map(unsigned a, unsigned b, Operation operation) {
  constexpr int ones = (1 << Bits) - 1;
  constexpr int least = Signed ? -(1 << (Bits - 1)) : 0;
  unsigned word = 0;
  for (int i = 0; i < 32 / Bits; ++i) {
    const int result =
        operation(part<Bits, Signed>(a, i), part<Bits, Signed>(b, i), least, least + ones);
    word |= (static_cast<unsigned>(result) & ones) << (Bits * i);
  }
  return word;
}

template <int Bits>
WAVEMMA_CONSTEXPR unsigned sum(unsigned word) {
  unsigned total = 0;
  for (int i = 0; i < 32 / Bits; ++i) total += part<Bits, false>(word, i);
  return total;
}

/// c plus the products of a's parts and b's bytes from `first` on.
template <int Bits, class T>
WAVEMMA_CONSTEXPR T dot(T a, T b, T c, int first) {
  constexpr bool sign = is_same<T, int>;
  auto total = static_cast<unsigned>(c);
  for (int i = 0; i < 32 / Bits; ++i) total += part<Bits, sign>(a, i) * part<8, sign>(b, first + i);
  return static_cast<T>(total);
}

}  // namespace wavemma::detail::packed

#define WAVEMMA_PARTS(name, bits, sign, result)                                         \
  WAVEMMA_SUPPLY unsigned name(unsigned x, unsigned y) {                                \
    return wavemma::detail::packed::map<bits, sign>(                                    \
        x, y, [](int a, int b, [[maybe_unused]] int least, [[maybe_unused]] int most) { \
          return result;                                                                \
        });                                                                             \
  }
#define WAVEMMA_SIGNED_OR_NOT(name, count, result)        \
  WAVEMMA_PARTS(name##s##count, 32 / count, true, result) \
  WAVEMMA_PARTS(name##u##count, 32 / count, false, result)
#define WAVEMMA_SUMS(name, count, op)                                                           \
  WAVEMMA_PARTS(name##count, 32 / count, false, a op b)                                         \
  WAVEMMA_PARTS(name##ss##count, 32 / count, true, wavemma::detail::clamp(a op b, least, most)) \
  WAVEMMA_PARTS(name##us##count, 32 / count, false, wavemma::detail::clamp(a op b, least, most))
#define WAVEMMA_EQUALITY(name, count, op)                                \
  WAVEMMA_PARTS(__vcmp##name##count, 32 / count, false, a op b ? -1 : 0) \
  WAVEMMA_PARTS(__vset##name##count, 32 / count, false, a op b ? 1 : 0)
#define WAVEMMA_ORDER(name, count, op)                        \
  WAVEMMA_SIGNED_OR_NOT(__vcmp##name, count, a op b ? -1 : 0) \
  WAVEMMA_SIGNED_OR_NOT(__vset##name, count, a op b ? 1 : 0)

#define WAVEMMA_PACKED(count)                                                            \
  WAVEMMA_SUMS(__vadd, count, +)                                                         \
  WAVEMMA_SUMS(__vsub, count, -)                                                         \
  WAVEMMA_EQUALITY(eq, count, ==)                                                        \
  WAVEMMA_EQUALITY(ne, count, !=)                                                        \
  WAVEMMA_ORDER(lt, count, <)                                                            \
  WAVEMMA_ORDER(le, count, <=)                                                           \
  WAVEMMA_ORDER(gt, count, >)                                                            \
  WAVEMMA_ORDER(ge, count, >=)                                                           \
  WAVEMMA_SIGNED_OR_NOT(__vmax, count, wavemma::detail::greater(a, b))                   \
  WAVEMMA_SIGNED_OR_NOT(__vmin, count, wavemma::detail::lesser(a, b))                    \
  WAVEMMA_SIGNED_OR_NOT(__vabsdiff, count, a > b ? a - b : b - a)                        \
  WAVEMMA_SIGNED_OR_NOT(__vavg, count, (a + b + (a + b < 0 ? 0 : 1)) >> 1)               \
  WAVEMMA_PARTS(__vhaddu##count, 32 / count, false, (a + b) / 2)                         \
  WAVEMMA_SUPPLY unsigned __vneg##count(unsigned a) { return __vsub##count(0, a); }      \
  WAVEMMA_SUPPLY unsigned __vnegss##count(unsigned a) { return __vsubss##count(0, a); }  \
  WAVEMMA_SUPPLY unsigned __vabs##count(unsigned a) { return __vabsdiffs##count(a, 0); } \
  WAVEMMA_SUPPLY unsigned __vabsss##count(unsigned a) {                                  \
    return __vmaxs##count(a, __vnegss##count(a));                                        \
  }                                                                                      \
  WAVEMMA_SUPPLY unsigned __vsads##count(unsigned a, unsigned b) {                       \
    return wavemma::detail::packed::sum<32 / count>(__vabsdiffs##count(a, b));           \
  }                                                                                      \
  WAVEMMA_SUPPLY unsigned __vsadu##count(unsigned a, unsigned b) {                       \
    return wavemma::detail::packed::sum<32 / count>(__vabsdiffu##count(a, b));           \
  }
WAVEMMA_PACKED(2)
WAVEMMA_PACKED(4)
#undef WAVEMMA_PACKED
#undef WAVEMMA_ORDER
#undef WAVEMMA_EQUALITY
#undef WAVEMMA_SUMS
#undef WAVEMMA_SIGNED_OR_NOT
#undef WAVEMMA_PARTS

#define WAVEMMA_DOT(name, bits, first, T, Left, Right)                                \
  WAVEMMA_SUPPLY T name(T a, T b, T c) {                                              \
    return wavemma::detail::packed::dot<bits>(a, b, c, first);                        \
  }                                                                                   \
  WAVEMMA_SUPPLY T name(Left a, Right b, T c) {                                       \
    return name(wavemma::detail::bit_cast<T>(a), wavemma::detail::bit_cast<T>(b), c); \
  }
WAVEMMA_DOT(__dp4a, 8, 0, int, char4, char4)
WAVEMMA_DOT(__dp4a, 8, 0, unsigned, uchar4, uchar4)
WAVEMMA_DOT(__dp2a_lo, 16, 0, int, short2, char4)
WAVEMMA_DOT(__dp2a_lo, 16, 0, unsigned, ushort2, uchar4)
WAVEMMA_DOT(__dp2a_hi, 16, 2, int, short2, char4)
WAVEMMA_DOT(__dp2a_hi, 16, 2, unsigned, ushort2, uchar4)
#undef WAVEMMA_DOT

#define WAVEMMA_EXTREMES(prefix, T)                                \
  WAVEMMA_SUPPLY T prefix##min(T a, T b) { return b < a ? b : a; } \
  WAVEMMA_SUPPLY T prefix##max(T a, T b) { return b > a ? b : a; }
WAVEMMA_EXTREMES(u, unsigned)
WAVEMMA_EXTREMES(ll, long long)
WAVEMMA_EXTREMES(ull, unsigned long long)
#undef WAVEMMA_EXTREMES
