// What `plan`, `run` and `report` show of their results.
#pragma once

#include <string>
#include <vector>

#include "testbench/studies/saved/footnotes.hpp"

namespace npusim {

// The case's plan, and the rule that chose it.
std::string plan_text(const Case& item, const Result& result);

// Logs what a row of JSON would leave unseen: the notes of its run, and its error.
void log_result(const Case& item, const Result& result);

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
};

// Of the rows of a sweep or a run that any release saved; "-" is standard input.
SavedReport report_saved_file(const std::string& path, bool count_matmul_operands);

}  // namespace npusim
