// The tuned GEMM, with the bias and GELU applied to its f32 sums before they leave the registers.
// This is HIP for either vendor. It is named .cu so that PyTorch gives it to the GPU's compiler.
#include "linear_gelu.hpp"

#include <hip/hip_runtime.h>
#include <wavemma/gemm.hpp>

namespace sample {
namespace {

namespace wm = wavemma;

/// The tanh form, x (1 + tanh u) / 2, written as x / (1 + e^-2u), which needs no branch.
__device__ __forceinline__ float gelu(float x) {
  constexpr float scale = -2 * 0.79788456F * 1.44269504F;  // -2 sqrt(2 / pi) log2(e)
  return __fdividef(x, 1 + wm::fast_exp2(scale * x * (1 + 0.044715F * x * x)));
}

template <class T>
struct add_bias_then_gelu {
  const T* bias;
  int n;

  template <class Sums>
  __device__ void operator()(Sums& sums, int /*row*/, int col, int /*batch*/) const {
    wm::per_col<Sums> biases;
    wm::load_vector_sync(biases, bias + col, n - col);
    // In place: the sums fill most of the registers.
    sums += biases;
    sums = wm::map_elements([](float x) { return gelu(x); }, sums);
  }
};

template <class T>
wm::matrix_view<T> dense(T* data, int rows, int cols) {
  return {data, rows, cols, static_cast<uint32_t>(cols)};
}

template <class T>
hipError_t launch_as(const linear_gelu_call& call) {
  const auto x = dense(static_cast<const T*>(call.x), call.m, call.k);
  const auto w = dense(static_cast<const T*>(call.w), call.n, call.k);
  const auto y = dense(static_cast<T*>(call.y), call.m, call.n);
  const T* const bias = static_cast<const T*>(call.bias);
  wm::gemm_options options(static_cast<hipStream_t>(call.stream));
  options.workspace = call.workspace;
  options.workspace_bytes = call.workspace_bytes;
  return wm::gemm(x, w.transposed(), add_bias_then_gelu<T>{bias, call.n}, y, options);
}

}  // namespace

const char* launch(const linear_gelu_call& call) {
  const hipError_t error =
      call.bf16 ? launch_as<wm::bfloat16_t>(call) : launch_as<wm::float16_t>(call);
  return error == hipSuccess ? nullptr : hipGetErrorString(error);
}

}  // namespace sample
