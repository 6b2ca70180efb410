// Types and shapes, native or not. The extended level takes every pair of the two.
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp8.h>

#include "support/level.hpp"
#include "validation/product_kernel.hpp"

namespace test {
namespace {

namespace detail = wavemma::detail;

struct shape {
  int m, n, k;
};

constexpr int shape_count = 8;
constexpr shape shapes[shape_count] = {{16, 16, 16}, {5, 11, 7}, {32, 32, 32}, {8, 32, 16},
                                       {48, 80, 16}, {8, 8, 4},  {32, 8, 16},  {64, 64, 32}};

/// Each way of emulating, and each kind of call, has one combination here.
constexpr bool is_typical(const product_spec& s) {
  const auto is = [&](format a, format b, format c, format d,
                      product_kind kind = product_kind::plain) {
    return s.a == a && s.b == b && s.c == c && s.d == d && s.kind == kind;
  };
  using f = format;
  const bool smoke = is(f::f64, f::f64, f::f64, f::f64) || is(f::f32, f::f32, f::f32, f::f32) ||
                     is(f::f16, f::f16, f::f16, f::f16) || is(f::bf16, f::bf16, f::bf16, f::f32) ||
                     is(f::e4m3, f::e5m2_fnuz, f::f32, f::f32) ||
                     is(f::e5m2, f::e2m1, f::f32, f::f32, product_kind::scaled) ||
                     is(f::u8, f::u8, f::i32, f::i32, product_kind::saturating) ||
                     is(f::i4, f::u4, f::i32, f::i32) ||
                     is(f::b1, f::b1, f::i32, f::i32, product_kind::bit_xor);
  const bool regression =
      is(f::xf32, f::xf32, f::f32, f::f32) || is(f::f16, f::f16, f::f32, f::f16) ||
      is(f::bf16, f::bf16, f::bf16, f::bf16) || is(f::e4m3_fnuz, f::e4m3_fnuz, f::f16, f::f16) ||
      is(f::e3m2, f::e2m1, f::f32, f::f32) ||
      is(f::e2m3, f::e4m3, f::f32, f::f32, product_kind::scaled) ||
      is(f::i8, f::u8, f::i32, f::i32) || is(f::u8, f::i8, f::i32, f::i32) ||
      is(f::b1, f::b1, f::i32, f::i32, product_kind::bit_and);
  return smoke || (regression && test_level != level::smoke);
}

constexpr bool is_legal(const product_spec& s) {
  switch (s.kind) {
    case product_kind::plain: return s.a != format::b1;
    case product_kind::saturating: return !is_float(s.a) && s.a != format::b1;
    case product_kind::scaled: return ((set_of(s.a) | set_of(s.b)) & ~detail::takes::f8f6f4) == 0;
    default: return s.a == format::b1;
  }
}

/// Narrow types go deeper, so that their fragments too fill several registers.
constexpr product_spec with_shape(product_spec s, shape size) {
  s.m = size.m;
  s.n = size.n;
  s.k = size.k * (s.a == format::b1 ? 8 : 1);
  if (s.kind == product_kind::scaled) s.k = 32 * (1 + (size.k % 5));
  return s;
}

constexpr format next(format f) { return static_cast<format>(static_cast<int>(f) + 1); }

/// The extended level is large, so each translation unit takes one part of it.
constexpr void add_combination(spec_list& list, int& turn, product_spec s) {
  // Unusual sums take one shape each, in turn.
  const bool every_shape =
      test_level == level::extended && s.c == s.d && (s.c == sum_format(s.a) || bits_of(s.a) == 16);
  for (int kind = 0; kind <= static_cast<int>(product_kind::scaled); ++kind) {
    s.kind = static_cast<product_kind>(kind);
    if (!is_legal(s) || (test_level != level::extended && !is_typical(s))) continue;
    for (int i = 0; i < (every_shape ? shape_count : 1); ++i, ++turn) {
      if (turn % WAVEMMA_TEST_PARTS == WAVEMMA_TEST_PART)
        list.add(with_shape(s, shapes[turn % shape_count]));
    }
  }
}

struct combinations {
  static constexpr spec_list value = [] {
    spec_list list;
    int turn = 1;
    for (format a = format::f64; a <= format::b1; a = next(a)) {
      for (format b = format::f64; b <= format::b1; b = next(b)) {
        if (!can_multiply(a, b)) continue;
        for (const format c : {sum_format(a), format::f16, format::bf16}) {
          for (const format d : {sum_format(a), format::f16, format::bf16}) {
            if (can_sum(a, c) && can_sum(a, d) && (c == d || bits_of(a) == 16)) {
              add_combination(list, turn, {0, 0, 0, a, b, c, d});
            }
          }
        }
      }
    }
    for (const shape size : shapes) {
      if (WAVEMMA_TEST_PART == 0 && test_level != level::extended) {
        list.add(with_shape({0, 0, 0, format::f16, format::f16, format::f32, format::f32}, size));
      }
    }
    return list;
  }();
};

template <class A, class B, class C, class PolicyA = wavemma::default_k, class PolicyB = PolicyA>
void add_spelling(const char* note) {
  add_product<product<16, 16, 64, A, B, C, C, product_kind::plain, -1, PolicyA, PolicyB>>(note);
}

template <level Level>
bool add_spellings_and_policies() {
  if constexpr (WAVEMMA_TEST_PART == 0) {
    using wavemma::float16_t;
    add_spelling<__half, float16_t, __half, wavemma::wide_k>("_half_wide_k");
    add_spelling<hip_bfloat16, __hip_bfloat16, float, wavemma::chained_k, wavemma::wide_k>(
        "_vendor_mixed_policies");
    if constexpr (Level != level::smoke) {
#if defined(__HIP__)
      add_spelling<__bf16, __bf16, __bf16>("_builtin");
      add_spelling<wavemma::float8_t, wavemma::bfloat8_t, float, wavemma::chained_k>("_chained_k");
#else
      // HIP's own headers give each target only one of the two encodings.
      add_spelling<__hip_fp8_e4m3, __hip_fp8_e5m2, float, wavemma::chained_k>("_vendor_chained_k");
      add_spelling<__hip_fp8_e5m2_fnuz, __hip_fp8_e4m3_fnuz, float>("_vendor");
#endif
    }
  }
  return true;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): tests are registered before main.
[[maybe_unused]] const bool registered =
    add_all<combinations>() && add_spellings_and_policies<test_level>();

}  // namespace
}  // namespace test
