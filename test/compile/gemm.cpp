// The GEMM's kernel in the tile shape SHAPE, alone.
#include <wavemma/gemm.hpp>

#if !defined(ELEMENT)
#define ELEMENT float16_t
#endif

namespace wavemma::detail {

#if defined(USERS_EPILOGUE)
struct epilogue {
  matrix_view<float16_t> d;

  template <class Sums>
  __device__ void operator()(Sums& sums, int row, int col, int /*batch*/) const {
    store_matrix_sync(d.from(row, col), sums);
  }
};
#else
using epilogue = then_stored<scale_and_add<float, float, every_gemm_shape>, float>;
#endif
using config = gemm_config<SHAPE, ELEMENT, row_major, col_major, discards_edges<epilogue>>;
template __global__ void gemm_kernel<config, epilogue>(const WAVEMMA_IN_PLACE config::source_a,
                                                       const WAVEMMA_IN_PLACE config::source_b,
                                                       const WAVEMMA_IN_PLACE gemm_jobs,
                                                       const WAVEMMA_IN_PLACE epilogue);

}  // namespace wavemma::detail
