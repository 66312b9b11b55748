// The summary of a sweep or a run, from the rows that any release saved.
#pragma once

#include <string>

namespace npusim {

struct SavedReport {
  std::string text;
  std::string html;
  bool cut_short = false;  // the file ends in a torn row, which is left out
};

// "-" is standard input.
SavedReport report_saved_file(const std::string& path, bool count_matmul_operands);

}  // namespace npusim
