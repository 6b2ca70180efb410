#include <gtest/gtest.h>

#include <wavemma/tile/dense_schedule.hpp>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <tuple>
#include <vector>

namespace wavemma {
namespace {

std::vector<job> jobs_of(dense_schedule schedule, int workgroup) {
  std::vector<job> jobs;
  for (job j; schedule.next(j, workgroup);) jobs.push_back(j);
  return jobs;
}

dense_settings random_settings(std::mt19937& random) {
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  dense_settings s{up_to(90), up_to(60), up_to(200) - 1, up_to(3), 8, 16, 8};
  s.resident = 1 + up_to(40);
  s.persistent = up_to(3) > 1;
  s.how = static_cast<cut>(up_to(s.persistent ? 3 : 2) - 1);
  s.splits = up_to(7);
  s.band = up_to(9);
  s.chiplets = up_to(8);
  if (up_to(2) == 1) (up_to(2) == 1 ? s.cluster_down : s.cluster_across) = 2;
  return s;
}

/// The shares of a tile cover K in order, and agree on where they meet.
void expect_whole_tile(std::vector<job> shares, int steps, int slots, std::set<int>& used_slots) {
  std::sort(shares.begin(), shares.end(),
            [](const job& x, const job& y) { return x.share < y.share; });
  int step = 0;
  int share = 0;
  for (const job& j : shares) {
    ASSERT_EQ(std::make_tuple(j.share, j.shares, j.first_step, j.slot),
              std::make_tuple(share++, static_cast<int>(shares.size()), step, shares[0].slot));
    step += j.steps;
    if (j.shares == 1) continue;
    ASSERT_LT(j.slot + j.share, slots);
    ASSERT_TRUE(used_slots.insert(j.slot + j.share).second);
  }
  ASSERT_EQ(step, steps);
}

TEST(dense_schedule, covers_each_step_of_each_tile_once) {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    SCOPED_TRACE(round);
    const dense_settings s = random_settings(random);
    const dense_schedule schedule(s);
    std::map<std::tuple<int, int, int>, std::vector<job>> tiles;
    for (int group = 0; group < schedule.workgroups(); ++group) {
      const std::vector<job> jobs = jobs_of(schedule, group);
      ASSERT_TRUE(s.persistent ? !jobs.empty() || s.how != cut::every_tile : jobs.size() == 1);
      for (const job& j : jobs) {
        ASSERT_TRUE(j.row % s.tile_m == 0 && j.col % s.tile_n == 0 && j.batch < s.batches);
        if (j.row < s.m && j.col < s.n) tiles[{j.batch, j.row, j.col}].push_back(j);
      }
    }
    using detail::ceil_div;
    ASSERT_EQ(tiles.size(), s.batches * ceil_div(s.m, s.tile_m) * ceil_div(s.n, s.tile_n));
    ASSERT_TRUE(!s.persistent || schedule.workgroups() <= s.resident);
    std::set<int> slots;
    for (const auto& [place, shares] : tiles) {
      ASSERT_NO_FATAL_FAILURE(
          expect_whole_tile(shares, ceil_div(s.k, s.tile_k), schedule.slots(), slots));
    }
  }
}

// They share copies, so they must push the same steps.
TEST(dense_schedule, a_clusters_members_keep_step) {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    const dense_settings s = random_settings(random);
    if (s.cluster_down * s.cluster_across == 1) continue;
    const dense_schedule schedule(s);
    for (int group = 0; group < schedule.workgroups(); group += 2) {
      const std::vector<job> first = jobs_of(schedule, group);
      const std::vector<job> second = jobs_of(schedule, group + 1);
      const auto beside = [&](const job& x, const job& y) {
        return y.row == x.row + ((s.cluster_down - 1) * s.tile_m) &&
               y.col == x.col + ((s.cluster_across - 1) * s.tile_n) &&
               std::tie(x.batch, x.first_step, x.steps) == std::tie(y.batch, y.first_step, y.steps);
      };
      ASSERT_TRUE(std::equal(first.begin(), first.end(), second.begin(), second.end(), beside))
          << "round " << round << ", workgroup " << group;
    }
  }
}

TEST(dense_schedule, stream_k_gives_no_workgroup_a_step_more_than_it_must) {
  dense_settings s{11, 1, 100};
  s.resident = 8;
  s.how = cut::evenly;
  for (int group = 0; group < 8; ++group) {
    int steps = 0;
    for (const job& j : jobs_of(dense_schedule(s), group)) steps += j.steps;
    EXPECT_LE(steps, detail::ceil_div(11 * 100, 8));
  }
}

TEST(dense_schedule, goes_down_a_band_and_then_across) {
  dense_settings s{3, 2, 1};
  s.band = 2;
  std::vector<std::pair<int, int>> order;
  for (const job& j : jobs_of(dense_schedule(s), 0)) order.emplace_back(j.row, j.col);
  EXPECT_EQ(order, (decltype(order){{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 0}, {2, 1}}));
}

TEST(dense_schedule, a_chiplet_gets_neighbours) {
  dense_settings s{32, 1, 1};
  s.persistent = false;
  s.chiplets = 8;
  const dense_schedule schedule(s);
  for (int group = 8; group < 32; ++group) {
    EXPECT_EQ(jobs_of(schedule, group)[0].row, jobs_of(schedule, group - 8)[0].row + 1);
  }
}

}  // namespace
}  // namespace wavemma
