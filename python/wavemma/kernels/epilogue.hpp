// The bias and the activation, applied to a product's sums before they are rounded.
#pragma once

#include "call.hpp"

#include <wavemma/gemm.hpp>

#include <cmath>

namespace binding {

enum class activation : uint8_t { none, relu, gelu, gelu_tanh, silu };

/// x / (1 + e^-y)
__device__ __forceinline__ float gated(float x, float y) {
  return __fdividef(x, 1 + wm::fast_exp2(y * -1.44269504F));
}
__device__ __forceinline__ double gated(double x, double y) { return x / (1 + exp(-y)); }

__device__ __forceinline__ float gelu(float x) { return 0.5F * x * (1 + erff(x * 0.70710678F)); }
__device__ __forceinline__ double gelu(double x) { return 0.5 * x * (1 + erf(x * M_SQRT1_2)); }

template <activation Kind, class Sum>
__device__ __forceinline__ Sum activated(Sum x) {
  if constexpr (Kind == activation::relu) {
    return x < 0 ? 0 : x;  // NaN stays.
  } else if constexpr (Kind == activation::gelu) {
    return gelu(x);
  } else if constexpr (Kind == activation::gelu_tanh) {
    // (1 + tanh u) / 2 is 1 / (1 + e^-2u), and the factor is 2 sqrt(2 / pi).
    constexpr auto factor = static_cast<Sum>(1.5957691216057308);
    constexpr auto cubic = static_cast<Sum>(0.044715);
    return gated(x, factor * x * (1 + (cubic * x * x)));
  } else {
    return gated(x, x);
  }
}

template <class Bias, activation Kind = activation::none>
struct epilogue {
  using shapes = wm::every_gemm_shape;
  static constexpr bool is_elementwise = true;

  const Bias* bias;  ///< One for each column, or null.
  int cols;

  template <class Sums>
  __device__ void operator()(Sums& sums, int /*row*/, int col, int /*batch*/) const {
    if (bias != nullptr) {
      wm::per_col<Sums> biases;
      wm::load_vector_sync(biases, bias + col, cols - col);
      sums += biases;
    }
    if constexpr (Kind != activation::none) {
      using sum = typename Sums::element_type;
      sums = wm::map_elements([](sum x) { return activated<Kind>(x); }, sums);
    }
  }
};

}  // namespace binding
