// A device in host memory whose GEMMs can be spoiled, and a way to run the benchmark on it.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "host/program.hpp"

namespace wavemma::bench {

using words = std::vector<std::string>;

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  return testing::IsSubstring("part", "text", part, text);
}

inline double read(element type, const void* data, size_t index) {
  return info(type).decode(static_cast<const std::byte*>(data) + index * info(type).bytes);
}

inline void write(element type, void* data, size_t index, double value) {
  info(type).encode(value, static_cast<std::byte*>(data) + index * info(type).bytes);
}

inline double product(const gemm_call& call, size_t row, size_t col, size_t k, size_t matrix = 0) {
  return read(call.type, call.a_data, call.a().offset(matrix, row, k)) *
         read(call.type, call.b_data, call.b().offset(matrix, k, col));
}

inline void plain_gemm(const gemm_call& call) {
  for (int matrix = 0; matrix < call.batch; ++matrix) {
    for (int i = 0; i < call.size.m * call.size.n; ++i) {
      const int row = i / call.size.n;
      const int col = i % call.size.n;
      double sum = 0;
      for (int k = 0; k < call.size.k; ++k) sum += product(call, row, col, k, matrix);
      const size_t at = call.d().offset(matrix, row, col);
      const double c = call.beta == 0 ? 0 : read(call.output, call.c_data, at);
      write(call.output, call.d_data, at, call.alpha * sum + call.beta * c);
    }
  }
}

/// Its clock is made up: our GEMM takes 2 ms and the BLAS's 3 ms, and a wait 1 ms.
struct fake_device final : device {
  device_info properties{"Fake GPU", false, "fakeBLAS", size_t{1} << 20, "sm_00"};
  std::function<void(const gemm_call&)> ours = plain_gemm, blas = plain_gemm;
  std::function<void(const operator_call&)> other_operator;
  std::string launched;      // 'w' for each of our launches, 'b' for each of the BLAS's.
  size_t cold_launches = 0;  // The first so many are slow.
  double our_ms = 2;         // `ours` may set it, for that launch and later ones.
  double blas_ms = 3;
  double now_ms = 0;
  bool in_graph = false;
  std::optional<element> left_out;

  bool is_model() const override { return properties.model; }
  bool has_kernels(const problem& p) const override { return p.type != left_out; }
  device_info open() override { return properties; }

  buffer allocate(size_t bytes) override {
    const auto memory = std::make_shared<std::vector<std::byte>>(bytes);
    return {memory, memory->data()};
  }
  buffer allocate_on_host(size_t bytes) override { return allocate(bytes); }
  void copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void fill(void* to, std::byte value, size_t bytes) override {
    std::memset(to, std::to_integer<int>(value), bytes);
  }

  launcher wavemma_gemm(const gemm_call& call) override {
    return [this, call] {
      launched += 'w';
      ours(call);
      pass(our_ms);
    };
  }
  launcher wavemma_operator(const operator_call& call) override {
    return [this, call] {
      launched += 'w';
      other_operator(call);
      pass(our_ms);
    };
  }
  launcher blas_gemm(const gemm_call& call) override {
    if (!blas) return {};
    gemm_call in_place = call;
    in_place.c_data = call.d_data;
    return [this, in_place] {
      launched += 'b';
      blas(in_place);
      pass(blas_ms);
    };
  }
  launcher capture(const launcher& work) override {
    return [this, work] {
      in_graph = true;
      work();
      in_graph = false;
    };
  }

  void pass(double ms) { now_ms += launched.size() <= cold_launches ? 100 * ms : ms; }

  std::vector<double> time(const std::vector<launcher>& launches) override {
    std::vector<double> times;
    for (const launcher& launch : launches) {
      now_ms = 0;
      launch();
      times.push_back(now_ms);
    }
    return times;
  }
  std::vector<double> time_with_waits(const std::vector<launcher>& launches) override {
    std::vector<double> times = time(launches);
    for (double& ms : times) ms += 1;
    return times;
  }
};

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Each test runs in an empty folder of its own.
class bench_test : public testing::Test {
 public:
  void SetUp() override {
    std::string name = testing::TempDir() + "wavemma bench XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    std::filesystem::current_path(folder);
  }

  void TearDown() override {
    std::filesystem::current_path(start);
    std::filesystem::remove_all(folder);
  }

  int bench(std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), "wavemma-bench");
    std::ostringstream out_stream;
    std::ostringstream err_stream;
    const int status =
        run(static_cast<int>(arguments.size()), arguments.data(), gpu, out_stream, err_stream);
    out = out_stream.str();
    err = err_stream.str();
    return status;
  }

  /// The records of a run with one iteration, which must end with `expected`.
  nlohmann::json records(int expected, std::vector<const char*> arguments) {
    arguments.insert(arguments.end(), {"--warmup=0", "--iterations=1", "--json=out.json"});
    EXPECT_EQ(bench(arguments), expected) << err;
    return nlohmann::json::parse(contents("out.json")).at("results");
  }

  void expect_refusal(const std::vector<const char*>& arguments, const std::string& cause) {
    EXPECT_EQ(bench(arguments), not_run) << cause;
    EXPECT_TRUE(has(err, cause));
    EXPECT_EQ(err.find('\n'), err.size() - 1) << err;
    EXPECT_EQ(out, "");
    EXPECT_EQ(gpu.launched, "");
  }

  static words files() {
    words names;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  fake_device gpu;
  std::string out, err;

  std::filesystem::path start = std::filesystem::current_path();
  std::filesystem::path folder;
};

}  // namespace wavemma::bench
