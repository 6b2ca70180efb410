// As refusals.cpp, for the header that needs HIP's runtime.
#include <wavemma/gemm.hpp>

using namespace wavemma;

// error: gemm: A and B must have one element type
hipError_t two_types(matrix_view<float16_t> a, matrix_view<bfloat16_t> b, matrix_view<float> d) {
  return gemm(1, a, b, 0, d, d);
}

// error: gemm: C and D must have one element type
hipError_t const_result(matrix_view<float16_t> a, matrix_view<const float> d) {
  return gemm(1, a, a, 0, d, d);
}

// error: gemm: C and D must have one element type
hipError_t two_results(matrix_view<float16_t> a, matrix_view<float> d) {
  return gemm(1, a, a, 0, a, d);
}

// error: gemm: A and B must be of a type that mma_sync takes
hipError_t wide_integers(matrix_view<int32_t> a) { return gemm(1, a, a, 0, a, a); }

// error: gemm: after a transform, D must be row_major
hipError_t transform_by_columns(matrix_view<float> a, matrix_view<float, col_major> d) {
  return gemm(a, a, [](auto& /*sums*/, int /*row*/, int /*col*/, int /*batch*/) {}, d);
}

// error: gemm: alpha, beta and C are missing
hipError_t only_matrices(matrix_view<float> a) { return gemm(a, a, a); }

struct returns_sums {
  template <class Sums>
  __device__ Sums operator()(Sums sums, int /*row*/, int /*col*/, int /*batch*/) const {
    return sums * 2;
  }
};

// error: gemm: what a transform returns is not used
hipError_t transform_by_value(matrix_view<const float16_t> a, matrix_view<float> d) {
  return gemm(a, a, returns_sums{}, d);
}

struct changes_a_copy {
  template <class Sums>
  __device__ void operator()(Sums sums, int /*row*/, int /*col*/, int /*batch*/) const {
    sums *= 2;
  }
};

// error: gemm: the transform takes its sums by value
hipError_t transform_of_a_copy(matrix_view<const float16_t> a, matrix_view<float> d) {
  return gemm(a, a, changes_a_copy{}, d);
}
