// --html, and the page that `run` and `compare` share.
#pragma once

#include <optional>
#include <vector>

#include "base/output_file.hpp"
#include "testbench/cli/command.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

Option report_option();
// Its value, which cannot be standard output.
std::string report_path(const Arguments& arguments);

// Does nothing unless the option was given. It opens the file at once, so that a bad path is
// refused before the work.
class ReportFile {
 public:
  explicit ReportFile(const Arguments& arguments);

  void write(const Comparison& comparison);

  // For a run of one planner: each result in input order, then the page.
  void add(const Case& item, const Result& result, const RunOptions& options);
  void write_run(const Workload& workload, const RunOptions& options);

 private:
  bool matmul_operands_;
  std::optional<OutputFile> file_;
  std::vector<ComparedView> views_;
};

}  // namespace npusim
