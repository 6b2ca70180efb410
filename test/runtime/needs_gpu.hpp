// Skips every test of a program that finds no GPU.
#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

struct needs_gpu : testing::Environment {
  void SetUp() override {
    int count = 0;
    if (hipGetDeviceCount(&count) != hipSuccess || count == 0) GTEST_SKIP() << "no GPU found";
  }
};
// GoogleTest needs this before main, and then owns it.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization,cppcoreguidelines-owning-memory)
inline const auto* const gpu_environment = testing::AddGlobalTestEnvironment(new needs_gpu);

/// The model makes a process fail once it has reported a fault, so `statement` runs in its own.
#define EXPECT_REPORT(statement, pattern)         \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT((statement, std::exit(0)), testing::ExitedWithCode(EXIT_FAILURE), pattern)
