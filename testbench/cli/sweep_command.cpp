// npusim sweep: runs a workload across chip parameters, chips and planners, and can resume.
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/report.hpp"
#include "testbench/studies/sweep/row_format.hpp"
#include "testbench/studies/sweep/run_sweep.hpp"

namespace npusim {
namespace {

constexpr std::int64_t max_shards = 1'000'000;

std::vector<SweepAxis> read_axes(const Arguments& arguments) {
  std::vector<SweepAxis> axes;
  for (const std::string& text : arguments.list("--vary")) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      fail("--vary is '{}', but must be KEY=A,B,C, such as ub.kib=96,192,384", text);
    }
    axes.push_back({text.substr(0, equals), split_list(text.substr(equals + 1))});
  }
  return axes;
}

Shard read_shard(const Arguments& arguments) {
  const std::string text = arguments.text("--shard", "0/1");
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) fail("--shard is '{}', but must be I/N, such as 3/16", text);
  const std::int64_t count = parse_integer(text.substr(slash + 1), "N of --shard", 1, max_shards);
  const std::int64_t index = parse_integer(text.substr(0, slash), "I of --shard", 0, count);
  return {static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

void print_file(const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) print_output(line + '\n');
}

// Ctrl-C and Slurm's SIGTERM end the program at once: no row is left to save.
void announce_interruption(int signal) {
  write_all(2, "\nnpusim: stopped; the same command resumes the sweep\n");
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Keeps that handler in place while it lives, unless the signal was being ignored.
class InterruptionNotice {
 public:
  explicit InterruptionNotice(int signal)
      : signal_(signal), before_(std::signal(signal, announce_interruption)) {
    if (before_ == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  ~InterruptionNotice() { std::signal(signal_, before_); }
  InterruptionNotice(const InterruptionNotice&) = delete;
  InterruptionNotice& operator=(const InterruptionNotice&) = delete;

 private:
  int signal_;
  void (*before_)(int);
};

void run_aloud(const Sweep& sweep, SweepOptions options) {
  options.on_start = [&](std::size_t saved, std::size_t left) {
    if (saved == 0) return;
    log_info(fmt::format("{} has {} rows already; {} to go", options.path, saved, left));
  };
  // A point that cannot work fails every case for one cause, and a bad case fails at every point.
  std::set<std::string> told;
  options.on_row = [&](std::size_t row, const Result& result) {
    if (result.ok()) return;
    const std::string& origin = sweep.workload().cases[row % sweep.grid().case_count()].origin;
    const std::string cause = result.error.substr(std::min(origin.size(), result.error.size()));
    if (result.status == Status::error && !result.host_failed && !told.insert(cause).second) return;
    const std::string point = sweep.grid().describe(row / sweep.grid().case_count());
    log_error(fmt::format("at {}: {}", point, result.error));
  };
  const InterruptionNotice interrupt(SIGINT);
  const InterruptionNotice terminate(SIGTERM);
  run_sweep(sweep, options);
}

int sweep(const Arguments& arguments) {
  const SweepOptions options{.path = arguments.text("--out"),
                             .shard = read_shard(arguments),
                             .batch = read_batch_options(arguments)};
  const bool json = arguments.has("--json");
  if (json && is_csv_path(options.path)) fail("--json prints the file's rows, so it cannot be CSV");
  const Sweep sweep(read_workload(arguments), read_axes(arguments), read_run_options(arguments),
                    build_hash(arguments.worker_command));
  // Only tried now: a sweep that is killed should leave no temporary file behind.
  if (arguments.has("--html")) require_writable(report_path(arguments));

  run_aloud(sweep, options);
  const SavedSweep saved = load_sweep(options.path);
  const bool operands = arguments.has("--matmul-operands");
  if (arguments.has("--html")) {
    write_file(report_path(arguments), sweep_html(saved, operands, sweep.workload().name));
  }
  if (json) {
    print_file(options.path);
  } else {
    const std::size_t rows = sweep.grid().row_count();
    if (saved.saved_rows() == rows) print_output(sweep_text(saved, operands));
    print_output(fmt::format("{} of {} rows are in {}.\n", saved.saved_rows(), rows,
                             printable(options.path)));
  }
  ExitStatus status;
  for (const SweepCell& cell : saved.cells) status.add(cell.status.value_or(Status::ok));
  return status.code();
}

}  // namespace

Command sweep_command() {
  const std::vector<std::string> keys = variable_keys();
  const std::vector<Option> own{
      {.name = "--vary",
       .value = "KEY=A,B,C",
       .help = fmt::format("Values of a chip parameter, or of {} or {}; repeat it to cross them",
                           fmt::join(keys.begin(), keys.end() - 1, ", "), keys.back()),
       .required = true,
       .repeatable = true},
      {.name = "--out",
       .value = "FILE",
       .help =
           "Rows go there as they finish: CSV for .csv, otherwise JSON Lines. If it exists, the "
           "sweep resumes",
       .required = true},
      {"--shard", "I/N", "Run only every Nth row; I counts from 0 or from 1"},
      {"--html", "FILE", "Plot time against each parameter, and rank the parameters"}};
  return {.name = "sweep",
          .summary = "Run a workload across chip parameters, chips and planners",
          .options = common_options(
              {"WORKLOAD", "--case", "--matmul-operands", "--chip", "--set", "--planner", "--l2",
               "--timing-only", "--transfers", "--check", "--rtl", "--jobs", "--json"},
              own),
          .footer =
              "Example:\n  npusim sweep all --timing-only --vary ub.kib=96,192,384 "
              "--vary planner=cann,fused --out rows.csv",
          .run = sweep};
}

}  // namespace npusim
