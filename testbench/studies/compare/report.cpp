#include "testbench/studies/compare/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/studies/compare/drawn_figures.hpp"
#include "testbench/studies/step/report.hpp"

namespace npusim {
namespace {

constexpr std::size_t losses_shown = 5;
constexpr const char* every_view = "Every view, one use";
constexpr std::array<std::string_view, 2> table_legend{
    "* involves a kernel never measured on a real chip. Queued: with calls issued back to back.",
    "Best: the fastest planner compared. Bound: one empty launch plus the bytes that must move."};

Cell time_cell(double us, bool unmeasured = false) {
  return figure_cell(us, unmeasured ? "*" : "");
}

Cell ratio_cell(const std::optional<double>& ratio) {
  return ratio ? fixed_cell(*ratio, 2, "x") : Cell{};
}

Cell range_cell(const std::optional<ValueRange>& range, const auto& spell) {
  return range ? Cell{range_text(*range, spell), range->least} : Cell{};
}

Cell device_cell(const Figures& figures, bool contest) {
  Cell cell = time_cell(figures.device_us, figures.unmeasured_us > 0);
  cell.strong = contest && figures.device_us == figures.best_us;
  return cell;
}

void add_figures(Table& table, const Figures& figures, bool contest) {
  table.add("device us", device_cell(figures, contest));
  table.add("queued us", time_cell(figures.queued_us));
  table.add("launches", count_cell(figures.launches));
  table.add("HBM", bytes_cell(figures.hbm_bytes));
  table.add("workspace", bytes_cell(figures.workspace_bytes));
  if (contest) table.add("vs best", ratio_cell(figures.over_best()));
  table.add("vs bound", ratio_cell(figures.over_bound()));
}

void add_gain(Table& table, const Gain& gain, double uses) {
  table.add("gain us", time_cell(uses * gain.us(), gain.unmeasured_us != 0));
  table.add("fewer launches", time_cell(uses * gain.launches_us));
  table.add("fewer bytes", time_cell(uses * gain.bytes_us));
  table.add("better kernel", time_cell(uses * gain.kernel_us));
}

Cell view_cell(const Case& item) {
  const CopyRequest* request = item.request();
  if (request == nullptr) return {item.name};
  const View& view = request->src.view;
  return {.text = item.name,
          .detail = fmt::format("{} {}, strides {}{}{}", dtype_name(request->src.dtype),
                                format_dims(view.shape), format_dims(view.strides),
                                request->dst ? ", into a view" : "",
                                item.from.line.empty() ? "" : ", at " + item.from.line)};
}

Cell plan_cell(const Plan& plan) { return {.text = plan_summary(plan), .detail = plan.rule}; }

void start_view_row(Table& table, const ComparedView& view) {
  table.next_row();
  table.add("view", view_cell(view.item));
  table.add("count", count_cell(view.item.count));
  table.add("size", bytes_cell(view.outcomes.front().output_bytes));
}

Table totals_table(const Comparison& comparison) {
  Table table("Totals, weighted by count");
  for (std::size_t planner = 0; planner < comparison.totals.size(); ++planner) {
    const Figures& total = comparison.totals[planner];
    table.next_row();
    table.add("planner", {comparison.options.planners[planner]});
    add_figures(table, total, comparison.totals.size() > 1);
    if (const std::optional<double> step_us = comparison.options.step_us) {
      table.add("device/step", percent_cell(total.device_us, *step_us));
      table.add("queued/step", percent_cell(total.queued_us, *step_us));
    }
    table.add("unmeasured", percent_cell(total.unmeasured_us, total.device_us));
  }
  return table;
}

Table gains_table(const Comparison& comparison) {
  Table table("Gains over " + comparison.options.planners.front());
  for (std::size_t planner = 1; planner < comparison.totals.size(); ++planner) {
    const Gain& gain = comparison.totals[planner].gain;
    table.next_row();
    table.add("planner", {comparison.options.planners[planner]});
    table.add("saves", percent_cell(gain.us(), comparison.totals.front().device_us));
    add_gain(table, gain, 1);
    table.add("unmeasured us", time_cell(gain.unmeasured_us));
  }
  return table;
}

Table copies_table(const Comparison& comparison) {
  Table table("Copies against their bound");
  const DrawnFigures drawn(comparison);
  for (std::size_t planner = 0; comparison.has_steps() && planner < comparison.totals.size();
       ++planner) {
    const Figures& total = comparison.totals[planner];
    const auto add_range = [&](std::string_view column, const FigureOf& figure, const auto& spell) {
      if (drawn.draws() > 0) table.add(column, range_cell(drawn.range(planner, figure), spell));
    };
    table.next_row();
    table.add("planner", {comparison.options.planners[planner]});
    table.add("copies us", time_cell(total.copy_us));
    table.add("of device time", percent_cell(total.copy_us, total.device_us));
    add_range("over the draws", &Figures::copy_share, share_text);
    table.add("bound us", time_cell(total.copy_bound_us));
    table.add("vs bound", ratio_cell(total.copy_over_bound()));
    add_range("over the draws", &Figures::copy_over_bound, factor_text);
  }
  return table;
}

Table draws_table(const Comparison& comparison, const ComparedTime& time) {
  const std::vector<std::string>& names = comparison.options.planners;
  const DrawnFigures drawn(comparison);
  const Contest contest = drawn.contest(time);
  const auto saved_us = [&](const Figures& it) { return it.*time.first_us - it.*time.us; };
  // Small gains on a whole step would vanish in two decimals.
  const auto speedup_text = [](double factor) { return fmt::format("{:.3f}x", factor); };
  Table table(fmt::format("The {} over {}{}", time.noun, counted(drawn.draws(), "draw"),
                          names.size() > 1 ? ", against " + names.front() : ""));
  for (std::size_t planner = 0; drawn.draws() > 0 && planner < names.size(); ++planner) {
    const Figures& total = comparison.totals[planner];
    table.next_row();
    table.add("planner", {names[planner]});
    table.add("us", time_cell(total.*time.us));
    table.add("range", range_cell(contest.range(planner), format_figure));
    if (planner == 0) continue;
    const std::optional<double> speedup = time.speedup(total);
    table.add("gain us", range_cell(drawn.range(planner, saved_us), format_figure));
    table.add("speed-up", speedup ? Cell{speedup_text(*speedup), speedup} : Cell{});
    table.add("range", range_cell(drawn.range(planner, speedup_in(time)), speedup_text));
    table.add("faster in", count_cell(contest.wins(planner, 0)));
    table.add("slower in", count_cell(contest.wins(0, planner)));
  }
  return table;
}

Table losses_table(const Comparison& comparison) {
  const std::vector<std::string>& names = comparison.options.planners;
  Table table(fmt::format("Where {} loses most", names.front()));
  for (const ComparedView* view : comparison.losing_views(losses_shown)) {
    const auto fastest = std::ranges::min_element(
        view->outcomes, {}, [](const Outcome& outcome) { return outcome.figures.device_us; });
    start_view_row(table, *view);
    table.add(names.front(), plan_cell(view->outcomes.front().plan));
    table.add("fastest", {.text = plan_summary(fastest->plan),
                          .detail = names[fastest - view->outcomes.begin()]});
    add_gain(table, fastest->figures.gain, view->item.count);
  }
  return table;
}

Table side_by_side_table(const Comparison& comparison) {
  Table table(every_view);
  for (const ComparedView& view : comparison.views) {
    if (!view.counted || view.outcomes.front().is_step()) continue;
    start_view_row(table, view);
    for (std::size_t planner = 0; planner < view.outcomes.size(); ++planner) {
      Cell cell = device_cell(view.outcomes[planner].figures, true);
      cell.detail = plan_summary(view.outcomes[planner].plan);
      table.add(comparison.options.planners[planner] + " us", cell);
    }
    table.add("bound us", time_cell(view.outcomes.front().figures.bound_us));
    table.add("loss us, all uses", time_cell(view.loss_us()));
  }
  return table;
}

// The views that ran and are counted or, if not `counted`, are not. To be `narrow` enough for a
// terminal, it names each view above its planners' rows.
Table views_table(const Comparison& comparison, bool counted, bool narrow = false) {
  const bool contest = comparison.totals.size() > 1;
  const bool grouped = narrow && contest;
  Table table(counted ? every_view : "Matmul operands, left out of the totals");
  table.compact = true;
  for (const ComparedView& view : comparison.views) {
    if (!view.ok() || view.counted != counted || view.outcomes.front().is_step()) continue;
    const DrawnFigures drawn(view);
    if (grouped) {
      table.divide(fmt::format("{}: {}, count {}", view.item.name,
                               format_bytes(view.outcomes.front().output_bytes), view.item.count));
    }
    for (std::size_t planner = 0; planner < view.outcomes.size(); ++planner) {
      const Outcome& outcome = view.outcomes[planner];
      grouped ? table.next_row() : start_view_row(table, view);
      if (contest) table.add("planner", {comparison.options.planners[planner]});
      table.add("steps", plan_cell(outcome.plan));
      add_figures(table, outcome.figures, contest);
      if (drawn.draws() > 0) {
        table.add("device us, drawn",
                  range_cell(drawn.range(planner, &Figures::device_us), format_figure));
      }
      if (contest) continue;
      table.add("all uses us", time_cell(view.item.count * outcome.figures.device_us));
      table.add("limit", {outcome.main_bound()});
    }
  }
  return table;
}

// A row for each distinct error of each view.
Table failures_table(const Comparison& comparison) {
  Table table("Cases that failed");
  for (const ComparedView& view : comparison.views) {
    std::set<std::string> shown;
    for (std::size_t planner = 0; planner < view.outcomes.size(); ++planner) {
      const Outcome& outcome = view.outcomes[planner];
      if (outcome.status == Status::ok || !shown.insert(outcome.error).second) continue;
      table.next_row();
      table.add("view", {view.item.name});
      table.add("planner", {comparison.options.planners[planner]});
      table.add("status", {std::string(name_of(outcome.status))});
      table.add("cause", {outcome.error});
      table.mark_failure(outcome.error);
    }
  }
  return table;
}

std::vector<KeyFigure> key_figures(const Comparison& comparison) {
  const Figures& first = comparison.totals.front();
  std::vector<KeyFigure> figures;
  if (comparison.totals.size() == 1) {
    figures = {{duration_text(first.device_us), "device time"},
               {duration_text(first.queued_us), "with launches queued back to back"},
               {percent_text(first.unmeasured_us, first.device_us), "in unmeasured kernels"}};
  } else {
    const DrawnFigures drawn(comparison);
    for (std::size_t i = 0; i < comparison.totals.size(); ++i) {
      figures.push_back(
          {duration_text(comparison.totals[i].device_us), comparison.options.planners[i]});
      if (const auto range = drawn.range(i, &Figures::device_us)) {
        figures.back().caption += ", " + range_text(*range, duration_text);
      }
    }
  }
  if (comparison.has_steps()) {
    figures.push_back({percent_text(first.copy_us, first.device_us),
                       "in copies, with " + comparison.options.planners.front()});
    figures.push_back({percent_text(first.stand_in_us, first.device_us), "in stand-ins"});
  } else {
    figures.push_back({duration_text(first.bound_us), "lower bound"});
  }
  return figures;
}

}  // namespace

std::vector<ComparedTime> reported_times(const Comparison& comparison) {
  if (!comparison.has_steps()) return {device_time, queued_time};
  ComparedTime span = queued_time;
  span.noun = "span";
  return {device_time, copy_time, span};
}

std::vector<Side> counted_sides(const Comparison& comparison) {
  std::vector<Side> sides;
  for (const std::string& planner : comparison.options.planners) {
    Side side{planner};
    for (const ComparedView& view : comparison.views) {
      if (view.counted) side.rows.push_back(&view.outcomes[sides.size()]);
    }
    sides.push_back(std::move(side));
  }
  return sides;
}

std::string comparison_text(const Comparison& comparison) {
  std::string text =
      sentence_lines({comparison.workload + ": " + comparison.footnotes().conditions(), ""});
  if (!comparison.options.counted_only) {
    for (const bool counted : {true, false}) {
      text += views_table(comparison, counted, /*narrow=*/true).text();
    }
  }
  text += breakdown_text(counted_sides(comparison));
  for (const auto table : {failures_table, losses_table, totals_table, gains_table, copies_table}) {
    text += table(comparison).text();
  }
  for (const ComparedTime& time : reported_times(comparison))
    text += draws_table(comparison, time).text();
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
  add_planner_chart(page, comparison);
  if (contest) page.table(totals_table(comparison));
  page.table(gains_table(comparison));
  page.table(copies_table(comparison));
  for (const ComparedTime& time : reported_times(comparison))
    page.table(draws_table(comparison, time));
  add_breakdown(page, counted_sides(comparison));
  page.table(losses_table(comparison));
  page.table(contest ? side_by_side_table(comparison) : views_table(comparison, true));
  page.paragraph(fmt::format("{}", fmt::join(table_legend, " ")));
  add_view_charts(page, comparison);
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
