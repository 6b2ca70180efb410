// As refusals.cpp, for the headers that need HIP's runtime.
#include <wavemma/attention.hpp>
#include <wavemma/gemm_variants.hpp>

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

// error: attention: the results must be tensors of float16_t or bfloat16_t
hipError_t attend_in_floats(attention_tensor<float> all) {
  return attention({}, all, all, all, all);
}

// error: attention: the functor must take a score and a score_place
struct mask_with_score {
  __device__ bool operator()(float /*score*/, score_place at) const { return at.key == 0; }
};
hipError_t mask_as_scores(attention_tensor<float16_t> all) {
  return attention({}, all, all, all, all, {}, mask_with_score{});
}

// error: attention_backward: the functor must be a mask
struct doubling {
  __device__ float operator()(float score, score_place /*at*/) const { return 2 * score; }
};
hipError_t differentiate_a_functor(attention_tensor<float> all) {
  return attention_backward({}, all, all, all, all, all, all, all, all, {}, doubling{});
}

// error: grouped_gemm, scaled_gemm: A and B are 16-bit floats
hipError_t groups_of_floats(matrix_view<float> all) { return grouped_gemm({}, all, all, all); }

// error: quantized_weights: codes have 4 or 8 bits
hipError_t wide_scales(uint32_t* words, const int8_t* codes, const float* scales) {
  return pack_weights(words, quantized_weights<int8_t, float>{}, codes, scales);
}

// error: compress_weights: elements have 16 or 8 bits
hipError_t compress_floats(uint32_t* words, matrix_view<float> dense) {
  return compress_weights(words, dense);
}
