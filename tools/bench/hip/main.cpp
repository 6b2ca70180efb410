// Runs the benchmark on the device behind the HIP API: a GPU of either vendor, or the CPU model.
#include <hip/hip_runtime.h>

#include <wavemma/gemm/tuning.hpp>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "blas.hpp"
#include "host/program.hpp"
#include "launch_gemm.hpp"

namespace wavemma::bench {
namespace {

#ifdef WAVEMMA_MODEL
constexpr std::string_view modelled_target = WAVEMMA_MODEL;
#else
constexpr std::string_view modelled_target;
#endif

void check(hipError_t status, const std::string& failure) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // Or the next launch would report it again.
  const std::string message = failure + ": " + hipGetErrorString(status);
  if (status == hipErrorInvalidValue) throw refused_call(message);
  throw std::runtime_error(message);
}

template <size_t... Types>
auto kernel_table(std::index_sequence<Types...> /*types*/) {
  return std::array<hipError_t (*)(const gemm_call&), sizeof...(Types)>{
      &launch_gemm<static_cast<element>(Types)>...};
}

auto kernel_for(element type) {
  return kernel_table(std::make_index_sequence<input_count>{}).at(static_cast<size_t>(type));
}

std::shared_ptr<std::remove_pointer_t<hipEvent_t>> make_event() {
  hipEvent_t event{};
  check(hipEventCreate(&event), "cannot create an event");
  return {event, hipEventDestroy};
}

class hip_device final : public device {
 public:
  bool is_model() const override { return !modelled_target.empty(); }
  bool has_kernels(element type) const override { return kernel_for(type) != nullptr; }

  device_info open() override {
    int count = 0;
    check(hipGetDeviceCount(&count), "no GPU found");
    if (count == 0) throw std::runtime_error("no GPU found");

    hipDeviceProp_t properties{};
    check(hipGetDeviceProperties(&properties, 0), "cannot query the GPU");
    device_info result{properties.name, is_model(), blas_name()};
    // Some AMD drivers give no name, and a tuning for "" would be one for every GPU.
    if (result.name.empty()) result.name = properties.gcnArchName;
    if (is_model()) result.name = "CPU model of " + std::string(modelled_target);
    result.compute_units = properties.multiProcessorCount;
    const detail::gemm_device gpu{properties.name, properties.gcnArchName,
                                  detail::target_of(properties), result.compute_units};
    result.chiplets = detail::choose_tuning(detail::gemm_tunings, gpu, 0, 0).chiplets;
    size_t total_bytes = 0;
    check(hipMemGetInfo(&result.free_bytes, &total_bytes), "cannot query the GPU's memory");
    return result;
  }

  device_buffer allocate(size_t bytes) override {
    void* memory = nullptr;
    check(hipMalloc(&memory, bytes),
          "cannot allocate " + std::to_string(bytes) + " bytes on the device");
    return {memory, [](void* owned) { static_cast<void>(hipFree(owned)); }};
  }

  void upload(void* to, const std::vector<std::byte>& from) override {
    check(hipMemcpy(to, from.data(), from.size(), hipMemcpyHostToDevice), "cannot upload");
  }

  void download(std::vector<std::byte>& to, const void* from) override {
    check(hipMemcpy(to.data(), from, to.size(), hipMemcpyDeviceToHost), "cannot download");
  }

  launcher wavemma_gemm(const gemm_call& given) override {
    // Like the BLAS, the GEMM is given its workspace, so that allocation is not timed.
    gemm_call call = given;
    call.workspace_bytes = size_t{is_model() ? 1U : 256U} << 20;
    if (!workspace_) workspace_ = allocate(call.workspace_bytes);
    call.workspace = workspace_.get();
    return [call, kernel = kernel_for(call.type),
            failure = "cannot launch " + std::string(name(call.type))] {
      check(kernel(call), failure);
    };
  }

  launcher blas_gemm(const gemm_call& call) override { return make_blas_gemm(call); }

  std::vector<double> time(const std::vector<launcher>& launches) override {
    std::vector<decltype(make_event())> marks(launches.size() + 1);
    std::generate(marks.begin(), marks.end(), make_event);
    for (size_t i = 0; i < marks.size(); ++i) {
      if (i > 0) launches[i - 1]();
      check(hipEventRecord(marks[i].get(), nullptr), "a GEMM failed");
    }
    check(hipDeviceSynchronize(), "a GEMM failed");

    std::vector<double> times;
    for (size_t i = 1; i < marks.size(); ++i) {
      float ms = 0;
      check(hipEventElapsedTime(&ms, marks[i - 1].get(), marks[i].get()), "cannot read an event");
      times.push_back(ms);
    }
    return times;
  }

 private:
  std::shared_ptr<void> workspace_;
};

}  // namespace
}  // namespace wavemma::bench

int main(int argc, char** argv) {
  wavemma::bench::hip_device gpu;
  return wavemma::bench::run(argc, argv, gpu, std::cout, std::cerr);
}
