// Rows that the figures leave out. Those of one kind are counted, since a profile has thousands.
#pragma once

#include <string>
#include <vector>

#include "testbench/report/table.hpp"

namespace npusim {

struct SkippedRow {
  std::string origin;  // such as "kernel_details.csv, line 7"
  std::string name;
  std::string reason;
  bool failed = false;  // the row is faulty, not merely of a kind that is not simulated
};

// A line for each kind, with the first row's reason. Reasons of one kind differ only in their
// numbers and quoted words.
Table skipped_table(const std::vector<SkippedRow>& rows);

// A line for each kind and name, with a `count`. After many names, one line takes a kind's others.
std::string skipped_json(const std::vector<SkippedRow>& rows);

// "The figures leave out 3 rows (1 faulty); see Skipped rows." There must be rows.
std::string skipped_sentence(const std::vector<SkippedRow>& rows);

}  // namespace npusim
