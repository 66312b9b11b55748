// What the program does with gzipped input that is not whole.
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using LostInput = Program;

TEST_F(LostInput, IsAnErrorBesideTheCasesThatCouldBeRead) {
  for (const char* spoil :
       {"(gzip <views.jsonl; cat views.jsonl)", "gzip <views.jsonl | head -c -4"}) {
    for (const char* use : {">w.gz; $N plan w.gz", "| $N plan -"}) {
      EXPECT_EQ(shell(fmt::format("{} {} --json", spoil, use)), 2);
      const auto rows = rows_of(out_);
      ASSERT_EQ(rows.size(), 4U) << spoil;
      EXPECT_EQ(rows[2]["status"], "ok");
      EXPECT_THAT(rows[3]["error"].get<std::string>(), testing::HasSubstr("gzip stream"));
    }
  }
}

TEST_F(LostInput, IsAnErrorWhenNothingIsLeft) {
  EXPECT_EQ(shell("gzip <views.jsonl | head -c 10 | $N plan - --json"), 2);
  EXPECT_THAT(rows_of(out_).at(0)["error"].get<std::string>(), testing::HasSubstr("cut short"));
}

TEST_F(LostInput, RefusesAChipFile) {
  expect_refusal("(echo 'name = \"a\"' | gzip; echo 'clock_mhz = 900') >c.toml; $N chips c.toml",
                 "after the end of its gzip stream");
}

}  // namespace
}  // namespace npusim
