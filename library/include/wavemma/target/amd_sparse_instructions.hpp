// AMD's 2:4 sparse matrix instructions, a row each. Their first operand is the sparse one.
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
#undef WAVEMMA_CALL_smfmac
#undef WAVEMMA_CALL_swmmac
#undef WAVEMMA_CALL_signs
#undef WAVEMMA_SPARSE

}  // namespace wavemma::detail
