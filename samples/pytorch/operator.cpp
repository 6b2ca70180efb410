// torch.ops.wavemma.linear_gelu: checks its tensors, and hands the kernel their memory.
#include "linear_gelu.hpp"

#include <ATen/DeviceAccelerator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/library.h>

namespace {

constexpr int64_t most_rows = int64_t{1} << 30;
// The GEMM wants 256 rows to span less than 4 GiB.
constexpr int64_t most_features = int64_t{1} << 22;
// From PyTorch's caching allocator, so it costs little. Past it, the GEMM allocates for itself.
constexpr int64_t workspace_bytes = int64_t{32} << 20;

/// Checks the arguments and makes the result, uninitialised. With sizes that may be symbols, this
/// is also all that torch.compile needs to know.
at::Tensor empty_result(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  TORCH_CHECK(weight.device() == x.device() && bias.device() == x.device(),
              "linear_gelu: x, weight and bias must be on one device, but are on ", x.device(),
              ", ", weight.device(), " and ", bias.device());
  const at::ScalarType type = x.scalar_type();
  TORCH_CHECK((type == at::kHalf || type == at::kBFloat16) && weight.scalar_type() == type &&
                  bias.scalar_type() == type,
              "linear_gelu: x, weight and bias must be all float16 or all bfloat16, but are ", type,
              ", ", weight.scalar_type(), " and ", bias.scalar_type());
  TORCH_CHECK(
      x.dim() >= 1 && weight.dim() == 2 && bias.dim() == 1 &&
          x.sym_size(-1) == weight.sym_size(1) && bias.sym_size(0) == weight.sym_size(0),
      "linear_gelu: x, weight and bias must have shapes [..., k], [n, k] and [n], but have ",
      x.sym_sizes(), ", ", weight.sym_sizes(), " and ", bias.sym_sizes());
  std::vector<c10::SymInt> sizes = x.sym_sizes().vec();
  sizes.back() = weight.sym_size(0);
  return at::empty_symint(sizes, x.options());
}

at::Tensor linear_gelu(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  // PyTorch calls AMD's GPUs "cuda" too.
  TORCH_CHECK(x.is_cuda(), "linear_gelu: x must be on a GPU, but is on ", x.device());
  const c10::DeviceGuard on_device(x.device());
  at::Tensor y = empty_result(x, weight, bias);
  if (y.numel() == 0) return y;
  const int64_t n = weight.size(0);
  const int64_t k = weight.size(1);
  const int64_t m = y.numel() / n;
  TORCH_CHECK(m <= most_rows && n <= most_features && k <= most_features,
              "linear_gelu: x may have 2^30 rows, and n and k may be 2^22, but they are ", m, ", ",
              n, " and ", k);

  // These are freed in the stream's order, so they outlast the kernel.
  const at::Tensor dense_x = x.contiguous();
  const at::Tensor dense_weight = weight.contiguous();
  const at::Tensor dense_bias = bias.contiguous();
  const at::Tensor workspace = at::empty({workspace_bytes}, x.options().dtype(at::kByte));
  const char* const error =
      sample::launch({x.scalar_type() == at::kBFloat16, static_cast<int>(m), static_cast<int>(n),
                      static_cast<int>(k), dense_x.const_data_ptr(), dense_weight.const_data_ptr(),
                      dense_bias.const_data_ptr(), y.mutable_data_ptr(),
                      at::accelerator::getCurrentStream(x.device().index()).native_handle(),
                      workspace.mutable_data_ptr(), workspace_bytes});
  TORCH_CHECK(error == nullptr, "linear_gelu: ", error);
  return y;
}

}  // namespace

TORCH_LIBRARY(wavemma, library) {
  library.def("linear_gelu(Tensor x, Tensor weight, Tensor bias) -> Tensor",
              {at::Tag::pt2_compliant_tag});
  library.impl("linear_gelu", c10::DispatchKey::CUDA, &linear_gelu);
  library.impl("linear_gelu", c10::DispatchKey::CPU, &linear_gelu);  // For its error message.
  library.impl("linear_gelu", c10::DispatchKey::Meta, &empty_result);
  // Without this, backward() would only warn, and leave the gradients out.
  library.impl("linear_gelu", c10::DispatchKey::Autograd,
               torch::autograd::autogradNotImplementedFallback());
}
