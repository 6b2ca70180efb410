// Seeded calls of random sizes, strides, batches, shapes and splits.
#pragma once

#include <random>

#include "gemm/harness.hpp"

namespace test {

/// The CPU models and emulators get fewer and smaller products than a GPU.
inline void expect_random_calls_right(const gemm_kind& kind,
                                      wavemma::gemm_precision precision = {}) {
  const char* const asked = std::getenv("WAVEMMA_TEST_GEMM_CALLS");  // NOLINT(*-mt-unsafe)
  const int calls = asked != nullptr ? std::stoi(asked) : 8;
  std::mt19937 random(static_cast<uint32_t>(kind.in));
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const std::vector<int> shapes = kind.shapes_here();
  for (int round = 0; round < calls; ++round) {
    const int most = 100 + (4 * lesser(round, 100));
    // Half are aligned, and so are not repacked.
    const int grain = up_to(2) == 1 ? 1 : 16;
    const auto extent = [&](int limit) { return grain * up_to(1 + (up_to(limit) / grain)); };
    problem p{up_to(most), extent(most), extent(4 * most), grain == 1 && up_to(2) == 1};
    p.d_count = up_to(3);
    for (int* count : {&p.a_count, &p.b_count, &p.c_count}) *count = up_to(3) == 1 ? 1 : p.d_count;
    const bool planned = up_to(3) == 1 || precision != wavemma::gemm_precision::full;
    trial t(kind, p, planned ? -1 : shapes[random() % shapes.size()]);
    gemm_call& call = t.call();
    call.options.precision = precision;
    call.options.band = up_to(4) - 1;
    call.options.splits = up_to(2) == 1 ? 0 : up_to(12);
    call.beta = up_to(2) == 1 ? 0 : call.beta;
    SCOPED_TRACE(testing::Message() << kind.name << ", round " << round << ": " << p.m << 'x' << p.n
                                    << 'x' << p.k << " times " << p.d_count << ", shape "
                                    << call.options.shape << ", splits " << call.options.splits);
    t.expect_right();
    if (testing::Test::HasFailure()) return;
  }
}

}  // namespace test
