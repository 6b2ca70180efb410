// The types and helpers from which the kernels of mistakes.cpp are made.
#pragma once

#include "cases.hpp"

namespace parts {

using namespace wavemma;
using a_fragment = fragment<matrix_a, 16, 16, 16, float16_t, row_major>;
using b_fragment = fragment<matrix_b, 16, 16, 16, float16_t, col_major>;
using sum_fragment = fragment<accumulator, 16, 16, 16, float, row_major>;

inline constexpr int threads = 2 * warpSize;
using tile = shared_tile<float16_t, 32, 32>;
using pipe_type = pipeline<threads, 2, tile>;

__device__ inline sum_fragment ones() {
  sum_fragment sums;
  fill_fragment(sums, 1);
  return sums;
}

__device__ inline matrix_view<const float16_t> view_of(buffers m) {
  return {m.in, buffers::side, buffers::side, buffers::side};
}

template <class T>
__device__ void clear(T& memory) {
  if (threadIdx.x == 0) std::memset(&memory, 0, sizeof memory);
  __syncthreads();
}

}  // namespace parts
