// Pages and charts, as text and as headless Chromium shows them.
#include <gmock/gmock.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "testbench/report/canvas.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/studies/compare/report.hpp"
#include "tests/support/chromium.hpp"

namespace npusim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Markup, WritesFiguresForPeople) {
  EXPECT_EQ(format_figure(0.012345), "0.0123");
  EXPECT_EQ(format_figure(-4.567), "-4.57");
  EXPECT_EQ(format_figure(1234567.8), "1,234,568");
  EXPECT_EQ(escape_markup("<a b=\"'\">&\x01\xff"), R"(&lt;a b=&quot;&#39;&quot;&gt;&amp;\x01\xff)");
}

std::vector<std::string> tick_labels(const ChartAxis& axis, double least, double most) {
  const svg::Scale scale(axis, least, most, 0, 800);
  EXPECT_GE(scale(least), 0);
  EXPECT_LE(scale(most), 800);
  std::vector<std::string> labels;
  for (const svg::Tick& tick : scale.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(Charts, ScalesHaveRoundTicksAroundTheData) {
  EXPECT_THAT(tick_labels({}, 3, 17), ElementsAre("0", "5", "10", "15", "20"));
  EXPECT_THAT(tick_labels({.log = true}, 0.7, 12), ElementsAre("0.5", "1", "2", "5", "10", "20"));
  EXPECT_THAT(tick_labels({.log = true}, 10, 10), ElementsAre("10", "20"));
  EXPECT_THAT(tick_labels({.log = true, .bytes = true}, 600, 1500),
              ElementsAre("512 B", "1 KiB", "2 KiB"));
}

TEST(Charts, SurviveDataThatCannotBeDrawn) {
  const double infinity = std::numeric_limits<double>::infinity();
  const XyChart points{.x = {.log = true}, .series = {{"s", {{0, 1}, {1, infinity}}}}};
  for (const std::string& picture :
       {to_svg(points), to_svg(BarChart{.groups = {{"zero", {0}}}}), to_svg(TimelineChart{})}) {
    EXPECT_THAT(picture, Not(::testing::ContainsRegex("nan|inf|<circle")));
  }
}

// Uses the page as a reader would, and leaves what it saw in place of the page.
constexpr std::string_view page_probe = R"js(<script>
const table = [...document.querySelectorAll("table")].find((t) => t.tBodies[0].rows.length > 12);
const rows = () => [...table.tBodies[0].rows];
const title = [...table.querySelectorAll("th")].find((th) => th.textContent.startsWith("device"));
const times = () => rows().map((row) => Number(row.cells[title.cellIndex].dataset.number));
const seen = {};
title.click();
seen.falling = times();
title.click();
seen.rising = times();
const filter = table.closest("section").querySelector("input");
filter.value = "IMG";
filter.dispatchEvent(new Event("input"));
seen.filtered = rows().filter((row) => !row.hidden).map((row) => row.cells[0].firstChild.data);
seen.images = document.images.length;
seen.fetched = performance.getEntriesByType("resource").length;
seen.first = document.querySelector("header + *").className;
seen.scrolls = document.documentElement.scrollWidth > innerWidth;
const charts = [...document.querySelectorAll("figure > svg")];
seen.charts = charts.length;
seen.points = document.querySelectorAll("circle").length;
seen.pipes = charts.filter((chart) => chart.textContent.includes("MTE2")).length;
seen.clipped = charts.flatMap((chart) => [...chart.querySelectorAll("text")].filter((text) => {
  const [inner, outer] = [text.getBoundingClientRect(), chart.getBoundingClientRect()];
  return inner.width > 0 && (inner.left < outer.left || inner.right > outer.right);
}).map((text) => text.textContent));
document.documentElement.innerHTML = "<plaintext>";
document.querySelector("plaintext").textContent = "\n" + JSON.stringify(seen) + "\n";
</script>)js";

TEST(Report, WorksInChromium) {
  if (!has_chromium()) GTEST_SKIP() << "chromium is not installed";
  const std::string marked_up = "</td></svg><img src='x'> & \"" + std::string(90, 'x');
  Workload workload{.name = "<b>views</b>"};
  for (std::int64_t rows = 8; rows <= 512; rows *= 2) {
    workload.cases.push_back(
        {.name = rows == 512 ? marked_up : std::to_string(rows),
         .job = CopyRequest{{DType::float16, {{4, rows, 80}, {80, 960, 1}}, rows * 960}}});
  }
  const CompareOptions options{.planners = {"cann", "fused"},
                               .run = {.device = {.timing_only = true}}};
  const nlohmann::json seen =
      probe_in_chromium(html_report(compare_planners(workload, options, {})), page_probe);

  std::vector<double> times = seen["rising"];
  ASSERT_EQ(times.size(), 14);
  EXPECT_TRUE(std::ranges::is_sorted(times));
  std::ranges::reverse(times);
  EXPECT_EQ(seen["falling"], times);
  EXPECT_EQ(seen["filtered"], std::vector({marked_up, marked_up}));
  EXPECT_EQ(seen["images"], 0);
  EXPECT_EQ(seen["fetched"], 0);
  EXPECT_EQ(seen["first"], "verdict");
  EXPECT_EQ(seen["scrolls"], false);
  EXPECT_EQ(seen["charts"], 3 + 3);
  EXPECT_EQ(seen["points"], 14);
  EXPECT_EQ(seen["pipes"], 3);
  EXPECT_EQ(seen["clipped"], nlohmann::json::array());
}

TEST(Report, OfCasesThatAllFailedSaysWhy) {
  const Workload workload =
      parse_workload(R"({"dtype": "float17", "shape": [1], "strides": [1]})", "bad");
  const std::string page = html_report(compare_planners(workload, {}, {}));
  EXPECT_THAT(page, HasSubstr("No case counts"));
  EXPECT_THAT(page, HasSubstr("float17"));
}

}  // namespace
}  // namespace npusim
