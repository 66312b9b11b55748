#include "testbench/studies/validate/report.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "npu_model/chip/parameters.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/page.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/saved/footnotes.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

XyChart scatter(const Validation& validation) {
  XyChart chart{.title = "Predicted against measured, with the stated or else the nearer L2 state",
                .x = {.title = "Measured (us)", .log = true},
                .y = {.title = "Predicted (us)", .log = true},
                .same_range = true};
  std::map<std::string, std::vector<ChartPoint>> by_kernel;
  std::vector<double> times;
  for (const ValidatedRow& row : validation.rows) {
    const double predicted = row.trial(row.simulated).nearer_us();
    by_kernel[row.kernel].push_back({row.measured_us, predicted, row.item.name});
    times.insert(times.end(), {row.measured_us, predicted});
  }
  for (auto& [kernel, points] : by_kernel) chart.series.push_back({kernel, std::move(points)});
  // Past the palette, colours would repeat.
  constexpr std::size_t most_series = 9;
  if (chart.series.size() > most_series) {
    std::ranges::stable_sort(chart.series, std::greater{},
                             [](const ChartSeries& series) { return series.points.size(); });
    ChartSeries& others = chart.series[most_series - 1];
    others.name = "others";
    for (; chart.series.size() > most_series; chart.series.pop_back()) {
      std::ranges::copy(chart.series.back().points, std::back_inserter(others.points));
    }
  }
  const auto [least, most] = std::ranges::minmax(times);
  for (const double ratio : {0.8, 1.0, 1.2}) {
    chart.series.push_back({ratio == 1 ? "Exact, and 20% either way" : "",
                            {{least, least * ratio}, {most, most * ratio}},
                            SeriesStyle::limit});
  }
  return chart;
}

Json prediction_json(const Trial& trial) {
  return {{"cold_us", trial.predicted.cold_us},
          {"warm_us", trial.predicted.warm_us},
          {"nearer", name_of(trial.nearer())},
          {"error_percent", trial.error(trial.nearer_us())}};
}

Json row_json(const ValidatedRow& row, const std::optional<ProfiledChip>& profiled) {
  Json json = {{"name", row.item.name}, {"status", "ok"}};
  json.update(conditions_to_json(chip_label(row.chip), row.conditions));
  json.update({{"clock_mhz", row.chip.clock_mhz},
               {"l2_stated", row.item.l2.has_value()},
               {"op", row.kernel},
               {"count", row.item.count},
               {"evidence", row.evidence ? name_of(*row.evidence) : ""},
               {"measured_us", row.measured_us}});
  json.update(prediction_json(row.trial(row.simulated)));
  for (const auto& [key, predicted] : {std::pair{"held_out", row.held_out},
                                       {"formula", row.formula},
                                       {"formula_held_out", row.formula_held_out}}) {
    if (predicted) json[key] = prediction_json(row.trial(*predicted));
  }
  const Measurement& measured = row.item.measured;
  for (const auto& [key, simulated] : row.counters) {
    Json& pair = json["counters"][key] = {{"simulated", simulated}, {"measured", nullptr}};
    if (measured.values.contains(key)) pair["measured"] = measured.values.at(key);
  }
  if (!measured.source.empty()) json["source"] = measured.source;
  if (!measured.assumed.empty()) json["assumed"] = measured.assumed;
  if (!row.notes.empty()) json["notes"] = row.notes;
  if (profiled && profiled->assumed) json["notes"].push_back(profiled->finding);
  return json;
}

}  // namespace

std::string report_text(const Validation& validation,
                        const std::vector<FittedConstant>& constants) {
  std::string text;
  for (const Table& table : report_tables(validation, constants)) text += table.text();
  return text + sentence_lines(report_verdict(validation));
}

std::string report_html(const Validation& validation,
                        const std::vector<FittedConstant>& constants) {
  HtmlPage page("Simulated against measured times", validation.name);
  page.verdict(report_verdict(validation));
  page.chart(to_svg(scatter(validation)));
  std::vector<Table> tables = report_tables(validation, constants);
  std::ranges::reverse(tables);  // A terminal shows its end first, and a page its top.
  for (const Table& table : tables) page.table(table);
  return page.html();
}

std::string report_json(const Validation& validation) {
  std::string text;
  for (const ValidatedRow& row : validation.rows) {
    text += json_line(row_json(row, validation.profiled));
  }
  return text + skipped_json(validation.skipped);
}

}  // namespace npusim
