#include <gmock/gmock.h>

#include "base/error.hpp"
#include "testbench/diff/result_diff.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string saved_row(std::string_view name, Cycles cycles, std::string_view more = "") {
  return fmt::format(R"({{"name": "{}", "status": "ok", "cycles": {}{}}})"
                     "\n",
                     name, cycles, more);
}

std::string failed_row(std::string_view name, std::string_view status) {
  return fmt::format(R"({{"name": "{}", "status": "{}", "error": "why"}})"
                     "\n",
                     name, status);
}

ResultDiff diff_texts(const std::string& before, const std::string& after, double limit = 2) {
  return diff_results(parse_saved_results(before, "old"), parse_saved_results(after, "new"), limit);
}

std::vector<Verdict> diff_verdicts(const std::string& before, const std::string& after) {
  std::vector<Verdict> verdicts;
  for (const CaseChange& change : diff_texts(before, after).cases)
    verdicts.push_back(change.verdict);
  return verdicts;
}

TEST(Diff, AllowsARiseUpToTheLimitAndNoMore) {
  using enum Verdict;
  const std::string before = saved_row("a", 1000);
  EXPECT_THAT(diff_verdicts(before, before), ElementsAre(same));
  EXPECT_THAT(diff_verdicts(before, saved_row("a", 900)), ElementsAre(faster));
  EXPECT_THAT(diff_verdicts(before, saved_row("a", 1020)), ElementsAre(slower));
  EXPECT_THAT(diff_verdicts(before, saved_row("a", 1021)), ElementsAre(regression));
  EXPECT_THAT(diff_verdicts(saved_row("a", 0), saved_row("a", 1)), ElementsAre(regression));
  EXPECT_FALSE(fails_gate(slower));
  EXPECT_TRUE(fails_gate(regression));
}

TEST(Diff, MatchesByNameAndRepeatedNamesInOrder) {
  using enum Verdict;
  EXPECT_THAT(diff_verdicts(saved_row("a", 1) + saved_row("b", 2) + saved_row("a", 3),
                            saved_row("c", 9) + saved_row("a", 1) + saved_row("a", 3)),
              ElementsAre(same, missing, same, added));
  EXPECT_TRUE(fails_gate(missing));
  EXPECT_FALSE(fails_gate(added));
}

TEST(Diff, ACaseThatStopsPassingFailsTheGate) {
  using enum Verdict;
  EXPECT_THAT(diff_verdicts(saved_row("a", 5) + failed_row("b", "fault") + failed_row("c", "error"),
                            failed_row("a", "error") + saved_row("b", 5) +
                                failed_row("c", "error") + failed_row("d", "mismatch")),
              ElementsAre(broken, mended, still_failing, broken));
  EXPECT_TRUE(fails_gate(broken));
}

TEST(Diff, NoticesANewPlanOfTheSameTime) {
  const ResultDiff diff =
      diff_texts(saved_row("a", 5, R"(, "steps": [{"op": "Slice"}, {"op": "Transpose"}])"),
                 saved_row("a", 5, R"(, "steps": [{"op": "FusedCopy"}])"));
  EXPECT_EQ(diff.cases.at(0).verdict, Verdict::replanned);
  EXPECT_EQ(diff.cases.at(0).before->ops, "Slice + Transpose");
}

TEST(Diff, ComparesTimeNotCyclesBetweenChipsAndSaysThatTheyDiffer) {
  const ResultDiff diff =
      diff_texts(saved_row("a", 1800, R"(, "chip": "x", "version": "1", "device_us": 1)"),
                 saved_row("a", 1500, R"(, "chip": "y", "version": "2", "device_us": 1.5)"));
  EXPECT_EQ(diff.cases.at(0).verdict, Verdict::regression);
  EXPECT_EQ(diff.cases.at(0).percent, 50);
  EXPECT_THAT(diff.notes, ElementsAre("The chips differ: x before, y now.",
                                      "The versions differ: 1 before, 2 now."));
}

TEST(Diff, RefusesWhatIsNotAResultFile) {
  const auto expect_refusal = [](const std::string& text, const char* place, const char* cause) {
    EXPECT_THAT([&] { parse_saved_results(text, "old"); },
                ThrowsMessage<Error>(AllOf(HasSubstr(place), HasSubstr(cause))));
  };
  expect_refusal("", "old", "no results");
  expect_refusal(saved_row("a", 1) + R"({"name": "b", "status": "ok"})", "line 2", "cycles");
  expect_refusal(saved_row("a", 1) + R"({"name": "b", "sta)", "line 2", "run --json");
  expect_refusal(saved_row("a", -1), "line 1", "negative");
}

}  // namespace
}  // namespace npusim
