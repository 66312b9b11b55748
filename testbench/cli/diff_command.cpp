// npusim diff: a gate for CI between two result files.
#include "base/error.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/run/result.hpp"
#include "testbench/studies/diff/report.hpp"

namespace npusim {
namespace {

int run_diff(const Arguments& arguments) {
  const std::string typed = arguments.text("--max-regression", "0%");
  const std::optional<double> percent = parse_quantity(typed, "%");
  if (!percent) {
    fail("--max-regression takes a percentage that is not negative, such as 2%, not '{}'", typed);
  }
  const DiffReport report = diff_files(arguments.text("OLD"), arguments.text("NEW"), *percent);
  print_output(report.text);
  return report.failed ? ExitStatus::failure : ExitStatus::success;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show the changes between two result files; a gate for CI",
          .options = {{.name = "OLD", .help = "What `run --json` printed before", .required = true},
                      {.name = "NEW", .help = "What it prints now", .required = true},
                      {"--max-regression", "PERCENT",
                       "How much slower any one case may become (default 0%)"}},
          .footer =
              "Exits with 1 if a case is slower than allowed, is missing, or newly fails.\n\n"
              "Example:\n"
              "  npusim run views.jsonl --json > new.jsonl\n"
              "  npusim diff old.jsonl new.jsonl --max-regression 2%",
          .run = run_diff};
}

}  // namespace npusim
