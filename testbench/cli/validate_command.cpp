// npusim validate: simulated against measured times, and calibration.
#include <functional>

#include "base/error.hpp"
#include "base/log.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/output_paths.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/studies/validate/calibration.hpp"
#include "testbench/studies/validate/formula.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {
namespace {

Measurements read_measurements(const Arguments& arguments, RunOptions& options) {
  Measurements measurements = load_measurements(arguments.text("FILE"), options);
  refuse_shared_paths(arguments, measurements.workload);
  for (const std::string& warning : measurements.workload.warnings) log_warning(warning);
  if (arguments.has("--case")) {
    select_cases(measurements.workload, arguments.list("--case"));
    // A faulty row may have been a launch of any case.
    std::erase_if(measurements.skipped, std::not_fn(&SkippedRow::failed));
  }
  if (measurements.profiled) options.chip = measurements.profiled->chip;
  return measurements;
}

int run_validate(const Arguments& arguments) {
  RunOptions options = read_run_options(arguments);
  const BatchOptions batch = read_batch_options(arguments);
  const Measurements measurements = read_measurements(arguments, options);
  std::optional<OutputFile> fit_file = open_output(arguments, "--fit");
  std::optional<OutputFile> page = open_output(arguments, "--html");

  Validation validation = validate(measurements, options, batch);
  std::vector<FittedConstant> constants;
  if (fit_file && !validation.rows.empty()) {
    const Calibration fitted = calibrate(validation, options, batch);
    complete(*fit_file, format_chip(fitted.chip));
    constants = fitted.constants;
  }
  for (const auto& [family, rows] : by_family(validation.rows)) fit_formula(rows);

  print_output(arguments.has("--json") ? report_json(validation)
                                       : report_text(validation, constants));
  if (validation.rows.empty()) {
    fail("{} has no row with a measured time that can be simulated", validation.name);
  }
  if (page) complete(*page, report_html(validation, constants));
  return validation.status.code();
}

}  // namespace

Command validate_command() {
  const Option file{.name = "FILE",
                    .help =
                        "Cases with measured_us, or the profiler's kernel_details.csv or "
                        "op_summary.csv; - reads standard input",
                    .required = true};
  const Option chip{"--chip", "NAME|FILE",
                    "The chip for a profile, and for rows that name none or the preset that it "
                    "extends (default: by the profile's cycle counts)"};
  const Option html{"--html", "FILE", "Write a page that draws predicted against measured times"};
  const Option fit{"--fit", "OUT.toml",
                   "Refit the fitted constants of --chip to the rows of its family, "
                   "cross-validate them, and write the new chip"};
  return {.name = "validate",
          .summary = "Compare simulated times with times measured on real chips",
          .options = common_options({"--case", "--set", "--planner", "--jobs", "--json"},
                                    {file, chip, html, fit}),
          .footer =
              "Examples:\n"
              "  npusim validate kernel_details.csv --html accuracy.html\n"
              "  npusim validate kernel_details.csv --chip 910b3 --fit mine.toml",
          .run = run_validate};
}

}  // namespace npusim
