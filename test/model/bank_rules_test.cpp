// The phases of shared memory, against the lists in AMD's kernel optimization guide and its
// measurements of LDS (docs/ in github.com/nod-ai/amd-shark-ai).
#include <gtest/gtest.h>

#include <map>
#include <string>

#include <wavemma/target/memory_rules.hpp>

namespace {

using namespace wavemma::detail;

/// The banks, then a letter for the phase of every four lanes, lettered in order of appearance.
std::string phases(const char* name, int bytes, bool writes = false) {
  const target gpu = parse_target(name);
  const bank_rule rule = bank_rule_of(gpu, bytes, writes);
  std::map<int, char> letters;
  std::string result = std::to_string(rule.banks) + " ";
  for (int lane = 0; lane < gpu.wave_size(); ++lane) {
    EXPECT_EQ(rule.phase(lane), rule.phase(lane / 4 * 4));
    const auto letter = letters.emplace(rule.phase(lane), 'a' + letters.size()).first;
    if (lane % 4 == 0) result += letter->second;
  }
  return result;
}

TEST(bank_rules, gfx942) {
  EXPECT_EQ(phases("gfx942", 4), "32 aaaaaaaabbbbbbbb");
  EXPECT_EQ(phases("gfx942", 8), "32 aaaabbbbccccdddd");
  EXPECT_EQ(phases("gfx942", 16), "32 abcdbadcefghfehg");
  EXPECT_EQ(phases("gfx942", 16, true), "32 aabbccddeeffgghh");
}

TEST(bank_rules, gfx950) {
  EXPECT_EQ(phases("gfx950", 4), "64 aaaaaaaaaaaaaaaa");
  EXPECT_EQ(phases("gfx950", 8), "64 aaaaaaaabbbbbbbb");
  EXPECT_EQ(phases("gfx950", 16), "64 abbabaabcddcdccd");
}

TEST(bank_rules, gfx1100) {
  EXPECT_EQ(phases("gfx1100", 4), "32 aaaaaaaa");
  EXPECT_EQ(phases("gfx1100", 8), "32 aaaabbbb");
  EXPECT_EQ(phases("gfx1100", 16), "32 abcdbadc");
}

TEST(bank_rules, gfx1201) {
  EXPECT_EQ(phases("gfx1201", 4), "32 aaaaaaaa");
  EXPECT_EQ(phases("gfx1201", 8), "32 aaaabbbb");
  EXPECT_EQ(phases("gfx1201", 16), "32 aabbccdd");
}

}  // namespace
