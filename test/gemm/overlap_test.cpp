// The test for overlapping operands, beside a count of their bytes.
#include <gtest/gtest.h>

#include <wavemma/host/overlap.hpp>

#include <algorithm>
#include <random>
#include <set>

namespace wavemma::detail {
namespace {

std::multiset<wide_int> bytes_of(const footprint& x) {
  std::multiset<wide_int> bytes;
  for (wide_int i = 0; i < x.batches * x.lines * x.length; ++i) {
    const wide_int line = i / x.length;
    bytes.insert(x.first + (i % x.length) + (line % x.lines * x.line_step) +
                 (line / x.lines * x.batch_step));
  }
  return bytes;
}

TEST(overlap, is_exact_for_interleaved_matrices) {
  std::mt19937 random(3);
  const auto up_to = [&](int most) { return 1 + static_cast<wide_int>(random() % most); };
  const auto draw = [&] {
    const wide_int length = up_to(4);
    return footprint{up_to(60), length, up_to(4), length + up_to(20) - 1, up_to(3), up_to(40)};
  };
  int overlaps = 0;
  constexpr int rounds = 3000;
  for (int round = 0; round < rounds; ++round) {
    const footprint x = draw();
    const footprint y = draw();
    const auto own = bytes_of(x);
    const auto other = bytes_of(y);
    const bool shared =
        std::any_of(own.begin(), own.end(), [&](wide_int at) { return other.count(at) != 0; });
    ASSERT_EQ(overlap(x, y), shared) << round;
    ASSERT_EQ(overlaps_itself(x), std::adjacent_find(own.begin(), own.end()) != own.end()) << round;
    overlaps += shared ? 1 : 0;
  }
  EXPECT_TRUE(overlaps > rounds / 5 && overlaps < rounds * 4 / 5) << overlaps;
}

}  // namespace
}  // namespace wavemma::detail
