// The 2:4 sparse matrix instructions, a row each. Their first operand is the sparse one.
#pragma once

#include <wavemma/target/instruction_table.hpp>

namespace wavemma::detail {

/// The instruction of a family for tiles that are `Side` wide. Its `k` counts dense elements, and
/// is 0 if there is none.
template <families Family, int Side, format F>
struct sparse_row {
  static constexpr int k = 0;
};

#if defined(WAVEMMA_AMD_DEVICE)
#define WAVEMMA_ISSUE(call)                                                                   \
  template <class RA, class RB, class RC>                                                     \
  WAVEMMA_DEVICE static RC issue(RA a_registers, uint32_t indices, RB b_registers, RC sums) { \
    const any_vector<RA> a{a_registers};                                                      \
    const any_vector<RB> b{b_registers};                                                      \
    const any_vector<RC> c{sums};                                                             \
    return detail::bit_cast<RC>(from_whole_wave(call));                                       \
  }
#else
#define WAVEMMA_ISSUE(call)
#endif

#define WAVEMMA_CALL_smfmac(f) f(a, b, c, indices, 0, 0)
#define WAVEMMA_CALL_swmmac(f) f(a, b, c, indices)
#define WAVEMMA_CALL_signs(f) f(true, a, true, b, c, indices, false)

#define WAVEMMA_SPARSE(target, side, depth, ab, call, builtin)     \
  template <>                                                      \
  struct sparse_row<family::target, side, format::ab> {            \
    static constexpr int k = depth;                                \
    WAVEMMA_ISSUE(WAVEMMA_CALL_##call(__builtin_amdgcn_##builtin)) \
  };

// clang-format off
//             target    M=N   K   A, B       call    builtin
WAVEMMA_SPARSE(gfx942,    16,  32, f16,       smfmac, smfmac_f32_16x16x32_f16)
WAVEMMA_SPARSE(gfx942,    32,  16, f16,       smfmac, smfmac_f32_32x32x16_f16)
WAVEMMA_SPARSE(gfx942,    16,  32, bf16,      smfmac, smfmac_f32_16x16x32_bf16)
WAVEMMA_SPARSE(gfx942,    32,  16, bf16,      smfmac, smfmac_f32_32x32x16_bf16)
WAVEMMA_SPARSE(gfx942,    16,  64, i8,        smfmac, smfmac_i32_16x16x64_i8)
WAVEMMA_SPARSE(gfx942,    32,  32, i8,        smfmac, smfmac_i32_32x32x32_i8)
WAVEMMA_SPARSE(gfx942,    16,  64, e4m3_fnuz, smfmac, smfmac_f32_16x16x64_fp8_fp8)
WAVEMMA_SPARSE(gfx942,    32,  32, e4m3_fnuz, smfmac, smfmac_f32_32x32x32_fp8_fp8)
WAVEMMA_SPARSE(gfx942,    16,  64, e5m2_fnuz, smfmac, smfmac_f32_16x16x64_bf8_bf8)
WAVEMMA_SPARSE(gfx942,    32,  32, e5m2_fnuz, smfmac, smfmac_f32_32x32x32_bf8_bf8)
WAVEMMA_SPARSE(gfx950,    16,  64, f16,       smfmac, smfmac_f32_16x16x64_f16)
WAVEMMA_SPARSE(gfx950,    32,  32, f16,       smfmac, smfmac_f32_32x32x32_f16)
WAVEMMA_SPARSE(gfx950,    16,  64, bf16,      smfmac, smfmac_f32_16x16x64_bf16)
WAVEMMA_SPARSE(gfx950,    32,  32, bf16,      smfmac, smfmac_f32_32x32x32_bf16)
WAVEMMA_SPARSE(gfx950,    16, 128, e4m3,      smfmac, smfmac_f32_16x16x128_fp8_fp8)
WAVEMMA_SPARSE(gfx950,    32,  64, e4m3,      smfmac, smfmac_f32_32x32x64_fp8_fp8)
WAVEMMA_SPARSE(gfx950,    16, 128, e5m2,      smfmac, smfmac_f32_16x16x128_bf8_bf8)
WAVEMMA_SPARSE(gfx950,    32,  64, e5m2,      smfmac, smfmac_f32_32x32x64_bf8_bf8)
// gfx950's forms for i8 are left out, as no source confirms their layout.
WAVEMMA_SPARSE(gfx12_w32, 16,  32, f16,       swmmac, swmmac_f32_16x16x32_f16_w32)
WAVEMMA_SPARSE(gfx12_w32, 16,  32, bf16,      swmmac, swmmac_f32_16x16x32_bf16_w32)
WAVEMMA_SPARSE(gfx12_w32, 16,  32, i8,        signs,  swmmac_i32_16x16x32_iu8_w32)
WAVEMMA_SPARSE(gfx12_w32, 16,  32, e4m3,      swmmac, swmmac_f32_16x16x32_fp8_fp8_w32)
WAVEMMA_SPARSE(gfx12_w32, 16,  32, e5m2,      swmmac, swmmac_f32_16x16x32_bf8_bf8_w32)
// clang-format on

#undef WAVEMMA_ISSUE
#if defined(WAVEMMA_NVIDIA_DEVICE)
#if 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1205
#define WAVEMMA_ORDERED "::ordered_metadata"
#else
#define WAVEMMA_ORDERED ""
#endif
#define WAVEMMA_ISSUE(ptx, sum)                                                                   \
  template <class RA, class RB, class RC>                                                         \
  WAVEMMA_DEVICE static RC issue(RA a, uint32_t indices, RB b, RC c) {                            \
    asm("mma.sp" WAVEMMA_ORDERED ".sync.aligned." ptx                                             \
        " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9,%10,%11}, {%0,%1,%2,%3}, %12, 0;"                  \
        : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3])                                              \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), \
          "r"(indices));                                                                          \
    return c;                                                                                     \
  }
#else
#define WAVEMMA_ISSUE(ptx, sum)
#endif

#define WAVEMMA_SPARSE_PTX(depth, ab, sum, types)                            \
  template <families Family>                                                 \
  struct sparse_row<Family, 8, format::ab> {                                 \
    static constexpr int k = (Family & family::sm_80_up) != 0 ? (depth) : 0; \
    WAVEMMA_ISSUE("m16n8k" #depth ".row.col." types, sum)                    \
  };

// clang-format off
// NVIDIA's take 16 rows of the sparse operand. Those for 8-bit floats would cut the sums short.
WAVEMMA_SPARSE_PTX(32, f16,  "+f", "f32.f16.f16.f32")
WAVEMMA_SPARSE_PTX(32, bf16, "+f", "f32.bf16.bf16.f32")
WAVEMMA_SPARSE_PTX(64, i8,   "+r", "s32.s8.s8.s32")
// clang-format on

#undef WAVEMMA_ISSUE
#undef WAVEMMA_ORDERED
#undef WAVEMMA_SPARSE_PTX
#undef WAVEMMA_CALL_smfmac
#undef WAVEMMA_CALL_swmmac
#undef WAVEMMA_CALL_signs
#undef WAVEMMA_SPARSE

}  // namespace wavemma::detail
