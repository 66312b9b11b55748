#include "testbench/python/commands.hpp"

#include <nlohmann/json.hpp>
#include <optional>

#include "base/output_file.hpp"
#include "base/text_file.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/output_paths.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/compare/rows.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/report.hpp"

namespace npusim::python {
namespace {

// Cases always run in workers. Then Ctrl-C stops even a long one at once, threads run side by side,
// and a crash or a lack of memory cannot take the interpreter with it.
BatchOptions prepare(Call& call) {
  reserve_standard_descriptors();
  refuse_shared_paths(call.arguments, call.workload);
  select_cases(call.workload, call.arguments.list("--case"));
  BatchOptions batch = read_batch_options(call.arguments);
  batch.isolate = true;
  batch.poll = call.poll;
  return batch;
}

std::string saved_rows_as_json(const std::string& path) {
  std::string rows;
  read_saved_file(read_text_file(path, max_saved_file_bytes), path, [&](const SavedRecord& record) {
    nlohmann::ordered_json row;
    if (record.json_text.empty()) {
      for (const std::string& key : record.layout.keys) row[key] = record.fields.at(key);
    } else {
      row = nlohmann::ordered_json::parse(record.json_text);
    }
    rows += json_line(row);
  });
  return rows;
}

}  // namespace

std::string plan(Call call) {
  prepare(call);
  const RunOptions options = read_run_options(call.arguments);
  std::string rows;
  for (const Case& item : call.workload.cases) {
    call.poll();
    rows += json_line(plan_to_json(plan_case(item, options)));
  }
  return rows;
}

std::string run(Call call) {
  const BatchOptions batch = prepare(call);
  const RunOptions options = read_run_options(call.arguments);
  std::optional<LockedFile> dump_lock;
  if (!options.dump_folder.empty()) dump_lock = claim_dump_folder(options.dump_folder);
  std::string rows;
  run_cases(call.workload.cases, options, batch,
            [&](std::size_t, const Result& result) { rows += json_line(result_to_json(result)); });
  return rows;
}

std::string compare(Call call) {
  const BatchOptions batch = prepare(call);
  const Arguments& arguments = call.arguments;
  CompareOptions options{.run = read_run_options(arguments),
                         .matmul_operands = arguments.has("--matmul-operands"),
                         .step_us = arguments.positive_number("--step-us")};
  if (arguments.has("--planners")) options.planners = split_list(arguments.text("--planners"));
  std::optional<OutputFile> report = open_output(arguments, "--html");
  const Comparison comparison = compare_planners(call.workload, options, batch);
  if (report) complete(*report, html_report(comparison));
  return comparison_json_lines(comparison);
}

std::string sweep(Call call, std::vector<SweepAxis> axes, Shard shard,
                  const BatchFunction& run_jobs) {
  Arguments& arguments = call.arguments;
  // So that no output replaces a chip file among the values.
  for (const auto& [key, values] : axes) {
    for (const std::string& value : values) arguments.given["--vary"].push_back(key + "=" + value);
  }
  const SweepOptions options{
      .path = arguments.text("--out"), .shard = shard, .batch = prepare(call), .run = run_jobs};
  const Sweep study(std::move(call.workload), std::move(axes), read_run_options(arguments),
                    build_hash(arguments.worker_command));
  std::optional<OutputFile> report = open_output(arguments, "--html");
  run_sweep(study, options);
  const bool operands = arguments.has("--matmul-operands");
  if (report)
    complete(*report, sweep_html(load_sweep(options.path), operands, study.workload().name));
  return saved_rows_as_json(options.path);
}

}  // namespace npusim::python
