#include "testbench/studies/compare/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"
#include "testbench/run/lower_bound.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/studies/compare/pipe_timeline.hpp"
#include "testbench/studies/compare/tables.hpp"
#include "testbench/studies/compare/wording.hpp"

namespace npusim {
namespace {

constexpr std::size_t timelines_shown = 3;
constexpr std::size_t views_in_bars = 6;

// More than two would hide each other in a scatter.
std::vector<std::size_t> featured_planners(const Comparison& comparison) {
  const std::size_t rival = challenger(comparison);
  return rival > 0 ? std::vector<std::size_t>{0, rival} : std::vector<std::size_t>{0};
}

std::vector<KeyFigure> key_figures(const Comparison& comparison) {
  std::vector<KeyFigure> figures;
  for (std::size_t planner = 0; planner < comparison.totals.size(); ++planner) {
    figures.push_back(
        {duration_text(comparison.totals[planner].device_us),
         comparison.totals.size() > 1 ? comparison.options.planners[planner] : "device time"});
  }
  const Figures& total = comparison.totals.front();
  if (comparison.totals.size() == 1) {
    figures.push_back({duration_text(total.queued_us), "with host launch costs"});
    figures.push_back(
        {percent_text(total.unmeasured_us, total.device_us), "in unmeasured kernels"});
  }
  figures.push_back({duration_text(total.bound_us), "lower bound"});
  return figures;
}

// Each planner's device time, by the kernels that spend it.
BarChart planner_bars(const Comparison& comparison) {
  const std::size_t planners = comparison.totals.size();
  std::map<std::string, std::vector<double>> us_by_kernel;
  for (const ComparedView& view : comparison.views) {
    for (std::size_t planner = 0; view.counted && planner < planners; ++planner) {
      for (const KernelRow& kernel : view.outcomes[planner].kernels) {
        us_by_kernel.try_emplace(kernel.op, planners).first->second[planner] +=
            static_cast<double>(view.item.count) * kernel.us;
      }
    }
  }
  BarChart chart{.title = "Device time of all uses, by kernel", .unit = "us", .stacked = true};
  for (const std::string& name : comparison.options.planners) chart.groups.push_back({name});
  for (const auto& [kernel, us] : us_by_kernel) {
    chart.series.push_back(kernel);
    for (std::size_t planner = 0; planner < planners; ++planner) {
      chart.groups[planner].values.push_back(us[planner]);
    }
  }
  return chart;
}

BarChart view_bars(const Comparison& comparison) {
  BarChart chart{"The costliest views, all uses", "us", comparison.options.planners};
  for (const ComparedView* view : comparison.costliest_views(views_in_bars)) {
    BarGroup& group = chart.groups.emplace_back(BarGroup{view->item.name});
    for (const Outcome& outcome : view->outcomes) {
      group.values.push_back(static_cast<double>(view->item.count) * outcome.figures.device_us);
    }
  }
  return chart;
}

double gb_per_s(double bytes, double us) { return bytes / us / 1e3; }

void add_limits(XyChart& chart, const Chip& chip, const Conditions& conditions) {
  ChartSeries bound{.name = "bound for a plain copy", .style = SeriesStyle::limit};
  ChartSeries hbm{fmt::format("HBM peak, {:.0f} GB/s", chip.hbm_gb_per_s), {}, SeriesStyle::limit};
  ChartSeries l2{fmt::format("L2 peak, {:.0f} GB/s", chip.l2_gb_per_s), {}, SeriesStyle::limit};
  for (std::int64_t bytes = 1; bytes < 1024 * gib; bytes += bytes / 3 + 1) {
    const Plan move{.steps = {{op::TensorMove{{bytes}}, DType::uint8}}};
    const auto size = static_cast<double>(bytes);
    bound.points.push_back(
        {size, gb_per_s(size, plan_floor(move, chip, conditions).cycles() / chip.clock_mhz)});
    hbm.points.push_back({size, chip.hbm_gb_per_s});
    l2.points.push_back({size, chip.l2_gb_per_s});
  }
  chart.series.insert(chart.series.end(), {bound, hbm, l2});
}

void add_bandwidth(HtmlPage& page, const Comparison& comparison) {
  XyChart chart{.title = "Bandwidth against size",
                .x = {.title = "size of the result", .log = true, .bytes = true},
                .y = {.title = "GB/s of result", .log = true}};
  const std::vector<const ComparedView*> views =
      comparison.costliest_views(comparison.views.size());
  for (const std::size_t planner : featured_planners(comparison)) {
    ChartSeries& series =
        chart.series.emplace_back(ChartSeries{comparison.options.planners[planner]});
    for (const ComparedView* view : views) {
      const Outcome& outcome = view->outcomes[planner];
      const auto bytes = static_cast<double>(outcome.output_bytes);
      series.points.push_back(
          {bytes, gb_per_s(bytes, outcome.figures.device_us),
           fmt::format("{}: {}, {}", view->item.name, plan_summary(outcome.plan),
                       duration_text(outcome.figures.device_us))});
    }
  }
  const Chip chip = chip_for(views.front()->item, comparison.options.run);
  add_limits(chart, chip, conditions_for(views.front()->item, comparison.options.run));
  page.chart(to_svg(chart),
             fmt::format("One point for each view; rest the pointer on it for its name. The limits "
                         "are those of {}. A broadcast reads less than it writes, so it can pass "
                         "the bound for a plain copy.",
                         chip.name));
}

void add_timelines(HtmlPage& page, const Comparison& comparison) {
  page.heading("Pipes of the costliest views");
  page.paragraph(
      "One use of each view: its kernels, and when the pipes of each kernel's slowest core were "
      "busy. MTE2 loads and MTE3 stores. Gaps between kernels are the host's, and not part of "
      "device time.");
  Runner runner;
  for (const ComparedView* view : comparison.costliest_views(timelines_shown)) {
    TimelineChart chart{
        fmt::format("{}, {}", view->item.name, format_bytes(view->outcomes.front().output_bytes))};
    for (const std::size_t planner : featured_planners(comparison)) {
      RunOptions options = comparison.options.run;
      options.planner = view->outcomes[planner].conditions.planner;
      add_pipe_rows(chart, runner, view->item, view->outcomes[planner].plan, options);
    }
    page.chart(to_svg(chart));
  }
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  std::string text =
      sentence_lines({comparison.workload + ": " + comparison.footnotes().conditions(), ""});
  if (!comparison.options.counted_only) {
    for (const bool counted : {true, false}) {
      text += views_table(comparison, counted, /*narrow=*/true).text();
    }
  }
  for (const auto table : {failures_table, losses_table, totals_table, gains_table}) {
    text += table(comparison).text();
  }
  return fmt::format("{}{}\n\n{}", text, fmt::join(table_legend, "\n"),
                     sentence_lines(verdict_sentences(comparison)));
}

std::string html_report(const Comparison& comparison) {
  const std::string& first = comparison.options.planners.front();
  const bool contest = comparison.totals.size() > 1;
  HtmlPage page(fmt::format("{} on {}", contest ? "Planners" : first, comparison.workload),
                comparison.footnotes().conditions());
  page.verdict(verdict_sentences(comparison));
  page.key_figures(key_figures(comparison));
  page.table(failures_table(comparison));
  if (contest) page.table(totals_table(comparison));
  page.table(gains_table(comparison));
  page.table(losses_table(comparison));
  page.table(contest ? side_by_side_table(comparison) : views_table(comparison, true));
  page.paragraph(fmt::format("{}", fmt::join(table_legend, " ")));
  if (!comparison.costliest_views(1).empty()) {
    page.heading("Where the time goes");
    page.chart(to_svg(planner_bars(comparison)));
    page.chart(to_svg(view_bars(comparison)));
    add_bandwidth(page, comparison);
    add_timelines(page, comparison);
  }
  if (contest) {
    Table details = views_table(comparison, true);
    details.title = "Every view in detail";
    page.table(details);
  }
  page.table(views_table(comparison, false));
  return page.html();
}

std::string run_html(const std::string& workload, std::vector<ComparedView> views,
                     const RunOptions& options, bool count_matmul_operands) {
  // Cases may bring planners of their own.
  std::set<std::string> planners;
  for (const ComparedView& view : views) planners.insert(view.outcomes.front().conditions.planner);
  const std::string label = fmt::format("{}", fmt::join(planners, " and "));
  return html_report(tally(workload, {{label}, options, count_matmul_operands}, std::move(views)));
}

}  // namespace npusim
