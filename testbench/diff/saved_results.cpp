#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "testbench/diff/result_diff.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/json_records.hpp"

namespace npusim {
namespace {

using nlohmann::json;

void read_saved_plan(Fields& fields, SavedResult& result) {
  result.plan = std::to_string(fields.integer_or("base", 0));
  if (const json* steps = fields.find("steps")) {
    for (const json& step : *steps) {
      if (!step.is_object()) fail("'steps' must be a list of objects");
      result.plan += step.dump();
      result.ops += (result.ops.empty() ? "" : " + ") + Fields(step, "steps.").text("op");
    }
  }
  if (result.ops.empty()) result.ops = "no kernel";
}

SavedResult saved_result(const json& row) {
  Fields fields(row);
  SavedResult result{.name = fields.text("name"),
                     .status = fields.text("status"),
                     .error = fields.text_or_empty("error"),
                     .version = fields.text_or_empty("version"),
                     .chip = fields.text_or_empty("chip"),
                     .planner = fields.text_or_empty("planner")};
  if (!result.ok()) return result;
  read_saved_plan(fields, result);
  result.cycles = fields.integer("cycles");
  if (result.cycles < 0) fail("'cycles' is negative");
  if (fields.has("device_us")) result.device_us = fields.number("device_us");
  result.output_bytes = fields.integer_or("output_bytes", 0);
  return result;
}

}  // namespace

std::vector<SavedResult> parse_saved_results(std::string_view text, const std::string& source) {
  constexpr std::string_view advice = "diff reads what `npusim run --json` prints";
  std::vector<SavedResult> results;
  JsonRecords records(text);
  while (const std::optional<JsonRecord> record = records.next()) {
    try {
      results.push_back(saved_result(record->parse()));
    } catch (const Error& error) {
      fail("{}, line {}: {} ({})", source, record->line, error.what(), advice);
    }
  }
  if (results.empty()) fail("{} holds no results ({})", source, advice);
  return results;
}

}  // namespace npusim
