// What changed between two result files, for a terminal.
#pragma once

#include <string>

namespace npusim {

struct DiffReport {
  std::string text;
  bool failed = false;  // a case is slower than allowed, is missing, or newly fails
};

DiffReport diff_files(const std::string& old_path, const std::string& new_path,
                      double max_regression_percent);

}  // namespace npusim
