// A transform that takes a part of a view, beside the tile that needs the most registers.
#include <wavemma/gemm_variants.hpp>

namespace wavemma {

struct add_residual {
  matrix_view<const float> residual;

  template <class Sums>
  __device__ void operator()(Sums& sums, int row, int col, int /*batch*/) const {
    Sums other;
    load_matrix_sync(other, residual.from(row, col));
    sums += other;
  }
};

hipError_t multiply(matrix_view<bfloat16_t> a, quantized_weights<uint4_t, bfloat16_t> weights,
                    matrix_view<bfloat16_t> d, add_residual transform) {
  return quantized_gemm(a, weights, d, {}, transform);
}

}  // namespace wavemma
