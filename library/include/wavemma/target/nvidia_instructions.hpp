// NVIDIA's mma.sync instructions, a row each. Included once, by instruction_table.hpp.
#pragma once

#include <wavemma/target/instruction.hpp>

namespace wavemma::detail {

#if defined(WAVEMMA_NVIDIA_DEVICE)

/// The first `Count` registers of type R; those that `value` does not fill are never read.
template <class R, int Count, class T>
WAVEMMA_DEVICE array<R, Count> as_registers(const T& value) {
  array<R, Count> result{};
  copy_bytes<sizeof(T)>(&result, &value);
  return result;
}

// Every statement has operands for the largest instruction, and each names those that it needs.
#define WAVEMMA_ISSUE(ptx, in_type, in, sum_type, sum)                                   \
  template <format, format, class RA, class RB, class RC>                                \
  WAVEMMA_DEVICE static RC issue(RA a_registers, RB b_registers, RC sums, lane_scales) { \
    const auto a = as_registers<in_type, 4>(a_registers);                                \
    const auto b = as_registers<in_type, 2>(b_registers);                                \
    auto c = as_registers<sum_type, 4>(sums);                                            \
    asm(ptx                                                                              \
        : "+" sum(c[0]), "+" sum(c[1]), "+" sum(c[2]), "+" sum(c[3])                     \
        : in(a[0]), in(a[1]), in(a[2]), in(a[3]), in(b[0]), in(b[1]));                   \
    if constexpr (sizeof(RC) == sizeof(c)) {                                             \
      return detail::bit_cast<RC>(c);                                                    \
    } else {                                                                             \
      return detail::bit_cast<RC>(array<sum_type, 2>{{c[0], c[1]}});                     \
    }                                                                                    \
  }
#else
#define WAVEMMA_ISSUE(...)
#endif

#define WAVEMMA_ISSUE_f32(ptx) WAVEMMA_ISSUE(ptx, uint32_t, "r", float, "f")
#define WAVEMMA_ISSUE_f16(ptx) WAVEMMA_ISSUE(ptx, uint32_t, "r", uint32_t, "r")
#define WAVEMMA_ISSUE_i32(ptx) WAVEMMA_ISSUE(ptx, uint32_t, "r", uint32_t, "r")
#define WAVEMMA_ISSUE_f64(ptx) WAVEMMA_ISSUE(ptx, double, "d", double, "d")

// Operand lists, by the registers of A, B and C.
#define WAVEMMA_OPERANDS_112 " {%0,%1}, {%4}, {%8}, {%0,%1};"
#define WAVEMMA_OPERANDS_212 " {%0,%1}, {%4,%5}, {%8}, {%0,%1};"
#define WAVEMMA_OPERANDS_422 " {%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1};"
#define WAVEMMA_OPERANDS_214 " {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
#define WAVEMMA_OPERANDS_424 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"

#define WAVEMMA_PTX_NAME(rows, depth, types) "m" #rows "n8k" #depth ".row.col." types
#define WAVEMMA_PTX(targets, m, k, a, b, c, rate, registers, types)               \
  WAVEMMA_ROW(WAVEMMA_ISSUE_##c("mma.sync.aligned." WAVEMMA_PTX_NAME(m, k, types) \
                                    WAVEMMA_OPERANDS_##registers),                \
              family::targets, m, 8, k, takes::a, takes::b, format::c, rate,      \
              WAVEMMA_PTX_NAME(m, k, types))

// One row for each pair of two formats. `p` and `q` are PTX's names for them, and `r` for C's.
#define WAVEMMA_PAIRS(targets, m, k, a, b, c, rate, registers, p, q, r)     \
  WAVEMMA_PTX(targets, m, k, a, a, c, rate, registers, r "." p "." p "." r) \
  WAVEMMA_PTX(targets, m, k, a, b, c, rate, registers, r "." p "." q "." r) \
  WAVEMMA_PTX(targets, m, k, b, a, c, rate, registers, r "." q "." p "." r) \
  WAVEMMA_PTX(targets, m, k, b, b, c, rate, registers, r "." q "." q "." r)

// clang-format off
//            targets   M    K   A     B     C     rate  regs  PTX types
WAVEMMA_PTX(  sm_80_up, 16,   8, bf16, bf16, f32,  2048, 214, "f32.bf16.bf16.f32")
WAVEMMA_PTX(  sm_80_up, 16,  16, bf16, bf16, f32,  2048, 424, "f32.bf16.bf16.f32")
WAVEMMA_PTX(  sm_80_up, 16,   8, f16,  f16,  f32,  2048, 214, "f32.f16.f16.f32")
WAVEMMA_PTX(  sm_80_up, 16,  16, f16,  f16,  f32,  2048, 424, "f32.f16.f16.f32")
WAVEMMA_PTX(  sm_80_up, 16,   8, f16,  f16,  f16,  2048, 212, "f16.f16.f16.f16")
WAVEMMA_PTX(  sm_80_up, 16,  16, f16,  f16,  f16,  2048, 422, "f16.f16.f16.f16")
WAVEMMA_PTX(  sm_80_up, 16,   4, xf32, xf32, f32,  1024, 214, "f32.tf32.tf32.f32")
WAVEMMA_PTX(  sm_80_up, 16,   8, xf32, xf32, f32,  1024, 424, "f32.tf32.tf32.f32")
WAVEMMA_PTX(  sm_80_up,  8,   4, f64,  f64,  f64,   128, 112, "f64.f64.f64.f64")
WAVEMMA_PTX(  sm_90,    16,   4, f64,  f64,  f64,   128, 214, "f64.f64.f64.f64")
WAVEMMA_PTX(  sm_90,    16,   8, f64,  f64,  f64,   128, 424, "f64.f64.f64.f64")
WAVEMMA_PAIRS(sm_80_up, 16,  16, i8,   u8,   i32,  4096, 214, "s8", "u8", "s32")
WAVEMMA_PAIRS(sm_80_up, 16,  32, i8,   u8,   i32,  4096, 424, "s8", "u8", "s32")
WAVEMMA_PAIRS(sm_80_up, 16,  32, i4,   u4,   i32,  8192, 214, "s4", "u4", "s32")
WAVEMMA_PAIRS(sm_80_up, 16,  64, i4,   u4,   i32,  8192, 424, "s4", "u4", "s32")
WAVEMMA_PTX(  sm_80_up, 16, 128, b1,   b1,   i32, 32768, 214, "s32.b1.b1.s32.and.popc")
WAVEMMA_PTX(  sm_80_up, 16, 256, b1,   b1,   i32, 32768, 424, "s32.b1.b1.s32.and.popc")
WAVEMMA_PAIRS(sm_89_up, 16,  32, e4m3, e5m2, f32,  4096, 424, "e4m3", "e5m2", "f32")
// clang-format on

#undef WAVEMMA_ISSUE
#undef WAVEMMA_ISSUE_f32
#undef WAVEMMA_ISSUE_f16
#undef WAVEMMA_ISSUE_i32
#undef WAVEMMA_ISSUE_f64
#undef WAVEMMA_OPERANDS_112
#undef WAVEMMA_OPERANDS_212
#undef WAVEMMA_OPERANDS_422
#undef WAVEMMA_OPERANDS_214
#undef WAVEMMA_OPERANDS_424
#undef WAVEMMA_PTX_NAME
#undef WAVEMMA_PTX
#undef WAVEMMA_PAIRS

}  // namespace wavemma::detail
