// npusim report: the summary of a sweep or a run, from the rows that any release saved.
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/studies/summaries.hpp"

namespace npusim {
namespace {

int report(const Arguments& arguments) {
  std::optional<OutputFile> page = open_report(arguments);
  const SavedReport saved =
      report_saved_file(arguments.text("FILE"), arguments.has("--matmul-operands"));
  print_output(saved.text);
  if (page) complete(*page, saved.html);
  return saved.cut_short ? ExitStatus::bad_input : ExitStatus::success;
}

}  // namespace

Command report_command() {
  const Option file{
      .name = "FILE",
      .help = "The --out of a sweep, or what `run --json` printed; - reads standard input",
      .required = true};
  return {.name = "report",
          .summary = "Summarise the rows that any release saved, without simulating",
          .options = common_options({"--matmul-operands"}, {file, report_option()}),
          .footer = "Example:\n  npusim report rows.csv --html sweep.html",
          .run = report};
}

}  // namespace npusim
