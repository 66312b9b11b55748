// What each command prints of the call that does its work.
#include "testbench/cli/commands.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/repeated_messages.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/standard_output.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/calls.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/summaries.hpp"
#include "testbench/studies/sweep/row_format.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"
#include "testbench/studies/validate/replay_report.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {
namespace {

Workload read_workload(const std::string& spec) {
  Workload workload = load_workload(spec);
  for (const std::string& warning : workload.warnings) log_warning(warning);
  return workload;
}

// Tells on standard error what a row of JSON or of a table would leave unseen.
class ResultLog {
 public:
  void add_notes(const Case& item, const Result& result) {
    for (const std::string& note : notes_of_run(item, result)) {
      if (notes_.admit(note)) log_warning(result.name + ": " + note);
    }
  }

  void add_error(const Result& result) {
    if (is_shown(result) && !result.ok()) log_error(result.error);
  }

  // Counts a failure that it leaves to the caller to show.
  bool is_shown(const Result& result) { return result.ok() || errors_.admit(result.error); }

  void finish() const {
    std::ranges::for_each(notes_.counts("note"), log_warning);
    std::ranges::for_each(errors_.counts("error"), log_error);
  }

 private:
  RepeatedMessages notes_, errors_;
};

int run_command(const Request& request) {
  const bool table = !request.json && !prints_an_output(request);
  RunSummary summary{request.matmul_operands};
  ResultLog log;
  ExitStatus status;
  const auto show = [&](const Case& item, const Result& result) {
    status.add(result.status);
    if (request.json) print_output(json_line(result_to_json(result)));
    log.add_error(result);
    table ? summary.add(result_row(result)) : log.add_notes(item, result);
  };
  run_workload(read_workload(request.workload), request, show, [&] {
    log.finish();
    if (table) print_output(summary.text());
  });
  return status.code();
}

int plan_command(const Request& request) {
  ExitStatus status;
  std::string separator;
  ResultLog log;
  const auto show = [&](const Case& item, const Result& result) {
    status.add(result.status);
    if (request.json) {
      log.add_notes(item, result);
      log.add_error(result);
      print_output(json_line(plan_to_json(result)));
    } else if (log.is_shown(result)) {
      print_output(std::exchange(separator, "\n") + plan_text(item, result));
    }
  };
  plan_workload(read_workload(request.workload), request, show);
  log.finish();
  return status.code();
}

int explain_command(const Request& request) {
  if (request.counters) {
    print_output(counter_reference());
    return ExitStatus::success;
  }
  if (request.workload.empty()) fail("explain needs a WORKLOAD; see `npusim explain --help`");
  const Workload workload = read_workload(request.workload);
  std::optional<Workload> other;
  if (!request.other.empty()) other = read_workload(request.other);
  ExitStatus status;
  std::string separator;
  ResultLog log;
  explain_workload(workload, other, request, [&](std::span<const Explanation> sides) {
    for (const Explanation& side : sides) status.add(side.result.status);
    if (sides.size() == 1 && !log.is_shown(sides.front().result)) return;
    print_output(std::exchange(separator, "\n\n") + explanation_text(sides));
  });
  log.finish();
  return status.code();
}

int diff_command(const Request& request) {
  std::optional<OutputFile> page = open_if_named(request.html);
  const DiffReport report =
      diff_files(request.old_rows, request.new_rows, request.max_regression.percent);
  print_output(report.text);
  if (page) page->commit(report.html);
  return report.failed ? ExitStatus::failure : ExitStatus::success;
}

int compare_command(const Request& request) {
  int status = ExitStatus::success;
  compare_workload(read_workload(request.workload), request, [&](const Comparison& comparison) {
    status = comparison.exit_code();
    if (request.json) print_output(comparison_json_lines(comparison));
    if (!request.json && !prints_an_output(request))
      return print_output(comparison_text(comparison));
    for (const std::string& sentence : comparison.footnotes().sentences()) log_info(sentence);
    for (const std::string& sentence : failed_draw_sentences(comparison)) log_error(sentence);
  });
  return status;
}

// Ctrl-C and Slurm's SIGTERM end the program at once: no row is left to save.
void announce_interruption(int signal) {
  write_all(STDERR_FILENO, "\nnpusim: stopped; the same command resumes the sweep\n");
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

int sweep_command(const Request& request) {
  if (request.json && is_csv_path(request.out)) {
    fail("--json prints the file's rows, so it cannot be CSV");
  }
  std::vector<Workload> workloads;
  for (const std::string& spec : request.workloads) workloads.push_back(read_workload(spec));
  const InterruptionNotice interrupt(SIGINT);
  const InterruptionNotice terminate(SIGTERM);
  ExitStatus status;
  sweep_workloads(workloads, request, [&](const SavedSweep& saved, std::size_t rows) {
    for (const SweepCell& cell : saved.cells) status.add(cell.status.value_or(Status::ok));
    if (request.json) {
      std::ifstream file(request.out.c_str());
      for (std::string line; std::getline(file, line);) print_output(line + '\n');
      return;
    }
    if (prints_an_output(request)) return;
    if (saved.saved_rows() == rows) print_output(sweep_text(saved, request.summary_options()));
    print_output(fmt::format("{} of {} rows are in {}.\n", saved.saved_rows(), rows,
                             printable(request.out)));
  });
  return status.code();
}

int report_command(const Request& request) {
  int status = ExitStatus::success;
  report_file(request, [&](const SavedReport& saved) {
    if (!prints_an_output(request)) print_output(saved.text);
    if (saved.cut_short) status = ExitStatus::bad_input;
  });
  return status;
}

int validate_command(const Request& request) {
  ExitStatus status;
  if (request.replay) {
    replay_file(request, [&](const Replay& replay) {
      status = replay.status;
      print_output(request.json ? replay_json(replay) : replay_text(replay));
    });
    return status.code();
  }
  validate_file(request, [&](const Validation& validation, const auto& constants) {
    status = validation.status;
    print_output(request.json ? report_json(validation) : report_text(validation, constants));
  });
  return status.code();
}

// Standard output is the program's.
int exec_command(const Request& request) {
  return exec_program(request,
                      [](const ProgramRun& run) { write_all(STDERR_FILENO, program_text(run)); });
}

int chips_command(const Request& request) {
  const bool one = !request.shown_chip.empty();
  std::vector<Chip> chips;
  for (const std::string& name : one ? Words{request.shown_chip} : chip_preset_names()) {
    apply_settings(chips.emplace_back(load_chip(name)), request.settings);
  }
  print_output(request.json ? chips_json(chips) : one ? format_chip(chips[0]) : chips_text(chips));
  return ExitStatus::success;
}

}  // namespace

std::vector<Command> all_commands() {
  return {
      {command::run, "run", run_command,
       "Simulate, check every byte, and report the time and where it went",
       "Examples:\n  npusim run 'float16[8,384,12,64].permute(0,2,1,3)'\n"
       "  npusim run views.jsonl --chip 910b4 --set l2.mib=48 --timing-only --json"},
      {command::exec, "exec", exec_command,
       "Run an Ascend C or AscendCL program, and report its time by source line",
       "The program's output and exit status are its own, but a fault gives 1.\n\nExample:\n"
       "  npusim-cc add.asc -o add\n  npusim exec --check --html report.html -- ./add"},
      {command::plan, "plan", plan_command,
       "Show the plan, and the rule that chose it, without simulating",
       "Example:\n  npusim plan 'float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2]'"},
      {command::explain, "explain", explain_command,
       "Show why a case takes the time it does, or two side by side",
       "A workload of two cases is shown side by side too.\n\nExamples:\n"
       "  npusim explain 'float16[4096,1024][:, :512]' 'float16[4096,1024][:, ::2]'\n"
       "  npusim explain 'float16[512,64,64].permute(0,2,1)[::2]' --versus planner=fused"},
      {command::diff, "diff", diff_command,
       "Show the changes between two result files, by case and by line; a gate for CI",
       "Exits with 1 if a case is slower than allowed, is missing, or newly fails.\n\nExample:\n"
       "  npusim run views.jsonl --json > new.jsonl\n"
       "  npusim diff old.jsonl new.jsonl --max-regression 2%"},
      {command::compare, "compare", compare_command,
       "Set planners side by side: time, traffic, and where each gain comes from",
       "Examples:\n  npusim compare bert_base --timing-only --html report.html\n"
       "  npusim compare views.jsonl --planner cann,fused --step-us 12000 --csv rows.csv"},
      {command::sweep, "sweep", sweep_command,
       "Show what other chip parameters, chips and planners gain over the base chip",
       "Examples:\n  npusim sweep all --timing-only --vary ub.kib=96,192,384 "
       "--vary planner=cann,fused --out rows.csv\n"
       "  npusim sweep bert_base_step swin_t_step --timing-only --draws 8 --one-at-a-time \\\n"
       "      --vary ub.kib=96,384 --vary hbm.gb_per_s=3200 --out rows.csv --html next-chip.html\n"
       "  npusim sweep bert_base_step --timing-only --chip 910b4 --towards 910b2 --out walk.csv"},
      {command::report, "report", report_command,
       "Summarise the rows that any release saved, without simulating",
       "Example:\n  npusim report rows.csv --html sweep.html"},
      {command::validate, "validate", validate_command,
       "Compare simulated times with times measured on real chips",
       "--chip is for a profile, whose cycle counts otherwise choose the chip, and for rows that\n"
       "name no chip or the preset that it extends.\n\nExamples:\n"
       "  npusim validate kernel_details.csv --html accuracy.html\n"
       "  npusim validate kernel_details.csv --replay\n"
       "  npusim validate kernel_details.csv --chip 910b3 --fit mine.toml"},
      {command::chips, "chips", chips_command,
       "List the presets, or print one whole, as a file that --chip accepts",
       "Example:\n  npusim chips 910b2 --set vector.cores=64 > wide.toml"}};
}

}  // namespace npusim
