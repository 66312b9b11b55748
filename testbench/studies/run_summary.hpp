// The tables that `run` prints, with their totals; `report` prints and draws them again.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "testbench/report/table.hpp"
#include "testbench/studies/saved/footnotes.hpp"

namespace npusim {

class RunSummary {
 public:
  explicit RunSummary(bool count_matmul_operands) : count_operands_(count_matmul_operands) {}

  void add(const ResultRow& row);
  // A further sentence for the verdict.
  void remark(std::string sentence) { remarks_.push_back(std::move(sentence)); }

  std::string text() const;
  std::string html(const std::string& title) const;

 private:
  // Cases that are listed and added up together; each counts as often as it is used.
  struct Group {
    void add(const ResultRow& row);
    // The table, with a row of totals if there is more than one use.
    Table totalled(std::string title = "") const;

    Table table;
    std::int64_t cases = 0;
    std::vector<std::pair<double, std::string>> costs_us;  // of all uses, with the case's name
    double uses = 0;
    double output_bytes = 0;
    double device_us = 0;
    double total_us = 0;
  };

  std::vector<std::string> verdict() const;

  bool count_operands_;
  Group counted_;
  Group apart_;
  Footnotes footnotes_;
  std::vector<std::string> remarks_;
  Table failures_{"Cases that failed"};
  std::int64_t failed_ = 0;
  std::int64_t unchecked_ = 0;
};

// Without the reader's notes, which were shown once as the workload's warnings.
std::span<const std::string> notes_of_run(const Case& item, const Result& result);

// Logs what a row of JSON would leave unseen: the notes of its run, and its error.
void log_result(const Case& item, const Result& result);

}  // namespace npusim
