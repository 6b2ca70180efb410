// Calls the GEMM's variants. The build makes a file for each operator, type and kind of weights.
#pragma once

#include <wavemma/gemm_variants.hpp>

#include "kernel_table.hpp"

namespace wavemma::bench {

template <operation Op, element Type, code Code = code::int4>
hipError_t launch_variant(const operator_call& call, const call_options& options) {
  using T = type_of<Type>;
  constexpr element output = operator_output(Type);
  const int n = call.size.n;
  const int k = call.size.k;
  const matrix_view a(call.data<const T>(slot::a), call.size.m, k);
  const matrix_view d(call.data<type_of<output>>(slot::d), call.size.m, n);

  if constexpr (Op == operation::quantized) {
    const quantized_weights<code_type<Code>, T> weights{call.data<uint32_t>(slot::b), n, k,
                                                        call.group, weights_version};
    return quantized_gemm(a, weights, d, options);
  } else if constexpr (Op == operation::sparse) {
    const sparse_weights<T> weights{call.data<uint32_t>(slot::b), n, k, weights_version};
    return sparse_gemm(a, weights, d, options);
  } else {
    const matrix_view<const T, col_major> b(call.data<const T>(slot::b), k, n);
    if constexpr (Op == operation::scaled) {
      const size_t blocks = scale_blocks(call);
      return scaled_gemm(a, tile_scales{call.data<float>(slot::a_scales), 1, blocks, 1}, b,
                         tile_scales{call.data<float>(slot::b_side), scaled_block, blocks, 1}, d,
                         options);
    } else {
      const row_groups groups{static_cast<int>(call.expert_ends.size()), call.data<int>(slot::ends),
                              call.b().stride()};
      return grouped_gemm(groups, a, b, d, options);
    }
  }
}

}  // namespace wavemma::bench
