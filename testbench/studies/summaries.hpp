// What `plan`, `run`, `report` and `chips` show of their results.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/sweep/report.hpp"

namespace npusim {

// The case's plan, and the rule that chose it.
std::string plan_text(const Case& item, const Result& result);

// Without the reader's notes, which were shown once as the workload's warnings.
std::span<const std::string> notes_of_run(const Case& item, const Result& result);

// A table of their main parameters, and a line of JSON with all parameters for each.
std::string chips_text(const std::vector<Chip>& chips);
std::string chips_json(const std::vector<Chip>& chips);

struct RunSummary {
  bool count_matmul_operands = false;
  std::vector<ResultRow> rows;
  Footnotes footnotes;
  std::vector<std::string> remarks;  // further sentences for the verdict

  void add(ResultRow row) { footnotes.add(rows.emplace_back(std::move(row))); }
  std::string text() const;
  std::string html(const std::string& title) const;
};

struct SavedReport {
  std::string text;
  std::string html;
  bool cut_short = false;  // the file ends in a torn row, which is left out
  std::optional<SavedSweep> sweep;
};

// Of the rows of a sweep or a run that any release saved; "-" is standard input.
SavedReport report_saved_file(const std::string& path, const SummaryOptions& options);

}  // namespace npusim
