#include "testbench/cli/report_option.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "testbench/compare/report.hpp"

namespace npusim {

Option report_option() { return {"--html", "FILE", "Write a report: one page that works offline"}; }

ReportFile::ReportFile(const Arguments& arguments)
    : matmul_operands_(arguments.has("--matmul-operands")) {
  if (!arguments.has("--html")) return;
  const std::string path = arguments.text("--html");
  if (path == "-") fail("--html needs a file, as the results go to standard output");
  file_.emplace(path);
}

void ReportFile::write(const Comparison& comparison) {
  if (!file_) return;
  file_->write(html_report(comparison));
  file_->commit();
  log_info("wrote the report " + file_->path());
}

void ReportFile::add(const Case& item, const Result& result, const RunOptions& options) {
  if (file_) views_.push_back({item, {outcome_of(item, result, options)}});
}

void ReportFile::write_run(const Workload& workload, const RunOptions& options) {
  write(tally(workload.name, {{conditions_for({}, options).planner}, options, matmul_operands_},
              std::move(views_)));
}

}  // namespace npusim
