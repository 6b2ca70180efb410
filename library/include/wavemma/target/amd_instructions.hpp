// AMD's dense matrix instructions, a row each. Included once, by instruction_table.hpp.
#pragma once

#include <wavemma/target/instruction.hpp>

namespace wavemma::detail {

#if defined(__HIP__)
template <class T, int Count>
using clang_vector __attribute__((ext_vector_type(Count))) = T;
#endif

#if defined(__HIP__)
/// The result of an instruction that reads other lanes' registers. clang 19 to 22 move some of
/// those, with their operands' set-up, into a branch that only the lanes that use the result take.
/// It never moves assembly there. Without `volatile`, this leaves the scheduler free.
template <class T>
WAVEMMA_DEVICE T from_whole_wave(T result) {
#if defined(WAVEMMA_AMD_DEVICE)
  asm("" : "+v"(result));
#endif
  return result;
}
#endif

#if defined(WAVEMMA_AMD_DEVICE)

/// Converts to whichever vector type a builtin takes, so that rows need not spell those types.
template <class Registers>
struct any_vector {
  Registers registers;

  template <class Vector>
  WAVEMMA_DEVICE operator Vector() const {
    if constexpr (sizeof(Vector) == sizeof(Registers)) {
      return detail::bit_cast<Vector>(registers);
    } else {
      // Operands of 6 and 4 bits fill only the first registers.
      Vector vector{};
      __builtin_memcpy(&vector, &registers, sizeof(Registers));
      return vector;
    }
  }
};

WAVEMMA_CONSTEXPR int f8f6f4_code(format f) {
  return f == format::e4m3   ? 0
         : f == format::e5m2 ? 1
         : f == format::e2m3 ? 2
         : f == format::e3m2 ? 3
                             : 4;
}

// The arguments depend on template parameters, so a builtin that this compiler or target lacks is
// no error until its row is chosen.
#define WAVEMMA_ISSUE(call)                                                               \
  template <format A, format B, class RA, class RB, class C, int Count>                   \
  WAVEMMA_DEVICE static array<C, Count> issue(RA a_registers, RB b_registers,             \
                                              array<C, Count> sums, lane_scales scales) { \
    (void)scales;                                                                         \
    const any_vector<RA> a{a_registers};                                                  \
    const any_vector<RB> b{b_registers};                                                  \
    const any_vector<array<C, Count>> c{sums};                                            \
    return detail::bit_cast<array<C, Count>>(call);                                       \
  }
#else
#define WAVEMMA_ISSUE(call)
#endif

// The builtins' signatures. Only plain MFMA is safe without `from_whole_wave`.
#define WAVEMMA_CALL_mfma(f) f(a, b, c, 0, 0, 0)
#define WAVEMMA_CALL_scaled(f)                                                                    \
  from_whole_wave(f(a, b, c, constant<f8f6f4_code(A)>::value, constant<f8f6f4_code(B)>::value, 0, \
                    scales.a, 0, scales.b))
#define WAVEMMA_CALL_wmma(f) from_whole_wave(f(a, b, c))
#define WAVEMMA_SIGNED_OPERANDS \
  constant<is_signed(A)>::value != 0, a, constant<is_signed(B)>::value != 0, b
#define WAVEMMA_CALL_signs(f) from_whole_wave(f(WAVEMMA_SIGNED_OPERANDS, c, false))
#define WAVEMMA_CALL_mods(f) from_whole_wave(f(false, a, false, b, 0, c, false, false))
#define WAVEMMA_CALL_c_mod(f) from_whole_wave(f(a, b, 0, c, false, false))
#define WAVEMMA_CALL_signs_reuse(f) from_whole_wave(f(WAVEMMA_SIGNED_OPERANDS, c, false, false))

#define WAVEMMA_AMD(targets, side, k, a, b, c, rate, call, builtin)                            \
  WAVEMMA_ROW(WAVEMMA_ISSUE(WAVEMMA_CALL_##call(__builtin_amdgcn_##builtin)), family::targets, \
              side, side, k, takes::a, takes::b, format::c, rate, #builtin)

// An RDNA row stands for both wave sizes, and an fp8 row for all four pairs of fp8 and bf8.
#define WAVEMMA_GFX11(k, ab, c, rate, call, builtin)                  \
  WAVEMMA_AMD(gfx11_w32, 16, k, ab, ab, c, rate, call, builtin##_w32) \
  WAVEMMA_AMD(gfx11_w64, 16, k, ab, ab, c, rate, call, builtin##_w64)
#define WAVEMMA_GFX12(k, ab, c, rate, call, builtin)                         \
  WAVEMMA_AMD(wmma12_w32, 16, k, ab, ab, c, rate, call, builtin##_w32_gfx12) \
  WAVEMMA_AMD(wmma12_w64, 16, k, ab, ab, c, rate, call, builtin##_w64_gfx12)
#define WAVEMMA_FP8(targets, side, k, coding, c, rate, call, builtin, suffix) \
  WAVEMMA_AMD(targets, side, k, e4m3##coding, e4m3##coding, c, rate, call,    \
              builtin##_fp8_fp8##suffix)                                      \
  WAVEMMA_AMD(targets, side, k, e4m3##coding, e5m2##coding, c, rate, call,    \
              builtin##_fp8_bf8##suffix)                                      \
  WAVEMMA_AMD(targets, side, k, e5m2##coding, e4m3##coding, c, rate, call,    \
              builtin##_bf8_fp8##suffix)                                      \
  WAVEMMA_AMD(targets, side, k, e5m2##coding, e5m2##coding, c, rate, call,    \
              builtin##_bf8_bf8##suffix)

// Where widening could use two rows of equal cost, the earlier is taken.
// clang-format off
//          targets  M=N  K  A       B       C    rate  call    builtin
WAVEMMA_AMD(gfx908,  16,  8, bf16,   bf16,   f32,  512, mfma,   mfma_f32_16x16x8bf16)
WAVEMMA_AMD(gfx908,  32,  4, bf16,   bf16,   f32,  512, mfma,   mfma_f32_32x32x4bf16)
WAVEMMA_AMD(gfx90a,  16, 16, bf16,   bf16,   f32, 1024, mfma,   mfma_f32_16x16x16bf16_1k)
WAVEMMA_AMD(gfx90a,  32,  8, bf16,   bf16,   f32, 1024, mfma,   mfma_f32_32x32x8bf16_1k)
WAVEMMA_AMD(cdna1_2, 16, 16, f16,    f16,    f32, 1024, mfma,   mfma_f32_16x16x16f16)
WAVEMMA_AMD(cdna1_2, 32,  8, f16,    f16,    f32, 1024, mfma,   mfma_f32_32x32x8f16)
WAVEMMA_AMD(cdna1_2, 16, 16, i8,     i8,     i32, 1024, mfma,   mfma_i32_16x16x16i8)
WAVEMMA_AMD(cdna1_2, 32,  8, i8,     i8,     i32, 1024, mfma,   mfma_i32_32x32x8i8)
WAVEMMA_AMD(cdna,    16,  4, f32,    f32,    f32,  256, mfma,   mfma_f32_16x16x4f32)
WAVEMMA_AMD(cdna,    32,  2, f32,    f32,    f32,  256, mfma,   mfma_f32_32x32x2f32)
WAVEMMA_AMD(cdna2_3, 16,  4, f64,    f64,    f64,  256, mfma,   mfma_f64_16x16x4f64)
WAVEMMA_AMD(cdna3_4, 16, 16, bf16,   bf16,   f32, 2048, mfma,   mfma_f32_16x16x16bf16_1k)
WAVEMMA_AMD(cdna3_4, 32,  8, bf16,   bf16,   f32, 2048, mfma,   mfma_f32_32x32x8bf16_1k)
WAVEMMA_AMD(cdna3_4, 16, 16, f16,    f16,    f32, 2048, mfma,   mfma_f32_16x16x16f16)
WAVEMMA_AMD(cdna3_4, 32,  8, f16,    f16,    f32, 2048, mfma,   mfma_f32_32x32x8f16)
WAVEMMA_AMD(cdna3_4, 16, 32, i8,     i8,     i32, 4096, mfma,   mfma_i32_16x16x32_i8)
WAVEMMA_AMD(cdna3_4, 32, 16, i8,     i8,     i32, 4096, mfma,   mfma_i32_32x32x16_i8)
WAVEMMA_AMD(gfx942,  16,  8, xf32,   xf32,   f32, 1024, mfma,   mfma_f32_16x16x8_xf32)
WAVEMMA_AMD(gfx942,  32,  4, xf32,   xf32,   f32, 1024, mfma,   mfma_f32_32x32x4_xf32)
WAVEMMA_FP8(gfx942,  16, 32, _fnuz,          f32, 4096, mfma,   mfma_f32_16x16x32,)
WAVEMMA_FP8(gfx942,  32, 16, _fnuz,          f32, 4096, mfma,   mfma_f32_32x32x16,)
WAVEMMA_AMD(gfx950,  16,  4, f64,    f64,    f64,  128, mfma,   mfma_f64_16x16x4f64)
WAVEMMA_AMD(gfx950,  16, 32, bf16,   bf16,   f32, 4096, mfma,   mfma_f32_16x16x32_bf16)
WAVEMMA_AMD(gfx950,  32, 16, bf16,   bf16,   f32, 4096, mfma,   mfma_f32_32x32x16_bf16)
WAVEMMA_AMD(gfx950,  16, 32, f16,    f16,    f32, 4096, mfma,   mfma_f32_16x16x32_f16)
WAVEMMA_AMD(gfx950,  32, 16, f16,    f16,    f32, 4096, mfma,   mfma_f32_32x32x16_f16)
WAVEMMA_AMD(gfx950,  16, 64, i8,     i8,     i32, 8192, mfma,   mfma_i32_16x16x64_i8)
WAVEMMA_AMD(gfx950,  32, 32, i8,     i8,     i32, 8192, mfma,   mfma_i32_32x32x32_i8)
WAVEMMA_FP8(gfx950,  16, 32, ,               f32, 4096, mfma,   mfma_f32_16x16x32,)
WAVEMMA_FP8(gfx950,  32, 16, ,               f32, 4096, mfma,   mfma_f32_32x32x16,)
WAVEMMA_AMD(gfx950,  16, 128, f8f6f4, f8f6f4, f32, 8192, scaled, mfma_scale_f32_16x16x128_f8f6f4)
WAVEMMA_AMD(gfx950,  32, 64, f8f6f4, f8f6f4, f32, 8192, scaled, mfma_scale_f32_32x32x64_f8f6f4)

// The forms that sum in bf16 are left out, as they truncate, which biases a long sum by several per
// cent. So is gfx11's that sums in f16, which rounds after every two products.
//            K   A, B  C     rate  call    builtin
WAVEMMA_GFX11(16, bf16, f32,   512, wmma,   wmma_f32_16x16x16_bf16)
WAVEMMA_GFX11(16, f16,  f32,   512, wmma,   wmma_f32_16x16x16_f16)
WAVEMMA_GFX11(16, iu8,  i32,   512, signs,  wmma_i32_16x16x16_iu8)
WAVEMMA_GFX11(16, iu4,  i32,  1024, signs,  wmma_i32_16x16x16_iu4)

WAVEMMA_GFX12(16, bf16, f32,  1024, wmma,   wmma_f32_16x16x16_bf16)
WAVEMMA_GFX12(16, f16,  f32,  1024, wmma,   wmma_f32_16x16x16_f16)
WAVEMMA_GFX12(16, f16,  f16,  1024, wmma,   wmma_f16_16x16x16_f16)
WAVEMMA_GFX12(16, iu8,  i32,  2048, signs,  wmma_i32_16x16x16_iu8)
WAVEMMA_GFX12(32, iu4,  i32,  4096, signs,  wmma_i32_16x16x32_iu4)
WAVEMMA_AMD(wmma12_w32, 16, 16, iu4, iu4, i32, 2048, signs, wmma_i32_16x16x16_iu4_w32_gfx12)
WAVEMMA_FP8(wmma12_w32, 16, 16, ,         f32, 2048, wmma,  wmma_f32_16x16x16, _w32_gfx12)
WAVEMMA_FP8(wmma12_w64, 16, 16, ,         f32, 2048, wmma,  wmma_f32_16x16x16, _w64_gfx12)

WAVEMMA_AMD(gfx1250, 16,  32, bf16, bf16, f32,  0, mods,        wmma_f32_16x16x32_bf16)
WAVEMMA_AMD(gfx1250, 16,  32, f16,  f16,  f32,  0, mods,        wmma_f32_16x16x32_f16)
WAVEMMA_AMD(gfx1250, 16,  32, f16,  f16,  f16,  0, mods,        wmma_f16_16x16x32_f16)
WAVEMMA_AMD(gfx1250, 16,   4, f32,  f32,  f32,  0, mods,        wmma_f32_16x16x4_f32)
WAVEMMA_AMD(gfx1250, 16,  64, iu8,  iu8,  i32,  0, signs_reuse, wmma_i32_16x16x64_iu8)
WAVEMMA_FP8(gfx1250, 16,  64, ,           f32,  0, c_mod,       wmma_f32_16x16x64,)
WAVEMMA_FP8(gfx1250, 16, 128, ,           f32,  0, c_mod,       wmma_f32_16x16x128,)
WAVEMMA_FP8(gfx1250, 16,  64, ,           f16,  0, c_mod,       wmma_f16_16x16x64,)
WAVEMMA_FP8(gfx1250, 16, 128, ,           f16,  0, c_mod,       wmma_f16_16x16x128,)
// clang-format on

#undef WAVEMMA_ISSUE
#undef WAVEMMA_CALL_mfma
#undef WAVEMMA_CALL_scaled
#undef WAVEMMA_CALL_wmma
#undef WAVEMMA_SIGNED_OPERANDS
#undef WAVEMMA_CALL_signs
#undef WAVEMMA_CALL_mods
#undef WAVEMMA_CALL_c_mod
#undef WAVEMMA_CALL_signs_reuse
#undef WAVEMMA_AMD
#undef WAVEMMA_GFX11
#undef WAVEMMA_GFX12
#undef WAVEMMA_FP8

}  // namespace wavemma::detail
