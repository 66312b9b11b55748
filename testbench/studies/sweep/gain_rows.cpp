// A sweep's gains as data.
#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/escape.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/reason.hpp"

namespace npusim {
namespace {

using GainRow = nlohmann::ordered_json;

GainRow number_or_null(std::optional<double> number) {
  return number ? GainRow(std::round(*number * 1e9) / 1e9 + 0.0) : GainRow();
}

GainRow text_or_null(const std::string& text) { return text.empty() ? GainRow() : GainRow(text); }

void add_gain_fields(GainRow& row, const std::string& name, const std::optional<SweepGain>& gain) {
  const bool drawn = gain && !gain->draws.empty();
  row[name] = gain ? number_or_null(gain->nominal) : GainRow();
  row[name + "_least"] = drawn ? number_or_null(gain->range().least) : GainRow();
  row[name + "_most"] = drawn ? number_or_null(gain->range().most) : GainRow();
  row[name + "_sign_holds"] = drawn ? GainRow(gain->sign_holds()) : GainRow();
}

void add_reason_fields(GainRow& row, const ChangeReason& reason) {
  row["limit_before"] = text_or_null(reason.limit_before.bound);
  row["limit_after"] = text_or_null(reason.limit_after.bound);
  row["changed_most"] = text_or_null(reason.changed_most.bound);
  row["fewer_kernel"] = text_or_null(reason.fewer_kernel);
  row["more_kernel"] = text_or_null(reason.more_kernel);
}

// With the value of each key, for plotting.
GainRow point_fields(const SweepFindings& findings, std::size_t point) {
  const SweepGrid& grid = findings.grid();
  GainRow row{{"change", findings.name(point)}};
  const auto put = [&](const SweepAxis& axis, const std::string& value) {
    for (const std::string& key : axis.keys()) {
      GainRow& field = row[key];
      if (value.empty()) continue;
      const std::string part = axis.part(value, key);
      field = is_parameter_key(key) ? typed_value(part) : GainRow(part);
    }
  };
  const std::vector<AxisMove> moves = grid.moves(point);
  // Another chip brings its own parameters.
  const bool other_chip = std::ranges::any_of(
      moves, [&](const AxisMove& move) { return grid.axes()[move.axis].has_key("chip"); });
  for (const SweepAxis& axis : grid.axes())
    put(axis, other_chip && !is_case_condition(axis.key) ? "" : axis.own);
  for (const AxisMove& move : moves) put(grid.axes()[move.axis], grid.value(move));
  return row;
}

GainRow gain_row(const SweepFindings& findings, std::size_t point, Measure measure,
                 ModelOrMean model, const CostedPoint* costed) {
  GainRow row = point_fields(findings, point);
  row["measure"] = name_of(measure);
  row["kind"] = model ? "model" : "mean";
  row["model"] = model ? GainRow(findings.models()[*model]) : GainRow();
  row["base_us"] = number_or_null(findings.time_us(*findings.base(), measure, model));
  row["us"] = number_or_null(findings.time_us(point, measure, model));
  const std::optional<SweepGain> gain = findings.gain(point, measure, model);
  add_gain_fields(row, "gain", gain);
  if (findings.grid().walks())
    add_gain_fields(row, "own_gain", findings.own_gain(point, measure, model));
  row["draws"] = findings.draw_count();
  row["models_slowed"] = model ? GainRow() : GainRow(findings.slowed_models(point, measure).size());
  add_reason_fields(row, reason_for(findings, point, measure, model).value_or(ChangeReason()));
  if (!findings.has_costs()) return row;
  for (const char* key : {"cost", "gain_per_cost", "on_front"}) row[key] = nullptr;
  if (costed == nullptr) return row;
  row["cost"] = costed->cost;
  if (const std::optional<SweepGain> each = findings.gain_per_cost(point, measure, model))
    row["gain_per_cost"] = number_or_null(each->nominal);
  if (!model) row["on_front"] = costed->on_front;
  return row;
}

std::string gain_csv_line(const GainRow& row, bool header) {
  std::vector<std::string> cells;
  for (const auto& [key, value] : row.items()) cells.push_back(header ? key : cell_text(value));
  return csv_row(cells);
}

}  // namespace

std::string sweep_gain_rows(const SavedSweep& sweep, const SummaryOptions& options, bool csv) {
  const SweepFindings findings(sweep, options);
  std::vector<ModelOrMean> scopes{std::nullopt};
  for (std::size_t model = 0; model < findings.models().size(); ++model) scopes.emplace_back(model);
  std::string text;
  for (const Measure measure : all_measures) {
    if (measure == Measure::step && !findings.has_steps()) continue;
    std::map<std::size_t, CostedPoint> costed;
    for (const CostedPoint& it : findings.costed(measure)) costed[it.point] = it;
    for (std::size_t point = 0; point < sweep.grid.point_count(); ++point) {
      for (const ModelOrMean model : scopes) {
        if (!findings.gain(point, measure, model)) continue;
        const GainRow row = gain_row(findings, point, measure, model,
                                     costed.contains(point) ? &costed[point] : nullptr);
        if (csv && text.empty()) text = gain_csv_line(row, true);
        text += csv ? gain_csv_line(row, false) : json_line(row);
      }
    }
  }
  return text;
}

}  // namespace npusim
