#include "testbench/studies/compare/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "testbench/run/planning.hpp"
#include "testbench/studies/compare/wording.hpp"

namespace npusim {
namespace {

constexpr std::size_t losses_shown = 5;

HtmlCell time_cell(double us, bool unmeasured = false) {
  return figure_cell(us, unmeasured ? unmeasured_mark : "");
}

HtmlCell count_cell(double count) { return {fmt::format("{:.0f}", count), count}; }

HtmlCell ratio_cell(const std::optional<double>& ratio) {
  return ratio ? HtmlCell{fmt::format("{:.2f}x", *ratio), ratio} : HtmlCell{};
}

HtmlCell percent_cell(double part, double whole) {
  return {percent_text(part, whole), whole == 0 ? 0 : part / whole};
}

// Builds a row and, from the first row, the titles, so that the two cannot part.
class TableBuilder {
 public:
  void next_row() { table_.rows.emplace_back(); }
  void add(std::string title, HtmlCell cell) {
    if (table_.rows.size() == 1) table_.titles.push_back(std::move(title));
    table_.rows.back().push_back(std::move(cell));
  }
  HtmlTable take() { return std::move(table_); }

 private:
  HtmlTable table_;
};

HtmlCell device_cell(const Figures& figures, bool contest) {
  HtmlCell cell = time_cell(figures.device_us, figures.unmeasured_us > 0);
  cell.strong = contest && figures.device_us == figures.best_us;
  return cell;
}

void add_figures(TableBuilder& table, const Figures& figures, bool contest) {
  table.add("device us", device_cell(figures, contest));
  table.add("queued us", time_cell(figures.queued_us));
  table.add("launches", count_cell(figures.launches));
  table.add("HBM", bytes_cell(figures.hbm_bytes));
  table.add("workspace", bytes_cell(static_cast<double>(figures.workspace_bytes)));
  if (contest) table.add("vs best", ratio_cell(figures.over_best()));
  table.add("vs bound", ratio_cell(figures.over_bound()));
}

void add_gain(TableBuilder& table, const Gain& gain, double uses) {
  table.add("gain us", time_cell(uses * gain.us(), gain.unmeasured_us != 0));
  table.add("fewer launches", time_cell(uses * gain.launches_us));
  table.add("fewer bytes", time_cell(uses * gain.bytes_us));
  table.add("better kernel", time_cell(uses * gain.kernel_us));
}

HtmlCell view_cell(const Case& item) {
  const CopyRequest* request = item.request();
  if (request == nullptr) return {item.name};
  const View& view = request->src.view;
  return {.text = item.name,
          .detail = fmt::format("{} {}, strides {}{}", dtype_name(request->src.dtype),
                                format_dims(view.shape), format_dims(view.strides),
                                request->dst ? ", into a view" : "")};
}

HtmlCell plan_cell(const Plan& plan) { return {.text = plan_summary(plan), .detail = plan.rule}; }

void start_view_row(TableBuilder& table, const ComparedView& view) {
  table.next_row();
  table.add("view", view_cell(view.item));
  table.add("count", count_cell(static_cast<double>(view.item.count)));
  table.add("size", bytes_cell(static_cast<double>(view.outcomes.front().output_bytes)));
}

}  // namespace

HtmlTable totals_table(const Comparison& comparison) {
  TableBuilder table;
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
  return table.take();
}

HtmlTable gains_table(const Comparison& comparison) {
  TableBuilder table;
  for (std::size_t planner = 1; planner < comparison.totals.size(); ++planner) {
    const Gain& gain = comparison.totals[planner].gain;
    table.next_row();
    table.add("planner", {comparison.options.planners[planner]});
    table.add("saves", percent_cell(gain.us(), comparison.totals.front().device_us));
    add_gain(table, gain, 1);
    table.add("unmeasured us", time_cell(gain.unmeasured_us));
  }
  return table.take();
}

HtmlTable losses_table(const Comparison& comparison) {
  const std::vector<std::string>& names = comparison.options.planners;
  TableBuilder table;
  for (const ComparedView* view : comparison.losing_views(losses_shown)) {
    const auto fastest = std::ranges::min_element(
        view->outcomes, {}, [](const Outcome& outcome) { return outcome.figures.device_us; });
    const auto uses = static_cast<double>(view->item.count);
    start_view_row(table, *view);
    table.add(names.front(), plan_cell(view->outcomes.front().plan));
    table.add("fastest", {.text = plan_summary(fastest->plan),
                          .detail = names[fastest - view->outcomes.begin()]});
    add_gain(table, fastest->figures.gain, uses);
  }
  return table.take();
}

HtmlTable side_by_side_table(const Comparison& comparison) {
  TableBuilder table;
  for (const ComparedView& view : comparison.views) {
    if (!view.counted) continue;
    start_view_row(table, view);
    for (std::size_t planner = 0; planner < view.outcomes.size(); ++planner) {
      HtmlCell cell = device_cell(view.outcomes[planner].figures, true);
      cell.detail = plan_summary(view.outcomes[planner].plan);
      table.add(comparison.options.planners[planner] + " us", cell);
    }
    table.add("bound us", time_cell(view.outcomes.front().figures.bound_us));
    table.add("loss us, all uses", time_cell(view.loss_us()));
  }
  return table.take();
}

HtmlTable views_table(const Comparison& comparison, bool counted) {
  const bool contest = comparison.totals.size() > 1;
  TableBuilder table;
  for (const ComparedView& view : comparison.views) {
    if (!view.ok() || view.counted != counted) continue;
    const auto uses = static_cast<double>(view.item.count);
    for (std::size_t planner = 0; planner < view.outcomes.size(); ++planner) {
      const Outcome& outcome = view.outcomes[planner];
      start_view_row(table, view);
      if (contest) table.add("planner", {comparison.options.planners[planner]});
      table.add("steps", plan_cell(outcome.plan));
      add_figures(table, outcome.figures, contest);
      if (contest) continue;
      table.add("all uses us", time_cell(uses * outcome.figures.device_us));
      table.add("limit", {outcome.main_bound()});
    }
  }
  HtmlTable many_columns = table.take();
  many_columns.compact = true;
  return many_columns;
}

HtmlTable failures_table(const Comparison& comparison) {
  TableBuilder table;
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
    }
  }
  return table.take();
}

}  // namespace npusim
