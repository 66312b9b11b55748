// npusim report: the summary of a sweep or a run, from the rows that any release saved.
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/cli/run_summary.hpp"
#include "testbench/studies/sweep/report.hpp"

namespace npusim {
namespace {

int report(const Arguments& arguments) {
  const std::string path = arguments.text("FILE");
  const std::string name = path == "-" ? "standard input" : path;
  const bool operands = arguments.has("--matmul-operands");
  const bool draw = arguments.has("--html");
  if (draw) require_writable(report_path(arguments));

  RunSummary run(operands);
  SweepReader sweep_reader;
  std::optional<bool> is_sweep;
  const std::string text = read_text_file(path, max_saved_file_bytes);
  const SavedLayout layout = read_saved_file(text, name, [&](const SavedRecord& record) {
    const bool swept = record.fields.contains("point");
    if (swept != is_sweep.value_or(swept)) fail("rows of a sweep and of a run are mixed here");
    if (record.fields.contains("kind") || !record.fields.contains("status")) {
      fail("report reads the rows of `sweep` and of `run --json`, and this is none");
    }
    swept ? sweep_reader.add(record) : run.add(read_result_row(record.fields));
    is_sweep = swept;
  });
  if (!is_sweep) fail("{} holds no results", name);
  const std::string torn =
      fmt::format("The file is cut short: line {} is left out.", layout.torn_line);

  if (*is_sweep) {
    SavedSweep sweep = sweep_reader.finish(layout);
    if (layout.torn_line > 0) sweep.remarks.push_back(torn);
    print_output(sweep_text(sweep, operands));
    if (draw) write_file(report_path(arguments), sweep_html(sweep, operands, name));
  } else {
    if (layout.torn_line > 0) run.remark(torn);
    print_output(run.text());
    if (draw) write_file(report_path(arguments), run.html("Results in " + name));
  }
  return layout.torn_line > 0 ? ExitStatus::bad_input : ExitStatus::success;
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
