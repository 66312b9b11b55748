// A comparison as flat rows, for JSON Lines, CSV and data frames.
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "testbench/report/table.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/result_json.hpp"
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

// Shares of the step count every use.
Json figures_json(const Figures& figures, double uses, const std::optional<double>& step_us) {
  return {{"device_us", figures.device_us},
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
}

Json blank_row(const Comparison& comparison, std::size_t planner) {
  Json row;
  for (const char* key : {"kind", "name", "planner", "status", "count", "matmul_operand", "counted",
                          "output_bytes", "steps", "rule"}) {
    row[key] = nullptr;
  }
  const Json figures = figures_json({}, 0, {});
  for (const auto& item : figures.items()) row[item.key()] = nullptr;
  for (const char* key : {"verified", "error", "chip", "l2", "version", "set", "rtl", "transfers",
                          "notes", "left_out", "line", "module"}) {
    row[key] = nullptr;
  }
  for_each_condition([&](const Condition& condition) { row[condition.key] = nullptr; });
  row["planner"] = comparison.options.planners[planner];
  return row;
}

// Those that all counted views share; the others are null.
Json shared_conditions(const Comparison& comparison, std::size_t planner) {
  Json shared = Json::object();
  for (const ComparedView& view : comparison.views) {
    if (!view.counted) continue;
    const RowConditions& conditions = view.outcomes[planner].conditions;
    const Json own = conditions_to_json(conditions.chip, conditions);
    for (const auto& [key, value] : own.items()) {
      shared[key] = !shared.contains(key) || shared[key] == value ? value : Json();
    }
  }
  return shared;
}

Json view_row(const Comparison& comparison, const ComparedView& view, std::size_t planner) {
  const Outcome& outcome = view.outcomes[planner];
  Json row = blank_row(comparison, planner);
  row.update({{"kind", "view"},
              {"name", view.item.name},
              {"status", name_of(outcome.status)},
              {"count", view.item.count},
              {"matmul_operand", view.item.matmul_operand},
              {"counted", view.counted},
              {"verified", or_null(outcome.verified)},
              {"notes", outcome.notes}});
  add_provenance(row, view.item.from);
  row.update(conditions_to_json(outcome.conditions.chip, outcome.conditions));
  if (outcome.status != Status::ok) {
    row["error"] = outcome.error;
    return row;
  }
  row.update({{"output_bytes", outcome.output_bytes},
              {"steps", plan_summary(outcome.plan)},
              {"rule", outcome.plan.rule}});
  row.update(figures_json(outcome.figures, static_cast<double>(view.item.count),
                          comparison.options.step_us));
  for (const auto& item : row.items()) {
    // Nothing is gained against a planner that failed.
    if (!view.ok() && item.key().starts_with("gain_")) item.value() = nullptr;
  }
  return row;
}

Json total_row(const Comparison& comparison, std::size_t planner) {
  Json row = blank_row(comparison, planner);
  row.update({{"kind", "total"},
              {"name", comparison.workload},
              {"status", "ok"},
              {"version", version()},
              {"left_out", comparison.failed_views() + comparison.operands_left_out()}});
  row.update(shared_conditions(comparison, planner));
  row.update(figures_json(comparison.totals[planner], 1, comparison.options.step_us));
  return row;
}

}  // namespace

Json comparison_rows(const Comparison& comparison) {
  Json rows = Json::array();
  const std::size_t planners = comparison.totals.size();
  for (const ComparedView& view : comparison.views) {
    for (std::size_t i = 0; i < planners; ++i) rows.push_back(view_row(comparison, view, i));
  }
  for (std::size_t i = 0; i < planners; ++i) rows.push_back(total_row(comparison, i));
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
