// npusim run: simulates a workload, checks every byte and reports where the time went.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/summaries.hpp"
#include "testbench/studies/traced_run.hpp"

namespace npusim {
namespace {

void parse_trace_window(std::string_view typed, TraceOptions& options) {
  const auto edge = [](std::string_view text, double absent) {
    return trim(text).empty() ? absent : parse_quantity(text, "us");
  };
  const std::size_t colon = typed.find(':');
  const std::optional<double> from = edge(typed.substr(0, colon), options.from_us);
  const std::optional<double> to = edge(typed.substr(colon + 1), options.to_us);
  if (colon == std::string_view::npos || !from || !to || from >= to) {
    fail("--trace-window takes FROM:TO in microseconds, such as 10:12.5, 10: or :20, not '{}'",
         typed);
  }
  options.from_us = *from;
  options.to_us = *to;
}

TraceOptions read_trace_options(const Arguments& arguments) {
  TraceOptions options{arguments.text("--trace"), arguments.text("--vcd")};
  for (const std::string_view name : {"--trace-cores", "--trace-window"}) {
    if (arguments.has(name) && !arguments.has("--trace") && !arguments.has("--vcd")) {
      fail("{} needs --trace or --vcd", name);
    }
  }
  if (arguments.has("--trace-cores")) {
    const auto most_cores = static_cast<std::int64_t>(find_parameter("vector.cores").most);
    options.cores = parse_cores(arguments.text("--trace-cores"), "--trace-cores", most_cores);
  }
  if (arguments.has("--trace-window")) {
    parse_trace_window(arguments.text("--trace-window"), options);
  }
  return options;
}

// Standard output then has no room for a table.
bool traces_to_standard_output(const Arguments& arguments) {
  return std::ranges::any_of(
      std::array{"--trace", "--vcd", "--profile-csv"},
      [&](const char* name) { return is_standard_output(arguments.text(name)); });
}

int run(const Arguments& arguments) {
  const RunOptions options = read_run_options(arguments);
  BatchOptions batch = read_batch_options(arguments);
  const Workload workload = read_workload(arguments);
  const bool json = arguments.has("--json");
  // Rows that stream to the terminal show the progress themselves.
  batch.progress = !json || isatty(STDOUT_FILENO) == 0;

  TracedRun traced(read_trace_options(arguments), arguments.text("--profile-csv"));
  const bool table = !json && !traces_to_standard_output(arguments);
  const bool operands = arguments.has("--matmul-operands");
  RunSummary summary{operands};
  std::optional<OutputFile> page = open_report(arguments);
  std::vector<ComparedView> views;
  std::optional<LockedFile> dump_lock;
  if (!options.dump_folder.empty()) dump_lock = claim_dump_folder(options.dump_folder);
  ExitStatus status;
  traced.run(workload.cases, options, batch, [&](std::size_t index, const Result& result) {
    const Case& item = workload.cases[index];
    if (page) views.push_back({item, {outcome_of(item, result, options)}});
    status.add(result.status);
    if (json) print_output(json_line(result_to_json(result)));
    if (!table) return log_result(item, result);
    if (!result.ok()) log_error(result.error);
    summary.add(result_row(result));
  });
  if (table) print_output(summary.text());
  if (page) complete_report(*page, run_html(workload.name, std::move(views), options, operands));
  traced.close();
  return status.code();
}

}  // namespace

Command run_command() {
  const std::vector<Option> outputs{
      {"--trace", "FILE", "Write a timeline for Perfetto; gzipped if FILE ends in .gz"},
      {"--vcd", "FILE", "Write a waveform, with a GTKWave save file beside it"},
      {"--trace-cores", "LIST", "Trace only these cores, such as 0-3,47"},
      {"--trace-window", "FROM:TO", "Trace only these microseconds of each case, such as 10:20"},
      {"--profile-csv", "FILE", "Write the vendor profiler's kernel_details.csv"},
      report_option()};
  return {.name = "run",
          .summary = "Simulate, check every byte, and report the time and where it went",
          .options = common_options(
              {"WORKLOAD", "--case", "--matmul-operands", "--chip", "--set", "--planner", "--l2",
               "--timing-only", "--transfers", "--check", "--rtl", "--dump", "--jobs", "--json"},
              outputs),
          .footer =
              "Examples:\n"
              "  npusim run 'float16[8,384,12,64].permute(0,2,1,3)'\n"
              "  npusim run views.jsonl --chip 910b4 --set l2.mib=48 --timing-only --json",
          .run = run};
}

}  // namespace npusim
