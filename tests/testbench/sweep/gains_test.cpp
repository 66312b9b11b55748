// What a sweep's summary and page make of given times.
#include <gmock/gmock.h>

#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/reason.hpp"
#include "tests/support/chromium.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// The times of each row; a total of 0 stands for an error.
SavedSweep sweep_with(const SweepGrid& grid, const std::vector<SweepCase>& cases,
                      const std::vector<SweepTimes>& rows) {
  SavedSweep sweep{.grid = grid, .cases = cases, .base = grid.base_point(), .base_chip = "old"};
  for (const SweepTimes& times : rows)
    sweep.cells.push_back({times.total_us > 0 ? Status::ok : Status::error, times});
  return sweep;
}

std::vector<SweepTimes> copies_taking(const std::vector<double>& times_us) {
  std::vector<SweepTimes> rows;
  for (const double us : times_us) rows.push_back({us, us, us});
  return rows;
}

SweepGrid alone(const std::vector<SweepAxis>& axes, std::size_t cases, std::size_t draws = 0) {
  return {axes, cases, draws, SweepDesign::one_at_a_time};
}

const SweepCase only_model{.model = "m"};

TEST(SweepGains, TheLargestModelDoesNotHideThatTheOthersLose) {
  // The sum falls from 1020 to 840, but 0.8 * 2 * 2 is above 1.
  const SavedSweep sweep =
      sweep_with(alone({{"k", {"b"}, "a"}}, 3), {{.model = "big"}, {.model = "x"}, {.model = "y"}},
                 copies_taking({1000, 10, 10, 800, 20, 20}));
  const SweepGains gains(sweep, false);
  EXPECT_NEAR(gains.gain(1, Measure::copies)->nominal, 1 - std::cbrt(3.2), 1e-12);
  EXPECT_NEAR(gains.gain(1, Measure::copies, 0)->nominal, 0.2, 1e-12);
  EXPECT_THAT(answer_sentences({sweep, {}}).front(),
              AllOf(StartsWith("No change saves"), HasSubstr("k=b adds 47.4% to the copies")));
}

TEST(SweepGains, AKnobThatHelpsOnTheMeanNamesTheModelsThatItSlows) {
  const SavedSweep sweep =
      sweep_with(alone({{"k", {"b"}, "a"}}, 2), {{.model = "x"}, {.model = "y"}},
                 copies_taking({10, 10, 2, 12.5}));
  EXPECT_THAT(sweep_text(sweep),
              AllOf(HasSubstr("it saves 50.0% of the copies' time"),
                    HasSubstr("k=b helps on the mean but slows 1 of 2 models: y by 25.0%")));
  EXPECT_THAT(gain_charts({sweep, {}}), ElementsAre(HasSubstr("but slows 1 of 2 models")));
}

TEST(SweepGains, WeighCasesByCountAndStartFromAPointThatWorks) {
  std::vector<double> times;
  for (const double us : {0, 8, 2, 0, 4, 1}) times.insert(times.end(), {us, 2 * us, 100 * us});
  const SavedSweep sweep =
      sweep_with(SweepGrid({{"ub.kib", {"96", "192"}, "192"}, {"cores", {"0", "1", "2"}, "48"}}, 3),
                 {{3, false, "m"}, {1, false, "m"}, {1, true, "m"}}, copies_taking(times));
  const SweepFindings findings(sweep, {});
  EXPECT_FALSE(findings.total(0));
  EXPECT_EQ(findings.total(1)->device_us, 3 * 8 + 16);
  EXPECT_EQ(SweepGains(sweep, true).total(1)->device_us, 3 * 8 + 16 + 800);
  EXPECT_EQ(findings.base(), 4);
  EXPECT_THAT(findings.ranked(Measure::copies), ElementsAre(5, 2, 1));
  EXPECT_THAT(findings.single_changes(Measure::copies), ElementsAre(5, 1));
  EXPECT_THAT(sweep_text(sweep), HasSubstr("The base is the point ub.kib=192 cores=1, since "
                                           "ub.kib=192 cores=0 fails"));
}

TEST(SweepGains, TellTheCopiesFromTheStepAndLeaveViewsOutOfTheStep) {
  const SavedSweep sweep = sweep_with(
      alone({{"a", {"1"}, "0"}, {"b", {"1"}, "0"}}, 2), {{.model = "step"}, {.model = "views"}},
      {{100, 100, 10}, {8, 8, 8}, {95, 95, 5}, {4, 4, 4}, {80, 80, 10}, {8, 8, 8}});
  EXPECT_THAT(sweep_text(sweep),
              AllOf(HasSubstr("b=1 gains most: against old it saves 20.0% of the whole step"),
                    HasSubstr("For the copies alone, a=1 gains most: it saves 50.0%"),
                    HasSubstr("The mean of the whole step leaves out views")));
}

TEST(SweepGains, AModelWhoseCopiesVanishDoesNotMakeTheMeanVanish) {
  const SavedSweep sweep =
      sweep_with(alone({{"k", {"b"}, "a"}}, 2), {{.model = "x"}, {.model = "y"}},
                 {{10, 20, 10}, {10, 20, 10}, {0, 10, 0}, {9, 19, 9}});
  const SweepGains gains(sweep, false);
  EXPECT_NEAR(gains.gain(1, Measure::copies)->nominal, 0.1, 1e-12);
  EXPECT_EQ(gains.gain(1, Measure::copies, 0)->nominal, 1);
  EXPECT_THAT(sweep_text(sweep), HasSubstr("The mean of the copies' time leaves out x"));
}

TEST(SweepGains, AKnobHasNoEffectOnlyIfItMovesNothing) {
  const auto text = [](const std::vector<SweepCase>& cases, const std::vector<SweepTimes>& rows) {
    return sweep_text(sweep_with(SweepGrid({{"k", {"a", "b"}, "a"}}, cases.size()), cases, rows));
  };
  const auto has_effect = Not(HasSubstr("No effect"));
  EXPECT_THAT(text({only_model}, {{2, 5, 2}, {2, 5, 2}}), HasSubstr("No effect: k=b."));
  EXPECT_THAT(text({only_model}, {{2, 10, 2}, {2, 5, 2}}),
              HasSubstr("k=b helps: against old it saves 50.0% of the total time"));
  EXPECT_THAT(text({only_model}, {{0, 5, 0}, {0, 10, 0}}),
              HasSubstr("adds 100.0% to the total time"));
  EXPECT_THAT(text({only_model}, {{2, 1e5, 2}, {2, 1e5 + 2, 2}}),
              AllOf(HasSubstr("-0.002%"), has_effect));
  EXPECT_THAT(text({only_model}, {{4, 6, 4}, {2, 9, 2}}),
              AllOf(HasSubstr("saves 50.0% of the copies' time"),
                    HasSubstr("With the host's costs, it adds 50.0% to the total time")));
  EXPECT_THAT(text({only_model, only_model}, copies_taking({1, 2, 2, 1})), has_effect);
  EXPECT_THAT(text({only_model, {1, true, "m"}}, copies_taking({1, 1, 1, 9})), has_effect);
  EXPECT_THAT(text({only_model}, copies_taking({2, 0})), HasSubstr("no other point has a time"));
}

TEST(SweepGains, AreTakenWithinEachDrawAndLeaveOutOneThatFailed) {
  const SavedSweep sweep =
      sweep_with(alone({{"a.x", {"2"}, "1"}, {"b.y", {"2"}, "1"}}, 1, 4), {only_model},
                 copies_taking({10, 5, 8,      // nominal: a.x saves 50%, and b.y 20%
                                100, 40, 90,   // 60% and 10%
                                20, 16, 22,    // 20%, and b.y turns round
                                10, 7, 6,      // they change places
                                1, 0, 900}));  // a row fails
  EXPECT_THAT(sweep_text(sweep),
              AllOf(HasSubstr("it saves 50.0% of the copies' time (20.0% to 60.0%)"),
                    HasSubstr("It beats the base in 3 of 3 draws, and is first in 2."),
                    ContainsRegex("b.y=2 +\\+20.0% +-10.0% to \\+40.0% +faster in 2 of 3"),
                    HasSubstr("a.x=2, then b.y=2; that holds in 2 of 3 draws"),
                    HasSubstr("10.00 to 100.00"), HasSubstr("leave out 1 of 4 draws")));
}

TEST(SweepReasons, WeighBoundsByTimeAndEachModelAlike) {
  SavedSweep sweep =
      sweep_with(alone({{"k", {"b"}, "a"}}, 2), {{.model = "big"}, {.model = "small"}},
                 copies_taking({1000, 10, 1000, 18}));
  sweep.details[0].limits = {.copy_us = {{"HBM", 600}, {"L2", 400}}, .copy_kernels = {{"A", 2}}};
  sweep.details[1].limits = {.copy_us = {{"L2", 10}}, .copy_kernels = {{"A", 1}}};
  sweep.details[2] = sweep.details[0];
  sweep.details[3].limits = {.copy_us = {{"requests in flight", 18}}, .copy_kernels = {{"B", 1}}};
  const ChangeReason reason = *reason_for(SweepGains(sweep, false), 1, Measure::copies);
  EXPECT_EQ(reason.limit_before.bound, "L2");
  EXPECT_NEAR(reason.limit_before.before, (0.4 + 1) / 2, 1e-12);
  EXPECT_EQ(reason.limit_after.bound, "requests in flight");
  EXPECT_EQ(reason.changed_most.bound, "requests in flight");
  EXPECT_NEAR(reason.changed_most.after, 1.8 / 2, 1e-12);
  EXPECT_EQ(reason.fewer_kernel, "A");
  EXPECT_EQ(reason.more_kernel, "B");
  EXPECT_FALSE(reason_for(SweepGains(sweep, false), 1, Measure::copies, 0)->kernels_change());
}

TEST(SweepCosts, AddUpAboveTheBasesAndAreNeverGuessed) {
  const SweepGrid grid({{"a", {"1", "2", "3"}, "2"}, {"b", {"x", "y"}, "x"}}, 1);
  const std::vector<ValueCost> costs{{"a", "1", 1}, {"a", "2.0", 3}, {"b", "y", 0.5}};
  EXPECT_THAT(point_costs(grid, grid.base_point(), costs, true),
              ElementsAre(-2, -1.5, 0, 0.5, std::nullopt, std::nullopt));
}

TEST(SweepCosts, GiveTheGainForEachUnitAndTheFront) {
  const SavedSweep sweep = sweep_with(alone({{"k", {"1", "2", "3", "4", "5", "6"}, "0"}}, 1),
                                      {only_model}, copies_taking({100, 110, 90, 95, 70, 69.9, 1}));
  const SummaryOptions options{
      .costs = {{"k", "1", -2}, {"k", "2", 1}, {"k", "3", 2}, {"k", "4", 6}, {"k", "5", 9}},
      .cost_unit = "mm2"};
  EXPECT_THAT(sweep_text(sweep, options),
              AllOf(HasSubstr("k=2 pays best: 10.0% of the copies' time for each mm2"),
                    HasSubstr("from the cheapest: k=1, the base, k=2, k=4 and k=5."),
                    ContainsRegex("k=1 +-2 +-10.0% +-5.0% +yes"),
                    HasSubstr("leaves out k=6, for lack of a cost")));
}

TEST(SweepCosts, ASmallGainCanBeTheBestBuy) {
  const SavedSweep sweep =
      sweep_with(alone({{"k", {"1", "2"}, "0"}}, 1), {only_model}, copies_taking({100, 99.7, 98}));
  EXPECT_THAT(sweep_text(sweep, {.costs = {{"k", "1", 0.1}, {"k", "2", 10}}}),
              HasSubstr("k=1 pays best: 3.0% of the copies' time for each unit.\n"
                        "But its gain, +0.30%, is within a tie."));
}

TEST(SweepWalks, GiveEachStepsOwnGainAndTheRunningOne) {
  const SavedSweep sweep = sweep_with(
      {{{"ub.kib", {"2"}, "1"}, {"l2.a+l2.b", {"4+6"}, "3+5"}}, 1, 0, SweepDesign::towards},
      {only_model}, copies_taking({100, 50, 60}));
  EXPECT_THAT(sweep_text(sweep), AllOf(ContainsRegex("step 2 \\(l2\\) +-20.0% +\\+40.0%"),
                                       HasSubstr("l2.a 3 to 4, l2.b 5 to 6")));
  EXPECT_THAT(gain_charts({sweep, {}}),
              ElementsAre(::testing::AllOf(HasSubstr(">-20.0%<"), HasSubstr(">+40.0%<"))));
}

constexpr std::string_view sweep_page_probe = R"js(<script>
const seen = { images: document.images.length, saved: [] };
seen.scrolls = document.documentElement.scrollWidth > innerWidth;
const charts = [...document.querySelectorAll("figure > svg")];
seen.charts = charts.length;
seen.clipped = charts.flatMap((chart) => [...chart.querySelectorAll("text")].filter((text) => {
  const [inner, outer] = [text.getBoundingClientRect(), chart.getBoundingClientRect()];
  return inner.width > 0 && (inner.left < outer.left || inner.right > outer.right);
}).map((text) => text.textContent));
seen.stripes = charts[0].querySelectorAll("[stroke-dasharray='2 2']").length;
HTMLAnchorElement.prototype.click = function () {
  const data = decodeURIComponent(this.href.slice(this.href.indexOf(",") + 1));
  const picture = this.download.endsWith(".svg") && new DOMParser().parseFromString(data, "image/svg+xml");
  seen.saved.push([this.download, picture ? picture.querySelector("text").textContent : atob(data).slice(1, 4)]);
};
for (const button of document.querySelector("figure").querySelectorAll("button")) button.click();
addEventListener("load", () => {
  document.documentElement.innerHTML = "<plaintext>";
  document.querySelector("plaintext").textContent = "\n" + JSON.stringify(seen) + "\n";
});
</script>)js";

TEST(SweepPage, KeepsUsersTextAsTextAndSavesItsCharts) {
  if (!has_chromium()) GTEST_SKIP() << "chromium is not installed";
  const std::string marked_up = "</svg><img src='x'> & " + std::string(90, 'x');
  const SavedSweep sweep =
      sweep_with(alone({{"chip", {marked_up}, "old"}, {"ub.kib", {"96", "384"}, "192"}}, 2, 1),
                 {{.model = marked_up}, {.model = "y"}},
                 copies_taking({10, 10, 90, 90, 12, 11, 5, 11, 10, 10, 80, 80, 13, 11, 4, 11}));
  const nlohmann::json seen = probe_in_chromium(
      sweep_html(sweep, {.costs = {{"ub.kib", "384", 2}}, .cost_unit = marked_up}),
      sweep_page_probe);
  EXPECT_EQ(seen["images"], 0);
  EXPECT_EQ(seen["scrolls"], false);
  EXPECT_EQ(seen["charts"], 5);  // the tornado, the map, the front and two curves
  EXPECT_EQ(seen["clipped"], nlohmann::json::array());
  EXPECT_EQ(seen["stripes"], 3);  // two losses, and the legend
  EXPECT_EQ(seen["saved"].dump(),
            R"([["time-saved-by-each-change-copies.svg","Time saved by each change: copies"],)"
            R"(["time-saved-by-each-change-copies.png","PNG"]])");
}

}  // namespace
}  // namespace npusim
