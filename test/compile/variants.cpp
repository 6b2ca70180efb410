// Each of the GEMM's variants, which have tiles of their own for each family.
#include <wavemma/gemm_variants.hpp>

namespace wavemma {

bool multiply(matrix_view<bfloat16_t> a, matrix_view<float8_t> bytes, const uint32_t* words,
              row_groups groups, tile_scales scales) {
  const matrix_view<float8_t, col_major> b(bytes.data, 128, 128);
  return quantized_gemm(a, quantized_weights<uint4_t, bfloat16_t>{words}, a) == hipSuccess &&
         sparse_gemm(a, sparse_weights<bfloat16_t>{words}, a) == hipSuccess &&
         scaled_grouped_gemm(groups, bytes, scales, b, scales, a) == hipSuccess;
}

}  // namespace wavemma
