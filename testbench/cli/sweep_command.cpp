// npusim sweep: runs a workload across chip parameters, chips and planners, and can resume.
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
#include "testbench/cli/table.hpp"
#include "testbench/sweep/report.hpp"
#include "testbench/sweep/run_sweep.hpp"

namespace npusim {
namespace {

constexpr std::int64_t max_shards = 1'000'000;
constexpr std::size_t max_listed_points = 200;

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

std::string points_text(const Sweep& sweep, const SweepFindings& findings) {
  std::vector<Column> columns;
  for (const SweepAxis& axis : sweep.axes()) columns.push_back({axis.key, Align::right});
  for (const char* title : {"device us", "ok", "failed"}) columns.push_back({title, Align::right});
  Table table(columns);
  for (std::size_t point = 0; point < sweep.point_count(); ++point) {
    const PointTotal& total = findings.points[point];
    std::vector<std::string> cells;
    for (const std::size_t value : sweep.choices(point)) {
      cells.push_back(sweep.axes()[cells.size()].values[value]);
    }
    cells.insert(cells.end(), {total.device_us ? fmt::format("{:.2f}", *total.device_us) : "",
                               std::to_string(total.ok), std::to_string(total.failed)});
    table.add_row(cells);
  }
  return table.text() + "\n";
}

std::string summary(const Sweep& sweep, const SweepFindings& findings, const std::string& path) {
  std::size_t rows = 0;
  for (const PointTotal& total : findings.points) rows += total.ok + total.failed;
  std::string text;
  if (rows == sweep.row_count()) {
    if (sweep.point_count() <= max_listed_points) text += points_text(sweep, findings);
    for (const Effect& effect : findings.effects) {
      text += printable(describe_effect(sweep, effect)) + "\n";
    }
  }
  return text + fmt::format("{} of {} rows are in {}.\n", rows, sweep.row_count(), printable(path));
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

std::vector<SavedRow> run_aloud(const Sweep& sweep, SweepOptions options) {
  options.on_start = [&](std::size_t saved, std::size_t left) {
    if (saved == 0) return;
    log_info(printable(fmt::format("{} has {} rows already; {} to go", options.path, saved, left)));
  };
  // A point that cannot work fails every case for one cause, and a bad case fails at every point.
  std::set<std::string> told;
  options.on_row = [&](std::size_t row, const Result& result) {
    if (result.ok()) return;
    const std::string& origin = sweep.workload().cases[row % sweep.case_count()].origin;
    const std::string cause = result.error.substr(std::min(origin.size(), result.error.size()));
    if (result.status == Status::error && !result.host_failed && !told.insert(cause).second) return;
    const std::string point = sweep.describe(row / sweep.case_count());
    log_error(printable(fmt::format("at {}: {}", point, result.error)));
  };
  const InterruptionNotice interrupt(SIGINT);
  const InterruptionNotice terminate(SIGTERM);
  return run_sweep(sweep, options);
}

int sweep(const Arguments& arguments) {
  const SweepOptions options{.path = arguments.text("--out"),
                             .shard = read_shard(arguments),
                             .batch = read_batch_options(arguments)};
  const bool json = arguments.has("--json");
  if (json && is_csv_path(options.path)) fail("--json prints the file's rows, so it cannot be CSV");
  const Sweep sweep(read_workload(arguments), read_axes(arguments), read_run_options(arguments));
  // Only tried now: a sweep that is killed should leave no temporary file behind.
  if (arguments.has("--html")) OutputFile(arguments.text("--html")).write("");

  const std::vector<SavedRow> rows = run_aloud(sweep, options);
  const SweepFindings findings = analyse_sweep(sweep, rows, arguments.has("--matmul-operands"));
  if (arguments.has("--html")) write_file(arguments.text("--html"), sweep_report(sweep, findings));
  if (json) {
    print_file(options.path);
  } else {
    print_output(summary(sweep, findings, options.path));
  }
  ExitStatus status;
  for (const SavedRow& row : rows) status.add(row.status);
  return status.code();
}

}  // namespace

Command sweep_command() {
  const std::vector<Option> own{
      {.name = "--vary",
       .value = "KEY=A,B,C",
       .help = "Values of a chip parameter, or of chip, planner or l2; repeat it to cross them",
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
