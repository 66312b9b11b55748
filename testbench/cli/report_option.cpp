#include "testbench/cli/report_option.hpp"

#include <fmt/ranges.h>

#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "testbench/studies/compare/report.hpp"

namespace npusim {

Option report_option() { return {"--html", "FILE", "Write a report: one page that works offline"}; }

std::string report_path(const Arguments& arguments) {
  std::string path = arguments.text("--html");
  if (is_standard_output(path)) fail("--html needs a file, as the results go to standard output");
  return path;
}

ReportFile::ReportFile(const Arguments& arguments)
    : matmul_operands_(arguments.has("--matmul-operands")) {
  if (arguments.has("--html")) file_.emplace(report_path(arguments));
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
  // Cases may bring planners of their own.
  std::set<std::string> planners;
  for (const ComparedView& view : views_) planners.insert(view.outcomes.front().conditions.planner);
  const std::string label = fmt::format("{}", fmt::join(planners, " and "));
  write(tally(workload.name, {{label}, options, matmul_operands_}, std::move(views_)));
}

}  // namespace npusim
