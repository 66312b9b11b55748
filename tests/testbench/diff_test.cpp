#include <gmock/gmock.h>

#include "base/error.hpp"
#include "testbench/studies/diff/result_diff.hpp"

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

TEST(Diff, AnyNewFailureFailsTheGateWhateverCameBefore) {
  for (const char* now : {"error", "fault", "mismatch"}) {
    for (const std::string_view then : {"error", "fault", "mismatch"}) {
      EXPECT_EQ(fails_gate(diff_verdicts(failed_row("a", then), failed_row("a", now)).at(0)),
                then != now);
    }
    EXPECT_THAT(diff_verdicts(saved_row("a", 1), saved_row("a", 1) + failed_row("new", now)),
                ElementsAre(Verdict::same, Verdict::broken));
  }
  EXPECT_THAT(diff_verdicts(failed_row("a", "mismatch"), saved_row("a", 1)),
              ElementsAre(Verdict::unchecked));
}

TEST(Diff, TakesAnySpellingOfAStatusOrANumber) {
  const std::string before =
      R"({"name": "a", "Status": " OK", "cycles": 1e3, "steps": [{"op": "X", "n": [2.0]}]})";
  const std::string steps = R"(, "steps": [{"n": ["2"], "op": "X"}])";
  EXPECT_THAT(diff_verdicts(before, saved_row("a", 1000, steps)), ElementsAre(Verdict::same));
  EXPECT_THAT(diff_verdicts(before, R"({"name": "a", "status": "Ok", "cycles": "2000.0"})"),
              ElementsAre(Verdict::regression));
  EXPECT_THAT(diff_verdicts(before, failed_row("a", "MISMATCH")), ElementsAre(Verdict::broken));
  EXPECT_THAT(diff_verdicts(before, saved_row("a", 1000, R"(, "verified": false)")),
              ElementsAre(Verdict::broken));
  EXPECT_THAT([&] { diff_verdicts(failed_row("a", "passed"), before); },
              ThrowsMessage<Error>(HasSubstr("status is 'passed'")));
}

TEST(Diff, PairsCasesOfOneNameByTheirContent) {
  const std::vector<std::pair<std::string, std::string>> traits{
      {R"(, "content": "c1")", R"(, "content": "c2")"},
      {R"(, "steps": [{"op": "X", "n": 1}])", R"(, "steps": [{"op": "X", "n": 2}])"},
      {R"(, "output_bytes": 1)", R"(, "output_bytes": 2)"}};
  for (const auto& [small, large] : traits) {
    // By position, the small one's regression would hide behind the large one's old time.
    EXPECT_THAT(diff_verdicts(saved_row("a", 100, large) + saved_row("a", 10, small),
                              saved_row("a", 20, small) + saved_row("a", 10, large)),
                ElementsAre(Verdict::faster, Verdict::regression))
        << small;
  }
}

TEST(Diff, SaysWhichConditionsDifferAndAddsUpTheTotal) {
  const std::string operand = saved_row("w", 9, R"(, "matmul_operand": true, "device_us": 9)");
  const ResultDiff diff = diff_texts(
      operand + saved_row("a", 2, R"(, "count": 3, "device_us": 2, "content": "c1", "l2": "cold",
                                   "rtl": [], "transfers": false, "verified": true)"),
      operand + saved_row("a", 1, R"(, "count": 3, "device_us": 1, "content": "c2", "l2": "warm",
                                   "rtl": [0, 1, 2, 7], "transfers": true)"));
  EXPECT_THAT(diff.notes, ElementsAre("The L2 states differ: cold before, warm now.",
                                      "The RTL cores differ: none before, 0-2,7 now.",
                                      "The transfers differ: off before, on now.",
                                      "The checks differ: bytes checked before, timing only now.",
                                      HasSubstr("The workloads differ in 1 case")));
  EXPECT_EQ(diff.before_us, 6);
  EXPECT_EQ(diff.after_us, 3);
}

TEST(Diff, NoticesANewPlanOfTheSameTime) {
  const ResultDiff diff =
      diff_texts(saved_row("a", 5, R"(, "steps": [{"op": "Slice"}, {"op": "Transpose"}])"),
                 saved_row("a", 5, R"(, "steps": [{"op": "FusedCopy"}])"));
  EXPECT_EQ(diff.cases.at(0).verdict, Verdict::replanned);
  EXPECT_EQ(diff.cases.at(0).before->steps, "Slice + Transpose");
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
