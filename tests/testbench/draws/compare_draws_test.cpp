// compare --draws: each draw's rows, the ranges over them, and draws that fail.
#include "testbench/run/runner.hpp"
#include "testbench/studies/compare/report.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view short_step =
    R"json({"name": "step", "tensors": {"x": "float16[64,96]"}, "sequence": [)json"
    R"json({"out": "y", "copy": "x.t()"}, {"out": "z", "op": "Relu", "in": ["y"]}]})json";

Comparison three_draws(std::string_view cases) {
  return compare_planners(parse_workload(cases, "cases"),
                          {.planners = {"cann", "fused"}, .draws = 3}, {});
}

TEST(CompareDraws, EachEqualsARunOnItsChipAndLeavesTheNominalFigures) {
  const Comparison comparison = three_draws(three_views);
  Runner runner;
  for (std::int64_t draw = 0; draw <= 3; ++draw) {
    for (std::size_t planner = 0; planner < 2; ++planner) {
      const RunOptions options{.planner = comparison.options.planners[planner], .draw = draw};
      const auto us = [&](std::size_t view) {
        return runner.run(comparison.views[view].item, options).device_us;
      };
      const auto& totals = draw == 0 ? comparison.totals : comparison.draws[draw - 1].totals;
      EXPECT_DOUBLE_EQ(totals[planner].device_us, 3 * us(0) + us(1));
    }
  }
  EXPECT_NE(comparison.draws[0].totals[0].device_us, comparison.draws[1].totals[0].device_us);
  CompareOptions plain = comparison.options;
  plain.draws = 0;
  EXPECT_EQ(
      comparison.footnotes().sentences(),
      compare_planners(parse_workload(three_views, "cases"), plain, {}).footnotes().sentences());
}

TEST(CompareDraws, RangesAreThoseOfTheRows) {
  const nlohmann::ordered_json rows = comparison_rows(three_draws(short_step));
  ASSERT_EQ(rows.size(), 4 * 4);
  for (const auto& row : rows) EXPECT_EQ(row.size(), rows[0].size());
  EXPECT_EQ(rows[5]["kind"], "draw_view");
  EXPECT_EQ(rows[15]["kind"], "draw");
  EXPECT_EQ(rows[15]["draw"], 3);
  const auto& total = rows[3];
  for (const std::string key :
       {"device_us", "gain_us", "copy_speedup", "copy_share", "queued_us"}) {
    const auto [least, most] =
        std::minmax({total[key], rows[7][key], rows[11][key], rows[15][key]});
    EXPECT_LT(least, most) << key;
    EXPECT_EQ(total[key + "_least"], least) << key;
    EXPECT_EQ(total[key + "_most"], most) << key;
  }
  EXPECT_EQ(rows[15]["copy_speedup"],
            rows[14]["copy_us"].get<double>() / rows[15]["copy_us"].get<double>());
  EXPECT_EQ(total["copy_faster_in"], 3);
  EXPECT_EQ(total["copy_slower_in"], 0);
  EXPECT_EQ(total["copy_ranking_holds_in"], 3);
}

TEST(CompareDraws, TheCopiesBoundIsThatOfTheCopiesAlone) {
  const Comparison step = three_draws(short_step);
  const Comparison alone = three_draws(R"json({"view": "float16[64,96].t()"})json");
  EXPECT_DOUBLE_EQ(step.totals[0].copy_bound_us, alone.totals[0].bound_us);
  EXPECT_LT(step.totals[0].copy_bound_us, step.totals[0].bound_us);
  EXPECT_DOUBLE_EQ(step.draws[0].totals[1].copy_bound_us, alone.draws[0].totals[1].bound_us);
  EXPECT_NE(step.draws[0].totals[0].copy_bound_us, step.totals[0].copy_bound_us);
  EXPECT_THAT(comparison_text(step), HasSubstr("Copies against their bound"));
}

TEST(CompareDraws, ADrawInWhichACaseFailsIsLeftOutWholeAndSaidSo) {
  Comparison comparison = three_draws(three_views);
  EXPECT_EQ(comparison.exit_code(), ExitStatus::success);
  Outcome& broken = comparison.views[1].draws[1][1];
  broken.status = Status::fault;
  broken.error = "a deadlock";
  broken.figures = {};
  comparison = tally("cases", comparison.options, comparison.views);

  EXPECT_EQ(comparison.exit_code(), ExitStatus::failure);
  EXPECT_THAT(
      verdict_sentences(comparison),
      Contains(HasSubstr("1 of 3 draws, in which a case failed. The first is draw 2: a deadlock")));
  for (const auto& row : comparison_rows(comparison)) {
    if (row["kind"] == "total") {
      EXPECT_EQ(row["draws"], 2);
    } else if (row["kind"] == "draw") {
      EXPECT_EQ(row["status"], row["draw"] == 2 ? "fault" : "ok");
      EXPECT_EQ(row["device_us"].is_null(), row["draw"] == 2);
    }
  }
}

TEST_F(Program, CompareRepeatsItsDrawsForAnyJobsAndKeepsThemWhenMoreAreAsked) {
  const std::string compare = "$N compare views.jsonl --planner cann,best --json ";
  ASSERT_EQ(shell(compare + "--draws 2 --jobs 1"), 0) << err_;
  const std::string alone = out_;
  ASSERT_EQ(shell(compare + "--draws 2 --jobs 3"), 0);
  EXPECT_EQ(out_, alone);
  ASSERT_EQ(shell(compare + "--draws 3"), 0);
  EXPECT_THAT(out_, HasSubstr(alone.substr(alone.find(R"({"kind":"draw_view")"))));
  ASSERT_EQ(shell(compare), 0);
  EXPECT_EQ(rows_of(out_).back().size(), rows_of(alone).back().size());
  EXPECT_TRUE(rows_of(out_).back().at("speedup_least").is_null());
}

TEST_F(Program, CompareGivesRangesInItsVerdictAndSellsNoTieAsARanking) {
  const std::string compare = "$N compare 'float16[64,96].t()' --html page.html --planner ";
  ASSERT_EQ(shell(compare + "cann,fused --draws 2"), 0) << err_;
  for (const std::string& report : {out_, folder_.read("page.html")}) {
    EXPECT_THAT(report, ::testing::ContainsRegex("faster .a speed-up of .*x to .*x over 2 draws"));
    EXPECT_THAT(report, HasSubstr("fused, then cann; that holds in 2 of 2 draws"));
  }
  ASSERT_EQ(shell(compare + "cann,cann-no-white-list --draws 2"), 0);
  EXPECT_THAT(out_, HasSubstr("cann = cann-no-white-list, so there is no ranking"));
  ASSERT_EQ(shell(compare + "cann,fused"), 0);
  EXPECT_THAT(out_, Not(HasSubstr("draw")));
}

TEST(CompareDraws, AStepsReportSpeaksOfEachPlannerDrawsThemAndRanksThemOnce) {
  const Comparison comparison =
      compare_planners(parse_workload(short_step, "cases"),
                       {.planners = {"cann", "tuned", "fused"}, .draws = 2}, {});
  const std::vector<std::string> sentences = verdict_sentences(comparison);
  EXPECT_THAT(sentences, Contains(::testing::ContainsRegex("^tuned takes .* over 2 draws")));
  EXPECT_THAT(sentences, Contains(HasSubstr("By device time")).Times(1));
  EXPECT_THAT(sentences, Not(Contains(HasSubstr("By time in copies"))));
  EXPECT_THAT(html_report(comparison), HasSubstr("Device time of all uses, by kernel"));
}

TEST_F(Program, RefusesABadNumberOfDraws) {
  for (const std::string command :
       {"compare views.jsonl", "sweep views.jsonl --vary ub.kib=96 --out r"}) {
    for (const char* draws : {"0", "-1", "many", "2.5", "1001", "99999999999999999999"}) {
      expect_refusal(fmt::format("$N {} --draws={}", command, draws), "from 1 to 1000");
    }
  }
}

}  // namespace
}  // namespace npusim
