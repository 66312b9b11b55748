// A comparison as flat rows, for JSON Lines, CSV and data frames.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "testbench/report/table.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/compare/drawn_figures.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json whole(double value) {
  return std::abs(value) < 1e18 ? Json(std::llround(value)) : Json(value);
}

Json share(double us, const std::optional<double>& step_us) {
  return step_us ? Json(us / *step_us) : Json();
}

struct RangedFigure {
  const char* key;
  FigureOf of;
};

// Each has a field, and two more for its range.
const std::vector<RangedFigure>& ranged_figures() {
  static const std::vector<RangedFigure> figures{{"device_us", &Figures::device_us},
                                                 {"copy_us", &Figures::copy_us},
                                                 {"queued_us", &Figures::queued_us},
                                                 {"gain_us", gain_us},
                                                 {"over_bound", &Figures::over_bound},
                                                 {"copy_bound_us", &Figures::copy_bound_us},
                                                 {"copy_over_bound", &Figures::copy_over_bound},
                                                 {"copy_share", &Figures::copy_share},
                                                 {"speedup", speedup_in(device_time)},
                                                 {"copy_speedup", speedup_in(copy_time)},
                                                 {"queued_speedup", speedup_in(queued_time)}};
  return figures;
}

// Shares of the step count every use. A ranged figure that is named here keeps its column's place.
Json figures_json(const Figures& figures, double uses, const std::optional<double>& step_us) {
  Json fields{{"device_us", figures.device_us},
              {"queued_us", figures.queued_us},
              {"launches", whole(figures.launches)},
              {"hbm_bytes", whole(figures.hbm_bytes)},
              {"workspace_bytes", figures.workspace_bytes},
              {"unmeasured_us", figures.unmeasured_us},
              {"bound_us", figures.bound_us},
              {"over_best", or_null(figures.over_best())},
              {"over_bound", or_null(figures.over_bound())},
              {"gain_us", figures.gain.us()},
              {"gain_launches_us", figures.gain.launches_us},
              {"gain_bytes_us", figures.gain.bytes_us},
              {"gain_kernel_us", figures.gain.kernel_us},
              {"gain_unmeasured_us", figures.gain.unmeasured_us},
              {"device_step_share", share(uses * figures.device_us, step_us)},
              {"queued_step_share", share(uses * figures.queued_us, step_us)},
              {"copy_us", figures.copy_us},
              {"stand_in_us", figures.stand_in_us}};
  for (const auto& [key, of] : ranged_figures()) fields[key] = or_null(of(figures));
  return fields;
}

// All are null without draws.
Json ranges_json(const DrawnFigures& drawn, std::size_t planner) {
  const auto count = [&](std::optional<std::int64_t> draws) {
    return drawn.draws() > 0 ? or_null(draws) : Json();
  };
  Json fields{{"draws", count(drawn.draws())}};
  for (const auto& [key, of] : ranged_figures()) {
    const std::optional<ValueRange> range = drawn.range(planner, of);
    fields[fmt::format("{}_least", key)] = range ? Json(range->least) : Json();
    fields[fmt::format("{}_most", key)] = range ? Json(range->most) : Json();
  }
  for (const ComparedTime& time : compared_times) {
    const Contest contest = drawn.contest(time);
    fields[fmt::format("{}faster_in", time.prefix)] = count(contest.wins(planner, 0));
    fields[fmt::format("{}slower_in", time.prefix)] = count(contest.wins(0, planner));
    fields[fmt::format("{}ranking_holds_in", time.prefix)] = count(contest.ranking_holds());
  }
  return fields;
}

Json blank_row(const Comparison& comparison, std::size_t planner, std::int64_t draw) {
  Json row;
  for (const char* key : {"kind", "name", "planner", "status", "count", "matmul_operand", "counted",
                          "output_bytes", "steps", "rule"}) {
    row[key] = nullptr;
  }
  static const Json figures = figures_json({}, 0, {});
  for (const auto& item : figures.items()) row[item.key()] = nullptr;
  for (const char* key : {"verified", "error", "chip", "l2", "version", "set", "rtl", "transfers",
                          "notes", "left_out", "line", "module"}) {
    row[key] = nullptr;
  }
  for_each_condition([&](const Condition& condition) { row[condition.key] = nullptr; });
  row["planner"] = comparison.options.planners[planner];
  row["draw"] = draw;
  static const Json ranges = ranges_json(DrawnFigures(Comparison{.totals = {{}}}), 0);
  row.update(ranges);
  return row;
}

const std::vector<Outcome>& outcomes_in(const ComparedView& view, std::int64_t draw) {
  return draw == 0 ? view.outcomes : view.draws[draw - 1];
}

// Those that all counted views share; the others are null.
Json shared_conditions(const Comparison& comparison, std::size_t planner, std::int64_t draw) {
  Json shared = Json::object();
  for (const ComparedView& view : comparison.views) {
    if (!view.counted) continue;
    const RowConditions& conditions = outcomes_in(view, draw)[planner].conditions;
    const Json own = conditions_to_json(conditions.chip, conditions);
    for (const auto& [key, value] : own.items()) {
      shared[key] = !shared.contains(key) || shared[key] == value ? value : Json();
    }
  }
  return shared;
}

Json view_row(const Comparison& comparison, const ComparedView& view, std::size_t planner,
              std::int64_t draw) {
  const Outcome& outcome = outcomes_in(view, draw)[planner];
  Json row = blank_row(comparison, planner, draw);
  row.update(
      {{"kind", draw == 0 ? "view" : "draw_view"},
       {"name", view.item.name},
       {"status", name_of(outcome.status)},
       {"count", view.item.count},
       {"matmul_operand", view.item.matmul_operand},
       {"counted", draw == 0 ? view.counted : comparison.draws[draw - 1].status == Status::ok},
       {"verified", or_null(outcome.verified)},
       {"notes", outcome.notes}});
  add_provenance(row, view.item.from);
  row.update(conditions_to_json(outcome.conditions.chip, outcome.conditions));
  if (outcome.status != Status::ok) {
    row["error"] = outcome.error;
    return row;
  }
  row["output_bytes"] = outcome.output_bytes;
  if (draw == 0 || view.item.sequence() == nullptr) {
    row.update({{"steps", plan_summary(outcome.plan)}, {"rule", outcome.plan.rule}});
  }
  row.update(figures_json(outcome.figures, static_cast<double>(view.item.count),
                          comparison.options.step_us));
  if (draw == 0) row.update(ranges_json(DrawnFigures(view), planner));
  if (first_failure(outcomes_in(view, draw)) == nullptr) return row;
  for (const auto& item : row.items()) {
    // Nothing is gained against a planner that failed.
    if (item.key().starts_with("gain_") || item.key().ends_with("speedup")) item.value() = nullptr;
  }
  return row;
}

Json total_row(const Comparison& comparison, std::size_t planner, std::int64_t draw) {
  Json row = blank_row(comparison, planner, draw);
  row.update({{"kind", draw == 0 ? "total" : "draw"},
              {"name", comparison.workload},
              {"status", "ok"},
              {"version", version()},
              {"left_out", comparison.failed_views() + comparison.operands_left_out()}});
  row.update(shared_conditions(comparison, planner, draw));
  const std::optional<double>& step_us = comparison.options.step_us;
  if (draw == 0) {
    row.update(figures_json(comparison.totals[planner], 1, step_us));
    row.update(ranges_json(DrawnFigures(comparison), planner));
  } else if (const DrawnTotals& drawn = comparison.draws[draw - 1]; drawn.status == Status::ok) {
    row.update(figures_json(drawn.totals[planner], 1, step_us));
  } else {
    row.update({{"status", name_of(drawn.status)}, {"error", drawn.error}});
  }
  return row;
}

}  // namespace

Json comparison_rows(const Comparison& comparison) {
  Json rows = Json::array();
  const std::size_t planners = comparison.totals.size();
  for (std::int64_t draw = 0; draw <= std::ssize(comparison.draws); ++draw) {
    for (const ComparedView& view : comparison.views) {
      if (draw > 0 && !view.counted) continue;
      for (std::size_t i = 0; i < planners; ++i)
        rows.push_back(view_row(comparison, view, i, draw));
    }
    for (std::size_t i = 0; i < planners; ++i) rows.push_back(total_row(comparison, i, draw));
  }
  return rows;
}

std::string comparison_json_lines(const Comparison& comparison) {
  std::string text;
  for (const Json& row : comparison_rows(comparison)) text += json_line(row);
  return text;
}

std::string comparison_csv(const Comparison& comparison) {
  Table table;
  for (const Json& row : comparison_rows(comparison)) {
    table.next_row();
    for (const auto& [key, value] : row.items()) table.add(key, {cell_text(value)});
  }
  return table.csv();
}

}  // namespace npusim
