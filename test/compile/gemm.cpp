// The f16 GEMM's kernel in the tile shape SHAPE, alone.
#include <wavemma/gemm.hpp>

namespace wavemma::detail {

using config = gemm_config<SHAPE, float16_t, row_major, col_major>;
using epilogue = scale_and_add<float, float>;
template __global__ void gemm_kernel<config, epilogue>(config::source_a, config::source_b,
                                                       gemm_schedule, split_workspace, epilogue);

}  // namespace wavemma::detail
