// A GEMM compiled at run time, for this GPU and these sizes: by hipRTC on AMD, by NVRTC on NVIDIA.
// Link with -lhiprtc or -lnvrtc.
//
// usage: run_time_gemm INCLUDE [M N K]    INCLUDE is wavemma's folder library/include.
#include "sample.hpp"

#include <hip/hiprtc.h>

constexpr int threads = 128;
constexpr int tile = 64;

// D = A x B^T. With the sizes as constants, the compiler drops the edge cases that they rule out.
constexpr const char* kernel_source = R"(
#include <wavemma/wavemma.hpp>
namespace wm = wavemma;
using f16 = wm::float16_t;

template <int M, int N, int K, int Threads, int Tile>
__global__ void __launch_bounds__(Threads) gemm(const f16* a, const f16* b, float* d) {
  const wm::matrix_view<const f16> from_a{a, M, K, K};
  const wm::matrix_view<const f16, wm::col_major> from_b{b, K, N, K};
  const int top = blockIdx.x * Tile;
  const int left = blockIdx.y * Tile;

  using tile_a = wm::shared_tile<f16, Tile, Tile>;
  using tile_b = wm::shared_tile<f16, Tile, Tile, wm::col_major>;
  using pipeline = wm::pipeline<Threads, 2, tile_a, tile_b>;
  __shared__ typename pipeline::storage memory;
  pipeline pipe(memory);
  const auto push = [&](int k) {
    if (k < K) pipe.push(from_a.from(top, k), from_b.from(k, left));
  };

  wm::group_product<Threads, tile_a, tile_b> product;
  for (int i = 0; i < pipeline::depth; ++i) push(i * Tile);
  for (int k = 0; k < K; k += Tile) {
    pipe.wait();
    push(k + pipeline::depth * Tile);
    product.add(pipe.template tile<0>(), pipe.template tile<1>());
  }
  const wm::matrix_view<float> to{d, M, N, N};
  wm::store_matrix_sync(to.from(top + product.row(), left + product.col()), product.wait());
}
)";

void check(hiprtcResult result) {
  if (result != HIPRTC_SUCCESS) sample::fail(hiprtcGetErrorString(result));
}

struct compiled_kernel {
  std::vector<char> code;
  std::string symbol;
};

/// Compiles the instance `name` of the template for `gpu`, or exits with the compiler's messages.
compiled_kernel compile(const std::string& name, const std::string& gpu,
                        const std::string& include) {
  // Only sm_90a has wgmma.
  const std::string target = "--gpu-architecture=" + (gpu == "sm_90" ? "sm_90a" : gpu);
  const std::string folder = "-I" + include;
  std::vector<const char*> options{target.c_str(), folder.c_str(), "-std=c++17"};
#if defined(__HIP_PLATFORM_NVIDIA__)
  options.push_back("-default-device");  // NVRTC would take generic lambdas for host code.
#endif

  hiprtcProgram program = nullptr;
  check(hiprtcCreateProgram(&program, kernel_source, "gemm.cu", 0, nullptr, nullptr));
  check(hiprtcAddNameExpression(program, name.c_str()));
  size_t bytes = 0;
  if (hiprtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      HIPRTC_SUCCESS) {
    check(hiprtcGetProgramLogSize(program, &bytes));
    std::vector<char> log(bytes + 1);
    check(hiprtcGetProgramLog(program, log.data()));
    sample::fail("cannot compile for " + gpu + " with the headers in " + include + ":\n" +
                 log.data());
  }
  const char* symbol = nullptr;
  check(hiprtcGetLoweredName(program, name.c_str(), &symbol));
  check(hiprtcGetCodeSize(program, &bytes));
  compiled_kernel result{std::vector<char>(bytes), symbol};
  check(hiprtcGetCode(program, result.code.data()));
  check(hiprtcDestroyProgram(&program));
  return result;
}

int main(int argc, char** argv) {
  if (argc != 2 && argc != 5) sample::fail("usage: run_time_gemm INCLUDE [M N K]");
  const int m = argc == 5 ? sample::parse_size("M", argv[2], 32768) : 150;
  const int n = argc == 5 ? sample::parse_size("N", argv[3], 32768) : 70;
  const int k = argc == 5 ? sample::parse_size("K", argv[4], 32768) : 200;
  const std::string gpu = sample::find_device().gcnArchName;

  std::string name = "gemm<";
  for (const int size : {m, n, k, threads}) name += std::to_string(size) + ", ";
  name += std::to_string(tile) + ">";
  const compiled_kernel compiled = compile(name, gpu, argv[1]);
  hipModule_t module = nullptr;
  hipFunction_t kernel = nullptr;
  sample::check(hipModuleLoadData(&module, compiled.code.data()));
  sample::check(hipModuleGetFunction(&kernel, module, compiled.symbol.c_str()));

  const sample::matrix<wavemma::float16_t> a(m, k, 1);
  const sample::matrix<wavemma::float16_t> b(n, k, 1);
  sample::matrix<float> d(m, n);
  void* pointers[] = {a.data(), b.data(), d.data()};
  void* arguments[] = {&pointers[0], &pointers[1], &pointers[2]};
  sample::check(hipModuleLaunchKernel(kernel, sample::ceil_div(m, tile), sample::ceil_div(n, tile),
                                      1, threads, 1, 1, 0, nullptr, arguments, nullptr));

  // The error of summing in f32 grows with K. Of a large result, only some elements are compared.
  const auto expected = [&](int row, int col) { return sample::dot(a, row, b, col); };
  d.verify("run_time_gemm: " + name + " for " + gpu, 1e-4 + 1e-6 * k, expected, (m / 128) | 1,
           (n / 128) | 1);
  sample::check(hipModuleUnload(module));
}
