#include <gtest/gtest.h>

#include <wavemma/gemm/schedule.hpp>

#include <algorithm>
#include <vector>

namespace wavemma::detail {
namespace {

/// As the kernel goes through them, the pieces of each workgroup.
template <class Visit>
void for_each_piece(const gemm_schedule& s, int workgroups, Visit visit) {
  for (int group = 0; group < workgroups; ++group) {
    for (auto i = static_cast<int>(s.first_piece(group, workgroups)); i < s.pieces();
         i += workgroups) {
      visit(s.piece(i));
    }
  }
}

void expect_each_piece_once(const gemm_schedule& s, int workgroups) {
  std::vector<int> visits(s.pieces());
  // The splits of a tile meet at its number, which no other tile may have.
  std::vector<int> owners(s.pieces() / s.splits, -1);
  for_each_piece(s, workgroups, [&](const gemm_piece& p) {
    ASSERT_TRUE(p.row >= 0 && p.row < s.tiles_down && p.col >= 0 && p.col < s.tiles_across &&
                p.split >= 0 && p.split < s.splits);
    const int place = (((p.batch * s.tiles_down) + p.row) * s.tiles_across) + p.col;
    ++visits.at((place * s.splits) + p.split);
    int& owner = owners.at(p.tile);
    ASSERT_TRUE(owner == -1 || owner == place);
    owner = place;
  });
  ASSERT_EQ(std::count(visits.begin(), visits.end(), 1), s.pieces());
}

TEST(gemm_schedule, visits_each_piece_once) {
  for (int down = 1; down <= 9; ++down) {
    for (const int across : {1, 2, 5}) {
      for (const int band : {1, 2, 3, 4, 8, 16, 1 << 30}) {
        for (const int chiplets : {1, 2, 3, 6, 8}) {
          SCOPED_TRACE(testing::Message() << down << 'x' << across << " tiles, band " << band
                                          << ", " << chiplets << " chiplets");
          for (const int layers : {1, 3}) {
            const gemm_schedule s{down, across, layers, (layers + 1) / 2, 1, band, chiplets};
            ASSERT_NO_FATAL_FAILURE(expect_each_piece_once(s, s.pieces()));
            ASSERT_NO_FATAL_FAILURE(expect_each_piece_once(s, std::min(s.pieces(), 7)));
          }
        }
      }
    }
  }
}

TEST(gemm_schedule, a_chiplet_gets_neighbours) {
  const gemm_schedule s{7, 5, 1, 1, 1, 4, 8};
  for (int group = s.chiplets; group < s.pieces(); ++group) {
    EXPECT_EQ(s.first_piece(group, s.pieces()), s.first_piece(group - s.chiplets, s.pieces()) + 1);
  }
}

TEST(gemm_schedule, goes_down_a_band_and_then_across) {
  const gemm_schedule s{3, 2, 1, 1, 1, 2, 1};
  std::vector<std::pair<int, int>> order;
  for_each_piece(s, 1, [&](const gemm_piece& p) { order.emplace_back(p.row, p.col); });
  EXPECT_EQ(order, (decltype(order){{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 0}, {2, 1}}));
}

// A cluster shares its copies of B. The launch makes its rows and its band even.
TEST(gemm_schedule, a_cluster_stays_in_one_column) {
  for (int down = 2; down <= 18; down += 2) {
    for (const int band : {2, 4, 6, 16}) {
      const gemm_schedule s{down, 3, 2, 3, 1, band, 1};
      for (int group = 0; group < s.pieces(); group += 2) {
        const gemm_piece upper = s.piece(s.first_piece(group, s.pieces()));
        const gemm_piece lower = s.piece(s.first_piece(group + 1, s.pieces()));
        ASSERT_TRUE(lower.row == upper.row + 1 && lower.col == upper.col &&
                    lower.batch == upper.batch && lower.split == upper.split)
            << down << " rows, band " << band << ", workgroup " << group;
      }
    }
  }
}

}  // namespace
}  // namespace wavemma::detail
