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

inline double product(const gemm_call& call, size_t row, size_t col, size_t k) {
  const size_t a = call.a_order == order::rows ? row * call.lda() + k : k * call.lda() + row;
  const size_t b = call.b_order == order::rows ? k * call.ldb() + col : col * call.ldb() + k;
  return read(call.type, call.a, a) * read(call.type, call.b, b);
}

inline void plain_gemm(const gemm_call& call) {
  const element out = accumulator_of(call.type);
  for (int row = 0; row < call.size.m; ++row) {
    for (int col = 0; col < call.size.n; ++col) {
      double sum = 0;
      for (int k = 0; k < call.size.k; ++k) sum += product(call, row, col, k);
      const size_t at = static_cast<size_t>(row) * call.size.n + col;
      const double c = call.beta == 0 ? 0 : read(out, call.c, at);
      write(out, call.d, at, call.alpha * sum + call.beta * c);
    }
  }
}

/// Its clock is made up: our GEMM takes 2 ms and the BLAS's 3 ms.
struct fake_device final : device {
  device_info properties{"Fake GPU", false, "fakeBLAS", size_t{1} << 20};
  std::function<void(const gemm_call&)> ours = plain_gemm, blas = plain_gemm;
  std::string launched;      // 'w' for each of our launches, 'b' for each of the BLAS's.
  size_t cold_launches = 0;  // The first so many are slow.
  double our_ms = 2;         // `ours` may set it, for that launch and later ones.
  std::optional<element> left_out;

  bool is_model() const override { return properties.model; }
  bool has_kernels(element type) const override { return type != left_out; }
  device_info open() override { return properties; }

  device_buffer allocate(size_t bytes) override {
    return {operator new(bytes), [](void* owned) { operator delete(owned); }};
  }
  void upload(void* to, const std::vector<std::byte>& from) override {
    std::memcpy(to, from.data(), from.size());
  }
  void download(std::vector<std::byte>& to, const void* from) override {
    std::memcpy(to.data(), from, to.size());
  }

  launcher wavemma_gemm(const gemm_call& call) override {
    return [this, call] {
      launched += 'w';
      ours(call);
    };
  }
  launcher blas_gemm(const gemm_call& call) override {
    if (!blas) return {};
    gemm_call in_place = call;
    in_place.c = call.d;
    return [this, in_place] {
      launched += 'b';
      blas(in_place);
    };
  }

  std::vector<double> time(const std::vector<launcher>& launches) override {
    std::vector<double> times;
    for (const launcher& launch : launches) {
      launch();
      const double ms = launched.back() == 'w' ? our_ms : 3;
      times.push_back(launched.size() <= cold_launches ? 100 * ms : ms);
    }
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
