// What a user can ask for. Each option is declared once, as a typed member with its help and the
// commands that take it; the conditions of a run (workload/conditions.hpp) are options too.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "testbench/studies/sweep/report.hpp"
#include "testbench/studies/sweep/run_sweep.hpp"
#include "traces/trace_files.hpp"

namespace npusim {

using CommandSet = unsigned;
namespace command {
enum Id : std::uint16_t {
  run = 1,
  plan = 2,
  explain = 4,
  diff = 8,
  compare = 16,
  sweep = 32,
  report = 64,
  validate = 128,
  chips = 256,
  exec = 512,
  simulating = run | explain | compare | sweep
};
}  // namespace command

struct Option {
  std::string
      name;  // "--chip"; without dashes, such as "WORKLOAD", it is positional, and "..." repeats it
  CommandSet commands = 0;
  std::string value;  // what help calls its value, such as "NAME"; empty for a flag or positional
  std::string help;
  CommandSet required_by = 0;
  // If not empty, the value must be joined by "=", and the option alone stands for this value.
  std::string implied;
  bool takes_several = false;  // of a positional
};

// A member's type says how its words are read, and whether shared_paths.cpp guards it as a file.
using Words = std::vector<std::string>;
struct InputName : std::string {};
struct InputNames : Words {};
struct ChipName : std::string {};
struct OutputPath : std::string {};
struct CommaList : Words {};
struct TraceWindow {
  double from_us = TraceOptions().from_us;
  double to_us = TraceOptions().to_us;
};
struct DrawCount {
  std::int64_t count = 0;
};
struct Percentage {
  double percent = 0;
};

// An entry is X(type, member, the members of its Option), in the order of --help.
// clang-format off
#define NPUSIM_OPTIONS(X)                                                                         \
  X(InputName, workload, "WORKLOAD", run | plan | explain | compare, "",                          \
    "A file of cases or a torch.profiler trace, - for standard input, a built-in workload, or a " \
    "view such as 'float16[8,384,12,64].permute(0,2,1,3)'", run | plan | compare)                 \
  X(InputNames, workloads, "WORKLOAD", sweep, "", "Files of cases, traces, built-in "             \
    "workloads or views, as for run. Each is a model, or holds several", sweep)                   \
  X(InputName, other, "OTHER", explain, "", "A second workload, shown beside the first")          \
  X(InputName, old_rows, "OLD", diff, "", "What `run --json` printed before", diff)               \
  X(InputName, new_rows, "NEW", diff, "", "What it prints now", diff)                             \
  X(InputName, saved_rows, "FILE", report, "",                                                    \
    "The --out of a sweep, or what `run --json` printed; - reads standard input", report)         \
  X(InputName, measurements, "FILE", validate, "", "Cases with measured_us, or the profiler's "   \
    "kernel_details.csv or op_summary.csv; - reads standard input", validate)                     \
  X(ChipName, shown_chip, "NAME", chips, "", "A preset, or a chip's TOML file")                   \
  X(InputName, program, "PROGRAM", exec, "",                                                      \
    "What npusim-cc built, or a script that runs it. Its own arguments follow it", exec)          \
  X(Words, cases, "--case", simulating | plan | validate, "GLOB",                                 \
    "Only the cases with such a name; repeatable")                                                \
  X(bool, matmul_operands, "--matmul-operands", run | compare | sweep | report, "",               \
    "Count the views that a matmul reads in the totals")                                          \
  X(ChipName, chip, "--chip", simulating | plan | validate | exec, "NAME|FILE",                   \
    "One of {chips}, or a TOML file (default: the case's own, or {default_chip})")                \
  X(Words, settings, "--set", simulating | plan | validate | chips | exec, "KEY=VALUE",           \
    "Override a chip parameter; repeatable. `npusim chips 910b2` lists them")                     \
  X(CommaList, planners, "--planner", compare, "A,B,...",                                         \
    "The planners; gains count from the first (default: {default_planners})")                     \
  NPUSIM_CONDITION_OPTIONS                                                                        \
  X(bool, timing_only, "--timing-only", simulating, "",                                           \
    "Move and check no tensor bytes; the cycles are the same")                                    \
  X(bool, check, "--check", simulating | exec, "",                                                \
    "Also look for races, missing flags and reads of unwritten memory")                           \
  X(std::optional<double>, timeout_s, "--timeout", exec, "SECONDS",                               \
    "A block whose own code takes this much of the chip's time is an endless loop (default 3)")   \
  X(std::optional<std::int64_t>, jobs, "--jobs", run | compare | sweep | validate, "N",           \
    "Worker processes (default: one for each processor)")                                         \
  X(bool, json, "--json", run | plan | compare | sweep | validate | chips, "",                    \
    "Print one line of JSON for each result")                                                     \
  X(Words, versus, "--versus", explain, "KEY=VALUE",                                              \
    "Show it beside a run with another chip parameter, {variable_keys}")                          \
  X(bool, counters, "--counters", explain, "",                                                    \
    "List every counter with its unit and meaning, and stop")                                     \
  X(Percentage, max_regression, "--max-regression", diff, "PERCENT",                              \
    "How much slower any one case may become (default 0%)")                                       \
  X(std::optional<double>, step_us, "--step-us", compare, "N",                                    \
    "Also give times as a share of a model step of N microseconds")                               \
  X(bool, summary, "--summary", compare, "",                                                      \
    "Print totals only, and skip the matmul operands that they leave out")                        \
  X(DrawCount, draws, "--draws", compare | sweep, "N", "Repeat N times with the uncertain "       \
    "constants drawn from their ranges; give ranges, and how often the ranking holds")            \
  X(std::vector<SweepAxis>, vary, "--vary", sweep, "KEY=A,B,C",                                   \
    "Values of a chip parameter, or of {variable_keys}; repeat it to cross them. Keys that are "  \
    "joined move together, as in l2.line_bytes+dma.outstanding_requests=256+128,128+256")         \
  X(bool, one_at_a_time, "--one-at-a-time", sweep, "",                                            \
    "Move each key alone from the base chip, instead of crossing them")                           \
  X(ChipName, towards, "--towards", sweep, "NAME|FILE",                                           \
    "Instead of --vary, walk from the base chip to this one, a section of parameters at a time")  \
  X(std::vector<ValueCost>, costs, "--cost", sweep | report, "KEY=A:COST,...",                    \
    "What values cost, such as area; gives the gain for each unit and the Pareto front. For a "   \
    "step of --towards, STEP=COST. Repeatable")                                                   \
  X(std::string, cost_unit, "--cost-unit", sweep | report, "NAME", "What the costs count in")     \
  X(Shard, shard, "--shard", sweep, "I/N", "Run only every Nth row; I counts from 0 or from 1")   \
  X(OutputPath, out, "--out", sweep, "FILE", "Rows go there as they finish: CSV for .csv, "       \
    "otherwise JSON Lines. If it exists, the sweep resumes", sweep)                               \
  X(OutputPath, gains, "--gains", sweep | report, "FILE", "Write the gains of each point and "    \
    "model: CSV for .csv, otherwise JSON Lines; - is standard output")                            \
  X(OutputPath, launches, "--out", exec, "FILE", "Write a line of JSON for each launch")          \
  X(bool, replay, "--replay", validate, "", "Run a profile's launches in order as one "           \
    "sequence, and set its time beside the measured one")                                         \
  X(OutputPath, fit, "--fit", validate, "OUT.toml", "Refit the fitted constants of --chip to "    \
    "the rows of its family, cross-validate them, and write the new chip")                        \
  X(OutputPath, csv, "--csv", compare, "FILE",                                                    \
    "Write the rows of --json as CSV; - is standard output")                                      \
  X(OutputPath, html, "--html", run | diff | compare | sweep | report | validate | exec, "FILE",  \
    "Write a report with charts: one page that works offline")                                    \
  X(OutputPath, trace, "--trace", run | exec, "FILE",                                             \
    "Write a timeline for Perfetto; gzipped if FILE ends in .gz")                                 \
  X(OutputPath, vcd, "--vcd", run | exec, "FILE",                                                 \
    "Write a waveform, with a GTKWave save file beside it")                                       \
  X(CoreList, trace_cores, "--trace-cores", run | exec, "LIST",                                   \
    "Trace only these cores, such as 0-3,47")                                                     \
  X(std::optional<TraceWindow>, trace_window, "--trace-window", run | exec, "FROM:TO",            \
    "Trace only these microseconds of each case, such as 10:20")                                  \
  X(OutputPath, profile_csv, "--profile-csv", run, "FILE",                                        \
    "Write the vendor profiler's kernel_details.csv")                                             \
  X(OutputPath, dump, "--dump", run, "DIR",                                                       \
    "Write each case's source and result there, as .npy files")
// clang-format on

// What is empty was not given.
struct Request {
#define NPUSIM_CONDITION_OPTIONS RunOptions conditions;
#define NPUSIM_MEMBER(type, member, ...) type member{};
  NPUSIM_OPTIONS(NPUSIM_MEMBER)
#undef NPUSIM_CONDITION_OPTIONS

  // The front end sets these. With `aloud`, a sweep logs what it resumes and what fails.
  BatchOptions host;
  BatchFunction run_jobs = run_batch;
  bool aloud = false;
  Words program_arguments;

  // Throws for an unknown chip, setting, planner or core.
  RunOptions run_options() const;
  BatchOptions batch_options() const;
  SummaryOptions summary_options() const;
};

Option option_of(const Condition& condition);

// Calls `visit` with each Option and the request's member for it.
void for_each_option(auto visit, auto&& request) {
  using enum command::Id;
  const auto visit_condition = [&](const Condition& condition, auto& member) {
    visit(option_of(condition), member);
  };
#define NPUSIM_CONDITION_OPTIONS for_each_condition(visit_condition, request.conditions);
#define NPUSIM_OPTION(type, member, ...) visit(Option{__VA_ARGS__}, request.member);
  NPUSIM_OPTIONS(NPUSIM_OPTION)
}

// With their help filled in.
std::vector<Option> options_of(CommandSet command);

// Reads what the user gave for each option of the command. Throws, naming it, for a bad word.
void read_options(Request& request, CommandSet command,
                  const std::function<Words(const Option&)>& given);

// Throws, naming both, if an output is an input or another output, under whatever name. Side files,
// dumps, redirected standard streams and the workload's own files count.
void refuse_shared_paths(const Request& request, const Workload& workload = {});

// Whether some output is standard output, and whether some other is a file or a folder.
bool prints_an_output(const Request& request);
bool writes_files(const Request& request);

}  // namespace npusim
