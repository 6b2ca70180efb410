// Runs the benchmark on the device behind the HIP API: a GPU of either vendor, or the CPU model.
#include <hip/hip_runtime.h>

#include <chrono>
#include <iostream>
#include <stdexcept>
#include <type_traits>

#include "blas.hpp"
#include "host/program.hpp"
#include "kernel_table.hpp"

namespace wavemma::bench {
namespace {

#ifdef WAVEMMA_MODEL
constexpr std::string_view modelled_target = WAVEMMA_MODEL;
#else
constexpr std::string_view modelled_target;
#endif

constexpr size_t mib = size_t{1} << 20;

void check(hipError_t status, const char* failure) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // Or the next launch would report it again.
  throw std::runtime_error(std::string(failure) + ": " + hipGetErrorString(status));
}

void check_launch(hipError_t status, const problem& call) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());
  const std::string message =
      "cannot launch " + to_string(call) + ": " +
      (*last_refusal() != '\0' ? last_refusal() : hipGetErrorString(status));
  if (status == hipErrorInvalidValue || status == hipErrorOutOfMemory) throw refused_call(message);
  throw std::runtime_error(message);
}

template <class Handle>
using owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

owner<hipEvent_t> make_event() {
  hipEvent_t event{};
  check(hipEventCreate(&event), "cannot create an event");
  return {event, hipEventDestroy};
}

class hip_device final : public device {
 public:
  bool is_model() const override { return !modelled_target.empty(); }
  bool has_kernels(const problem& p) const override {
    const std::string word = kernel_name(p);
    return kernel_table<gemm_call>().count(word) + kernel_table<operator_call>().count(word) != 0;
  }

  device_info open() override {
    int count = 0;
    const char* const missing = "no GPU found (scripts/run then uses the CPU model)";
    check(hipGetDeviceCount(&count), missing);
    if (count == 0) throw std::runtime_error(missing);

    // The null stream cannot be captured.
    hipStream_t stream{};
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking), "cannot create a stream");
    stream_ = {stream, hipStreamDestroy};
    workspace_ = allocate(workspace_bytes());

    hipDeviceProp_t properties{};
    check(hipGetDeviceProperties(&properties, 0), "cannot query the GPU");
    device_info result;
    result.architecture = properties.gcnArchName;
    result.name = properties.name;
    // Some AMD drivers give no name, and a tuning for "" would be one for every GPU.
    if (result.name.empty()) result.name = result.architecture;
    if (is_model()) result.name = "CPU model of " + std::string(modelled_target);
    result.model = is_model();
    result.blas = blas_name();
    result.multiprocessors = properties.multiProcessorCount;
    result.clock_hz = 1e3 * properties.clockRate;
    result.cache_bytes = properties.l2CacheSize;
    // HIP does not report the Infinity Cache behind AMD's L2. The largest has this size.
    if (!is_model() && result.architecture.rfind("gfx", 0) == 0) result.cache_bytes = 256 * mib;
    size_t total_bytes = 0;
    check(hipMemGetInfo(&result.free_bytes, &total_bytes), "cannot query the GPU's memory");
    return result;
  }

  buffer allocate(size_t bytes) override {
    void* memory = nullptr;
    check(hipMalloc(&memory, bytes),
          ("cannot allocate " + std::to_string(bytes) + " bytes on the device").c_str());
    return {static_cast<std::byte*>(memory),
            [](void* owned) { static_cast<void>(hipFree(owned)); }};
  }

  buffer allocate_on_host(size_t bytes) override {
    void* memory = nullptr;
    if (hipHostMalloc(&memory, bytes, hipHostMallocDefault) == hipSuccess) {
      return {static_cast<std::byte*>(memory),
              [](void* owned) { static_cast<void>(hipHostFree(owned)); }};
    }
    // There is a limit to pinned memory, and any other is only slower.
    static_cast<void>(hipGetLastError());
    const auto pageable = std::make_shared<std::vector<std::byte>>(bytes);
    return {pageable, pageable->data()};
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream_.get()), "cannot copy");
    check(hipStreamSynchronize(stream_.get()), "cannot copy");
  }

  void fill(void* to, std::byte value, size_t bytes) override {
    check(hipMemsetAsync(to, std::to_integer<int>(value), bytes, stream_.get()), "cannot fill");
  }

  launcher wavemma_gemm(const gemm_call& call) override { return launcher_of(call); }
  launcher wavemma_operator(const operator_call& call) override { return launcher_of(call); }

  launcher blas_gemm(const gemm_call& call) override {
    if (!call.given_workspace) {
      if (!default_blas_) default_blas_ = open_blas(stream_.get(), nullptr, 0);
      return default_blas_(call);
    }
    if (!blas_) {
      const size_t bytes = is_model() ? 1 : 32 * mib;  // What NVIDIA recommends for Hopper.
      blas_workspace_ = allocate(bytes);
      blas_ = open_blas(stream_.get(), blas_workspace_.get(), bytes);
    }
    return blas_(call);
  }

  launcher capture([[maybe_unused]] const launcher& work) override {
#ifdef WAVEMMA_MODEL
    throw std::logic_error("the CPU model has no graphs");
#else
    const char* const failure = "cannot capture a graph (--timing events needs none)";
    check(hipStreamBeginCapture(stream_.get(), hipStreamCaptureModeRelaxed), failure);
    hipGraph_t recorded{};
    try {
      work();
    } catch (...) {
      static_cast<void>(hipStreamEndCapture(stream_.get(), &recorded));
      throw;
    }
    check(hipStreamEndCapture(stream_.get(), &recorded), failure);
    const owner<hipGraph_t> graph(recorded, hipGraphDestroy);
    hipGraphExec_t made{};
    check(hipGraphInstantiateWithFlags(&made, recorded, 0), failure);
    return [graph, replay = owner<hipGraphExec_t>(made, hipGraphExecDestroy), stream = stream_] {
      check(hipGraphLaunch(replay.get(), stream.get()), "cannot launch a graph");
    };
#endif
  }

  std::vector<double> time(const std::vector<launcher>& launches) override {
    while (marks_.size() <= launches.size()) marks_.push_back(make_event());
    for (size_t i = 0; i <= launches.size(); ++i) {
      if (i > 0) launches[i - 1]();
      check(hipEventRecord(marks_[i].get(), stream_.get()), "a kernel failed");
    }
    check(hipStreamSynchronize(stream_.get()), "a kernel failed");

    std::vector<double> times;
    for (size_t i = 0; i < launches.size(); ++i) {
      float ms = 0;
      check(hipEventElapsedTime(&ms, marks_[i].get(), marks_[i + 1].get()), "cannot read an event");
      times.push_back(ms);
    }
    return times;
  }

  std::vector<double> time_with_waits(const std::vector<launcher>& launches) override {
    using clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (const launcher& launch : launches) {
      const clock::time_point start = clock::now();
      launch();
      check(hipStreamSynchronize(stream_.get()), "a kernel failed");
      times.push_back(std::chrono::duration<double, std::milli>(clock::now() - start).count());
    }
    return times;
  }

 private:
  size_t workspace_bytes() const { return (is_model() ? 1 : 256) * mib; }

  template <class Call>
  launcher launcher_of(const Call& call) const {
    call_options resources{stream_.get()};
    if (call.given_workspace) resources = {stream_.get(), workspace_.get(), workspace_bytes()};
    return [call, resources, launch = kernel_table<Call>().at(kernel_name(call))] {
      check_launch(launch(call, resources), call);
    };
  }

  owner<hipStream_t> stream_;
  buffer workspace_, blas_workspace_;
  blas_library blas_, default_blas_;
  std::vector<owner<hipEvent_t>> marks_;
};

}  // namespace
}  // namespace wavemma::bench

int main(int argc, char** argv) {
  wavemma::bench::hip_device gpu;
  return wavemma::bench::run(argc, argv, gpu, std::cout, std::cerr);
}
