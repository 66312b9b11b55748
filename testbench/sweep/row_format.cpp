#include "testbench/sweep/row_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto result_columns = std::to_array(
    {"name", "count", "matmul_operand", "chip", "planner", "rule", "steps", "bound", "evidence",
     "verified", "error", "output_bytes", "hbm_bytes", "workspace_bytes", "total_us", "cycles"});

// These end a line of CSV. They hold no commas or quotes, so they can be read from the right.
constexpr auto fact_columns =
    std::to_array({"device_us", "status", "retry", "version", "workload", "point", "case"});

std::string for_each_kernel(const Result& result, std::string KernelResult::* field) {
  std::string text;
  for (const KernelResult& kernel : result.kernels) {
    text += (text.empty() ? "" : " + ") + kernel.*field;
  }
  return text;
}

Json csv_facts(std::string_view line) {
  Json facts;
  for (auto column = fact_columns.rbegin(); column != fact_columns.rend(); ++column) {
    const std::size_t comma = line.rfind(',');
    if (comma == std::string_view::npos) return {};
    const std::string_view cell = trim(line.substr(comma + 1));
    const Json parsed = Json::parse(cell, nullptr, false);
    facts[*column] = parsed.is_discarded() ? Json(cell) : parsed;
    line = line.substr(0, comma);
  }
  return facts;
}

std::optional<Status> parse_status(std::string_view name) {
  for (const Status status : {Status::ok, Status::mismatch, Status::fault, Status::error}) {
    if (name == status_name(status)) return status;
  }
  return std::nullopt;
}

}  // namespace

bool is_csv_path(std::string_view path) { return to_lower(path).ends_with(".csv"); }

RowFormat::RowFormat(const Sweep& sweep, bool csv) : sweep_(sweep) {
  if (!csv) return;
  for (const SweepAxis& axis : sweep.axes()) columns_.push_back(Sweep::field_of(axis));
  for (const std::string_view column : result_columns) {
    if (std::ranges::find(columns_, column) == columns_.end()) columns_.emplace_back(column);
  }
  columns_.insert(columns_.end(), fact_columns.begin(), fact_columns.end());
  header_ = csv_row(columns_);
}

std::string RowFormat::opening() const {
  return columns_.empty() ? fmt::format(R"({{"workload":"{}","point":)", sweep_.workload_id())
                          : header_;
}

std::string RowFormat::line(std::size_t row, const Result& result) const {
  Json json = sweep_.row_to_json(row, result);
  if (columns_.empty()) return json_line(json);
  json["steps"] = result.ok() || !result.plan.steps.empty() ? plan_summary(result.plan) : "";
  json["bound"] = for_each_kernel(result, &KernelResult::bound);
  json["evidence"] = for_each_kernel(result, &KernelResult::evidence);
  std::vector<std::string> cells;
  for (const std::string& column : columns_) {
    const Json& value = json[column];
    cells.push_back(value.is_string() ? value.get<std::string>()
                                      : (value.is_null() ? "" : value.dump()));
  }
  return csv_row(cells);
}

std::optional<RowFacts> RowFormat::parse(std::string_view line) const {
  try {
    const Json row = columns_.empty() ? Json::parse(line) : csv_facts(line);
    const std::optional<Status> status = parse_status(row.at("status").get<std::string>());
    if (!status) return std::nullopt;
    return RowFacts{.version = row.at("version"),
                    .workload = row.at("workload"),
                    .point = row.at("point"),
                    .case_index = row.at("case"),
                    .status = *status,
                    .device_us = *status == Status::ok ? row.at("device_us").get<double>() : 0,
                    .retry = row.at("retry")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace npusim
