// What every table and page says beside its figures: the conditions, and how far to trust them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "testbench/studies/saved/result_row.hpp"

namespace npusim {

class Footnotes {
 public:
  void add(const ResultRow& row);

  // "910b2@376368c8 with l2.mib=48, planner cann, cold L2, timing only".
  std::string conditions() const;

  // What stand-ins take and whether the host limits a step; what was never measured, what is
  // extrapolated, and what was assumed.
  std::vector<std::string> sentences() const;

 private:
  using Names = std::set<std::string>;

  std::string chips_text() const;
  void add_step_sentences(std::vector<std::string>& sentences) const;

  std::map<std::string, Names> hashes_by_chip_;
  std::map<std::string, Names> settings_by_chip_;
  std::map<std::string_view, Names> values_by_condition_;  // with "" for what a row lacks
  Names versions_, checks_, unmeasured_, extrapolated_, calibrated_;
  std::map<std::string, Names> cases_by_note_;
  bool host_worked_ = false;

  // The least and the most of a share, over several rows.
  struct Shares {
    std::int64_t rows = 0;
    double least = 1;
    double most = 0;

    void add(double part, double whole);
    std::string text() const;
  };
  Names stand_ins_, without_values_;
  Shares in_stand_ins_;  // of device time, in the steps and wherever there are any
  Shares idle_under_host_, idle_under_chip_;  // of a step's span, by which of the two is the limit
};

// "The totals leave out 2 cases that failed.", and the same of matmul operands; nothing for 0.
std::vector<std::string> omission_sentences(std::int64_t failed_cases, std::int64_t operands);

// A line for each, fit for a terminal.
std::string sentence_lines(const std::vector<std::string>& sentences);

}  // namespace npusim
