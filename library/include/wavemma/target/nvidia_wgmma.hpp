// sm_90a's wgmma instructions, a row for each pair of formats. A row stands for every width that is
// a multiple of its n, up to 256. Included once, by instruction_table.hpp.
#pragma once

#include <wavemma/target/instruction.hpp>

namespace wavemma::detail {

/// The widest instruction that is spelled out below and is at most `n` wide.
WAVEMMA_CONSTEXPR int wgmma_width(int n) {
  return n >= 256 ? 256 : n >= 32 ? lesser(n / 32 * 32, 192) : n >= 16 ? 16 : 8;
}

// An asm statement must spell out each register.
// clang-format off
#if defined(WAVEMMA_NVIDIA_DEVICE) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define WAVEMMA_LIST_8 "%0,%1,%2,%3"
#define WAVEMMA_LIST_16 WAVEMMA_LIST_8 ",%4,%5,%6,%7"
#define WAVEMMA_LIST_32 WAVEMMA_LIST_16 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define WAVEMMA_LIST_64 WAVEMMA_LIST_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define WAVEMMA_LIST_96 WAVEMMA_LIST_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define WAVEMMA_LIST_128 WAVEMMA_LIST_96 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define WAVEMMA_LIST_160 WAVEMMA_LIST_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define WAVEMMA_LIST_192 WAVEMMA_LIST_160 ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define WAVEMMA_LIST_256 WAVEMMA_LIST_192 \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define WAVEMMA_SUMS_8(c, i) c(d[i]), c(d[(i) + 1]), c(d[(i) + 2]), c(d[(i) + 3])
#define WAVEMMA_SUMS_16(c, i) WAVEMMA_SUMS_8(c, i), WAVEMMA_SUMS_8(c, (i) + 4)
#define WAVEMMA_SUMS_32(c, i) WAVEMMA_SUMS_16(c, i), WAVEMMA_SUMS_16(c, (i) + 8)
#define WAVEMMA_SUMS_64(c, i) WAVEMMA_SUMS_32(c, i), WAVEMMA_SUMS_32(c, (i) + 16)
#define WAVEMMA_SUMS_96(c, i) WAVEMMA_SUMS_64(c, i), WAVEMMA_SUMS_32(c, (i) + 32)
#define WAVEMMA_SUMS_128(c, i) WAVEMMA_SUMS_64(c, i), WAVEMMA_SUMS_64(c, (i) + 32)
#define WAVEMMA_SUMS_160(c, i) WAVEMMA_SUMS_128(c, i), WAVEMMA_SUMS_32(c, (i) + 64)
#define WAVEMMA_SUMS_192(c, i) WAVEMMA_SUMS_128(c, i), WAVEMMA_SUMS_64(c, (i) + 64)
#define WAVEMMA_SUMS_256(c, i) WAVEMMA_SUMS_128(c, i), WAVEMMA_SUMS_128(c, (i) + 64)

// The last operands: none for integers; signs for floats; transposes too for 16-bit ones.
#define WAVEMMA_TAIL_integer(transposes) ""
#define WAVEMMA_TAIL_float(transposes) ", 1, 1"
#define WAVEMMA_TAIL_half(transposes) ", 1, 1" transposes

#define WAVEMMA_TEXT(n, types, add, operands)                                              \
  "{ .reg .pred add; setp.ne.b32 add, %" #add ", 0;\n"                                     \
  "wgmma.mma_async.sync.aligned.m64n" #n types " {" WAVEMMA_LIST_##n "}, " operands "; }"

#define WAVEMMA_FROM_TILE(n, add, db, tb, da, ta, unused_1, unused_2, types, c, tail)              \
  if constexpr (Width == (n)) {                                                                    \
    asm volatile(WAVEMMA_TEXT(n, types, add,                                                       \
                              "%" #da ", %" #db ", add" WAVEMMA_TAIL_##tail(", %" #ta ", %" #tb))  \
                 : WAVEMMA_SUMS_##n(c, 0)                                                          \
                 : "r"(accumulate), "l"(b), "n"(int{StridedB}), "l"(a), "n"(int{StridedA}));       \
  }
#define WAVEMMA_FROM_REGISTERS(n, add, db, tb, a0, a1, a2, a3, types, c, tail)                     \
  if constexpr (Width == (n)) {                                                                    \
    asm volatile(WAVEMMA_TEXT(n, types, add, "{%" #a0 ",%" #a1 ",%" #a2 ",%" #a3 "}, %" #db        \
                              ", add" WAVEMMA_TAIL_##tail(", %" #tb))                              \
                 : WAVEMMA_SUMS_##n(c, 0)                                                          \
                 : "r"(accumulate), "l"(b), "n"(int{StridedB}), "r"(a[0]), "r"(a[1]), "r"(a[2]),   \
                   "r"(a[3]));                                                                     \
  }

#define WAVEMMA_FROM_SPARSE(n, where, db, tb, a0, a1, a2, a3, types, c, tail)                      \
  if constexpr (Width == (n)) {                                                                    \
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n" #n types " {" WAVEMMA_LIST_##n "}, {%" #a0 \
                 ",%" #a1 ",%" #a2 ",%" #a3 "}, %" #db ", %" #where ", 0, 1"                       \
                 WAVEMMA_TAIL_##tail(", %" #tb) ";"                                                \
                 : WAVEMMA_SUMS_##n(c, 0)                                                          \
                 : "r"(indices), "l"(b), "n"(int{StridedB}), "r"(a[0]), "r"(a[1]), "r"(a[2]),      \
                   "r"(a[3]));                                                                     \
  }

#define WAVEMMA_WIDTHS(form, types, c, tail)                   \
  form(8, 4, 5, 6, 7, 8, 9, 10, types, c, tail)                \
  form(16, 8, 9, 10, 11, 12, 13, 14, types, c, tail)           \
  form(32, 16, 17, 18, 19, 20, 21, 22, types, c, tail)         \
  form(64, 32, 33, 34, 35, 36, 37, 38, types, c, tail)         \
  form(96, 48, 49, 50, 51, 52, 53, 54, types, c, tail)         \
  form(128, 64, 65, 66, 67, 68, 69, 70, types, c, tail)        \
  form(160, 80, 81, 82, 83, 84, 85, 86, types, c, tail)        \
  form(192, 96, 97, 98, 99, 100, 101, 102, types, c, tail)     \
  form(256, 128, 129, 130, 131, 132, 133, 134, types, c, tail)

#define WAVEMMA_START(types, c, tail, sparse)                                                      \
  template <int Width, bool StridedA, bool StridedB, class Sum>                                    \
  WAVEMMA_DEVICE static void start(Sum* d, wide_uint a, wide_uint b, int accumulate) {             \
    WAVEMMA_WIDTHS(WAVEMMA_FROM_TILE, types, c, tail)                                              \
  }                                                                                                \
  template <int Width, bool StridedB, class Sum>                                                   \
  WAVEMMA_DEVICE static void start(Sum* d, array<uint32_t, 4> a, wide_uint b, int accumulate) {    \
    WAVEMMA_WIDTHS(WAVEMMA_FROM_REGISTERS, types, c, tail)                                         \
  }                                                                                                \
  sparse
#define WAVEMMA_START_SPARSE(types, c, tail)                                                       \
  template <int Width, bool StridedB, class Sum>                                                   \
  WAVEMMA_DEVICE static void start_sparse(Sum* d, array<uint32_t, 4> a, uint32_t indices,          \
                                          wide_uint b) {                                           \
    WAVEMMA_WIDTHS(WAVEMMA_FROM_SPARSE, types, c, tail)                                            \
  }
#else
#define WAVEMMA_START(...)
#endif

#define WAVEMMA_REGISTER_f32 "+f"
#define WAVEMMA_REGISTER_i32 "+r"
#define WAVEMMA_SPARSE_0(types, c, tail)
#define WAVEMMA_SPARSE_32(types, c, tail) WAVEMMA_START_SPARSE("k32." types, c, tail)
#define WAVEMMA_SPARSE_64(types, c, tail) WAVEMMA_START_SPARSE("k64." types, c, tail)
#define WAVEMMA_WGMMA(k, sparse_k, a, b, c, rate, tail, types)                                     \
  WAVEMMA_ROW(WAVEMMA_START("k" #k "." types, WAVEMMA_REGISTER_##c, tail,                          \
                            WAVEMMA_SPARSE_##sparse_k(types, WAVEMMA_REGISTER_##c, tail)),         \
              family::sm_90, 64, 8, k, takes::a, takes::b, format::c, rate,                        \
              "wgmma.m64nNk" #k "." types, 4, true)

// The second K is that of the form with a sparse A, where sparse_instructions.hpp has the type.
//             K   K  A     B     C    rate  tail     PTX types
WAVEMMA_WGMMA(16, 32, f16,  f16,  f32, 4096, half,    "f32.f16.f16")
WAVEMMA_WGMMA(16, 32, bf16, bf16, f32, 4096, half,    "f32.bf16.bf16")
WAVEMMA_WGMMA( 8,  0, xf32, xf32, f32, 2048, float,   "f32.tf32.tf32")
WAVEMMA_WGMMA(32,  0, e4m3, e4m3, f32, 8192, float,   "f32.e4m3.e4m3")
WAVEMMA_WGMMA(32,  0, e4m3, e5m2, f32, 8192, float,   "f32.e4m3.e5m2")
WAVEMMA_WGMMA(32,  0, e5m2, e4m3, f32, 8192, float,   "f32.e5m2.e4m3")
WAVEMMA_WGMMA(32,  0, e5m2, e5m2, f32, 8192, float,   "f32.e5m2.e5m2")
WAVEMMA_WGMMA(32, 64, i8,   i8,   i32, 8192, integer, "s32.s8.s8")
WAVEMMA_WGMMA(32,  0, i8,   u8,   i32, 8192, integer, "s32.s8.u8")
WAVEMMA_WGMMA(32,  0, u8,   i8,   i32, 8192, integer, "s32.u8.s8")
WAVEMMA_WGMMA(32,  0, u8,   u8,   i32, 8192, integer, "s32.u8.u8")
// clang-format on

#undef WAVEMMA_LIST_8
#undef WAVEMMA_LIST_16
#undef WAVEMMA_LIST_32
#undef WAVEMMA_LIST_64
#undef WAVEMMA_LIST_96
#undef WAVEMMA_LIST_128
#undef WAVEMMA_LIST_160
#undef WAVEMMA_LIST_192
#undef WAVEMMA_LIST_256
#undef WAVEMMA_SUMS_8
#undef WAVEMMA_SUMS_16
#undef WAVEMMA_SUMS_32
#undef WAVEMMA_SUMS_64
#undef WAVEMMA_SUMS_96
#undef WAVEMMA_SUMS_128
#undef WAVEMMA_SUMS_160
#undef WAVEMMA_SUMS_192
#undef WAVEMMA_SUMS_256
#undef WAVEMMA_TAIL_integer
#undef WAVEMMA_TAIL_float
#undef WAVEMMA_TAIL_half
#undef WAVEMMA_TEXT
#undef WAVEMMA_FROM_TILE
#undef WAVEMMA_FROM_REGISTERS
#undef WAVEMMA_WIDTHS
#undef WAVEMMA_FROM_SPARSE
#undef WAVEMMA_START
#undef WAVEMMA_START_SPARSE
#undef WAVEMMA_SPARSE_0
#undef WAVEMMA_SPARSE_32
#undef WAVEMMA_SPARSE_64
#undef WAVEMMA_REGISTER_f32
#undef WAVEMMA_REGISTER_i32
#undef WAVEMMA_WGMMA

}  // namespace wavemma::detail
