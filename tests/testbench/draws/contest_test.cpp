// Rankings over draws, on constructed times.
#include "testbench/report/contest.hpp"

#include <gtest/gtest.h>

namespace npusim {
namespace {

TEST(Contest, CountsOnlyClearDifferences) {
  const Contest contest{{30, 10, 20}, {{33, 11, 22}, {19, 9, 20}, {30, 20, 20.05}, {30, 21, 20}}};
  EXPECT_EQ(contest.range(0), (ValueRange{19, 33}));
  EXPECT_EQ(contest.wins(1, 0), 4);
  EXPECT_EQ(contest.wins(2, 0), 3);
  EXPECT_EQ(contest.wins(0, 2), 1);
  EXPECT_EQ(contest.leads(1), 2);
  EXPECT_EQ(contest.shares_lead(1), 1);
  EXPECT_EQ(contest.ranking_text({"a", "b", "c"}), "b, then c, then a; that holds in 1 of 4 draws");
}

TEST(Contest, ClaimsNoOrderAmongThoseThatAreTied) {
  const Contest contest{{10, 10.02, 20}, {{10, 15, 20}, {15, 10, 20}, {10, 25, 20}}};
  EXPECT_EQ(contest.ranking_text({"a", "b", "c"}), "a = b, then c; that holds in 2 of 3 draws");

  const Contest level{{0, 0}, {{0, 0}}};
  EXPECT_EQ(level.ranking_holds(), std::nullopt);
  EXPECT_EQ(level.wins(0, 1), 0);
  EXPECT_EQ(level.ranking_text({"a", "b"}), "a = b, so there is no ranking");
}

}  // namespace
}  // namespace npusim
