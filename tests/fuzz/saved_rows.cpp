#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/summaries.hpp"
#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const std::string path = file_holding(input);
  const SavedReport report = report_saved_file(path, {});
  require(!report.text.empty(), "rows that were read have a summary");
  if (!report.sweep) diff_files(path, path, 0);
}
